"""The float arithmetic of the GameCube's Gekko and the Wii's Broadway, defined on bit patterns.

A float register always holds a double, even if its value is a single's. So each operation here takes and gives the
64 bits of doubles. It also gives *flags*, which are the bits that it raises in FPSCR, the float unit's status register.
The *mode* is the lowest byte of that register.

The rules are PowerPC's. Where Gekko has its own, they are those that the Dolphin project has measured on consoles.
"""

from __future__ import annotations

from typing import NamedTuple

SIGN = 1 << 63
INFINITY = 0x7FF << 52
FRACTION_BITS = 52
FRACTION = (1 << FRACTION_BITS) - 1
BIAS = 1023
QUIET = 1 << 51
DEFAULT_NAN = INFINITY | QUIET
BEYOND_SINGLE = (1 << 29) - 1
"""The bits of a double's fraction that a single lacks."""

# The flags.
OVERFLOW, UNDERFLOW, ZERO_DIVIDE, EVER_INEXACT = 1 << 28, 1 << 27, 1 << 26, 1 << 25
SIGNALLING, INFINITIES_CANCEL, INFINITIES_DIVIDED, ZEROS_DIVIDED = 1 << 24, 1 << 23, 1 << 22, 1 << 21
INFINITY_TIMES_ZERO, BAD_COMPARISON, BAD_ROOT, BAD_CONVERSION = 1 << 20, 1 << 19, 1 << 9, 1 << 8
ROUNDED_UP, INEXACT = 1 << 18, 1 << 17

# The mode.
NEAREST, TOWARD_ZERO, UP, DOWN = range(4)
ROUNDING = 3
FLUSHES = 1 << 2
"""Makes zero of any result that would be denormal before it is rounded. Denormal operands keep their values."""
TRAPS_OVERFLOW, TRAPS_UNDERFLOW = 1 << 6, 1 << 5
USUAL_MODE = FLUSHES | NEAREST
"""The mode that Nintendo's SDK sets as a game starts."""

Outcome = tuple[int, int]
"""The bits of a result, and its flags."""

_SINGLE_SIGN = 1 << 31
_SINGLE_FRACTION_BITS = 23
_SINGLE_INFINITY = 0xFF << _SINGLE_FRACTION_BITS
_REBIAS = BIAS - 127
DENORMAL_SINGLES = range(_REBIAS - 22, _REBIAS + 1)
"""The biased exponents of the doubles that a single holds only as a denormal."""
_MULTIPLIER_BITS = 25
INTEGER_RESULT = 0xFFF8 << 48
"""What a conversion to an integer leaves in the upper half of its register."""


class Precision(NamedTuple):
    """What a result is rounded to."""

    bits: int
    greatest_exponent: int
    wrap: int
    """How far the exponent of a result that is out of range is moved, if the mode enables that exception."""


SINGLE, DOUBLE = Precision(24, 127, 192), Precision(53, BIAS, 1536)


class Exact(NamedTuple):
    """A finite number of any precision, whose magnitude is `mantissa * 2**exponent`."""

    sign: int
    mantissa: int
    exponent: int


def is_nan(bits: int) -> bool:
    """Says whether a double is a NaN."""
    return bits & ~SIGN > INFINITY


def is_signalling(bits: int) -> bool:
    """Says whether a double is a NaN that makes an operation invalid."""
    return is_nan(bits) and not bits & QUIET


def _is_infinite(bits: int) -> bool:
    return bits & ~SIGN == INFINITY


def _is_zero(bits: int) -> bool:
    return not bits & ~SIGN


def unpack(bits: int) -> Exact:
    """Returns the value of a finite double. Unless that is zero, its mantissa has 53 bits."""
    biased = (bits & INFINITY) >> FRACTION_BITS
    if biased:
        return Exact(bits & SIGN, bits & FRACTION | FRACTION + 1, biased - BIAS - FRACTION_BITS)
    shift = DOUBLE.bits - (bits & FRACTION).bit_length()
    return Exact(bits & SIGN, (bits & FRACTION) << shift, 1 - BIAS - FRACTION_BITS - shift)


def pack(sign: int, mantissa: int, exponent: int) -> int:
    """Returns the double that is exactly `mantissa * 2**exponent`. There must be one."""
    if not mantissa:
        return sign
    unit = max(exponent + mantissa.bit_length() - DOUBLE.bits, 1 - BIAS - FRACTION_BITS)
    scaled = mantissa << exponent - unit if exponent >= unit else mantissa >> unit - exponent
    return sign | (unit + BIAS + FRACTION_BITS - 1 << FRACTION_BITS) + scaled  # The leading 1 adds to the exponent.


# Rounding.


def _cut(sign: int, mantissa: int, places: int, rounding: int) -> Outcome:
    """Drops the lowest bits of a mantissa, and rounds what is left."""
    if places <= 0:
        return mantissa << -places, 0
    kept, lost = divmod(mantissa, 1 << places)
    if not lost:
        return kept, 0
    if rounding == NEAREST:
        goes_up = lost + (kept & 1) > 1 << places - 1
    else:
        goes_up = rounding == (DOWN if sign else UP)
    return kept + goes_up, INEXACT | EVER_INEXACT | ROUNDED_UP * goes_up


