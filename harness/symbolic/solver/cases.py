"""Splits a goal into cases that are each easier, and of which one holds whenever the goal does."""

import itertools
from collections.abc import Iterator

from .. import term as ops
from .. import terms
from ..normal.comparisons import polarity
from ..term import FALSE, Term, constant
from .answers import Meter
from .simplify import alternatives, flattened, given, parts_of, replaced

Case = list[Term]

WIDEST_GAP = 16
"""Two bounds on one term that are this near may be the two sides' versions of one test."""
MOST_ROUNDS = 16
MOST_FACTORINGS = 48
LARGEST_TRIAL_DIVISOR = 1 << 16


def cases_of(goals: list[Term], meter: Meter) -> list[Case]:
    """Returns cases that together have just the models of the goals."""
    *others, last = goals
    cases = [flattened([*others, alternative]) for alternative in alternatives(last)]
    cases = [part for case in cases for part in _by_disagreement(case, meter)]
    return [part for case in cases for part in _by_factors(case, meter) if FALSE not in part]


def _by_disagreement(goals: Case, meter: Meter) -> list[Case]:
    """If the goals need two nearly equal tests to disagree, as `<` and `<=` do, returns a case for each such pair."""
    gaps: list[Term] = []
    agreeing = goals
    for _ in range(MOST_ROUNDS):
        pairs = dict(_near_tests(parts_of(agreeing, meter)))
        if not pairs or not meter.left:
            break
        gaps += [terms.all_of([wider, terms.negate(narrower)]) for wider, narrower in pairs.items()]
        # Making these agree can make the operands of later tests the same, which is why there are rounds.
        agreeing = replaced(agreeing, pairs, meter)
        if FALSE in agreeing:
            return [flattened([*given(goals, flattened([gap]), meter), gap]) for gap in gaps]
    return [goals]


def _near_tests(parts: list[Term]) -> Iterator[tuple[Term, Term]]:
    """Yields pairs of an AT_MOST and another test of its operand, which holds for a few values fewer."""
    tests: dict[Term, dict[int, Term]] = {}
    for part in parts:
        if part.op == ops.AT_MOST:
            tests.setdefault(part.operands[0], {})[part.data] = part
    for by_bound in tests.values():
        for lower, upper in itertools.pairwise(sorted(by_bound)):
            if upper - lower <= WIDEST_GAP:
                yield by_bound[upper], by_bound[lower]


def _by_factors(goals: Case, meter: Meter) -> list[Case]:
    """If a goal gives a product its value, returns a case for each way to factor that. A solver would have to guess."""
    for goal in goals:
        atom, holds = polarity(goal)
        if atom.op == ops.EQUALS and holds and atom.data and atom.operands[0].op == ops.PRODUCT:
            factors = atom.operands[0].operands
            divisors = _divisors(abs(atom.data), meter)
            if divisors is None:
                continue
            ways = list(itertools.islice(_factorings(atom.data, factors, divisors, meter), MOST_FACTORINGS + 1))
            if len(ways) <= MOST_FACTORINGS and meter.left:
                values = [map(constant, way) for way in ways]
                others = [other for other in goals if other is not goal]
                return [flattened([*others, *map(terms.equal, factors, way)]) for way in values]
    return [goals]


def _divisors(number: int, meter: Meter) -> list[int] | None:
    """Returns the positive divisors, or None if the number has factors that are too large to find."""
    divisors = {1}
    for trial in range(2, LARGEST_TRIAL_DIVISOR + 1):
        if trial * trial > number:
            meter.used += trial // 8
            return sorted(divisors | {divisor * number for divisor in divisors})
        while number % trial == 0:
            number //= trial
            divisors |= {divisor * trial for divisor in divisors}
        if len(divisors) > LARGEST_TRIAL_DIVISOR:
            break
    meter.used += LARGEST_TRIAL_DIVISOR // 8
    return None


def _factorings(number: int, factors: tuple[Term, ...], divisors: list[int], meter: Meter) -> Iterator[list[int]]:
    """Yields values for the factors, within their intervals, whose product is the number. It ends with the meter."""
    first, others = factors[0], factors[1:]
    if not others:
        if first.low <= number <= first.high:
            yield [number]
        return
    meter.used += 1 + len(divisors) // 2
    for value in (sign * divisor for divisor in divisors for sign in (1, -1)):
        if first.low <= value <= first.high and number % value == 0 and meter.left:
            for rest in _factorings(number // value, others, divisors, meter):
                yield [value, *rest]
