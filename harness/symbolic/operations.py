"""Operations on plain and symbolic integers alike. None records a decision, unless it says so."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from .. import numbers
from . import terms
from .integer import Number, Symbolic, number, pin, term_of, value_of
from .normal import choices
from .normal.sums import affine, combine
from .normal.wraps import rejoin
from .term import Term

MOST_ENTRIES = 4096
"""A selection among more entries than this is followed in parts."""

ByteOrder = Literal["little", "big"]


def variable(name: str, value: int, low: int, high: int) -> Number:
    """Returns a variable that has this value in the present world, and any from low to high in others."""
    if not low <= value <= high:
        raise ValueError(f"{name} is {value}, which is outside {low}..{high}")
    return number(value, terms.variable(name, low, high))


def bounds(x: Number) -> tuple[int, int]:
    """Returns an interval that holds the number in every world."""
    if isinstance(x, Symbolic):
        return x.term.low, x.term.high
    return x, x


def possible_values(x: Number) -> range:
    """Returns evenly spaced values among which the number is in every world."""
    return choices.possible_values(term_of(x))


def same(a: Number, b: Number) -> bool:
    """Says whether two numbers have the same term, and so are equal in every world."""
    return term_of(a) is term_of(b)


def truth(x: Number) -> Number:
    """Returns `x != 0`."""
    if not isinstance(x, Symbolic):
        return x != 0
    return number(x.value != 0, terms.truth(x.term))


def negate(x: Number) -> Number:
    """Returns `not x`."""
    if not isinstance(x, Symbolic):
        return not x
    return number(not x.value, terms.negate(terms.truth(x.term)))


def all_of(conditions: Iterable[Number]) -> Number:
    """Returns `all(conditions)`."""
    listed = list(conditions)
    return number(all(map(value_of, listed)), terms.all_of(terms.truth(term_of(x)) for x in listed))


def any_of(conditions: Iterable[Number]) -> Number:
    """Returns `any(conditions)`."""
    return negate(all_of(map(negate, conditions)))


def choose(condition: Number, a: Number, b: Number) -> Number:
    """Returns `a if condition else b`."""
    if not isinstance(condition, Symbolic):
        return a if condition else b
    value = value_of(a if condition.value else b)
    if not (isinstance(a, bool) and isinstance(b, bool)):
        value = int(value)
    return number(value, terms.choice(terms.truth(condition.term), term_of(a), term_of(b)))


def minimum(a: Number, b: Number) -> Number:
    """Returns `min(a, b)`."""
    return choose(a <= b, a, b)


def maximum(a: Number, b: Number) -> Number:
    """Returns `max(a, b)`."""
    return choose(a >= b, a, b)


def select(items: Sequence[Number], index: Number) -> Number:
    """Returns `items[index]` as one term. It decides that the index is from 0 to the last, or raises IndexError.

    Only the items that the index can reach are read. If those are more than MOST_ENTRIES, it also decides which
    part of them the index is in.
    """
    if index < 0 or index >= len(items):
        raise IndexError("index out of range")
    if not isinstance(index, Symbolic):
        return items[index]
    possible = possible_values(index)
    step = possible.step
    first = max(possible.start, possible.start % step)
    places = range(first, min(possible.stop, len(items)), step)
    if len(places) > MOST_ENTRIES:
        part = pin((index - first) // (step * MOST_ENTRIES))
        places = places[part * MOST_ENTRIES :][:MOST_ENTRIES]
    entries = [items[place] for place in places]
    position = (index - places.start) // step
    return number(value_of(entries[value_of(position)]), terms.selection(term_of(position), [*map(term_of, entries)]))


def wrap(x: Number, bits: int) -> Number:
    """Returns the lowest bits of x, read as an unsigned number."""
    if not isinstance(x, Symbolic):
        return x & ((1 << bits) - 1)
    term = terms.wrap(x.term, bits)
    if term is x.term and type(x.value) is int:
        return x
    return number(x.value & ((1 << bits) - 1), term)


def signed(x: Number, bits: int) -> Number:
    """Returns the lowest bits of x, read as two's complement."""
    if not isinstance(x, Symbolic):
        return numbers.signed(x, bits)
    return number(numbers.signed(x.value, bits), terms.signed(x.term, bits))


