"""The arithmetic of the VR4300's FPU, on bit patterns. The rules are those that n64-systemtest asserts of a console.

It is IEEE 754 but for what the hardware leaves to software, by a trap that cannot be masked: denormal numbers, most
NaNs, and integers that are too large. Its NaNs are the old kind, in which a set top bit of the fraction *signals*.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from ...numbers import signed
from ...support.errors import Halt, HaltKind
from ...symbolic.floats import formats
from ...symbolic.floats.formats import DEFAULT_NANS, DOUBLE, DOWN, NEAREST, SINGLE, TOWARD_ZERO, UP, Format
from .forms import ROUNDINGS, SIZES, Form

FORMATS = {"s": SINGLE, "d": DOUBLE}
MODES = (NEAREST, TOWARD_ZERO, UP, DOWN)
"""The rounding modes, by their numbers."""

# The exceptions. FCR31 has each three times: as a sticky flag, as an enable, and as a cause of the last operation.
INEXACT, UNDERFLOW, OVERFLOW, DIVIDE, INVALID = 1, 2, 4, 8, 16
UNIMPLEMENTED = 32
"""This one is only ever a cause, and is always enabled."""
FLAG_SHIFT, ENABLE_SHIFT, CAUSE_SHIFT = 2, 7, 12
FLAGS, ENABLES, CAUSES = 31 << FLAG_SHIFT, 31 << ENABLE_SHIFT, 63 << CAUSE_SHIFT
ROUNDING = 3
FLUSH = 1 << 24
"""The bit of FCR31 that has a result which underflows replaced, where it would otherwise trap."""
LIBULTRA_MODE = FLUSH | INVALID << ENABLE_SHIFT
"""How libultra, the console's system library, sets FCR31 for each thread."""

# The bits of a comparison's number.
IF_UNORDERED, IF_EQUAL, IF_LESS, SIGNALS = 1, 2, 4, 8

INTEGERS = {"w": range(-(1 << 31), 1 << 31), "l": range(1 - (1 << 53), 1 << 53)}
"""The integers that a conversion can give."""
CONVERTIBLE = range(-(1 << 55), 1 << 55)
"""The integers that a conversion can take."""

_EXACTLY: dict[str, Callable[[Fraction, Fraction], Fraction]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
}


class Outcome(NamedTuple):
    """The bits that an operation gives, and the exceptions that it raises."""

    bits: int
    raised: int = 0


def trap(what: str) -> Halt:
    """Make the halt for an exception of the FPU. `what` can follow "the original"."""
    return Halt(f"{what}, on which the FPU traps", kind=HaltKind.FLOAT_TRAP)


def least_normal(form: Format) -> int:
    """Return the pattern of the least positive number that is not denormal."""
    return 2 * form.quiet


def compute(form: Form, operands: list[int], mode: int) -> Outcome:
    """Run an operation other than a move under the mode bits of FCR31. It raises the traps that cannot be masked."""
    if not form.is_implemented:
        raise trap("asks for an unimplemented operation")
    if form.operation == "c":
        return _compare(FORMATS[form.source], form.condition, *operands)
    rounding = rounding_of(form, mode)
    if form.source in INTEGERS:
        return _from_integer(FORMATS[form.target], rounding, signed(operands[0], 8 * SIZES[form.source]))
    source = FORMATS[form.source]
    _check_operands(source, operands)
    if form.target in INTEGERS:
        return _to_integer(source, rounding, operands[0], INTEGERS[form.target])
    target = FORMATS[form.target]
    bits = _ieee_result(form, rounding, operands)
    if target.is_nan(bits) or any(map(source.is_nan, operands)):
        return Outcome(target.infinity | target.quiet - 1, INVALID)
    if form.operation in ("abs", "neg") or any(each & ~source.sign == source.infinity for each in operands):
        return Outcome(bits)
    return _with_exceptions(form, mode, bits, [Fraction(source.value(each)) for each in operands])


