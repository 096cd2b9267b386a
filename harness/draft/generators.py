"""Finds likely random number generators, by their well-known constants."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..numbers import u32
from .model import Variable
from .modelling import Modeller
from .runs import Run

_NAMES_BY_MULTIPLIER = {
    1103515245: "ANSI C's rand",
    214013: "Microsoft's generator",
    22695477: "Borland's generator",
    1664525: "the generator of Numerical Recipes",
    69069: "Marsaglia's generator",
    134775813: "Turbo Pascal's generator",
    1566083941: "Waterman's generator",
    1812433253: "the Mersenne Twister's seeding",
    6364136223846793005: "newlib's rand",
}
_TWISTER_WORDS = (0x9908B0DF, 0x9D2C5680, 0xEFC60000)
_NAMES_BY_WORD = {u32(multiplier): name for multiplier, name in _NAMES_BY_MULTIPLIER.items()}
_NAMES_BY_WORD |= dict.fromkeys(_TWISTER_WORDS, "the Mersenne Twister")
_LEAST_STEPS = 3
"""A formula must fit this many different steps of a state, or it may be chance."""
_MOST_FOLDED_DRAWS = 4
"""A compiler folds draws that it has inlined into one multiplication."""


@dataclass(frozen=True)
class GeneratorSign:
    """A sign that some code is a random number generator."""

    site: int
    """The instruction that gave it away."""
    evidence: str
    """Why, in words that can follow "since"."""


def signs(runs: Sequence[Run], modeller: Modeller) -> list[GeneratorSign]:
    """Return the signs of a generator in some runs, and mark the variables that hold its state."""
    return _mark_states(runs, modeller) + _signs_in_constants(runs)


def _signs_in_constants(runs: Sequence[Run]) -> list[GeneratorSign]:
    """Look among the constants that were loaded, and among the values that went into multiplications."""
    touches = (touch for run in runs for touch in run.log.touches)
    loads = {(touch.origin.site, touch.value) for touch in touches if not touch.input and touch.origin.size >= 4}
    factors = {factor for run in runs for factor in run.log.factors}
    return [
        GeneratorSign(site, f"{u32(value):#x} is a constant of {_NAMES_BY_WORD[u32(value)]}")
        for site, value in sorted({*loads, *factors})
        if u32(value) in _NAMES_BY_WORD
    ]


def _mark_states(runs: Sequence[Run], modeller: Modeller) -> list[GeneratorSign]:
    """Mark each variable that changes as a generator's state does. This also finds a product that is made of shifts."""
    steps: dict[tuple[Variable, int], set[tuple[int, int]]] = defaultdict(set)
    for run in runs:
        loaded: dict[int, int] = {}
        for touch in run.log.touches:
            variable = modeller.variable(touch.input) if touch.input else None
            if not touch.is_store:
                loaded[touch.address] = touch.value
            elif touch.origin.size >= 4 and touch.address in loaded and variable:
                steps[variable, touch.origin.site].add((loaded.pop(touch.address), touch.value))
    found = []
    for (variable, site), pairs in steps.items():
        for evidence in _formulas_that_fit(pairs, modulus=1 << 8 * variable.size):
            variable.is_rng_state = True
            found.append(GeneratorSign(site, evidence))
    return found


def _formulas_that_fit(steps: set[tuple[int, int]], modulus: int) -> Iterator[str]:
    """Describe each known generator that takes every old value in `steps` to its new one."""
    if len(steps) < _LEAST_STEPS:
        return
    for multiplier, name in _NAMES_BY_MULTIPLIER.items():
        for draws in range(1, _MOST_FOLDED_DRAWS + 1):
            increments = {(new - old * multiplier**draws) % modulus for old, new in steps}
            if len(increments) > 1:
                continue
            if draws == 1 and multiplier < modulus:
                yield f"its state becomes state * {multiplier} + {increments.pop()}, as in {name}"
            else:
                yield f"its state becomes a product with {multiplier}, as in {name}"