def overflows(x: Number, bits: int) -> Number:
    """Returns whether x does not fit a signed integer of this width. Use it for a CPU's overflow flag."""
    value = value_of(x)
    outside = numbers.signed(value, bits) != value
    return number(outside, terms.overflows(x.term, bits)) if isinstance(x, Symbolic) else outside


def div(a: Number, b: Number) -> Number:
    """Returns C's `a / b`. It decides that b is not 0, or raises ZeroDivisionError."""
    if not b:
        raise ZeroDivisionError("integer division or modulo by zero")
    return number(numbers.div(value_of(a), value_of(b)), terms.divide(term_of(a), term_of(b)))


def rem(a: Number, b: Number) -> Number:
    """Returns C's `a % b`. It decides that b is not 0, or raises ZeroDivisionError."""
    if not b:
        raise ZeroDivisionError("integer division or modulo by zero")
    return number(numbers.rem(value_of(a), value_of(b)), terms.left_over(term_of(a), term_of(b)))


def shift_left(x: Number, count: Number, bits: int) -> Number:
    """Returns `wrap(x << count, bits)`, for any count that is not negative."""
    places = min(value_of(count), bits)
    if not isinstance(count, Symbolic):
        return wrap(x * (1 << places), bits)
    return wrap(number(value_of(x) << places, terms.shift_left(term_of(x), terms.clamp(count.term, 0, bits))), bits)


def shift_right(x: Number, count: Number) -> Number:
    """Returns `x >> count`, for any count that is not negative."""
    return number(value_of(x) >> value_of(count), terms.shift_right(term_of(x), term_of(count)))


def bit_length(x: Number) -> Number:
    """Returns the number of bits in the magnitude."""
    return x.bit_length()


def bit_count(x: Number) -> Number:
    """Returns the number of ones in the magnitude."""
    return x.bit_count()


def isqrt(x: Number) -> Number:
    """Returns `math.isqrt(x)`. It decides that x is not negative, or raises ValueError."""
    if not isinstance(x, Symbolic):
        return math.isqrt(x)
    if x < 0:
        raise ValueError("isqrt() argument must be nonnegative")
    return number(math.isqrt(x.value), terms.isqrt(x.term))


class _Byte(Symbolic):
    """One byte of a wider number. Most are only joined again, so its term is made when someone asks for it."""

    __slots__ = ("place", "whole")
    whole: Term
    place: int

    def __getattr__(self, name: str) -> Any:
        if name != "term":
            return super().__getattr__(name)
        self.term = _field(self.whole, self.place, 1)
        return self.term


def _field(whole: Term, place: int, size: int) -> Term:
    return terms.shift_right(terms.wrap(whole, 8 * (place + size)), terms.constant(8 * place))


def split_bytes(x: Number, size: int, order: ByteOrder) -> list[Number]:
    """Returns the lowest bytes of x in the order of their addresses."""
    values = (value_of(x) & ((1 << 8 * size) - 1)).to_bytes(size, "little")
    pieces: list[Number] = list(values)
    if isinstance(x, Symbolic):
        for place, value in enumerate(values):
            byte = pieces[place] = object.__new__(_Byte)
            byte.value, byte.whole, byte.place = value, x.term, place
    return pieces if order == "little" else pieces[::-1]


def join_bytes(pieces: Sequence[Number], order: ByteOrder) -> Number:
    """Returns the unsigned number that these bytes make, which are given in the order of their addresses."""
    ascending = pieces if order == "little" else pieces[::-1]
    value = int.from_bytes(bytes(map(value_of, ascending)), "little")
    fields = []
    start = 0
    while start < len(ascending):
        first = ascending[start]
        if isinstance(first, _Byte):
            size = _run_length(ascending, start, first)
            fields.append((_field(first.whole, first.place, size), 1 << 8 * start))
        else:
            size = 1
            if isinstance(first, Symbolic) or first:
                fields.append((term_of(first), 1 << 8 * start))
        start += size
    if len(fields) == 1:
        return number(value, affine(*fields[0]))
    return number(value, rejoin(combine(0, fields)))


def _run_length(pieces: Sequence[Number], start: int, first: _Byte) -> int:
    """Counts the bytes from `start` on that are neighbours in one number."""
    size = 1
    for piece in pieces[start + 1 :]:
        if not (isinstance(piece, _Byte) and piece.whole is first.whole and piece.place == first.place + size):
            break
        size += 1
    return size
