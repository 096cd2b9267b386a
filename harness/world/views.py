"""What a port is given for an array or a row of flags: live views that behave as lists and sets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, MutableSet, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any, TypeVar

from ..support.errors import DoesNotFit
from .memory import Block

if TYPE_CHECKING:
    from .scalars import Int
    from .types import Type

T = TypeVar("T")

_HAS_BIT = [[byte >> bit & 1 == 1 for byte in range(256)] for bit in range(8)]
_ALL = slice(None)
_ZEROS = bytes(0x1000)


class View:
    """Something that a pointer can point at."""

    __slots__ = ("_block", "_offset")
    _block: Block
    _offset: int


class ArrayView(View, Sequence[T]):
    """Behaves as a list whose length cannot change."""

    __slots__ = ("_element", "_length")

    def __init__(self, block: Block, offset: int, element: Type[T], length: int) -> None:
        self._block, self._offset, self._element, self._length = block, offset, element, length

    def __len__(self) -> int:
        return self._length

    def _at(self, index: int) -> int:
        if not -self._length <= index < self._length:
            raise IndexError(f"index {index} is outside an array of {self._length}")
        return self._offset + index % self._length * self._element.size

    def __getitem__(self, index: Any) -> Any:
        element = self._element
        if type(index) is not slice:
            return element.get(self._block, self._at(index))
        if index == _ALL:
            return element.get_many(self._block, self._offset, self._length)
        start, stop, step = index.indices(self._length)
        if step != 1:
            return self[:][index]
        return element.get_many(self._block, self._offset + start * element.size, max(0, stop - start))

    def __setitem__(self, index: int | slice, value: Any) -> None:
        if not isinstance(index, slice):
            self._element.set(self._block, self._at(index), value)
            return
        indices, values = range(self._length)[index], list(value)
        if len(indices) != len(values):
            raise DoesNotFit(f"{len(values)} values do not fit {len(indices)} elements")
        if indices.step == 1:
            self._element.set_many(self._block, self._offset + indices.start * self._element.size, values)
            return
        for n, each in zip(indices, values, strict=True):
            self[n] = each

    def __iter__(self) -> Iterator[T]:
        size = self._element.size
        offsets = range(self._offset, self._offset + self._length * size, size)
        return map(self._element.get, repeat(self._block), offsets)

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, list | ArrayView) else NotImplemented

    def __repr__(self) -> str:
        return repr(list(self))


class NumbersView(ArrayView[int]):
    """The same, quicker for integers."""

    __slots__ = ("_numbers",)

    def __init__(self, block: Block, offset: int, element: Int, length: int) -> None:
        super().__init__(block, offset, element, length)
        data: Any = memoryview(block.data)[offset : offset + length * element.size]
        self._numbers = data.cast(element.code)

    def __getitem__(self, index: Any) -> Any:
        try:
            return self._numbers[index].tolist() if type(index) is slice else self._numbers[index]
        except (IndexError, TypeError):
            return super().__getitem__(index)  # which says what is wrong

    def __setitem__(self, index: int | slice, value: Any) -> None:
        try:
            self._numbers[index] = value
        except (IndexError, TypeError, ValueError):
            super().__setitem__(index, value)  # which takes any row, or says what is wrong

    def __iter__(self) -> Iterator[int]:
        numbers: Iterator[int] = iter(self._numbers)
        return numbers


class PointersView(ArrayView[T]):
    """The same, quicker for a table of pointers, which is often empty."""

    __slots__ = ("_bytes",)

    def __init__(self, block: Block, offset: int, element: Type[T], length: int) -> None:
        super().__init__(block, offset, element, length)
        self._bytes = memoryview(block.data)[offset : offset + length * element.size]

    def count(self, value: object) -> int:
        return self._length if value is None and _ZEROS.startswith(self._bytes) else self[:].count(value)


class ViewsView(ArrayView[T]):
    """The same, quicker for a few structs or arrays."""

    __slots__ = ("_views",)

    def __init__(self, block: Block, offset: int, element: Type[T], length: int) -> None:
        super().__init__(block, offset, element, length)
        self._views = element.get_many(block, offset, length)

    def __getitem__(self, index: Any) -> Any:
        try:
            return self._views[index]
        except IndexError:
            return super().__getitem__(index)  # which says what is wrong

    def __iter__(self) -> Iterator[T]:
        return iter(self._views)


class FlagsView(MutableSet[int]):
    """Behaves as the set of the numbers whose bits are set."""

    __slots__ = ("_bytes", "_count")

    def __init__(self, block: Block, offset: int, size: int) -> None:
        self._bytes, self._count = memoryview(block.data)[offset : offset + size], 8 * size

    @classmethod
    def _from_iterable(cls, numbers: Iterable[T]) -> set[T]:
        """What operators such as `|` give."""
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
        self._bytes[number // 8] |= 1 << number % 8

    def discard(self, number: int) -> None:
        if number in self:
            self._bytes[number // 8] ^= 1 << number % 8


def set_bit_numbers(data: bytes) -> list[int]:
    return [8 * n + bit for n, byte in enumerate(data) if byte for bit in range(8) if byte >> bit & 1]
