"""Views: what a port is given for an array or a row of flags. They behave as lists and sets of the live bytes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, MutableSet, Sequence
from itertools import repeat
from typing import Any, Protocol, TypeVar

from ..support.errors import DoesNotFit
from .block import Block

T = TypeVar("T")

_HAS_BIT = [[bool(byte >> bit & 1) for byte in range(256)] for bit in range(8)]
_ALL = slice(None)
_ZEROS = bytes(0x1000)


class Element(Protocol[T]):
    """What a view needs of the type of its elements. `Type` describes each member."""

    size: int

    def get(self, block: Block, offset: int) -> T: ...
    def set(self, block: Block, offset: int, value: Any) -> None: ...
    def get_many(self, block: Block, offset: int, count: int) -> list[T]: ...
    def set_many(self, block: Block, offset: int, values: Sequence[Any]) -> None: ...


class View:
    """A live window on a struct or an array in a block. It is what a pointer can point at."""

    __slots__ = ("_block", "_offset")
    _block: Block
    _offset: int


class ArrayView(View, Sequence[T]):
    """A view that behaves as a list whose length cannot change."""

    __slots__ = ("_element", "_length")

    def __init__(self, block: Block, offset: int, element: Element[T], length: int) -> None:
        self._block = block
        self._offset = offset
        self._element = element
        self._length = length

    def __len__(self) -> int:
        return self._length

    def _offset_of(self, index: int) -> int:
        if not -self._length <= index < self._length:
            raise IndexError(f"index {index} is outside an array of {self._length}")
        return self._offset + index % self._length * self._element.size

    def __getitem__(self, index: Any) -> Any:
        element = self._element
        if type(index) is not slice:
            return element.get(self._block, self._offset_of(index))
        if index == _ALL:
            return element.get_many(self._block, self._offset, self._length)
        start, stop, step = index.indices(self._length)
        if step != 1:
            return self[:][index]
        return element.get_many(self._block, self._offset + start * element.size, max(0, stop - start))

    def __setitem__(self, index: int | slice, value: Any) -> None:
        if not isinstance(index, slice):
            self._element.set(self._block, self._offset_of(index), value)
            return
        indices = range(self._length)[index]
        values = list(value)
        if len(indices) != len(values):
            raise DoesNotFit(f"{len(values)} values do not fit {len(indices)} elements")
        if indices.step == 1:
            self._element.set_many(self._block, self._offset + indices.start * self._element.size, values)
            return
        for n, each in zip(indices, values, strict=True):
            self[n] = each

    def __iter__(self) -> Iterator[T]:
        size = self._element.size
        if size == 0:
            return iter(self._element.get_many(self._block, self._offset, self._length))
        offsets = range(self._offset, self._offset + self._length * size, size)
        return map(self._element.get, repeat(self._block), offsets)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, list | ArrayView):
            return list(self) == list(other)
        return NotImplemented

    def __repr__(self) -> str:
        return repr(list(self))


class NumbersView(ArrayView[int]):
    """A quicker view of integers that lie in the host's byte order. `code` is their letter in the `struct` module."""

    __slots__ = ("_numbers",)

    def __init__(self, block: Block, offset: int, element: Element[int], length: int, code: str) -> None:
        super().__init__(block, offset, element, length)
        data: Any = memoryview(block.data)[offset : offset + length * element.size]
        self._numbers = data.cast(code)

    def __getitem__(self, index: Any) -> Any:
        try:
            if type(index) is slice:
                return self._numbers[index].tolist()
            return self._numbers[index]
        except (IndexError, TypeError):
            return super().__getitem__(index)  # It says what is wrong.

    def __setitem__(self, index: int | slice, value: Any) -> None:
        try:
            self._numbers[index] = value
        except (IndexError, TypeError, ValueError):
            super().__setitem__(index, value)  # It takes any row, or says what is wrong.

    def __iter__(self) -> Iterator[int]:
        numbers: Iterator[int] = iter(self._numbers)
        return numbers


class PointersView(ArrayView[T]):
    """A view of a table of pointers, which can tell quickly that the table is empty."""

    __slots__ = ("_bytes",)

    def __init__(self, block: Block, offset: int, element: Element[T], length: int) -> None:
        super().__init__(block, offset, element, length)
        self._bytes = memoryview(block.data)[offset : offset + length * element.size]

    def count(self, value: object) -> int:
        if value is None and _ZEROS.startswith(self._bytes):
            return self._length
        return self._element.get_many(self._block, self._offset, self._length).count(value)  # type: ignore[arg-type]


class ViewsView(ArrayView[T]):
    """A quicker view of a few structs or arrays, which makes the views of all its elements at once."""

    __slots__ = ("_views",)

    def __init__(self, block: Block, offset: int, element: Element[T], length: int) -> None:
        super().__init__(block, offset, element, length)
        self._views = element.get_many(block, offset, length)

    def __getitem__(self, index: Any) -> Any:
        try:
            return self._views[index]
        except IndexError:
            return super().__getitem__(index)  # It says what is wrong.

    def __iter__(self) -> Iterator[T]:
        return iter(self._views)


class FlagsView(MutableSet[int]):
    """A view that behaves as the set of the numbers whose bits are set. Flag 0 is the first byte's lowest bit."""

    __slots__ = ("_bytes", "_count")

    def __init__(self, block: Block, offset: int, size: int) -> None:
        self._bytes = memoryview(block.data)[offset : offset + size]
        self._count = 8 * size

    @classmethod
    def _from_iterable(cls, numbers: Iterable[T]) -> set[T]:
        """Make operators such as `|` give a plain set."""
        return set(numbers)

    def __contains__(self, number: Any) -> bool:
        try:
            return number >= 0 and _HAS_BIT[number & 7][self._bytes[number >> 3]]  # type: ignore[no-any-return]
        except IndexError:
            return False

    def __iter__(self) -> Iterator[int]:
        return iter(set_bit_numbers(bytes(self._bytes)))

    def __len__(self) -> int:
        return int.from_bytes(self._bytes).bit_count()

    def __repr__(self) -> str:
        return "{" + ", ".join(map(str, self)) + "}"

    def add(self, number: int) -> None:
        if not 0 <= number < self._count:
            raise DoesNotFit(f"there is no flag {number} among {self._count}")
        self._bytes[number // 8] |= 1 << (number % 8)

    def discard(self, number: int) -> None:
        if number in self:
            self._bytes[number // 8] ^= 1 << (number % 8)


def set_bit_numbers(data: bytes) -> list[int]:
    """Return the numbers of the flags that are set in some bytes, lowest first."""
    return [8 * n + bit for n, byte in enumerate(data) if byte for bit in range(8) if byte >> bit & 1]
