"""A number that computes as C's `float` does on a machine that follows IEEE 754."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from fractions import Fraction
from functools import partial

from .formulas import arithmetic_of
from .softfloat import EXPONENT, FRACTION, LARGEST, SIGN, WORD

QUIET = 0x0040_0000
"""The bit that tells a quiet NaN from a signalling one."""
DEFAULT_NAN = EXPONENT | QUIET

_SINGLE = struct.Struct("<f")
_DOUBLE_BITS = 53


class Float32:
    """An immutable IEEE single. Every result is rounded once, to the nearest, and ties go to the even.

    Python's own floats are doubles, so `a * b + c` of them keeps bits that a `float` in C loses. Plain numbers
    mix in, and are rounded to a single first. Nothing raises: a division by zero gives an infinity or a NaN.

    IEEE leaves the bits of a NaN open, and these are ARM's. An invalid operation gives 0x7FC00000. A NaN among the
    operands is passed on, made quiet: the first signalling one, or else the first.
    """

    __slots__ = ("bits",)
    bits: int
    """The number's 32-bit pattern."""

    def __init__(self, value: Float32 | float = 0) -> None:
        self.bits = _pattern(value)

    @staticmethod
    def from_bits(bits: int) -> Float32:
        """Returns the number that has this pattern."""
        number = object.__new__(Float32)
        number.bits = bits & WORD
        return number

    def __add__(self, other: Float32 | float) -> Float32:
        return _compute("add", self, other)

    def __radd__(self, other: float) -> Float32:
        return _compute("add", other, self)

    def __sub__(self, other: Float32 | float) -> Float32:
        return _compute("sub", self, other)

    def __rsub__(self, other: float) -> Float32:
        return _compute("sub", other, self)

    def __mul__(self, other: Float32 | float) -> Float32:
        return _compute("mul", self, other)

    def __rmul__(self, other: float) -> Float32:
        return _compute("mul", other, self)

    def __truediv__(self, other: Float32 | float) -> Float32:
        return _compute("div", self, other)

    def __rtruediv__(self, other: float) -> Float32:
        return _compute("div", other, self)

    def madd(self, a: Float32 | float, b: Float32 | float) -> Float32:
        """Returns `self + a * b` with one rounding, as `fmaf(a, b, self)` and AArch64's `fmadd` give it."""
        a, b = Float32(a), Float32(b)
        if arithmetic_of(self.bits, a.bits, b.bits):
            return _compute("fma", self, a, b)
        quiet_nan = _is_nan(self.bits) and self.bits & QUIET
        if quiet_nan and {abs(float(a)), abs(float(b))} == {0.0, math.inf}:
            return Float32.from_bits(DEFAULT_NAN)  # the invalid product comes before a quiet NaN
        return _compute("fma", self, a, b)

    def msub(self, a: Float32 | float, b: Float32 | float) -> Float32:
        """Returns `self - a * b` with one rounding, as AArch64's `fmsub` gives it."""
        return self.madd(-Float32(a), b)

    def sqrt(self) -> Float32:
        """Returns the square root, which for a number below zero is a NaN."""
        return _compute("sqrt", self)

    def rsqrt(self, other: Float32 | float) -> Float32:
        """Returns `self / sqrt(other)`, rounded after each of the two steps."""
        return self / Float32(other).sqrt()

    def max(self, other: Float32 | float) -> Float32:
        """Returns the greater number, as AArch64's `fmax` does: +0 is above -0, and a NaN is passed on."""
        return _compute("max", self, other)

    def min(self, other: Float32 | float) -> Float32:
        """Returns the lesser number, as AArch64's `fmin` does: -0 is below +0, and a NaN is passed on."""
        return _compute("min", self, other)

    def __neg__(self) -> Float32:
        return Float32.from_bits(self.bits ^ SIGN)

    def __abs__(self) -> Float32:
        return Float32.from_bits(self.bits & LARGEST)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Float32 | int | float):
            return NotImplemented
        return _compare("equal", self.bits, _pattern(other))

    def __ne__(self, other: object) -> bool:
        if not isinstance(other, Float32 | int | float):
            return NotImplemented
        return _compare("equal", self.bits, _pattern(other)) ^ True  # `not` would split a formula's path

    def __lt__(self, other: Float32 | float) -> bool:
        return _compare("less", self.bits, _pattern(other))

    def __le__(self, other: Float32 | float) -> bool:
        return _compare("less_equal", self.bits, _pattern(other))

    def __gt__(self, other: Float32 | float) -> bool:
        return _compare("less", _pattern(other), self.bits)

    def __ge__(self, other: Float32 | float) -> bool:
        return _compare("less_equal", _pattern(other), self.bits)

    def __hash__(self) -> int:
        if _is_nan(self.bits):
            return int(self.bits)
        return hash(float(self))

    def __bool__(self) -> bool:
        return bool(self.bits & LARGEST)

    def __int__(self) -> int:
        """Converts toward zero and saturates to a signed 32-bit integer, as ARM does. A NaN gives 0."""
        if _is_nan(self.bits):
            return 0
        return int(max(-SIGN, min(float(self), LARGEST)))

    def __float__(self) -> float:
        return _value(self.bits)

    def __repr__(self) -> str:
        return f"Float32({float(self):.9g})"


