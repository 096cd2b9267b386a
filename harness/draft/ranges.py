"""Writes the range of a drafted number."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby

from ..numbers import signed
from .model import SMALL, Variable

_LARGEST_DECIMAL = 999
_MOST_HINTS = 6


def rows_of(values: Iterable[int]) -> list[list[int]]:
    """Sort numbers into rows of consecutive ones."""
    rows = groupby(enumerate(sorted(values)), lambda each: each[1] - each[0])
    return [[value for _, value in row] for _, row in rows]


def range_source(variables: Sequence[Variable], type: str) -> str:
    """Return the range that suits all these variables, which one number of a type stands for. It may need none."""
    whole = Variable(0, 0)
    for variable in variables:
        whole.limit(variable.values)
        whole.is_nonzero |= variable.is_nonzero and variable.is_number
    if type[0] not in "su":
        return "" if whole.values is None else f"floats({min(whole.values)}, {min(max(whole.values), SMALL)})"
    bits, is_signed = int(type[1:]), type[0] == "s"
    if whole.values is None:
        if not whole.is_nonzero:
            return ""
        most = (1 << bits - is_signed) - 1
        return f"one_of(ints(1, {most:#x}), ints({-most - 1:#x}, -1))" if is_signed else f"ints(1, {most:#x})"
    values = {signed(each, bits) if is_signed else each % (1 << bits) for each in whole.values}
    parts = [
        _number(row[0]) if len(row) == 1 else f"ints({_number(row[0])}, {_number(row[-1])})" for row in rows_of(values)
    ]
    return parts[0] if len(parts) == 1 else f"one_of({', '.join(parts)})"


def hinted_source(variables: Sequence[Variable], type: str) -> str:
    """Return a range with every value of an integer type, in which the hints are likelier. It may be empty."""
    if type[0] not in "su":
        return ""
    bits, is_signed = int(type[1:]), type[0] == "s"
    hints = {value for each in variables if 8 * each.size == bits for value in each.hints}
    values = {signed(each, bits) if is_signed else each % (1 << bits) for each in hints}
    least, most = -is_signed << bits - 1, (1 << bits - is_signed) - 1
    rare = sorted(values - {least, most, 0, 1, -1})[:_MOST_HINTS]  # Seeds favour those others anyway.
    return f"one_of(ints({_number(least)}, {_number(most)}), {', '.join(map(_number, rare))})" if rare else ""


def _number(value: int) -> str:
    return str(value) if abs(value) <= _LARGEST_DECIMAL else f"{value:#x}"
