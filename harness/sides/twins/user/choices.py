"""Makes one value of several, among which a symbolic number chooses.

Only values of one exact type are merged, so that the result's type is the same in every world.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ....numbers import EeFloat, Float32, ee
from ....symbolic import (
    Number,
    Symbolic,
    SymbolicFloat,
    choose,
    float_bits,
    float_from_bits,
    pin,
    select,
    truth,
)
from .kinds import Followed, is_stand_in
from .nans import holds_a_nan

Chooser = Callable[[Sequence[Number]], Number]
"""Takes an integer for each alternative, and returns the one that is chosen."""

UNMERGED: Any = object()
"""Stands for alternatives that cannot be made one value."""


def type_of(value: object) -> type:
    """Return the type that a value has in an ordinary run."""
    if is_stand_in(value) or isinstance(value, Followed):
        return value.__class__
    if type(value) is ee._Overflowed:
        return EeFloat
    return type(value)


def truth_of(value: Any) -> Any:
    """Return `bool(value)`, which is symbolic if the value is a symbolic number."""
    if isinstance(value, Symbolic):
        return truth(value)
    if isinstance(value, SymbolicFloat):
        return value != 0.0
    return bool(value)


def combined(values: Sequence[Any], chooser: Chooser) -> Any:
    """Return the value that the chooser picks, or UNMERGED."""
    first = values[0]
    if all(value is first for value in values):
        return first
    kinds = set(map(type, values))
    if kinds - {int}:
        kinds = set(map(type_of, values))
    if len(kinds) > 1:
        return UNMERGED
    (kind,) = kinds
    if kind is int:
        return +chooser(values)
    if kind is bool:
        return truth(chooser(values))
    if kind in (float, Float32) and holds_a_nan(values):
        # Containers take a NaN to equal only the very same object, and merging would make a new one.
        return UNMERGED
    if kind is float:
        return float_from_bits(chooser([float_bits(value) for value in values]))
    if kind is Float32:
        return Float32.from_bits(chooser([value.bits for value in values]))  # type: ignore[arg-type]
    if kind is EeFloat:
        return ee.from_outcome(chooser([ee.outcome_of(value) for value in values]))  # type: ignore[arg-type]
    if issubclass(kind, tuple) and not hasattr(first, "__dict__") and len(set(map(len, values))) == 1:
        members = [combined(column, chooser) for column in zip(*values, strict=True)]
        if not any(member is UNMERGED for member in members):
            return tuple.__new__(kind, members)
    return UNMERGED


def merged(condition: Number, if_true: Any, if_false: Any) -> Any:
    """Return `if_true if condition else if_false` with no decision, or UNMERGED."""
    return combined([if_true, if_false], lambda both: choose(condition, both[0], both[1]))


def either(condition: Any, if_true: Any, if_false: Any) -> Any:
    """Return `if_true if condition else if_false`. The condition is decided only if they cannot be merged."""
    if isinstance(condition, Symbolic):
        value = merged(condition, if_true, if_false)
        if value is not UNMERGED:
            return value
    return if_true if condition else if_false


def picked(items: Sequence[Any], index: Number) -> Any:
    """Return `items[index]` for an index that is known to be from 0 to the last.

    If the items cannot be merged, it is decided which object is picked, but not at which of its places.
    """
    if not isinstance(index, Symbolic):
        return items[index]
    value = combined(items, lambda column: select(column, index))
    if value is UNMERGED:
        first_places: dict[int, int] = {}
        value = items[pin(select([first_places.setdefault(id(item), n) for n, item in enumerate(items)], index))]
    return value
