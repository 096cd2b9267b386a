"""Changes a variable for the scrambled value that the conditions are about, such as a generator's next state."""

from math import gcd
from typing import NamedTuple

from .. import term as ops
from .. import terms
from ..normal.wraps import remainder
from ..term import Term, constant
from .answers import Meter
from .simplify import compared_ranges, flattened, replaced

LEAST_GAIN = 16
"""The change is made only if it leaves this many times fewer values."""


class Inversion(NamedTuple):
    """Conditions in which a new variable has replaced an old one. They have a model just if the old ones have."""

    name: str
    """The name of the old variable."""
    formula: Term
    """The old variable in terms of the new one."""
    conditions: list[Term]


def invert(conditions: list[Term], meter: Meter) -> Inversion | None:
    """Makes a variable of the `(a * x + b) % m` that the conditions confine most, if x can be had back from it."""
    candidates = []
    for subject, (low, high) in compared_ranges(conditions).items():
        if subject.op == ops.QUOTIENT:
            subject, low, high = subject.operands[0], low * subject.data, (high + 1) * subject.data - 1
        variable = _scrambled_variable(subject)
        if variable and low <= high and (high - low) * LEAST_GAIN < variable.high - variable.low:
            candidates.append((low, high, subject, variable))
    if not candidates:
        return None
    low, high, subject, variable = min(candidates, key=lambda candidate: candidate[1] - candidate[0])
    offset, (factor,) = subject.operands[0].data
    inverse = pow(factor, -1, subject.data)
    name = variable.data[0]
    scrambled = terms.variable(f"scrambled {name}", low, high)
    above_least = remainder(terms.affine(scrambled, inverse, -inverse * offset - variable.low), subject.data)
    formula = terms.affine(above_least, 1, variable.low)
    changed = flattened(
        [terms.at_most(formula, constant(variable.high)), *replaced(conditions, {variable: formula}, meter)]
    )
    return Inversion(name, formula, changed)


def _scrambled_variable(subject: Term) -> Term | None:
    """Returns x, if the term is `(a * x + b) % m` and no two values of x give the same."""
    if subject.op != ops.REMAINDER or subject.operands[0].op != ops.SUM or len(subject.operands[0].operands) != 1:
        return None
    inner = subject.operands[0]
    [variable] = inner.operands
    is_invertible = gcd(inner.data[1][0], subject.data) == 1 and variable.high - variable.low < subject.data
    return variable if variable.op == ops.VARIABLE and is_invertible else None
