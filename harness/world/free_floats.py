"""Finds out whether a case leaves any float without a range.

On a machine whose floats trap, such a float stands for every value with which the original neither traps nor
underflows. No range could say that, since it depends on the other floats and on what the routine does with them.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..platforms.base import Platform
from .arrays import Counted
from .fields import Field
from .fixed_array import Array
from .packed import packed
from .pointers import Pointer
from .ranges import NOISE, Maybe, lists, one_of, same_as
from .scalars import Float
from .structs import Layout
from .types import Type

AVOIDED = "floats with no range neither trap nor underflow"
"""The name of the precondition that a case then has."""


def avoids_traps(platform: Platform, fields: Iterable[Field]) -> bool:
    """Say whether the worlds with these fields are excluded if the original's floats trap or underflow in them."""
    if not platform.floats_trap:
        return False
    seen: set[tuple[int, int]] = set()
    waiting: list[tuple[Type[Any], object]] = [(field.type, field.values) for field in fields]
    while waiting:
        type, values = waiting.pop()
        if isinstance(values, same_as):
            values = None
        if isinstance(type, Float) and (values is None or values is NOISE):
            return True
        if (id(type), id(values)) not in seen:
            seen.add((id(type), id(values)))
            waiting += _inside(type, values)
    return False


def _inside(type: Type[Any], values: object) -> list[tuple[Type[Any], object]]:
    """List the types that a type is made of or points at, each with the range that it gets."""
    if isinstance(values, one_of):
        return [(type, option) for option in values.options]
    if isinstance(type, Pointer):
        return [(type.target, values.target if isinstance(values, Maybe) else values)]
    if isinstance(type, Array | Counted):
        element = type.element if isinstance(type, Array) else type.items.element
        return [(element, values.each if isinstance(values, lists) else values)]
    if isinstance(type, packed) and isinstance(values, tuple):
        return [(part, own) for (_, _, part), own in zip(type.parts, values, strict=False)]
    if isinstance(type, Layout) and values is None:
        return [(field.type, field.values) for field in type.fields.values()]
    return [(part, values) for _, _, part in type.parts]
