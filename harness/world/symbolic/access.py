"""Reads and writes values of every type in symbolic bytes, as `Type.get` and `Type.set` do in ordinary ones."""

from __future__ import annotations

import operator
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from ...support.errors import DoesNotFit
from ...symbolic import Number, Symbolic, bounds, minimum, pin, wrap
from ..arrays import Counted, chars, flags
from ..block import Block
from ..fixed_array import Array
from ..memory import WorldMemory
from ..packed import packed
from ..pointers import Foreign, Pointer, address_of
from ..scalars import Int, bits, u32
from ..structs import Layout, Struct
from ..types import Scalar, Type
from ..world import BoundWorld
from .blocks import SymbolicBlock
from .byte_table import ByteTable
from .layers import Layer
from .strings import c_string
from .struct_views import struct_view, world_view
from .values import as_stored, fitted, from_word, integer_in, to_word
from .views import SymbolicArray, SymbolicFlags, is_symbolic_view, place_of

OUTSIDE = -1
"""The number of each layer that is no part of the world."""


class Access(ABC):
    """Symbolic views of an ordinary memory, `concrete`, over whose blocks a subclass lays the symbolic bytes."""

    def __init__(self, bound_world: BoundWorld[Any], concrete: WorldMemory, exact_identity: bool = False) -> None:
        self.bound_world = bound_world
        self.concrete = concrete
        self.byte_order = concrete.format.byte_order
        self.exact_identity = exact_identity
        """Whether an index into an array of structs or arrays is pinned, so that `is` tells its elements apart."""
        self._views: dict[tuple[Layer, int, Type[Any]], Any] = {}

    @abstractmethod
    def layer_over(self, block: Block) -> Layer:
        """Return the layer over a field, a fixed object or the whole arena."""

    def block_over(self, block: Block) -> SymbolicBlock:
        """Return the symbolic block that has the same bytes as an ordinary one of the world."""
        heap = self.concrete.heap
        if block.address in self.concrete.arena:
            return SymbolicBlock(self, self.layer_over(heap), block, block.address - heap.address)
        return SymbolicBlock(self, self.layer_over(block), block, 0)

    @cached_property
    def field_blocks(self) -> dict[str, SymbolicBlock]:
        """The block of each of the world's fields."""
        return dict(zip(self.bound_world.fields, map(self.block_over, self.concrete.fields), strict=True))

    @cached_property
    def world(self) -> Any:
        """An instance of the user's World class, which shows this memory."""
        return world_view(self.bound_world, self.field_blocks)

    # Values outside the world.

    def outside(self, pieces: Sequence[Number]) -> SymbolicBlock:
        """Return a new block with these bytes, which is no part of the world."""
        block = Block(self.concrete, 0, bytearray(len(pieces)))
        layer = Layer(OUTSIDE, block, ByteTable())
        layer.write(0, pieces)
        return SymbolicBlock(self, layer, block, 0)

    def decode(self, type: Type[Any], pieces: Sequence[Number]) -> Any:
        """Return the value in some bytes. Changing that value does not change the world."""
        return self.get(type, self.outside(pieces), 0)

    def encode(self, type: Type[Any], value: Any) -> list[Number]:
        """Return the bytes of a value, with the usual junk between its fields."""
        block = self.outside(type.blank)
        self.set(type, block, 0, value)
        return list(block.load_bytes(0, type.size))

    def bytes_of(self, view: Any) -> list[Number]:
        """Return the bytes of a struct's or an array's view."""
        block, offset = place_of(view)
        size = view._layout.size if isinstance(view, Struct) else len(view) * view._element.size
        return list(block.load_bytes(offset, size))

    # Reading.

    def view(self, type: Type[Any], address: int) -> Any:
        """Return the value at an address of the game's memory, or None unless one object holds all its bytes."""
        block = self.concrete.find(address, type.size)
        if block is None:
            return None
        return self.get(type, self.block_over(block), address - block.address)

    def follow(self, pointer: Pointer[Any], address: Any) -> Any:
        """Return what a port sees of a pointer that holds an address. That is pinned if it may be an object's."""
        if not address:
            return None
        if isinstance(address, Symbolic) and self._is_foreign(*bounds(address)):
            return Foreign(address)  # type: ignore[arg-type]
        address = pin(address)
        target = self.view(pointer.target, address)
        return Foreign(address) if target is None else target

    def _is_foreign(self, low: int, high: int) -> bool:
        return self.concrete.has_room(max(low, 1), high - low + 1)

    def get(self, type: Type[Any], block: SymbolicBlock, offset: int) -> Any:
        """Return the value at an offset of a block, as a port sees it."""
        if isinstance(type, Scalar):
            return from_word(type, as_stored(type, block.load(offset, type.size, type.byte_order)))
        if type.is_view:
            return self._view(type, block, offset)
        match type:
            case bits():
                return _get_bits(type, block, offset)
            case Pointer():
                # A selection among pointers would depend on the shape of each, and be pinned in the end.
                return self.follow(type, block.pinned().load(offset, type.size, type.byte_order))
            case packed():
                return tuple.__new__(type.cls, [self.get(part, block, offset + at) for _, at, part in type.parts])
            case chars():
                return c_string(block.load(offset + n, 1, "little") for n in range(type.size))
            case Counted():
                items = type.items
                length = minimum(block.load(offset, u32.size, type.byte_order), items.length)
                return SymbolicArray(block, offset + type.ITEMS_OFFSET, items.element, length, items.length, None)
        return type.get(self._pinned_copy(type, block, offset), 0)

    def _pinned_copy(self, type: Type[Any], block: SymbolicBlock, offset: int) -> Block:
        """Return an ordinary block with the bytes of a value, for a type that this package does not know."""
        return Block(self.concrete, 0, bytearray(map(pin, block.load_bytes(offset, type.size))))

    def _view(self, type: Type[Any], block: SymbolicBlock, offset: int) -> Any:
        if block.indexes:
            return self._new_view(type, block, offset)
        key = block.layer, block.start + offset, type
        if key not in self._views:
            self._views[key] = self._new_view(type, block, offset)
        return self._views[key]

    def _new_view(self, type: Type[Any], block: SymbolicBlock, offset: int) -> Any:
        if isinstance(type, Layout):
            return struct_view(type, block, offset)
        if isinstance(type, Array):
            return SymbolicArray(block, offset, type.element, type.length, type.length, type)
        return SymbolicFlags(block, offset, type)

    # Writing.

    def set(self, type: Type[Any], block: SymbolicBlock, offset: int, value: Any) -> None:
        """Store a value. Whether the type can hold it is a decision, and `DoesNotFit` is raised if it cannot."""
        match type:
            case Scalar():
                block.store(offset, type.size, type.byte_order, as_stored(type, _word_of(type, value)))
            case bits():
                _set_bits(type, block, offset, value)
            case Pointer():
                block.pinned().store(offset, type.size, type.byte_order, _word_of(type.word, address_of(value)))
            case Layout():
                self._set_struct(type, block, offset, value)
            case Array() | packed():
                self._set_row(type, block, offset, value)
            case Counted():
                self._set_counted(type, block, offset, value)
            case flags():
                self._set_flags(type, block, offset, value)
            case chars():
                _set_chars(type, block, offset, value)
            case _:
                copy = self._pinned_copy(type, block, offset)
                type.set(copy, 0, bytes(value) if isinstance(value, bytes) else value)
                block.store_bytes(offset, bytes(copy.data))

    def set_many(self, type: Type[Any], block: SymbolicBlock, offset: int, values: Sequence[Any]) -> None:
        """Store values in a row."""
        if isinstance(type, Int) and not block.indexes and _are_plain_integers(values):
            with suppress(struct.error):  # The loop below finds the value to blame.
                block.store_bytes(offset, type.row_codec(len(values)).pack(*values))
                return
        for n, value in enumerate(values):
            self.set(type, block, offset + n * type.size, value)

    def _set_struct(self, layout: Layout[Any], block: SymbolicBlock, offset: int, value: Any) -> None:
        if isinstance(value, Struct) and value._layout is layout and is_symbolic_view(value):
            block.store_bytes(offset, self.bytes_of(value))
            return
        members = []
        for name in layout.fields:
            if not hasattr(value, name):
                raise DoesNotFit(f"{value!r:.80} has no `{name}`, which {layout} has")
            members.append(getattr(value, name))
        view = self.get(layout, block, offset)
        for name, member in zip(layout.fields, members, strict=True):
            setattr(view, name, member)

    def _set_row(self, type: Array[Any] | packed[Any], block: SymbolicBlock, offset: int, value: Any) -> None:
        if isinstance(type, Array) and isinstance(value, Iterable):
            self.get(type, block, offset)[:] = value
        elif isinstance(type, packed) and isinstance(value, tuple | list) and len(value) == len(type.parts):
            for (_, start, part), member in zip(type.parts, value, strict=True):
                self.set(part, block, offset + start, member)
        else:
            raise type.misfit(value)

    def _set_counted(self, type: Counted[Any], block: SymbolicBlock, offset: int, value: Any) -> None:
        values = list(value)
        if len(values) > type.items.length:
            raise type.misfit(value)
        block.store_bytes(offset, type.blank)
        block.store(offset, u32.size, type.byte_order, len(values))
        self.set_many(type.items.element, block, offset + type.ITEMS_OFFSET, values)

    def _set_flags(self, type: flags, block: SymbolicBlock, offset: int, value: Any) -> None:
        if isinstance(value, SymbolicFlags) and value._type.size == type.size:
            source, start = place_of(value)
            block.store_bytes(offset, source.load_bytes(start, type.size))
            return
        if not isinstance(value, Iterable):
            raise type.misfit(value)
        numbers = list(value)
        if not all(isinstance(number, int) for number in numbers):
            raise type.misfit(value)
        block.store_bytes(offset, bytes(type.size))
        view = self.get(type, block, offset)
        for number in numbers:
            view.add(number)


