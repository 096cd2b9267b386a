"""The few failing and passing worlds on which a diagnosis studies the port, and tries its edits."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, islice
from random import Random
from typing import NamedTuple

from ...sides.observation import Frame, Observation
from ...world.image import WorldImage
from ...world.scalars import as_number
from ..comparison import Comparison
from ..divergence import Divergence
from ..explain.causes import value_pairs
from ..live import LiveComparison
from ..recording.replay import ReplayComparison
from ..signature import Signature
from ..totals import Totals
from ..world_id import WorldId
from .trails import Stretch, Trail

_FAILING_SEEDS = 6
_FAILING_GROUPS = 4
_FIRST_NUMBERS = 80
_NEIGHBOURS = 48
_SHARE_REDRAWN = 0.3


class _Remembered(Observation):
    """An observation that names each of its frames only once."""

    def __init__(self, observation: Observation) -> None:
        self.stop, self.raw, self.reached = observation.stop, observation.raw, observation.reached
        self._length = len(observation)
        self._frame = cache(observation.frame)

    def __len__(self) -> int:
        return self._length

    def frame(self, index: int) -> Frame:
        return self._frame(index)


class Parting(NamedTuple):
    """How far a port got in a world before it parted from the original. Of two of these, the greater got further."""

    frame: int
    events: float
    """How many of the frame's calls and draws agree. A call that differs only in its values counts as half."""
    agreement: float
    """Minus the number of values that differ there."""

    @staticmethod
    def at(divergence: Divergence, has_stopped: bool) -> Parting:
        """Measure a divergence."""
        ours, theirs = divergence.events
        events: float = len(divergence.port.events) if divergence.event_index is None else divergence.event_index
        if has_stopped and divergence.event_index is None:
            return Parting(divergence.frame_index, events - 0.25, 0)
        if ours and theirs and ours.name == theirs.name:
            events += 0.5
        return Parting(divergence.frame_index, events, -sum(a != b for a, b in value_pairs(divergence)))


def first_gap(divergence: Divergence) -> tuple[float, float] | None:
    """Return the first number that differs, as the original has it and as the port has it."""
    for pair in value_pairs(divergence):
        if pair[0] != pair[1]:
            ours, theirs = map(as_number, pair)
            return None if ours is None or theirs is None else (ours, theirs)
    return None


@dataclass(eq=False)
class Specimen:
    """One world, with what the original and the unchanged port do in it."""

    world_id: WorldId
    world: WorldImage
    original: Observation
    thorough: bool
    """Whether the port must be observed thoroughly for its failure to show."""
    port: Observation
    divergence: Divergence | None
    """It is None in a passing world."""
    trail: Trail = field(default_factory=lambda: Trail([]))
    places: set[int] = field(default_factory=set)
    """The places that matter: those before the divergence in its frame, or all of a passing world's."""
    work: float = 0
    """What it costs to run the port here."""
    ticks: int = 0

    @property
    def signature(self) -> Signature | None:
        """How it fails."""
        return self.divergence.signature if self.divergence else None

    @property
    def last_frame(self) -> int:
        """The number of the frame in which it fails, or else of its last."""
        return self.divergence.frame_index if self.divergence else max(0, len(self.original) - 1)

    def keep(self, stretches: list[Stretch]) -> None:
        """Make its trail of the port's notes. What came after the divergence is only an effect, and is left out."""
        divergence = self.divergence
        if divergence is None:
            self.trail = Trail(stretches)
            return
        index = min(divergence.frame_index, len(stretches) - 1)
        stretch = stretches[index] if stretches else Stretch()
        ours, theirs = divergence.events
        if theirs:
            # A generator, or a callee that the port has too, runs only after its event is logged.
            has_run = ours is not None and (ours.name, ours.arguments) == (theirs.name, theirs.arguments)
            count = theirs.position + has_run
            if count < len(stretch.events):
                stretch = Stretch(stretch.notes[: stretch.events[count]], stretch.events[:count])
        self.trail = Trail(stretches[: max(0, index)], stretch, divergence.event_index is not None)


