"""The operations on terms. Each returns a normal form, so that equal values are mostly the very same term."""

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import Any

from . import term as ops
from .normal import comparisons, functions, wraps
from .normal.bitwise import bitwise
from .normal.choices import choice, selection, two_values
from .normal.comparisons import all_of, any_of, negate, polarity
from .normal.functions import absolute, bit_count, bit_length, clamp, divide, is_negative, isqrt, overflows
from .normal.products import product as multiply
from .normal.quotients import quotient
from .normal.sums import FEW_ATOMS, affine, atoms, combine, parts, plus
from .normal.wraps import loosen, rejoin, remainder
from .term import CONSTANT, FALSE, TRUE, ZERO, Term, constant, in_order, is_call, is_condition, remembered, variable

__all__ = [
    "FALSE",
    "TRUE",
    "absolute",
    "add",
    "affine",
    "all_of",
    "any_of",
    "at_most",
    "bit_and",
    "bit_count",
    "bit_length",
    "bit_or",
    "bit_xor",
    "choice",
    "clamp",
    "constant",
    "differ",
    "divide",
    "equal",
    "excluding",
    "floor_divide",
    "is_negative",
    "isqrt",
    "left_over",
    "less",
    "modulo",
    "multiply",
    "negate",
    "overflows",
    "selection",
    "shift_left",
    "shift_right",
    "signed",
    "substitute",
    "subtract",
    "truth",
    "variable",
    "wrap",
]


@remembered
def add(a: Term, b: Term) -> Term:
    """Returns `a + b`."""
    return _tidy(plus(a, b))


@remembered
def subtract(a: Term, b: Term) -> Term:
    """Returns `a - b`."""
    return _tidy(plus(a, b, -1))


def _tidy(total: Term) -> Term:
    """Joins the atoms of a sum that belong together."""
    if total.op != ops.SUM or not 1 < len(total.operands) <= FEW_ATOMS:
        return total
    _, weights = parts(total)
    for atom, weight in weights.items():
        # The branch-free `(x ^ sign) - sign` leaves a choice, and its condition beside it.
        if atom.op == ops.CHOICE and atom.operands[0] in weights:
            condition, a, b = atom.operands
            joined = choice(condition, affine(a, weight, weights[condition]), affine(b, weight))
            return combine(0, [(total, 1), (atom, -weight), (condition, -weights[condition]), (joined, 1)])
    return rejoin(total)


def wrap(term: Term, bits: int) -> Term:
    """Returns the term's lowest bits, read as an unsigned number."""
    if term.low >= 0 and not term.high >> bits:
        return term
    return remainder(term, 1 << bits)


def signed(term: Term, bits: int) -> Term:
    """Returns the term's lowest bits, read as two's complement."""
    half = 1 << (bits - 1)
    if -half <= term.low and term.high < half:
        return term
    return affine(remainder(affine(term, 1, half), 2 * half), 1, -half)


def left_over(a: Term, b: Term) -> Term:
    """Returns C's `a % b`, which has the sign of a. It is a where b is 0."""
    if b.op == CONSTANT and b.data:
        negative = is_negative(a)
        size = abs(b.data)
        return plus(remainder(plus(a, negative, -1), size), negative, 1 - size)
    return functions.left_over(a, b)


def floor_divide(a: Term, b: Term) -> Term:
    """Returns Python's `a // b`. It means nothing where b is 0."""
    if b.op == CONSTANT and b.data:
        return quotient(wraps.settle_shifted(a), b.data) if b.data > 0 else quotient(affine(a, -1), -b.data)
    return subtract(divide(a, b), _rounds_up(a, b))


def modulo(a: Term, b: Term) -> Term:
    """Returns Python's `a % b`, which has the sign of b. It means nothing where b is 0."""
    if b.op == CONSTANT and b.data:
        return remainder(a, b.data) if b.data > 0 else affine(remainder(affine(a, -1), -b.data), -1)
    return add(left_over(a, b), multiply(_rounds_up(a, b), b))


def _rounds_up(a: Term, b: Term) -> Term:
    """Returns the condition that rounding `a / b` toward zero makes it greater."""
    return all_of([bit_xor(is_negative(a), is_negative(b)), truth(left_over(a, b))])


def shift_left(term: Term, count: Term) -> Term:
    """Returns `term << count`, with the count clamped to lie from 0 to LONGEST_SHIFT."""
    return multiply(term, functions.power_of_two(clamp(count, 0, functions.LONGEST_SHIFT)))


