"""Sums with constant coefficients. An *atom* is a term that is neither a sum nor a constant."""

from collections.abc import Iterable
from math import gcd
from operator import attrgetter

from ..term import AT_MOST, CHOICE, CONSTANT, EQUALS, QUOTIENT, REMAINDER, SUM, ZERO, Term, constant, make, remembered

Weights = dict[Term, int]
"""The coefficient of each atom of a sum."""

by_fingerprint = attrgetter("fingerprint")

FEW_ATOMS = 8
"""Rules that compare the atoms of a sum with each other are tried only on sums that have at most this many."""
LEVELS_NARROWED = 2
"""How many levels of atoms are searched for the subject of a condition, to narrow an interval by it."""


def parts(term: Term) -> tuple[int, Weights]:
    """Reads any term as a sum, and returns its constant and a new dict of its atoms."""
    if term.op == SUM:
        return term.data[0], dict(zip(term.operands, term.data[1], strict=False))
    if term.op == CONSTANT:
        return term.data, {}
    return 0, {term: 1}


def atoms(term: Term) -> tuple[Term, ...]:
    """Returns the atoms of any term that is read as a sum."""
    if term.op in (SUM, CONSTANT):
        return term.operands
    return (term,)


def accumulate(weights: Weights, factor: int, term: Term) -> int:
    """Adds the atoms of `factor * term` to the weights, and returns its constant."""
    if term.op == SUM:
        for atom, coefficient in zip(term.operands, term.data[1], strict=False):
            weights[atom] = weights.get(atom, 0) + factor * coefficient
        return factor * int(term.data[0])
    if term.op == CONSTANT:
        return factor * term.low
    weights[term] = weights.get(term, 0) + factor
    return 0


def combine(offset: int, scaled: Iterable[tuple[Term, int]]) -> Term:
    """Returns the offset plus each term times its factor."""
    weights: Weights = {}
    for term, factor in scaled:
        offset += accumulate(weights, factor, term)
    return total(offset, weights)


def total(offset: int, weights: Weights) -> Term:
    """Returns the sum of an offset and weighted atoms."""
    operands = [atom for atom, coefficient in weights.items() if coefficient]
    if not operands:
        return constant(offset)
    if len(operands) == 1:
        if offset == 0 and weights[operands[0]] == 1:
            return operands[0]
    else:
        operands.sort(key=by_fingerprint)
    low, high = span(offset, weights)
    if 1 < len(operands) <= FEW_ATOMS:
        for atom in operands:
            if atom.op in (AT_MOST, EQUALS, QUOTIENT):
                closer_low, closer_high = _span_around(atom, offset, weights)
                low, high = max(low, closer_low), min(high, closer_high)
    return make(SUM, (offset, tuple([weights[atom] for atom in operands])), tuple(operands), low, high)


@remembered
def affine(term: Term, factor: int, offset: int = 0) -> Term:
    """Returns `factor * term + offset`."""
    weights: Weights = {}
    return total(offset + accumulate(weights, factor, term), weights)


def plus(a: Term, b: Term, factor: int = 1) -> Term:
    """Returns `a + factor * b`."""
    offset, weights = parts(a)
    return total(offset + accumulate(weights, factor, b), weights)


def span(offset: int, weights: Weights) -> tuple[int, int]:
    """Returns an interval for a sum, as if its atoms had nothing to do with each other."""
    low = high = offset
    for atom, coefficient in weights.items():
        if coefficient > 0:
            low += coefficient * atom.low
            high += coefficient * atom.high
        else:
            low += coefficient * atom.high
            high += coefficient * atom.low
    return low, high


