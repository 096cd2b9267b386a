"""Comparisons of IEEE floats, as conditions on their ranks."""

from collections.abc import Callable
from fractions import Fraction

from .. import terms
from ..normal.comparisons import SHALLOW
from ..normal.sums import affine
from ..term import CALL, CONSTANT, FALSE, Function, Term, constant, is_call, remembered
from .formats import ARM_NANS, DOUBLE, DOWN, FORMATS, NEAREST, SINGLE, UP, Format
from .ieee_terms import absolute, as_single, convert, exact_integer, extent, may_be_nan, negated, rank


def is_nan(form: Format, a: Term) -> Term:
    """Returns the condition that the pattern is a NaN."""
    a = terms.wrap(a, form.width)
    if not may_be_nan(form, a):
        return FALSE
    if is_call(a, "convert") and a.data.parameters[1] == form.width:
        return is_nan(FORMATS[a.data.parameters[0]], a.operands[0])
    return terms.less(constant(form.infinity), absolute(form, a))


def _ordered(form: Format, a: Term, b: Term) -> Term:
    return terms.negate(terms.any_of([is_nan(form, a), is_nan(form, b)]))


@remembered
def _not_above(form: Format, a: Term, b: Term) -> Term:
    """Returns the condition `a <= b`, which means nothing if either is a NaN."""
    a, b = terms.wrap(a, form.width), terms.wrap(b, form.width)
    if form is DOUBLE and not (a.op == CONSTANT and b.op == CONSTANT):
        # A single is at most a double just if it is at most the single below that.
        left = convert(DOUBLE, SINGLE, UP, ARM_NANS, a) if a.op == CONSTANT else as_single(a)
        right = convert(DOUBLE, SINGLE, DOWN, ARM_NANS, b) if b.op == CONSTANT else as_single(b)
        if left and right:
            return _not_above(SINGLE, left, right)
    low, high = rank(form, a), rank(form, b)
    # The two zeros are equal, but have the ranks -1 and 0.
    if b.op == CONSTANT:
        return rank_at_most(form, a, 0 if high.data == -1 else high.data)
    if a.op == CONSTANT:
        return terms.negate(rank_at_most(form, b, -2 if low.data == 0 else low.data - 1))
    return terms.at_most(terms.add(low, terms.is_negative(low)), terms.add(high, terms.is_negative(high)))


def rank_at_most(form: Format, a: Term, bound: int) -> Term:
    """Returns the condition that the pattern's rank is at most the bound. It is about integers where it can be."""
    low, high = extent(form, a)
    inner = negated(form, a)
    if inner and inner.op == CALL:
        return terms.negate(rank_at_most(form, inner, ~bound - 1))
    if not low <= bound < high or may_be_nan(form, a) or a.op != CALL or a.depth > SHALLOW:
        return terms.at_most(rank(form, a), constant(bound))
    function: Function = a.data
    if function.name == "from_int" and function.parameters[0] == form.width:
        [integer] = a.operands
        last = _last(integer.low, integer.high, lambda value: form.rank(function.compute(value)) <= bound)
        return terms.at_most(integer, constant(last))
    if a.note and a.note[0] is form and function.name in ("ieee", "convert"):
        simpler = _threshold_inside(form, a, bound) or _ratio_at_most(form, a, bound)
        if simpler:
            return simpler
    return terms.at_most(rank(form, a), constant(bound))


def _last(low: int, high: int, holds: Callable[[int], bool]) -> int:
    """Returns the last number for which something holds that holds at low, and from some point on no longer does."""
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if holds(middle) else (low, middle - 1)
    return low


def _threshold_inside(form: Format, a: Term, bound: int) -> Term | None:
    """Moves a threshold through an operation with one operand that varies. Such a one only rises, or only falls."""
    varying = [operand for operand in a.operands if operand.op != CONSTANT]
    if len(varying) != 1:
        return None
    [inner] = varying
    source = FORMATS[a.data.parameters[0]] if a.data.name == "convert" else form

    def is_within(place: int) -> bool:
        patterns = [source.from_rank(place) if operand is inner else operand.data for operand in a.operands]
        return form.rank(a.data.compute(*patterns)) <= bound

    low, high = extent(source, inner)
    rises = is_within(low)
    before_step = rank_at_most(source, inner, _last(low, high, lambda place: is_within(place) == rises))
    return before_step if rises else terms.negate(before_step)


def _ratio_at_most(form: Format, a: Term, bound: int) -> Term | None:
    """Turns a threshold on a quotient of integers, such as `hp / max < 0.25`, into one on their multiples."""
    if not is_call(a, "ieee") or a.data.parameters[0] != "div" or a.data.parameters[2] != NEAREST:
        return None
    top, bottom = (exact_integer(form, operand) for operand in a.operands)
    if not top or not bottom or bottom.low <= 0 or max(~bound, bound + 1) >= form.infinity:
        return None
    below, above = (Fraction(form.value(form.from_rank(place))) for place in (bound, bound + 1))
    tie = (below + above) / 2
    is_tie_within = form.rank(form.rounded(tie, NEAREST)) <= bound
    # No quotient lies between these two fractions. The simpler one is what a port would compare with.
    last_within = _greatest_fraction(tie, is_tie_within, bottom.high)
    first_above = -_greatest_fraction(-tie, not is_tie_within, bottom.high)
    if first_above.denominator < last_within.denominator:
        return terms.less(affine(top, first_above.denominator), affine(bottom, first_above.numerator))
    return terms.at_most(affine(top, last_within.denominator), affine(bottom, last_within.numerator))


def _greatest_fraction(limit: Fraction, may_equal: bool, most: int) -> Fraction:
    """Returns the greatest fraction up to the limit whose denominator is at most `most`."""
    nearest = limit.limit_denominator(most)
    if nearest < limit or (nearest == limit and may_equal):
        return nearest
    # Its neighbour c/d below n/m is the one with n * d - c * m == 1, and the greatest d.
    n, m = nearest.as_integer_ratio()
    d = most - (most - pow(n, -1, m)) % m
    return Fraction((n * d - 1) // m, d)


def less_equal(form: Format, a: Term, b: Term) -> Term:
    """Returns the condition `a <= b`."""
    return terms.all_of([_ordered(form, a, b), _not_above(form, a, b)])


def less(form: Format, a: Term, b: Term) -> Term:
    """Returns the condition `a < b`."""
    return terms.all_of([_ordered(form, a, b), terms.negate(_not_above(form, b, a))])


def equal(form: Format, a: Term, b: Term) -> Term:
    """Returns the condition `a == b`."""
    if a is b:
        return _ordered(form, a, b)
    return terms.all_of([_ordered(form, a, b), _not_above(form, a, b), _not_above(form, b, a)])
