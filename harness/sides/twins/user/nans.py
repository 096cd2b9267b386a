"""Keeps a proof from resting on which NaN is which.

Python's containers take a NaN to equal only the very same object. So a NaN is never merged into a new object, and
the worlds in which a container looks for one NaN among others get a path with a flaw.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

from ....numbers import Float32
from ....symbolic import Number, any_of, flaw, float_bits, ieee

_DEEPEST = 8
"""Containers are looked into no deeper than this, since one may hold itself."""


def holds_a_nan(values: Sequence[Any]) -> bool:
    """Say whether any of these floats is a NaN. If that depends on the world, it becomes a decision of the path."""
    return bool(any_of(_nans_in(list(values), 0)))


def doubt_search(value: object, container: object) -> None:
    """Prepare to look for a value in a container."""
    is_nan = any_of(_nans_in(value, 0))
    if type(is_nan) in (int, bool) and not is_nan:
        return
    # An iterator cannot be looked into without using it up.
    if is_nan & (isinstance(container, Iterator) or any_of(_nans_in(container, 0))):
        flaw("the port has a container compare two NaNs, which are equal only if they are one object")


def doubt_members(left: object, right: object) -> None:
    """Prepare to compare two values, which may be containers."""
    if not isinstance(left, int | float | Float32):
        doubt_search(left, right)


def _nans_in(value: Any, depth: int) -> Iterator[Number]:
    """Yield, for each float in a value, the condition that it is a NaN."""
    if isinstance(value, float):
        yield ieee.is_nan(ieee.DOUBLE, float_bits(value))
    elif isinstance(value, Float32):
        yield ieee.is_nan(ieee.SINGLE, value.bits)
    elif depth < _DEEPEST and not isinstance(value, int):
        for member in _members(value):
            yield from _nans_in(member, depth + 1)


def _members(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [*value, *value.values()]
    if isinstance(value, list | tuple | deque | set | frozenset):
        return list(value)
    if is_dataclass(type(value)):
        return [getattr(value, each.name, None) for each in fields(value)]
    return []