def _span_around(atom: Term, offset: int, weights: Weights) -> tuple[int, int]:
    """Returns an interval for a sum that holds both an atom and what it is made of, such as `x + 3 * (x < 0)`."""
    weight = weights[atom]
    others = {other: coefficient for other, coefficient in weights.items() if other is not atom and coefficient}
    if atom.op == QUOTIENT:
        # The quotient times its divisor is the dividend less a remainder.
        divisor = atom.data
        scaled = {other: coefficient * divisor for other, coefficient in others.items()}
        low, high = span(offset * divisor + accumulate(scaled, weight, atom.operands[0]), scaled)
        lost = weight * (divisor - 1)
        return -((max(lost, 0) - low) // divisor), (high - min(lost, 0)) // divisor
    if_not = span_given(atom, False, offset, others)
    if_so = span_given(atom, True, offset + weight, others)
    return min(if_not[0], if_so[0]), max(if_not[1], if_so[1])


def allowed(comparison: Term, holds: bool) -> tuple[int, int]:
    """Returns an interval for the operand of an AT_MOST or an EQUALS, given whether it holds."""
    subject, bound = comparison.operands[0], comparison.data
    if comparison.op == AT_MOST:
        return (subject.low, bound) if holds else (bound + 1, subject.high)
    if holds:
        return bound, bound
    return subject.low + (bound == subject.low), subject.high - (bound == subject.high)


def span_given(condition: Term, holds: bool, offset: int, weights: Weights) -> tuple[int, int]:
    """Returns an interval for a sum in the worlds where the condition holds, or in those where it does not."""
    if condition.op not in (AT_MOST, EQUALS):
        return span(offset, weights)
    subject, limits = condition.operands[0], allowed(condition, holds)
    modulus = 2 * (condition.data + 1)
    is_wrapped = any(atom.op == REMAINDER and atom.data == modulus for atom in weights)
    if is_wrapped and is_sign_test(condition, modulus) and not multiple_in(weights, subject):
        subject = plain_remainder(half_turned(subject, modulus), modulus)
        limits = (modulus // 2, modulus - 1) if holds else (0, modulus // 2 - 1)
    return _span_if(subject, limits, offset, weights, LEVELS_NARROWED)


def _span_if(subject: Term, limits: tuple[int, int], offset: int, weights: Weights, levels: int) -> tuple[int, int]:
    """Returns an interval for a sum in the worlds where the subject is within the limits."""
    low = high = offset
    for atom, weight in weights.items():
        ends = (atom.low, atom.high)
        if levels and atom.depth > subject.depth and len(weights) <= FEW_ATOMS:
            ends = _atom_span_if(subject, limits, atom, levels - 1)
        low += min(weight * ends[0], weight * ends[1])
        high += max(weight * ends[0], weight * ends[1])
    factor = multiple_in(weights, subject)
    if not factor:
        return low, high
    rest = dict(weights)
    rest_low, rest_high = span(offset + accumulate(rest, -factor, subject), rest)
    scaled = [factor * end for end in limits]
    return max(low, rest_low + min(scaled)), min(high, rest_high + max(scaled))


def _atom_span_if(subject: Term, limits: tuple[int, int], atom: Term, levels: int) -> tuple[int, int]:
    if atom.op == QUOTIENT:
        low, high = _span_if(subject, limits, *parts(atom.operands[0]), levels)
        return max(atom.low, low // atom.data), min(atom.high, high // atom.data)
    if atom.op == AT_MOST and atom.operands[0] is subject:
        return int(limits[1] <= atom.data), int(limits[0] <= atom.data)
    if atom.op == CHOICE:
        a, b = (_span_if(subject, limits, *parts(side), levels) for side in atom.operands[1:])
        return max(atom.low, min(a[0], b[0])), min(atom.high, max(a[1], b[1]))
    return atom.low, atom.high


def is_sign_test(condition: Term, modulus: int) -> bool:
    """Says whether the condition is that the top bit of an unsigned number is clear. A sign is always tested so."""
    if condition.op != AT_MOST or 2 * (condition.data + 1) != modulus:
        return False
    return condition.operands[0].low >= 0 and condition.operands[0].high < modulus


def half_turned(unsigned: Term, modulus: int) -> Term:
    """Returns what is wrapped to read an unsigned number as a signed one: the number, unwrapped, and half a turn."""
    if unsigned.op == REMAINDER and unsigned.data == modulus:
        unsigned = unsigned.operands[0]
    return affine(unsigned, 1, modulus // 2)


def multiple_in(weights: Weights, term: Term) -> int:
    """Returns how many times the weights hold the first atom of the term, or 0 if that is no whole number."""
    if term.op == SUM:
        factor, left = divmod(weights.get(term.operands[0], 0), term.data[1][0])
        return 0 if left else int(factor)
    return weights.get(term, 0)


@remembered
def primitive(term: Term) -> tuple[int, Term, int]:
    """Writes a term as `factor * core + offset`, and returns those three.

    The core has no constant, its coefficients have no common divisor, and the first of them is positive.
    """
    if term.op == CONSTANT:
        return 1, ZERO, term.data
    if term.op != SUM:
        return 1, term, 0
    offset, coefficients = term.data
    factor = gcd(*coefficients)
    if coefficients[0] < 0:
        factor = -factor
    weights = {atom: coefficient // factor for atom, coefficient in zip(term.operands, coefficients, strict=True)}
    return factor, total(0, weights), offset


def centred(value: int, modulus: int) -> int:
    """Returns the number nearest to 0 that leaves the same remainder as the value. A tie goes to the positive one."""
    value %= modulus
    return value - modulus if 2 * value > modulus else value


def fitted(term: Term, modulus: int) -> Term | None:
    """Returns `term % modulus` as a sum if the term's interval lies between two multiples of the modulus."""
    turns = term.low // modulus
    if turns != term.high // modulus:
        return None
    return affine(term, 1, -turns * modulus) if turns else term


def plain_remainder(term: Term, modulus: int) -> Term:
    """Returns `term % modulus`, without looking inside the term's atoms."""
    offset = term.data[0] if term.op == SUM else 0
    term = affine(term, 1, offset % modulus - offset)
    return fitted(term, modulus) or make(REMAINDER, modulus, (term,), 0, modulus - 1)
