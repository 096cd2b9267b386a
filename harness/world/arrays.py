"""Arrays, and the rows of bits and of characters that games keep."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator, MutableSet, Sequence
from functools import cached_property
from itertools import compress, repeat
from typing import Any, TypeVar, overload

from ..errors import DoesNotFit, InputError
from .pick import Pick
from .scalars import Int, bits, u32
from .stage import Block
from .steps import MOST_STEPS, Step, compile_steps, shifted
from .types import Part, Plain, Type, as_type
from .values import drawn, lists, set_bits

T = TypeVar("T")


class ArrayView(Sequence[T]):
    """Behaves as a list whose length cannot change."""

    __slots__ = ("_block", "_element", "_length", "_offset")

    def __init__(self, block: Block, offset: int, element: Type[T], length: int) -> None:
        self._block, self._offset, self._element, self._length = block, offset, element, length

    def __len__(self) -> int:
        return self._length

    def _at(self, index: int) -> int:
        if not -self._length <= index < self._length:
            raise IndexError(f"index {index} is outside an array of {self._length}")
        return self._offset + index % self._length * self._element.size

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        element = self._element
        if type(index) is int and 0 <= index < self._length:
            return element.get(self._block, self._offset + index * element.size)
        if not isinstance(index, slice):
            return element.get(self._block, self._at(index))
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
        return map(
            self._element.get, repeat(self._block), range(self._offset, self._offset + self._length * size, size)
        )

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, list | ArrayView) else NotImplemented

    def __repr__(self) -> str:
        return repr(list(self))


class NumbersView(ArrayView[int]):
    """The same, quicker for integers."""

    __slots__ = ("_numbers",)

    def __init__(self, block: Block, offset: int, element: Int, length: int) -> None:
        super().__init__(block, offset, element, length)
        self._numbers: Any = memoryview(block.data)[offset : offset + length * element.size].cast(element.code)  # type: ignore[call-overload]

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


class Array(Type[list[T]]):
    is_view = True

    def __init__(self, element: Type[T], length: int) -> None:
        super().__init__(f"{element}[{length}]", element.size * length)
        self.element, self.length = element, length
        self.numbers = struct.Struct(f"<{length}{element.code}") if isinstance(element, Int) else None

    @cached_property
    def parts(self) -> Sequence[Part]:
        return [(f"[{n}]", n * self.element.size, self.element) for n in range(self.length)]

    @cached_property
    def mask(self) -> int:
        return int.from_bytes(self.element.mask.to_bytes(self.element.size, "little") * self.length, "little")

    def get(self, block: Block, offset: int) -> Any:
        view = block.views.get((offset, self))
        if view is None:
            kind: Any = NumbersView if self.numbers and self.size else ArrayView
            view = block.views[offset, self] = kind(block, offset, self.element, self.length)
        return view

    def set(self, block: Block, offset: int, value: Any) -> None:
        if type(value) is list and len(value) == self.length:
            self.element.set_many(block, offset, value)
        elif isinstance(value, Iterable):
            self.get(block, offset)[:] = value
        else:
            raise self.misfit(value)

    def _each(self, values: object, least: int, most: int) -> list[Step]:
        steps, size = self.element.steps(values), self.element.size
        if least == most and most * len(steps) <= MOST_STEPS:
            return [step for n in range(most if steps else 0) for step in shifted(n * size, steps)]
        fill_one = compile_steps(steps)

        def fill(block: Block, offset: int, pick: Pick) -> None:
            for n in pick.repeat(least, most):
                fill_one(block, offset + n * size, pick)

        return [(0, fill)]

    def _default(self) -> list[Step]:
        return self._each(None, self.length, self.length)

    def _custom(self, values: object) -> list[Step]:
        """A list is the whole array. Anything else is for each element."""
        if isinstance(values, list):
            return super()._custom(values)
        if not isinstance(values, lists):
            return self._each(values, self.length, self.length)
        most = self.length if values.most is None else values.most
        if not isinstance(most, int) or not 0 <= values.least <= most <= self.length:
            raise InputError(f"{self} cannot hold from {values.least} to {most} elements")
        return self._each(values.each, values.least, most)

    def plain(self, data: bytes) -> Plain:
        assert self.numbers
        return list(self.numbers.unpack(data)[: -(-len(data.rstrip(b"\0")) // self.element.size)])

    def set_plain(self, block: Block, offset: int, value: Plain) -> None:
        if self.numbers is None or not isinstance(value, list):
            raise self.misfit(value)
        self.set(block, offset, value + [0] * (self.length - len(value)))


def array(element: Type[T] | type[T], length: int) -> Type[list[T]]:
    return Array(as_type(element), length)


class Counted(Type[list[T]]):
    def __init__(self, element: Type[T], most: int) -> None:
        super().__init__(f"up to {most} of {element}", 8 + element.size * most)
        self._items = Array(element, most)

    @cached_property
    def parts(self) -> Sequence[Part]:
        return [(".length", 0, u32), *((step, 8 + offset, type) for step, offset, type in self._items.parts)]

    @cached_property
    def mask(self) -> int:
        return self._items.mask << 64 | (1 << 64) - 1

    def get(self, block: Block, offset: int) -> Any:
        return ArrayView(block, offset + 8, self._items.element, min(u32.get(block, offset), self._items.length))

    def set(self, block: Block, offset: int, value: Any) -> None:
        values = list(value)
        if len(values) > self._items.length:
            raise self.misfit(value)
        block.data[offset : offset + self.size] = self.blank
        u32.set(block, offset, len(values))
        self.get(block, offset)[:] = values

    def _default(self) -> list[Step]:
        return self._custom(lists())

    def _custom(self, values: object) -> list[Step]:
        if isinstance(values, list):
            return super()._custom(values)
        spec = values if isinstance(values, lists) else lists(values)
        fill_one, size = self._items.element.filler(spec.each), self._items.element.size
        most = drawn(self._items.length if spec.most is None else spec.most)

        def fill(block: Block, offset: int, pick: Pick) -> None:
            for n in pick.repeat(spec.least, min(most(pick), self._items.length)):
                u32.set(block, offset, n + 1)
                fill_one(block, offset + 8 + n * size, pick)

        return [(0, fill)]


def up_to(most: int, element: Type[T] | type[T]) -> Type[list[T]]:
    """A list that knows its length: for frames and for what hooks answer, not for a game's own memory."""
    return Counted(as_type(element), most)


