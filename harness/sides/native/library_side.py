"""What the sides that run a shared library have in common, in whichever process that library is loaded."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...declare.case import Case
from ...declare.routine import Port, Routine
from ...hooks import Allocator, Free
from ...numbers import EeFloat
from ...support import files
from ...support.errors import DoesNotFit, HaltKind, InputError
from ...world.arrays import Counted
from ...world.block import GAP, Block, footprint
from ...world.names import Names
from ...world.pointers import Foreign, address_of
from ...world.scalars import u8
from ...world.types import Type
from ...world.world import BoundWorld
from ..freed import USES_FREED_BLOCK
from ..port_side import PortSide
from .interface import Function, Interface, Value
from .process import PortEnded
from .shared_memory import SharedMemory

_ROOM_FOR_FIXED_OBJECTS = 64 << 20
"""The shared memory that is set aside for the targets of `kept()` pointers. It costs nothing until it is used."""


def _for_library(value: Value | None) -> tuple[str, str, int] | None:
    """Return what `Library` needs to know of an argument or a result."""
    if value is None:
        return None
    return value.way, value.shape.name, value.size


def is_plain_number(value: Value) -> bool:
    """Say whether an argument or a result is the same Python object for a library as for a Python port."""
    return value.way == "number" and value.shape.name != "ee32"


def _check_entries(interface: Interface, library: Path) -> None:
    """Refuse a library that lacks one of the case's entry points, before any of its code runs."""
    data = files.read(library)
    name = interface.case.name
    for entry in interface.entries:
        if interface.symbol(entry).encode() in data:
            continue
        if re.search(entry.name.encode() + rb"_[0-9a-f]{12}\0", data):
            advice = f"run `twinrun header {name}` again, and rebuild it"
            # `twinrun header` opens no original, so it cannot know of a convention that was found in one.
            if Interface(interface.case).digest != interface.digest:
                advice = f"give the Game the `convention=` that its original has, {advice}"
            raise InputError(f"{library} was built against a stale header: {advice}")
        raise InputError(f"{library} does not define {entry.name}, so it is no port of the case {name}")


def _library_setup(interface: Interface, bound_world: BoundWorld[Any], library: Path) -> dict[str, Any]:
    """Return what `Library` needs to know of a case, as plain data."""
    case = interface.case
    regions = [(bound_world.arena.start, interface.world_size, len(bound_world.arena))]
    for name, address in bound_world.addresses.items():
        if address:
            regions.append((address, interface.offsets[name], bound_world.fields[name].type.size))
    return {
        "library": str(library.resolve()),
        "patience": case.patience,
        "model": case.floats,
        "floats": interface.floats,
        "regions": regions,
        "guards_heap": any(isinstance(hook, Free) for hook in case.hooks),
        "gap": GAP,
        "hooks": [([*map(_for_library, hook.parameters)], _for_library(hook.result)) for hook in interface.hooks],
        "entries": [(interface.symbol(entry), _for_library(entry.result)) for entry in interface.entries],
    }


