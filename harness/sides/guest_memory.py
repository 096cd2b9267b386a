"""A stage in a machine's memory."""

from __future__ import annotations

from ..machine.base import Machine
from ..machine.memory import Span, changes
from ..world.image import Outline
from ..world.memory import WorldMemory


class GuestMemory(WorldMemory):
    def __init__(self, machine: Machine, outline: Outline) -> None:
        self._machine, self._memory = machine, machine.memory
        places = [(field.address, field.type.size) for field in outline.fields]
        views = [machine.memory.span(*place).live if place[0] else memoryview(bytearray(place[1])) for place in places]
        machine.memory.set_aside(place for place in places if place[0])
        for address, size in places:
            machine.declare(address, size)
        super().__init__(outline, (views, machine.memory.window(outline.arena)))
        self.will_write = machine.memory.writable

    def _apart(self, address: int, data: bytes) -> memoryview:
        return self._machine.place(address, data)

    def strays_ahead(self, size: int) -> list[tuple[int, int]]:
        span = self._memory.span(self.heap.address + self.used, size)
        return [*changes(span.address, span.pristine.tobytes(), span.live)]

    def strays(self) -> tuple[tuple[int, int], ...]:
        """With the objects and the call's own stack taken out, all memory should be pristine."""
        memory, stack = self._memory, self._machine.stack_used
        spans = memory.span(stack.start, len(stack)), memory.span(self.heap.address, self.used)
        return memory.changed_but_for([*spans, *self._kept_spans()] if self.kept else spans)

    def strays_so_far(self) -> tuple[tuple[int, int], ...]:
        """The same, with the objects put back for the next frame."""
        objects = [self._memory.span(self.heap.address, self.used), *self._kept_spans()]
        saved, strays = [span.live.tobytes() for span in objects], self.strays()
        for span, data in zip(objects, saved, strict=True):
            self._memory.write(span.address, data)
        self._memory.aside_may_change()
        return strays

    def _kept_spans(self) -> list[Span]:
        return [self._memory.span(block.address, len(block.data)) for _, block in self.kept]
