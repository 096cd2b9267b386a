"""Arrays, and the rows of bits and of characters that games keep."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from ..support.errors import InputError
from .generator import MOST_STEPS, Flag, Step, compile_steps, shifted
from .memory import Block
from .pick import Pick
from .ranges import drawn, lists, set_bits
from .scalars import Int, bits, u32
from .types import Part, Plain, Type, as_type
from .views import ArrayView, FlagsView, ViewsView, set_bit_numbers

if TYPE_CHECKING:
    from .pointers import Pointer

T = TypeVar("T")
N = TypeVar("N")

_FEW, _SMALL = 256, 1 << 16
"""An array within these, in elements and bytes, makes the views of all its elements at once."""


class Array(Type[list[T]]):
    is_view = True

    def __init__(self, element: Type[T], length: int) -> None:
        super().__init__(f"{element}[{length}]", element.size * length)
        self.element, self.length = element, length
        self.numbers = struct.Struct(f"<{length}{element.code}") if isinstance(element, Int) else None
        few = element.is_view and length <= _FEW and 0 < self.size <= _SMALL
        self._view: Any = ViewsView if few else element.row_view if self.size else ArrayView

    @cached_property
    def parts(self) -> Sequence[Part]:
        return [(f"[{n}]", n * self.element.size, self.element) for n in range(self.length)]

    @cached_property
    def mask(self) -> int:
        return int.from_bytes(self.element.mask.to_bytes(self.element.size, "little") * self.length, "little")

    def get(self, block: Block, offset: int) -> Any:
        view = block.views.get((offset, self))
        if view is None:
            view = block.views[offset, self] = self._view(block, offset, self.element, self.length)
        return view

    def set(self, block: Block, offset: int, value: Any) -> None:
        if type(value) in (list, tuple) and len(value) == self.length:
            self.element.set_many(block, offset, value)
        elif isinstance(value, memoryview) and len(value) == self.length and self._widens(value):
            row = memoryview(bytearray(self.size))
            row.cast(value.format)[:: self.element.size // value.itemsize] = value  # type: ignore[call-overload]
            block.data[offset : offset + self.size] = row
        elif isinstance(value, Iterable):
            self.get(block, offset)[:] = value
        else:
            raise self.misfit(value)

    def _widens(self, row: memoryview) -> bool:
        """Whether each of its numbers fits an element, which then need not be looked at one by one."""
        return bool(self.numbers) and row.format in ("B", "H", "I") and row.itemsize < self.element.size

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


class PointerRow(Type[list[T]], Generic[T, N]):
    """For type checkers: a row of pointers. An element is a `T`, or an `N` if the field's range allows null."""


class PointerArray(Array[T], PointerRow[T, N]):
    """For type checkers: an array of pointers, or of such arrays."""

    def __getitem__(self, length: int) -> PointerArray[list[T], list[N]]:
        return PointerArray(self, length)


@overload
def array(element: Pointer[T], length: int) -> PointerArray[T, T | None]: ...
@overload
def array(element: PointerRow[T, N], length: int) -> PointerArray[list[T], list[N]]: ...
@overload
def array(element: Type[T] | type[T], length: int) -> Array[T]: ...
def array(element: Any, length: int) -> Any:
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


@overload
def up_to(most: int, element: Pointer[T]) -> PointerRow[T, T | None]: ...
@overload
def up_to(most: int, element: PointerRow[T, N]) -> PointerRow[list[T], list[N]]: ...
@overload
def up_to(most: int, element: Type[T] | type[T]) -> Type[list[T]]: ...
def up_to(most: int, element: Any) -> Any:
    """A list that knows its length: for frames and for what hooks answer, not for a game's own memory."""
    return Counted(as_type(element), most)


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
            view = block.views[offset, self] = FlagsView(block, offset, self.size)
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
        return set_bit_numbers(data)

    def _default(self) -> list[Step]:
        return Array(Int(1, False), self.size).steps()

    def _custom(self, values: object) -> list[Step]:
        if not isinstance(values, set_bits):
            return super()._custom(values)
        if not all(0 <= number < 8 * self.size for number in values.probabilities):
            raise InputError(f"set_bits names a flag outside {self}")
        return [(n >> 3, Flag(1 << (n & 7), 1 - probability)) for n, probability in values.probabilities.items()]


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
