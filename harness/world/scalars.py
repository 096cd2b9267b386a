"""Integers, bit fields and floats."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar

from ..numbers import EeFloat, Float32
from ..numbers.ee import pattern
from ..numbers.x87 import X87Float
from ..support.errors import InputError
from .block import Block
from .fixed_array import Repeatable
from .generator import can_write_out
from .memory_format import DECLARED, MemoryFormat
from .pick import Pick
from .ranges import floats, ints
from .steps import DrawnNumber, Step
from .types import Bytes, Plain, Scalar
from .views import ArrayView, NumbersView

T = TypeVar("T")

_UNSIGNED_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}
_FITS_ANY_FLOAT = 1e38
_FITS_A_SINGLE = 3.4028e38
_FLOAT_KIND_TOTALS = (5, 7, 8)
"""Of eight floats with no range, five are everyday numbers, two are any finite pattern, and one is special."""
_TRAPPING_KIND_TOTALS = (29, 31, 32)
"""Where floats trap, nearly all are everyday numbers. A world with many of them would else seldom run to its end."""
_EVERYDAY = 1000
"""The largest magnitude of an everyday number."""


@lru_cache(maxsize=1024)
def _row_codec(prefix: str, count: int, code: str) -> struct.Struct:
    return struct.Struct(f"{prefix}{count}{code}")


class Int(Scalar[int], Repeatable[int]):
    """An integer of 1, 2, 4 or 8 bytes."""

    def __init__(self, size: int, is_signed: bool, format: MemoryFormat = DECLARED) -> None:
        super().__init__(f"{'s' if is_signed else 'u'}{8 * size}", size, format)
        self.kind = "long" if size == 8 else "int"
        self.low = -(1 << (8 * size - 1)) if is_signed else 0
        self.high = self.low + (1 << 8 * size) - 1
        self.code = _UNSIGNED_CODES[size].lower() if is_signed else _UNSIGNED_CODES[size]
        """Its letter in the `struct` module."""
        self._prefix = format.prefix
        self.codec = struct.Struct(format.prefix + self.code)
        self.unpack_from = self.codec.unpack_from
        self.pack_into = self.codec.pack_into

    def _make_variant(self, format: MemoryFormat) -> Int:
        return Int(self.size, self.low < 0, format)

    def get(self, block: Block, offset: int) -> int:
        return self.unpack_from(block.data, offset)[0]  # type: ignore[no-any-return]

    def set(self, block: Block, offset: int, value: Any) -> None:
        try:
            self.pack_into(block.data, offset, value)
        except struct.error:
            raise self.misfit(value) from None

    def get_many(self, block: Block, offset: int, count: int) -> list[int]:
        return list(_row_codec(self._prefix, count, self.code).unpack_from(block.data, offset))

    def set_many(self, block: Block, offset: int, values: Sequence[Any]) -> None:
        try:
            _row_codec(self._prefix, len(values), self.code).pack_into(block.data, offset, *values)
        except struct.error:
            super().set_many(block, offset, values)  # It finds the value to blame.

    def row_view(self, block: Block, offset: int, length: int) -> ArrayView[int]:
        if self.size == 1 or self.format.is_host_order:
            return NumbersView(block, offset, self, length, self.code)
        return super().row_view(block, offset, length)

    def row_codec(self, length: int) -> struct.Struct:
        return _row_codec(self._prefix, length, self.code)

    def from_word(self, word: int) -> int:
        return ((word - self.low) & self.mask) + self.low

    def to_word(self, value: Any) -> int:
        if not (isinstance(value, int) and self.low <= value <= self.high):
            raise self.misfit(value)
        return int(value)

    def _default(self) -> list[Step]:
        return self._custom(ints(self.low, self.high))

    def _custom(self, values: object) -> list[Step]:
        [step] = super()._custom(values)
        if can_write_out(values, self.low, self.high):
            step = step._replace(drawn=DrawnNumber(self.codec, values))
        return [step]

    def plain(self, data: bytes) -> Plain:
        return self.unpack_from(data)[0]

    def set_plain(self, block: Block, offset: int, value: Plain) -> None:
        """JSON has no hexadecimal, so that may be written as a string."""
        if isinstance(value, str) and re.fullmatch(r"-?0[xX][0-9a-fA-F]{1,16}", value):
            value = int(value, 16)
        self.set(block, offset, value)


class bits(Repeatable[int]):
    """A bit field: `count` bits, from bit `first` of the bytes at the field's offset. Neighbours may share the bytes.

    Bits are counted in the order in which a C compiler hands them out. On a little-endian machine, bit 0 is the lowest
    bit of the first byte. On a big-endian machine, it is the highest.
    """

    def __init__(self, first: int, count: int = 1, *, signed: bool = False, format: MemoryFormat = DECLARED) -> None:
        if first < 0 or not 0 < count <= 64:
            raise InputError(f"bits({first}, {count}) is not a bit field")
        noun = "bit" if count == 1 else "bits"
        name = f"{count} signed {noun}" if signed else f"{count} {noun}"
        super().__init__(name, (first + count + 7) // 8, format)
        self.first = first
        self.count = count
        self.low = -(1 << (count - 1)) if signed else 0
        self.high = self.low + (1 << count) - 1
        self.shift = first if format.byte_order == "little" else 8 * self.size - first - count
        """Where its lowest bit is, when its bytes are read as one integer in the machine's byte order."""
        self._ones = (1 << count) - 1

    def _make_variant(self, format: MemoryFormat) -> bits:
        return bits(self.first, self.count, signed=self.low < 0, format=format)

    @cached_property
    def mask(self) -> int:
        return int.from_bytes(self._bytes_of(self._ones), "little")

    def _bytes_of(self, value: int) -> bytes:
        return ((value & self._ones) << self.shift).to_bytes(self.size, self.format.byte_order)

    def plain(self, data: Bytes) -> int:
        unsigned = int.from_bytes(data, self.format.byte_order) >> self.shift
        return ((unsigned - self.low) & self._ones) + self.low

    def get(self, block: Block, offset: int) -> int:
        return self.plain(block.data[offset : offset + self.size])

    def set(self, block: Block, offset: int, value: Any) -> None:
        if not (isinstance(value, int) and self.low <= value <= self.high):
            raise self.misfit(value)
        if self.size == 1:  # Most bit fields lie within a byte, and this way is quicker.
            block.data[offset] = (block.data[offset] & ~self.mask) | ((value << self.shift) & self.mask)
        else:
            self.set_declared(block, offset, self._bytes_of(value))

    def set_plain(self, block: Block, offset: int, value: Plain) -> None:
        self.set(block, offset, value)

    def reordered(self, data: bytes) -> bytes:
        return self._bytes_of(int.from_bytes(data, "little") >> self.first)

    def _default(self) -> list[Step]:
        return self._custom(ints(self.low, self.high))


