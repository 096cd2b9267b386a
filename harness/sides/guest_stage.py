"""A stage in a machine's memory."""

from __future__ import annotations

from itertools import islice

from ..machine.base import Machine
from ..world.space import Outline
from ..world.stage import ScatteredStage

_MOST_STRAYS = 4096


class GuestStage(ScatteredStage):
    def __init__(self, machine: Machine, outline: Outline) -> None:
        self._machine, self._memory = machine, machine.memory
        places = [(field.address, field.type.size) for field in outline.fields]
        views = [machine.memory.span(*place).live if place[0] else memoryview(bytearray(place[1])) for place in places]
        machine.memory.set_aside(place for place in places if place[0])
        for address, size in places:
            machine.declare(address, size)
        super().__init__(outline, views, machine.memory.window(outline.arena))

    def _in_arena(self, address: int, data: bytes) -> None:
        if data:
            self._memory.write(address, data)

    def _apart(self, address: int, data: bytes) -> memoryview:
        return self._machine.place(address, data)

    def strays(self, goes_on: bool) -> tuple[tuple[int, int], ...]:
        """With the objects and the call's own stack taken out, all memory should be pristine."""
        memory, stack, used = self._memory, self._machine.stack_used, self.free - self.heap.address
        spans = [memory.span(stack.start, len(stack)), memory.span(self.heap.address, used)]
        if self.kept:
            spans += [memory.span(block.address, len(block.data)) for _, block in self.kept]
        saved = [(span.live, span.live.tobytes()) for span in spans[1:]] if goes_on else ()
        memory.restore(spans)
        strays = () if memory.check() else tuple(islice(memory.changes(), _MOST_STRAYS))
        for view, data in saved:
            view[:], memory.is_pristine = data, False
        return strays
