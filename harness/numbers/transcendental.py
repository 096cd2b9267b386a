"""The x87's sines, tangents, logarithms and powers, on the patterns of `extended`.

Each result is the exact one, rounded once to 64 bits, whatever precision the control word has. Real CPUs are within
one unit of that, and differ among themselves. As on all of them, an angle is first reduced by a pi of only 66 bits.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cache

from . import extended
from .extended import (
    INDEFINITE,
    INEXACT,
    INFINITY,
    INVALID,
    ONE,
    SIGN,
    ZERO_DIVIDE,
    Mode,
    Outcome,
    is_infinite,
    is_zero,
)

_PLACES = 192
_UNIT = 1 << _PLACES
_HALF_PI_OF_THE_CPU = Fraction(0xC90F_DAA2_2168_C234_C, 1 << 67)
_LARGEST_ANGLE = 0x403E << 64
"""The exponent of 2 to the 63, from which on the CPU leaves an angle as it is."""


def _exact(a: int) -> Fraction:
    value, exponent = extended.unpack(a)
    return Fraction(value << exponent) if exponent >= 0 else Fraction(value, 1 << -exponent)


def _rounded(value: Fraction, rounding: int, *operands: int) -> Outcome:
    result, flags = extended.pack_quotient(value.numerator, value.denominator, 0, Mode(rounding=rounding))
    return result, flags | INEXACT | extended.denormal_flag(*operands)


def _series(x: Fraction, ratio: Callable[[int], tuple[int, int]]) -> Fraction:
    """Adds up a series that starts with 1. Its nth term is the one before, times `x` and the fraction `ratio(n)`."""
    size = abs(x.numerator << _PLACES) // x.denominator
    sign = (x > 0) - (x < 0)
    # The first correction counts even if it is too small for these places, since it decides a directed rounding.
    total, term, count = _UNIT + sign, _UNIT, 0
    while term:
        count += 1
        numerator, denominator = ratio(count)
        term = (term * size >> _PLACES) * numerator // denominator
        total += sign**count * term
    return Fraction(total, _UNIT)


def _sine(x: Fraction) -> Fraction:
    return x * _series(-x * x, lambda n: (1, 2 * n * (2 * n + 1)))


def _cosine(x: Fraction) -> Fraction:
    return _series(-x * x, lambda n: (1, 2 * n * (2 * n - 1)))


def _odd_powers(x: Fraction, sign: int) -> Fraction:
    """Returns the arctangent of a small number if `sign` is -1, and the hyperbolic one if it is 1."""
    return x * _series(sign * x * x, lambda n: (2 * n - 1, 2 * n + 1))


@cache
def _pi() -> Fraction:
    return 4 * (_odd_powers(Fraction(1, 2), -1) + _odd_powers(Fraction(1, 3), -1))


@cache
def _log_of_two() -> Fraction:
    return 2 * _odd_powers(Fraction(1, 3), 1)


def _arctangent(x: Fraction) -> Fraction:
    """Takes a number that is not negative."""
    if x > 1:
        return _pi() / 2 - _arctangent(1 / x)
    if 2 * x > 1:
        return _pi() / 4 + _odd_powers((x - 1) / (x + 1), -1)
    return _odd_powers(x, -1)


def _binary_logarithm(x: Fraction) -> Fraction:
    whole = x.numerator.bit_length() - x.denominator.bit_length()
    if Fraction(1, 2) < x < 2:  # Near 1, a whole part would cancel the digits of the rest.
        whole = 0
    rest = x / Fraction(2) ** whole
    return whole + 2 * _odd_powers((rest - 1) / (rest + 1), 1) / _log_of_two()


def constant(name: str, rounding: int) -> int:
    """Returns the pattern that `fldpi`, `fldl2t`, `fldl2e`, `fldlg2` or `fldln2` loads."""
    values: dict[str, Callable[[], Fraction]] = {
        "fldpi": _pi,
        "fldl2t": lambda: _binary_logarithm(Fraction(10)),
        "fldl2e": lambda: 1 / _log_of_two(),
        "fldlg2": lambda: 1 / _binary_logarithm(Fraction(10)),
        "fldln2": _log_of_two,
    }
    return _rounded(values[name](), rounding, 0)[0]


def is_too_large(angle: int) -> bool:
    """Says whether the CPU refuses to reduce an angle, and leaves it as it is."""
    return angle & ~SIGN >= _LARGEST_ANGLE and not is_infinite(angle) and not extended.passed_nan(angle)


def _of_angle(a: int, rounding: int, at_zero: int, compute: Callable[[Fraction, int], Fraction]) -> Outcome:
    """`compute` is given a small angle, and the number of quarter turns that are to be added to it."""
    if nan := extended.passed_nan(a):
        return nan
    if is_infinite(a):
        return INDEFINITE, INVALID
    if is_zero(a):
        return at_zero, 0
    angle = _exact(a)
    turns = round(angle / _HALF_PI_OF_THE_CPU)
    return _rounded(compute(angle - turns * _HALF_PI_OF_THE_CPU, turns), rounding, a)


def _turned_sine(angle: Fraction, turns: int) -> Fraction:
    value = _cosine(angle) if turns & 1 else _sine(angle)
    return -value if turns & 2 else value


def sine(a: int, rounding: int) -> Outcome:
    """Returns the sine of an angle that is not too large."""
    return _of_angle(a, rounding, a, _turned_sine)


def cosine(a: int, rounding: int) -> Outcome:
    """Returns the cosine of an angle that is not too large."""
    return _of_angle(a, rounding, ONE, lambda angle, turns: _turned_sine(angle, turns + 1))


def tangent(a: int, rounding: int) -> Outcome:
    """Returns the tangent of an angle that is not too large."""

    def compute(angle: Fraction, turns: int) -> Fraction:
        # The last factor keeps the tangent of a tiny angle above that angle.
        value = _sine(angle) / _cosine(angle) * Fraction(_UNIT + 1, _UNIT)
        return -1 / value if turns & 1 else value

    return _of_angle(a, rounding, a, compute)


def arctangent(y: int, x: int, rounding: int) -> Outcome:
    """Returns the angle of the point at `x` and `y`, as `fpatan` and C's `atan2(y, x)` do."""
    if nan := extended.passed_nan(y, x):
        return nan
    if is_infinite(y):
        angle = _pi() / (4 if is_infinite(x) else 2)
    elif is_zero(y) or is_infinite(x):
        angle = Fraction(0)
    elif is_zero(x):
        angle = _pi() / 2
    else:
        angle = _arctangent(abs(_exact(y) / _exact(x)))
    if x & SIGN:
        angle = _pi() - angle
    if not angle:
        return y & SIGN, extended.denormal_flag(y, x)
    return _rounded(-angle if y & SIGN else angle, rounding, y, x)


