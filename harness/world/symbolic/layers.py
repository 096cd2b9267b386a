"""Layers: the symbolic bytes that lie over a block of ordinary ones. The ordinary bytes always hold their values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...platforms.base import ByteOrder
from ...symbolic import Number, Symbolic, join_bytes, value_of, wrap
from ..block import Block
from ..types import Scalar
from .byte_table import ByteTable
from .sources import BYTE, Entries, Source, symbolic_bits
from .values import as_stored

JunkSource = Callable[[int], Number]
"""A function that gives the undeclared byte at an address."""


class Layer:
    """The bytes of one field, of one fixed object, of the whole arena, or of a value outside the world.

    `entries` says where they come from.
    """

    def __init__(self, number: int, block: Block, entries: Entries) -> None:
        self.number = number
        self.block = block
        self.entries = entries

    def generated(self, offset: int, value: int) -> Number:
        """Return a byte as its entry gives it. `value` is what the ordinary byte was when the entry was made."""
        part, mask = symbolic_bits(self.entries[offset], offset)
        if not isinstance(part, Symbolic):
            return value
        return part if mask == BYTE else part + (value & ~mask)

    def is_constant(self, offset: int, size: int) -> bool:
        """Say whether these bytes have no entries."""
        return self.entries.is_empty(offset, size)

    def read(self, offset: int, size: int) -> Sequence[Number]:
        """Return some bytes as they are now. If they come as `bytes`, none is symbolic."""
        data = bytes(self.block.data[offset : offset + size])
        if self.is_constant(offset, size):
            return data
        return [self.generated(place, value) for place, value in enumerate(data, offset)]

    def load(self, offset: int, size: int, order: ByteOrder) -> Number:
        """Return the unsigned number that some bytes make now."""
        pieces = self.read(offset, size)
        return int.from_bytes(pieces, order) if isinstance(pieces, bytes) else join_bytes(pieces, order)

    def write(self, offset: int, pieces: Sequence[Number]) -> None:
        """Replace some bytes."""
        if isinstance(pieces, bytes):
            self.block.data[offset : offset + len(pieces)] = pieces
            self.make_constant(offset, len(pieces))
            return
        self.block.data[offset : offset + len(pieces)] = bytes(map(value_of, pieces))
        self.entries.put(offset, [piece if isinstance(piece, Symbolic) else None for piece in pieces])

    def make_constant(self, offset: int, size: int) -> None:
        """Drop the entries of some bytes, which keep their values."""
        self.entries.fill(offset, size, None)

    def cover(self, source: Source, size: int, hides_all: bool = True) -> None:
        """Give some bytes a new source. Unless it hides them all, the earlier ones show where it gives no bits."""
        if not hides_all:
            source.under = self.entries.copy(source.spot.offset, size)
        self.entries.fill(source.spot.offset, size, source)


class GeneratingLayer(Layer):
    """A layer of a world that is being generated. `is_plain` says whether the running code must see plain numbers."""

    def __init__(self, number: int, block: Block, is_plain: Callable[[], bool]) -> None:
        super().__init__(number, block, ByteTable())
        self._is_plain = is_plain

    def read(self, offset: int, size: int) -> Sequence[Number]:
        if self._is_plain():  # The code may act on these values, so the solver must not change them.
            self.make_constant(offset, size)
        return super().read(offset, size)


class Store(NamedTuple):
    """The record that a side has stored one byte."""

    layer: RunLayer
    offset: int
    earlier: Number | None
    """What the side had stored there before, if anything."""


class RunLayer(Layer):
    """A layer that a side runs on. It shares its entries with other sides, and keeps its stores apart from them.

    `declared` is the mask of the declared bits of each byte. `junk` returns the source of the others, if they have one.
    """

    def __init__(
        self,
        number: int,
        block: Block,
        entries: Entries,
        declared: bytes,
        junk: Callable[[], JunkSource | None],
        log: list[Store],
    ) -> None:
        super().__init__(number, block, entries)
        self.declared = declared
        self._junk = junk
        self._log = log
        self._stored: dict[int, Number] = {}
        self._first_values: dict[int, int] = {}

    def initial(self, offset: int) -> Number:
        """Return a byte as it was before any store."""
        value = self._first_values[offset] if offset in self._stored else self.block.data[offset]
        declared = self.declared[offset] if offset < len(self.declared) else BYTE
        if declared == BYTE:
            return self.generated(offset, value)
        junk = self._junk()
        between = junk(self.block.address + offset) if junk and self.block.address else value
        if declared == 0:
            return between
        return (self.generated(offset, value) & declared) + (between & (BYTE & ~declared))

    def load(self, offset: int, size: int, order: ByteOrder) -> Number:
        word = self.whole_number(offset, size, order)
        return super().load(offset, size, order) if word is None else word

    def whole_number(self, offset: int, size: int, order: ByteOrder) -> Number | None:
        """Do as `load` does for bytes that are still a constant or one variable, and else return None.

        A symbolic index reads a whole table, which would be slow byte by byte.
        """
        end = offset + size
        if not self._stored.keys().isdisjoint(range(offset, end)) or self.declared.count(BYTE, offset, end) != size:
            return None
        entries = self.entries.stretch(offset, size)
        if all(entry is None for entry in entries):
            return int.from_bytes(self.block.data[offset:end], order)
        source = entries[0]
        if not isinstance(source, Source) or any(entry is not source for entry in entries):
            return None
        cell = source.cell_at(offset - source.spot.offset)
        if cell is None:
            return None
        type = cell.domain.type
        if not isinstance(type, Scalar) or type.size != size:
            return None
        return wrap(as_stored(type, cell.word), 8 * size)

    def read(self, offset: int, size: int) -> Sequence[Number]:
        stored = self._stored
        return [stored[place] if place in stored else self.initial(place) for place in range(offset, offset + size)]

    def write(self, offset: int, pieces: Sequence[Number]) -> None:
        data = self.block.data
        for place, piece in enumerate(pieces, offset):
            self._log.append(Store(self, place, self._stored.get(place)))
            self._first_values.setdefault(place, data[place])
            self._stored[place] = piece
            data[place] = value_of(piece)
