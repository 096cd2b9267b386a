"""Tells when an operation of the x87 gives just what one on doubles or singles gives, which the solver can follow.

The x87 rounds a result to 24, 53 or 64 bits, but with exponents that reach much further than a double's. So the two
agree if the result is rounded alike, or not at all, and if it is neither too large nor too small.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from ...symbolic import Number, Symbolic, Term, any_of, ieee

_MOST_REMEMBERED = 20_000


class Span(NamedTuple):
    """Where the bits of a number can be, if it is finite and not 0."""

    lowest: int
    """It is a multiple of two to this."""
    highest: int
    """Its size is at most two to this."""
    digits: int
    """Its mantissa fits in so many bits."""


ANY = {ieee.SINGLE: Span(-149, 128, 24), ieee.DOUBLE: Span(-1074, 1024, 53)}
_LEAST_NORMAL = {ieee.SINGLE: -126, ieee.DOUBLE: -1022}


class Spans:
    """Remembers the spans of the doubles that have been loaded or computed."""

    def __init__(self) -> None:
        self._known: dict[Term, Span] = {}

    def of(self, double: Number) -> Span:
        """Return the span of a double's pattern."""
        if isinstance(double, Symbolic):
            return self._known.get(double.term, ANY[ieee.DOUBLE])
        value = ieee.DOUBLE.value(double)
        if not value or not math.isfinite(value):
            return Span(0, 0, 1)
        numerator, denominator = abs(value).as_integer_ratio()
        lowest = (numerator & -numerator).bit_length() - denominator.bit_length()
        highest = math.frexp(value)[1]
        return Span(lowest, highest, highest - lowest)

    def note(self, double: Number, span: Span) -> Number:
        """Note a span that holds in every world, and return the double."""
        if isinstance(double, Symbolic):
            if len(self._known) > _MOST_REMEMBERED:
                self._known.clear()
            self._known[double.term] = span
        return double


def exact_span(operation: str, a: Span, b: Span) -> Span:
    """Return the span of a result before it is rounded. One that never ends is given more digits than any format."""
    if operation in ("add", "sub"):
        lowest, highest = min(a.lowest, b.lowest), max(a.highest, b.highest) + 1
        return Span(lowest, highest, highest - lowest)
    if operation == "mul":
        return Span(a.lowest + b.lowest, a.highest + b.highest, a.digits + b.digits)
    endless = 65
    if operation == "sqrt":
        return Span(a.lowest // 2 - endless, a.highest // 2 + 1, endless)
    return Span(a.lowest - b.highest - endless, a.highest - b.lowest, endless)


def is_within(span: Span, format: ieee.Format) -> bool:
    """Say whether a number of this span can neither overflow nor underflow in a format."""
    return span.lowest >= _LEAST_NORMAL[format] and span.highest < ANY[format].highest


def stays_within(operation: str, format: ieee.Format, operands: list[Number], result: Number) -> Number:
    """Return the condition that an operation on these doubles has not overflowed or underflowed in its result."""
    size = ieee.absolute(format, result)
    sizes = [ieee.absolute(ieee.DOUBLE, each) for each in operands]
    is_large_enough = 1 if operation in ("add", "sub") else size > 1 << format.precision - 1  # A tiny sum is exact.
    is_special = [each >= ieee.DOUBLE.infinity for each in sizes]
    if operation not in ("add", "sub"):
        is_special += [each == 0 for each in sizes]
    return any_of([is_large_enough & (size < format.infinity - 1), ieee.is_nan(format, result), *is_special])
