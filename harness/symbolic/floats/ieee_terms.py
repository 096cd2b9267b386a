"""IEEE 754 operations on terms.

The *extent* of a float term is the least and the greatest rank that it can have (see `Format.rank`). It is the `note`
of the term, together with its format. A term that cannot be a NaN has one form, whatever rule for NaNs it was given.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache, partial

from .. import terms
from ..normal.sums import affine, by_fingerprint
from ..term import CALL, CONSTANT, REMAINDER, SUM, XOR, Function, Term, call, constant, is_call, remembered
from . import formats
from .formats import ARM_NANS, DOUBLE, DOWN, HOST_NANS, KEPT_NANS, NEAREST, SINGLE, Format

Extent = tuple[int, int]

ROUNDED_ONCE = ("add", "sub", "mul", "div", "sqrt")
"""Done in doubles on singles and then narrowed, each of these gives what it gives in singles."""


def extent(form: Format, term: Term) -> Extent:
    """Returns the least and the greatest rank that the pattern can have."""
    if term.op == CALL and term.note and term.note[0] is form:
        known: Extent = term.note[1]
        return known
    inner = term.operands[0] if term.operands else term
    if inner.op == CALL and inner.note and inner.note[0] is form:
        low, high = inner.note[1]
        if term.op == XOR and term.operands[1:] == (constant(form.sign),):
            return ~high, ~low
        if term.op == REMAINDER and term.data == form.sign:
            return 0, max(~low, high)
    least, greatest = max(term.low, 0), min(term.high, 2 * form.sign - 1)
    if greatest < form.sign:
        return least, greatest
    if least >= form.sign:
        return form.rank(greatest), form.rank(least)
    return form.rank(greatest), form.sign - 1


def may_be_nan(form: Format, term: Term) -> bool:
    """Says whether the term's extent has room for a NaN."""
    low, high = extent(form, term)
    return max(~low, high) > form.infinity


def _is_finite(form: Format, term: Term) -> bool:
    low, high = extent(form, term)
    return max(~low, high) < form.infinity


def _ends(form: Format, term: Term) -> list[int]:
    return [form.from_rank(rank) for rank in extent(form, term)]


def float_term(function: Function, operands: tuple[Term, ...], form: Format, ranks: Iterable[int] | None) -> Term:
    """Makes a float term whose least and greatest ranks are among those given. With None, it can be anything."""
    if ranks is None:
        return call(function, operands, 0, 2 * form.sign - 1)
    low, *_, high = sorted([*ranks] * 2)
    if low >= 0:
        least, greatest = low, high
    else:
        least, greatest = (form.from_rank(high) if high < 0 else 0), form.from_rank(low)
    return call(function, operands, least, greatest, (form, (low, high)))


def from_rank(form: Format, rank: Term) -> Term:
    """Returns the pattern that has this rank."""
    if is_call(rank, "rank") and rank.data.parameters == (form.width,):
        return rank.operands[0]
    rank = terms.signed(rank, form.width)
    if rank.low >= 0:
        return rank
    return float_term(_from_rank(form), (rank,), form, (rank.low, rank.high))


@cache
def _from_rank(form: Format) -> Function:
    def define(rank: Term) -> Term:
        return terms.choice(terms.is_negative(rank), affine(rank, -1, form.sign - 1), rank)

    return Function("from_rank", (form.width,), form.from_rank, partial(from_rank, form), define)


def rank(form: Format, a: Term) -> Term:
    """Returns the pattern's rank."""
    a = terms.wrap(a, form.width)
    if is_call(a, "from_rank") and a.data.parameters == (form.width,):
        return a.operands[0]
    if a.high < form.sign:
        return a
    return call(_rank(form), (a,), *extent(form, a))


@cache
def _rank(form: Format) -> Function:
    def define(a: Term) -> Term:
        return terms.choice(terms.less(a, constant(form.sign)), a, affine(a, -1, form.sign - 1))

    return Function("rank", (form.width,), form.rank, partial(rank, form), define)


def neg(form: Format, a: Term) -> Term:
    """Returns the pattern with the other sign."""
    a = terms.wrap(a, form.width)
    return negated(form, a) or terms.bit_xor(a, constant(form.sign))


def negated(form: Format, a: Term) -> Term | None:
    """Returns what a pattern is the negative of, if it is written as one."""
    if a.op == XOR and a.operands[1:] == (constant(form.sign),):
        return a.operands[0]
    return affine(a, 1, -form.sign) if a.op in (SUM, CONSTANT) and a.low >= form.sign else None