def _rounded(number: Exact, precision: Precision, mode: int) -> Outcome:
    sign, mantissa, exponent = number
    if not mantissa:
        return sign, 0
    least_exponent = 1 - precision.greatest_exponent
    top = exponent + mantissa.bit_length() - 1
    is_tiny = top < least_exponent
    if is_tiny and mode & TRAPS_UNDERFLOW:
        return _wrapped(number, precision, mode, UNDERFLOW)
    if is_tiny and mode & FLUSHES:
        return sign, UNDERFLOW | INEXACT | EVER_INEXACT
    unit = max(top, least_exponent) - precision.bits + 1
    kept, flags = _cut(sign, mantissa, unit - exponent, mode & ROUNDING)
    if unit + kept.bit_length() - 1 <= precision.greatest_exponent:
        return pack(sign, kept, unit), flags | (UNDERFLOW if is_tiny and flags else 0)
    if mode & TRAPS_OVERFLOW:
        return _wrapped(number, precision, mode, OVERFLOW)
    flags |= OVERFLOW | INEXACT | EVER_INEXACT
    if mode & ROUNDING in (NEAREST, DOWN if sign else UP):
        return sign | INFINITY, flags
    return sign | largest(precision), flags


def _wrapped(number: Exact, precision: Precision, mode: int, flag: int) -> Outcome:
    """Returns what PowerPC leaves for a handler of overflow or underflow: the result, with its exponent moved."""
    moved = number._replace(exponent=number.exponent + (precision.wrap if flag == UNDERFLOW else -precision.wrap))
    bits, flags = _rounded(moved, precision, mode & ROUNDING)
    return bits, flags | flag


def largest(precision: Precision) -> int:
    """Returns the largest finite number of a precision, as a double."""
    return pack(0, (1 << precision.bits) - 1, precision.greatest_exponent - precision.bits + 1)


def passed_on(operands: tuple[int, ...], precision: Precision) -> Outcome | None:
    """Returns the first NaN among the operands, made quiet, or None if there is none."""
    nans = [bits for bits in operands if bits & ~SIGN > INFINITY]
    if not nans:
        return None
    bits = nans[0] & ~BEYOND_SINGLE if precision is SINGLE else nans[0]
    return bits | QUIET, SIGNALLING if any(map(is_signalling, nans)) else 0


# Arithmetic. The operands are named as the instructions name them.


def _product(a: int, c: int, precision: Precision) -> Exact:
    """Multiplies two finite doubles. For a single result, Gekko first rounds `c` to 25 bits, with ties going up."""
    first, second = unpack(a), unpack(c)
    multiplier = second.mantissa
    if precision is SINGLE:
        unit = 1 << DOUBLE.bits - _MULTIPLIER_BITS
        multiplier = multiplier + unit // 2 & -unit
    return Exact(first.sign ^ second.sign, first.mantissa * multiplier, first.exponent + second.exponent)


def _sum(first: Exact, second: Exact, mode: int) -> Exact:
    exponent = min(first.exponent, second.exponent)
    total = sum(
        (-each.mantissa if each.sign else each.mantissa) << each.exponent - exponent for each in (first, second)
    )
    if total:
        return Exact(SIGN if total < 0 else 0, abs(total), exponent)
    return Exact(first.sign | second.sign if mode & ROUNDING == DOWN else first.sign & second.sign, 0, 0)


def _infinite_sum(a: int, b: int) -> Outcome:
    if _is_infinite(a) and a == b ^ SIGN:
        return DEFAULT_NAN, INFINITIES_CANCEL
    return a if _is_infinite(a) else b, 0


def _infinite_product(a: int, c: int) -> Outcome:
    if _is_zero(a) or _is_zero(c):
        return DEFAULT_NAN, INFINITY_TIMES_ZERO
    return (a ^ c) & SIGN | INFINITY, 0


def _negated(bits: int) -> int:
    """Turns the sign of anything but a NaN."""
    return bits if is_nan(bits) else bits ^ SIGN


def add(precision: Precision, mode: int, a: int, b: int) -> Outcome:
    """Returns `a + b`."""
    if nan := passed_on((a, b), precision):
        return nan
    if _is_infinite(a) or _is_infinite(b):
        return _infinite_sum(a, b)
    return _rounded(_sum(unpack(a), unpack(b), mode), precision, mode)


def sub(precision: Precision, mode: int, a: int, b: int) -> Outcome:
    """Returns `a - b`."""
    return add(precision, mode, a, _negated(b))


def mul(precision: Precision, mode: int, a: int, c: int) -> Outcome:
    """Returns `a * c`."""
    if nan := passed_on((a, c), precision):
        return nan
    if _is_infinite(a) or _is_infinite(c):
        return _infinite_product(a, c)
    return _rounded(_product(a, c, precision), precision, mode)


