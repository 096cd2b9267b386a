"""Settles equations by multiplying out. Bit by bit, a solver cannot even show that `a * (b + c) == a * b + a * c`."""

from .. import term as ops
from .. import terms
from ..normal.quotients import quotient
from ..normal.sums import by_fingerprint
from ..term import FALSE, TRUE, Term, is_call, remembered
from .answers import Meter
from .simplify import REBUILDING_TICKS, parts_of, replaced

Polynomial = dict[tuple[Term, ...], int]
"""The coefficient of each product of terms. The empty product stands for 1."""

MOST_MONOMIALS = 64
DEEPEST = 8


def without_identities(conditions: list[Term], meter: Meter) -> list[Term]:
    """Replaces each equation in the conditions that always holds, or never does, once it is multiplied out."""
    known = {}
    for term in parts_of(conditions, meter):
        if term.op == ops.EQUALS and term.operands[0].depth > 2:
            subject, modulus = term.operands[0], 0
            if subject.op == ops.REMAINDER:
                subject, modulus = subject.operands[0], subject.data
            meter.used += REBUILDING_TICKS
            difference = _sum([(_expanded(subject, DEEPEST), 1), ({(): 1}, -term.data)], modulus)
            if not any(difference):
                known[term] = FALSE if difference else TRUE
    return replaced(conditions, known, meter) if known else conditions


@remembered
def _expanded(term: Term, depth: int) -> Polynomial:
    """Multiplies out sums and products, and writes each remainder as its dividend less a multiple of its quotient."""
    if term.op == ops.CONSTANT:
        return {(): term.data}
    expanded = _expanded_operation(term, depth - 1) if depth else None
    if expanded is None or len(expanded) > MOST_MONOMIALS:
        return {(term,): 1}
    return expanded


def _expanded_operation(term: Term, depth: int) -> Polynomial | None:
    if term.op == ops.SUM and len(term.operands) <= MOST_MONOMIALS:
        addends = [_expanded(operand, depth) for operand in term.operands]
        return _sum([({(): 1}, term.data[0]), *zip(addends, term.data[1], strict=True)])
    if term.op == ops.PRODUCT:
        return _product([_expanded(factor, depth) for factor in term.operands])
    if term.op == ops.REMAINDER:
        [dividend] = term.operands
        return _sum([(_expanded(dividend, depth), 1), (_expanded(quotient(dividend, term.data), depth), -term.data)])
    if is_call(term, "left_over"):
        a, b = term.operands
        return _sum([(_expanded(a, depth), 1), (_expanded(terms.multiply(terms.divide(a, b), b), depth), -1)])
    return None


def _sum(scaled: list[tuple[Polynomial, int]], modulus: int = 0) -> Polynomial:
    total: Polynomial = {}
    for polynomial, factor in scaled:
        for monomial, coefficient in polynomial.items():
            total[monomial] = total.get(monomial, 0) + factor * coefficient
    return {monomial: weight for monomial, weight in total.items() if (weight % modulus if modulus else weight)}


def _product(factors: list[Polynomial]) -> Polynomial | None:
    result: Polynomial = {(): 1}
    for factor in factors:
        if len(result) * len(factor) > 2 * MOST_MONOMIALS:
            return None
        rows = [(_times(result, monomial), coefficient) for monomial, coefficient in factor.items()]
        result = _sum(rows)
    return result


def _times(polynomial: Polynomial, monomial: tuple[Term, ...]) -> Polynomial:
    return {tuple(sorted(own + monomial, key=by_fingerprint)): weight for own, weight in polynomial.items()}
