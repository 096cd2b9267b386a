"""A stage in a machine's memory."""

from __future__ import annotations

from ..machine.base import Machine
from ..world.space import Outline
from ..world.stage import Stage


class GuestStage(Stage):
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

    def strays(self, goes_on: bool) -> tuple[tuple[int, int], ...]:
        """With the objects and the call's own stack taken out, all memory should be pristine."""
        memory, stack = self._memory, self._machine.stack_used
        objects = [memory.span(self.heap.address, self.used)]
        for _, block in self.kept:
            objects.append(memory.span(block.address, len(block.data)))
        if not goes_on:
            return memory.changed_but_for([memory.span(stack.start, len(stack)), *objects])
        saved = [span.live.tobytes() for span in objects]
        strays = memory.changed_but_for([memory.span(stack.start, len(stack)), *objects])
        for span, data in zip(objects, saved, strict=True):
            memory.write(span.address, data)
        return strays