def absolute(form: Format, a: Term) -> Term:
    """Returns the pattern without its sign."""
    return terms.wrap(a, form.width - 1)


@remembered
def arithmetic(name: str, form: Format, rounding: str, nans: str, *given: Term) -> Term:
    """Returns the result of "add", "sub", "mul", "div", "sqrt", or "fma", which is `first + second * third`."""
    operands = tuple(terms.wrap(operand, form.width) for operand in given)
    if all(operand.op == CONSTANT for operand in operands):
        return constant(formats.compute(name, form, rounding, nans, *[operand.data for operand in operands]))
    name, operands = _as_compilers_do(name, form, operands)
    fraction = _mantissa_as_fraction(form, operands) if name == "add" and rounding != DOWN else None
    if fraction:
        return fraction
    # Which of two NaNs is passed on depends on their order.
    if name in ("add", "mul") and sum(may_be_nan(form, operand) for operand in operands) < 2:
        operands = tuple(sorted(operands, key=by_fingerprint))
    if not _gives_no_nan(name, form, operands):
        return float_term(_arithmetic(name, form, rounding, nans), operands, form, None)
    without_negation = _without_negation(name, form, rounding, operands)
    if without_negation:
        return without_negation
    function = _arithmetic(name, form, rounding, ARM_NANS)
    corners = list(itertools.product(*[_ends(form, operand) for operand in operands]))
    if name == "mul" and operands[0] is operands[1]:
        low, high = extent(form, operands[0])
        corners = [corners[0], corners[-1], *([(0, 0)] if low < 0 <= high else [])]
    return float_term(function, operands, form, [form.rank(function.compute(*corner)) for corner in corners])


def _as_compilers_do(name: str, form: Format, operands: tuple[Term, ...]) -> tuple[str, tuple[Term, ...]]:
    """Chooses one of the operations that give the same bits for all operands."""
    if name == "add" and operands[0] is operands[1]:
        return "mul", (operands[0], constant(form.pattern(2.0)))
    if name not in ("sub", "div") or operands[1].op != CONSTANT or form.is_nan(operands[1].data):
        return name, operands
    a, b = operands
    if name == "sub":
        return "add", (a, neg(form, b))
    if _is_power_of_two(form.value(b.data)):  # its reciprocal is exact
        return "mul", (a, constant(form.pattern(1 / form.value(b.data))))
    return name, operands


def _mantissa_as_fraction(form: Format, addends: tuple[Term, ...]) -> Term | None:
    """Recognises how generators make a float from 0 to 1: they give 1.0 a random mantissa, and subtract 1.0."""
    scale = 1 << (form.precision - 1)
    for pattern, other in (addends, addends[::-1]):
        if other is constant(form.pattern(-1.0)):
            mantissa = affine(pattern, 1, -form.pattern(1.0))
            if mantissa.low >= 0 and mantissa.high < scale:
                unit = constant(form.pattern(1 / scale))
                return arithmetic("mul", form, NEAREST, ARM_NANS, from_int(form, NEAREST, mantissa), unit)
    return None


def _without_negation(name: str, form: Format, rounding: str, operands: tuple[Term, ...]) -> Term | None:
    """Moves the negation of an operand outwards, as compilers do. It would change the sign of a NaN."""
    for place, operand in enumerate(operands):
        inner = negated(form, operand)
        if inner is None:
            continue
        if name in ("mul", "div") and rounding == NEAREST:
            plain = (*operands[:place], inner, *operands[place + 1 :])
            return neg(form, arithmetic(name, form, rounding, ARM_NANS, *plain))
        if inner.op != CONSTANT and (name == "add" or (name == "sub" and place == 1)):
            return arithmetic("sub" if name == "add" else "add", form, rounding, ARM_NANS, operands[1 - place], inner)
    return None


def _gives_no_nan(name: str, form: Format, operands: tuple[Term, ...]) -> bool:
    """Says whether the operation gives no NaN, and has its least and greatest results at the ends of its operands."""
    if not all(_is_finite(form, operand) for operand in operands):
        return False
    low, high = extent(form, operands[-1])
    if name == "div":
        return low > 0 or high < -1
    return name != "sqrt" or low >= -1


@cache
def _arithmetic(name: str, form: Format, rounding: str, nans: str) -> Function:
    settings = (name, form, rounding, nans)
    parameters = (name, form.width, rounding, nans)
    return Function("ieee", parameters, partial(formats.compute, *settings), partial(arithmetic, *settings))