class Float(Scalar[T], Repeatable[T]):
    """A float of 4 or 8 bytes.

    In files it is a string: "1.5f" for a single, "1.5" for a double, or "f32:7fc00001" if no decimal gives its bits.
    `specials` are the words that a field with no range favours. The first of them is the largest number.
    """

    def __init__(
        self,
        name: str,
        size: int,
        specials: tuple[int, ...],
        format: MemoryFormat = DECLARED,
        high_word_first: bool = False,
    ) -> None:
        super().__init__(name, size, format)
        self.kind = "float" if size == 4 else "double"
        self.specials = specials
        self._code = "f" if size == 4 else "d"
        self._little_endian = struct.Struct("<" + self._code)
        self._suffix = "f" if size == 4 else ""
        self._raw_prefix = f"f{8 * size}:"
        self._high_word_first = high_word_first
        self.swaps_words = size == 8 and format.byte_order == "little" and (high_word_first or format.swaps_doubles)

    def _make_variant(self, format: MemoryFormat) -> Float[T]:
        return type(self)(self.name, self.size, self.specials, format, self._high_word_first)

    def word_in(self, data: Bytes) -> int:
        if self.swaps_words:
            data = bytes(data[4:]) + bytes(data[:4])
        return int.from_bytes(data, self.format.byte_order)

    def bytes_of(self, word: int) -> bytes:
        data = (word & self.mask).to_bytes(self.size, self.format.byte_order)
        if self.swaps_words:
            return data[4:] + data[:4]
        return data

    def _ieee_value(self, word: int) -> float:
        value: float = self._little_endian.unpack((word & self.mask).to_bytes(self.size, "little"))[0]
        return value

    def _ieee_word(self, value: float) -> int:
        return int.from_bytes(self._little_endian.pack(value), "little")

    @cached_property
    def usual_sizes(self) -> range:
        """The finite patterns without a sign that a field with no range takes, beside its `usual_specials`."""
        least_normal = 1 << (23 if self.size == 4 else 52)
        return range(least_normal if self.format.floats_trap else 0, self.specials[0] + 1)

    @cached_property
    def usual_specials(self) -> tuple[int, ...]:
        """The `specials` that a field with no range takes on this machine."""
        if not self.format.floats_trap:
            return self.specials
        infinity = self.usual_sizes.stop
        return tuple(word for word in self.specials if word in (0, infinity) or word in self.usual_sizes)

    def _default(self) -> list[Step]:
        sign_bit = 1 << (8 * self.size - 1)
        totals = _TRAPPING_KIND_TOTALS if self.format.floats_trap else _FLOAT_KIND_TOTALS
        least, largest, specials = self.usual_sizes[0], self.usual_sizes[-1], self.usual_specials

        def fill(block: Block, offset: int, pick: Pick) -> None:
            kind = pick.index(totals)
            if kind == 0:
                self.set(block, offset, pick.real(-_EVERYDAY, _EVERYDAY))
                return
            word = pick.uniform(least, largest) if kind == 1 else pick.choice(specials)
            if pick.chance(0.5):
                word |= sign_bit
            block.data[offset : offset + self.size] = self.bytes_of(word)

        return [Step(0, fill)]

    def _custom(self, values: object) -> list[Step]:
        [step] = super()._custom(values)
        if self.swaps_words:  # No codec stores these.
            return [step]
        if isinstance(values, floats) and max(-values.low, values.high) < _FITS_ANY_FLOAT:
            step = step._replace(drawn=DrawnNumber(struct.Struct(self.format.prefix + self._code), values))
        elif isinstance(values, int | float):
            step = step._replace(drawn=DrawnNumber(Int(self.size, False, self.format).codec, self.to_word(values)))
        return [step]

    def plain(self, data: bytes) -> Plain:
        word = self.word_in(data)
        value = self._ieee_value(word)
        if not math.isfinite(value):
            return f"{self._raw_prefix}{word:0{2 * self.size}x}"
        if self.size == 8:
            return repr(value)
        for digits in (6, 7, 8, 9):  # The shortest decimal that gives these bits is the easiest to read.
            rounded = float(f"{value:.{digits}g}")
            if abs(rounded) < _FITS_A_SINGLE and self._ieee_word(rounded) == word:
                return f"{rounded!r}f"
        return f"{value!r}f"

    def parse(self, value: Plain) -> int:
        """Return the word of a value as a file holds it."""
        text = str(value)
        try:
            if text.startswith(self._raw_prefix):
                word = int(text.removeprefix(self._raw_prefix), 16)
            else:
                word = self._ieee_word(float(text if text.endswith("inf") else text.removesuffix(self._suffix)))
        except (ValueError, OverflowError):
            raise self.misfit(value) from None
        if not 0 <= word <= self.mask:
            raise self.misfit(value)
        return word

    def set_plain(self, block: Block, offset: int, value: Plain) -> None:
        block.data[offset : offset + self.size] = self.bytes_of(self.parse(value))


