"""Domains: the values that a number with a plain range can have, and the choices that give each of them.

A variable holds a number's *key*. That is the value of an integer. For a float it is its bit pattern, or its rank
among all patterns if the range has ends, since the floats between two ends then have keys between two ends.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from ...support.errors import DoesNotFit
from ...symbolic import Number, any_of, ieee, value_of
from ..pick import EXACT, WHOLE, Tape, real_rank
from ..ranges import chance, floats, ints, one_of
from ..scalars import Float, Int, bits
from ..types import Type
from .values import bytes_of, form_of

NumberType = Int | bits | Float[Any]

_ANY_FINITE, _SPECIAL = 1, 2
"""The first choice of a float that has no range, when it is not an everyday number."""
_TINY = 2.0**-40
"""Where floats trap, a range that has zero has nothing else this close to it. Three such factors do not underflow."""
_MOST_WHOLE_FLOATS = 32
"""A float whose range is more `ints` than this is a formula of an integer instead, and has no domain."""


class Span(NamedTuple):
    """The keys from `low` to `high`, with the function that gives the choices for one of them."""

    low: int
    high: int
    choices: Callable[[int], list[int]]


class Domain:
    """The keys that a number of some type may have."""

    def __init__(self, type: NumberType, spans: Sequence[Span], is_ranked: bool = False) -> None:
        self.type = type
        self.is_ranked = is_ranked
        self._spans = spans
        self.intervals: list[tuple[int, int]] = []
        """The first and the last key of each run of keys, in order."""
        for low, high in sorted(span[:2] for span in spans):
            if self.intervals and low <= self.intervals[-1][1] + 1:
                self.intervals[-1] = self.intervals[-1][0], max(high, self.intervals[-1][1])
            else:
                self.intervals.append((low, high))
        self.low = self.intervals[0][0]
        self.high = self.intervals[-1][1]

    def holds(self, key: Number) -> Number:
        """Return the condition that a key from `low` to `high` is in none of the holes between them."""
        if len(self.intervals) == 1:
            return True
        return any_of(key == low if low == high else (key >= low) & (key <= high) for low, high in self.intervals)

    def nearest(self, key: int) -> int:
        """Return the key of this domain that is nearest to any integer."""
        return min((max(low, min(key, high)) for low, high in self.intervals), key=lambda near: abs(near - key))

    def choices(self, key: int) -> list[int]:
        """Return the choices from which the range gives a key, or else the nearest that it can."""
        key = self.nearest(key)
        return next(span.choices(key) for span in self._spans if span.low <= key <= span.high)

    def key_in(self, data: bytes) -> int:
        """Return the key of the number that the type's bytes hold."""
        if not isinstance(self.type, Float):
            return int(self.type.plain(data))
        word = self.type.word_in(data)
        return form_of(self.type).rank(word) if self.is_ranked else word

    def bytes_of(self, key: int) -> bytes:
        """Return the bytes of the number that has a key."""
        return bytes(map(value_of, bytes_of(self.type, self.word(key))))

    def word(self, key: Number) -> Number:
        """Return the value of an integer, or the bit pattern of a float."""
        if isinstance(self.type, Float) and self.is_ranked:
            return ieee.from_rank(form_of(self.type), key)
        return key


@cache
def whole_domain(type: NumberType) -> Domain:
    """Return the domain of all that a type's bytes can hold. For a float, it knows of no choices."""
    if isinstance(type, Float):
        return Domain(type, [Span(0, type.mask, _no_choices)])
    return Domain(type, [Span(type.low, type.high, _one_choice)])


def domain_of(type: Type[Any], values: object) -> Domain | None:
    """Return the domain of a range, or None unless the type is a number and the range is plain and fits it."""
    if not isinstance(type, Int | bits | Float):
        return None
    if values is None:
        return _default_floats(type) if isinstance(type, Float) else whole_domain(type)
    spans = _spans(type, values)
    if not spans:
        return None
    return Domain(type, spans, is_ranked=isinstance(type, Float))


def _no_choices(key: int) -> list[int]:
    return []


def _one_choice(key: int) -> list[int]:
    return [key]