@remembered
def convert(source: Format, target: Format, rounding: str, nans: str, a: Term) -> Term:
    """Converts between the formats."""
    a = terms.wrap(a, source.width)
    if source is target:
        return a
    if target is DOUBLE:
        rounding = NEAREST  # widening is exact
    integer = exact_integer(source, a)
    if integer:
        return from_int(target, rounding, integer)
    inner = negated(source, a)
    if inner and a.op != CONSTANT and rounding == NEAREST and not may_be_nan(source, a):
        return neg(target, convert(source, target, rounding, nans, inner))
    if target is SINGLE and a.op != CONSTANT:
        narrow = _narrowed(a, rounding, nans)
        if narrow:
            return narrow
    return _monotonic(partial(_conversion, source, target, rounding), nans, source, target, a)


def _monotonic(function: Callable[[str], Function], nans: str, source: Format, target: Format, a: Term) -> Term:
    """Applies a function that keeps the order of numbers, and that gives a NaN only for a NaN."""
    if may_be_nan(source, a):
        return float_term(function(nans), (a,), target, None)
    plain = function(ARM_NANS)
    return float_term(plain, (a,), target, [target.rank(plain.compute(end)) for end in _ends(source, a)])


@cache
def _conversion(source: Format, target: Format, rounding: str, nans: str) -> Function:
    settings = (source, target, rounding, nans)
    parameters = (source.width, target.width, rounding, nans)
    return Function("convert", parameters, partial(formats.convert, *settings), partial(convert, *settings))


def _narrowed(a: Term, rounding: str, nans: str) -> Term | None:
    """Returns the single that a double narrows to, if the double is a single or one operation on singles."""
    single = as_single(a)
    if single:
        if not may_be_nan(SINGLE, single):
            return single
        # A signalling NaN would come back quiet.
        return single if is_quiet(single) and keeps_payloads(a.data.parameters[-1]) and keeps_payloads(nans) else None
    if not is_call(a, "ieee"):
        return None
    name, _, inner_rounding, inner_nans = a.data.parameters
    singles = [single for single in map(as_single, a.operands) if single]
    if name not in ROUNDED_ONCE or len(singles) < len(a.operands) or not rounding == inner_rounding == NEAREST:
        return None
    if may_be_nan(DOUBLE, a):
        widened_nans = [operand for operand in a.operands if may_be_nan(DOUBLE, operand)]
        rules = {inner_nans, *[operand.data.parameters[-1] for operand in widened_nans]}
        if rules != {nans} or (len(widened_nans) > 1 and nans == ARM_NANS):
            return None
    return arithmetic(name, SINGLE, rounding, nans, *singles)


def is_quiet(a: Term) -> bool:
    """Says whether a float is the result of an operation, which is never a signalling NaN."""
    while is_call(a, "flushed"):
        a = a.operands[0]
    return is_call(a, "ieee") or is_call(a, "quiet")


@cache
def keeps_payloads(nans: str) -> bool:
    """Says whether conversions under this rule change nothing of a single's NaN, but to make it quiet."""
    if nans != HOST_NANS:
        return nans in (ARM_NANS, KEPT_NANS)
    sample = SINGLE.sign | SINGLE.default_nan | 5
    return SINGLE.pattern(SINGLE.value(sample)) == sample


def as_single(a: Term) -> Term | None:
    """Returns the single that has the same value as a double, if one is known."""
    if is_call(a, "convert") and a.data.parameters[1] == DOUBLE.width:
        return a.operands[0]
    if a.op == CONSTANT:
        narrow = SINGLE.pattern(DOUBLE.value(a.data))
        return constant(narrow) if SINGLE.value(narrow) == DOUBLE.value(a.data) else None
    inner = negated(DOUBLE, a)
    if inner and not may_be_nan(DOUBLE, a):
        single = as_single(inner)
        return single and neg(SINGLE, single)
    integer = exact_integer(DOUBLE, a)
    if integer and _fits(SINGLE, integer):
        return from_int(SINGLE, NEAREST, integer)
    return _scaled_integer_as_single(a)


