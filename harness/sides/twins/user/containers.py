"""Comparing, searching and indexing Python's own containers, with symbolic numbers kept as terms."""

from __future__ import annotations

import enum
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import FunctionType, MappingProxyType
from typing import Any

from ....symbolic import MOST_ENTRIES, Number, Symbolic, all_of, any_of, choose, maximum, minimum, pin, select
from ....world.symbolic.strings import SymbolicBytes, SymbolicText
from ....world.symbolic.views import SymbolicArray, SymbolicFlags
from .choices import either, picked, truth_of, type_of
from .flags import SymbolicFlag
from .kinds import DICTIONARIES, Followed, is_stand_in, real
from .nans import doubt_search

_MOST_COMPARED = 512
"""A key is compared with no more members than this. Among more, it is pinned."""
_MOST_UPDATED = 64
"""A store at a symbolic index makes a choice of each element of a list, if the list is no longer than this."""
_NOWHERE = -1
_HASHED: tuple[type, ...] = (set, frozenset, MappingProxyType, type({}.keys()), *DICTIONARIES)
_BYTES = range(256)


def is_symbolic_key(value: object) -> bool:
    """Say whether a value is symbolic, or is a tuple with something symbolic in it."""
    return is_stand_in(value) or (isinstance(value, tuple) and any(map(is_symbolic_key, value)))


def pinned(value: Any) -> Any:
    """Return a value in which nothing is symbolic, for code that must see the real thing."""
    if type(value) is SymbolicFlag:
        return value.real()
    if isinstance(value, Symbolic):
        return pin(value)
    if is_stand_in(value):
        return type_of(value)(value)
    if type(value) in (tuple, list):
        members = [pinned(member) for member in value]
        if not all(map(operator.is_, members, value)):
            return type(value)(members)
    return real(value)


def byte_numbers(source: Iterable[Any]) -> list[Any]:
    """Return the bytes that an iterable gives, having decided that each is one."""
    pieces = [piece for piece in source]  # noqa: C416 (`list` would pin the length)
    if not all_of(within(piece, 0, len(_BYTES)) for piece in pieces if isinstance(piece, Symbolic)):
        raise ValueError("bytes must be in range(0, 256)")
    return [+piece if isinstance(piece, Symbolic) else bytes([piece])[0] for piece in pieces]


def is_basic(value: object) -> bool:
    """Say whether comparing with a value runs none of the user's code."""
    if type(value) is int or is_stand_in(value):
        return True
    if isinstance(type(value).__eq__, FunctionType):
        return False
    if isinstance(value, tuple):
        return all(map(is_basic, value))
    return value is None or isinstance(value, int | float | str | bytes | enum.Enum)


def equal(left: Any, right: Any) -> Any:
    """Return `left == right`. Two tuples give one condition, where Python would decide member by member."""
    are_tuples = isinstance(left, tuple) and isinstance(right, tuple)
    if are_tuples and len(left) == len(right) and is_basic(left) and is_basic(right):
        return all_of(map(same_member, left, right))
    return left == right


def same_member(left: Any, right: Any) -> Any:
    """Compare as a container does, for which even a NaN is itself."""
    return left is right or truth_of(equal(left, right))


def within(value: Number, start: Number, stop: Number, step: int = 1) -> Any:
    """Return `value in range(start, stop, step)`."""
    if step < 0:
        return within(-value, -start, -stop, -step)
    return all_of([value >= start, value < stop, (value - start) % step == 0])


def contains(container: Any, value: Any) -> Any:
    """Return `value in container`."""
    kind = type(container)
    if isinstance(value, Symbolic):
        if kind is range:
            return within(value, container.start, container.stop, container.step)
        if kind in (bytes, bytearray) and within(value, 0, len(_BYTES)):
            container, kind = sorted(set(container)), list
    if kind is SymbolicFlag or (kind is SymbolicFlags and isinstance(value, int)):
        return container.has(value)
    if issubclass(kind, Followed) and hasattr(kind, "has"):
        return container.has(value)
    if kind in _HASHED:
        value = real(value)  # A set may be looked for among frozen sets.
    if kind in (bytes, bytearray, str):
        return pinned(value) in container
    is_row = kind in (tuple, list) or (kind is SymbolicArray and type(container._length) is int)
    if (is_row or (kind in _HASHED and is_symbolic_key(value))) and len(container) <= MOST_ENTRIES and is_basic(value):
        members = list(container)
        if all(map(is_basic, members)):
            return any_of([same_member(value, member) for member in members])
    return value in container


