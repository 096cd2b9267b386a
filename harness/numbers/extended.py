"""The arithmetic of the x87, the float unit of x86 CPUs, on its 80-bit patterns.

A pattern has a sign, 15 bits of exponent and a mantissa of 64 bits whose leading 1 is stored. An operation returns its
result together with its *flags*, which are bits of the x87's status word. The rules are those of Intel's manual, with
every exception masked.
"""

from __future__ import annotations

import math
from typing import NamedTuple

Outcome = tuple[int, int]
"""A result and its flags."""

INVALID, DENORMAL, ZERO_DIVIDE, OVERFLOW, UNDERFLOW, INEXACT = 1, 2, 4, 8, 0x10, 0x20
ROUNDED_UP = 0x200
"""The result is further from zero than the exact value. The status word calls this flag C1."""

NEAREST, DOWN, UP, TOWARD_ZERO = range(4)
"""The roundings, by their numbers in the control word."""

SIGN = 1 << 79
LEADING = 1 << 63
MANTISSA = (1 << 64) - 1
INFINITY = 0x7FFF << 64 | LEADING
QUIET = 1 << 62
INDEFINITE = SIGN | INFINITY | QUIET
"""The NaN that an invalid operation gives."""
ONE = 0x3FFF << 64 | LEADING

_BIAS = 0x3FFF
_LAST_EXPONENT = 0x7FFF
_SPARE_BITS = 68
"""A quotient or a root is worked out to more bits than this, so that one more can stand for all the rest."""


class Format(NamedTuple):
    """What a value is rounded to."""

    precision: int
    """The bits of a mantissa, with its leading 1."""
    bias: int
    """The greatest exponent."""

    @property
    def width(self) -> int:
        """The bits that a single or a double has in memory."""
        return self.precision + self.bias.bit_length() + 1


SINGLE, DOUBLE, EXTENDED = Format(24, 0x7F), Format(53, 0x3FF), Format(64, _BIAS)


class Mode(NamedTuple):
    """What the control word says of arithmetic. A lower precision keeps the whole range of exponents."""

    precision: int = 64
    rounding: int = NEAREST


# Kinds of pattern.


def is_nan(a: int) -> bool:
    """Says whether a pattern is a NaN."""
    return a & ~SIGN > INFINITY


def is_infinite(a: int) -> bool:
    """Says whether a pattern is an infinity."""
    return a & ~SIGN == INFINITY


def is_zero(a: int) -> bool:
    """Says whether a pattern is a zero."""
    return not a & ~SIGN


def is_denormal(a: int) -> bool:
    """Says whether a pattern has the lowest exponent, and is no zero."""
    return 0 < a & ~SIGN <= MANTISSA


def is_unsupported(a: int) -> bool:
    """Says whether a pattern lacks its leading 1 without being a denormal. Only the 8087 and 80287 took those."""
    return not a & LEADING and a & ~SIGN > MANTISSA


def unpack(a: int) -> tuple[int, int]:
    """Returns a finite pattern as a signed integer, and the power of two that it is multiplied by."""
    exponent = ((a >> 64 & _LAST_EXPONENT) or 1) - _BIAS - 63
    return (-(a & MANTISSA) if a & SIGN else a & MANTISSA), exponent


def passed_nan(a: int, b: int = 0) -> Outcome | None:
    """Returns the outcome of any operation on these operands if one is no number, and otherwise None."""
    if is_unsupported(a) or is_unsupported(b):
        return INDEFINITE, INVALID
    if a & ~SIGN <= INFINITY and b & ~SIGN <= INFINITY:
        return None
    nans = [each for each in (a, b) if is_nan(each)]
    # The greater mantissa wins, so a quiet NaN wins over a signalling one. Between equals, the positive one does.
    winner = max(nans, key=lambda each: (each & MANTISSA, not each & SIGN))
    return winner | QUIET, 0 if all(each & QUIET for each in nans) else INVALID


def denormal_flag(a: int, b: int = 0) -> int:
    """Returns DENORMAL if either operand is one, and otherwise 0."""
    return DENORMAL if 0 < a & ~SIGN <= MANTISSA or 0 < b & ~SIGN <= MANTISSA else 0


# Rounding.


def _shifted(size: int, places: int, is_negative: bool, rounding: int) -> Outcome:
    """Returns a magnitude divided by a power of two, and rounded to an integer."""
    if places <= 0:
        return size << -places, 0
    kept = size >> places
    lost = size - (kept << places)
    if not lost:
        return kept, 0
    if rounding == NEAREST:
        half = 1 << places - 1
        goes_up = lost > half or (lost == half and kept & 1 == 1)
    else:
        goes_up = rounding == (DOWN if is_negative else UP)
    if goes_up:
        return kept + 1, INEXACT | ROUNDED_UP
    return kept, INEXACT


