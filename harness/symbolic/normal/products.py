"""Products of terms. Sums among the factors are not multiplied out."""

from collections import Counter
from math import gcd

from ..term import CONSTANT, PRODUCT, SUM, Term, make, remembered
from .choices import choice, two_values
from .sums import affine, by_fingerprint, parts, total

MOST_FACTORS = 8
"""A longer product is nested, or else squaring in a loop would double the number of factors each time."""


@remembered
def product(a: Term, b: Term) -> Term:
    """Returns `a * b`."""
    for one, other in ((a, b), (b, a)):
        if one.op == CONSTANT:
            return affine(other, one.data)
    for one, other in sorted(((a, b), (b, a)), key=lambda pair: pair[0].fingerprint):
        cases = two_values(one)
        if cases:
            return choice(cases[0], affine(other, cases[1]), affine(other, cases[2]))
    a_scale, a = _unscaled(a)
    b_scale, b = _unscaled(b)
    factors = [*_factors(a), *_factors(b)]
    if len(factors) > MOST_FACTORS:
        factors = [a, b]
    factors.sort(key=by_fingerprint)
    return affine(make(PRODUCT, None, tuple(factors), *_span(factors)), a_scale * b_scale)


def _factors(term: Term) -> tuple[Term, ...]:
    return term.operands if term.op == PRODUCT else (term,)


def _unscaled(term: Term) -> tuple[int, Term]:
    """Takes out of a sum the greatest constant factor, with the sign that leaves its first coefficient positive."""
    if term.op != SUM:
        return 1, term
    offset, weights = parts(term)
    scale = gcd(offset, *weights.values())
    if term.data[1][0] < 0:
        scale = -scale
    return scale, total(offset // scale, {atom: weight // scale for atom, weight in weights.items()})


def _span(factors: list[Term]) -> tuple[int, int]:
    low = high = 1
    for factor, power in Counter(factors).items():
        ends = [factor.low**power, factor.high**power]
        if factor.low < 0 < factor.high:
            ends.append(0)
        corners = [one * other for one in (low, high) for other in ends]
        low, high = min(corners), max(corners)
    return low, high
