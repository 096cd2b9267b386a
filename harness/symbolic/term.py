"""Terms: formulas over the variables of a world.

A term stands for an unbounded integer, as Python's are, and knows an interval that holds all its values. A *condition*
is a term whose values are 0 and 1. Every term has a value for all values of its variables: none can fail.

Each term is stored once, so `a is b` says whether two are the same formula. Build them with `terms`, whose functions
bring different ways of writing one value to one normal form.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

# The operations. They are plain integers because looking up the member of an enum is slow.
CONSTANT = 0
"""The integer `data`."""
VARIABLE = 1
"""`data` is its name, its least value and its greatest."""
SUM = 2
"""`data` is a constant and a tuple with a coefficient for each operand. No operand is a sum or a constant."""
PRODUCT = 3
QUOTIENT = 4
"""The operand divided by the positive integer `data`, rounded down."""
REMAINDER = 5
"""What that division leaves. Wrapping to a width is the remainder by a power of two."""
AND = 6
OR = 7
XOR = 8
AT_MOST = 9
"""Whether the operand is at most `data`."""
EQUALS = 10
"""Whether the operand is `data`."""
CHOICE = 11
"""The second operand if the first is 1, or else the third."""
SELECTION = 12
"""The first operand is an index into the others. An index outside them gives the nearest one."""
CALL = 13
"""The `Function` in `data`, applied to the operands."""


@dataclass(frozen=True)
class Function:
    """An operation that the normal form does not look into. Its name and its parameters identify it."""

    name: str
    parameters: tuple[int | str, ...]
    compute: Callable[..., int] = field(compare=False)
    """Gives the result for plain integers."""
    build: Callable[..., Term] = field(compare=False)
    """Gives the normal form of the function applied to terms."""
    define: Callable[..., Term] | None = field(default=None, compare=False)
    """Gives the same value in simpler operations, if the solver does not know the function by its name."""


class Term:
    """One immutable formula. Never iterate over a set of terms: its order differs from one process to the next."""

    __slots__ = ("__weakref__", "data", "depth", "fingerprint", "high", "low", "note", "op", "operands")
    op: int
    data: Any
    operands: tuple[Term, ...]
    low: int
    high: int
    note: Any
    """What else is known of the value: the bits that a bitwise operation can set, or the range of a float."""
    depth: int
    fingerprint: int
    """A hash of the structure, which is the same in every process."""

    def __repr__(self) -> str:
        return f"<term {self.fingerprint & 0xFFFF_FFFF:08x} in {self.low}..{self.high}>"


_stored: WeakValueDictionary[tuple[int, Any, tuple[Term, ...]], Term] = WeakValueDictionary()

CACHE_SIZE = 1 << 14
"""How many results each function of the normal form remembers. Runs on neighbouring paths repeat most of their work."""

Pure = TypeVar("Pure", bound=Callable[..., Any])
_caches: list[Any] = []


def remembered(function: Pure) -> Pure:
    """Makes a function without side effects remember its latest results, until `forget_terms` is called."""
    cached = lru_cache(CACHE_SIZE)(function)
    _caches.append(cached)
    return cast(Pure, cached)


def forget_terms() -> None:
    """Frees the terms that are only remembered for speed. It changes no result. Call it when a case is done."""
    for cached in _caches:
        cached.cache_clear()


def make(op: int, data: Any, operands: tuple[Term, ...], low: int, high: int, note: Any = None) -> Term:
    """Returns the term with exactly this structure, or a constant if the interval has one value.

    The interval and the note must follow from the structure alone.
    """
    if low == high and op != CONSTANT:
        return constant(low)
    key = (op, data, operands)
    term = _stored.get(key)
    if term is None:
        term = Term()
        term.op = op
        term.data = data
        term.operands = operands
        term.low = low
        term.high = high
        term.note = note
        term.depth = 1 + max([operand.depth for operand in operands], default=0)
        term.fingerprint = hash((op, _stable(op, data), *[operand.fingerprint for operand in operands]))
        _stored[key] = term
    return term


def _stable(op: int, data: Any) -> Any:
    """Returns something that stands for the data, and whose hash does not depend on the process."""
    if op == VARIABLE:
        return zlib.crc32(data[0].encode())
    if op == CALL:
        return zlib.crc32(repr((data.name, data.parameters)).encode())
    # Python gives -1 and -2 one hash, and they are common here.
    if op == SUM:
        return (2 * data[0], *[2 * coefficient for coefficient in data[1]])
    return 2 * (data or 0)


def constant(value: int) -> Term:
    """Returns the term that always has this value."""
    term = _stored.get((CONSTANT, value, ()))
    if term is None:
        value = int(value)  # it may be a bool or the member of an enum
        return make(CONSTANT, value, (), value, value)
    return term


def variable(name: str, low: int, high: int) -> Term:
    """Returns a variable. Normal forms rely on its range, so a name must keep one range within a query."""
    if low > high:
        raise ValueError(f"the range of {name} is empty")
    return make(VARIABLE, (name, low, high), (), low, high)


def call(function: Function, operands: tuple[Term, ...], low: int, high: int, note: Any = None) -> Term:
    """Returns the function applied to the operands. It is computed at once if they are all constants."""
    if all(operand.op == CONSTANT for operand in operands):
        return constant(function.compute(*[operand.data for operand in operands]))
    return make(CALL, function, operands, low, high, note)


FALSE = ZERO = constant(0)
TRUE = ONE = constant(1)


def is_condition(term: Term) -> bool:
    """Says whether the term can only be 0 or 1."""
    return term.low >= 0 and term.high <= 1


def is_call(term: Term, name: str) -> bool:
    """Says whether the term applies the function of that name."""
    return term.op == CALL and term.data.name == name


def in_order(
    roots: Iterable[Term],
    known: Container[Term] = (),
    parts_of: Callable[[Term], tuple[Term, ...]] = attrgetter("operands"),
) -> list[Term]:
    """Lists the terms and all their parts once each, parts first. It does not enter those that are `known`."""
    order = []
    seen = set()
    for root in roots:
        if root in seen or root in known:
            continue
        seen.add(root)
        stack = [(root, iter(parts_of(root)))]
        while stack:
            term, operands = stack[-1]
            for operand in operands:
                if operand not in seen and operand not in known:
                    seen.add(operand)
                    stack.append((operand, iter(parts_of(operand))))
                    break
            else:
                order.append(term)
                stack.pop()
    return order


def variables(*terms: Term) -> dict[str, Term]:
    """Returns the variables in the terms by name, in the order in which they first appear."""
    return by_name(term for term in in_order(terms) if term.op == VARIABLE)


def by_name(variables: Iterable[Term]) -> dict[str, Term]:
    """Returns the variables by name. It raises ValueError if one name has two ranges."""
    named: dict[str, Term] = {}
    for each in variables:
        if named.setdefault(each.data[0], each) is not each:
            raise ValueError(f"the variable {each.data[0]} has two ranges")
    return named
