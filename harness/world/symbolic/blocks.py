"""Symbolic blocks, through which views reach a layer. A block's place in its layer may depend on symbolic indexes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, NamedTuple, Protocol

from ...platforms.base import ByteOrder
from ...symbolic import (
    MOST_ENTRIES,
    Number,
    Symbolic,
    choose,
    pin,
    possible_values,
    select,
    split_bytes,
    value_of,
)
from ..block import Block
from ..types import Type
from .layers import Layer

MOST_SPREAD = 64
"""A store through a symbolic index becomes a choice for each element, unless it can reach more than this many."""
_WORD = 4
"""Machine code mostly copies this many bytes at once. Doing the same gives both sides the same terms."""


class Viewer(Protocol):
    """What views need of the memory that they show. `Access` is the implementation, and describes each member."""

    exact_identity: bool
    byte_order: ByteOrder

    def get(self, type: Type[Any], block: SymbolicBlock, offset: int) -> Any: ...
    def set(self, type: Type[Any], block: SymbolicBlock, offset: int, value: Any) -> None: ...
    def set_many(self, type: Type[Any], block: SymbolicBlock, offset: int, values: Sequence[Any]) -> None: ...
    def decode(self, type: Type[Any], pieces: Sequence[Number]) -> Any: ...


class Index(NamedTuple):
    """A symbolic index that has been decided to be from 0 up to `count`, among elements of `size` bytes."""

    number: Number
    count: int  # type: ignore[assignment]
    size: int

    @property
    def reach(self) -> range:
        """The values that it may have."""
        possible = possible_values(self.number)
        return range(max(possible.start, possible.start % possible.step), min(possible.stop, self.count), possible.step)


class _Computed(Sequence[Number]):
    """A sequence whose items are computed when they are asked for."""

    def __init__(self, count: int, item: Callable[[int], Number]) -> None:
        self._count = count
        self._item = item

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self._item(index)


class SymbolicBlock:
    """The bytes of a layer from `start` on, moved further along by each of its indexes.

    `owner` is the ordinary block that they are in. Its bytes can no longer be had once it is freed.
    """

    __slots__ = ("indexes", "layer", "owner", "start", "viewer")

    def __init__(self, viewer: Viewer, layer: Layer, owner: Block, start: int, indexes: tuple[Index, ...] = ()) -> None:
        self.viewer = viewer
        self.layer = layer
        self.owner = owner
        self.start = start
        self.indexes = indexes

    @property
    def position(self) -> Number:
        """Where it starts in its layer."""
        return sum((index.number * index.size for index in self.indexes), self.start)

    @property
    def address(self) -> Number:
        """The address of its first byte, or 0 if it is not in the game's memory."""
        base = self.layer.block.address
        return base + self.position if base else 0

    def _with(self, start: int, indexes: tuple[Index, ...]) -> SymbolicBlock:
        return SymbolicBlock(self.viewer, self.layer, self.owner, start, indexes)

    def indexed(self, offset: int, index: Index) -> SymbolicBlock:
        """Return the block of one element of the array that starts at an offset."""
        if not isinstance(index.number, Symbolic):
            return self._with(self.start + offset + index.number * index.size, self.indexes)
        outer = self if self._reach() * len(index.reach) <= MOST_ENTRIES else self.pinned()
        indexes = outer.indexes
        if indexes and indexes[-1].size == index.count * index.size:  # Machine code sees one long row here too.
            row = indexes[-1]
            index = Index(row.number * index.count + index.number, row.count * index.count, index.size)
            indexes = indexes[:-1]
        return self._with(outer.start + offset, (*indexes, index))

    def _reach(self) -> int:
        return prod(len(index.reach) for index in self.indexes)

    def pinned(self) -> SymbolicBlock:
        """Return the same block without indexes, having decided on their values."""
        if not self.indexes:
            return self
        return self._with(self.start + sum(pin(index.number) * index.size for index in self.indexes), ())

    # Reading.

    def load(self, offset: int, size: int, order: ByteOrder) -> Number:
        """Return the unsigned number that some bytes make."""
        _ = self.owner.data  # This raises if the block has been freed.
        return self._selected(self.start + offset, size, order, self.indexes)

    def _selected(self, start: int, size: int, order: ByteOrder, indexes: tuple[Index, ...]) -> Number:
        if not indexes:
            return self.layer.load(start, size, order)
        index = indexes[0]
        entries = _Computed(index.count, lambda n: self._selected(start + n * index.size, size, order, indexes[1:]))
        return select(entries, index.number)

    def load_bytes(self, offset: int, size: int) -> Sequence[Number]:
        """Return some bytes."""
        if not self.indexes:
            _ = self.owner.data
            return self.layer.read(self.start + offset, size)
        order = self.viewer.byte_order
        pieces: list[Number] = []
        for start in range(0, size, _WORD):
            width = min(_WORD, size - start)
            pieces += split_bytes(self.load(offset + start, width, order), width, order)
        return pieces

    # Writing.

    def store(self, offset: int, size: int, order: ByteOrder, word: Number) -> None:
        """Store the lowest bytes of a number."""
        for start, hit in self._targets(offset):
            new = choose(hit, word, self.layer.load(start, size, order)) if isinstance(hit, Symbolic) else word
            self.layer.write(start, split_bytes(new, size, order))

    def store_bits(self, offset: int, size: int, order: ByteOrder, word: Number, mask: int) -> None:
        """Store a number that has no bits outside a mask. The other bits keep their very terms, at any index."""
        others = (1 << 8 * size) - 1 - mask
        for start, hit in self._targets(offset):
            old = self.layer.load(start, size, order)
            self.layer.write(start, split_bytes((old & others) + choose(hit, word, old & mask), size, order))

    def _targets(self, offset: int) -> list[tuple[int, Number]]:
        """Return the offsets in the layer that a store may go to, each with the condition that it does."""
        _ = self.owner.data
        block = self.pinned() if self._reach() > MOST_SPREAD else self
        places: list[tuple[int, Number]] = [(block.start + offset, True)]
        for index in block.indexes:
            places = [(start + n * index.size, hit & (index.number == n)) for start, hit in places for n in index.reach]
        return [(start, hit) for start, hit in places if isinstance(hit, Symbolic) or hit]

    def store_bytes(self, offset: int, pieces: Sequence[Number]) -> None:
        """Store some bytes. That pins the indexes."""
        _ = self.owner.data
        self.layer.write(self.pinned().start + offset, pieces)

    def shown_address(self, offset: int) -> int:
        """Return what the `repr` of an ordinary view shows for an offset."""
        return value_of(self.pinned().address) + offset if self.layer.block.address else offset
