"""What the sides that run code have in common: they play a case's frames, and keep what each did."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from ..declare.case import Case
from ..declare.params import Taken
from ..declare.routine import Frames, Port, Routine
from ..support.generated_source import specialised
from ..world.memory import WorldMemory
from ..world.world import BoundWorld
from .observation import Side
from .run import Run, Strays

Play = Callable[[Run], Any]


class LiveSide(Side):
    run: Run
    name_site: Callable[[Any], str]

    def __init__(self, case: Case, bound_world: BoundWorld[Any], world_memory: WorldMemory) -> None:
        self.case, self.bound_world, self.world_memory = case, bound_world, world_memory
        self.world = bound_world.on(world_memory)
        self.before_each_call: list[Callable[[], None]] = []
        self.on_event: Callable[[], None] | None = None

    @abstractmethod
    def _caller(self, routine: Routine, port: Port) -> Callable[[], Taken]:
        """What calls this side's version of a routine."""

    def _player(self, strays: Callable[[], Strays] = tuple) -> Play:
        """What plays the world that is on the stage. `strays` finds what a frame changed outside it."""
        case = self.case
        frame = self._frame(case.routine, case.port, strays)
        if case.frames:
            first = self._frame(*case.frames.first, strays) if case.frames.first else None
            frame = self._frames(case.frames, first, frame)
        return case.in_its_floats(frame)

    def _frame(self, routine: Routine, port: Port, strays: Callable[[], Strays]) -> Play:
        call, snapshot, world, into = self._caller(routine, port), self.world_memory.snapshot, self.world, routine.into

        @specialised
        def frame(run: Run) -> Any:
            result, raw = call()
            if into:
                setattr(world, into, result)
            if allocations := run.allocations:
                run.frames.append((raw, run.events, allocations.snapshot(), (*allocations.overruns(), *strays())))
            else:
                run.frames.append((raw, run.events, snapshot(), strays()))
            run.events = []
            return result

        return frame

    def _frames(self, frames: Frames, first: Play | None, frame: Play) -> Play:
        world = self.world

        def play(run: Run) -> None:
            if first:
                first(run)
            each = getattr(world, frames.each)
            for element in range(each) if isinstance(each, int) else each:
                if frames.before:
                    frames.before(world, element)
                result = frame(run)
                if frames.until and frames.until(result):
                    return

        return play
