"""The float arithmetic of SSE, for the cases that Unicorn gets wrong.

Of two NaNs, SSE passes on the first. Unicorn follows the x87's rule there, and takes the greater.
"""

from __future__ import annotations

from ...symbolic import Number, choose, ieee

VECTOR_ARITHMETIC = tuple(name + kind for name in ("add", "sub", "mul", "div") for kind in ("ss", "sd", "ps", "pd"))
ESTIMATES = ("rcpss", "rcpps", "rsqrtss", "rsqrtps")
"""Real CPUs give only 12 bits of these, and not the same ones. Unicorn gives the exact result."""
AT_START = 0x1F80
"""What the control register mxcsr starts as: every exception is masked, and results are rounded to the nearest."""
ROUNDING_BITS, FLAG_BITS = 0x6000, 0x3F
ROUNDINGS = (ieee.NEAREST, ieee.DOWN, ieee.UP, ieee.TOWARD_ZERO)
"""By their numbers, which are those of the x87 too."""
VECTOR_BITS = 128


def format_of(name: str) -> ieee.Format:
    """Return the format that an instruction works on, which the last letter of its name gives."""
    return ieee.SINGLE if name.endswith("s") else ieee.DOUBLE


def rounding_of(control: int) -> str:
    """Return the rounding that a value of mxcsr chooses."""
    return ROUNDINGS[(control & ROUNDING_BITS) >> 13]


def compute(operation: str, format: ieee.Format, rounding: str, *operands: Number) -> Number:
    """Return the result of "add", "sub", "mul", "div" or "sqrt" in one lane."""
    result: Number = getattr(ieee, operation)(format, *operands, rounding)
    result = choose(ieee.is_nan(format, result), format.sign | format.default_nan, result)
    for operand in reversed(operands):
        result = choose(ieee.is_nan(format, operand), operand | format.quiet, result)
    return result


def corrected(name: str, control: int, target: int, source: int) -> int | None:
    """Return the whole result of one of VECTOR_ARITHMETIC if two NaNs meet in it, and otherwise None."""
    format = format_of(name)
    mask = (1 << format.width) - 1
    shifts = range(0, VECTOR_BITS, format.width) if name[-2] == "p" else range(1)
    lanes = [(shift, target >> shift & mask, source >> shift & mask) for shift in shifts]
    if not any(format.is_nan(a) and format.is_nan(b) for _, a, b in lanes):
        return None
    for shift, a, b in lanes:
        target ^= (a ^ int(compute(name[:-2], format, rounding_of(control), a, b))) << shift
    return target
