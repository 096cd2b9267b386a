"""The loop that tries a comparison's worlds, and counts what comes of them."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Generic

from ..sides.observation import Observation
from . import news
from .base import BaseComparison, World
from .totals import MOST_SLOW, Group, Totals
from .trial import Trial
from .world_id import WorldId

THOROUGH_EVERY = 64
"""One world in so many gets the checks that cost further runs. So does each world that first takes an edge."""

_LARGEST_BATCH = 256
_SECONDS_FOR_A_BATCH = 0.06
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


class Checker(Generic[World]):
    """Judges worlds of one comparison, and adds each to one set of totals."""

    def __init__(self, comparison: BaseComparison[World], totals: Totals) -> None:
        self.comparison = comparison
        self.totals = totals
        self._edges_seen = 0
        """A mask in the form of `Observation.reached`, which tells at little cost that a world took no new edge."""

    def attempt(self, world_id: WorldId) -> bool:
        """Try one world with every check. Return False if a precondition excludes it."""
        world = self.comparison.world(world_id)
        original = self.comparison.run_original(world)
        if isinstance(original, str):
            self.totals.excluded[original] += 1
            return False
        self.note_edges(world_id, original)
        self.judge(world_id, world, original, thorough=True)
        return True

    def note_edges(self, world_id: WorldId, original: Observation) -> None:
        """Add the edges that the comparison's original took in a world to the totals."""
        seen = self._edges_seen | original.reached
        if seen != self._edges_seen:
            for edge in self.comparison.edges(seen ^ self._edges_seen):
                self.totals.edges.setdefault(edge, world_id)
            self._edges_seen = seen

    def judge(self, world_id: WorldId, world: World, original: Observation, thorough: bool) -> Trial:
        """Run the port, compare it with what the original did, and count the outcome."""
        totals = self.totals
        trial = self.comparison.trial(world, original, thorough)
        if trial.signature:
            totals.fail(trial.signature, Group(trial.verdict, world_id, 1, trial.stop))
            if trial.verdict == "mismatch":
                news.tell_of_mismatch(totals)
        if not totals.observed:
            totals.observed = self._has_an_effect(original)
        if totals.tried is not None:
            totals.tried.append(world_id)
        return trial

    def _has_an_effect(self, original: Observation) -> bool:
        for index in range(len(original)):
            frame = self.comparison.comparer.frame(original, index)
            if frame.result not in (None, {}) or frame.events or frame.changes or frame.strays:
                return True
        return False


def _ignore_number(number: int) -> None:
    pass


def try_numbers(
    comparison: BaseComparison[World],
    numbers: Iterable[int],
    fail_fast: bool,
    keep: bool,
    on_world: Callable[[int], None] = _ignore_number,
) -> Totals:
    """Try the worlds with these seeds, or these rows of a recording.

    `on_world` is told each number before any work on that world, so that a process which dies leaves a trace.
    """
    started = time.process_time()
    totals = Totals(tried=[] if keep else None)
    if comparison.obstacles:
        return totals
    checker = Checker(comparison, totals)
    with comparison.case_code(), _seldom_collecting():
        for number, world_id, world, original in _run_originals(comparison, iter(numbers), on_world):
            if isinstance(original, str):
                totals.excluded[original] += 1
                continue
            on_world(number)
            checker.note_edges(world_id, original)
            checker.judge(world_id, world, original, thorough=number % THOROUGH_EVERY == 0)
            totals.worlds += 1
            if totals.failing and (totals.slow >= MOST_SLOW or (fail_fast and totals.mismatched)):
                break
    totals.seconds = time.process_time() - started
    return totals


def _run_originals(
    comparison: BaseComparison[World], numbers: Iterator[int], on_world: Callable[[int], None]
) -> Iterator[tuple[int, WorldId, World, Observation | str]]:
    """Make each world, and run the original in it.

    Quick worlds take each of these steps in batches, which keeps the processor's caches warm and saves a fifth of
    the time. The batch's size follows the clock, and has no effect on any result.
    """
    size = 1
    while batch := list(islice(numbers, size)):
        started = time.perf_counter()
        made = []
        for number in batch:
            on_world(number)
            world_id = comparison.world_id(number)
            made.append((number, world_id, comparison.world(world_id)))
        observed = []
        for number, world_id, world in made:
            on_world(number)
            observed.append((number, world_id, world, comparison.run_original(world)))
        yield from observed
        if time.perf_counter() - started < _SECONDS_FOR_A_BATCH:
            size = min(2 * size, _LARGEST_BATCH)
        else:
            size = max(size // 2, 1)


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Keep Python from looking for garbage among the worlds of a batch again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
