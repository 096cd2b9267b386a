"""Varies the search's worlds at random. It is the fallback for what could not be followed or solved.

A plain run costs a small part of a followed one, and a path that no seed took has so far had only one world.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from ...support.junk import USUAL
from ...world.pick import Choice, Pick, Tape
from ..live import LiveComparison
from .budget import Meter
from .replay import Replayer

_NARROW = 64
_SHARE_REDRAWN = 0.3
_COUNTS_OF_CHANGES = (1, 1, 2, 4, 8)
_MOST_FOR_A_WORLD = 60


def vary(
    comparison: LiveComparison,
    replayer: Replayer,
    meter: Meter,
    worlds: Iterable[tuple[int, ...]],
    shares: float,
) -> None:
    """Try variations of these worlds in turn, and of each variation that takes a new edge."""

    @cache
    def choices_of(values: tuple[int, ...]) -> list[Choice]:
        tape = Tape(0, values)
        comparison.generate(tape)
        return tape.choices

    limit = meter.limit_after(shares)
    pick = Pick(0)
    corpus = [values for values in worlds if values]
    for turn in range(_MOST_FOR_A_WORLD):
        change = _with_a_few_changes if turn % 3 == 2 else _with_other_wide_numbers
        for values in corpus:
            if meter.used > limit or replayer.has_failed:
                return
            known = len(replayer.reached)
            varied = change(choices_of(values), pick)
            if varied != values:
                replayer.replay(varied, USUAL, thorough=False, is_useful=False)
            if len(replayer.reached) > known:
                corpus.append(varied)


def _with_other_wide_numbers(choices: list[Choice], pick: Pick) -> tuple[int, ...]:
    """Flags, kinds and zeros are mostly what led to a path, so they stay."""
    values = []
    for low, high, value in choices:
        is_free = high - low > _NARROW and value != 0
        values.append(pick.integer(low, high) if is_free and pick.chance(_SHARE_REDRAWN) else value)
    return tuple(values)


def _with_a_few_changes(choices: list[Choice], pick: Pick) -> tuple[int, ...]:
    values = [choice.value for choice in choices]
    for _ in range(pick.choice(_COUNTS_OF_CHANGES)):
        position = pick.uniform(0, len(values) - 1)
        values[position] = pick.integer(choices[position].low, choices[position].high)
    return tuple(values)
