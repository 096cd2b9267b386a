"""Makes a failing world small: fewer objects, fewer frames and plainer numbers.

A world is the list of choices that generated it, so the shrinker edits that list and generates the world again.
Whatever it tries is therefore within the case's ranges. An edit is accepted if the new list is simpler and its world
fails with the same signature.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations, compress

from ..world.pick import Choice, Tape
from .live import LiveComparison
from .reduction import lowered, without_runs
from .signature import Signature
from .world_id import WorldId

BUDGET = 1_000_000
"""The work that each stage may do in a small world. A unit is about a microsecond, and is counted, not timed."""

_TRIES_IN_A_LARGE_WORLD = 60
"""Each stage may also generate the first world so many times, so its budget grows in step with the world."""
_WORK_FOR_A_WORLD = 300
_WORK_FOR_A_FRAME = 100
_WORK_FOR_A_CHOICE = 3
_BYTES_IN_A_UNIT_OF_WORK = 1000
_LONGEST_LISTS = 3
_MOST_NUMBERS_IN_PAIRS = 8

Element = tuple[int, int]
"""The number of a list among a tape's, and the index of an element in it."""


class _BudgetSpent(Exception):
    """Ends a stage."""


class _PlainTape(Tape):
    """Goes on with the simplest choices once those that it was given have run out."""

    def _take(self, low: int, high: int, from_seed: int) -> int:
        return super()._take(low, high, 0)


def _simplest(choice: Choice) -> int:
    return max(choice.low, min(choice.high, 0))


def _complexity(tape: Tape) -> tuple[int, list[int]]:
    """Order tapes: one with fewer choices is simpler, and then one whose earlier choices are nearer to 0."""
    return len(tape.choices), [abs(choice.value - _simplest(choice)) for choice in tape.choices]


def _without_elements(tape: Tape, elements: Sequence[Element]) -> list[int]:
    """Return a tape's choices without some elements of its lists. Each list keeps as many as it must have."""
    values = [choice.value for choice in tape.choices]
    is_kept = [True] * len(values)
    for number, index in elements:
        count_position, starts = tape.repeats[number]
        if values[count_position] > tape.choices[count_position].low:
            values[count_position] -= 1
            is_kept[starts[index] : starts[index + 1]] = [False] * (starts[index + 1] - starts[index])
    return list(compress(values, is_kept))


