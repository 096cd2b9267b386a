"""The lists and sets that a port sees of a symbolic memory. They behave as the ordinary views do."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any

from ...support.errors import DoesNotFit
from ...symbolic import Number, Symbolic, bit_count, pin, shift_left, shift_right, value_of
from ..types import Type
from ..views import ArrayView, FlagsView, View
from .blocks import Index, SymbolicBlock


def place_of(view: Any) -> tuple[SymbolicBlock, int]:
    """Return the block and the offset of a symbolic view."""
    return view._block, view._offset


def _type_of(view: Any) -> object:
    return view._type if isinstance(view, SymbolicArray | SymbolicFlags) else view._layout


def identical(first: object, second: object) -> Number:
    """Return `first is second` as it would be for ordinary views, of which each place and type has only one."""
    if first is second:
        return True
    if not all(isinstance(getattr(each, "_block", None), SymbolicBlock) for each in (first, second)):
        return False
    (block, offset), (other_block, other_offset) = place_of(first), place_of(second)
    if block.layer is not other_block.layer or _type_of(first) is not _type_of(second) or not _type_of(first):
        return False
    return block.position + offset == other_block.position + other_offset


class SymbolicArray(ArrayView[Any]):
    """A row of `length` elements, of the `room` that there is for them. `type` is None if the row is no fixed array."""

    __slots__ = ("_room", "_type")
    _block: SymbolicBlock  # type: ignore[assignment]
    _element: Type[Any]
    _length: Number  # type: ignore[assignment]

    def __init__(
        self, block: SymbolicBlock, offset: int, element: Type[Any], length: Number, room: int, type: Type[Any] | None
    ) -> None:
        self._block = block
        self._offset = offset
        self._element = element
        self._length = length
        self._room = room
        self._type = type

    def __len__(self) -> int:
        return pin(self._length)

    def __bool__(self) -> bool:
        return bool(self._length)

    def _place(self, index: Any) -> tuple[SymbolicBlock, int]:
        """Return the block and the offset of an element, having decided that there is one."""
        if not isinstance(index, Symbolic):
            index = operator.index(index)
        position = index + self._length if index < 0 else index
        if (index < 0 and position < 0) or (index >= 0 and position >= self._length):
            raise IndexError(f"index {value_of(index)} is outside an array of {value_of(self._length)}")
        element = self._element
        if not isinstance(position, Symbolic) or (element.is_view and self._block.viewer.exact_identity):
            return self._block, self._offset + pin(position) * element.size
        return self._block.indexed(self._offset, Index(position, self._room, element.size)), 0

    def _positions(self, part: slice) -> list[Number] | range:
        """Return the indexes in a slice. One of a constant length, such as `[n : n + 4]`, pins nothing."""
        start, stop = part.start, part.stop
        if isinstance(start, Symbolic) and isinstance(stop, Symbolic) and part.step is None:
            count = stop - start
            if not isinstance(count, Symbolic) and count >= 0 and start >= 0 and stop <= self._length:
                return [start + n for n in range(count)]
        return range(len(self))[part]

    def __getitem__(self, index: Any) -> Any:
        if type(index) is slice:
            return [self[position] for position in self._positions(index)]
        return self._block.viewer.get(self._element, *self._place(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        viewer = self._block.viewer
        if type(index) is not slice:
            viewer.set(self._element, *self._place(index), value)
            return
        positions = self._positions(index)
        values = list(value)
        if len(positions) != len(values):
            raise DoesNotFit(f"{len(values)} values do not fit {len(positions)} elements")
        if isinstance(positions, range) and positions.step == 1:
            viewer.set_many(self._element, self._block, self._offset + positions.start * self._element.size, values)
            return
        for position, each in zip(positions, values, strict=True):
            self[position] = each

    def __iter__(self) -> Iterator[Any]:
        element = self._element
        for n in range(self._room):
            if n >= self._length:
                return
            yield self._block.viewer.get(element, self._block, self._offset + n * element.size)


class SymbolicFlags(FlagsView):
    """The set of the numbers whose bits are set in a row of flags."""

    __slots__ = ("_block", "_offset", "_type")

    def __init__(self, block: SymbolicBlock, offset: int, type: Type[Any]) -> None:
        self._block = block
        self._offset = offset
        self._type = type
        self._count = 8 * type.size

    def _byte_of(self, number: Number) -> SymbolicBlock:
        return self._block.indexed(self._offset, Index(number >> 3, self._type.size, 1))

    def has(self, number: Any) -> Number:
        """Return `number in self` as a number. It decides only whether there is such a flag."""
        if number < 0 or number >> 3 >= self._type.size:
            return False
        return shift_right(self._byte_of(number).load(0, 1, "little"), number & 7) & 1 != 0

    def __contains__(self, number: Any) -> bool:
        return bool(self.has(number))

    def __iter__(self) -> Iterator[int]:
        pieces = self._block.load_bytes(self._offset, self._type.size)
        return (number for number in range(self._count) if pieces[number >> 3] >> (number & 7) & 1)

    def _size(self) -> Number:
        return sum(map(bit_count, self._block.load_bytes(self._offset, self._type.size)))

    def __len__(self) -> int:
        return pin(self._size())

    def __bool__(self) -> bool:
        return bool(self._size())

    def add(self, number: Any) -> None:
        if not 0 <= number < self._count:
            raise DoesNotFit(f"there is no flag {value_of(number)} among {self._count}")
        byte = self._byte_of(number)
        byte.store(0, 1, "little", byte.load(0, 1, "little") | shift_left(1, number & 7, 8))

    def discard(self, number: Any) -> None:
        if 0 <= number < self._count:
            byte = self._byte_of(number)
            byte.store(0, 1, "little", byte.load(0, 1, "little") & ~shift_left(1, number & 7, 8))


def is_symbolic_view(value: object) -> bool:
    """Say whether a value is a struct or an array of a symbolic memory."""
    return isinstance(value, View) and isinstance(value._block, SymbolicBlock)
