"""Makes a failing world small: fewer objects, fewer frames and plainer numbers.

A world is the list of choices that generated it, so the shrinker edits that list and generates the world again.
Whatever it tries is therefore within the case's ranges. An edit is accepted if the new list is simpler and its world
fails with the same signature.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from random import Random

from ..world.pick import Choice, Tape
from .live import LiveComparison
from .signature import Signature
from .world_id import WorldId

BUDGET = 3_000_000
"""The work that each stage may do. A unit is somewhat under a microsecond, and is counted, not timed."""

_WORK_FOR_A_WORLD = 300
_WORK_FOR_A_FRAME = 100
_WORK_FOR_A_CHOICE = 2
_WORK_FOR_A_CHOICE_BY_HYPOTHESIS = 50
_BYTES_IN_A_UNIT_OF_WORK = 1000


class _BudgetSpent(BaseException):
    """Ends a stage. It is no Exception, so that Hypothesis lets it pass."""


class _DrawnTape(Tape):
    """Takes each choice from a function of its bounds."""

    def __init__(self, draw: Callable[[int, int], int], marked: Sequence[int]) -> None:
        """`marked` has the mark `EXACT` wherever the tape is to have it."""
        super().__init__(0, marked)
        self._draw = draw

    def _take(self, low: int, high: int, fresh: int) -> int:
        self.choices.append(Choice(low, high, self._draw(low, high)))
        return self.choices[-1].value


def _nearest(value: int, low: int, high: int) -> int:
    return max(low, min(high, value))


def _simplest(choice: Choice) -> int:
    return _nearest(0, choice.low, choice.high)


def _complexity(tape: Tape) -> tuple[int, list[int]]:
    """Order tapes: one with fewer choices is simpler, and then one whose earlier choices are nearer to 0."""
    return len(tape.choices), [abs(choice.value - _simplest(choice)) for choice in tape.choices]


class _Shrinker:
    """Holds the simplest failing tape so far. Each of its stages tries to improve on that tape."""

    def __init__(self, comparison: LiveComparison, tape: Tape, signature: Signature) -> None:
        self._comparison = comparison
        self._signature = signature
        world = comparison.generate(Tape(0, [choice.value for choice in tape.choices]))
        self._thorough = comparison.compare(world, comparison.original.observe(world)).signature != signature
        """Whether the failure shows only in a thorough run, which is slower."""
        self.best = tape
        self.work = 0

    @property
    def values(self) -> list[int]:
        """A copy of the best tape's choices."""
        return [choice.value for choice in self.best.choices]

    def _fails(self, tape: Tape, work_for_a_choice: int) -> bool:
        """Say whether a tape's world fails in the same way. If it is also the simplest so far, it becomes the best."""
        comparison = self._comparison
        world = comparison.generate(tape)
        # This comes after the drawing, because Hypothesis takes a test that stops drawing early for a flaky one.
        if self.work > BUDGET:
            raise _BudgetSpent
        self.work += _WORK_FOR_A_WORLD + work_for_a_choice * len(tape.choices)
        self.work += len(world.heap) // _BYTES_IN_A_UNIT_OF_WORK
        if comparison.excluded_by(world):
            return False
        trial = comparison.compare(world, comparison.original.observe(world, self._thorough), self._thorough)
        self.work += comparison.original.machine.effort + _WORK_FOR_A_FRAME * len(trial.original)
        if trial.is_slow:
            self.work += BUDGET // 2
        if trial.signature != self._signature:
            return False
        if _complexity(tape) < _complexity(self.best):
            self.best = tape
        return True

    def _improves(self, values: Sequence[int]) -> bool:
        """Try these choices, with the simplest after them, and say whether they became the best."""
        before = self.best
        remaining = iter(values)
        tape = _DrawnTape(lambda low, high: _nearest(next(remaining, 0), low, high), values)
        self._fails(tape, _WORK_FOR_A_CHOICE)
        return self.best is not before

    # Lists. They are numbered in the order in which the tape made them.

    def _length(self, number: int) -> int:
        if number >= len(self.best.repeats):
            return 0
        _, starts = self.best.repeats[number]
        return len(starts) - 1

    def _drop(self, number: int, first: int, end: int) -> bool:
        """Try a list without its elements from `first` up to `end`."""
        count_position, starts = self.best.repeats[number]
        values = self.values
        values[count_position] -= end - first
        if values[count_position] < self.best.choices[count_position].low:
            return False
        return self._improves(values[: starts[first]] + values[starts[end] :])

    def trim_ends(self) -> None:
        """Bisect for what each list can lose at its end and at its start. Frames are the costliest part of a run."""
        for number in range(len(self.best.repeats)):
            self._trim(number, from_start=False)
            self._trim(number, from_start=True)

    def _trim(self, number: int, from_start: bool) -> None:
        needed = 0
        while needed < (length := self._length(number)):
            remaining = (needed + length) // 2
            if from_start:
                dropped = self._drop(number, 0, length - remaining)
            else:
                dropped = self._drop(number, remaining, length)
            if not dropped:
                needed = remaining + 1

    def _drop_elements(self) -> None:
        """Take runs of elements out of each list, long runs first."""
        number = 0
        while number < len(self.best.repeats):
            run = self._length(number)
            while run:
                end = self._length(number)
                while end >= run:
                    self._drop(number, end - run, end)
                    end = min(end - run, self._length(number))
                run //= 2
            number += 1

    # Numbers.

    def _clear_values(self) -> None:
        """Make runs of choices their simplest, long runs first. The lengths of lists stay, so that nothing shifts."""
        run = len(self.best.choices)
        while run:
            for start in range(0, len(self.best.choices), run):
                values = self.values
                lengths = {position for position, _ in self.best.repeats}
                for position in range(start, min(start + run, len(values))):
                    if position not in lengths:
                        values[position] = _simplest(self.best.choices[position])
                if values != self.values:
                    self._improves(values)
            run //= 2

    def by_structure(self) -> None:
        """Drop and clear until neither helps. Hypothesis would get as far, at many times the cost in a large world."""
        before = None
        while before is not self.best:
            before = self.best
            self._drop_elements()
            self._clear_values()

    def by_hypothesis(self) -> None:
        """Let Hypothesis lower the numbers that remain, alone and together.

        It shrinks only a failure that it has generated itself. So each example starts with a flag: if that is set,
        each later draw is bounded to the best tape's own value, and the example is sure to fail. Shrinking then
        clears the flag and keeps the values, which leaves them free.
        """
        from hypothesis import HealthCheck, Phase, find, settings, strategies
        from hypothesis.configuration import set_hypothesis_home_dir
        from hypothesis.errors import HypothesisException

        start = self.values
        has_started = False

        @strategies.composite
        def outcomes(draw: strategies.DrawFn) -> bool:
            nonlocal has_started
            if draw(strategies.booleans()):
                has_started = True
                for value in start:
                    draw(strategies.integers(value, value))
                return True
            tape = _DrawnTape(lambda low, high: draw(strategies.integers(low, high)), start)
            if not has_started:
                # Hypothesis is still generating, and a random failure would be no use. It must see the draws all
                # the same, or it would take every example with the flag clear to end here.
                self._comparison.generate(tape)
                return False
            return self._fails(tape, _WORK_FOR_A_CHOICE_BY_HYPOTHESIS)

        options = settings(
            database=None, deadline=None, phases=[Phase.generate, Phase.shrink], suppress_health_check=list(HealthCheck)
        )
        # Hypothesis keeps caches in a folder, which would otherwise appear in the user's project.
        with tempfile.TemporaryDirectory(prefix="twinrun-") as folder:
            set_hypothesis_home_dir(folder)
            try:
                with suppress(HypothesisException):  # the best tape so far stands, whatever it thinks of the test
                    find(outcomes(), bool, settings=options, random=Random(0))
            finally:
                set_hypothesis_home_dir(None)


def shrink(comparison: LiveComparison, world_id: WorldId, signature: Signature) -> WorldId:
    """Return a small world that fails with the same signature, or `world_id` itself if there is no smaller."""
    tape = comparison.tape(world_id)
    if tape is None:
        return world_id
    shrinker = _Shrinker(comparison, tape, signature)
    for stage in (shrinker.trim_ends, shrinker.by_structure, shrinker.by_hypothesis, shrinker.trim_ends):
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
