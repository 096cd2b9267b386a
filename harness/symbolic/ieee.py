"""IEEE 754 operations on bit patterns, which may be plain or symbolic. None records a decision."""

from functools import partial

from . import terms
from .floats import ieee_order, ieee_terms
from .floats.formats import (
    ARM_NANS,
    AWAY,
    DEFAULT_NANS,
    DOUBLE,
    DOWN,
    HOST_NANS,
    NEAREST,
    SINGLE,
    TOWARD_ZERO,
    UP,
    Format,
)
from .integer import Number, apply
from .operations import truth

__all__ = ["ARM_NANS", "AWAY", "DEFAULT_NANS", "DOUBLE", "DOWN", "HOST_NANS", "NEAREST", "SINGLE", "TOWARD_ZERO", "UP"]
__all__ += ["Format"]


def add(form: Format, a: Number, b: Number, rounding: str = NEAREST, nans: str = ARM_NANS) -> Number:
    """Returns `a + b`."""
    return apply(partial(ieee_terms.arithmetic, "add", form, rounding, nans), a, b)


def sub(form: Format, a: Number, b: Number, rounding: str = NEAREST, nans: str = ARM_NANS) -> Number:
    """Returns `a - b`."""
    return apply(partial(ieee_terms.arithmetic, "sub", form, rounding, nans), a, b)


def mul(form: Format, a: Number, b: Number, rounding: str = NEAREST, nans: str = ARM_NANS) -> Number:
    """Returns `a * b`."""
    return apply(partial(ieee_terms.arithmetic, "mul", form, rounding, nans), a, b)


def div(form: Format, a: Number, b: Number, rounding: str = NEAREST, nans: str = ARM_NANS) -> Number:
    """Returns `a / b`."""
    return apply(partial(ieee_terms.arithmetic, "div", form, rounding, nans), a, b)


def sqrt(form: Format, a: Number, rounding: str = NEAREST, nans: str = ARM_NANS) -> Number:
    """Returns the square root."""
    return apply(partial(ieee_terms.arithmetic, "sqrt", form, rounding, nans), a)


def fma(form: Format, total: Number, a: Number, b: Number, rounding: str = NEAREST, nans: str = ARM_NANS) -> Number:
    """Returns `total + a * b`, rounded once."""
    return apply(partial(ieee_terms.arithmetic, "fma", form, rounding, nans), total, a, b)


def neg(form: Format, a: Number) -> Number:
    """Returns the pattern with the other sign."""
    return apply(partial(ieee_terms.neg, form), a)


def absolute(form: Format, a: Number) -> Number:
    """Returns the pattern without its sign."""
    return apply(partial(ieee_terms.absolute, form), a)


def convert(source: Format, target: Format, a: Number, rounding: str = NEAREST, nans: str = ARM_NANS) -> Number:
    """Converts between the formats."""
    return apply(partial(ieee_terms.convert, source, target, rounding, nans), a)


def from_int(form: Format, integer: Number, rounding: str = NEAREST) -> Number:
    """Converts an integer of any size."""
    return apply(partial(ieee_terms.from_int, form, rounding), integer)


def to_int(form: Format, a: Number, low: int, high: int, rounding: str = TOWARD_ZERO) -> Number:
    """Converts to an integer, and saturates at limits that fit 64 bits. A NaN gives 0."""
    return apply(lambda term: terms.clamp(ieee_terms.to_int(form, rounding, term), low, high), a)


def round_to_integral(form: Format, a: Number, rounding: str, nans: str = ARM_NANS) -> Number:
    """Rounds to a float that is a whole number."""
    return apply(partial(ieee_terms.round_to_integral, form, rounding, nans), a)


def is_nan(form: Format, a: Number) -> Number:
    """Returns whether the pattern is a NaN."""
    return truth(apply(partial(ieee_order.is_nan, form), a))


def less(form: Format, a: Number, b: Number) -> Number:
    """Returns `a < b`, which is false if either is a NaN."""
    return truth(apply(partial(ieee_order.less, form), a, b))


def less_equal(form: Format, a: Number, b: Number) -> Number:
    """Returns `a <= b`, which is false if either is a NaN."""
    return truth(apply(partial(ieee_order.less_equal, form), a, b))


def equal(form: Format, a: Number, b: Number) -> Number:
    """Returns `a == b`, which is false if either is a NaN."""
    return truth(apply(partial(ieee_order.equal, form), a, b))


def rank(form: Format, a: Number) -> Number:
    """Returns the pattern's place in the order of all patterns: +0 has 0, -0 has -1, and NaNs are at both ends."""
    return apply(partial(ieee_terms.rank, form), a)


def from_rank(form: Format, place: Number) -> Number:
    """Returns the pattern that has this rank. The float of a variable with a range is then known to have one too."""
    return apply(partial(ieee_terms.from_rank, form), place)
