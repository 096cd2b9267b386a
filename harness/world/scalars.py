"""Integers, bit fields and floats."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from ..numbers import EeFloat, signed
from ..numbers.ee import pattern
from ..support.errors import InputError
from ..support.generated_source import Function
from .generator import Number, Step, can_write_out
from .memory import Block
from .pick import Pick
from .ranges import floats, ints
from .types import Plain, Scalar, Type
from .views import NumbersView

T = TypeVar("T")

_FITS_ANY_FLOAT = 1e38


@lru_cache(maxsize=1024)
def _row(count: int, code: str) -> struct.Struct:
    return struct.Struct(f"<{count}{code}")


class Int(Scalar[int]):
    row_view = NumbersView

    def __init__(self, size: int, is_signed: bool) -> None:
        super().__init__(f"{'s' if is_signed else 'u'}{8 * size}", size)
        self.kind = "long" if size == 8 else "int"
        self.low = -(1 << 8 * size - 1) if is_signed else 0
        self.high = self.low + (1 << 8 * size) - 1
        code = {1: "B", 2: "H", 4: "I", 8: "Q"}[size]
        self.code = code.lower() if is_signed else code
        self.codec = struct.Struct("<" + self.code)
        self.unpack_from, self.pack_into = self.codec.unpack_from, self.codec.pack_into

    def get(self, block: Block, offset: int) -> int:
        return self.unpack_from(block.data, offset)[0]  # type: ignore[no-any-return]

    def set(self, block: Block, offset: int, value: Any) -> None:
        try:
            self.pack_into(block.data, offset, value)
        except struct.error:
            raise self.misfit(value) from None

    def reading(self, code: Function, block: str, offset: str) -> list[str]:
        return [f"return {code.name(self.unpack_from)}({block}.data, {offset})[0]"]

    def storing(self, code: Function, block: str, offset: str, value: str) -> str:
        return f"{code.name(self.pack_into)}({block}.data, {offset}, {value})"

    def get_many(self, block: Block, offset: int, count: int) -> list[int]:
        return list(_row(count, self.code).unpack_from(block.data, offset))

    def set_many(self, block: Block, offset: int, values: Sequence[Any]) -> None:
        try:
            _row(len(values), self.code).pack_into(block.data, offset, *values)
        except struct.error:
            super().set_many(block, offset, values)  # which finds the one to blame

    def from_word(self, word: int) -> int:
        return (word - self.low & self.mask) + self.low

    def to_word(self, value: Any) -> int:
        if not (isinstance(value, int) and self.low <= value <= self.high):
            raise self.misfit(value)
        return int(value)

    def _default(self) -> list[Step]:
        return self._custom(ints(self.low, self.high))

    def _custom(self, values: object) -> list[Step]:
        if can_write_out(values, self.low, self.high):
            return [(0, Number(self.codec, values))]
        return super()._custom(values)

    def plain(self, data: bytes) -> Plain:
        return self.unpack_from(data)[0]

    def set_plain(self, block: Block, offset: int, value: Plain) -> None:
        """JSON has no hexadecimal, so that may be written as a string."""
        is_hex = isinstance(value, str) and re.fullmatch(r"-?0[xX][0-9a-fA-F]{1,16}", value)
        self.set(block, offset, int(value, 16) if is_hex else value)


class bits(Type[int]):
    """`count` bits from bit `first` of the bytes at the field's offset. Neighbours may share those bytes."""

    def __init__(self, first: int, count: int = 1, *, signed: bool = False) -> None:
        if first < 0 or not 0 < count <= 64:
            raise InputError(f"bits({first}, {count}) is not a bit field")
        super().__init__(f"{count} {'signed ' * signed}bit{'s' * (count > 1)}", (first + count + 7) // 8)
        self._first, self._count = first, count
        self.low = -(1 << count - 1) if signed else 0
        self.high = self.low + (1 << count) - 1

    @cached_property
    def mask(self) -> int:
        return (1 << self._count) - 1 << self._first

    def plain(self, data: bytes | bytearray | memoryview) -> int:
        value = (int.from_bytes(data, "little") & self.mask) >> self._first
        return signed(value, self._count) if self.low else value

    def get(self, block: Block, offset: int) -> int:
        return self.plain(block.data[offset : offset + self.size])

    def set(self, block: Block, offset: int, value: Any) -> None:
        if not (isinstance(value, int) and self.low <= value <= self.high):
            raise self.misfit(value)
        if self.size == 1:
            block.data[offset] = block.data[offset] & ~self.mask | value << self._first & self.mask
            return
        old = int.from_bytes(block.data[offset : offset + self.size], "little")
        new = old & ~self.mask | value << self._first & self.mask
        block.data[offset : offset + self.size] = new.to_bytes(self.size, "little")

    set_plain = set

    def _default(self) -> list[Step]:
        return self._custom(lambda pick: pick.integer(self.low, self.high))


class _Float(Scalar[T]):
    """In files a float is a string: "1.5f" or "1.5" for a double, or "f32:7fc00001" if no decimal will do."""

    def __init__(self, name: str, size: int, limits: tuple[int, ...]) -> None:
        super().__init__(name, size)
        self.kind = "float" if size == 4 else "double"
        self._codec = struct.Struct("<f" if size == 4 else "<d")
        self._limits = limits
        self._suffix, self._raw = ("f", "f32:") if size == 4 else ("", "f64:")

    def _default(self) -> list[Step]:
        sign = 1 << 8 * self.size - 1

        def fill(block: Block, offset: int, pick: Pick) -> None:
            kind = pick.index((5, 7, 8))
            if kind == 0:
                self.set(block, offset, pick.real(-1000, 1000))
                return
            word = pick.uniform(0, self._limits[0]) if kind == 1 else pick.choice(self._limits)
            block.data[offset : offset + self.size] = (word | sign * pick.chance(0.5)).to_bytes(self.size, "little")

        return [(0, fill)]

    def _custom(self, values: object) -> list[Step]:
        if isinstance(values, floats) and max(-values.low, values.high) < _FITS_ANY_FLOAT:
            return [(0, Number(self._codec, values))]
        if isinstance(values, int | float):
            return [(0, Number(Int(self.size, False).codec, self.to_word(values)))]
        return super()._custom(values)

    def plain(self, data: bytes) -> Plain:
        value = self._codec.unpack(data)[0]
        if not math.isfinite(value):
            return self._raw + data[::-1].hex()
        if self.size == 8:
            return repr(value)
        texts = (float(f"{value:.{digits}g}") for digits in (6, 7, 8, 9))
        return (
            repr(next((near for near in texts if abs(near) < 3.4028e38 and self._codec.pack(near) == data), value))
            + "f"
        )

    def parse(self, value: Plain) -> bytes:
        text = str(value)
        try:
            if text.startswith(self._raw):
                return int(text.removeprefix(self._raw), 16).to_bytes(self.size, "little")
            return self._codec.pack(float(text if text.endswith("inf") else text.removesuffix(self._suffix)))
        except (ValueError, OverflowError):
            raise self.misfit(value) from None

    def set_plain(self, block: Block, offset: int, value: Plain) -> None:
        block.data[offset : offset + self.size] = self.parse(value)


class Ieee(_Float[float]):
    """A Python float is rounded to the nearest on the way in, as C does."""

    def from_word(self, word: int) -> float:
        return self._codec.unpack((word & self.mask).to_bytes(self.size, "little"))[0]  # type: ignore[no-any-return]

    def to_word(self, value: Any) -> int:
        try:
            return int.from_bytes(self._codec.pack(value), "little")
        except (struct.error, OverflowError):
            raise self.misfit(value) from None


class Ee(_Float[EeFloat]):
    def from_word(self, word: int) -> EeFloat:
        return EeFloat.from_bits(word)

    def to_word(self, value: Any) -> int:
        try:
            return pattern(value)
        except (TypeError, ValueError, OverflowError):
            raise self.misfit(value) from None


u8, u16, u32, u64 = (Int(size, False) for size in (1, 2, 4, 8))
s8, s16, s32, s64 = (Int(size, True) for size in (1, 2, 4, 8))
# The limits: the largest number first, then zero, the smallest, one, and what lies beyond the numbers.
f32 = Ieee("f32", 4, (0x7F7FFFFF, 0, 1, 0x00800000, 0x3F800000, 0x7F800000, 0x7FC00000))
f64 = Ieee("f64", 8, ((0x7FF << 52) - 1, 0, 1, 1 << 52, 0x3FF << 52, 0x7FF << 52, 0xFFF << 51))
ee32 = Ee("ee32", 4, (0x7FFFFFFF, 0, 1, 0x00800000, 0x3F800000, 0x7F7FFFFF, 0x7F800000))


def float_bits(value: Plain) -> tuple[int, int] | None:
    """The pattern and the size in bytes of a plain value that is a float."""
    if not isinstance(value, str) or not re.fullmatch(r"f(32|64):[0-9a-f]+|-?\d[\d.e+-]*f?", value):
        return None
    type = f32 if value.startswith("f32") or (value.endswith("f") and not value.startswith("f64")) else f64
    return int.from_bytes(type.parse(value), "little"), type.size


def as_number(value: Plain) -> float | None:
    found = float_bits(value)
    if found is None:
        return value if isinstance(value, int) else None
    return (f32 if found[1] == 4 else f64).from_word(found[0])
