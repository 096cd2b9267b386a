"""Choices between two values, and selections from a table."""

from collections.abc import Sequence
from math import gcd

from ..term import AT_MOST, CHOICE, CONSTANT, EQUALS, SELECTION, SUM, Term, make, remembered
from .comparisons import at_most, negate, polarity
from .sums import affine, by_fingerprint, combine, parts, plus, primitive, span_given, total


@remembered
def choice(condition: Term, a: Term, b: Term) -> Term:
    """Returns `a if condition else b`. What the two have in common is taken out of the choice."""
    if condition.op == CONSTANT:
        return a if condition.data else b
    condition, holds = polarity(condition)
    if not holds:
        a, b = b, a
    a, b = _given(condition, True, a), _given(condition, False, b)
    factor, core, offset = primitive(plus(a, b, -1))
    if core.op == CONSTANT:
        return plus(b, condition, offset)
    if condition.op in (AT_MOST, EQUALS) and core is condition.operands[0]:
        if condition.op == EQUALS and factor * condition.data + offset == 0:
            return b
        # Where both sides give the same, `<` and `<=` make the same choice.
        if condition.op == AT_MOST and factor * (condition.data + 1) + offset == 0:
            return choice(at_most(core, condition.data + 1), a, b)
    return _factored(condition, a, b)


def _given(condition: Term, holds: bool, term: Term) -> Term:
    """Simplifies one side of a choice, in which the condition is known."""
    offset, weights = parts(term)
    scaled = []
    for atom, weight in weights.items():
        if atom is condition:
            offset += weight * holds
        elif atom.op == CHOICE and atom.operands[0] is condition:
            scaled.append((atom.operands[1 if holds else 2], weight))
        else:
            scaled.append((atom, weight))
    return combine(offset, scaled)


def _factored(condition: Term, a: Term, b: Term) -> Term:
    a_offset, a_weights = parts(a)
    b_offset, b_weights = parts(b)
    common = {atom: weight for atom, weight in a_weights.items() if b_weights.get(atom) == weight}
    for atom in common:
        del a_weights[atom], b_weights[atom]
    a_offset -= b_offset
    factor = gcd(a_offset, *a_weights.values(), *b_weights.values())
    leading = a_weights or b_weights
    if leading[min(leading, key=by_fingerprint)] < 0:
        factor = -factor
    a = total(a_offset // factor, {atom: weight // factor for atom, weight in a_weights.items()})
    b = total(0, {atom: weight // factor for atom, weight in b_weights.items()})
    return plus(total(b_offset, common), whole_choice(condition, a, b), factor)


def whole_choice(condition: Term, a: Term, b: Term) -> Term:
    """Returns a choice as one atom with these very operands."""
    a_low, a_high = span_given(condition, True, *parts(a))
    b_low, b_high = span_given(condition, False, *parts(b))
    low = min(max(a_low, a.low), max(b_low, b.low))
    high = max(min(a_high, a.high), min(b_high, b.high))
    return make(CHOICE, None, (condition, a, b), low, high)


def two_values(term: Term) -> tuple[Term, int, int] | None:
    """If the term has only two values, returns a condition, the value where it holds, and the other value."""
    if term.op == CONSTANT or (term.op == SUM and len(term.operands) > 1 and term.high - term.low > 1):
        return None
    factor, core, offset = primitive(term)
    if core.high - core.low != 1:
        return None
    return affine(core, 1, -core.low), factor * core.high + offset, factor * core.low + offset


def possible_values(term: Term) -> range:
    """Returns evenly spaced values among which are all that the term can have."""
    factor, _, offset = primitive(term)
    step = abs(factor)
    return range(term.low + (offset - term.low) % step, term.high + 1, step)


def selection(index: Term, entries: Sequence[Term]) -> Term:
    """Returns `entries[index]`, where an index outside the entries gives the nearest one."""
    last = len(entries) - 1
    low, high = max(0, min(index.low, last)), max(0, min(index.high, last))
    entries = entries[low : high + 1]
    index = affine(index, 1, -low)
    first = entries[0]
    if all(entry is first for entry in entries):
        return first
    if len(entries) == 2:
        return choice(negate(at_most(index, 0)), entries[1], first)
    if index.low >= 0 and index.high < len(entries) and all(entry.op == CONSTANT for entry in entries):
        step = entries[1].data - first.data
        if all(entry.data == first.data + step * place for place, entry in enumerate(entries)):
            return affine(index, step, first.data)
    low, high = min(entry.low for entry in entries), max(entry.high for entry in entries)
    return make(SELECTION, None, (index, *entries), low, high)
