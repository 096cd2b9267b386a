"""Pairs the blocks that two sides allocate, although each side has them at addresses of its own.

A block is *reached* when a pointer to it is first seen: in the world, in a result, in an argument of a hook, or in
another reached block. It then gets an *identity*: the address that it would have if the blocks had been allocated in
the order in which they were reached. Two sides that behave alike give their blocks the same identities. A block that
is never reached is not compared.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..world.block import footprint
from ..world.image import WorldImage
from ..world.memory import WorldMemory
from ..world.names import Named
from ..world.scalars import u8
from ..world.types import Type
from .allocations import Allocation, Allocations

_NO_FIELDS = u8[0]


class Reached(NamedTuple):
    """A reached block, in terms that are the same on both sides."""

    identity: int
    type: Type[Any] | None
    """The largest target type among the pointers that have led to its start."""
    fresh: bytes
    """What it held at first."""


@dataclass
class _Survey:
    """Where the pointers and the reached blocks lie in a copy of the world's head and arena.

    It holds until a pointer changes, or a block is allocated, reached or freed.
    """

    stamp: tuple[int, int, int] | None = None
    pointers: list[slice] = field(default_factory=list)
    pointer_values: list[bytearray] = field(default_factory=list)
    identities: list[tuple[slice, bytes]] = field(default_factory=list)
    """The pointers whose identity is not their address, each with the bytes of that identity."""
    parts: list[slice] = field(default_factory=list)
    blocks: tuple[Reached, ...] = ()


class BlockPairing:
    """Gives identities to the blocks of one run."""

    def __init__(self, allocations: Allocations, world_memory: WorldMemory, world: WorldImage) -> None:
        self._allocations = allocations
        self._memory = world_memory
        self._world = world
        self._first_address = world.free
        self._next_identity = world.free
        self._order: list[Allocation] = []
        self._reached: dict[Allocation, Reached] = {}
        self._identities: dict[tuple[int, object], int] = {}
        """By the address and the target type of each pointer that has been seen."""
        self._survey = _Survey()
        self._type_has_grown = False
        """Whether a block that had been reached has got a larger type since the last survey began."""
        self._last_preview: tuple[int, BlockPairing] | None = None

    @property
    def reached(self) -> list[Reached]:
        """The blocks that have been reached, in that order."""
        return list(self._reached.values())

    @property
    def allocations(self) -> list[Allocation]:
        """The allocation behind each of `reached`."""
        return list(self._order)

    def identity(self, address: int, target: Type[Any]) -> int:
        """Return the address by which both sides know the place that a pointer leads to, and so reach its block."""
        known = self._identities.get((address, target))
        if known:
            return known
        allocation = self._allocations.find(address)
        if allocation is None:
            return address
        size = len(allocation.fresh)
        block = self._reached.get(allocation)
        is_new = block is None
        if block is None:
            block = Reached(self._next_identity, None, allocation.fresh)
            self._order.append(allocation)
            self._next_identity += footprint(size)
        is_largest_yet = block.type is None or block.type.size < target.size
        if address == allocation.address and target.size <= size and is_largest_yet:
            block = Reached(block.identity, target, block.fresh)
            self._type_has_grown |= not is_new
        self._reached[allocation] = block
        identity = self._identities[address, target] = block.identity + address - allocation.address
        return identity

    def known_as(self, address: int) -> int:
        """Return the identity of an address when looking back on a run. This reaches no block."""
        allocation = self._allocations.find(address)
        if allocation is None or allocation not in self._reached:
            return address
        return self._reached[allocation].identity + address - allocation.address

    def with_identities(self, type: Type[Any], data: bytes) -> bytearray:
        """Return a copy of a value in which each pointer is its identity."""
        changed = bytearray(data)
        for _, offset, pointer in type.pointers:
            address = pointer.address_in(changed, offset)
            if address >= self._first_address:
                pointer.put_address(changed, offset, self.identity(address, pointer.target))
        return changed

    def snapshot(self) -> list[bytearray]:
        """Return the world's head, its heap and each reached block, with identities for their pointers.

        This reaches each block that they point at. A freed block is empty.
        """
        memory = self._copy_of_memory()
        if not self._survey_holds(memory):
            self._make_survey(memory)
        return self._cut(memory)

    def preview(self) -> tuple[list[bytearray], tuple[Reached, ...]]:
        """Return a snapshot and the blocks in it, but leave the run's pairing as it was.

        The names of blocks in a run therefore do not depend on whether, or how often, previews were taken.
        """
        memory = self._copy_of_memory()
        trial = self._trial_on(memory)
        return trial._cut(memory), trial._survey.blocks

    def previewed(self) -> BlockPairing:
        """Return the pairing that `preview` looks at. It is only for reading."""
        return self._trial_on(self._copy_of_memory())

    def _trial_on(self, memory: bytearray) -> BlockPairing:
        seen, trial = self._last_preview or (None, self)
        if seen != len(self._identities) or not trial._survey_holds(memory):
            trial = self._fork()
            while not trial._survey_holds(memory):
                trial._make_survey(memory)
            self._last_preview = len(self._identities), trial
        return trial

    def _fork(self) -> BlockPairing:
        fork = copy(self)
        fork._order = self._order.copy()
        fork._reached = self._reached.copy()
        fork._identities = self._identities.copy()
        fork._last_preview = None
        return fork

    def _copy_of_memory(self) -> bytearray:
        memory = self._memory
        return bytearray().join((memory.head(), memory.heap.data[: memory.used]))

    def _stamp(self) -> tuple[int, int, int]:
        return len(self._allocations.blocks), len(self._allocations.freed), len(self._identities)

    def _survey_holds(self, memory: bytearray) -> bool:
        survey = self._survey
        return survey.stamp == self._stamp() and [*map(memory.__getitem__, survey.pointers)] == survey.pointer_values

    def _cut(self, memory: bytearray) -> list[bytearray]:
        for place, identity in self._survey.identities:
            memory[place] = identity
        return [*map(memory.__getitem__, self._survey.parts)]

    def _make_survey(self, memory: bytearray) -> None:
        survey = self._survey = _Survey()
        self._type_has_grown = False
        head_size = len(self._world.head)
        shift = head_size - self._memory.arena.start
        for start, type in self._typed_objects(shift):
            for _, offset, pointer in type.pointers:
                place = slice(start + offset, start + offset + pointer.size)
                survey.pointers.append(place)
                address = pointer.address_in(memory, place.start)
                if address >= self._first_address:
                    identity = self.identity(address, pointer.target)
                    if identity != address:
                        survey.identities.append((place, pointer.word.bytes_of(identity)))
        survey.pointer_values = [*map(memory.__getitem__, survey.pointers)]
        survey.parts = [slice(head_size), slice(head_size, head_size + len(self._world.heap))]
        for allocation in self._order:
            size = 0 if allocation.freed else len(allocation.fresh)
            survey.parts.append(slice(allocation.address + shift, allocation.address + shift + size))
        survey.blocks = tuple(self._reached.values())
        if not self._type_has_grown:  # A block that was surveyed with its smaller type may have more pointers.
            survey.stamp = self._stamp()

    def _typed_objects(self, shift: int) -> Iterator[tuple[int, Type[Any]]]:
        """Yield the offset and type of the world's objects, then of each live block, even one reached meanwhile."""
        for placed in self._world.objects:
            yield placed.offset, placed.type
        for allocation in self._order:
            type = self._reached[allocation].type
            if type is not None and not allocation.freed:
                yield allocation.address + shift, type


def named_blocks(blocks: Iterable[Reached]) -> list[Named]:
    """Name reached blocks by their type and order, as in "Node#2"."""
    counts = Counter[str]()
    named = []
    for block in blocks:
        kind = block.type.name if block.type else "block"
        counts[kind] += 1
        named.append(Named(f"{kind}#{counts[kind]}", block.identity, block.type or _NO_FIELDS, len(block.fresh)))
    return named
