"""Making a failing world small: fewer objects, fewer frames, plainer numbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from random import Random
from typing import Any

from ..world.pick import Choice, Tape
from .comparison import LiveComparison, WorldId
from .divergence import Signature

BUDGET = 3_000_000
"""Units of work, as the search counts them, for each stage."""


class _Spent(BaseException):
    """Not an Exception, so that Hypothesis lets it pass."""


class _Drawn(Tape):
    """Takes each choice from a function."""

    def __init__(self, draw: Callable[[int, int], int]) -> None:
        super().__init__(0)
        self._draw = draw

    def _take(self, low: int, high: int, fresh: int) -> int:
        self.choices.append(Choice(low, high, self._draw(low, high)))
        return self.choices[-1].value


def _simplest(choice: Choice) -> int:
    return max(choice.low, min(choice.high, 0))


def _size(tape: Tape) -> tuple[int, list[int]]:
    return len(tape.choices), [abs(choice.value - _simplest(choice)) for choice in tape.choices]


class _Shrinker:
    def __init__(self, comparison: LiveComparison, tape: Tape, signature: Signature) -> None:
        self._comparison, self._signature, self.best = comparison, signature, tape
        self.work = 0

    @property
    def values(self) -> list[int]:
        return [choice.value for choice in self.best.choices]

    def fails(self, tape: Tape, cost_of_a_choice: int) -> bool:
        comparison = self._comparison
        world = comparison.generate(tape)
        if self.work > BUDGET:  # only now, as Hypothesis takes a test that stops drawing early for a flaky one
            raise _Spent
        self.work += 300 + cost_of_a_choice * len(tape.choices) + len(world.heap) // 1000
        if comparison.excluded_by(world):
            return False
        trial = comparison.compare(world, comparison.original.observe(world))
        self.work += comparison.original.machine.effort + 100 * len(trial.original)
        if trial.stop and trial.stop.slow:
            self.work += BUDGET // 2
        if trial.signature == self._signature and _size(tape) < _size(self.best):
            self.best = tape
        return trial.signature == self._signature

    def improves(self, values: Sequence[int]) -> bool:
        before, given = self.best, iter(values)
        self.fails(_Drawn(lambda low, high: max(low, min(high, next(given, 0)))), 2)
        return self.best is not before

    def _drop(self, number: int, first: int, end: int) -> bool:
        """Try a list without these elements."""
        (position, starts), values = self.best.repeats[number], self.values
        values[position] -= end - first
        allowed = values[position] >= self.best.choices[position].low
        return allowed and self.improves(values[: starts[first]] + values[starts[end] :])

    def _length(self, number: int) -> int:
        return len(self.best.repeats[number][1]) - 1 if number < len(self.best.repeats) else 0

    def trim_ends(self) -> None:
        """Bisect for what each list can lose at its end and at its start: frames are the costliest part of a run."""
        for number, from_start in product(range(len(self.best.repeats)), (False, True)):
            needed = 0
            while needed < (length := self._length(number)):
                kept = (needed + length) // 2
                if not (self._drop(number, 0, length - kept) if from_start else self._drop(number, kept, length)):
                    needed = kept + 1

    def drop_elements(self) -> None:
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

    def clear_values(self) -> None:
        """Make runs of choices their simplest, long runs first. Counts stay, so that nothing shifts."""
        run = len(self.best.choices)
        while run:
            for start in range(0, len(self.best.choices), run):
                values, counts = self.values, {position for position, _ in self.best.repeats}
                for n in set(range(start, min(start + run, len(values)))) - counts:
                    values[n] = _simplest(self.best.choices[n])
                if values != self.values:
                    self.improves(values)
            run //= 2

    def by_structure(self) -> None:
        """Hypothesis would get here too, but at twenty times the cost for each choice of a large world."""
        before = None
        while before is not self.best:
            before = self.best
            self.drop_elements()
            self.clear_values()

    def by_hypothesis(self) -> None:
        from hypothesis import HealthCheck, Phase, settings
        from hypothesis.internal.conjecture.engine import ConjectureRunner
        from hypothesis.internal.escalation import InterestingOrigin

        origin = InterestingOrigin.from_exception(AssertionError())

        def test(data: Any) -> None:
            if self.fails(_Drawn(data.draw_integer), 25):
                data.mark_interesting(origin)

        options = settings(database=None, deadline=None, phases=[Phase.shrink], suppress_health_check=list(HealthCheck))
        runner = ConjectureRunner(test, settings=options, random=Random(0), ignore_limits=True)
        runner.cached_test_function(self.values)
        if origin in runner.interesting_test_cases:
            runner.shrink(
                runner.interesting_test_cases[origin], lambda data: getattr(data, "interesting_origin", 0) == origin
            )


def shrink(comparison: LiveComparison, world_id: WorldId, signature: Signature) -> WorldId:
    """A small world that fails with the same signature: `source` itself if there is no smaller."""
    tape = comparison.tape(world_id)
    if tape is None:
        return world_id
    shrinker = _Shrinker(comparison, tape, signature)
    for stage in (shrinker.trim_ends, shrinker.by_structure, shrinker.by_hypothesis, shrinker.trim_ends):
        shrinker.work = 0
        with suppress(_Spent):
            stage()
    small = WorldId(choices=tuple(shrinker.values))
    world = comparison.world(small)
    still_fails = comparison.trial(world, comparison.original.observe(world), thorough=False).signature == signature
    return small if shrinker.best is not tape and still_fails else world_id
