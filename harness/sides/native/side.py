"""The side that runs a shared library. To the hooks it is a Python port, whose calls come from another process."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ...declare.case import Case
from ...declare.routine import Port, Routine
from ...hooks import Allocator, Free
from ...numbers import EeFloat
from ...support import files
from ...support.errors import DoesNotFit, HaltKind, InputError
from ...support.user_code import line_name
from ...world.arrays import Counted
from ...world.block import GAP, Block, footprint
from ...world.image import WorldImage
from ...world.names import Names
from ...world.pointers import Foreign, address_of
from ...world.scalars import u8
from ...world.types import Type
from ...world.world import BoundWorld
from ..freed import USES_FREED_BLOCK
from ..observation import Moment, Stop, Watched
from ..port_side import MOST_EVENTS, PortSide
from ..run import Run
from ..watchdog import NeverEnded
from .interface import Function, Interface, Value
from .process import PortEnded, PortProcess
from .shared_memory import SharedMemory

_ROOM_FOR_FIXED_OBJECTS = 64 << 20
"""The shared memory that is set aside for the targets of `kept()` pointers. It costs nothing until it is used."""
_WITH_HOOKS = 4
"""The port's process times the port alone. With its hooks, each an exchange of messages, it has this much longer."""

NativeSite = tuple[bytes, int]
"""A source file and a line."""
_NO_SITE: NativeSite = b"", 0


def _name_site(site: NativeSite) -> str:
    file, line = site
    return line_name(file.decode("utf-8", "replace"), line)


def _for_child(value: Value | None) -> tuple[str, str, int] | None:
    """Return what the port's process needs to know of an argument or a result."""
    if value is None:
        return None
    return value.way, value.shape.name, value.size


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


def _child_setup(interface: Interface, bound_world: BoundWorld[Any], library: Path) -> dict[str, Any]:
    """Return the first message to the port's process."""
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
        "hooks": [([*map(_for_child, hook.parameters)], _for_child(hook.result)) for hook in interface.hooks],
        "entries": [(interface.symbol(entry), _for_child(entry.result)) for entry in interface.entries],
    }


class NativeSide(PortSide):
    """Runs a library's entry points in a child process, which is started again after it crashes."""

    world_memory: SharedMemory

    def __init__(self, case: Case, bound_world: BoundWorld[Any], library: Path) -> None:
        self.library = library
        self.interface = Interface(case, bound_world.platform)
        _check_entries(self.interface, library)
        arena_offset = self.interface.world_size
        size = arena_offset + footprint(len(bound_world.arena)) + _ROOM_FOR_FIXED_OBJECTS
        self.process = PortProcess(_child_setup(self.interface, bound_world, library), size)
        field_offsets = list(self.interface.offsets.values())
        super().__init__(
            case, bound_world, SharedMemory(bound_world.outline, self.process.memory, field_offsets, arena_offset)
        )
        self.patience = case.patience * _WITH_HOOKS
        self.name_site = _name_site
        self._site = _NO_SITE
        """Where the port made the call that is being answered, or else its last call in this frame."""
        self._ended_from_outside = False
        self.followed_frame: tuple[int, object] | None = None
        """While the port is being followed: the number of the frame, and the breakpoints to set in it."""
        self._start_process()

    def _start_process(self) -> None:
        try:
            self.process.start()
        except PortEnded as ended:
            last_line = ended.last_words.rpartition("\n")[2]
            reason = f"{ended.cause} ({last_line})" if last_line else ended.cause
            raise InputError(f"{self.library} cannot be loaded: {reason}") from None

    # The Side interface.

    def observe(self, world: WorldImage, thorough: bool = False) -> Run:
        self._start_process()
        self._ended_from_outside = False
        run = super().observe(world, thorough)
        if self._ended_from_outside:  # The system may have been short of memory, so the port gets a second chance.
            self._start_process()
            run = super().observe(world, thorough)
        return run

    def watch(self, world: WorldImage, frame_index: int, registers: bool = False) -> Watched:
        """A native port tells only where it called its hooks."""
        run = self.observe(world)
        events = run.frame(frame_index).events if frame_index < len(run) else []
        return Watched([Moment(event.position, [event.site]) for event in events])

    def close(self) -> None:
        super().close()
        self.process.close()

    # One frame.

    def _find_site(self) -> NativeSite:
        if len(self.run.events) > MOST_EVENTS:
            raise NeverEnded
        return self._site

    def _entry(self, routine: Routine, port: Port) -> Callable[[], Any]:
        return partial(self._run_entry, self.case.routines.index(routine))

    def _run_entry(self, number: int) -> Any:
        entry = self.interface.entries[number]
        result = entry.parameters[-1] if entry.returns_struct else entry.result
        # A member that the port leaves unset holds junk.
        unset_struct = self.world_memory.junk.at(0, result.size) if result and entry.returns_struct else None
        self._site = _NO_SITE
        breakpoints = None
        if self.followed_frame and self.followed_frame[0] == len(self.run.frames):
            breakpoints = self.followed_frame[1]
        try:
            word = self._converse(
                (number, self.world_memory.fixed_regions, self.world_memory.heap_news(), unset_struct, breakpoints)
            )
        except BaseException:
            self.process.stop()  # Nothing can unwind the port's stack.
            raise
        finally:
            printed = self.process.printed()
            if printed:
                print(printed, end="", file=sys.stderr, flush=True)
        self._site = _NO_SITE
        self._check_stray_writes()
        return self._as_python(result, word) if result else None

    def _converse(self, start: object) -> Any:
        """Start a frame, answer the port's calls until it ends, and return its result as the child sent it."""
        message = self.process.exchange(start)
        while message[0] == "call":
            _, hook_number, self._site, words = message
            result, stores = self._answer(self.interface.hooks[hook_number], words)
            message = self.process.exchange((result, stores, self.world_memory.heap_news()))
        return message[1]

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

    def _stop(self, error: BaseException) -> Stop:
        if isinstance(error, PortEnded):
            self._ended_from_outside = error.from_outside
            slow = error.kind is HaltKind.OUT_OF_BUDGET
            return Stop(error.cause, traceback=error.last_words, slow=slow, kind=error.kind)
        site = "" if self._site == _NO_SITE else _name_site(self._site)
        return replace(super()._stop(error), site=site)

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
        """Return what the child sent for an argument or a result, as a Python port would have passed it."""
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
    """Return the result of a hook as it is sent to the port's process."""
    if result.way == "pointer":
        return address_of(answer)
    if isinstance(answer, EeFloat):
        return answer.bits
    return answer
