"""Numbers that compute as the x87 does, which is the float unit of 32-bit x86 programs."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import ClassVar, Self

from . import extended, transcendental
from .extended import NEAREST, SIGN, TOWARD_ZERO, Mode, Outcome
from .ieee import Float32

_DOUBLE = struct.Struct("<d")


class X87Float:
    """An immutable number in a register of the x87. It has 80 bits, and each result is rounded to the nearest.

    The game's control word chooses the *precision* of sums, products, quotients and roots. So use one of the three
    subclasses, which differ only in that. To make one, as to load a register, rounds nothing. Plain numbers and
    `Float32` mix in, and a result has the class of the left operand.

    Nothing raises. A division by zero gives an infinity, and an invalid operation the x87's own NaN, which is negative.
    """

    __slots__ = ("bits",)
    bits: int
    """The number's 80-bit pattern."""
    PRECISION: ClassVar[int] = 64
    """The bits of a result's mantissa."""

    def __init__(self, value: Operand = 0) -> None:
        self.bits = pattern(value)

    @classmethod
    def from_bits(cls, bits: int) -> Self:
        """Returns the number that has this pattern."""
        number = object.__new__(cls)
        number.bits = bits.__index__() % (2 * SIGN)
        return number

    def _with(self, operation: Callable[[int, int, Mode], Outcome], a: Operand, b: Operand) -> Self:
        return self.from_bits(operation(pattern(a), pattern(b), Mode(self.PRECISION))[0])

    def __add__(self, other: Operand) -> Self:
        return self._with(extended.add, self, other)

    def __radd__(self, other: float) -> Self:
        return self._with(extended.add, other, self)

    def __sub__(self, other: Operand) -> Self:
        return self._with(extended.subtract, self, other)

    def __rsub__(self, other: float) -> Self:
        return self._with(extended.subtract, other, self)

    def __mul__(self, other: Operand) -> Self:
        return self._with(extended.multiply, self, other)

    def __rmul__(self, other: float) -> Self:
        return self._with(extended.multiply, other, self)

    def __truediv__(self, other: Operand) -> Self:
        return self._with(extended.divide, self, other)

    def __rtruediv__(self, other: float) -> Self:
        return self._with(extended.divide, other, self)

    def __neg__(self) -> Self:
        return self.from_bits(self.bits ^ SIGN)

    def __abs__(self) -> Self:
        return self.from_bits(self.bits & ~SIGN)

    def sqrt(self) -> Self:
        """Returns the square root, as `fsqrt` does."""
        return self.from_bits(extended.square_root(self.bits, Mode(self.PRECISION))[0])

    # The precision does not apply to the rest of the functions.

    def _of_angle(self, function: Callable[[int, int], Outcome]) -> Self:
        return self if transcendental.is_too_large(self.bits) else self.from_bits(function(self.bits, NEAREST)[0])

    def sin(self) -> Self:
        """Returns the sine, as `fsin` does. From 2 to the 63 on, that is the angle itself."""
        return self._of_angle(transcendental.sine)

    def cos(self) -> Self:
        """Returns the cosine, as `fcos` does."""
        return self._of_angle(transcendental.cosine)

    def tan(self) -> Self:
        """Returns the tangent, as `fptan` does."""
        return self._of_angle(transcendental.tangent)

    def atan2(self, x: Operand) -> Self:
        """Returns C's `atan2(self, x)`, as `fpatan` does."""
        return self.from_bits(transcendental.arctangent(self.bits, pattern(x), NEAREST)[0])

    def log2(self, factor: Operand = 1) -> Self:
        """Returns `factor` times the logarithm to base 2, with one rounding, as `fyl2x` does."""
        return self.from_bits(transcendental.times_logarithm(pattern(factor), self.bits, NEAREST)[0])

    def exp2m1(self) -> Self:
        """Returns `2 ** self - 1` for a number from -1 to 1, as `f2xm1` does."""
        return self.from_bits(transcendental.power_of_two_minus_one(self.bits, NEAREST)[0])

    def scale(self, exponent: Operand) -> Self:
        """Returns the number times two to the whole part of `exponent`, as `fscale` does."""
        return self.from_bits(extended.scale(self.bits, pattern(exponent), NEAREST)[0])

    def fmod(self, divisor: Operand) -> Self:
        """Returns C's `fmod(self, divisor)`, as a loop of `fprem` does."""
        bits, quotient = self.bits, None
        while quotient is None:
            bits, _, quotient = extended.remainder(bits, pattern(divisor), rounds_to_nearest=False)
        return self.from_bits(bits)

    def rint(self) -> Self:
        """Returns the nearest whole number, as `frndint` does."""
        return self.from_bits(extended.round_to_integral(self.bits, NEAREST)[0])

    # Stores.

    def single(self) -> Float32:
        """Returns what a store to a `float` leaves."""
        return Float32.from_bits(extended.narrow(self.bits, extended.SINGLE)[0])

    def __float__(self) -> float:
        """Returns what a store to a `double` leaves."""
        value: float = _DOUBLE.unpack(extended.narrow(self.bits, extended.DOUBLE)[0].to_bytes(8, "little"))[0]
        return value

    def to_int(self, bits: int = 32, truncates: bool = True) -> int:
        """Returns what a store to an integer of 16, 32 or 64 bits leaves. What does not fit gives the most negative."""
        return extended.to_integer(self.bits, bits, TOWARD_ZERO if truncates else NEAREST)[0]

    def __int__(self) -> int:
        """Converts toward zero to 64 bits, as MSVC's `_ftol` does. A cast to `int` is `s32` of that."""
        return self.to_int(64)

    # Comparisons. A NaN is unequal to everything, and neither below nor above it.

    def _order(self, other: Operand) -> int | None:
        return extended.compare(self.bits, pattern(other))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, X87Float | Float32 | int | float):
            return NotImplemented
        return self._order(other) == 0

    def __lt__(self, other: Operand) -> bool:
        return self._order(other) == -1

    def __le__(self, other: Operand) -> bool:
        return self._order(other) in (-1, 0)

    def __gt__(self, other: Operand) -> bool:
        return self._order(other) == 1

    def __ge__(self, other: Operand) -> bool:
        return self._order(other) in (0, 1)

    def __hash__(self) -> int:
        return self.bits if extended.is_nan(self.bits) else hash(float(self))

    def __bool__(self) -> bool:
        return not extended.is_zero(self.bits)

    def __repr__(self) -> str:
        if pattern(float(self)) == self.bits and not extended.is_nan(self.bits):
            return f"{type(self).__name__}({float(self)!r})"
        return f"{type(self).__name__}.from_bits({self.bits:#022x})"


