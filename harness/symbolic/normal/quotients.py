"""Division by a positive constant, rounded down. A right shift is a division by a power of two."""

from collections.abc import Iterator
from math import gcd

from ..term import QUOTIENT, REMAINDER, ZERO, Term, constant, is_condition, make, remembered
from .comparisons import SHALLOW, at_most
from .sums import FEW_ATOMS, Weights, affine, atoms, centred, parts, plain_remainder, plus, primitive, span, total

LARGEST_MERGED_DIVISOR = 1 << 130
"""Nested divisions are merged up to this, which is enough for the reciprocal of a 64-bit divisor."""
SMALLEST_RECIPROCAL_SCALE = 1 << 8
CLOSE_FIT = 16
"""A fraction is taken for what a reciprocal stands for if the next term of its continued fraction is this large."""
CLOSE_FIT_TO_SHIFT = 1024
"""The same, where the fraction would need no reciprocal itself."""


@remembered
def quotient(term: Term, divisor: int) -> Term:
    """Returns `term // divisor`."""
    if divisor == 1:
        return term
    low, high = term.low // divisor, term.high // divisor
    if low == high:
        return constant(low)
    if high == low + 1:
        return affine(at_most(term, high * divisor - 1), -1, high)
    if max((weight for atom, weight in parts(term)[1].items() if not is_condition(atom)), default=0) < 0:
        return affine(quotient(affine(term, -1, divisor - 1), divisor), -1)
    if term.op == REMAINDER and term.data % divisor == 0 and term.data & (term.data - 1):
        return plain_remainder(quotient(term.operands[0], divisor), term.data // divisor)
    whole, rest = _split_multiples(term, divisor)
    if whole is not ZERO:
        return plus(whole, quotient(rest, divisor))
    simpler = _cancelled(term, divisor) or _merged(term, divisor) or _from_reciprocal(term, divisor)
    return simpler or make(QUOTIENT, divisor, (term,), low, high)


def _split_multiples(term: Term, divisor: int) -> tuple[Term, Term]:
    """Writes the term as `divisor * whole + rest`, and returns those two."""
    offset, weights = parts(term)
    whole: Weights = {}
    for atom, weight in weights.items():
        if is_condition(atom) or weight % divisor == 0:
            weights[atom] = centred(weight, divisor)
            whole[atom] = (weight - weights[atom]) // divisor
    return total(offset // divisor, whole), total(offset % divisor, weights)


def split_low_part(term: Term, modulus: int) -> tuple[int, Term, Term] | None:
    """Writes the term as `factor * upper + lower`, where the factor is above 1 and divides the modulus.

    The lower part cannot carry into the upper one, or else it depends on a single condition.
    """
    offset, weights = parts(term)
    ordered = sorted(weights, key=lambda atom: -gcd(weights[atom], modulus))
    factors = []
    factor = modulus
    for atom in ordered:
        factor = gcd(factor, weights[atom])
        if factor == 1:
            break
        factors.append(factor)
    for count in range(len(factors), max(0, len(factors) - FEW_ATOMS), -1):
        factor = factors[count - 1]
        lower = {atom: weights[atom] for atom in ordered[count:]}
        low, high = span(offset, lower)
        if low // factor == high // factor or (len(lower) == 1 and is_condition(ordered[-1])):
            return factor, total(0, {atom: weights[atom] // factor for atom in ordered[:count]}), total(offset, lower)
    return None


def _cancelled(term: Term, divisor: int) -> Term | None:
    """Cancels a factor that the divisor shares with all of the term that matters."""
    split = split_low_part(term, divisor)
    if split is None:
        return None
    factor, upper, lower = split
    return quotient(plus(upper, quotient(lower, factor)), divisor // factor)


def _merged(term: Term, divisor: int) -> Term | None:
    """Makes one division of `(x // a + y) // b`, if y brings in nothing new."""
    _, weights = parts(term)
    inner = [atom for atom, weight in weights.items() if atom.op == QUOTIENT and abs(weight) == 1]
    if not inner:
        return None
    deepest = max(inner, key=lambda atom: atom.depth)
    dividend = deepest.operands[0]
    rest = plus(term, deepest, -weights[deepest])
    if weights[deepest] < 0:
        # The halving in `(x - x // a) // 2 + x // a` must stay until the last part has been added.
        if divisor == 2 and dividend.low >= 0:
            return None
        dividend = affine(dividend, -1, deepest.data - 1)
    if divisor * deepest.data > LARGEST_MERGED_DIVISOR or (rest.operands and term.depth > 4 * SHALLOW):
        return None
    if not all(is_condition(atom) or atom in atoms(dividend) for atom in atoms(rest)):
        return None
    return quotient(plus(dividend, rest, deepest.data), divisor * deepest.data)


def _from_reciprocal(term: Term, scale: int) -> Term | None:
    """Turns a multiplication by a reciprocal and a shift into the division that it is within the term's interval."""
    if scale < SMALLEST_RECIPROCAL_SCALE or scale & (scale - 1):
        return None
    factor, core, offset = primitive(term)
    for numerator, denominator in _likely_fractions(factor, scale):
        # With `error = slope * core + start`, the exact ratio is `(numerator * core + error / scale) / denominator`.
        # So only the whole part of `error / scale` matters, and it must have at most two values.
        slope = denominator * factor - scale * numerator
        start = denominator * offset
        least, greatest = sorted((slope * end + start) // scale for end in (core.low, core.high))
        if greatest - least <= 1:
            correction = quotient(affine(core, slope, start), scale)
            return quotient(plus(correction, core, numerator), denominator)
    return None


def _likely_fractions(factor: int, scale: int) -> list[tuple[int, int]]:
    """Returns the simpler fractions that `factor / scale` may have been made from, the likeliest first."""
    convergents = [each for each in _convergents(factor, scale) if each[0]]
    likely = []
    for numerator, denominator, fit in sorted(convergents, key=lambda each: -each[2])[:1]:
        is_shift = not denominator & (denominator - 1)
        if fit >= (CLOSE_FIT_TO_SHIFT if is_shift else CLOSE_FIT):
            likely.append((numerator, denominator))
    # The reciprocal of a large divisor is no close fit.
    for numerator, denominator, _ in reversed(convergents):
        if abs(numerator) == 1 and abs(factor) >= denominator and denominator & (denominator - 1):
            likely.append((numerator, denominator))
    return likely


def _convergents(top: int, bottom: int) -> Iterator[tuple[int, int, int]]:
    """Yields each inexact convergent of a fraction's continued fraction, and the term that comes after it."""
    previous, current = (1, 0), (top // bottom, 1)
    top, bottom = bottom, top % bottom
    while bottom:
        step = top // bottom
        yield current[0], current[1], step
        previous, current = current, (step * current[0] + previous[0], step * current[1] + previous[1])
        top, bottom = bottom, top % bottom