def shift_right(term: Term, count: Term) -> Term:
    """Returns `term >> count`. A negative count is taken for 0."""
    return functions.shift_right(wraps.settle_shifted(term), functions.not_negative(count))


@remembered
def bit_and(a: Term, b: Term) -> Term:
    """Returns `a & b`."""
    if is_condition(a) and is_condition(b):
        return _with_equation(a, b) or _with_equation(b, a) or all_of([a, b])
    if a.op == CONSTANT:
        a, b = b, a
    if b.op == CONSTANT:
        return wraps.mask(a, b.data)
    by_cases = _by_cases(bit_and, a, b)
    if by_cases:
        return by_cases
    widths = [operand.high.bit_length() for operand in (a, b) if operand.low >= 0]
    if widths:
        a, b = wrap(a, min(widths)), wrap(b, min(widths))
    return bitwise(ops.AND, [a, b])


@remembered
def bit_or(a: Term, b: Term) -> Term:
    """Returns `a | b`."""
    if is_condition(a) and is_condition(b):
        return negate(bit_and(negate(a), negate(b)))
    if a.op == CONSTANT:
        a, b = b, a
    if b.op == CONSTANT:
        return affine(wraps.mask(a, ~b.data), 1, b.data)
    result = bitwise(ops.OR, [a, b])
    if result.op == ops.OR:
        return _by_cases(bit_or, a, b) or result
    return _tidy(result)


@remembered
def bit_xor(a: Term, b: Term) -> Term:
    """Returns `a ^ b`."""
    if is_condition(a) and is_condition(b):
        simpler = _signed_comparison(a, b) or _signed_comparison(b, a) or _between(a, b)
        return simpler or bitwise(ops.XOR, [a, b])
    if a.op == CONSTANT:
        a, b = b, a
    if b.op == CONSTANT:
        cases = two_values(a)
        if cases:
            return choice(cases[0], constant(cases[1] ^ b.data), constant(cases[2] ^ b.data))
        if a.op == ops.REMAINDER and b.data == a.data - 1 and not b.data & a.data:
            return remainder(affine(a, -1, -1), a.data)
        return bitwise(ops.XOR, [a, b])
    result = bitwise(ops.XOR, [a, b])
    if result.op == ops.XOR:
        return _by_cases(bit_xor, a, b) or result
    return _tidy(result)


def _by_cases(operation: Callable[[Term, Term], Term], a: Term, b: Term) -> Term | None:
    """Turns an operation with a mask of all ones or none, as branch-free code has it, into a choice."""
    for one, other in ((a, b), (b, a)):
        cases = two_values(one)
        if cases and not is_condition(one):
            return choice(cases[0], operation(other, constant(cases[1])), operation(other, constant(cases[2])))
    return None


def _signed_comparison(overflow: Term, sign: Term) -> Term | None:
    """Recognises a CPU's "less than": the sign flag of a difference is not its overflow flag."""
    overflow, overflow_holds = polarity(overflow)
    if not is_call(overflow, "overflows"):
        return None
    exact = overflow.operands[0]
    [bits] = overflow.data.parameters
    if exact.low < -1 << bits or exact.high >= 1 << bits:
        return None
    negative = is_negative(signed(exact, bits))
    if sign is not negative and sign is not negate(negative):
        return None
    return is_negative(exact) if (sign is negative) == overflow_holds else negate(is_negative(exact))


def _between(a: Term, b: Term) -> Term | None:
    """Returns `a ^ b` as a range, if both are bounds on one term."""
    (first, first_holds), (second, second_holds) = polarity(a), polarity(b)
    if not first.op == second.op == ops.AT_MOST or first.operands != second.operands:
        return None
    lower, upper = sorted((first, second), key=lambda bound: bound.data)
    between = all_of([upper, negate(lower)])
    return between if first_holds == second_holds else negate(between)


def _with_equation(bound: Term, other: Term) -> Term | None:
    """Recognises a CPU's "greater than": at least, and not equal. The equation may have another form than the bound."""
    atom, holds = polarity(bound)
    if atom.op != ops.AT_MOST:
        return None
    subject = atom.operands[0]
    edge = constant(atom.data if holds else atom.data + 1)
    if other is not differ(subject, edge):
        return None
    return less(subject, edge) if holds else less(edge, subject)


