"""The Python expression for each p-code operation that only computes a value.

In a formula, `a` and `b` are the unsigned inputs and `sa` and `sb` the signed ones. `bits` is the width of the first
input, and `f` its float format. `mask` covers the output, and `g` is the output's float format.
"""

from __future__ import annotations

from ... import symbolic
from ...symbolic import Number, ieee
from .meaning import Lazy

FORMULAS = {
    "INT_ADD": "({a} + {b}) & {mask}",
    "INT_SUB": "({a} - {b}) & {mask}",
    "INT_MULT": "({a} * {b}) & {mask}",
    "INT_2COMP": "-{a} & {mask}",
    "INT_NEGATE": "~{a} & {mask}",
    "INT_AND": "{a} & {b}",
    "INT_OR": "{a} | {b}",
    "INT_XOR": "{a} ^ {b}",
    "INT_LEFT": "shift_left({a}, {b}, {bits})",
    "INT_RIGHT": "shift_right({a}, {b})",
    "INT_SRIGHT": "shift_right({sa}, {b}) & {mask}",
    "INT_SEXT": "{sa} & {mask}",
    "INT_EQUAL": "{a} == {b}",
    "INT_NOTEQUAL": "{a} != {b}",
    "INT_LESS": "{a} < {b}",
    "INT_LESSEQUAL": "{a} <= {b}",
    "INT_SLESS": "{sa} < {sb}",
    "INT_SLESSEQUAL": "{sa} <= {sb}",
    "INT_CARRY": "{a} + {b} >= 1 << {bits}",
    "INT_SCARRY": "overflows({sa} + {sb}, {bits})",
    "INT_SBORROW": "overflows({sa} - {sb}, {bits})",
    "BOOL_NEGATE": "negate({a})",
    "BOOL_AND": "{a} & {b}",
    "BOOL_OR": "{a} | {b}",
    "BOOL_XOR": "{a} ^ {b}",
    "POPCOUNT": "bit_count({a})",
    "LZCOUNT": "{bits} - bit_length({a})",
    "FLOAT_ADD": "ieee.add({f}, {a}, {b})",
    "FLOAT_SUB": "ieee.sub({f}, {a}, {b})",
    "FLOAT_MULT": "ieee.mul({f}, {a}, {b})",
    "FLOAT_DIV": "ieee.div({f}, {a}, {b})",
    "FLOAT_SQRT": "ieee.sqrt({f}, {a})",
    "FLOAT_NEG": "ieee.neg({f}, {a})",
    "FLOAT_ABS": "ieee.absolute({f}, {a})",
    "FLOAT_NAN": "ieee.is_nan({f}, {a})",
    "FLOAT_EQUAL": "ieee.equal({f}, {a}, {b})",
    "FLOAT_NOTEQUAL": "negate(ieee.equal({f}, {a}, {b}))",
    "FLOAT_LESS": "ieee.less({f}, {a}, {b})",
    "FLOAT_LESSEQUAL": "ieee.less_equal({f}, {a}, {b})",
    "FLOAT_INT2FLOAT": "ieee.from_int({g}, {sa})",
    "FLOAT_FLOAT2FLOAT": "ieee.convert({f}, {g}, {a})",
}
"""P-code does not say how a float becomes an integer, so a CPU has to give such instructions a meaning of its own."""

DIVISIONS = {
    "INT_DIV": "quotient({a}, {b})",
    "INT_REM": "remainder({a}, {b})",
    "INT_SDIV": "quotient({sa}, {sb}) & {mask}",
    "INT_SREM": "remainder({sa}, {sb}) & {mask}",
}
"""These decide whether the divisor is zero."""

BY_CONSTANT = {
    "INT_LEFT": "({a} << {b}) & {mask}",
    "INT_RIGHT": "{a} >> {b}",
    "INT_SRIGHT": "({sa} >> {b}) & {mask}",
}
"""The quicker forms of the shifts, for a small count that is known."""

FLOAT_FORMATS = {4: "ieee.SINGLE", 8: "ieee.DOUBLE"}


def quotient(dividend: Number, divisor: Number) -> Number:
    """Divide, rounding toward zero. A divisor of zero gives zero, as on the CPUs that do not trap."""
    if divisor == 0:
        return 0
    return symbolic.div(dividend, divisor)


def remainder(dividend: Number, divisor: Number) -> Number:
    """Return what `quotient` leaves."""
    if divisor == 0:
        return dividend
    return symbolic.rem(dividend, divisor)


NAMES: dict[str, object] = {
    **{
        name: getattr(symbolic, name)
        for name in (
            "minimum",
            "maximum",
            "bit_count",
            "bit_length",
            "choose",
            "negate",
            "overflows",
            "shift_left",
            "shift_right",
            "signed",
        )
    },
    "ieee": ieee,
    "quotient": quotient,
    "remainder": remainder,
    "Lazy": Lazy,
}
"""What the formulas refer to."""
