"""The blocks that one run allocates and frees. Each is new memory in the arena, and is never used again."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..machine.memory import changes
from ..support.errors import DoesNotFit
from ..world.block import Block, footprint
from ..world.image import WorldImage
from ..world.memory import WorldMemory
from ..world.scalars import u8
from ..world.types import LARGEST, Type
from .freed import revoke


@lru_cache(maxsize=1024)
def _row_of_bytes(size: int) -> Type[Any]:
    return u8[size]


@dataclass(slots=True, eq=False)
class Allocation:
    """One allocated block."""

    address: int
    fresh: bytes
    """What it held at first: zeros or junk."""
    block: Block
    """Its live bytes, as Python code reaches them. They are apart from the arena's, so that they can be revoked."""
    freed: bool = False


class Allocations:
    """The allocator of one run. It also finds the writes that land beside a block, or in a freed one."""

    def __init__(self, world_memory: WorldMemory, world: WorldImage) -> None:
        self._memory = world_memory
        self._junk = world.junk
        self._starts: list[int] = []
        self.blocks: list[Allocation] = []
        """In the order of allocation, which is also that of their addresses."""
        self.freed: list[Allocation] = []
        """In the order in which they were freed."""
        # A list of live views and a string of what they should hold can be compared in one quick step.
        self._gaps: list[bytearray | memoryview] = []
        self._junk_in_gaps = bytearray()
        self._freed_bytes: list[bytearray | memoryview] = []
        self._junk_in_freed = bytearray()
        self._buried: list[tuple[int, int]] = []
        """The stray writes that a later block was put over."""

    def allocate(self, size: int, zeroed: bool) -> Allocation:
        """Make a block with a gap of junk after it, or raise DoesNotFit if the arena is full."""
        memory = self._memory
        address = memory.arena.start + memory.used
        if size > LARGEST or address + footprint(size) > memory.arena.stop:
            raise DoesNotFit(f"the arena has no room for {size:,} more bytes")
        fresh = bytes(size) if zeroed else self._junk.at(address, size)
        gap = self._junk.at(address + size, footprint(size) - size)
        self._buried += memory.strays_ahead(footprint(size))
        offset = memory.allocate(_row_of_bytes(size), fresh + gap)
        self._gaps.append(memory.heap.data[offset + size : memory.used])
        self._junk_in_gaps += gap
        allocation = Allocation(address, fresh, Block(memory, address, memory.heap.data[offset : offset + size]))
        self._starts.append(address)
        self.blocks.append(allocation)
        return allocation

    def free(self, address: int) -> bytes:
        """Free a block, and return what it held. It holds junk afterwards, and its views raise UsedAfterFree."""
        allocation = self.find(address)
        if allocation is None or allocation.address != address or allocation.freed:
            raise DoesNotFit("what is freed is not a live block from an Allocator")
        live = allocation.block.data
        held = bytes(live)
        junk = self._junk.at(address, len(held))
        live[:] = junk
        self._freed_bytes.append(live)
        self._junk_in_freed += junk
        revoke(allocation.block)
        allocation.freed = True
        self.freed.append(allocation)
        return held

    def find(self, address: int) -> Allocation | None:
        """Return the block that an address is in, or just past the end of."""
        earlier = bisect(self._starts, address)
        if not earlier:
            return None
        allocation = self.blocks[earlier - 1]
        if address <= allocation.address + len(allocation.fresh):
            return allocation
        return None

    def touches_freed(self, address: int, size: int) -> bool:
        """Say whether any of these bytes is in a freed block."""
        index = bisect(self._starts, address + size - 1) - 1
        while index >= 0 and address < self._starts[index] + len(self.blocks[index].fresh):
            if self.blocks[index].freed:
                return True
            index -= 1
        return False

    def freed_block_changed(self) -> bool:
        """Say whether something has been written over the junk in a freed block."""
        return b"".join(self._freed_bytes) != self._junk_in_freed

    def overruns(self) -> Iterator[tuple[int, int]]:
        """Yield the address and value of each byte that was changed outside the blocks."""
        yield from self._buried
        if b"".join(self._gaps) == self._junk_in_gaps:
            return
        for allocation, gap in zip(self.blocks, self._gaps, strict=True):
            start = allocation.address + len(allocation.fresh)
            yield from changes(start, self._junk.at(start, len(gap)), gap)