def _spans(type: NumberType, values: object) -> list[Span] | None:
    if isinstance(values, one_of):
        spans = []
        for index, option in enumerate(values.options):
            own_spans = _spans(type, option)
            if own_spans is None:
                return None
            spans += [span._replace(choices=partial(_after, index, span.choices)) for span in own_spans]
        return spans
    if isinstance(values, chance) and not 0 < values.probability < 1:
        values = values.probability >= 1
    if isinstance(type, Float):
        return _float_spans(type, values)
    return _integer_spans(type, values)


def _after(first: int, choices: Callable[[int], list[int]], key: int) -> list[int]:
    return [first, *choices(key)]


def _integer_spans(type: Int | bits, values: object) -> list[Span] | None:
    if isinstance(values, chance):
        span = Span(0, 1, _one_choice)
    elif isinstance(values, ints) and isinstance(values.low, int) and isinstance(values.high, int):
        span = Span(int(values.low), int(values.high), _one_choice)
    elif isinstance(values, int):
        span = Span(int(values), int(values), _no_choices)
    else:
        return None
    return [span] if type.low <= span.low and span.high <= type.high else None


def _float_spans(type: Float[Any], values: object) -> list[Span] | None:
    form = form_of(type)

    def key_of(value: object) -> int:
        return form.rank(type.to_word(value))

    def choices(ends: floats, key: int) -> list[int]:
        wanted = form.value(form.from_rank(key))
        return real_choices(wanted, ends.low, ends.high, lambda value: key_of(value) == key)

    try:
        if isinstance(values, floats):
            parts = _without_tiny(values) if type.format.floats_trap else [(values.low + 0.0, values.high + 0.0)]
            return [Span(key_of(low), key_of(high), partial(choices, values)) for low, high in parts]
        if isinstance(values, ints) and values.high - values.low < _MOST_WHOLE_FLOATS:
            wholes = range(values.low, values.high + 1)
            return [Span(key_of(whole), key_of(whole), partial(_after, whole, _no_choices)) for whole in wholes]
        if not callable(values):
            return [Span(key_of(values), key_of(values), _no_choices)]
    except DoesNotFit:
        pass
    return None


def _without_tiny(ends: floats) -> list[tuple[float, float]]:
    """Split a range round the tiny numbers on each side of zero, which no seed gives and no game means."""
    low, high = ends.low + 0.0, ends.high + 0.0
    if not low <= 0 <= high:
        return [(low, high)]
    least = _TINY * min(1.0, max(-low, high))
    parts = [(low, -least), (-0.0 if low < 0 else 0.0, 0.0), (least, high)]
    return [(start, end) for start, end in parts if start <= end]


def real_choices(wanted: float, low: float, high: float, is_wanted: Callable[[float], bool]) -> list[int]:
    """Return choices for `Pick.real`. Those that a seed could give are preferred, because they shrink better."""
    whole = math.floor(wanted)
    start = max(low, whole)
    width = min(high, whole + 1) - start
    fraction = round(min(1.0, max(0.0, (wanted - start) / width)) * WHOLE) if width > 0 else 0
    tape = Tape(0, [whole, fraction])
    if is_wanted(tape.real(low, high)):
        return [choice.value for choice in tape.choices]
    return [EXACT, real_rank(wanted)]


@cache
def _default_floats(type: Float[Any]) -> Domain:
    """A float with no range is any finite number or a special word, with either sign."""
    sign = form_of(type).sign
    finite, specials = type.usual_sizes, type.usual_specials

    def choices(word: int) -> list[int]:
        negative, size = divmod(word, sign)
        if size in finite:
            return [_ANY_FINITE, size, negative]
        return [_SPECIAL, specials.index(size), negative]

    sizes = [(finite[0], finite[-1]), *[(special, special) for special in specials]]
    if type.format.floats_trap:  # With no NaN among them, ranks serve, and formulas then know that there is none.
        ranks = [span for low, high in sizes for span in ((low, high), (~high, ~low))]
        spans = [Span(low, high, lambda rank: choices(form_of(type).from_rank(rank))) for low, high in ranks]
        return Domain(type, spans, is_ranked=True)
    return Domain(type, [Span(low + bit, high + bit, choices) for low, high in sizes for bit in (0, sign)])
