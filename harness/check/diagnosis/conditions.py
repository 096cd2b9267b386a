"""Guesses a condition that a port lacks. It holds at some turn in every failing world, and in few passing ones.

A guess has no number but 0, the port's own constants, and those that the original compares with the same value.
Any other number would be fitted to the specimens, and would be wrong between them.
"""

from __future__ import annotations

import operator
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from .facts import Facts
from .probes import Site
from .python_sample import PythonSample
from .readings import OTHER, Reading, Readings
from .specimens import Specimen

_COMPARISONS: dict[str, tuple[str, Callable[[Any, Any], bool]]] = {
    "==": ("!=", operator.eq),
    "!=": ("==", operator.ne),
    ">=": ("<", operator.ge),
    ">": ("<=", operator.gt),
    "<": (">=", operator.lt),
    "<=": (">", operator.le),
}
"""For each sign, its opposite and what it does."""
_MOST_PASSING = 16
_MOST_JOINED = 12
_MOST_CONDITIONS = 40
_CHANCE_OF_TWO_PARTS = 0.5
_HARMLESS_SHARE = 0.1
"""The right condition may hold in some passing worlds too, in which what it guards makes no difference."""
_WORK_FOR_A_TEST = 0.5


@dataclass(frozen=True, eq=False)
class Condition:
    """A test of the values at a site."""

    text: str
    opposite: str
    likelihood: float
    test: Callable[[Reading], object]

    def turns(self, readings: list[Reading]) -> int:
        """Return a mask of the turns at which it holds."""
        return sum(1 << turn for turn, reading in enumerate(readings) if self._holds(reading))

    def _holds(self, reading: Reading) -> bool:
        try:
            return bool(self.test(reading))
        except (KeyError, TypeError):  # The term has no value at this turn, or one of another type.
            return False


def _both(a: Condition, b: Condition) -> Condition:
    likelihood = a.likelihood * b.likelihood * _CHANCE_OF_TWO_PARTS
    opposite = f"({a.opposite} or {b.opposite})"
    return Condition(f"{a.text} and {b.text}", opposite, likelihood, lambda each: a.test(each) and b.test(each))


def _either_way(text: str, opposite: str, likelihood: float, test: Callable[[Reading], object]) -> list[Condition]:
    return [Condition(text, opposite, likelihood, test), Condition(opposite, text, likelihood, lambda at: not test(at))]


def _compared(term: str, sign: str, other: str, value: int | None, likelihood: float) -> Condition:
    """Compare a term with a constant that has a value, or else with another term."""
    opposite, compare = _COMPARISONS[sign]

    def test(reading: Reading) -> bool:
        return compare(reading[term], reading[other] if value is None else value)

    return Condition(f"{term} {sign} {other}", f"{term} {opposite} {other}", likelihood, test)


