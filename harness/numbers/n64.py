"""A number that computes as the N64's FPU does, in the mode that games run it in."""

from __future__ import annotations

import operator
from collections.abc import Callable

from .ieee import Float32
from .softfloat import EXPONENT, HIDDEN, LARGEST, SIGN, WORD

NAN = 0x7FBF_FFFF
"""The one NaN that the console's operations give."""
_LEAST_THAT_ROUNDS_UP = 2.0**-126 - 2.0**-151
"""The least number that is rounded to a normal single, if exponents have no lower end."""


class N64Float(Float32):
    """An immutable single of the VR4300. It is a `Float32` but for the two ends of its range.

    A result that is too small to be a normal number becomes zero, with its sign. A result that is no number is always
    0x7FBFFFFF. Nothing raises, even where the console would trap: no world that does so is compared.
    """

    __slots__ = ()

    def __init__(self, value: Float32 | float = 0) -> None:
        if isinstance(value, Float32):
            self.bits = value.bits
        else:
            self.bits = _on_console(Float32(value), lambda: value).bits

    @staticmethod
    def from_bits(bits: int) -> N64Float:
        """Returns the number that has this pattern."""
        number = object.__new__(N64Float)
        number.bits = bits & WORD
        return number

    def __add__(self, other: Float32 | float) -> N64Float:
        return _compute(operator.add, self, other)

    def __radd__(self, other: Float32 | float) -> N64Float:
        return _compute(operator.add, other, self)

    def __sub__(self, other: Float32 | float) -> N64Float:
        return _compute(operator.sub, self, other)

    def __rsub__(self, other: Float32 | float) -> N64Float:
        return _compute(operator.sub, other, self)

    def __mul__(self, other: Float32 | float) -> N64Float:
        return _compute(operator.mul, self, other)

    def __rmul__(self, other: Float32 | float) -> N64Float:
        return _compute(operator.mul, other, self)

    def __truediv__(self, other: Float32 | float) -> N64Float:
        return _compute(operator.truediv, self, other)

    def __rtruediv__(self, other: Float32 | float) -> N64Float:
        return _compute(operator.truediv, other, self)

    def madd(self, a: Float32 | float, b: Float32 | float) -> N64Float:
        """Returns `self + a * b`. The console has no fused operation, so this rounds twice."""
        return self + N64Float(a) * b

    def msub(self, a: Float32 | float, b: Float32 | float) -> N64Float:
        """Returns `self - a * b`, rounded twice."""
        return self - N64Float(a) * b

    def sqrt(self) -> N64Float:
        """Returns the square root, which for a number below zero is the NaN."""
        return _on_console(super().sqrt())

    def max(self, other: Float32 | float) -> N64Float:
        """Returns the greater number, as `Float32.max` does."""
        return _on_console(super().max(other))

    def min(self, other: Float32 | float) -> N64Float:
        """Returns the lesser number, as `Float32.min` does."""
        return _on_console(super().min(other))

    def __neg__(self) -> N64Float:
        return _on_console(super().__neg__())

    def __abs__(self) -> N64Float:
        return _on_console(super().__abs__())

    def __repr__(self) -> str:
        return f"N64Float({float(self):.9g})"


def _compute(operation: Callable[..., Float32], a: Float32 | float, b: Float32 | float) -> N64Float:
    first, second = Float32(a), Float32(b)
    return _on_console(operation(first, second), lambda: float(operation(float(first), float(second))))


def _on_console(result: Float32, in_doubles: Callable[[], float] | None = None) -> N64Float:
    """Takes what IEEE 754 gives. `in_doubles` gives the result with more bits, which only one value calls for."""
    size = result.bits & LARGEST
    if (size == 0) | ((size > HIDDEN) & (size <= EXPONENT)):  # This is one decision for the solver, and not three.
        return N64Float.from_bits(result.bits)
    if size > EXPONENT:
        return N64Float.from_bits(NAN)
    if size < HIDDEN or (in_doubles is not None and abs(in_doubles()) < _LEAST_THAT_ROUNDS_UP):
        return N64Float.from_bits(result.bits & SIGN)
    return N64Float.from_bits(result.bits)