def _scaled_integer_as_single(a: Term) -> Term | None:
    """Returns a double as a single, if it is a small integer times a power of two, as a fixed-point number is."""
    if not is_call(a, "ieee") or a.data.parameters[:2] != ("mul", DOUBLE.width):
        return None
    for converted, scale in (a.operands, a.operands[::-1]):
        integer = exact_integer(DOUBLE, converted)
        if integer and _fits(SINGLE, integer) and scale.op == CONSTANT and _is_power_of_two(DOUBLE.value(scale.data)):
            factor = constant(SINGLE.pattern(DOUBLE.value(scale.data)))
            return arithmetic("mul", SINGLE, NEAREST, ARM_NANS, from_int(SINGLE, NEAREST, integer), factor)
    return None


def _is_power_of_two(value: float) -> bool:
    """Says whether the number is a power of two or its negative, and far from the limits of a single."""
    mantissa, exponent = math.frexp(value)
    return abs(mantissa) == 0.5 and abs(exponent) < 100


def _fits(form: Format, integer: Term) -> bool:
    return max(-integer.low, integer.high) <= 1 << form.precision


def exact_integer(form: Format, a: Term) -> Term | None:
    """Returns the integer that the float was converted from without loss, if it was."""
    if is_call(a, "from_int") and a.data.parameters[0] == form.width and _fits(form, a.operands[0]):
        return a.operands[0]
    return None


def from_int(form: Format, rounding: str, integer: Term) -> Term:
    """Converts an integer."""
    function = _from_int(form, NEAREST if _fits(form, integer) else rounding)
    return float_term(
        function, (integer,), form, [form.rank(function.compute(end)) for end in (integer.low, integer.high)]
    )


@cache
def _from_int(form: Format, rounding: str) -> Function:
    def compute(integer: int) -> int:
        if abs(integer) <= 1 << form.precision:
            return form.pattern(float(integer))
        return form.rounded(Fraction(integer), rounding)

    return Function("from_int", (form.width, rounding), compute, partial(from_int, form, rounding))


@remembered
def to_int(form: Format, rounding: str, a: Term) -> Term:
    """Converts to an integer, and saturates at `formats.SATURATION`. A NaN gives 0."""
    a = terms.wrap(a, form.width)
    integer = exact_integer(form, a)
    if integer:
        return integer
    single = as_single(a) if form is DOUBLE else None
    if single:
        return to_int(SINGLE, rounding, single)
    if is_call(a, "integral") and a.data.parameters[0] == form.width:
        return to_int(form, a.data.parameters[1], a.operands[0])
    if may_be_nan(form, a):
        return call(_to_int(form, rounding), (a,), -formats.SATURATION, formats.SATURATION)
    fraction = _as_fraction(form, a)
    if fraction and rounding in (formats.TOWARD_ZERO, DOWN):
        return (terms.floor_divide if rounding == DOWN else terms.divide)(*fraction)
    if rounding == DOWN and extent(form, a)[0] >= -1:
        rounding = formats.TOWARD_ZERO
    function = _to_int(form, rounding)
    return call(function, (a,), *[function.compute(end) for end in _ends(form, a)])


def _as_fraction(form: Format, a: Term) -> tuple[Term, Term] | None:
    """Returns the fraction that a float was rounded from, if it is so small that rounding kept its whole part."""
    if not is_call(a, "ieee") or a.data.parameters[:2] not in (("mul", form.width), ("div", form.width)):
        return None
    fractions = []
    for operand in a.operands:
        integer = exact_integer(form, operand)
        if integer:
            fractions.append((integer, constant(1)))
        elif operand.op == CONSTANT:
            numerator, denominator = form.value(operand.data).as_integer_ratio()
            fractions.append((constant(numerator), constant(denominator)))
        else:
            return None
    first, second = fractions[0], fractions[1][::-1] if a.data.parameters[0] == "div" else fractions[1]
    top, bottom = map(terms.multiply, first, second)
    is_small = terms.absolute(top).high + terms.absolute(bottom).high <= 1 << (form.precision - 1)
    return (top, bottom) if is_small else None


@cache
def _to_int(form: Format, rounding: str) -> Function:
    compute = partial(formats.to_int, form, rounding)
    return Function("to_int", (form.width, rounding), compute, partial(to_int, form, rounding))


def round_to_integral(form: Format, rounding: str, nans: str, a: Term) -> Term:
    """Rounds to a float that is a whole number."""
    return _monotonic(partial(_integral, form, rounding), nans, form, form, terms.wrap(a, form.width))


@cache
def _integral(form: Format, rounding: str, nans: str) -> Function:
    settings = (form, rounding, nans)
    compute = partial(formats.round_to_integral, *settings)
    return Function("integral", (form.width, rounding, nans), compute, partial(round_to_integral, *settings))
