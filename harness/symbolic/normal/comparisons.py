"""Comparisons with constants, and the logic that joins conditions.

The operand of an AT_MOST or an EQUALS is the core of a sum (see `sums.primitive`). The opposite of a condition `c`
is the sum `1 - c`.
"""

from collections.abc import Iterable
from math import gcd

from ..term import (
    AND,
    AT_MOST,
    CONSTANT,
    EQUALS,
    FALSE,
    OR,
    QUOTIENT,
    REMAINDER,
    SUM,
    TRUE,
    XOR,
    Term,
    is_call,
    is_condition,
    make,
    remembered,
)
from .sums import affine, allowed, by_fingerprint, parts, plain_remainder, plus, primitive, span

SHALLOW = 40
"""Rules that call themselves on an operand apply only up to this depth, so that they never run out of stack."""


def negate(condition: Term) -> Term:
    """Returns the opposite of a condition."""
    return affine(condition, -1, 1)


def polarity(condition: Term) -> tuple[Term, bool]:
    """Returns the condition and True, or, if it is written as the opposite of another, that one and False."""
    if condition.op == SUM and condition.data[1][0] < 0:
        return negate(condition), False
    return condition, True


@remembered
def at_most(term: Term, bound: int) -> Term:
    """Returns the condition `term <= bound`."""
    if term.high <= bound:
        return TRUE
    if term.low > bound:
        return FALSE
    factor, core, offset = primitive(term)
    if factor < 0:
        return negate(at_most(core, (offset - bound - 1) // -factor))
    if core is not term:
        return at_most(core, (bound - offset) // factor)
    if term.high - term.low == 1:
        return affine(term, -1, term.high)
    inside = _at_most_inside(term, bound)
    if inside:
        return inside
    if bound == term.low:
        return _equation(term, bound)
    if bound == term.high - 1:
        return negate(_equation(term, term.high))
    return make(AT_MOST, bound, (term,), 0, 1)


def _at_most_inside(atom: Term, bound: int) -> Term | None:
    """Turns a comparison of an atom into one of its operand, where that is possible."""
    if atom.depth > SHALLOW:
        return None
    if atom.op == SUM:
        return _at_most_by_leading_atom(atom, bound)
    if atom.op == QUOTIENT:
        return at_most(atom.operands[0], (bound + 1) * atom.data - 1)
    if is_call(atom, "bit_length"):
        return at_most(atom.operands[0], (1 << bound) - 1)
    if is_call(atom, "isqrt"):
        return at_most(atom.operands[0], (bound + 1) ** 2 - 1)
    if atom.op == REMAINDER:
        return _remainder_at_most(atom.operands[0], atom.data, bound)
    if atom.op == OR and len(atom.operands) == 2:
        return _is_zero_without_branch(atom, bound)
    return None


def _at_most_by_leading_atom(total: Term, bound: int) -> Term | None:
    """Compares the atom with the greatest coefficient alone, if the others cannot tip the result. That tests a flag."""
    offset, weights = parts(total)
    leading = max(weights, key=lambda atom: abs(weights[atom]))
    weight = weights.pop(leading)
    low, high = span(offset, weights)
    if (bound - low) // abs(weight) != (bound - high) // abs(weight):
        return None
    return at_most(affine(leading, weight), bound - high)


def _remainder_at_most(inner: Term, modulus: int, bound: int) -> Term | None:
    # If the interval meets only one run of small remainders, this is a compiler's test of a range. Likewise for large.
    for first, last, holds in ((0, bound, True), (bound + 1, modulus - 1, False)):
        turn = (inner.high - first) // modulus * modulus
        if inner.low > turn - modulus + last:
            within = all_of([negate(at_most(inner, turn + first - 1)), at_most(inner, turn + last)])
            return within if holds else negate(within)
    # The sign of a signed number is the top bit of the unsigned one.
    if modulus == 2 * (bound + 1) and inner.op == SUM and inner.data[0] > bound:
        return negate(at_most(plain_remainder(affine(inner, 1, -bound - 1), modulus), bound))
    return None


def _is_zero_without_branch(union: Term, bound: int) -> Term | None:
    """Recognises that the top bit of `-x | x` is clear just if x is 0."""
    modulus = 2 * (bound + 1)
    for negated, x in (union.operands, union.operands[::-1]):
        if negated.op == REMAINDER and negated.data == modulus and not bound & (bound + 1):
            unwrapped = x.operands[0] if x.op == REMAINDER and x.data == modulus else x
            offset, weights = parts(plus(negated.operands[0], unwrapped))
            if not weights and offset % modulus == 0 and 0 <= x.low <= x.high < modulus:
                return equals(x, 0)
    return None


@remembered
def equals(term: Term, value: int) -> Term:
    """Returns the condition `term == value`."""
    if not term.low <= value <= term.high:
        return FALSE
    if term.op == CONSTANT:
        return TRUE
    factor, core, offset = primitive(term)
    if core is not term:
        target, left = divmod(value - offset, factor)
        return FALSE if left else equals(core, target)
    if value == term.low:
        return at_most(term, value)
    if value == term.high:
        return negate(at_most(term, value - 1))
    return _equation(term, value)


def _equation(core: Term, value: int) -> Term:
    if core.op == XOR and len(core.operands) == 2 and core.depth <= SHALLOW:
        a, b = core.operands
        if b.op == CONSTANT:
            return equals(a, value ^ b.data)
        if value == 0:
            return equals(plus(a, b, -1), 0)
    if core.op == REMAINDER and core.operands[0].op == SUM and len(core.operands[0].operands) == 1:
        # A multiplication that loses nothing can be undone.
        [atom], (offset, (factor,)) = core.operands[0].operands, core.operands[0].data
        if gcd(factor, core.data) == 1 and atom.low >= 0 and atom.high < core.data and core.depth <= SHALLOW:
            return equals(atom, (value - offset) * pow(factor, -1, core.data) % core.data)
    return make(EQUALS, value, (core,), 0, 1)


def all_of(conditions: Iterable[Term]) -> Term:
    """Returns the condition that all of these hold."""
    members: dict[Term, None] = {}
    for condition in conditions:
        if condition is FALSE:
            return FALSE
        if condition.op == AND and all(map(is_condition, condition.operands)):
            members.update(dict.fromkeys(condition.operands))
        elif condition is not TRUE:
            members[condition] = None
    if any(member.op == SUM and negate(member) in members for member in members):
        return FALSE
    merged = _merge_bounds(list(members))
    if FALSE in merged:
        return FALSE
    if len(merged) <= 1:
        return merged[0] if merged else TRUE
    return make(AND, None, tuple(sorted(merged, key=by_fingerprint)), 0, 1, 1)


def any_of(conditions: Iterable[Term]) -> Term:
    """Returns the condition that at least one of these holds."""
    return negate(all_of(map(negate, conditions)))


def _merge_bounds(conditions: list[Term]) -> list[Term]:
    """Joins the comparisons that have one operand, so that `x >= 5 and x != 5` becomes `x > 5`."""
    merged = []
    by_subject: dict[Term, list[Term]] = {}
    for condition in conditions:
        atom, _ = polarity(condition)
        if atom.op in (AT_MOST, EQUALS):
            by_subject.setdefault(atom.operands[0], []).append(condition)
        else:
            merged.append(condition)
    for subject, group in by_subject.items():
        merged += group if len(group) == 1 else _one_range(subject, group)
    return [condition for condition in dict.fromkeys(merged) if condition is not TRUE]


def _one_range(subject: Term, comparisons: list[Term]) -> list[Term]:
    low, high = subject.low, subject.high
    excluded = {}
    for comparison in comparisons:
        atom, holds = polarity(comparison)
        least, greatest = allowed(atom, holds)
        low, high = max(low, least), min(high, greatest)
        if atom.op == EQUALS and not holds:
            excluded[atom.data] = comparison
    while low in excluded:
        low += 1
    while high in excluded:
        high -= 1
    if low >= high:
        return [equals(subject, low) if low == high else FALSE]
    holes = [comparison for value, comparison in excluded.items() if low < value < high]
    return [negate(at_most(subject, low - 1)), at_most(subject, high), *holes]
