"""The types that a case declares for rows: arrays, lists that know their length, flags and strings."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar, overload

from ..support.errors import InputError
from .block import Block
from .fixed_array import Array, Repeatable
from .memory_format import MemoryFormat
from .pick import Pick
from .pointers import Pointer, PointerArray, PointerRow
from .ranges import as_draw, lists, set_bits
from .scalars import bits, u8, u32
from .steps import DrawnFlag, Step
from .types import Part, Plain, PointerType, Type, as_type
from .views import ArrayView, FlagsView, set_bit_numbers

T = TypeVar("T")
N = TypeVar("N")


@overload
def array(element: Pointer[T], length: int) -> PointerArray[T, T | None]: ...
@overload
def array(element: PointerRow[T, N], length: int) -> PointerArray[list[T], list[N]]: ...
@overload
def array(element: Type[T] | type[T], length: int) -> Array[T]: ...
def array(element: Any, length: int) -> Any:
    """Return the type of an array. It is the same as `element[length]`, but takes a Struct class too."""
    return Array(as_type(element), length)


class Counted(Repeatable[list[T]]):
    """The type that `up_to` gives: a 32-bit length, and then room for the most elements that it may have."""

    ITEMS_OFFSET = 8

    def __init__(self, element: Type[T], most: int) -> None:
        super().__init__(f"up to {most} of {element}", self.ITEMS_OFFSET + element.size * most, element.format)
        self.items = Array(element, most)
        self._length = u32.in_format(element.format)

    def _make_variant(self, format: MemoryFormat) -> Counted[T]:
        return Counted(self.items.element.in_format(format), self.items.length)

    @cached_property
    def parts(self) -> Sequence[Part]:
        elements = [(step, self.ITEMS_OFFSET + offset, type) for step, offset, type in self.items.parts]
        return [(".length", 0, self._length), *elements]

    @cached_property
    def mask(self) -> int:
        header_bits = 8 * self.ITEMS_OFFSET
        return (self.items.mask << header_bits) | ((1 << header_bits) - 1)

    def get(self, block: Block, offset: int) -> Any:
        length = min(self._length.get(block, offset), self.items.length)
        return ArrayView(block, offset + self.ITEMS_OFFSET, self.items.element, length)

    def set(self, block: Block, offset: int, value: Any) -> None:
        values = list(value)
        if len(values) > self.items.length:
            raise self.misfit(value)
        block.data[offset : offset + self.size] = self.blank
        self._length.set(block, offset, len(values))
        self.get(block, offset)[:] = values

    def _default(self) -> list[Step]:
        return self._custom(lists())

    def _custom(self, values: object) -> list[Step]:
        """A Python list is the whole list. `lists` bounds its length, and any other range is for each element."""
        if isinstance(values, list):
            return super()._custom(values)
        bounds = values if isinstance(values, lists) else lists(values)
        fill_one = self.items.element.filler(bounds.each)
        size = self.items.element.size
        draw_most = as_draw(self.items.length if bounds.most is None else bounds.most)

        def fill(block: Block, offset: int, pick: Pick) -> None:
            for n in pick.repeat(bounds.least, min(draw_most(pick), self.items.length)):
                self._length.set(block, offset, n + 1)
                fill_one(block, offset + self.ITEMS_OFFSET + n * size, pick)

        return [Step(0, fill)]


@overload
def up_to(most: int, element: Pointer[T]) -> PointerRow[T, T | None]: ...
@overload
def up_to(most: int, element: PointerRow[T, N]) -> PointerRow[list[T], list[N]]: ...
@overload
def up_to(most: int, element: Type[T] | type[T]) -> Repeatable[list[T]]: ...
def up_to(most: int, element: Any) -> Any:
    """Return the type of a list of varying length. It is for frames and for what hooks answer, not for game memory."""
    return Counted(as_type(element), most)


class flags(Repeatable[set[int]]):
    """A row of `count` bits, which a port sees as the set of the numbers whose bits are set.

    On every machine, flag `n` is `bytes[n / 8] & (1 << n % 8)`.
    """

    is_view = True

    def __init__(self, count: int) -> None:
        if count % 8:
            raise InputError(f"flags({count}) is not a whole number of bytes")
        super().__init__(f"flags({count})", count // 8)

    @cached_property
    def parts(self) -> Sequence[Part]:
        bits_of_a_byte = [bits(n) for n in range(8)]  # They stay unbound, and so count from the lowest bit.
        return [(f"[{n}]", n // 8, bits_of_a_byte[n % 8]) for n in range(8 * self.size)]

    @cached_property
    def pointers(self) -> Sequence[tuple[str, int, PointerType]]:
        return ()

    def get(self, block: Block, offset: int) -> Any:
        view = block.views.get((offset, self))
        if view is None:
            view = block.views[offset, self] = FlagsView(block, offset, self.size)
        return view

    def set(self, block: Block, offset: int, value: Any) -> None:
        if not isinstance(value, Iterable):
            raise self.misfit(value)
        numbers = list(value)  # The value may be this very field's view.
        if not all(isinstance(number, int) for number in numbers):
            raise self.misfit(value)
        block.data[offset : offset + self.size] = bytes(self.size)
        view = self.get(block, offset)
        for number in numbers:
            view.add(number)

    def reordered(self, data: bytes) -> bytes:
        return data

    def _default(self) -> list[Step]:
        return u8[self.size].steps()

    def _custom(self, values: object) -> list[Step]:
        if not isinstance(values, set_bits):
            return super()._custom(values)
        if not all(0 <= number < 8 * self.size for number in values.probabilities):
            raise InputError(f"set_bits names a flag outside {self}")
        return [_flag_step(number, probability) for number, probability in values.probabilities.items()]

    def plain(self, data: bytes) -> Plain:
        return set_bit_numbers(data)

    def set_plain(self, block: Block, offset: int, value: Plain) -> None:
        self.set(block, offset, value)


def _flag_step(number: int, probability: float) -> Step:
    mask = 1 << (number % 8)
    threshold = 1 - probability

    def fill(block: Block, offset: int, pick: Pick) -> None:
        if pick.reaches(threshold):
            block.data[offset] |= mask

    return Step(number // 8, fill, DrawnFlag(mask, threshold))


class chars(Repeatable[bytes]):
    """A buffer of `size` bytes that holds a C string. Storing a string leaves the bytes past its NUL alone."""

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
    """Return a game's string as a file holds it. The quotes tell it from a float or a pointer."""
    return f"'{text.decode('utf-8', 'surrogateescape')}'"
