"""AND, OR and XOR, on two's complement numbers of unbounded width. A constant operand comes last."""

import operator
from collections import Counter
from collections.abc import Iterable
from functools import reduce

from ..term import AND, CONSTANT, OR, SUM, XOR, Term, constant, is_condition, make
from .comparisons import all_of, any_of, negate, polarity
from .sums import affine, by_fingerprint, combine, parts

OPERATORS = {AND: operator.and_, OR: operator.or_, XOR: operator.xor}
MOST_OPERANDS = 32
"""A longer chain is nested, so that a loop over many values does not take quadratic time."""


def ones(bits: int) -> int:
    """Returns the number whose lowest bits are set."""
    return (1 << bits) - 1


def trailing_zeros(value: int) -> int:
    """Returns how often two divides a number that is not 0."""
    return (value & -value).bit_length() - 1


def possible_bits(term: Term) -> int:
    """Returns a mask of the bits that can be set in the term. It is negative if the term can be."""
    if term.op == CONSTANT:
        return term.low
    mask = -1 if term.low < 0 else ones(term.high.bit_length())
    if term.op in OPERATORS:
        return mask & int(term.note)
    if term.op == SUM:
        offset, weights = parts(term)
        fields = disjoint_fields(term)
        if fields is not None:
            return mask & fields
        return mask & -1 << trailing_zeros(reduce(operator.or_, weights.values(), offset))
    return mask


def disjoint_fields(term: Term) -> int | None:
    """Returns the bits that a sum can set, if its parts are not negative and never set the same bit."""
    mask, weights = parts(term)
    if mask < 0:
        return None
    for atom, weight in weights.items():
        if weight < 0 or atom.low < 0:
            return None
        if is_condition(atom):
            field = weight
        elif weight & (weight - 1):
            field = ones((weight * atom.high).bit_length()) & -1 << trailing_zeros(weight)
        else:
            field = possible_bits(atom) * weight
        if mask & field:
            return None
        mask |= field
    return mask


def bitwise(op: int, terms: Iterable[Term]) -> Term:
    """Returns the AND, the OR or the XOR of the terms."""
    neutral = -1 if op == AND else 0
    fixed = neutral
    counts: Counter[Term] = Counter()
    for term in terms:
        for operand in term.operands if term.op == op and len(term.operands) < MOST_OPERANDS else (term,):
            if operand.op == CONSTANT:
                fixed = OPERATORS[op](fixed, operand.data)
            else:
                counts[operand] += 1
    operands = sorted((term for term, count in counts.items() if op != XOR or count % 2), key=by_fingerprint)
    if not operands:
        return constant(fixed)
    if fixed in (neutral, 0, 1) and all(map(is_condition, operands)):
        return _logic(op, [*operands, constant(fixed & 1)])
    if fixed != neutral:
        operands.append(constant(fixed))
    if len(operands) == 1:
        return operands[0]
    return _as_sum(op, operands) or _node(op, operands)


def _logic(op: int, conditions: list[Term]) -> Term:
    if op == AND:
        return all_of(conditions)
    if op == OR:
        return any_of(conditions)
    flipped = bool(conditions.pop().data)
    counts: Counter[Term] = Counter()
    for condition in conditions:
        atom, holds = polarity(condition)
        counts[atom] += 1
        flipped ^= not holds
    operands = sorted((atom for atom, count in counts.items() if count % 2), key=by_fingerprint)
    result = _node(XOR, operands) if len(operands) > 1 else combine(0, [(atom, 1) for atom in operands])
    return negate(result) if flipped else result


def _as_sum(op: int, operands: list[Term]) -> Term | None:
    """Returns an OR or an XOR as a sum, if no bit can carry or borrow."""
    if op == AND:
        return None
    masks = [possible_bits(operand) for operand in operands]
    if op == XOR and len(operands) == 2 and operands[1].op == CONSTANT and not masks[0] & ~masks[1]:
        return affine(operands[0], -1, masks[1])
    seen = 0
    for mask in masks:
        if seen & mask:
            return None
        seen |= mask
    return combine(0, [(operand, 1) for operand in operands])


def _node(op: int, operands: list[Term]) -> Term:
    mask = reduce(operator.and_ if op == AND else operator.or_, map(possible_bits, operands))
    if mask >= 0:
        low, high = 0, mask
        if op == AND:
            high = min([mask] + [operand.high for operand in operands if operand.low >= 0])
    else:
        width = max(max(operand.high, ~operand.low).bit_length() for operand in operands)
        low, high = -1 << width, ones(width)
    if op == OR and mask >= 0:
        low = max(operand.low for operand in operands)
    return make(op, None, tuple(operands), low, high, mask)
