"""Turns the numbers that a port sees into words and bytes and back, as the ordinary types do for plain ones."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ...numbers import EeFloat, Float32
from ...symbolic import (
    Number,
    Symbolic,
    SymbolicFloat,
    as_float,
    float_bits,
    float_from_bits,
    ieee,
    is_symbolic,
    join_bytes,
    ps2,
    signed,
    split_bytes,
    term_of,
    wrap,
)
from ...symbolic.floats import ieee_terms
from ..scalars import Ee, Float, Int, bits
from ..types import Scalar

_TOO_LARGE_FOR_A_SINGLE = 2.0**128 - 2.0**103
"""The least number that is rounded to a single's infinity."""


def form_of(type: Scalar[Any]) -> ieee.Format:
    """Return the IEEE format that is as wide as a type."""
    return ieee.SINGLE if 8 * type.size == ieee.SINGLE.width else ieee.DOUBLE


def from_word(type: Scalar[Any], word: Number) -> Any:
    """Do as `Scalar.from_word` does."""
    if not isinstance(word, Symbolic):
        return type.from_word(word)
    if isinstance(type, Int):
        return integer_in(word, 8 * type.size, type.low < 0)
    word = wrap(word, 8 * type.size)
    if isinstance(type, Ee):
        return EeFloat.from_bits(word)  # type: ignore[arg-type]
    return float_from_bits(word, form_of(type))


def integer_in(word: Number, width: int, is_signed: bool) -> Number:
    """Return the integer that the lowest bits of a word hold."""
    return signed(word, width) if is_signed else wrap(word, width)


def to_word(type: Scalar[Any], value: Any) -> Number:
    """Do as `Scalar.to_word` does. Whether a symbolic value fits is a decision."""
    has_symbolic_bits = isinstance(value, EeFloat | Float32) and isinstance(value.bits, Symbolic)
    if not (has_symbolic_bits or is_symbolic(value)):
        return type.to_word(value)
    if isinstance(type, Int):
        return fitted(type, value)
    if isinstance(type, Ee):
        return _ee_word(type, value)
    if isinstance(value, Float32) and form_of(type) is ieee.SINGLE:
        return value.bits
    return _ieee_word(type, as_float(value))


def fitted(type: Int | bits, value: Any) -> Number:
    """Return an integer, having decided that the type can hold it. Raise the type's own error if it cannot."""
    if isinstance(value, Symbolic) and type.low <= value.term.low and value.term.high <= type.high:
        return +value
    if isinstance(value, int) and (value >= type.low) & (value <= type.high):
        return +value
    raise type.misfit(_shown(value))


def _shown(value: Any) -> object:
    """Return what a message says of a value. Showing the symbolic one would pin it, for a run that has ended."""
    return value.value if is_symbolic(value) else value


def _ieee_word(type: Scalar[Any], value: float | SymbolicFloat) -> Number:
    form = form_of(type)
    word = float_bits(value, form)
    if form is ieee.DOUBLE or ieee_terms.as_single(term_of(float_bits(value))):
        return word
    if ieee.equal(form, ieee.absolute(form, word), form.infinity) & (abs(value) < math.inf):
        raise type.misfit(_shown(value))
    return word


def _ee_word(type: Ee, value: Any) -> Number:
    if isinstance(value, EeFloat):
        return value.bits
    if isinstance(value, Symbolic):
        return wrap(ps2.from_int(value), 8 * type.size)
    if isinstance(value, SymbolicFloat) and abs(value) < _TOO_LARGE_FOR_A_SINGLE:
        return float_bits(value, ieee.SINGLE)
    raise type.misfit(_shown(value))


def as_stored(type: Scalar[Any], word: Number) -> Number:
    """Return the integer that a word's bytes in memory make, or the reverse. Only a swapped double differs."""
    if not (isinstance(type, Float) and type.swaps_words):
        return word
    pieces = split_bytes(word, type.size, type.byte_order)
    half = type.size // 2
    return join_bytes(pieces[half:] + pieces[:half], type.byte_order)


def bytes_of(type: Scalar[Any] | bits, word: Number) -> list[Number]:
    """Return a number's bytes in memory. For a bit field, the bits around it are zero."""
    if isinstance(type, bits):
        return split_bytes(wrap(word, type.count) << type.shift, type.size, type.byte_order)
    return split_bytes(as_stored(type, word), type.size, type.byte_order)


def word_in(type: Scalar[Any] | bits, pieces: Sequence[Number]) -> Number:
    """Return the value of an integer, or the bit pattern of a float, from its bytes in memory."""
    stored = join_bytes(pieces, type.byte_order)
    if isinstance(type, bits):
        return integer_in(stored >> type.shift, type.count, type.low < 0)
    if isinstance(type, Int):
        return integer_in(stored, 8 * type.size, type.low < 0)
    return as_stored(type, stored)