def power_of_two_minus_one(a: int, rounding: int) -> Outcome:
    """Returns what `f2xm1` gives. Beyond -1 to 1 that is undefined, and Intel's CPUs return the operand."""
    if nan := extended.passed_nan(a):
        return nan
    if is_zero(a) or a == INFINITY:
        return a, 0
    if is_infinite(a):
        return SIGN | ONE, 0
    x = _exact(a)
    if abs(x) > 1:
        return a, INEXACT
    if abs(x) == 1:
        return _rounded(Fraction(2) ** int(x) - 1, rounding, a)
    exponent = x * _log_of_two()
    return _rounded(exponent * _series(exponent, lambda n: (1, n + 1)), rounding, a)


def times_logarithm(y: int, x: int, rounding: int, added: int = 0) -> Outcome:
    """Returns `y * log2(x + added)`. That is `fyl2x`, or `fyl2xp1` if `added` is 1."""
    if nan := extended.passed_nan(y, x):
        return nan
    operand = None if is_infinite(x) else _exact(x) + added
    if x == SIGN | INFINITY or (operand is not None and operand < 0):
        return INDEFINITE, INVALID
    if operand is None or not operand:
        result, flags = extended.multiply(y, INFINITY if operand is None else SIGN | INFINITY, Mode())
        is_pole = operand is not None and not flags & INVALID and not is_infinite(y)
        return result, ZERO_DIVIDE if is_pole else flags
    if operand == 1:
        return extended.multiply(y, x if added else 0, Mode())
    if is_zero(y) or is_infinite(y):
        return y ^ (SIGN if operand < 1 else 0), extended.denormal_flag(x)
    return _rounded(_exact(y) * _binary_logarithm(operand), rounding, y, x)