class LibrarySide(PortSide):
    """To the hooks this is a Python port. A subclass says where the world's memory is, and how the library is run."""

    world_memory: SharedMemory

    def __init__(self, case: Case, bound_world: BoundWorld[Any], library: Path) -> None:
        self.library = library
        self.interface = Interface(case, bound_world.platform)
        _check_entries(self.interface, library)
        arena_offset = self.interface.world_size
        size = arena_offset + footprint(len(bound_world.arena)) + _ROOM_FOR_FIXED_OBJECTS
        memory = self._open(_library_setup(self.interface, bound_world, library), size)
        field_offsets = list(self.interface.offsets.values())
        super().__init__(case, bound_world, SharedMemory(bound_world.outline, memory, field_offsets, arena_offset))

    @abstractmethod
    def _open(self, setup: dict[str, Any], size: int) -> memoryview:
        """Prepare to run the library, and return `size` bytes that it can reach."""

    @abstractmethod
    def _call_entry(self, number: int, unset_struct: bytes | None) -> Any:
        """Have `Library.call` run with these arguments, serve the hooks meanwhile, and return what it returns."""

    # One frame.

    def _entry(self, routine: Routine, port: Port) -> Callable[[], Any]:
        number = self.case.routines.index(routine)
        entry = self.interface.entries[number]
        struct = entry.parameters[-1] if entry.returns_struct else None
        result = struct or entry.result
        needs_converting = result is not None and not is_plain_number(result)
        memory = self.world_memory

        def run_entry() -> Any:
            # A member that the port leaves unset holds junk.
            word = self._call_entry(number, memory.junk.at(0, struct.size) if struct else None)
            if memory.allocations or not memory.guards_hold():
                self._check_stray_writes()
            return self._as_python(result, word) if needs_converting and result else word

        return run_entry

    def _check_stray_writes(self) -> None:
        cause = "writes outside the world's objects"
        overrun = self.world_memory.overrun_objects()
        if overrun and overrun[0] is not None:
            name = Names(self.bound_world, self.run.initial).blocks[overrun[0]].name
            raise PortEnded(f"{cause}, just past {name}")
        allocations = self.world_memory.allocations
        if overrun or (allocations and any(allocations.overruns())):
            raise PortEnded(cause)
        if allocations and allocations.freed_block_changed():  # This block had no guard in the port's process.
            raise PortEnded(USES_FREED_BLOCK, kind=HaltKind.USE_AFTER_FREE)

    # One call of a hook.

    def _answer(self, function: Function, words: list[Any]) -> tuple[Any, list[tuple[int, bytes]]]:
        """Call a hook for the port. Return its result, and the bytes to store through each parameter, by index."""
        assert function.hook
        parameters = function.parameters
        arguments = [
            self._as_python(parameter, word)
            for parameter, word in zip(parameters, words, strict=True)
            if parameter.way != "out"
        ]
        if isinstance(function.hook, Allocator):
            arguments = [u8[arguments[0]]]
        answer = getattr(self.calls, function.hook.name)(*arguments)
        outs = [index for index, parameter in enumerate(parameters) if parameter.way in ("out", "inout")]
        if function.returns_struct:  # In an answer, the result comes first.
            outs.insert(0, outs.pop())
        count = len(outs) + (function.result is not None)
        answers = list(answer) if count > 1 else [answer]
        result = _as_word(function.result, answers.pop(0)) if function.result else None
        stores = [
            (index, self._stored(parameters[index], words[index], value))
            for index, value in zip(outs, answers, strict=bool(outs))
        ]
        return result, stores

    def _as_python(self, value: Value, word: Any) -> Any:
        """Return what `Library` gave for an argument or a result, as a Python port would have passed it."""
        if value.way == "number":
            return EeFloat.from_bits(word) if value.shape.name == "ee32" else word
        if value.way == "text" or word is None:
            return word
        if isinstance(word, int):
            return Foreign(word)
        if value.type is None or (value.way == "pointer" and not value.size):
            raise DoesNotFit(f"{value.name} must point into the world, and points at the port's own memory")
        return value.type.get(Block(self.world_memory, 0, bytearray(word)), 0)

    def _stored(self, parameter: Value, before: bytes | None, answer: Any) -> bytes:
        """Return the bytes behind a pointer once an answer has been stored there."""
        type = parameter.type
        if before is None or type is None:
            raise DoesNotFit(f"{parameter.name} is null, and the hook stores through it")
        if not isinstance(type, Counted):
            return self._encoded(type, before, answer)
        elements = list(answer)
        if len(elements) > type.items.length:
            raise type.misfit(answer)
        element_type = type.items.element
        return b"".join(self._encoded(element_type, element_type.blank, element) for element in elements)

    def _encoded(self, type: Type[Any], before: bytes, value: Any) -> bytes:
        block = Block(self.world_memory, 0, bytearray(before))
        type.set(block, 0, value)
        return bytes(block.data)


def _as_word(result: Value, answer: Any) -> Any:
    """Return the result of a hook as `Library` takes it."""
    if result.way == "pointer":
        return address_of(answer)
    if isinstance(answer, EeFloat):
        return answer.bits
    return answer