class Ieee(Float[float]):
    """An IEEE float, which a port sees as a Python float. One that it stores is rounded to the nearest, as in C."""

    def from_word(self, word: int) -> float:
        return self._ieee_value(word)

    def to_word(self, value: Any) -> int:
        if self.size == 4 and isinstance(value, Float32):  # Going through a double could change a NaN's bits.
            return value.bits
        if self.size == 4 and isinstance(value, X87Float):  # Going through a double would round it twice.
            return value.single().bits
        try:
            return self._ieee_word(value)
        except (struct.error, OverflowError):
            raise self.misfit(value) from None


class Ee(Float[EeFloat]):
    """A float of the PS2's Emotion Engine, which a port sees as an `EeFloat`."""

    def from_word(self, word: int) -> EeFloat:
        return EeFloat.from_bits(word)

    def to_word(self, value: Any) -> int:
        try:
            return pattern(value)
        except (TypeError, ValueError, OverflowError):
            raise self.misfit(value) from None


u8, u16, u32, u64 = (Int(size, False) for size in (1, 2, 4, 8))
s8, s16, s32, s64 = (Int(size, True) for size in (1, 2, 4, 8))
# The special words are the largest number, zero, the smallest subnormal and normal numbers, one, infinity and a NaN.
# The PS2 has neither of the last two, so it gets the numbers on either side of where IEEE's end.
f32 = Ieee("f32", 4, (0x7F7FFFFF, 0, 1, 0x00800000, 0x3F800000, 0x7F800000, 0x7FC00000))
_SPECIAL_DOUBLES = ((0x7FF << 52) - 1, 0, 1, 1 << 52, 0x3FF << 52, 0x7FF << 52, 0xFFF << 51)
f64 = Ieee("f64", 8, _SPECIAL_DOUBLES)
f64_high_first = Ieee("f64", 8, _SPECIAL_DOUBLES, high_word_first=True)
"""A double whose high word comes first in memory, as agbcc stores it, whatever the game's convention."""
ee32 = Ee("ee32", 4, (0x7FFFFFFF, 0, 1, 0x00800000, 0x3F800000, 0x7F7FFFFF, 0x7F800000))


class FloatBits(NamedTuple):
    """A float's bit pattern, and its size in bytes."""

    word: int
    size: int


def float_bits(value: Plain) -> FloatBits | None:
    """Return the bits of a value as a file holds it, if that value is a float."""
    if not isinstance(value, str) or not re.fullmatch(r"f(32|64):[0-9a-f]+|-?\d[\d.e+-]*f?", value):
        return None
    if value.startswith("f64:"):
        return FloatBits(f64.parse(value), f64.size)
    if value.startswith("f32:") or value.endswith("f"):
        return FloatBits(f32.parse(value), f32.size)
    return FloatBits(f64.parse(value), f64.size)


def as_number(value: Plain) -> float | None:
    """Return a value as a file holds it as a Python number, if it is an integer or a float."""
    if isinstance(value, int):
        return value
    found = float_bits(value)
    if found is None:
        return None
    type = f32 if found.size == f32.size else f64
    return type.from_word(found.word)