ObservePort = Callable[[WorldImage, Observation, bool], Observation]
"""Runs the port in a world, given what the original did there, thoroughly or not."""


def specimen_of(
    comparison: Comparison, world_id: WorldId, observe_port: ObservePort, thorough: bool = False
) -> Specimen | None:
    """Run a world on both sides. It is of no use if it is excluded, or if the original does not finish it."""
    world = comparison.world(world_id)
    if comparison.excluded_by(world):
        return None
    thorough = thorough or isinstance(comparison, ReplayComparison)
    original = _Remembered(comparison.original.observe(world, thorough))
    if original.stop:
        return None
    port = observe_port(world, original, thorough)
    return Specimen(world_id, world, original, thorough, port, comparison.comparer.first_divergence(original, port))


def numbered_worlds(comparison: Comparison, first_seed: int, count: int) -> Iterator[WorldId]:
    """Yield so many seeds, or at most so many of a recording's rows."""
    if isinstance(comparison, ReplayComparison):
        return map(comparison.world_id, range(min(count, len(comparison.recording))))
    return map(comparison.world_id, range(first_seed, first_seed + count))


def failing_worlds(comparison: Comparison, totals: Totals) -> Iterator[WorldId]:
    """Yield a few of the worlds that are known to fail, with different signatures as far as there are any."""
    groups = [group.world_id for group in totals.groups.values() if group.verdict == "mismatch"]
    yield from groups[:_FAILING_GROUPS]
    if isinstance(comparison, LiveComparison):
        yield from (WorldId(seed=seed) for seed in totals.failing_seeds[:_FAILING_SEEDS])
    elif isinstance(comparison, ReplayComparison):
        seeds = set(totals.failing_seeds[:_FAILING_SEEDS])
        # Rows have their seeds in order, but a world that was excluded has no row.
        rows = (row for seed in sorted(seeds) for row in _row_of(comparison, seed))
        yield from map(comparison.world_id, rows)


def _row_of(comparison: ReplayComparison, seed: int) -> Iterator[int]:
    low, high = 0, len(comparison.recording)
    while low < high:
        middle = (low + high) // 2
        found = comparison.world_id(middle).seed
        if found == seed:
            yield middle
            return
        if found is not None and found < seed:
            low = middle + 1
        else:
            high = middle


def other_worlds(comparison: Comparison, totals: Totals, first_seed: int) -> Iterator[WorldId]:
    """Yield worlds that may pass or fail: in turn, one of the first seeds and one that first took some branch."""
    witnesses = iter(totals.witnesses[::-1])
    for world_id in numbered_worlds(comparison, first_seed, _FIRST_NUMBERS):
        yield from chain([world_id], islice(witnesses, 1))


def neighbours(comparison: Comparison, world_id: WorldId) -> Iterator[WorldId]:
    """Yield worlds that are like a failing one. Where few worlds fail, these show what the failure depends on."""
    tape = comparison.tape(world_id) if isinstance(comparison, LiveComparison) else None
    if tape is None:
        return
    random = Random(0)
    free = [position for position, choice in enumerate(tape.choices) if choice.low < choice.high]
    needed = [position for position in free if tape.choices[position].value not in (0, tape.choices[position].low)]
    for turn in range(_NEIGHBOURS if free else 0):
        values = [choice.value for choice in tape.choices]
        if turn % 2 and needed:
            values[needed[turn // 4 % len(needed)]] += 1 if turn & 2 else -1
        else:
            for position in free:
                low, high, _ = tape.choices[position]
                if random.random() < _SHARE_REDRAWN and (position not in needed or turn % 4 == 2):
                    values[position] = low + random.getrandbits((high - low).bit_length() + 8) % (high - low + 1)
        yield WorldId(choices=tuple(values))
