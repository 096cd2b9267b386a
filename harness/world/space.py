"""The bytes of a world: blocks at guest addresses, which each side of a case gets its own copy of."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..errors import DoesNotFit
from ..junk import USUAL, Junk

if TYPE_CHECKING:
    from .types import Type

GAP = 32
"""Junk between placed blocks, so that running off the end of one is noticed."""


class Block:
    __slots__ = ("address", "data", "space", "type", "views")

    def __init__(self, space: Space, type: Type[Any], address: int, data: bytearray | memoryview) -> None:
        self.space = space
        self.type = type
        self.address = address
        """0 if the block is not in guest memory."""
        self.data = data
        self.views: dict[tuple[int, object], Any] = {}


def footprint(size: int) -> int:
    return size + GAP + 15 & ~15


class Space:
    def __init__(self, arena: range, junk: Junk = USUAL) -> None:
        self.arena = arena
        self.junk = junk
        self.blocks: list[Block] = []
        """The world's own fields in order, then the targets of its pointers, then what a run allocates."""
        self.free = arena.start
        self.depth = 0
        """How many pointers deep generation is."""
        self._starts: dict[int, int] = {}  # address: the index of its block

    def add(self, type: Type[Any], address: int, data: bytearray | memoryview) -> Block:
        block = Block(self, type, address, data)
        self._starts[address] = len(self.blocks)
        self.blocks.append(block)
        return block

    def allocate(self, type: Type[Any]) -> Block:
        address = self.free
        self.free += footprint(type.size)
        if self.free > self.arena.stop:
            raise DoesNotFit(f"the arena of {len(self.arena):,} bytes has no room for {type.size:,} more")
        return self.add(type, address, bytearray(type.blank))

    def has_room(self, address: int, size: int) -> bool:
        """Whether a block could have this place of its own."""
        taken = [(self.arena.start, len(self.arena)), *((b.address, len(b.data)) for b in self.blocks if b.address)]
        return bool(address) and not any(-size < address - start < length for start, length in taken)

    def find(self, address: int) -> Block | None:
        """The block that an address is in, or just past the end of."""
        if not address:
            return None
        index = self._starts.get(address)
        if index is not None:
            return self.blocks[index]
        near = [b for b in self.blocks if b.address and b.address < address <= b.address + len(b.data)]
        return max(near, key=lambda block: block.address, default=None)

    def copy(self, place: Callable[[int, Any], memoryview] | None = None) -> Space:
        """With `place`, each block that has an address is put there, and lives in the view that comes back."""
        space = Space(self.arena, self.junk)
        space.free, space._starts = self.free, self._starts.copy()
        space.blocks = [
            Block(space, b.type, b.address, place(b.address, b.data) if place and b.address else bytearray(b.data))
            for b in self.blocks
        ]
        return space

    def with_junk(self, junk: Junk) -> Space:
        """The same world, with other junk between its fields."""
        space = self.copy()
        space.junk = junk
        for block in space.blocks:
            if block.type.padded:
                size, mask = block.type.size, block.type.mask
                filling = int.from_bytes(junk.at(block.address, size), "little")
                block.data[:] = (int.from_bytes(block.data, "little") & mask | filling & ~mask).to_bytes(size, "little")
        return space
