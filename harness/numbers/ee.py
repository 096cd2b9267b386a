"""A number that computes as the PS2's FPU and VU0 do."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from contextvars import ContextVar
from typing import ClassVar, TypeVar

from . import softfloat
from .softfloat import EXPONENT, FRACTION, HIDDEN, INTEGER_BIAS, LARGEST, OVERFLOW, SIGN, WORD, rank

Argument = TypeVar("Argument")
Result = TypeVar("Result")

_model = ContextVar("float model", default=softfloat.CONSOLE)

# Every operation of a port goes through these, so they are looked up once.
_current_model = _model.get
_uninitialised = object.__new__
_pack_single = struct.Struct("<f").pack


class float_model:
    """Chooses the rules for the last bit inside a `with` block: "console", which is the default, or "truncate"."""

    def __init__(self, name: str) -> None:
        self._model = softfloat.MODELS[name]

    def __enter__(self) -> None:
        self._token = _model.set(self._model)

    def __exit__(self, *exception: object) -> None:
        _model.reset(self._token)


def in_float_model(name: str, function: Callable[[Argument], Result]) -> Callable[[Argument], Result]:
    """Wraps the function so that it always runs under this model. That costs little if the model is in use already."""
    model = softfloat.MODELS[name]

    def under_model(argument: Argument) -> Result:
        if _current_model() is model:
            return function(argument)
        with float_model(name):
            return function(argument)

    return under_model


class EeFloat:
    """An immutable single-precision float of the Emotion Engine, which is the PS2's CPU.

    `EeFloat(0.8)` is the nearest float, as a compiler makes of a literal. `EeFloat(n)` of an integer
    truncates, as the console's conversion does. Plain numbers mix in by the same rules. Keep the
    original's order of operands: on the console `a * b` and `b * a` can differ in the last bit.
    """

    __slots__ = ("bits",)
    bits: int
    """The number's 32-bit pattern."""
    _overflow_bit: ClassVar[int] = 0

    def __init__(self, value: EeFloat | float = 0) -> None:
        self.bits = pattern(value)

    @staticmethod
    def from_bits(bits: int) -> EeFloat:
        """Returns the number that has this pattern."""
        number = _uninitialised(EeFloat)
        number.bits = bits & WORD
        return number

    # The three commonest operations do the usual case of `pattern` and `_result` in place, which saves two calls.

    def __add__(self, other: EeFloat | float) -> EeFloat:
        bits = _current_model().add(self.bits, other.bits if type(other) is EeFloat else pattern(other))
        if bits > WORD:
            return _result(bits)
        number = _uninitialised(EeFloat)
        number.bits = bits
        return number

    def __sub__(self, other: EeFloat | float) -> EeFloat:
        bits = _current_model().add(self.bits, (other.bits if type(other) is EeFloat else pattern(other)) ^ SIGN)
        if bits > WORD:
            return _result(bits)
        number = _uninitialised(EeFloat)
        number.bits = bits
        return number

    def __mul__(self, other: EeFloat | float) -> EeFloat:
        bits = _current_model().mul(self.bits, other.bits if type(other) is EeFloat else pattern(other))
        if bits > WORD:
            return _result(bits)
        number = _uninitialised(EeFloat)
        number.bits = bits
        return number

    def __truediv__(self, other: EeFloat | float) -> EeFloat:
        return EeFloat.from_bits(_current_model().div(self.bits, pattern(other)))

    __radd__ = __add__

    def __rsub__(self, other: float) -> EeFloat:
        return EeFloat(other) - self

    def __rmul__(self, other: float) -> EeFloat:
        return EeFloat(other) * self

    def __rtruediv__(self, other: float) -> EeFloat:
        return EeFloat(other) / self

    def madd(self, a: EeFloat | float, b: EeFloat | float) -> EeFloat:
        """Returns `self + a * b` as `madd.s` and `vmadd` give it, with `self` as the accumulator.

        It differs from the operators only at an overflow, which a multiply-add never adds away. That holds
        for its own product, and for the operation that made `self`. So `mula.s` and then `madd.s` are
        `(a * b).madd(c, d)`.
        """
        return _result(_current_model().madd(self.bits | self._overflow_bit, pattern(a), pattern(b)))

    def msub(self, a: EeFloat | float, b: EeFloat | float) -> EeFloat:
        """Returns `self - a * b` as `msub.s`, `vmsub` and `vopmsub` give it, by the rules of `madd`."""
        return _result(_current_model().msub(self.bits | self._overflow_bit, pattern(a), pattern(b)))

    def sqrt(self) -> EeFloat:
        """Returns the root of the magnitude, as `sqrt.s` and `vsqrt` give it."""
        return EeFloat.from_bits(_current_model().sqrt(self.bits))

    def rsqrt(self, other: EeFloat | float) -> EeFloat:
        """Returns `self / sqrt(other)`, as `rsqrt.s` and `vrsqrt` give it."""
        return EeFloat.from_bits(_current_model().rsqrt(self.bits, pattern(other)))

    def max(self, other: EeFloat | float) -> EeFloat:
        """Returns the greater number, as `max.s` and `vmax` do. Unlike Python's `max`, it tells zeros apart."""
        return EeFloat.from_bits(softfloat.maximum(self.bits, pattern(other)))

    def min(self, other: EeFloat | float) -> EeFloat:
        """Returns the lesser number, as `min.s` and `vmini` do. Unlike Python's `min`, it tells zeros apart."""
        return EeFloat.from_bits(softfloat.minimum(self.bits, pattern(other)))

    def __neg__(self) -> EeFloat:
        return EeFloat.from_bits(self.bits ^ SIGN)

    def __abs__(self) -> EeFloat:
        return EeFloat.from_bits(self.bits & LARGEST)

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
        size = 0.0
        if self.bits & EXPONENT:
            size = math.ldexp(self.bits & FRACTION | HIDDEN, (self.bits >> 23 & 255) - INTEGER_BIAS)
        return -size if self.bits & SIGN else size

    def __repr__(self) -> str:
        return f"EeFloat({float(self):.9g})"


class _Overflowed(EeFloat):
    """The result of an operation that overflowed. The console's accumulator remembers that, and so must this."""

    __slots__ = ()
    _overflow_bit = OVERFLOW


def _result(outcome: int) -> EeFloat:
    """Makes a number of what a `softfloat` operation returned."""
    number = _uninitialised(_Overflowed if outcome & OVERFLOW else EeFloat)
    number.bits = outcome & WORD
    return number


def pattern(value: EeFloat | float) -> int:
    """Returns the bits of a number. It raises ValueError for what the PS2 cannot hold, such as an infinity."""
    if isinstance(value, EeFloat):
        return value.bits
    if type(value) is float and math.isfinite(value):
        return int.from_bytes(_pack_single(value), "little")
    if isinstance(value, int):
        return softfloat.from_int(value) & WORD
    raise ValueError(f"the PS2 has no number {value!r}")
