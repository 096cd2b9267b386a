"""The side that runs a shared library. To the hooks it is a Python port, whose calls come from another process."""

from __future__ import annotations

import re
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from .. import files
from ..definition import Case, Port, Routine
from ..errors import DoesNotFit, InputError
from ..hooks import Allocator
from ..native.interface import Function, Interface, Value
from ..native.process import Ended, Process
from ..numbers import EeFloat
from ..params import Taken
from ..world.arrays import ArrayView
from ..world.pointers import Foreign, address_of
from ..world.scalars import ee32, u8
from ..world.space import GAP, Block, Space, footprint
from ..world.structs import Struct
from ..world.world import Plan
from .observation import Stop
from .python import PythonSide, line_name
from .run import Run

_KEPT = 64 << 20
_WITH_HOOKS = 4
"""The port's process times the port alone. With its hooks, each an exchange of messages, it has this much longer."""


def _name_site(site: tuple[bytes, int]) -> str:
    return line_name(site[0].decode("utf-8", "replace"), site[1])


def _wire(value: Value | None) -> tuple[str, str, int] | None:
    return (value.way, value.shape.name, value.size) if value else None


class NativeRun(Run):
    """A run whose blocks are in the memory that the port shares, each with junk after it."""

    def __init__(self, side: NativeSide, world: Space) -> None:
        self._memory, self._shift = side.process.memory, side.arena_offset - world.arena.start
        self._junk = world.junk.at(0, 2 * GAP)
        self._guards: list[tuple[memoryview, Block | None]] = []
        space, offsets = Space(world.arena, world.junk), list(side.interface.offsets.values())
        space.free = world.free
        self._guard(0, GAP, None)
        self.kept: list[tuple[int, int, int]] = []
        """The objects that stay where a save state has them: the address, offset and size of each."""
        spare = side.arena_offset + footprint(len(world.arena))
        for n, block in enumerate(world.blocks):
            offset = offsets[n] if n < len(offsets) else block.address + self._shift
            if n >= len(offsets) and block.address not in world.arena:
                offset, spare = spare, spare + footprint(len(block.data))
                self.kept.append((block.address, offset, len(block.data)))
            space.add(block.type, block.address, self._put(offset, block.data, block))
        super().__init__(side.case, side.plan, world, space, _name_site)

    def _guard(self, start: int, end: int, after: Block | None) -> None:
        guard = self._memory[start:end]
        guard[:] = self._junk[: len(guard)]
        self._guards.append((guard, after))

    def _put(self, offset: int, data: bytes | bytearray | memoryview, block: Block | None) -> memoryview:
        view = self._memory[offset : offset + len(data)]
        view[:] = data
        self._guard(offset + len(data), offset + footprint(len(data)), block)
        return view

    def _place(self, address: int, data: bytes) -> memoryview:
        return self._put(address + self._shift, data, None)

    def check_guards(self) -> None:
        for guard, after in self._guards:
            if guard != self._junk[: len(guard)]:
                where = f", just past {self.names.of[after]}" if after else ""
                raise Ended(f"writes outside the world's objects{where}")


class NativeSide(PythonSide):
    run: NativeRun

    def __init__(self, case: Case, plan: Plan[Any], library: Path) -> None:
        super().__init__(case, plan)
        self.patience = case.patience * _WITH_HOOKS
        self.interface = interface = Interface(case)
        self._check_entries(library)
        self.arena_offset = interface.world_size
        regions = [(at, interface.offsets[n], plan.cls._fields[n].type.size) for n, at in plan.addresses.items() if at]
        setup = {
            "library": str(library.resolve()),
            "patience": case.patience,
            "model": case.floats,
            "floats": interface.floats,
            "regions": [(plan.arena.start, self.arena_offset, len(plan.arena)), *regions],
            "hooks": [([*map(_wire, hook.parameters)], _wire(hook.result)) for hook in interface.hooks],
            "entries": [(interface.symbol(entry), _wire(entry.result)) for entry in interface.entries],
        }
        self.process = Process(setup, self.arena_offset + footprint(len(plan.arena)) + _KEPT * bool(case.state))
        self._site = b"", 0
        try:
            self.process.start()
        except Ended as ended:
            raise InputError(f"{library} cannot be loaded: {ended.cause}") from None

    def _check_entries(self, library: Path) -> None:
        data, name = files.read(library), self.case.name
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
        local = value.type.get(Block(self.run.space, value.type, 0, bytearray(word)), 0)
        if value.way == "pointer" and isinstance(local, Struct):
            return SimpleNamespace(**{name: getattr(local, name) for name in local._fields})
        return list(local) if isinstance(local, ArrayView) else local

    def _stored(self, value: Value, before: bytes | None, answer: Any) -> bytes:
        if before is None or value.type is None:
            raise DoesNotFit(f"{value.name} is null, and the hook stores through it")
        block = Block(self.run.space, value.type, 0, bytearray(before))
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
            reply = self.process.exchange((number, self.run.kept))
            while reply[0] == "call":
                _, hook, self._site, words = reply
                reply = self.process.exchange(self._answer(self.interface.hooks[hook], words))
        except BaseException:
            self.process.stop()  # nothing can unwind the port's stack
            raise
        finally:
            if printed := self.process.printed():
                print(printed, end="", file=sys.stderr, flush=True)
        self.run.check_guards()
        self._site, result = (b"", 0), self.interface.entries[number].result
        return result and self._from_port(result, reply[1])

    def _call(self, routine: Routine, port: Port) -> Taken:
        self._site = b"", 0
        self.process.start()
        return super()._call(routine, partial(self._port, self.case.routines.index(routine)))

    def _begin(self, world: Space) -> Run:
        return NativeRun(self, world)

    def _stop(self, error: BaseException) -> Stop:
        if isinstance(error, Ended):
            return Stop(error.cause, traceback=error.last_words, slow=error.slow)
        stop = super()._stop(error)
        return Stop(stop.cause, _name_site(self._site) if self._site[1] else "", None, stop.traceback, stop.slow)