def _rounded(value: int, exponent: int, precision: int, bias: int, rounding: int) -> tuple[int, int, int]:
    """Rounds a value that is not 0. Returns the biased exponent, a mantissa of `precision` bits, and the flags."""
    size, is_negative = abs(value), value < 0
    length = size.bit_length()
    biased = exponent + length - 1 + bias
    mantissa, flags = _shifted(size, length - precision, is_negative, rounding)
    carry = mantissa >> precision
    if biased + carry > 2 * bias:
        if rounding in (NEAREST, DOWN if is_negative else UP):
            return 2 * bias + 1, 1 << precision - 1, OVERFLOW | INEXACT | ROUNDED_UP
        return 2 * bias, (1 << precision) - 1, OVERFLOW | INEXACT
    if biased + carry > 0:
        if biased > 0:
            return biased + carry, mantissa >> carry, flags
        return 1, mantissa >> carry, flags  # It is tiny only before rounding, which x86 takes for no underflow.
    mantissa, flags = _shifted(size, length - precision + min(1 - biased, precision + 2), is_negative, rounding)
    return mantissa >> precision - 1, mantissa, flags and flags | UNDERFLOW


def pack(value: int, exponent: int = 0, mode: Mode = Mode()) -> Outcome:  # noqa: B008
    """Returns `value * 2**exponent`, rounded. A value of 0 gives +0."""
    if not value:
        return 0, 0
    precision, rounding = mode
    biased, mantissa, flags = _rounded(value, exponent, precision, _BIAS, rounding)
    return (SIGN if value < 0 else 0) | biased << 64 | mantissa << 64 - precision, flags


def pack_quotient(numerator: int, denominator: int, exponent: int, mode: Mode) -> Outcome:
    """Returns `numerator / denominator * 2**exponent`, rounded."""
    places = max(0, _SPARE_BITS + denominator.bit_length() - numerator.bit_length())
    quotient, rest = divmod(abs(numerator) << places, abs(denominator))
    size = 2 * quotient + (rest != 0)
    return pack(-size if (numerator < 0) != (denominator < 0) else size, exponent - places - 1, mode)


# Conversions.


def widen(bits: int, format: Format) -> Outcome:
    """Returns the pattern of a single or a double, and DENORMAL if it was one. A signalling NaN stays one."""
    precision, bias = format
    places = precision - 1
    fraction = bits & (1 << places) - 1
    sign, biased = divmod(bits >> places, 2 * bias + 2)
    if biased > 2 * bias:
        return sign << 79 | INFINITY | fraction << 63 - places, 0
    if biased:
        return sign << 79 | biased - bias + _BIAS << 64 | LEADING | fraction << 63 - places, 0
    return sign << 79 | pack(fraction, 1 - bias - places)[0], DENORMAL if fraction else 0


def narrow(a: int, format: Format, rounding: int = NEAREST) -> Outcome:
    """Returns the bits of the single or the double that a store makes of a pattern."""
    precision, bias = format
    places = precision - 1
    a, flags = passed_nan(a) or (a, 0)
    if a & ~SIGN >= INFINITY:
        biased, mantissa = 2 * bias + 1, (a & MANTISSA) >> 63 - places
    elif is_zero(a):
        biased = mantissa = 0
    else:
        biased, mantissa, flags = _rounded(*unpack(a), precision, bias, rounding)
    return ((a >> 79) * (2 * bias + 2) + biased) << places | mantissa & (1 << places) - 1, flags


def nearest_integer(a: int, rounding: int) -> Outcome:
    """Returns the signed integer that a finite pattern is rounded to."""
    value, exponent = unpack(a)
    size, flags = _shifted(abs(value), min(-exponent, _SPARE_BITS), value < 0, rounding)
    return (-size if value < 0 else size), flags


def to_integer(a: int, bits: int, rounding: int) -> Outcome:
    """Returns the signed integer of so many bits that a store makes. What does not fit gives the most negative one."""
    limit = 1 << bits - 1
    if not (passed_nan(a) or is_infinite(a)):
        integer, flags = nearest_integer(a, rounding)
        if -limit <= integer < limit:
            return integer, flags
    return -limit, INVALID


# Operations.


def add(a: int, b: int, mode: Mode) -> Outcome:
    """Returns `a + b`."""
    if nan := passed_nan(a, b):
        return nan
    denormal = denormal_flag(a, b)
    if is_infinite(a) or is_infinite(b):
        if a ^ b == SIGN:
            return INDEFINITE, INVALID
        return (a if is_infinite(a) else b), denormal
    (x, x_exponent), (y, y_exponent) = unpack(a), unpack(b)
    exponent = min(x_exponent, y_exponent)
    total = (x << x_exponent - exponent) + (y << y_exponent - exponent)
    if not total:
        return (a | b if mode.rounding == DOWN else a & b) & SIGN, denormal
    result, flags = pack(total, exponent, mode)
    return result, flags | denormal


def subtract(a: int, b: int, mode: Mode) -> Outcome:
    """Returns `a - b`."""
    return add(a, b if is_nan(b) else b ^ SIGN, mode)