class _Shrinker:
    """Holds the simplest failing tape so far. Each of its stages tries to improve on that tape."""

    def __init__(self, comparison: LiveComparison, tape: Tape, signature: Signature) -> None:
        self._comparison = comparison
        self._signature = signature
        self.best = tape
        self.values = [choice.value for choice in tape.choices]
        """The best tape's choices."""
        self._complexity = _complexity(tape)
        world = comparison.generate(Tape(0, self.values))
        self._thorough = comparison.compare(world, comparison.original.observe(world)).signature != signature
        """Whether the failure shows only in a thorough run, which is slower."""
        self._budget = BUDGET + _TRIES_IN_A_LARGE_WORLD * _WORK_FOR_A_CHOICE * len(tape.choices)
        self.work = 0

    def _improves(self, values: Sequence[int]) -> bool:
        """Try these choices. If they are simpler and their world fails in the same way, they become the best."""
        if self.work > self._budget:
            raise _BudgetSpent
        comparison = self._comparison
        tape = _PlainTape(0, values)
        world = comparison.generate(tape)
        self.work += _WORK_FOR_A_WORLD + _WORK_FOR_A_CHOICE * max(len(values), len(tape.choices))
        self.work += len(world.heap) // _BYTES_IN_A_UNIT_OF_WORK
        complexity = _complexity(tape)
        if complexity >= self._complexity or comparison.excluded_by(world):
            return False
        trial = comparison.compare(world, comparison.original.observe(world, self._thorough), self._thorough)
        self.work += comparison.original.machine.effort + _WORK_FOR_A_FRAME * len(trial.original)
        if trial.is_slow:
            self.work += self._budget // 2
        if trial.signature != self._signature:
            return False
        self.best, self._complexity = tape, complexity
        self.values = [choice.value for choice in tape.choices]
        return True

    # Lists. They are numbered in the order in which the tape made them.

    def _length(self, number: int) -> int:
        if number >= len(self.best.repeats):
            return 0
        _, starts = self.best.repeats[number]
        return len(starts) - 1

    def trim_ends(self) -> None:
        """Bisect for what the longest lists can lose at each end. Frames are the costliest part of a run."""
        longest = sorted(range(len(self.best.repeats)), key=lambda number: -self._length(number))[:_LONGEST_LISTS]
        for number in sorted(longest, reverse=True):  # Trimming one renumbers only those after it.
            self._trim(number, from_start=False)
            self._trim(number, from_start=True)

    def _trim(self, number: int, from_start: bool) -> None:
        needed = 0
        while needed < (length := self._length(number)):
            needed = max(needed, self.best.choices[self.best.repeats[number][0]].low)
            remaining = (needed + length) // 2
            indexes = range(length - remaining) if from_start else range(remaining, length)
            if not (indexes and self._improves(_without_elements(self.best, [(number, each) for each in indexes]))):
                needed = remaining + 1

    def _drop_elements(self) -> None:
        """Take runs of elements out of all the lists at once."""
        tape = self.best
        lists = [(number, *each) for number, each in enumerate(tape.repeats)]
        starts_by_element = {
            (number, index): start
            for number, count_position, starts in lists
            if tape.choices[count_position].value > tape.choices[count_position].low
            for index, start in enumerate(starts[:-1])
        }
        dropped: list[Element] = []

        def does_without(run: Sequence[Element]) -> bool:
            values = _without_elements(tape, [*dropped, *run])
            if values == self.values or self._improves(values):
                dropped.extend(run)
                return True
            return False

        without_runs(sorted(starts_by_element, key=starts_by_element.__getitem__), does_without)

    # Numbers.

    def _numbers(self) -> list[int]:
        """List the positions of the choices that are not their simplest. Lengths are left out, so nothing shifts."""
        lengths = {position for position, _ in self.best.repeats}
        choices = enumerate(self.best.choices)
        return [position for position, each in choices if each.value != _simplest(each) and position not in lengths]

    def _with_distances(self, distances: dict[int, int]) -> bool:
        """Try some choices at these distances from their simplest, each on the side that it is on."""
        values = list(self.values)
        for position, distance in distances.items():
            if position < len(values):
                simplest = _simplest(self.best.choices[position])
                values[position] = simplest + (distance if values[position] > simplest else -distance)
        return values == self.values or self._improves(values)

    def _distance(self, position: int) -> int:
        if position >= len(self.values):
            return 0
        return abs(self.values[position] - _simplest(self.best.choices[position]))

    def by_structure(self) -> None:
        """Drop elements and clear numbers until neither helps."""
        before = None
        while before is not self.best:
            before = self.best
            self._drop_elements()
            self.clear_numbers()

    def clear_numbers(self) -> None:
        """Make as many numbers as possible their simplest."""
        without_runs(self._numbers(), lambda run: self._with_distances(dict.fromkeys(run, 0)))

    def by_numbers(self) -> None:
        """Lower the numbers that remain, alone and in pairs, until that no longer helps."""
        before = None
        while before is not self.best:
            before = self.best
            for position in self._numbers():
                self._lower([position])
            for pair in combinations(self._numbers()[:_MOST_NUMBERS_IN_PAIRS], 2):
                self._lower(pair)

    def _lower(self, positions: Sequence[int]) -> None:
        """Lower some numbers by one amount. Two may have to stay equal, or a certain distance apart."""
        distances = {position: self._distance(position) for position in positions}
        least = min(distances.values())

        def accepts(size: int) -> bool:
            return self._with_distances({position: each - least + size for position, each in distances.items()})

        # Most pairs have nothing to do with each other, and one try shows that.
        if least and not accepts(0) and (len(positions) == 1 or accepts(least - 1)):
            lowered(least - (len(positions) > 1), accepts)


def shrink(comparison: LiveComparison, world_id: WorldId, signature: Signature) -> WorldId:
    """Return a small world that fails with the same signature, or `world_id` itself if there is no smaller."""
    tape = comparison.tape(world_id)
    if tape is None:
        return world_id
    shrinker = _Shrinker(comparison, tape, signature)
    # Where most frames are needed, trying to drop them spends a whole stage, so clearing has one of its own too.
    stages = shrinker.trim_ends, shrinker.by_structure, shrinker.clear_numbers, shrinker.by_numbers, shrinker.trim_ends
    for stage in stages:
        shrinker.work = 0
        with suppress(_BudgetSpent):
            stage()
    if shrinker.best is tape:
        return world_id
    # The shrinker leaves out the further checks, so its world may turn out to fail for another reason.
    small = WorldId(choices=tuple(shrinker.values))
    if comparison.try_world(comparison.world(small)).signature != signature:
        return world_id
    return small
