"""Stand-ins for `int()` and `float()`. Python lets the real ones return only plain numbers, so they pin."""

import math
from typing import Any

from ..numbers import EeFloat, Float32
from ..numbers.softfloat import EXPONENT, LARGEST, SIGN
from . import ieee, ps2
from .double import SymbolicFloat, float_bits, float_from_bits
from .integer import Symbolic
from .operations import choose


def as_int(x: Any) -> Any:
    """Returns `int(x)`, which is symbolic if x is."""
    if isinstance(x, Symbolic):
        return +x
    if isinstance(x, SymbolicFloat):
        return math.trunc(x)
    if isinstance(x, EeFloat) and isinstance(x.bits, Symbolic):
        return ps2.to_int(x.bits)
    if isinstance(x, Float32) and isinstance(x.bits, Symbolic):
        return ieee.to_int(ieee.SINGLE, x.bits, -SIGN, LARGEST)
    return int(x)


def as_float(x: Any) -> Any:
    """Returns `float(x)`, which is symbolic if x is."""
    if isinstance(x, Symbolic | SymbolicFloat):
        return float_from_bits(float_bits(x))
    if isinstance(x, Float32) and isinstance(x.bits, Symbolic):
        return float_from_bits(x.bits, ieee.SINGLE)
    # Between the least and the greatest exponent, the PS2's numbers are IEEE's.
    if isinstance(x, EeFloat) and isinstance(x.bits, Symbolic) and x.bits & EXPONENT != EXPONENT:
        return float_from_bits(choose(x.bits & EXPONENT, x.bits, x.bits & SIGN), ieee.SINGLE)
    return float(x)
