"""The GameCube's float operations on the bits of doubles, which may be plain or symbolic. None records a decision."""

from functools import partial

from .double import float_bits as bits_of
from .double import float_from_bits as float_of
from .floats import gekko_terms
from .integer import Number, apply

__all__ = ["bits_of", "float_of"]


def compute(name: str, *operands: Number) -> Number:
    """Returns the result of the instruction of this name, in the mode that Nintendo's SDK sets."""
    return apply(partial(gekko_terms.compute, name), *operands)


def widen(single: Number) -> Number:
    """Returns the double that loading a single gives."""
    return apply(gekko_terms.widen, single)


def narrow(double: Number) -> Number:
    """Returns the single that storing a double gives."""
    return apply(gekko_terms.narrow, double)


def narrow_flushing(double: Number) -> Number:
    """Returns the single that a paired store gives, which is zero in place of a denormal."""
    return apply(gekko_terms.narrow_flushing, double)


def shorten(rounding: int, double: Number) -> Number:
    """Returns what a paired move leaves of a double."""
    return apply(partial(gekko_terms.shorten, rounding), double)


def negative(double: Number) -> Number:
    """Returns a double with the other sign."""
    return apply(gekko_terms.negative, double)


def magnitude(double: Number) -> Number:
    """Returns a double without its sign."""
    return apply(gekko_terms.magnitude, double)


def as_operand(double: Number) -> Number:
    """Returns a double that compares and computes as this one does, in the form that is simplest for the solver."""
    return apply(gekko_terms.as_operand, double)
