"""The PS2's float arithmetic on patterns that may be symbolic. It mirrors `numbers.softfloat`, without decisions."""

from functools import partial

from ..numbers import softfloat
from ..numbers.softfloat import OVERFLOW, PRODUCT_UNDERFLOW, SIGN, WORD
from . import ieee
from .floats import ps2_terms
from .integer import Number, Symbolic, apply
from .operations import choose


class Model:
    """One set of rules for the last bit. As in `softfloat.Model`, a result has its flags above its pattern."""

    def __init__(self, name: str) -> None:
        self.name = name

    def _compute(self, operation: str, *operands: Number) -> Number:
        if not any(isinstance(operand, Symbolic) for operand in operands):
            plain: int = getattr(softfloat.MODELS[self.name], operation)(*operands)
            return plain
        word = apply(partial(ps2_terms.arithmetic, operation, self.name, "word"), *operands)
        flags = apply(partial(ps2_terms.arithmetic, operation, self.name, "flags"), *operands)
        return word + (flags << 32)

    def add(self, a: Number, b: Number) -> Number:
        """Returns a + b."""
        return self._compute("add", a, b)

    def sub(self, a: Number, b: Number) -> Number:
        """Returns a - b."""
        return self.add(a, b ^ SIGN)

    def mul(self, a: Number, b: Number) -> Number:
        """Returns a * b."""
        return self._compute("mul", a, b)

    def div(self, a: Number, b: Number) -> Number:
        """Returns a / b."""
        return self._compute("div", a, b)

    def sqrt(self, a: Number) -> Number:
        """Returns the root of the magnitude."""
        return self._compute("sqrt", a)

    def rsqrt(self, a: Number, b: Number) -> Number:
        """Returns a / sqrt(b)."""
        return self.div(a, self.sqrt(b))

    def madd(self, accumulator: Number, a: Number, b: Number) -> Number:
        """Returns accumulator + a * b, by the rules of `softfloat.Model.madd`."""
        product = self.mul(a, b)
        added = self.add(accumulator & WORD, product & WORD)
        product_overflowed, accumulator_overflowed = product >> 32 & 1, accumulator >> 32 & 1
        # The pattern and the flags are chosen apart, so that either can be read without the other.
        word = choose(accumulator_overflowed, accumulator & WORD, added & WORD)
        word = choose(product_overflowed, product & WORD, word)
        flags = choose(product_overflowed | accumulator_overflowed, OVERFLOW >> 32, added >> 32)
        return word + (flags << 32) + (product >> 33 & 1) * PRODUCT_UNDERFLOW

    def msub(self, accumulator: Number, a: Number, b: Number) -> Number:
        """Returns accumulator - a * b, by the rules of `madd`."""
        return self.madd(accumulator, a, b ^ SIGN)


MODELS = {name: Model(name) for name in softfloat.MODELS}


def from_int(value: Number, fraction_bits: int = 0) -> Number:
    """Converts an integer, or a fixed-point number with that many bits after the point, toward zero."""
    return apply(partial(ps2_terms.from_int, fraction_bits), value)


def to_int(a: Number, fraction_bits: int = 0) -> Number:
    """Converts toward zero, and saturates to a signed 32-bit integer."""
    return apply(partial(ps2_terms.to_int, fraction_bits), a)


def rank(a: Number) -> Number:
    """Returns an integer that orders patterns as comparisons do: all zeros are equal."""
    return apply(ps2_terms.rank, a)


def strict_rank(a: Number) -> Number:
    """Returns an integer that orders patterns by sign and magnitude, with -0 below +0."""
    return ieee.rank(ieee.SINGLE, a)


def maximum(a: Number, b: Number) -> Number:
    """Returns the greater pattern, as `max.s` and `vmax` do."""
    return choose(strict_rank(a) >= strict_rank(b), a, b)


def minimum(a: Number, b: Number) -> Number:
    """Returns the lesser pattern, as `min.s` and `vmini` do."""
    return choose(strict_rank(a) <= strict_rank(b), a, b)