def rounding_of(form: Form, mode: int) -> str:
    """Return the rounding mode of an operation."""
    if form.operation in ROUNDINGS:
        return MODES[ROUNDINGS.index(form.operation)]
    return MODES[mode & ROUNDING]


def _check_operands(form: Format, operands: list[int]) -> None:
    for bits in operands:
        if 0 < bits & ~form.sign < least_normal(form):
            raise trap("computes with a denormal float")
        if form.is_nan(bits) and not bits & form.quiet:
            raise trap("computes with a NaN")


def _ieee_result(form: Form, rounding: str, operands: list[int]) -> int:
    source = FORMATS[form.source]
    if form.operation == "abs":
        return operands[0] & ~source.sign
    if form.operation == "neg":
        return operands[0] ^ source.sign
    if form.operation == "cvt":
        return formats.convert(source, FORMATS[form.target], rounding, DEFAULT_NANS, operands[0])
    return formats.compute(form.operation, source, rounding, DEFAULT_NANS, *operands)


def _with_exceptions(form: Form, mode: int, bits: int, values: list[Fraction]) -> Outcome:
    """Return the outcome of an operation on finite numbers, for which IEEE 754 gives `bits`."""
    target, rounding = FORMATS[form.target], rounding_of(form, mode)
    if form.operation == "div" and not values[1]:
        return Outcome(bits, DIVIDE)
    if form.operation == "sqrt":
        return Outcome(bits, 0 if Fraction(target.value(bits)) ** 2 == values[0] else INEXACT)
    exact = values[0] if form.operation == "cvt" else _EXACTLY[form.operation](*values)
    size = bits & ~target.sign
    # Both limits apply to the result as it would be rounded if exponents had no end, which a scaled one shows.
    if size >= target.infinity - 1 and target.rounded(exact / 2, rounding) & ~target.sign >= _half_of_infinity(target):
        return Outcome(bits, OVERFLOW | INEXACT)
    if exact and size <= least_normal(target):
        doubled = target.rounded(2 * exact, rounding) & ~target.sign
        if doubled < 2 * least_normal(target):
            return _flushed(target, mode, bits)
    return Outcome(bits, 0 if Fraction(target.value(bits)) == exact else INEXACT)


def _half_of_infinity(form: Format) -> int:
    return form.infinity - least_normal(form)


def _flushed(form: Format, mode: int, bits: int) -> Outcome:
    if not mode & FLUSH or mode >> ENABLE_SHIFT & (UNDERFLOW | INEXACT):
        raise trap("gets a float that underflows")
    sign = bits & form.sign
    rounds_away = MODES[mode & ROUNDING] == (DOWN if sign else UP)
    return Outcome(sign | (least_normal(form) if rounds_away else 0), UNDERFLOW | INEXACT)


def _from_integer(form: Format, rounding: str, integer: int) -> Outcome:
    if integer not in CONVERTIBLE:
        raise trap("converts an integer of more than 56 bits to a float")
    bits = form.rounded(Fraction(integer), rounding)
    return Outcome(bits, 0 if form.value(bits) == integer else INEXACT)


def _to_integer(form: Format, rounding: str, bits: int, possible: range) -> Outcome:
    integer = formats.to_int(form, rounding, bits)
    if form.is_nan(bits) or integer not in possible:
        raise trap("converts a float to an integer that cannot hold it")
    return Outcome(integer, 0 if form.value(bits) == integer else INEXACT)


def _compare(form: Format, condition: int, a: int, b: int) -> Outcome:
    """A comparison takes denormal numbers and all NaNs. Its bits are 1 if the condition holds."""
    nans = [bits for bits in (a, b) if form.is_nan(bits)]
    if nans:
        is_invalid = condition & SIGNALS or any(bits & form.quiet for bits in nans)
        return Outcome(condition & IF_UNORDERED, INVALID if is_invalid else 0)
    left, right = form.value(a), form.value(b)
    return Outcome(int(bool(condition & IF_EQUAL and left == right) or bool(condition & IF_LESS and left < right)))
