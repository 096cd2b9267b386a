"""What the scalar float instructions of 32-bit ARM and of AArch64 compute, for the solver.

SLEIGH leaves out the roundings, the saturation and the fused operations, so these are written here. They take the
float unit to be as a process starts with it: rounding to the nearest, and keeping denormals and the payloads of NaNs.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...symbolic import Number, choose, ieee, signed, wrap
from ..lift.meaning import LeftToMachine

Format = Any
FORMATS = (ieee.SINGLE, ieee.DOUBLE)
SIZES = (32, 64)


def field(word: int, lowest: int, bits: int = 1) -> int:
    """Return some bits of an instruction."""
    return word >> lowest & (1 << bits) - 1


def negated_if(condition: object, format: Format, a: Number) -> Number:
    """Return a float, with its sign turned if the condition holds."""
    return ieee.neg(format, a) if condition else a


def _power_of_two(format: Format, exponent: int) -> Number:
    whole = ieee.from_int(format, 1 << abs(exponent))
    return whole if exponent >= 0 else ieee.div(format, ieee.from_int(format, 1), whole)


def to_integer(format: Format, a: Number, bits: int, is_signed: bool, rounding: Any, fraction_bits: int = 0) -> Number:
    """Convert a float to a fixed-point number, which saturates. The result has its sign, if it has one."""
    if fraction_bits:
        a = ieee.mul(format, a, _power_of_two(format, fraction_bits))
    low = -(1 << bits - 1) if is_signed else 0
    return ieee.to_int(format, a, low, low + (1 << bits) - 1, rounding)


def from_integer(format: Format, number: Number, bits: int, is_signed: bool, fraction_bits: int = 0) -> Number:
    """Convert the low bits of a fixed-point number to a float."""
    result = ieee.from_int(format, signed(number, bits) if is_signed else wrap(number, bits))
    if fraction_bits:
        return ieee.mul(format, result, _power_of_two(format, -fraction_bits))
    return result


def extreme(is_maximum: bool) -> Callable[[Format, Number, Number], Number]:
    """Return the function that gives the greater or the lesser of two floats. It leaves a NaN to the machine."""

    def compute(format: Format, a: Number, b: Number) -> Number:
        if ieee.is_nan(format, a) | ieee.is_nan(format, b):
            raise LeftToMachine("a NaN in a minimum or a maximum")
        is_less = ieee.rank(format, a) < ieee.rank(format, b)
        return choose(is_less, b, a) if is_maximum else choose(is_less, a, b)

    return compute


def constant(is_double: int, byte: int) -> int:
    """Return the float that an instruction's eight bits stand for."""
    exponent_bits, fraction_bits = (11, 52) if is_double else (8, 23)
    upper = (1 << exponent_bits - 1) - 4 if field(byte, 6) else 1 << exponent_bits - 1
    exponent = upper | field(byte, 4, 2)
    return (field(byte, 7) << exponent_bits | exponent) << fraction_bits | field(byte, 0, 4) << fraction_bits - 4