def position_among(keys: Sequence[Any], key: Any) -> Number | None:
    """Return the position of a symbolic key among distinct plain ones, or -1. Return None if it cannot be followed."""
    if isinstance(key, Symbolic) and keys and all(type(each) is int for each in keys):
        low, high = min(keys), max(keys)
        if len(keys) > _MOST_UPDATED and high - low + 2 < MOST_ENTRIES:
            positions = {each: position for position, each in enumerate(keys)}
            table = [positions.get(each, _NOWHERE) for each in range(low - 1, high + 2)]
            return select(table, minimum(maximum(key, low - 1), high + 1) - (low - 1))
    if len(keys) > _MOST_COMPARED or not (is_basic(key) and all(map(is_basic, keys))):
        return None
    doubt_search(key, keys)
    found: Number = _NOWHERE
    for position, each in reversed(list(enumerate(keys))):
        found = choose(same_member(key, each), position, found)
    return found


def lookup(mapping: Mapping[Any, Any], key: Any, default: Any = None, /) -> Any:
    """Return `mapping.get(key, default)`."""
    position = position_among(list(mapping), key) if is_symbolic_key(key) else None
    if position is None:
        return mapping.get(key, default)
    return picked([default, *mapping.values()], position + 1)


def item(container: Any, key: Any) -> Any:
    """Return `container[key]`. Whether there is such an item is a decision."""
    kind = type(container)
    if isinstance(key, Symbolic) and _is_row(container):
        index = _index(container, key)
        if kind is range:
            return container.start + index * container.step
        return picked(list(container), index)
    if (kind in DICTIONARIES or kind is MappingProxyType) and is_symbolic_key(key):
        position = position_among(list(container), key)
        if position is not None and position >= 0:
            return picked(list(container.values()), maximum(position, 0))
        if position is not None and kind is dict:
            raise KeyError("a symbolic key")
    return container[key]


def _is_row(container: object) -> bool:
    if isinstance(container, tuple):
        return type(container).__getitem__ is tuple.__getitem__
    return type(container) in (list, bytes, bytearray, range)


def _index(row: Sequence[Any], key: Symbolic) -> Number:
    index = key + len(row) if key < 0 else +key
    if not within(index, 0, len(row)):
        raise IndexError("index out of range")
    return index


def set_item(container: Any, key: Any, value: Any) -> None:
    """Do `container[key] = value`."""
    is_short_list = type(container) is list and len(container) <= _MOST_UPDATED
    if isinstance(key, Symbolic) and is_short_list and {type_of(each) for each in (*container, value)} == {int}:
        index = _index(container, key)
        container[:] = [either(index == position, value, old) for position, old in enumerate(container)]
    else:
        container[key] = value


def length(value: Any, /) -> Any:
    """Return `len(value)`."""
    if isinstance(value, SymbolicText):
        value = value.data
    if isinstance(value, SymbolicBytes):
        return value.size
    if isinstance(value, SymbolicArray):
        return value._length
    if isinstance(value, SymbolicFlags):
        return value._size()
    return len(value)


def counting(*bounds: Any) -> Iterator[Any] | range:
    """Return what a loop over `range(*bounds)` goes through. It decides at each step whether to go on, as C does."""
    start, stop, *step = (0, *bounds) if len(bounds) == 1 else bounds
    if not (isinstance(start, Symbolic) or isinstance(stop, Symbolic)) or {type_of(each) for each in bounds} != {int}:
        return range(*bounds)
    stride = range(0, 0, *step).step
    return _steps(start, stride, (lambda value: value < stop) if stride > 0 else (lambda value: value > stop))


def _steps(value: Number, stride: int, goes_on: Callable[[Number], Any]) -> Iterator[Number]:
    while goes_on(value):
        yield value
        value += stride