def _are_plain_integers(values: Sequence[Any]) -> bool:
    return set(map(type, values)) <= {int, bool}


def _word_of(type: Scalar[Any], value: Any) -> Number:
    """Do as `to_word` does, except that an integer field also takes whatever can serve as an index."""
    if isinstance(type, Int) and not isinstance(value, int) and hasattr(value, "__index__"):
        value = operator.index(value)
    return to_word(type, value)


def _own_bytes(type: bits) -> tuple[int, int, int]:
    """Return the offset and the size of the bytes that a bit field has bits in, and where its lowest bit is there."""
    skipped = type.first // 8
    shift = type.shift - 8 * skipped if type.byte_order == "little" else type.shift
    return skipped, type.size - skipped, shift


def _get_bits(type: bits, block: SymbolicBlock, offset: int) -> Number:
    start, size, shift = _own_bytes(type)
    return integer_in(block.load(offset + start, size, type.byte_order) >> shift, type.count, type.low < 0)


def _set_bits(type: bits, block: SymbolicBlock, offset: int, value: Any) -> None:
    start, size, shift = _own_bytes(type)
    new = wrap(fitted(type, value), type.count) << shift
    block.store_bits(offset + start, size, type.byte_order, new, ((1 << type.count) - 1) << shift)


def _set_chars(type: chars, block: SymbolicBlock, offset: int, value: Any) -> None:
    if not isinstance(value, bytes):
        raise type.misfit(value)
    pieces = [*value, 0]
    if len(pieces) > type.size:
        raise type.misfit(getattr(value, "value", value))
    block.store_bytes(offset, pieces)
