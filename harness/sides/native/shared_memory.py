"""A world in the memory that a native port shares with its parent."""

from __future__ import annotations

from collections.abc import Sequence

from ...world.block import GAP, footprint
from ...world.image import Outline, WorldImage
from ..run_memory import RunMemory
from .child import ALLOCATED, FREED, NEW_WORLD

Region = tuple[int, int, int]
"""Part of the world: its address in the game, its offset in the shared memory, and its size."""


class SharedMemory(RunMemory):
    """The shared memory holds the header's `World`, then the arena, then the fixed objects.

    There is junk after each object, by which a write just past one is noticed.
    """

    def __init__(self, outline: Outline, memory: memoryview, field_offsets: Sequence[int], arena_offset: int) -> None:
        self._shared = memory
        self._field_offsets = field_offsets
        self._arena_offset = arena_offset
        self.fixed_regions: list[Region] = []
        """The fixed objects: those that have the address which a save state or the original gives them."""
        self._guards: list[tuple[memoryview, int | None]] = []
        fields = zip(field_offsets, outline.fields, strict=True)
        views = [memory[offset : offset + field.type.size] for offset, field in fields]
        super().__init__(outline, (views, memory[arena_offset : arena_offset + len(outline.arena)]))

    def begin(self, world: WorldImage) -> None:
        self.fixed_regions = []
        self._next_offset = self._arena_offset + footprint(len(self.arena))
        self._blocks_told = self._frees_told = 0
        self._news = [(NEW_WORLD, 0, 0)]
        super().begin(world)
        offsets = [
            *self._field_offsets,
            *(offset for _, offset, _ in self.fixed_regions),
            *(self._arena_offset + address - self.arena.start for address in world.types),
        ]
        self._guards = [(self._shared[:GAP], None)]
        for offset, placed in zip(offsets, world.objects, strict=True):
            size = placed.type.size
            self._guards.append((self._shared[offset + size : offset + footprint(size)], placed.number))
        self._guard_junk = world.junk.at(0, 2 * GAP)
        for guard, _ in self._guards:
            guard[:] = self._guard_junk[: len(guard)]

    def bytes_for_fixed_object(self, address: int, data: bytes) -> memoryview:
        offset = self._next_offset
        self._next_offset += footprint(len(data))
        self.fixed_regions.append((address, offset, len(data)))
        view = self._shared[offset : offset + len(data)]
        view[:] = data
        return view

    def overrun_objects(self) -> list[int | None]:
        """Return the number of each object whose junk has changed. None stands for the junk before the first."""
        return [number for guard, number in self._guards if guard != self._guard_junk[: len(guard)]]

    def heap_news(self) -> list[tuple[int, int, int]]:
        """Return what the port's process has not yet been told of the allocated blocks."""
        news, self._news = self._news, []
        if self.allocations:
            blocks, freed = self.allocations.blocks, self.allocations.freed
            news += [(ALLOCATED, block.address, len(block.fresh)) for block in blocks[self._blocks_told :]]
            news += [(FREED, block.address, len(block.fresh)) for block in freed[self._frees_told :]]
            self._blocks_told = len(blocks)
            self._frees_told = len(freed)
        return news

    def release(self) -> None:
        super().release()
        self._guards = []
        self._shared = memoryview(b"")
        for block in self.fields:
            block.views.clear()
            block.data = bytearray()
