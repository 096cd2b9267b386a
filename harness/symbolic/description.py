"""Terms as text, for messages and for debugging."""

from . import term as ops
from .term import Term

_INFIX = {ops.PRODUCT: " * ", ops.AND: " & ", ops.OR: " | ", ops.XOR: " ^ "}
_WITH_CONSTANT = {ops.QUOTIENT: "//", ops.REMAINDER: "%", ops.AT_MOST: "<=", ops.EQUALS: "=="}
_MOST_OPERANDS = 8
_LARGEST_DECIMAL = 9999


def describe(term: Term, depth: int = 8) -> str:
    """Writes the term much as Python would. What lies deeper than `depth` is left out."""
    if term.op == ops.CONSTANT:
        return _number(term.data)
    if term.op == ops.VARIABLE:
        return str(term.data[0])
    if depth == 0:
        return "..."
    operands = [describe(operand, depth - 1) for operand in term.operands[:_MOST_OPERANDS]]
    if len(term.operands) > _MOST_OPERANDS:
        operands.append("...")
    if term.op == ops.SUM:
        return _sum(term, operands)
    if term.op in _INFIX:
        return f"({_INFIX[term.op].join(operands)})"
    if term.op in _WITH_CONSTANT:
        return f"({operands[0]} {_WITH_CONSTANT[term.op]} {_number(term.data)})"
    if term.op == ops.CHOICE:
        return f"({operands[1]} if {operands[0]} else {operands[2]})"
    if term.op == ops.SELECTION:
        return f"[{', '.join(operands[1:])}][{operands[0]}]"
    return f"{term.data.name}({', '.join([*operands, *map(str, term.data.parameters)])})"


def _number(value: int) -> str:
    return str(value) if abs(value) <= _LARGEST_DECIMAL else hex(value)


def _sum(term: Term, operands: list[str]) -> str:
    offset, coefficients = term.data
    addends = []
    for operand, coefficient in zip(operands, coefficients, strict=False):
        addends.append(operand if coefficient == 1 else f"{_number(coefficient)} * {operand}")
    if offset:
        addends.append(_number(offset))
    return f"({' + '.join(addends)})"
