"""Trying worlds, and the running count of what came of them."""

from __future__ import annotations

import gc
import marshal
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice

from ..machine.base import Edge, Machine
from ..result import Verdict
from ..sides.observation import Observation, Stop
from ..world.image import WorldImage
from .comparison import MOST_AT_ONCE, SAMPLE, Comparison, LiveComparison, Trial, WorldId
from .divergence import Signature

MOST_SEEDS = 1000
MOST_GROUPS = 100
MOST_SLOW = 3
_SECONDS_AT_ONCE = 0.06


@dataclass
class Group:
    """Failures that first differ alike."""

    verdict: Verdict
    world_id: WorldId
    count: int = 1
    stop: Stop | None = None


@dataclass
class Totals:
    worlds: int = 0
    saved: int = 0
    searched: int = 0
    excluded: Counter[str] = field(default_factory=Counter)
    observed: bool = False
    edges: dict[Edge, WorldId] = field(default_factory=dict)
    """The first world to reach each."""
    groups: dict[Signature, Group] = field(default_factory=dict)
    failing: int = 0
    failing_seeds: list[int] = field(default_factory=list)
    slow: int = 0
    """Worlds that ran until they were stopped. A few of them end the case."""
    seconds: float = 0
    notes: list[str] = field(default_factory=list)
    kept: list[tuple[WorldId, int]] | None = None
    """If wanted: each world, with a digest of what the original did."""

    @property
    def mismatched(self) -> bool:
        return any(group.verdict == "mismatch" for group in self.groups.values())

    def fail(self, signature: Signature, group: Group) -> None:
        self._group(signature, group)
        self.failing += 1
        if group.world_id.seed is not None and len(self.failing_seeds) < MOST_SEEDS:
            self.failing_seeds.append(group.world_id.seed)
        if group.stop and group.stop.slow:
            self.slow += MOST_SLOW if group.verdict == "mismatch" else 1

    def _group(self, signature: Signature, group: Group) -> None:
        if signature in self.groups:
            self.groups[signature].count += group.count
        elif sum(other.verdict == group.verdict for other in self.groups.values()) < MOST_GROUPS:
            self.groups[signature] = group

    def add(self, later: Totals) -> None:
        self.worlds += later.worlds
        self.saved += later.saved
        self.excluded += later.excluded
        self.observed |= later.observed
        for edge, world_id in later.edges.items():
            self.edges.setdefault(edge, world_id)
        for signature, group in later.groups.items():
            self._group(signature, group)
        self.failing += later.failing
        self.failing_seeds += later.failing_seeds[: MOST_SEEDS - len(self.failing_seeds)]
        self.slow += later.slow
        self.seconds += later.seconds
        self.notes += later.notes
        if later.kept is not None:
            self.kept = self.kept or []
            self.kept += later.kept


def digest(observation: Observation) -> int:
    return 0 if observation.stop else zlib.crc32(marshal.dumps(observation.raw, 2))


class Checker:
    """Tries worlds of one rig, into one tally."""

    def __init__(self, comparison: Comparison, totals: Totals) -> None:
        self.comparison, self.totals = comparison, totals
        self._machine = comparison.original.machine if isinstance(comparison, LiveComparison) else None
        self.begin = self._begin_if_admitted if comparison.case.assume else comparison.observe
        """Gives what the original does in a world, or the precondition that excludes it."""
        self._seen: dict[Machine, int] = {}

    def note_edges(self, machine: Machine, reached: int, world_id: WorldId) -> bool:
        """True if the tally had not seen them all."""
        seen = self._seen.get(machine, 0)
        if reached | seen == seen:
            return False
        self._seen[machine] = seen | reached
        new = [edge for edge in machine.edges(reached & ~seen) if edge not in self.totals.edges]
        self.totals.edges |= dict.fromkeys(new, world_id)
        return bool(new)

    def judge(self, world_id: WorldId, world: WorldImage, original: Observation, thorough: bool) -> Trial:
        totals, trial = self.totals, self.comparison.trial(world, original, thorough)
        if trial.verdict != "equal":
            totals.fail(trial.signature, Group(trial.verdict, world_id, 1, trial.stop))
        if not totals.observed:
            frames = (self.comparison.comparer.frame(original, n) for n in range(len(original)))
            totals.observed = any(f.result is not None or f.events or f.changes or f.strays for f in frames)
        if totals.kept is not None:
            totals.kept.append((world_id, digest(original)))
        return trial

    def attempt(self, world_id: WorldId, thorough: bool) -> bool:
        """False if a precondition excludes the world."""
        world = self.comparison.world(world_id)
        return self.finish(world_id, world, self.begin(world_id, world), thorough)

    def _begin_if_admitted(self, world_id: WorldId, world: WorldImage) -> Observation | str:
        reason = self.comparison.excluded_by(world)
        return self.comparison.observe(world_id, world) if reason is None else reason

    def finish(self, world_id: WorldId, world: WorldImage, original: Observation | str, thorough: bool) -> bool:
        if isinstance(original, str):
            self.totals.excluded[original] += 1
            return False
        if self._machine:
            self.note_edges(self._machine, original.reached, world_id)
        self.judge(world_id, world, original, thorough)
        return True


def try_numbers(
    comparison: Comparison,
    numbers: Iterable[int],
    fail_fast: bool,
    keep: bool,
    at: Callable[[int], None] = lambda number: None,
) -> Totals:
    """The worlds with these seeds, or these rows of a recording. `at` is told of each before any work on it."""
    totals, started = Totals(kept=[] if keep else None), time.process_time()
    checker = Checker(comparison, totals)
    with comparison.case_code(), _seldom_collecting():
        for number, world_id, world, original in _begun(checker, iter(numbers), at):
            at(number)
            totals.worlds += checker.finish(world_id, world, original, number % SAMPLE == 0)
            if totals.failing and (totals.slow >= MOST_SLOW or (fail_fast and totals.mismatched)):
                break
    totals.seconds = time.process_time() - started
    return totals


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Python would otherwise look for garbage among the worlds that are under way, again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(20_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _begun(
    checker: Checker, numbers: Iterator[int], at: Callable[[int], None]
) -> Iterator[tuple[int, WorldId, WorldImage, Observation | str]]:
    """Small worlds take each step several at a time, which keeps the processor's caches warm."""
    comparison, count = checker.comparison, 1
    while some := list(islice(numbers, count)):
        started, made, begun = time.perf_counter(), [], []
        for number in some:
            at(number)
            world_id = comparison.world_id(number)
            made.append((number, world_id, comparison.world(world_id)))
        for number, world_id, world in made:
            at(number)
            begun.append((number, world_id, world, checker.begin(world_id, world)))
        yield from begun
        quick = time.perf_counter() - started < _SECONDS_AT_ONCE
        count = min(2 * count, MOST_AT_ONCE) if quick else max(count // 2, 1)
