"""A number that computes as the PS2's FPU and VU0 do."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from . import softfloat
from .softfloat import EXPONENT, FRACTION, HIDDEN, LARGEST, SIGN, WORD, rank

A = TypeVar("A")
R = TypeVar("R")

_model = ContextVar("float model", default=softfloat.CONSOLE)
_in_use = _model.get
_blank = object.__new__
_single = struct.Struct("<f").pack


class float_model:
    """`with float_model("truncate"):` computes with the plain model. The default is "console"."""

    def __init__(self, name: str) -> None:
        self._model = softfloat.MODELS[name]

    def __enter__(self) -> None:
        self._token = _model.set(self._model)

    def __exit__(self, *exception: object) -> None:
        _model.reset(self._token)


def in_float_model(name: str, function: Callable[[A], R]) -> Callable[[A], R]:
    """The function, always under this model. It costs little if that is in use already."""
    model = softfloat.MODELS[name]

    def under_model(argument: A) -> R:
        if _in_use() is model:
            return function(argument)
        with float_model(name):
            return function(argument)

    return under_model


class EeFloat:
    """An immutable single-precision float of the Emotion Engine.

    `EeFloat(0.8)` is the nearest float, as a compiler makes of a literal. `EeFloat(n)` of an integer
    truncates, as the console's conversion does. Plain numbers mix in by the same rules. Keep the
    original's order of operands: on the console `a * b` and `b * a` can differ in the last bit.
    """

    __slots__ = ("bits",)
    bits: int

    def __init__(self, value: EeFloat | float = 0) -> None:
        self.bits = pattern(value)

    @staticmethod
    def from_bits(bits: int) -> EeFloat:
        number = _blank(EeFloat)
        number.bits = bits & WORD
        return number

    def __add__(self, other: EeFloat | float) -> EeFloat:
        result = _blank(EeFloat)
        result.bits = _in_use().add(self.bits, other.bits if type(other) is EeFloat else pattern(other)) & WORD
        return result

    __radd__ = __add__

    def __sub__(self, other: EeFloat | float) -> EeFloat:
        result, bits = _blank(EeFloat), other.bits if type(other) is EeFloat else pattern(other)
        result.bits = _in_use().add(self.bits, bits ^ SIGN) & WORD
        return result

    def __rsub__(self, other: float) -> EeFloat:
        return EeFloat(other) - self

    def __mul__(self, other: EeFloat | float) -> EeFloat:
        result = _blank(EeFloat)
        result.bits = _in_use().mul(self.bits, other.bits if type(other) is EeFloat else pattern(other)) & WORD
        return result

    def __rmul__(self, other: float) -> EeFloat:
        return EeFloat(other) * self

    def __truediv__(self, other: EeFloat | float) -> EeFloat:
        return _number(_in_use().div(self.bits, pattern(other)))

    def __rtruediv__(self, other: float) -> EeFloat:
        return EeFloat(other) / self

    def sqrt(self) -> EeFloat:
        """The root of the magnitude, as `sqrt.s` and `vsqrt` give it."""
        return _number(_in_use().sqrt(self.bits))

    def __neg__(self) -> EeFloat:
        return _number(self.bits ^ SIGN)

    def __abs__(self) -> EeFloat:
        return _number(self.bits & LARGEST)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, EeFloat | int | float):
            return NotImplemented
        return rank(self.bits) == rank(pattern(other))

    def __lt__(self, other: EeFloat | float) -> bool:
        return rank(self.bits) < rank(pattern(other))

    def __le__(self, other: EeFloat | float) -> bool:
        return rank(self.bits) <= rank(pattern(other))

    def __gt__(self, other: EeFloat | float) -> bool:
        return rank(self.bits) > rank(pattern(other))

    def __ge__(self, other: EeFloat | float) -> bool:
        return rank(self.bits) >= rank(pattern(other))

    def __hash__(self) -> int:
        return hash(float(self))

    def __bool__(self) -> bool:
        return bool(self.bits & EXPONENT)

    def __int__(self) -> int:
        return softfloat.to_int(self.bits)

    def __float__(self) -> float:
        size = math.ldexp(self.bits & FRACTION | HIDDEN, (self.bits >> 23 & 255) - 150) if self else 0.0
        return -size if self.bits & SIGN else size

    def __repr__(self) -> str:
        return f"EeFloat({float(self):.9g})"


_number = EeFloat.from_bits


def pattern(value: EeFloat | float) -> int:
    """The bits of a number."""
    if isinstance(value, EeFloat):
        return value.bits
    if type(value) is float and math.isfinite(value):
        return int.from_bytes(_single(value), "little")
    if isinstance(value, int):
        return softfloat.from_int(value) & WORD
    raise ValueError(f"the PS2 has no number {value!r}")
