"""A world in a machine's memory. The *guest* is the machine code that runs there."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..machine.base import Machine
from ..machine.memory import Span, changes
from ..support.errors import Halt
from ..world.block import Block
from ..world.image import Outline
from ..world.types import Type
from .run_memory import RunMemory

_TEXT_STEP = 64
"""A C string is read in aligned steps of this size, so that no step runs past the end of a region."""


class GuestMemory(RunMemory):
    """Keeps a world's fields at their own addresses. What a hook reads or writes here counts as the guest's access."""

    def __init__(self, machine: Machine, outline: Outline) -> None:
        self._machine = machine
        self._memory = machine.memory
        self.stack = machine.setup.stack
        views = []
        in_memory = []
        for field in outline.fields:
            if field.address:
                views.append(machine.memory.span(field.address, field.type.size).live)
                in_memory.append((field.address, field.type.size))
            else:
                views.append(memoryview(bytearray(field.type.size)))
        machine.memory.set_aside(in_memory)
        for address, size in in_memory:
            machine.declare(address, size)
        super().__init__(outline, (views, machine.memory.window(outline.arena)))
        self.will_write = machine.memory.writable
        self.read: Callable[[int, int], bytes] = self._traced_read if machine.setup.traceable else machine.memory.read
        """Takes an address and a size, and returns the bytes there or raises Halt."""

    def bytes_for_fixed_object(self, address: int, data: bytes) -> memoryview:
        return self._machine.place(address, data)

    # For hooks.

    def _traced_read(self, address: int, size: int) -> bytes:
        self._machine.accessed(address, size, 0, False)
        return self._memory.read(address, size)

    def read_text(self, address: int, limit: int) -> bytes:
        """Return a C string without its NUL, or raise Halt if it is longer than `limit`."""
        text = self._memory.read(address, _TEXT_STEP - address % _TEXT_STEP)
        while (end := text.find(0, -_TEXT_STEP)) < 0:
            if len(text) > limit:
                raise Halt(f"passes a string of over {limit:,} bytes")
            text += self._memory.read(address + len(text), _TEXT_STEP)
        self._machine.accessed(address, end + 1, 0, False)
        return text[:end]

    def write(self, address: int, data: bytes) -> None:
        """Store bytes at an address."""
        self._memory.write(address, data)
        self._machine.accessed(address, len(data), 0, True)

    def writer(self, type: Type[Any]) -> Callable[[int, Any], None]:
        """Return a function that stores a value at an address. The padding there is left as it is."""
        writable = self._memory.writable
        accessed = self._machine.accessed
        store = type.setter
        size = type.size
        block = Block(self, 0, bytearray())

        def write(address: int, value: Any) -> None:
            block.data = writable(address, size)
            if block.views:
                block.views.clear()
            store(block, 0, value)
            accessed(address, size, 0, True)

        return write

    # Finding stray writes.

    def strays_ahead(self, size: int) -> list[tuple[int, int]]:
        span = self._memory.span(self.heap.address + self.used, size)
        return [*changes(span.address, span.pristine.tobytes(), span.live)]

    def strays(self) -> tuple[tuple[int, int], ...]:
        """Return the address and value of each byte that has changed outside the objects and the call's own stack.

        This wipes the arena's objects, so the world cannot be used afterwards.
        """
        memory = self._memory
        stack = self._machine.stack_used
        spans = [memory.span(stack.start, len(stack)), memory.span(self.heap.address, self.used)]
        if self.fixed_objects:
            spans += self._fixed_spans()
        return memory.changed_but_for(spans)

    def strays_so_far(self) -> tuple[tuple[int, int], ...]:
        """Return the same as `strays`, and put the objects back for the next frame."""
        objects = [self._memory.span(self.heap.address, self.used), *self._fixed_spans()]
        saved = [span.live.tobytes() for span in objects]
        strays = self.strays()
        for span, data in zip(objects, saved, strict=True):
            self._memory.write(span.address, data)
        self._memory.aside_may_change()
        return strays

    def _fixed_spans(self) -> list[Span]:
        """Return the spans of the objects that stay where a save state or the original has them."""
        return [self._memory.span(block.address, len(block.data)) for _, block in self.fixed_objects]
