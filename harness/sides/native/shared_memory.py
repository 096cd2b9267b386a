"""A world in the memory that a native port shares with its parent."""

from __future__ import annotations

from collections.abc import Sequence

from ...world.block import GAP, footprint
from ...world.image import Outline, WorldImage
from ..run_memory import RunMemory
from .child import ALLOCATED, FREED, NEW_WORLD

_MOST_ARRANGEMENTS = 64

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
        self._arena_end = arena_offset + footprint(len(outline.arena))
        self.fixed_regions: list[Region] = []
        """The fixed objects: those that have the address which a save state or the original gives them."""
        self._guards: list[memoryview] = []
        """The junk before the first object, and then that after each."""
        self._guard_junk = b""
        """What they should hold, all together."""
        self._known_guards: dict[tuple[object, ...], tuple[list[memoryview], bytes]] = {}
        """Those two for each junk and arrangement of objects. A case's worlds mostly have few arrangements."""
        fields = zip(field_offsets, outline.fields, strict=True)
        views = [memory[offset : offset + field.type.size] for offset, field in fields]
        super().__init__(outline, (views, memory[arena_offset : arena_offset + len(outline.arena)]))

    def begin(self, world: WorldImage) -> None:
        self.fixed_regions = []
        self._next_offset = self._arena_end
        self._blocks_told = self._frees_told = 0
        self._news = [(NEW_WORLD, 0, 0)]
        super().begin(world)
        arrangement = (world.junk, *world.types, *world.types.values(), *self.fixed_regions)
        self._guards, self._guard_junk = self._known_guards.get(arrangement) or self._find_guards(arrangement, world)
        if not self.guards_hold():
            for guard in self._guards:
                guard[:] = world.junk.at(0, len(guard))

    def _find_guards(self, arrangement: tuple[object, ...], world: WorldImage) -> tuple[list[memoryview], bytes]:
        offsets = [
            *self._field_offsets,
            *(offset for _, offset, _ in self.fixed_regions),
            *(self._arena_offset + address - self.arena.start for address in world.types),
        ]
        guards = [self._shared[:GAP]]
        for offset, placed in zip(offsets, world.objects, strict=True):
            guards.append(self._shared[offset + placed.type.size : offset + footprint(placed.type.size)])
        if len(self._known_guards) >= _MOST_ARRANGEMENTS:
            self._known_guards.clear()
        self._known_guards[arrangement] = guards, b"".join(world.junk.at(0, len(guard)) for guard in guards)
        return self._known_guards[arrangement]

    def bytes_for_fixed_object(self, address: int, data: bytes) -> memoryview:
        offset = self._next_offset
        self._next_offset += footprint(len(data))
        self.fixed_regions.append((address, offset, len(data)))
        view = self._shared[offset : offset + len(data)]
        view[:] = data
        return view

    def guards_hold(self) -> bool:
        """Say whether the junk around the world's objects is all as it should be."""
        return b"".join(self._guards) == self._guard_junk

    def overrun_objects(self) -> list[int | None]:
        """Return the number of each object whose junk has changed. None stands for the junk before the first."""
        numbered = zip([None, *range(len(self._guards))], self._guards, strict=False)
        return [number for number, guard in numbered if guard != self.junk.at(0, len(guard))]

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
        self._known_guards.clear()
        self._shared = memoryview(b"")
        for block in self.fields:
            block.views.clear()
            block.data = bytearray()