class Conditions:
    """Makes the guesses for one site."""

    def __init__(self, site: Site, sample: PythonSample, facts: Facts, readings: Readings) -> None:
        self._site = site
        self._sample = sample
        self._facts = facts
        self._readings = readings
        self._text = site.file.quote(site.piece.node)
        self._constants = {
            name: value for name, value in facts.globals_of(site.file) if name.isupper() and type(value) is int
        }

    def likeliest(self) -> list[tuple[float, Condition]]:
        """Return the best guesses in order, each with its weight."""
        failing = [self._readings.at(self._site, each) for each in self._sample.failing]
        reaching = [each for each in self._sample.passing if self._site.number in each.places][:_MOST_PASSING]
        passing = [reading for each in reaching for reading in self._readings.at(self._site, each)]

        def weighed(guesses: list[Condition]) -> list[tuple[float, Condition]]:
            fitting = [guess for guess in guesses if all(guess.turns(each) for each in failing)]
            tests = len(guesses) * 2 * len(failing[0]) + len(fitting) * (sum(map(len, failing)) + len(passing))
            self._sample.budget.used += _WORK_FOR_A_TEST * tests
            shares = {guess: guess.turns(passing).bit_count() / max(1, len(passing)) for guess in fitting}
            found = [(guess.likelihood / (1 + share / _HARMLESS_SHARE), guess) for guess, share in shares.items()]
            return sorted((pair for pair in found if shares[pair[1]] < 1), key=lambda pair: -pair[0])

        terms = {term: value for reading in failing[0] for term, value in reading.items()}
        simple = weighed([guess for term, value in terms.items() for guess in self._about(term, value, terms)])
        joined = weighed([_both(a, b) for (_, a), (_, b) in combinations(simple[:_MOST_JOINED], 2)])
        return sorted(simple + joined, key=lambda pair: -pair[0])[:_MOST_CONDITIONS]

    def _about(self, term: str, value: object, terms: Reading) -> Iterator[Condition]:
        """Yield the simple tests of one term."""
        weight = self._weight_of(term)
        if isinstance(value, frozenset):
            for name, flag in self._constants.items():
                likelihood = weight * self._weight_of_constant(name, rf"{name} (not )?in ")
                yield from _membership(term, name, flag, likelihood)
        elif value is None or value is OTHER:
            yield from _either_way(f"{term} is None", f"{term} is not None", weight, lambda at: at[term] is None)
        else:
            yield from _either_way(term, f"not {term}", weight, lambda at: at[term])
        if type(value) is int:
            yield from (_compared(term, sign, "0", 0, 0.4 * weight) for sign in ("<", "<=", ">", ">="))
            yield from self._bit_tests(term, weight)
            yield from self._comparisons(term, terms, weight)

    def _weight_of(self, term: str) -> float:
        """Say how likely a lost condition is to be about a term. What nothing reads has likely lost its reader."""
        if term.isidentifier():
            return 2 if self._facts.is_unused(self._site, term) else 1
        if term in self._text:
            return 1
        field, text = term.rpartition(".")[2], self._site.file.text
        is_only_declared = f".{field}" not in text and re.search(rf"\b{re.escape(field)}:", text)
        return 1.5 if is_only_declared else 0.6

    def _weight_of_constant(self, name: str, similar_use: str) -> float:
        if not self._site.file.mentions[name]:
            return 1
        return 0.5 if re.search(similar_use, self._site.file.text) else 0.1

    def _bit_tests(self, term: str, weight: float) -> Iterator[Condition]:
        is_masked = re.search(rf"\b{re.escape(term.rpartition('.')[2])} [&|]", self._site.file.text)
        for name, mask in self._constants.items():
            if mask > 0 and (is_masked or not self._site.file.mentions[name]):
                likelihood = (
                    weight * self._weight_of_constant(name, rf"[&|]=? ~?\(?{name}\b") * (1 if is_masked else 0.2)
                )
                yield from _bit_test(term, name, mask, likelihood)

    def _comparisons(self, term: str, terms: Reading, weight: float) -> Iterator[Condition]:
        """Yield comparisons with what the original compares the term's value with, and with unused constants."""
        partners = {each: self._partners(term, each) for each in self._sample.failing if each.trail.original}
        # A compiler leaves a comparison out of those paths on which it knows the outcome.
        enough = len(partners) / 2
        counts = Counter(value for values in partners.values() for value in values)
        usual = sorted(value for value, count in counts.items() if value and count > enough)
        for name, value in self._constants.items():
            is_unused = not self._site.file.mentions[name]
            if is_unused or value in usual:
                likelihood = weight if is_unused else 0.55 * weight
                yield from (_compared(term, sign, name, value, likelihood) for sign in _COMPARISONS)
        for value in usual:
            yield from (_compared(term, sign, str(value), value, 0.5 * weight) for sign in _COMPARISONS)
        for other in list(terms)[list(terms).index(term) + 1 :] if counts else ():
            if sum(not values.isdisjoint(self._values(other, each)) for each, values in partners.items()) > enough:
                yield from (_compared(term, sign, other, None, 0.4 * weight) for sign in _COMPARISONS)

    def _values(self, term: str, specimen: Specimen) -> set[int]:
        readings = self._readings.at(self._site, specimen)
        self._sample.budget.used += _WORK_FOR_A_TEST * (1 + len(readings))
        return {reading[term] for reading in readings if type(reading.get(term)) is int}

    def _partners(self, term: str, specimen: Specimen) -> set[int]:
        """Return what the original compares any of a term's values with."""
        original = specimen.trail.original
        assert original
        return {partner for value in self._values(term, specimen) for partner in original.partners.get(value, ())}


def _membership(term: str, name: str, flag: int, likelihood: float) -> list[Condition]:
    return _either_way(f"{name} in {term}", f"{name} not in {term}", likelihood, lambda at: flag in at[term])


def _bit_test(term: str, name: str, mask: int, likelihood: float) -> list[Condition]:
    return _either_way(f"{term} & {name}", f"not {term} & {name}", likelihood, lambda at: at[term] & mask)
