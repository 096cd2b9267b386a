"""The GameCube's float operations on terms, in the usual mode. `numbers.gekko_operations` gives them their meaning.

Operands and results are the bits of doubles, as in the CPU's registers. Where the operands are known to be singles, an
operation is written as IEEE's on singles. The estimates, and single operations on true doubles, stay opaque: the
solver knows only that equal operands give equal results.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

from ...numbers import gekko_bits
from ...numbers.gekko_operations import OPERATIONS
from .. import terms
from ..normal.choices import two_values
from ..normal.sums import affine
from ..term import CHOICE, CONSTANT, REMAINDER, SELECTION, Function, Term, call, constant, is_call, remembered
from . import ieee_order
from .flushing import flushed, flushing_arithmetic, flushing_conversion
from .formats import ARM_NANS, DOUBLE, KEPT_NANS, NEAREST, POWERPC_NANS, SINGLE, TOWARD_ZERO, Format
from .ieee_terms import (
    absolute,
    as_single,
    convert,
    from_int,
    is_quiet,
    keeps_payloads,
    may_be_nan,
    neg,
    negated,
    to_int,
)
from .ps2_terms import OPAQUE

_WORD = (1 << 32) - 1
_TWO_TO_THE_52 = DOUBLE.pattern(2.0**52)
"""From this double on, one step of the pattern is a step of 1 in the value."""
_DEEPEST = 40
"""How many choices may be nested in a double that is still recognised as a single."""


# Moves.


def widen(single: Term) -> Term:
    """Returns the double that loading a single gives."""
    return convert(SINGLE, DOUBLE, NEAREST, KEPT_NANS, single)


@remembered
def _single(double: Term, is_operand: bool, depth: int = 0) -> Term | None:
    """Returns the single that a double is, if it is known to be one.

    An operation makes its NaNs quiet anyway. So for an operand, the single may be signalling where the double is not.
    """
    if double.op == CONSTANT:
        single = gekko_bits.narrow(double.data)
        return constant(single) if gekko_bits.widen(single) == double.data else None
    if is_call(double, "convert") and double.data.parameters[1] == DOUBLE.width:
        return _unwidened(double, is_operand)
    if not may_be_nan(DOUBLE, double) and (known := as_single(double)):
        return known
    return (
        _single_by_parts(double, partial(_single, is_operand=is_operand, depth=depth + 1)) if depth < _DEEPEST else None
    )


def _unwidened(double: Term, is_operand: bool) -> Term | None:
    [single], nans = double.operands, double.data.parameters[-1]
    if not keeps_payloads(nans):
        return None
    if is_operand:
        # A port's float goes through a Python float on its way to a `GekkoFloat`, which only makes it quiet.
        if is_call(single, "convert") and keeps_payloads(single.data.parameters[-1]):
            return _single(single.operands[0], is_operand) or single
        return single
    return single if nans == KEPT_NANS or is_quiet(single) or not may_be_nan(SINGLE, single) else None


def _single_by_parts(double: Term, single_of: Callable[[Term], Term | None]) -> Term | None:
    if cases := two_values(double):
        first, second = (single_of(constant(each)) for each in cases[1:])
        return first and second and terms.choice(cases[0], first, second)
    if double.op in (CHOICE, SELECTION):
        singles = [single for single in map(single_of, double.operands[1:]) if single]
        return (
            terms.rebuild(double, [double.operands[0], *singles]) if len(singles) == len(double.operands) - 1 else None
        )
    if double.op == REMAINDER and double.data == DOUBLE.sign and double.operands[0].high < 2 * DOUBLE.sign:
        single = single_of(double.operands[0]) if double.operands[0].low >= 0 else None
        return single and absolute(SINGLE, single)
    inner = negated(DOUBLE, double)
    single = inner and single_of(inner)
    return single and neg(SINGLE, single)


def narrow(double: Term) -> Term:
    """Returns the single that storing a double gives."""
    return _single(double, is_operand=False) or call(_NARROW, (double,), 0, _WORD)


def narrow_flushing(double: Term) -> Term:
    """Returns the single that a paired store gives."""
    single = _single(double, is_operand=False)
    if single:
        return flushed(SINGLE, single, single)
    return call(_NARROW_FLUSHING, (double,), 0, _WORD)


def _field(term: Term, lowest: int, bits: int) -> Term:
    return terms.wrap(terms.shift_right(term, constant(lowest)), bits)


def _narrowed_bits(flushes: bool, double: Term) -> Term:
    """Spells out `gekko_bits.narrow`, or `narrow_flushing`, for the solver."""
    sign, biased = affine(_field(double, 63, 1), SINGLE.sign), _field(double, 52, 11)
    chosen = terms.add(affine(_field(double, 62, 2), 1 << 30), _field(double, 29, 30))
    exponents = gekko_bits.DENORMAL_SINGLES
    is_small = terms.less(biased, constant(exponents.stop))
    if flushes:
        return terms.choice(is_small, sign, chosen)
    denormal = terms.shift_right(affine(_field(double, 29, 23), 1, 1 << 23), affine(biased, -1, exponents.stop))
    is_denormal = terms.all_of([is_small, terms.at_most(constant(exponents.start), biased)])
    return terms.choice(is_denormal, terms.add(sign, terms.wrap(denormal, 23)), chosen)


_NARROW = Function("gekko_narrow", (), gekko_bits.narrow, narrow, partial(_narrowed_bits, False))
_NARROW_FLUSHING = Function(
    "gekko_narrow", ("flushing",), gekko_bits.narrow_flushing, narrow_flushing, partial(_narrowed_bits, True)
)


def shorten(rounding: int, double: Term) -> Term:
    """Returns what a paired move leaves of a double. It changes no single."""
    if _single(double, is_operand=False):
        return double
    return _opaque_double("shorten", rounding, double)


def _on_sign(change: Callable[[Format, Term], Term], double: Term) -> Term:
    single = _single(double, is_operand=False)
    return widen(change(SINGLE, single)) if single else change(DOUBLE, double)


negative = partial(_on_sign, neg)
"""Returns a double with the other sign."""
magnitude = partial(_on_sign, absolute)
"""Returns a double without its sign."""


def as_operand(double: Term) -> Term:
    """Returns the one form of all the doubles that give the same results as this one in an operation."""
    single = _single(double, is_operand=True)
    return widen(single) if single else double


# What stays opaque.


def _plain(name: str, mode: int, *operands: int) -> int:
    if name == "shorten":
        return gekko_bits.shorten(mode, *operands)
    return OPERATIONS[name].exact(mode, *operands)[0]


def _opaque(name: str, mode: int, part: str, *operands: Term) -> Term:
    return call(_opaque_function(name, mode, part), operands, 0, _WORD)


@cache
def _opaque_function(name: str, mode: int, part: str) -> Function:
    """`part` is "single", or else the "high" or the "low" word of a double."""

    def compute(*operands: int) -> int:
        bits = _plain(name, mode, *operands)
        return {"single": gekko_bits.narrow(bits), "high": bits >> 32, "low": bits & _WORD}[part]

    return Function(OPAQUE, (name, mode, part), compute, partial(_opaque, name, mode, part))


def _opaque_double(name: str, mode: int, *operands: Term) -> Term:
    high, low = (_opaque(name, mode, part, *operands) for part in ("high", "low"))
    return terms.add(affine(high, 1 << 32), low)


def _quiet(result: Term) -> Term:
    """Marks a single as the result of an operation, so that it is known to be no signalling NaN."""
    return result if is_quiet(result) or not may_be_nan(SINGLE, result) else call(_QUIET, (result,), 0, _WORD)


_QUIET = Function("quiet", (), lambda result: result, _quiet, lambda result: result)


# Arithmetic.


def _negated_unless_nan(form: Format, a: Term) -> Term:
    return terms.choice(ieee_order.is_nan(form, a), a, neg(form, a))


def _arithmetic(name: str, form: Format, operands: list[Term]) -> Term:
    if len(operands) == 2:
        return flushing_arithmetic(name, form, POWERPC_NANS, *operands)
    a, c, b = operands
    addend = _negated_unless_nan(form, b) if name.endswith("sub") else b
    total = flushing_arithmetic("fma", form, POWERPC_NANS, addend, a, c)
    return _negated_unless_nan(form, total) if name.startswith("n") else total


def _converted_integer(a: Term, b: Term) -> Term | None:
    """Recognises how code converts an integer: it makes it the low word of 2**52, and subtracts a like constant."""
    if b.op == CONSTANT and all(_TWO_TO_THE_52 <= each <= _TWO_TO_THE_52 + _WORD for each in (a.low, a.high, b.data)):
        return terms.subtract(a, b)
    return None


def to_integer(rounding: str, b: Term) -> Term:
    """Returns the signed integer that `fctiw` or `fctiwz` gives."""
    least = -SINGLE.sign
    return terms.choice(
        ieee_order.is_nan(DOUBLE, b), constant(least), terms.clamp(to_int(DOUBLE, rounding, b), least, ~least)
    )


def _integer_register(rounding: str, b: Term) -> Term:
    integer = to_integer(rounding, b)
    is_negative_zero = terms.all_of([terms.equal(integer, constant(0)), terms.less(constant(DOUBLE.sign - 1), b)])
    return terms.add(affine(is_negative_zero, 1 << 32, gekko_bits.INTEGER_RESULT), terms.wrap(integer, 32))


def _in_singles(name: str, operands: list[Term]) -> Term:
    singles = [single for single in (_single(operand, is_operand=True) for operand in operands) if single]
    if name == "frsp":
        if singles and is_quiet(singles[0]):
            return flushed(SINGLE, singles[0], singles[0])
        return flushing_conversion(DOUBLE, SINGLE, ARM_NANS, operands[0])
    if name == "fres" or len(singles) < len(operands):
        return _opaque(name, gekko_bits.USUAL_MODE, "single", *operands)
    return _arithmetic(name[1:-1], SINGLE, singles)


@remembered
def compute(name: str, *given: Term) -> Term:
    """Returns the result of the instruction of this name."""
    if all(operand.op == CONSTANT for operand in given):
        return constant(_plain(name, gekko_bits.USUAL_MODE, *[operand.data for operand in given]))
    operands = [as_operand(operand) for operand in given]
    is_single = OPERATIONS[name].precision is gekko_bits.SINGLE
    if name in ("fsub", "fsubs") and (integer := _converted_integer(*given)):
        return widen(from_int(SINGLE, NEAREST, integer)) if is_single else from_int(DOUBLE, NEAREST, integer)
    if is_single:
        return widen(_quiet(_in_singles(name, operands)))
    if name == "frsqrte":
        return _opaque_double(name, gekko_bits.USUAL_MODE, *operands)
    if name in ("fctiw", "fctiwz"):
        return _integer_register(NEAREST if name == "fctiw" else TOWARD_ZERO, operands[0])
    return _arithmetic(name[1:], DOUBLE, operands)