@remembered
def at_most(a: Term, b: Term) -> Term:
    """Returns the condition `a <= b`."""
    return _settled(comparisons.at_most(plus(a, b, -1), 0))


def less(a: Term, b: Term) -> Term:
    """Returns the condition `a < b`."""
    return negate(at_most(b, a))


@remembered
def equal(a: Term, b: Term) -> Term:
    """Returns the condition `a == b`."""
    if is_condition(a) and is_condition(b):
        return negate(bit_xor(a, b))
    difference = plus(a, b, -1)
    if difference.op == ops.SUM and len(difference.operands) == 2 and all(map(is_condition, difference.operands)):
        offset, (first, second) = difference.data
        if offset == 0 and first == -second:
            return equal(*difference.operands)
    return _settled(comparisons.equals(difference, 0))


def differ(a: Term, b: Term) -> Term:
    """Returns the condition `a != b`."""
    return negate(equal(a, b))


def truth(term: Term) -> Term:
    """Returns the condition `term != 0`."""
    return term if is_condition(term) else differ(term, ZERO)


def excluding(term: Term, values: Iterable[int]) -> Term:
    """Returns the condition that the term has none of these values."""
    return all_of(differ(term, constant(value)) for value in values)


def _settled(condition: Term) -> Term:
    """Drops the wraps from an equation, where a difference that small cannot be another multiple of their modulus."""
    atom, holds = polarity(condition)
    if atom.op != ops.EQUALS:
        return condition
    difference = affine(atom.operands[0], 1, -atom.data)
    size = max(-difference.low, difference.high)
    sides = [side for part in atoms(difference) if part.op == ops.CHOICE for side in part.operands[1:]]
    inner = [part for each in (difference, *sides) for part in atoms(each)]
    moduli = [part.data for part in inner if part.op == ops.REMAINDER and part.data > size]
    if not moduli:
        return condition
    modulus = min(moduli)
    loose = loosen(difference, modulus)
    first, last = -(-loose.low // modulus), loose.high // modulus
    if first >= last:
        equation = comparisons.equals(loose, first * modulus)
    else:
        if loose.op == ops.SUM and loose.data[1][0] < 0:
            loose = affine(loose, -1)
        equation = comparisons.equals(remainder(loose, modulus), 0)
    return equation if holds else negate(equation)


_BUILDERS: dict[int, Callable[[Any, list[Term]], Term]] = {
    ops.SUM: lambda data, operands: _tidy(combine(data[0], zip(operands, data[1], strict=True))),
    ops.PRODUCT: lambda data, operands: reduce(multiply, operands),
    ops.QUOTIENT: lambda data, operands: quotient(operands[0], data),
    ops.REMAINDER: lambda data, operands: remainder(operands[0], data),
    ops.AND: lambda data, operands: all_of(operands) if all(map(is_condition, operands)) else reduce(bit_and, operands),
    ops.OR: lambda data, operands: reduce(bit_or, operands),
    ops.XOR: lambda data, operands: reduce(bit_xor, operands),
    ops.AT_MOST: lambda data, operands: at_most(operands[0], constant(data)),
    ops.EQUALS: lambda data, operands: equal(operands[0], constant(data)),
    ops.CHOICE: lambda data, operands: choice(truth(operands[0]), operands[1], operands[2]),
    ops.SELECTION: lambda data, operands: selection(operands[0], operands[1:]),
    ops.CALL: lambda data, operands: data.build(*operands),
}


def rebuild(term: Term, operands: list[Term]) -> Term:
    """Returns the normal form of the term's operation on other operands."""
    if tuple(operands) == term.operands:
        return term
    return _built(term.op, term.data, *operands)


@remembered
def _built(op: int, data: Any, *operands: Term) -> Term:
    return _BUILDERS[op](data, list(operands))


def substitute_all(roots: list[Term], replacements: Mapping[Term, Term]) -> list[Term]:
    """Replaces parts of the terms, and brings the results to the normal form."""
    done = dict(replacements)
    for term in in_order(roots, replacements):
        done[term] = rebuild(term, [done[operand] for operand in term.operands])
    return [done[root] for root in roots]


def substitute(term: Term, replacements: Mapping[Term, Term]) -> Term:
    """Replaces parts of the term, and brings the result to the normal form."""
    return substitute_all([term], replacements)[0]