def div(precision: Precision, mode: int, a: int, b: int) -> Outcome:
    """Returns `a / b`."""
    if nan := passed_on((a, b), precision):
        return nan
    sign = (a ^ b) & SIGN
    if _is_infinite(a):
        return (DEFAULT_NAN, INFINITIES_DIVIDED) if _is_infinite(b) else (sign | INFINITY, 0)
    if _is_zero(b):
        return (DEFAULT_NAN, ZEROS_DIVIDED) if _is_zero(a) else (sign | INFINITY, ZERO_DIVIDE)
    if _is_infinite(b):
        return sign, 0
    top, bottom = unpack(a), unpack(b)
    places = DOUBLE.bits + 3
    quotient, rest = divmod(top.mantissa << places, bottom.mantissa)
    # One more bit, far below those that are kept, stands for whatever is left over.
    return _rounded(
        Exact(sign, 2 * quotient + bool(rest), top.exponent - bottom.exponent - places - 1), precision, mode
    )


def madd(precision: Precision, mode: int, a: int, c: int, b: int) -> Outcome:
    """Returns `a * c + b`, rounded once."""
    if nan := passed_on((a, b, c), precision):
        return nan
    if _is_infinite(a) or _is_infinite(c):
        product, flags = _infinite_product(a, c)
        return (product, flags) if flags else _infinite_sum(product, b)
    if _is_infinite(b):
        return b, 0
    return _rounded(_sum(_product(a, c, precision), unpack(b), mode), precision, mode)


def msub(precision: Precision, mode: int, a: int, c: int, b: int) -> Outcome:
    """Returns `a * c - b`, rounded once."""
    return madd(precision, mode, a, c, _negated(b))


def nmadd(precision: Precision, mode: int, a: int, c: int, b: int) -> Outcome:
    """Returns `-(a * c + b)`. The sign is turned after rounding."""
    bits, flags = madd(precision, mode, a, c, b)
    return _negated(bits), flags


def nmsub(precision: Precision, mode: int, a: int, c: int, b: int) -> Outcome:
    """Returns `-(a * c - b)`. The sign is turned after rounding."""
    return nmadd(precision, mode, a, c, _negated(b))


def round_to(precision: Precision, mode: int, b: int) -> Outcome:
    """Rounds a double to a precision."""
    if _is_infinite(b):
        return b, 0
    return passed_on((b,), precision) or _rounded(unpack(b), precision, mode)


def to_integer(rounding: int, b: int) -> Outcome:
    """Converts to a signed integer of 32 bits, which saturates. It is the low half of the result."""
    least = 1 << 31
    if is_nan(b):
        return INTEGER_RESULT | least, BAD_CONVERSION | SIGNALLING * is_signalling(b)
    sign, mantissa, exponent = unpack(b)
    size, flags = _cut(sign, mantissa, -exponent, rounding)
    limit = least if sign else least - 1
    if size > limit:
        return INTEGER_RESULT | limit, BAD_CONVERSION
    if sign and not size:
        return INTEGER_RESULT | 1 << 32, flags
    return INTEGER_RESULT | (-size if sign else size) & 0xFFFF_FFFF, flags


# Moves. None of them raises a flag or makes a NaN quiet.


def widen(single: int) -> int:
    """Returns the double that loading a single gives."""
    sign, size = (single & _SINGLE_SIGN) << 32, single & ~_SINGLE_SIGN
    if size >= _SINGLE_INFINITY:
        return sign | INFINITY | size << 29 & FRACTION
    if size >> _SINGLE_FRACTION_BITS:
        return sign | (size << 29) + (_REBIAS << FRACTION_BITS)
    return pack(sign, size, 1 - SINGLE.greatest_exponent - _SINGLE_FRACTION_BITS)


def narrow(double: int) -> int:
    """Returns the single that storing a double gives. Nothing is rounded: the bits that do not fit are left out."""
    biased = (double & INFINITY) >> FRACTION_BITS
    if biased in DENORMAL_SINGLES:
        return double >> 32 & _SINGLE_SIGN | (double & FRACTION | FRACTION + 1) >> 30 + _REBIAS - biased
    return double >> 32 & 0xC000_0000 | double >> 29 & 0x3FFF_FFFF


def narrow_flushing(double: int) -> int:
    """Returns the single that a paired store gives, which is zero in place of a denormal."""
    if (double & INFINITY) >> FRACTION_BITS <= _REBIAS:
        return double >> 32 & _SINGLE_SIGN
    return narrow(double)


def shorten(rounding: int, double: int) -> int:
    """Rounds the fraction to a single's length and leaves the exponent's range, as the paired moves do."""
    if double & INFINITY == INFINITY:
        rounding = TOWARD_ZERO
    kept, _ = _cut(double & SIGN, double & ~SIGN, BEYOND_SINGLE.bit_length(), rounding)
    size = kept << BEYOND_SINGLE.bit_length()
    if not double & INFINITY:
        size &= FRACTION  # A denormal's fraction does not carry into its exponent.
    return double & SIGN | size
