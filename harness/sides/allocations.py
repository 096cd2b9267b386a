"""The blocks that a run allocates. Both sides know one by the order in which it was first reached."""

from __future__ import annotations

from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any

from ..machine.memory import changes
from ..support.errors import DoesNotFit
from ..world.image import WorldImage, footprint
from ..world.memory import WorldMemory
from ..world.named_values import Named
from ..world.pointers import Pointer
from ..world.scalars import u8
from ..world.types import LARGEST, Type


@lru_cache(maxsize=1024)
def _bytes(size: int) -> Type[Any]:
    return u8[size]


@dataclass(slots=True, eq=False)
class Allocation:
    address: int
    fresh: bytes
    """What it held at first."""
    freed: bool = False
    known_as: int = 0
    """The address by which both sides know it, once it has been reached."""
    type: Type[Any] | None = None
    """The largest target of the typed pointers that have reached it."""


class Allocations:
    def __init__(self, world_memory: WorldMemory, world: WorldImage) -> None:
        self._world_memory, self._world, self._first = world_memory, world, world.free
        self._starts: list[int] = []
        self._blocks: list[Allocation] = []
        self.reached: list[Allocation] = []
        self._next_identity = world.free
        self._identities: dict[tuple[int, object], int] = {}
        self._gaps: list[bytearray | memoryview] = []
        self._junk_in_gaps = bytearray()
        self._buried: list[tuple[int, int]] = []  # strays that a later block was put over
        # What the last survey found. It holds while no pointer changes, and no block is made, reached or freed.
        self._pointers: list[slice] = []
        self._values: list[bytearray] | None = None
        self._patches: list[tuple[slice, bytes]] = []
        self._parts: list[slice] = []

    def allocate(self, size: int, zeroed: bool) -> int:
        world_memory, junk, address = (
            self._world_memory,
            self._world.junk,
            self._world_memory.arena.start + self._world_memory.used,
        )
        if size > LARGEST or address + footprint(size) > world_memory.arena.stop:
            raise DoesNotFit(f"the arena has no room for {size:,} more bytes")
        fresh, gap = bytes(size) if zeroed else junk.at(address, size), junk.at(address + size, footprint(size) - size)
        self._buried += world_memory.strays_ahead(len(fresh) + len(gap))
        offset = world_memory.allocate(_bytes(size), fresh + gap)
        self._starts.append(address)
        self._blocks.append(Allocation(address, fresh))
        self._gaps.append(world_memory.heap.data[offset + size : world_memory.used])
        self._junk_in_gaps += gap
        self._values = None
        return address

    def _find(self, address: int) -> Allocation | None:
        """The block that an address is in, or just past the end of."""
        before = bisect(self._starts, address)
        block = self._blocks[before - 1] if before else None
        return block if block and address <= block.address + len(block.fresh) else None

    def free(self, address: int) -> bytes:
        """Returns what the block held."""
        block = self._find(address)
        if block is None or block.address != address or block.freed:
            raise DoesNotFit("what is freed is not a live block from an Allocator")
        block.freed, self._values = True, None
        return bytes(self._world_memory.heap.data[address - self._world_memory.arena.start :][: len(block.fresh)])

    def overruns(self) -> Iterator[tuple[int, int]]:
        """The address and value of each byte that was changed outside the blocks."""
        yield from self._buried
        if b"".join(self._gaps) == self._junk_in_gaps:
            return
        for block, gap in zip(self._blocks, self._gaps, strict=True):
            start = block.address + len(block.fresh)
            yield from changes(start, self._world.junk.at(start, len(gap)), gap)

    # Pairing.

    def identity(self, address: int, target: Type[Any]) -> int:
        """The address by which both sides know a place. Only allocated blocks differ from their own."""
        known_before = self._identities.get((address, target))
        if known_before:
            return known_before
        block = self._find(address)
        if block is None:
            return address
        if not block.known_as:
            block.known_as = self._next_identity
            self.reached.append(block)
            self._next_identity += footprint(len(block.fresh))
        if address == block.address and (block.type.size if block.type else -1) < target.size <= len(block.fresh):
            block.type = target
        self._values = None
        identity = self._identities[address, target] = block.known_as + address - block.address
        return identity

    def known_as(self, address: int) -> int:
        """As `identity`, for looking back: it pairs no block that the run did not reach."""
        block = self._find(address)
        return block.known_as + address - block.address if block and block.known_as else address

    def readdressed(self, type: Type[Any], data: bytes) -> bytearray:
        copy = bytearray(data)
        for _, offset, pointer in type.pointers:
            address = pointer.word.unpack_from(copy, offset)[0]
            if address >= self._first:
                pointer.word.pack_into(copy, offset, self.identity(address, pointer.target))
        return copy

    def snapshot(self) -> list[bytearray]:
        """The world's head and heap and then each block that has been reached, with their pointers as identities."""
        world_memory = self._world_memory
        memory = bytearray().join((world_memory.head(), world_memory.heap.data[: world_memory.used]))
        if [*map(memory.__getitem__, self._pointers)] != self._values:
            self._survey(memory)
        for place, identity in self._patches:
            memory[place] = identity
        return [*map(memory.__getitem__, self._parts)]

    def _survey(self, memory: bytearray) -> None:
        world, shift = self._world, len(self._world.head) - self._world_memory.arena.start
        own = ((placed.offset, placed.type) for placed in world.objects)
        allocated = ((block.address + shift, block.type) for block in self.reached)  # which grows meanwhile
        self._values, self._pointers, self._patches = [], [], []
        for offset, type in chain(own, allocated):
            for _, at, pointer in type.pointers if type else ():
                self._note(memory, offset + at, pointer)
        if self._values is not None:
            self._values = [*map(memory.__getitem__, self._pointers)]
        self._parts = [slice(len(world.head)), slice(len(world.head), len(world.head) + len(world.heap))]
        self._parts += [
            slice(b.address + shift, 0 if b.freed else b.address + shift + len(b.fresh)) for b in self.reached
        ]

    def _note(self, memory: bytearray, offset: int, pointer: Pointer[Any]) -> None:
        place, address = slice(offset, offset + pointer.size), pointer.word.unpack_from(memory, offset)[0]
        self._pointers.append(place)
        if address >= self._first and (identity := self.identity(address, pointer.target)) != address:
            self._patches.append((place, identity.to_bytes(pointer.size, "little")))

    def names(self) -> Iterator[Named]:
        counts = Counter[str]()
        for block in self.reached:
            kind = block.type.name if block.type else "block"
            counts[kind] += 1
            yield Named(f"{kind}#{counts[kind]}", block.known_as, block.type or u8[0], len(block.fresh))
