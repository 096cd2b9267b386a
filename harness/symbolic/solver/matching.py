"""Finds products, quotients and float operations that are written differently but may be the same.

A solver can rarely show that two multipliers agree, even if it easily shows that their operands do.
"""

from collections.abc import Iterator

from .. import term as ops
from ..evaluation import Evaluation
from ..normal.sums import affine
from ..term import Term

Pair = tuple[Term, Term]

MOST_TWINS = 4
"""How many earlier terms each term is compared with."""


def _is_costly(term: Term) -> bool:
    if term.op in (ops.QUOTIENT, ops.REMAINDER):
        return bool(term.data & (term.data - 1))
    return term.op == ops.PRODUCT or (term.op == ops.CALL and term.data.name not in ("clamp", "overflows"))


def look_alikes(parts: list[Term], evaluation: Evaluation) -> Iterator[tuple[Pair, list[Pair]]]:
    """Yields pairs of costly terms that have one operation and equal operands in this world, innermost first.

    With each pair come the pairs of operands that would have to be equal in every world for the terms to be.
    """
    seen: dict[tuple[object, ...], list[tuple[Term, list[Term]]]] = {}
    for term in parts:
        if not _is_costly(term):
            continue
        operands = sorted(term.operands, key=evaluation) if _commutes(term) else list(term.operands)
        # A signed number is an unsigned one less a constant, so dividends may differ by a multiple of the divisor.
        is_division = term.op in (ops.QUOTIENT, ops.REMAINDER)
        values = [evaluation(operands[0]) % term.data] if is_division else map(evaluation, operands)
        alike = seen.setdefault((term.op, term.data, *values), [])
        earlier_ones = alike[-MOST_TWINS:]
        alike.append((term, operands))
        for earlier, earlier_operands in earlier_ones:
            if is_division:
                distance = evaluation(operands[0]) - evaluation(earlier_operands[0])
                earlier = affine(earlier, 1, evaluation(term) - evaluation(earlier))
                earlier_operands = [affine(earlier_operands[0], 1, distance)]
            yield (term, earlier), [(a, b) for a, b in zip(operands, earlier_operands, strict=True) if a is not b]


def _commutes(term: Term) -> bool:
    """Says whether the order of the operands never matters. For IEEE floats it does if both are NaNs."""
    if term.op == ops.PRODUCT:
        return True
    if ops.is_call(term, "ieee"):
        return term.data.parameters[0] in ("add", "mul") and term.note is not None
    return ops.is_call(term, "ps2") and term.data.parameters[0] == "add"
