"""Arrays of a fixed length, such as `u8[4]`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from ..support.errors import InputError
from .block import Block
from .generator import MOST_STEPS, compile_steps, shifted
from .memory_format import MemoryFormat
from .pick import Pick
from .ranges import NOISE, lists
from .steps import Step
from .types import Part, Plain, PointerType, Type
from .views import ArrayView, ViewsView

T = TypeVar("T")

# An array of views that is within both of these limits makes the views of all its elements at once.
_FEW_ELEMENTS = 256
_FEW_BYTES = 1 << 16


class Repeatable(Type[T]):
    """A type that can be written with a length in brackets, to make an array of it."""

    def __getitem__(self, length: int) -> Array[T]:
        return Array(self, length)


class Array(Repeatable[list[T]]):
    """A row of elements of one type, which a port sees as a list whose length cannot change."""

    is_view = True
    is_addressable = True

    def __init__(self, element: Type[T], length: int) -> None:
        super().__init__(f"{element}[{length}]", element.size * length, element.format)
        self.element = element
        self.length = length
        self.numbers = element.row_codec(length)
        """The codec of the whole array, if its elements are plain integers."""

    def _make_variant(self, format: MemoryFormat) -> Array[T]:
        return Array(self.element.in_format(format), self.length)

    # Structure. A table may have a million elements, so most questions are answered without listing them.

    @cached_property
    def parts(self) -> Sequence[Part]:
        return [self._part(index) for index in range(self.length)]

    def _part(self, index: int) -> Part:
        return f"[{index}]", index * self.element.size, self.element

    def part(self, step: str) -> tuple[int, Type[Any]] | None:
        index = re.fullmatch(r"\[(0|[1-9]\d{0,9})\]", step)
        if index is None or int(index[1]) >= self.length:
            return None
        return int(index[1]) * self.element.size, self.element

    def part_at(self, offset: int) -> Part | None:
        if not 0 <= offset < self.size:
            return None
        return self._part(offset // self.element.size)

    @cached_property
    def pointers(self) -> Sequence[tuple[str, int, PointerType]]:
        if not self.element.pointers:
            return ()
        return super().pointers

    @cached_property
    def mask(self) -> int:
        return int.from_bytes(self.element.mask.to_bytes(self.element.size, "little") * self.length, "little")

    # Reading and writing.

    def get(self, block: Block, offset: int) -> Any:
        view = block.views.get((offset, self))
        if view is None:
            view = block.views[offset, self] = self._new_view(block, offset)
        return view

    def _new_view(self, block: Block, offset: int) -> ArrayView[T]:
        if self.size == 0:
            return ArrayView(block, offset, self.element, self.length)
        if self.element.is_view and self.length <= _FEW_ELEMENTS and self.size <= _FEW_BYTES:
            return ViewsView(block, offset, self.element, self.length)
        return self.element.row_view(block, offset, self.length)

    def set(self, block: Block, offset: int, value: Any) -> None:
        if type(value) in (list, tuple) and len(value) == self.length:
            self.element.set_many(block, offset, value)
        elif isinstance(value, memoryview) and self._can_widen(value):
            # Each number goes into the low bytes of its element.
            row = memoryview(bytearray(self.size))
            row.cast(value.format)[:: self.element.size // value.itemsize] = value  # type: ignore[call-overload]
            block.data[offset : offset + self.size] = row
        elif isinstance(value, Iterable):
            self.get(block, offset)[:] = value
        else:
            raise self.misfit(value)

    def _can_widen(self, row: memoryview) -> bool:
        """Say whether a row is of narrower unsigned numbers, which all fit and need not be looked at one by one."""
        if self.numbers is None or self.byte_order != "little" or not self.format.is_host_order:
            return False
        return len(row) == self.length and row.format in ("B", "H", "I") and row.itemsize < self.element.size

    def reordered(self, data: bytes) -> bytes:
        if self.numbers is None:
            return super().reordered(data)
        if self.byte_order == "little":
            return data
        size = self.element.size
        result = bytearray(self.size)
        for byte in range(size):
            result[byte::size] = data[size - 1 - byte :: size]
        return bytes(result)

    # Generating.

    def _default(self) -> list[Step]:
        return self._each(None, self.length, self.length)

    def _noise(self) -> list[Step]:
        if self.pointers:
            return self._each(NOISE, self.length, self.length)
        return super()._noise()

    def _custom(self, values: object) -> list[Step]:
        """A Python list is the whole array. Any other range is for each element."""
        if isinstance(values, list):
            return super()._custom(values)
        if not isinstance(values, lists):
            return self._each(values, self.length, self.length)
        most = self.length if values.most is None else values.most
        if not isinstance(most, int) or not 0 <= values.least <= most <= self.length:
            raise InputError(f"{self} cannot hold from {values.least} to {most} elements")
        return self._each(values.each, values.least, most)

    def _each(self, values: object, least: int, most: int) -> list[Step]:
        """Return the steps that fill from `least` to `most` leading elements, each within a range."""
        steps = self.element.steps(values)
        size = self.element.size
        if least == most and not steps:
            return []
        if least == most and most * len(steps) <= MOST_STEPS:
            return [step for n in range(most) for step in shifted(n * size, steps, self.element.name)]
        fill_one = compile_steps(steps, self.element.name)

        def fill(block: Block, offset: int, pick: Pick) -> None:
            for n in pick.repeat(least, most):
                fill_one(block, offset + n * size, pick)

        return [Step(0, fill)]

    # Files.

    def plain(self, data: bytes) -> Plain:
        """A row of integers is a list, without the zeros at its end."""
        assert self.numbers
        used_bytes = len(data.rstrip(b"\0"))
        used_elements = (used_bytes + self.element.size - 1) // self.element.size
        return list(self.numbers.unpack(data)[:used_elements])

    def set_plain(self, block: Block, offset: int, value: Plain) -> None:
        if self.numbers is None or not isinstance(value, list):
            raise self.misfit(value)
        self.set(block, offset, value + [0] * (self.length - len(value)))
