"""Mends the worlds that the search makes. They lead to code that the study never saw, with pointers of its own."""

from __future__ import annotations

from collections.abc import Container

from ...check.solve.budget import Meter
from ..bench import Bench
from ..cures import cures
from ..inputs import Input
from ..shape import POINTERS
from ..side import FAULTS, FunctionSide
from ..study import LONGEST_WATCHED
from ..watcher import watch
from ..world import DemandWorld
from .work import of_a_watched_run

_MOST_CURES = 6
_SMALL_INDEXES = 4


class Mender:
    """Makes valid the pointers that a world's code follows."""

    def __init__(self, bench: Bench, meter: Meter) -> None:
        self._bench = bench
        self._shape = bench.study.shape
        self._meter = meter

    def mended(self, world: DemandWorld, kept: Container[Input | None]) -> DemandWorld:
        """Return a world in which both sides get further. Of the inputs in `kept`, only a wild pointer is changed."""
        for side in self._bench.sides:
            for _ in range(_MOST_CURES):
                values = self._better_values(side, world, kept)
                if not values:
                    break
                world = world.with_values(values)
        return world

    def _better_values(self, side: FunctionSide, world: DemandWorld, kept: Container[Input | None]) -> dict[Input, int]:
        record = side.run(world)
        if record.impossible != FAULTS or record.spent > LONGEST_WATCHED:
            return {}
        watcher = watch(side, record)
        self._meter.used += of_a_watched_run(record)
        values = {}
        for input, use in cures(self._shape, watcher, None).items():
            value = watcher.values[input]
            if use in POINTERS and (value or input not in kept):
                values[input] = self._shape.target(input, use)
            elif side.frame.is_original and input not in kept and value >= _SMALL_INDEXES:
                values[input] = value % _SMALL_INDEXES
        return values