def multiply(a: int, b: int, mode: Mode) -> Outcome:
    """Returns `a * b`."""
    if nan := passed_nan(a, b):
        return nan
    sign, denormal = (a ^ b) & SIGN, denormal_flag(a, b)
    if is_infinite(a) or is_infinite(b):
        if is_zero(a) or is_zero(b):
            return INDEFINITE, INVALID
        return sign | INFINITY, denormal
    (x, x_exponent), (y, y_exponent) = unpack(a), unpack(b)
    result, flags = pack(x * y, x_exponent + y_exponent, mode)
    return sign | result, flags | denormal


def divide(a: int, b: int, mode: Mode) -> Outcome:
    """Returns `a / b`."""
    if nan := passed_nan(a, b):
        return nan
    sign, denormal = (a ^ b) & SIGN, denormal_flag(a, b)
    if (is_infinite(a) and is_infinite(b)) or (is_zero(a) and is_zero(b)):
        return INDEFINITE, INVALID
    if is_infinite(a):
        return sign | INFINITY, denormal
    if is_infinite(b):
        return sign, denormal
    if is_zero(b):
        return sign | INFINITY, ZERO_DIVIDE
    (x, x_exponent), (y, y_exponent) = unpack(a), unpack(b)
    result, flags = pack_quotient(x, y, x_exponent - y_exponent, mode)
    return sign | result, flags | denormal


def square_root(a: int, mode: Mode) -> Outcome:
    """Returns the square root."""
    if nan := passed_nan(a):
        return nan
    if is_zero(a) or a == INFINITY:
        return a, 0
    if a & SIGN:
        return INDEFINITE, INVALID
    value, exponent = unpack(a)
    places = 2 * _SPARE_BITS + exponent % 2
    root = math.isqrt(value << places)
    result, flags = pack(2 * root + (root * root != value << places), (exponent - places) // 2 - 1, mode)
    return result, flags | denormal_flag(a)


def compare(a: int, b: int) -> int | None:
    """Returns -1, 0 or 1 as `a` is below, equal to or above `b`; or None if either is no number."""
    if passed_nan(a, b):
        return None
    x, y = _rank(a), _rank(b)
    return (x > y) - (x < y)


def _rank(a: int) -> int:
    size = a & ~SIGN
    if LEADING <= size <= MANTISSA:  # A denormal with a leading 1 has the value that it would have one exponent up.
        size += 1 << 64
    return -size if a & SIGN else size


def round_to_integral(a: int, rounding: int) -> Outcome:
    """Returns the whole number that `frndint` gives."""
    if nan := passed_nan(a):
        return nan
    if is_infinite(a):
        return a, 0
    integer, flags = nearest_integer(a, rounding)
    return a & SIGN | pack(integer)[0], flags | denormal_flag(a)


def scale(a: int, b: int, rounding: int) -> Outcome:
    """Returns `a` times two to the whole part of `b`, as `fscale` does. The precision does not apply to it."""
    if nan := passed_nan(a, b):
        return nan
    denormal = denormal_flag(a, b)
    if is_infinite(b):
        is_invalid = is_infinite(a) if b & SIGN else is_zero(a)
        if is_invalid:
            return INDEFINITE, INVALID
        return a & SIGN | (0 if b & SIGN else INFINITY), denormal
    if is_infinite(a) or is_zero(a):
        return a, denormal
    value, exponent = unpack(a)
    result, flags = pack(value, exponent + nearest_integer(b, TOWARD_ZERO)[0], Mode(rounding=rounding))
    return result, flags | denormal


def extract(a: int) -> tuple[int, int, int]:
    """Returns the exponent and the mantissa that `fxtract` gives, and the flags."""
    if nan := passed_nan(a):
        return nan[0], *nan
    if is_zero(a):
        return SIGN | INFINITY, a, ZERO_DIVIDE
    if is_infinite(a):
        return INFINITY, a, 0
    value, exponent = unpack(a)
    places = value.bit_length() - 1
    return pack(exponent + places)[0], pack(value, -places)[0], denormal_flag(a)


def remainder(a: int, b: int, rounds_to_nearest: bool) -> tuple[int, int, int | None]:
    """Returns what `fprem` or `fprem1` gives: a remainder, the flags, and the size of the quotient.

    The quotient is None if the exponents are too far apart to finish in one step, so that the step must be repeated.
    """
    if nan := passed_nan(a, b):
        return *nan, 0
    if is_infinite(a) or is_zero(b):
        return INDEFINITE, INVALID, 0
    if is_infinite(b) or is_zero(a):
        return a, denormal_flag(a, b), 0
    (x, x_exponent), (y, y_exponent) = unpack(a & ~SIGN), unpack(b & ~SIGN)
    distance = x_exponent + x.bit_length() - y_exponent - y.bit_length()
    is_partial = distance >= 64
    if is_partial:  # A step takes between 32 and 63 bits.
        y_exponent += distance - (32 + distance % 32)
    exponent = min(x_exponent, y_exponent)
    divisor = y << y_exponent - exponent
    quotient, rest = divmod(x << x_exponent - exponent, divisor)
    if rounds_to_nearest and not is_partial and 2 * rest + quotient % 2 > divisor:
        quotient, rest = quotient + 1, rest - divisor
    return pack(rest, exponent)[0] ^ a & SIGN, denormal_flag(a, b), None if is_partial else quotient
