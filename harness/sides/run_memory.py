"""The memory of a side that runs code: the loaded world, and the blocks that the run allocates."""

from __future__ import annotations

from collections.abc import Sequence

from ..support.junk import Junk
from ..world.block import Block
from ..world.image import Outline, WorldImage
from ..world.memory import WorldMemory
from .allocations import Allocation, Allocations
from .block_pairing import BlockPairing, Reached


class RunMemory(WorldMemory):
    """A WorldMemory with an allocator. Most runs allocate nothing, so the allocator is made only when it is needed."""

    def __init__(self, outline: Outline, memory: tuple[Sequence[memoryview], memoryview] | None = None) -> None:
        super().__init__(outline, memory)
        self.allocations: Allocations | None = None
        self.pairing: BlockPairing | None = None
        """It is None exactly when `allocations` is."""
        self._initial = outline.blank

    def begin(self, world: WorldImage) -> None:
        """Load a world for a new run, and forget the blocks of the last."""
        self._initial = world
        self.allocations = self.pairing = None
        self.load(world)

    @property
    def junk(self) -> Junk:
        """The junk amid which the loaded world runs."""
        return self._initial.junk

    def _allocator(self) -> Allocations:
        if self.allocations is None:
            self.allocations = Allocations(self, self._initial)
            self.pairing = BlockPairing(self.allocations, self, self._initial)
        return self.allocations

    def allocate_block(self, size: int, zeroed: bool) -> Allocation:
        """Allocate a block, as `malloc` does."""
        return self._allocator().allocate(size, zeroed)

    def free_block(self, address: int) -> bytes:
        """Free a block and return what it held. As in C, freeing a null pointer does nothing."""
        if not address:
            return b""
        return self._allocator().free(address)

    def find(self, address: int, size: int) -> Block | None:
        block = super().find(address, size)
        if block is self.heap and self.allocations:
            allocation = self.allocations.find(address)
            if allocation:
                return allocation.block
        return block

    def preview(self) -> tuple[Sequence[bytes | bytearray], tuple[Reached, ...]]:
        """Return the world's head, its heap and the blocks that can be reached now, and say what those blocks are."""
        if self.pairing:
            return self.pairing.preview()
        return self.snapshot(), ()

    def release(self) -> None:
        """Let go of the arena. Views refer to each other in cycles, so it would otherwise stay mapped for long."""
        for allocation in self.allocations.blocks if self.allocations else ():
            allocation.block.views.clear()
        self.allocations = self.pairing = None
        for block in (self.heap, vars(self).pop("_other_heap", self.heap)):
            block.views.clear()
            block.data = bytearray()
