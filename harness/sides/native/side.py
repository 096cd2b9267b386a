"""The side that runs a shared library. To the hooks it is a Python port, whose calls come from another process."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ...declare.case import Case
from ...declare.params import Taken
from ...declare.routine import Port, Routine
from ...hooks import Allocator
from ...numbers import EeFloat
from ...support import files
from ...support.errors import DoesNotFit, InputError
from ...support.user_code import line_name
from ...world.image import GAP, Outline, WorldImage, footprint
from ...world.memory import Block, WorldMemory
from ...world.named_values import Names
from ...world.pointers import Foreign, address_of
from ...world.scalars import ee32, u8
from ...world.structs import Struct
from ...world.views import ArrayView
from ...world.world import BoundWorld
from ..observation import Moment, Side, Stop, Watched
from ..python import PythonSide
from .interface import Function, Interface, Value
from .process import Ended, Process

_KEPT = 64 << 20
_WITH_HOOKS = 4
"""The port's process times the port alone. With its hooks, each an exchange of messages, it has this much longer."""


def _name_site(site: tuple[bytes, int]) -> str:
    return line_name(site[0].decode("utf-8", "replace"), site[1])


def _wire(value: Value | None) -> tuple[str, str, int] | None:
    return (value.way, value.shape.name, value.size) if value else None


class SharedMemory(WorldMemory):
    """A stage in the memory that the port shares, with junk after each object."""

    def __init__(self, outline: Outline, memory: memoryview, offsets: Sequence[int], arena_offset: int) -> None:
        self._memory, self._offsets = memory, offsets
        self._spare = arena_offset + footprint(len(outline.arena))
        views = [memory[offset:][: field.type.size] for offset, field in zip(offsets, outline.fields, strict=True)]
        super().__init__(outline, (views, memory[arena_offset:][: len(outline.arena)]))

    def load(self, world: WorldImage) -> None:
        self.moved: list[tuple[int, int, int]] = []
        """The objects that stay where a save state has them: the address, offset and size of each."""
        self._next_spare = self._spare
        super().load(world)
        shift = self._spare - footprint(len(self.arena)) - self.arena.start
        offsets = [*self._offsets, *(each[1] for each in self.moved), *(start + shift for start in world.types)]
        self._guards: list[tuple[memoryview, int | None]] = [(self._memory[:GAP], None)]
        for offset, (number, type, _, _) in zip(offsets, world.objects, strict=True):
            self._guards.append((self._memory[offset + type.size : offset + footprint(type.size)], number))
        self._junk = world.junk.at(0, 2 * GAP)
        for guard, _ in self._guards:
            guard[:] = self._junk[: len(guard)]

    def _apart(self, address: int, data: bytes) -> memoryview:
        view = self._memory[self._next_spare :][: len(data)]
        self.moved.append((address, self._next_spare, len(data)))
        view[:], self._next_spare = data, self._next_spare + footprint(len(data))
        return view

    def overrun(self) -> Iterator[int | None]:
        """The number of each object whose junk has changed, or None for what lies before the first."""
        return (number for guard, number in self._guards if guard != self._junk[: len(guard)])


