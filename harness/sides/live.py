"""What the sides that run code have in common: they play a case's frames, and keep what each frame did."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..declare.case import Case
from ..declare.routine import Frames, Port, Routine
from ..hooks import Call
from ..world.image import WorldImage
from ..world.names import Names
from ..world.types import Plain
from ..world.world import BoundWorld
from .bound_call import BoundCall, as_seen_now
from .bound_params import BoundParam, Taken, bind_param
from .observation import Event, Side
from .run import RawEvent, Run, Strays
from .run_memory import RunMemory
from .stores import Stores, allowance

Play = Callable[[Run], Any]
"""A function that plays one frame, or all the frames, of the world that is loaded."""

CallLogger = Callable[[Sequence[Any], Sequence[Any], Any], RawEvent]
"""A function that logs a call, given its arguments as values and in raw form, and its site.

It returns the event, in which the result is still to be set.
"""


class LiveSide(Side):
    """A side that runs code, as opposed to one that replays a recording."""

    run: Run
    """The run that is under way, or else the last one."""
    name_site: Callable[[Any], str]
    """Names the place at which an event was logged."""

    def __init__(self, case: Case, bound_world: BoundWorld[Any], world_memory: RunMemory) -> None:
        self.case = case
        self.bound_world = bound_world
        self.world_memory = world_memory
        self.world = bound_world.on(world_memory)
        """The fields of whichever world is loaded, as ports and answers see them."""
        self.before_each_call: list[Callable[[], None]] = []
        """What machine code's side calls before each frame."""
        self.on_event: Callable[[], None] | None = None
        """It is called after each event is logged, while the side is being watched."""
        calls = [hook for hook in case.hooks if isinstance(hook, Call)]
        self.bound_calls = {hook.label: BoundCall(hook, world_memory) for hook in calls}
        self._compares_fields = any(hook.compares_fields for hook in calls)
        self._draw_labels = {hook.label for hook in case.hooks if hook.is_draw}
        self._results = {
            routine: bind_param(routine.result, world_memory) for routine in case.routines if routine.result
        }

    # What each kind of side supplies.

    @abstractmethod
    def _caller(self, routine: Routine, port: Port, result: BoundParam | None) -> Callable[[], Taken]:
        """Return a function that calls this side's version of a routine, and takes its result."""

    def _begin(self, world: WorldImage) -> Run:
        """Return a new, empty run of a world."""
        return Run(self, world)

    # Playing.

    def _start_run(self, world: WorldImage, thorough: bool) -> Run:
        """Load a world, and make its run the one that is under way."""
        run = self.run = self._begin(world)
        if self._compares_fields:
            run.stores_allowance = allowance(world, thorough)
        self.world_memory.begin(run.initial)
        return run

    def _player(self, find_strays: Callable[[], Strays] = tuple) -> Play:
        """Return a function that plays all the frames. `find_strays` finds what a frame changed outside the world."""
        case = self.case
        play = self._frame_player(case.routine, case.port, find_strays)
        if case.frames:
            first = self._frame_player(*case.frames.first, find_strays) if case.frames.first else None
            play = self._frames_player(case.frames, first, play)
        return case.in_its_floats(play)

    def _frame_player(self, routine: Routine, port: Port, find_strays: Callable[[], Strays]) -> Play:
        call = self._caller(routine, port, self._results.get(routine))
        memory = self.world_memory
        into = routine.into

        def play_frame(run: Run) -> Any:
            result, raw = call()
            if into:
                setattr(self.world, into, result)
            if memory.pairing and memory.allocations:
                run.end_frame(raw, memory.pairing.snapshot(), (*memory.allocations.overruns(), *find_strays()))
            else:
                run.end_frame(raw, memory.snapshot(), find_strays())
            return result

        return play_frame

    def _frames_player(self, frames: Frames, play_first: Play | None, play_frame: Play) -> Play:
        world = self.world

        def play_frames(run: Run) -> None:
            if play_first:
                play_first(run)
            elements = getattr(world, frames.each)
            if isinstance(elements, int):
                elements = range(elements)
            for element in elements:
                if frames.before:
                    frames.before(world, element)
                result = play_frame(run)
                if frames.until and frames.until(result):
                    return

        return play_frames

    # Logging.

    def call_logger(self, hook: Call) -> CallLogger:
        """Return the function that logs the calls of a hook."""
        label, sees, except_when = hook.label, hook.sees, hook.except_when
        compares_fields = hook.compares_fields

        def log(values: Sequence[Any], raws: Sequence[Any], site: Any) -> RawEvent:
            run = self.run
            if sees:
                raws = (*raws, as_seen_now(sees(self.world, *values)))
            event = [label, raws, None]
            if compares_fields and run.stores_allowance > 0:
                event.append(self._take_stores())
            # This is `run.log`, written out because it runs for every call of every hook.
            run.events.append(event)
            run.sites.append(site)
            if self.on_event:
                self.on_event()
            return event

        def log_exceptions(values: Sequence[Any], raws: Sequence[Any], site: Any) -> RawEvent:
            if except_when and except_when(*values):
                return log(values, raws, site)
            return [label, raws, None]

        return log_exceptions if hook.unlogged else log

    def _take_stores(self) -> Stores:
        return self.run.take_stores(self.world_memory)

    def describe_event(self, event: RawEvent, names: Names) -> Event:
        """Name the arguments and the result of a logged event. Its site, position and stores are left out."""
        label, raw_arguments, value, *_ = event
        arguments: dict[str, Plain] = {}
        if label in self.bound_calls:
            arguments, value = self.bound_calls[label].describe(raw_arguments, value, names)
        return Event(label, label in self._draw_labels, arguments, value, "")

    def describe_result(self, frame_index: int, raw: Any, names: Names) -> Plain:
        """Name the result of a frame."""
        routine = self.case.routine
        if frame_index == 0 and self.case.frames and self.case.frames.first:
            routine = self.case.frames.first[0]
        if routine not in self._results:
            return None
        return self._results[routine].describe_result(raw, names)

    # The Side interface.

    @contextmanager
    def listening_to_draws(self, listener: Callable[[], None]) -> Iterator[None]:
        def on_event() -> None:
            if self.run.events[-1][0] in self._draw_labels:
                listener()

        self.on_event = on_event
        try:
            yield
        finally:
            self.on_event = None

    def close(self) -> None:
        vars(self).pop("run", None)
        self.world_memory.release()
