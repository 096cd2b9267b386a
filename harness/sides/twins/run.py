"""One pass of a twin over one symbolic world: playing the frames, and logging what they do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ...declare.case import Case
from ...declare.routine import Frames, Port, Routine
from ...hooks import Call
from ...symbolic import Number, Symbolic, value_of
from ..bound_params import Taken
from ..run import RESULT, RawEvent
from ..stores import Parts
from .memory import TwinMemory
from .observation import State, SymbolicEvent, SymbolicFrame, SymbolicObservation
from .params import SymbolicParam, symbolic_param
from .work import STORED_BYTE, Meter


class Logged(NamedTuple):
    """An event, in the form that is compared with the other twin and in the one that the ordinary run has."""

    event: SymbolicEvent
    raw: RawEvent


class PlayedFrame(NamedTuple):
    """A finished frame in raw form, to check against the ordinary run."""

    result: Any
    events: list[RawEvent]
    memory: Parts


class SymbolicCall:
    """A `Call` whose parameters and result are bound to one run's memory."""

    def __init__(self, hook: Call, memory: TwinMemory) -> None:
        self.hook = hook
        self.passed = {name: symbolic_param(param, memory) for name, param in hook.passed}
        self.result = symbolic_param(hook.result, memory) if hook.result else None


class SymbolicRun(ABC):
    """What the runs of machine code and of a Python port have in common. It mirrors `LiveSide`."""

    def __init__(self, case: Case, memory: TwinMemory, meter: Meter) -> None:
        self.meter = meter
        self.case = case
        self.memory = memory
        self.world = memory.symbolic.world
        self.calls = {hook.label: SymbolicCall(hook, memory) for hook in case.hooks if isinstance(hook, Call)}
        self.observation = SymbolicObservation(junk=memory.junk)
        self.played: list[PlayedFrame] = []
        self._frame = SymbolicFrame()
        self._raw_events: list[RawEvent] = []

    @abstractmethod
    def _call(self, routine: Routine, port: Port, result: SymbolicParam | None, wants_value: bool) -> Taken:
        """Call this side's version of a routine, and take its result."""

    def _end_state(self) -> State:
        """Return what the frame that has just ended has left."""
        return self.memory.state_at_end()

    # Playing.

    def play(self) -> None:
        """Play all the frames. Whatever stops the side is raised."""
        self.case.in_its_floats(self._play_frames)(self.case.frames)

    def end_early(self) -> None:
        """Keep the frame that was under way when `play` raised."""
        self.observation.frames.append(self._frame)

    def _play_frames(self, frames: Frames | None) -> None:
        case = self.case
        if frames is None:
            self._play_frame(case.routine, case.port, is_result_used=False)
            return
        if frames.first:
            self._play_frame(*frames.first, is_result_used=False)
        elements = getattr(self.world, frames.each)
        for element in _count(elements) if isinstance(elements, int) else elements:
            if frames.before:
                frames.before(self.world, element)
            result = self._play_frame(case.routine, case.port, is_result_used=bool(frames.until))
            if frames.until and frames.until(result):
                return

    def _play_frame(self, routine: Routine, port: Port, is_result_used: bool) -> Any:
        param = symbolic_param(routine.result, self.memory) if routine.result else None
        result, raw = self._call(routine, port, param, is_result_used or bool(routine.into))
        if routine.into:
            setattr(self.world, routine.into, result)
        self.meter.spend(STORED_BYTE * self.memory.cost_of_a_state)
        concrete = self.memory.concrete
        snapshot = concrete.pairing.snapshot() if concrete.pairing else concrete.snapshot()
        frame = self._frame
        frame.result = dict(param.leaves("result", raw)) if param else {}
        frame.state = self._end_state()
        self.observation.frames.append(frame)
        self.played.append(PlayedFrame(raw, self._raw_events, snapshot))
        self._frame, self._raw_events = SymbolicFrame(), []
        return result

    # Logging.

    def log_call(self, call: SymbolicCall, taken: Sequence[Taken]) -> Logged | None:
        """Log a call with these arguments, unless its hook says that it is not compared."""
        hook = call.hook
        values = [value for value, _ in taken]
        if hook.unlogged and not (hook.except_when and hook.except_when(*values)):
            return None
        raws = [raw for _, raw in taken]
        event = SymbolicEvent(hook.label, {})
        for (name, param), raw in zip(call.passed.items(), raws, strict=True):
            event.values.update(param.leaves(f"{hook.label}.{name}", raw))
        if hook.sees:
            seen = tuple(+each if isinstance(each, int) else repr(each) for each in hook.sees(self.world, *values))
            raws.append(seen)
            event.values.update({f"{hook.label}.sees[{n}]": _as_number(each) for n, each in enumerate(seen)})
        if hook.compares_fields:
            self.meter.spend(STORED_BYTE * self.memory.cost_of_a_state)
            event.state = self.memory.state_at_call()
        return self._log(event, raws)

    def log_result(self, call: SymbolicCall, logged: Logged | None, raw: Any) -> None:
        """Add to a logged call the raw form of its result."""
        if logged and call.result:
            logged.raw[RESULT] = raw
            logged.event.result.update(call.result.leaves(f"{call.hook.label}.result", raw))

    def log_inlined_draw(self, label: str, state: Number) -> None:
        """Log one step of an inlined generator. The ordinary comparison never sees its value but in the state."""
        self._log(SymbolicEvent(label, {}, result={f"{label}.result": state}), []).raw[RESULT] = state

    def _log(self, event: SymbolicEvent, raws: list[Any]) -> Logged:
        logged = Logged(event, [event.name, raws, None])
        self._frame.events.append(event)
        self._raw_events.append(logged.raw)
        return logged


def _count(stop: Number) -> Iterable[int]:
    """Count up to a number, with a decision at each step, so that the first frames do not depend on how many follow."""
    position = 0
    while position < stop:
        yield position
        position += 1


def _as_number(seen: Number | str) -> Number:
    """Give a text a number that no other text has, and that no integer of a machine is."""
    if isinstance(seen, str):
        return int.from_bytes(b"some text:" + seen.encode("utf-8", "surrogateescape"))
    return seen


def as_plain(raw: Any) -> Any:
    """Return a raw form, be it symbolic or ordinary, as nested lists of the present values."""
    if isinstance(raw, Symbolic):
        return value_of(raw)
    if isinstance(raw, list | tuple | bytes | bytearray):
        return [as_plain(part) for part in raw]
    return raw