class X87Single(X87Float):
    """Computes with 24 bits, as under the control word 0x7F that Direct3D sets. Its exponents still have 15 bits."""

    __slots__ = ()
    PRECISION = 24


class X87Double(X87Float):
    """Computes with 53 bits, as under the control word 0x27F with which Windows starts a program."""

    __slots__ = ()
    PRECISION = 53


class X87Extended(X87Float):
    """Computes with 64 bits, as under the control word 0x37F of Linux, MinGW and Borland."""

    __slots__ = ()


Operand = X87Float | Float32 | float


def pattern(value: Operand) -> int:
    """Returns the 80 bits that loading a value gives."""
    if isinstance(value, X87Float):
        return value.bits
    # The conversions to plain numbers also tell the solver that the result holds only for these values.
    if isinstance(value, Float32):
        bits, _ = extended.widen(value.bits.__index__(), extended.SINGLE)
    elif isinstance(value, int):
        bits, _ = extended.pack(value.__index__())
    elif isinstance(value, float):
        bits, _ = extended.widen(int.from_bytes(_DOUBLE.pack(value.__float__()), "little"), extended.DOUBLE)
    else:
        raise TypeError(f"a number of the x87 cannot be made of {value!r}")
    return (extended.passed_nan(bits) or (bits,))[0]