class FlagsView(MutableSet[int]):
    """Behaves as the set of the numbers whose bits are set."""

    __slots__ = ("_block", "_count", "_offset")

    def __init__(self, block: Block, offset: int, count: int) -> None:
        self._block, self._offset, self._count = block, offset, count

    def __contains__(self, number: Any) -> bool:
        return 0 <= number < self._count and self._block.data[self._offset + (number >> 3)] >> (number & 7) & 1 == 1  # type: ignore[no-any-return]

    def __iter__(self) -> Iterator[int]:
        data = self._block.data[self._offset : self._offset + self._count // 8]
        return iter(_numbers(bytes(data)))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def add(self, number: int) -> None:
        if not 0 <= number < self._count:
            raise DoesNotFit(f"there is no flag {number} among {self._count}")
        self._block.data[self._offset + (number >> 3)] |= 1 << (number & 7)

    def discard(self, number: int) -> None:
        if number in self:
            self._block.data[self._offset + (number >> 3)] ^= 1 << (number & 7)


def _numbers(data: bytes) -> list[int]:
    return [8 * n + bit for n, byte in enumerate(data) if byte for bit in range(8) if byte >> bit & 1]


class flags(Type[set[int]]):
    """`count` bits, lowest first, that a port sees as a set of numbers."""

    is_view = True

    def __init__(self, count: int) -> None:
        if count % 8:
            raise InputError(f"flags({count}) is not a whole number of bytes")
        super().__init__(f"flags({count})", count // 8)

    @cached_property
    def parts(self) -> Sequence[Part]:
        each = [bits(n) for n in range(8)]
        return [(f"[{n}]", n >> 3, each[n & 7]) for n in range(8 * self.size)]

    @cached_property
    def pointers(self) -> Sequence[Any]:
        return ()

    def get(self, block: Block, offset: int) -> Any:
        view = block.views.get((offset, self))
        if view is None:
            view = block.views[offset, self] = FlagsView(block, offset, 8 * self.size)
        return view

    def set(self, block: Block, offset: int, value: Any) -> None:
        if not isinstance(value, Iterable) or not all(isinstance(number, int) for number in value):
            raise self.misfit(value)
        numbers, view = list(value), self.get(block, offset)
        block.data[offset : offset + self.size] = bytes(self.size)
        for number in numbers:
            view.add(number)

    set_plain = set

    def plain(self, data: bytes) -> Plain:
        return _numbers(data)

    def _default(self) -> list[Step]:
        return Array(Int(1, False), self.size).steps()

    def _custom(self, values: object) -> list[Step]:
        if not isinstance(values, set_bits):
            return super()._custom(values)
        if not all(0 <= number < 8 * self.size for number in values.probabilities):
            raise InputError(f"set_bits names a flag outside {self}")
        places = [(n >> 3, 1 << (n & 7)) for n in values.probabilities]
        odds = [1 - probability for probability in values.probabilities.values()]

        def fill(block: Block, offset: int, pick: Pick) -> None:
            for at, bit in compress(places, pick.each_above(odds)):
                block.data[offset + at] |= bit

        return [(0, fill)]


class chars(Type[bytes]):
    """A buffer of `size` bytes holding a C string. Storing one leaves the bytes past its NUL alone."""

    def __init__(self, size: int) -> None:
        super().__init__(f"chars({size})", size)

    def get(self, block: Block, offset: int) -> bytes:
        return bytes(block.data[offset : offset + self.size]).partition(b"\0")[0]

    def set(self, block: Block, offset: int, value: Any) -> None:
        if not isinstance(value, bytes) or len(value) >= self.size:
            raise self.misfit(value)
        block.data[offset : offset + len(value) + 1] = value + b"\0"

    def _default(self) -> list[Step]:
        return self._custom(lambda pick: bytes(pick.integer(1, 255) for _ in pick.repeat(0, self.size - 1)))

    def plain(self, data: bytes) -> Plain:
        return quoted(data.rstrip(b"\0"))

    def set_plain(self, block: Block, offset: int, value: Plain) -> None:
        data = str(value).removeprefix("'").removesuffix("'").encode("utf-8", "surrogateescape")
        if len(data) > self.size:
            raise self.misfit(value)
        block.data[offset : offset + self.size] = data.ljust(self.size, b"\0")


def quoted(text: bytes) -> str:
    """A game's string as a plain value. The quotes tell it from a float or a pointer."""
    return f"'{text.decode('utf-8', 'surrogateescape')}'"
