"""Integer functions that the normal form treats as atoms: division by a term, shifts by a term, and counts of bits."""

import math

from ...numbers import div
from ..term import CONSTANT, ZERO, Function, Term, call, constant, remembered
from .choices import choice, two_values
from .comparisons import at_most, negate
from .quotients import quotient
from .sums import affine, combine, plain_remainder, plus

LONGEST_SHIFT = 512
"""No term shifts left by more than this."""


def is_negative(term: Term) -> Term:
    """Returns the condition `term < 0`."""
    return at_most(term, -1)


def absolute(term: Term) -> Term:
    """Returns `abs(term)`."""
    return choice(is_negative(term), affine(term, -1), term)


def _size(term: Term) -> int:
    return max(-term.low, term.high)


@remembered
def divide(a: Term, b: Term) -> Term:
    """Returns `a / b` rounded toward zero. It is 0 where b is 0."""
    if b.op == CONSTANT:
        if b.data == 0:
            return ZERO
        size = abs(b.data)
        return affine(quotient(plus(a, is_negative(a), size - 1), size), b.data // size)
    divisors = [divisor for divisor in (b.low, b.high, -1, 1) if divisor and b.low <= divisor <= b.high]
    corners = [div(dividend, divisor) for dividend in (a.low, a.high) for divisor in divisors]
    if b.low <= 0 <= b.high:
        corners.append(0)
    return call(DIVIDE, (a, b), min(corners), max(corners))


def left_over(a: Term, b: Term) -> Term:
    """Returns `a - b * divide(a, b)`, which has the sign of a."""
    if b.op == CONSTANT:
        if b.data == 0:
            return a
        bias = affine(is_negative(a), abs(b.data) - 1)
        return plus(plain_remainder(plus(a, bias), abs(b.data)), bias, -1)
    limit = _size(a) if b.low <= 0 <= b.high else _size(b) - 1
    return call(LEFT_OVER, (a, b), max(-limit, min(a.low, 0)), min(limit, max(a.high, 0)))


def power_of_two(exponent: Term) -> Term:
    """Returns `1 << exponent`, for an exponent whose interval lies from 0 to LONGEST_SHIFT."""
    cases = two_values(exponent)
    if cases:
        return choice(cases[0], constant(1 << cases[1]), constant(1 << cases[2]))
    least = exponent.low
    return affine(call(POWER_OF_TWO, (affine(exponent, 1, -least),), 1, 1 << (exponent.high - least)), 1 << least)


def shift_right(term: Term, count: Term) -> Term:
    """Returns `term >> count`, for a count whose interval is not negative."""
    if count.op == CONSTANT:
        return quotient(term, 1 << min(count.data, _size(term).bit_length()))
    corners = [end >> places for end in (term.low, term.high) for places in (count.low, count.high)]
    return call(SHIFT_RIGHT, (term, count), min(corners), max(corners))


def bit_length(term: Term) -> Term:
    """Returns `term.bit_length()`."""
    size = not_negative(absolute(term))
    return call(BIT_LENGTH, (size,), size.low.bit_length(), size.high.bit_length())


def bit_count(term: Term) -> Term:
    """Returns `term.bit_count()`."""
    size = not_negative(absolute(term))
    return call(BIT_COUNT, (size,), 0, size.high.bit_length())


def isqrt(term: Term) -> Term:
    """Returns the square root, rounded down. It is 0 for a negative number."""
    size = not_negative(term)
    return call(ISQRT, (size,), math.isqrt(size.low), math.isqrt(size.high))


def not_negative(term: Term) -> Term:
    """Returns `max(term, 0)`, with an interval that says so."""
    return clamp(term, 0, max(term.high, 0))


def clamp(term: Term, low: int, high: int) -> Term:
    """Returns the nearest number to the term from low to high. Its interval lies within those."""
    if low <= term.low and term.high <= high:
        return term
    if term.op == CONSTANT or term.high <= low or term.low >= high:
        return constant(max(low, min(term.low, high)))
    return call(_clamping(low, high), (term,), max(low, term.low), min(high, term.high))


@remembered
def _clamping(low: int, high: int) -> Function:
    def define(term: Term) -> Term:
        return choice(at_most(term, low), constant(low), choice(at_most(term, high), term, constant(high)))

    return Function("clamp", (low, high), lambda n: max(low, min(n, high)), lambda t: clamp(t, low, high), define)


def overflows(term: Term, bits: int) -> Term:
    """Returns the condition that the term does not fit a signed integer of this width."""
    half = 1 << (bits - 1)
    if -half <= term.low and term.high < half:
        return ZERO
    return call(_overflowing(bits), (term,), 0, 1)


@remembered
def _overflowing(bits: int) -> Function:
    half = 1 << (bits - 1)

    def define(term: Term) -> Term:
        return plus(at_most(term, -half - 1), negate(at_most(term, half - 1)))

    return Function("overflows", (bits,), lambda n: int(not -half <= n < half), lambda t: overflows(t, bits), define)


def _define_bit_length(term: Term) -> Term:
    width = term.high.bit_length()
    return combine(width, [(at_most(term, (1 << place) - 1), -1) for place in range(width)])


def _define_bit_count(term: Term) -> Term:
    return combine(0, [(plain_remainder(quotient(term, 1 << place), 2), 1) for place in range(term.high.bit_length())])


DIVIDE = Function("divide", (), lambda a, b: div(a, b) if b else 0, divide)
LEFT_OVER = Function("left_over", (), lambda a, b: a - b * div(a, b) if b else a, left_over)
POWER_OF_TWO = Function("power_of_two", (), lambda n: 1 << n, lambda t: power_of_two(clamp(t, 0, LONGEST_SHIFT)))
SHIFT_RIGHT = Function("shift_right", (), lambda n, count: n >> count, lambda t, n: shift_right(t, not_negative(n)))
BIT_LENGTH = Function("bit_length", (), int.bit_length, bit_length, _define_bit_length)
BIT_COUNT = Function("bit_count", (), int.bit_count, bit_count, _define_bit_count)
ISQRT = Function("isqrt", (), math.isqrt, isqrt)
