"""A number that computes as the PS2's FPU and VU0 do."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

from . import softfloat
from .formulas import arithmetic_of
from .softfloat import EXPONENT, FRACTION, HIDDEN, INTEGER_BIAS, LARGEST, OVERFLOW, SIGN, WORD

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
    _overflow_bit = 0

    def __init__(self, value: EeFloat | float = 0) -> None:
        self.bits = pattern(value)

    @staticmethod
    def from_bits(bits: int) -> EeFloat:
        """Returns the number that has this pattern."""
        number = _uninitialised(EeFloat)
        number.bits = bits & WORD
        return number

    # The three commonest operations do the usual case of `pattern` and `from_outcome` in place, which saves two calls.

    def __add__(self, other: EeFloat | float) -> EeFloat:
        a = self.bits
        b = other.bits if type(other) is EeFloat else pattern(other)
        if type(a) is not int or type(b) is not int:
            return from_outcome(_model_for(a, b).add(a, b))
        bits = _current_model().add(a, b)
        if bits > WORD:
            return from_outcome(bits)
        number = _uninitialised(EeFloat)
        number.bits = bits
        return number

    def __sub__(self, other: EeFloat | float) -> EeFloat:
        a = self.bits
        b = (other.bits if type(other) is EeFloat else pattern(other)) ^ SIGN
        if type(a) is not int or type(b) is not int:
            return from_outcome(_model_for(a, b).add(a, b))
        bits = _current_model().add(a, b)
        if bits > WORD:
            return from_outcome(bits)
        number = _uninitialised(EeFloat)
        number.bits = bits
        return number

    def __mul__(self, other: EeFloat | float) -> EeFloat:
        a = self.bits
        b = other.bits if type(other) is EeFloat else pattern(other)
        if type(a) is not int or type(b) is not int:
            return from_outcome(_model_for(a, b).mul(a, b))
        bits = _current_model().mul(a, b)
        if bits > WORD:
            return from_outcome(bits)
        number = _uninitialised(EeFloat)
        number.bits = bits
        return number

    def __truediv__(self, other: EeFloat | float) -> EeFloat:
        a, b = self.bits, pattern(other)
        return EeFloat.from_bits(_model_for(a, b).div(a, b))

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
        operands = outcome_of(self), pattern(a), pattern(b)
        return from_outcome(_model_for(*operands).madd(*operands))

    def msub(self, a: EeFloat | float, b: EeFloat | float) -> EeFloat:
        """Returns `self - a * b` as `msub.s`, `vmsub` and `vopmsub` give it, by the rules of `madd`."""
        operands = outcome_of(self), pattern(a), pattern(b)
        return from_outcome(_model_for(*operands).msub(*operands))

    def sqrt(self) -> EeFloat:
        """Returns the root of the magnitude, as `sqrt.s` and `vsqrt` give it."""
        return EeFloat.from_bits(_model_for(self.bits).sqrt(self.bits))

    def rsqrt(self, other: EeFloat | float) -> EeFloat:
        """Returns `self / sqrt(other)`, as `rsqrt.s` and `vrsqrt` give it."""
        a, b = self.bits, pattern(other)
        return EeFloat.from_bits(_model_for(a, b).rsqrt(a, b))

    def max(self, other: EeFloat | float) -> EeFloat:
        """Returns the greater number, as `max.s` and `vmax` do. Unlike Python's `max`, it tells zeros apart."""
        a, b = self.bits, pattern(other)
        return EeFloat.from_bits(_functions_for(a, b).maximum(a, b))

    def min(self, other: EeFloat | float) -> EeFloat:
        """Returns the lesser number, as `min.s` and `vmini` do. Unlike Python's `min`, it tells zeros apart."""
        a, b = self.bits, pattern(other)
        return EeFloat.from_bits(_functions_for(a, b).minimum(a, b))

    def __neg__(self) -> EeFloat:
        return EeFloat.from_bits(self.bits ^ SIGN)

    def __abs__(self) -> EeFloat:
        return EeFloat.from_bits(self.bits & LARGEST)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, EeFloat | int | float):
            return NotImplemented
        return _rank(self.bits) == _rank(pattern(other))

    def __ne__(self, other: object) -> bool:
        if not isinstance(other, EeFloat | int | float):
            return NotImplemented
        return _rank(self.bits) != _rank(pattern(other))

    def __lt__(self, other: EeFloat | float) -> bool:
        return _rank(self.bits) < _rank(pattern(other))

    def __le__(self, other: EeFloat | float) -> bool:
        return _rank(self.bits) <= _rank(pattern(other))

    def __gt__(self, other: EeFloat | float) -> bool:
        return _rank(self.bits) > _rank(pattern(other))

    def __ge__(self, other: EeFloat | float) -> bool:
        return _rank(self.bits) >= _rank(pattern(other))

    def __hash__(self) -> int:
        return hash(float(self))

    def __bool__(self) -> bool:
        return bool(self.bits & EXPONENT)

    def __int__(self) -> int:
        return int(_functions_for(self.bits).to_int(self.bits))

    def __float__(self) -> float:
        bits = int(self.bits)
        size = 0.0
        if bits & EXPONENT:
            size = math.ldexp(bits & FRACTION | HIDDEN, (bits >> 23 & 255) - INTEGER_BIAS)
        return -size if bits & SIGN else size

    def __repr__(self) -> str:
        return f"EeFloat({float(self):.9g})"


class _Overflowed(EeFloat):
    """The result of an operation that may have overflowed. The console's accumulator remembers that, as this does."""

    __slots__ = ("_overflow_bit",)


def _functions_for(*patterns: int) -> Any:
    """Returns `softfloat`, or its like for formulas if there is one among the patterns."""
    arithmetic = arithmetic_of(*patterns)
    return arithmetic.ps2 if arithmetic else softfloat


def _model_for(a: int, b: int = 0, c: int = 0) -> softfloat.Model:
    if type(a) is int and type(b) is int and type(c) is int:
        return _current_model()
    model: softfloat.Model = _functions_for(a, b, c).MODELS[_current_model().name]
    return model


def _rank(bits: int) -> int:
    if type(bits) is int:
        return softfloat.rank(bits)
    rank: int = _functions_for(bits).rank(bits)
    return rank


def outcome_of(number: EeFloat) -> int:
    """Returns the number's pattern, with OVERFLOW above it if the operation that made it overflowed."""
    return number.bits + number._overflow_bit


def from_outcome(outcome: int) -> EeFloat:
    """Makes a number of what a `softfloat` operation returned."""
    overflow_bit = outcome & OVERFLOW
    if type(overflow_bit) is int and not overflow_bit:
        number = _uninitialised(EeFloat)
    else:
        number = _uninitialised(_Overflowed)
        number._overflow_bit = overflow_bit
    number.bits = outcome & WORD
    return number


def pattern(value: EeFloat | float) -> int:
    """Returns the bits of a number. It raises ValueError for what the PS2 cannot hold, such as an infinity."""
    if isinstance(value, EeFloat):
        return value.bits
    if type(value) is float and math.isfinite(value):
        return int.from_bytes(_pack_single(value), "little")
    if type(value) is int:
        return softfloat.from_int(value) & WORD
    if isinstance(value, int):
        bits: int = _functions_for(value).from_int(value)
        return bits & WORD
    if arithmetic := arithmetic_of(value):
        bits = arithmetic.single(value)
        return pattern(float(value)) if bits & EXPONENT == EXPONENT else bits
    raise ValueError(f"the PS2 has no number {value!r}")