class NativeSide(PythonSide):
    world_memory: SharedMemory

    def __init__(self, case: Case, bound_world: BoundWorld[Any], library: Path) -> None:
        self.interface = interface = Interface(case)
        self._check_entries(case.name, library)
        arena_offset = interface.world_size
        regions = [
            (at, interface.offsets[n], bound_world.fields[n].type.size) for n, at in bound_world.addresses.items() if at
        ]
        setup = {
            "library": str(library.resolve()),
            "patience": case.patience,
            "model": case.floats,
            "floats": interface.floats,
            "regions": [(bound_world.arena.start, arena_offset, len(bound_world.arena)), *regions],
            "hooks": [([*map(_wire, hook.parameters)], _wire(hook.result)) for hook in interface.hooks],
            "entries": [(interface.symbol(entry), _wire(entry.result)) for entry in interface.entries],
        }
        self.process = Process(setup, arena_offset + footprint(len(bound_world.arena)) + _KEPT * bool(case.state))
        offsets = list(interface.offsets.values())
        super().__init__(
            case, bound_world, SharedMemory(bound_world.outline, self.process.memory, offsets, arena_offset)
        )
        self.patience, self.name_site = case.patience * _WITH_HOOKS, _name_site
        self._site = b"", 0
        try:
            self.process.start()
        except Ended as ended:
            raise InputError(f"{library} cannot be loaded: {ended.cause}") from None

    def _check_entries(self, name: str, library: Path) -> None:
        data = files.read(library)
        for entry in self.interface.entries:
            if self.interface.symbol(entry).encode() in data:
                continue
            if re.search(entry.name.encode() + rb"_[0-9a-f]{12}\0", data):
                advice = f"run `twinrun header {name}` again, and rebuild it"
                raise InputError(f"{library} was built against a stale header: {advice}")
            raise InputError(f"{library} does not define {entry.name}, so it is no port of the case {name}")

    def caller(self) -> Any:
        super().caller()  # which ends a port that calls for ever
        return self._site

    def _from_port(self, value: Value, word: Any) -> Any:
        """As a Python port would pass it."""
        if value.way == "number":
            return EeFloat.from_bits(word) if value.type is ee32 else word
        if value.way == "text" or word is None:
            return word
        if isinstance(word, int):
            return Foreign(word)
        if value.type is None or (value.way == "pointer" and not value.size):
            raise DoesNotFit(f"{value.name} must point into the world, and points at the port's own memory")
        local = value.type.get(Block(self.world_memory, 0, bytearray(word)), 0)
        if value.way == "pointer" and isinstance(local, Struct):
            return SimpleNamespace(**{name: getattr(local, name) for name in local._fields})
        return list(local) if isinstance(local, ArrayView) else local

    def _stored(self, value: Value, before: bytes | None, answer: Any) -> bytes:
        if before is None or value.type is None:
            raise DoesNotFit(f"{value.name} is null, and the hook stores through it")
        block = Block(self.world_memory, 0, bytearray(before))
        value.type.set(block, 0, answer)
        return bytes(block.data)

    def _answer(self, function: Function, words: list[Any]) -> tuple[Any, list[tuple[int, bytes]]]:
        assert function.hook
        parameters, result = function.parameters, function.result
        passed = [
            self._from_port(each, word) for each, word in zip(parameters, words, strict=True) if each.way != "out"
        ]
        if isinstance(function.hook, Allocator):
            passed = [u8[passed[0]]]
        answer = getattr(self.calls, function.hook.name)(*passed)
        outs = [n for n, each in enumerate(parameters) if each.way in ("out", "inout")]
        answers = list(answer) if len(outs) + bool(result) > 1 else [answer] * bool(outs or result)
        value: Any = answers.pop(0) if result else None
        if result:
            value = address_of(value) if result.way == "pointer" else value.bits if result.type is ee32 else value
        return value, [(n, self._stored(parameters[n], words[n], each)) for n, each in zip(outs, answers, strict=True)]

    def _port(self, number: int, world: Any, calls: Any) -> Any:
        try:
            reply = self.process.exchange((number, self.world_memory.moved))
            while reply[0] == "call":
                _, hook, self._site, words = reply
                reply = self.process.exchange(self._answer(self.interface.hooks[hook], words))
        except BaseException:
            self.process.stop()  # nothing can unwind the port's stack
            raise
        finally:
            if printed := self.process.printed():
                print(printed, end="", file=sys.stderr, flush=True)
        self._check_guards()
        self._site, result = (b"", 0), self.interface.entries[number].result
        return result and self._from_port(result, reply[1])

    def _check_guards(self) -> None:
        for number in self.world_memory.overrun():
            where = (
                "" if number is None else f", just past {Names(self.bound_world, self.run.initial).blocks[number].name}"
            )
            raise Ended(f"writes outside the world's objects{where}")
        if self.run.allocations and any(self.run.allocations.overruns()):
            raise Ended("writes outside the world's objects")

    def _caller(self, routine: Routine, port: Port) -> Callable[[], Taken]:
        timed = super()._caller(routine, partial(self._port, self.case.routines.index(routine)))

        def call() -> Taken:
            self._site = b"", 0
            self.process.start()
            return timed()

        return call

    with_new_views = Side.with_new_views
    compared_constants = Side.compared_constants
    debug = Side.debug

    def watch(self, world: WorldImage, frame_index: int, registers: bool = False) -> Watched:
        run = self.observe(world)
        events = run.frame(frame_index).events if frame_index < len(run) else []
        return Watched([Moment(event.position, [event.site]) for event in events])

    def close(self) -> None:
        self.process.stop()

    def _stop(self, error: BaseException) -> Stop:
        if isinstance(error, Ended):
            return Stop(error.cause, traceback=error.last_words, slow=error.slow)
        stop = super()._stop(error)
        return Stop(stop.cause, _name_site(self._site) if self._site[1] else "", None, stop.traceback, stop.slow)