def _is_nan(bits: int) -> bool:
    return bool(bits & EXPONENT == EXPONENT and bits & FRACTION)


def _value(bits: int) -> float:
    value: float = _SINGLE.unpack(bits.to_bytes(4, "little"))[0]
    return value


def _compare(relation: str, a: int, b: int) -> bool:
    if (type(a) is not int or type(b) is not int) and (arithmetic := arithmetic_of(a, b)):
        return arithmetic.compare(relation, a, b)
    return _RELATIONS[relation](_value(a), _value(b))


def _pattern(value: Float32 | float) -> int:
    """Returns the bits of the single that is nearest to the value."""
    if isinstance(value, Float32):
        return value.bits
    if not isinstance(value, int | float):
        raise TypeError(f"a Float32 cannot be made of {value!r}")
    if type(value) is not float and (arithmetic := arithmetic_of(value)):
        return arithmetic.single(value)
    try:
        double = _odd_double(Fraction(value)) if isinstance(value, int) else value
        return int.from_bytes(_SINGLE.pack(double), "little")
    except OverflowError:
        return EXPONENT | SIGN if value < 0 else EXPONENT


def _odd_double(exact: Fraction) -> float:
    """Cuts a binary fraction to a double, and sets the last bit if anything was lost.

    Rounding that double to a single gives what rounding the exact value would. The nearest double would not do:
    it can lie exactly half way between two singles when the exact value does not.
    """
    size = abs(exact.numerator)
    excess = max(0, size.bit_length() - _DOUBLE_BITS)
    cut = size >> excess
    if cut << excess != size:
        cut |= 1
    double = math.ldexp(cut, excess - (exact.denominator.bit_length() - 1))
    return -double if exact < 0 else double


def _compute(operation: str, *operands: Float32 | float) -> Float32:
    """Works in doubles, and rounds. A double is wide enough that this is exact for +, -, *, / and the root."""
    patterns = [_pattern(operand) for operand in operands]
    if arithmetic := arithmetic_of(*patterns):
        return Float32.from_bits(arithmetic.compute(operation, *patterns))
    nans = [bits for bits in patterns if _is_nan(bits)]
    if nans:
        signalling = [bits for bits in nans if not bits & QUIET]
        return Float32.from_bits((signalling or nans)[0] | QUIET)
    result = _OPERATIONS[operation](*map(_value, patterns))
    if math.isnan(result):
        return Float32.from_bits(DEFAULT_NAN)
    return Float32(result)


def _with_sign(a: float) -> tuple[float, float]:
    """Returns a key that orders -0 below +0."""
    return a, math.copysign(1, a)


def _divide(a: float, b: float) -> float:
    if b == 0:  # Python would raise
        return a * math.copysign(math.inf, b)
    return a / b


def _root(a: float) -> float:
    if a < 0:  # Python would raise
        return math.nan
    return math.sqrt(a)


def _fused_multiply_add(total: float, a: float, b: float) -> float:
    product = a * b  # two mantissas of 24 bits fit a double, so this is exact
    nearest = total + product
    if nearest == 0 or not math.isfinite(nearest):
        return nearest
    return _odd_double(Fraction(total) + Fraction(product))


_OPERATIONS: dict[str, Callable[..., float]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": _divide,
    "sqrt": _root,
    "fma": _fused_multiply_add,
    "max": partial(max, key=_with_sign),
    "min": partial(min, key=_with_sign),
}
_RELATIONS: dict[str, Callable[[float, float], bool]] = {
    "less": operator.lt,
    "less_equal": operator.le,
    "equal": operator.eq,
}
