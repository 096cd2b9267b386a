"""The value of a term for given values of its variables. This is what defines the meaning of each operation."""

import math
import operator
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

from . import term as ops
from .term import Term, in_order

MEANINGS: dict[int, Callable[[Any, list[int]], int]] = {
    ops.CONSTANT: lambda data, values: data,
    ops.SUM: lambda data, values: sum(map(operator.mul, data[1], values), data[0]),
    ops.PRODUCT: lambda data, values: math.prod(values),
    ops.QUOTIENT: lambda data, values: values[0] // data,
    ops.REMAINDER: lambda data, values: values[0] % data,
    ops.AND: lambda data, values: reduce(operator.and_, values),
    ops.OR: lambda data, values: reduce(operator.or_, values),
    ops.XOR: lambda data, values: reduce(operator.xor, values),
    ops.AT_MOST: lambda data, values: int(values[0] <= data),
    ops.EQUALS: lambda data, values: int(values[0] == data),
    ops.CHOICE: lambda data, values: values[1] if values[0] else values[2],
    ops.SELECTION: lambda data, values: values[1 + max(0, min(values[0], len(values) - 2))],
    ops.CALL: lambda data, values: data.compute(*values),
}
"""For each operation, its result from a term's data and the values of its operands."""


class Evaluation:
    """The values of terms in one world. Parts that several terms share are computed once.

    A variable that has no value, or one outside its range, counts as the nearest value in its range to that or to 0.
    """

    def __init__(self, values: Mapping[str, int]) -> None:
        self._values = values
        self.known: dict[Term, int] = {}

    def __call__(self, root: Term) -> int:
        known = self.known
        if root not in known:
            for term in in_order([root], known):
                if term.op == ops.VARIABLE:
                    known[term] = max(term.low, min(self._values.get(term.data[0], 0), term.high))
                else:
                    known[term] = MEANINGS[term.op](term.data, [known[operand] for operand in term.operands])
        return known[root]


def evaluate(term: Term, values: Mapping[str, int]) -> int:
    """Returns the term's value when its variables have these values, which are given by name."""
    return Evaluation(values)(term)
