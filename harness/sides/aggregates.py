"""Tells a calling convention what it needs to know of a struct that is passed or returned by value."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..platforms.convention import Aggregate
from ..world.pointers import Pointer
from ..world.scalars import bits
from ..world.types import Scalar, Type


def aggregate_of(struct: Type[Any]) -> Aggregate:
    """Describe a bound struct as a C compiler would see it."""
    leaves = list(_leaves(struct, 0))
    return Aggregate(struct.size, _alignment(struct, leaves), _float_size(struct, leaves), _member_count(struct))


def _leaves(type: Type[Any], offset: int) -> Iterator[tuple[int, Type[Any]]]:
    if not type.parts:
        yield offset, type
    for _, start, part in type.parts:
        yield from _leaves(part, offset + start)


def _alignment(struct: Type[Any], leaves: list[tuple[int, Type[Any]]]) -> int:
    """Return that of the widest number or pointer. A struct in which one is out of line must have been packed."""
    words = [(offset, leaf.size) for offset, leaf in leaves if isinstance(leaf, Scalar | Pointer)]
    alignment = max((size for _, size in words), default=1)
    if struct.size % alignment or any(offset % size for offset, size in words):
        return 1
    return alignment


def _float_size(struct: Type[Any], leaves: list[tuple[int, Type[Any]]]) -> int:
    """Return the size of the struct's floats if it holds nothing else, and otherwise 0."""
    kinds = {leaf.kind if isinstance(leaf, Scalar) else None for _, leaf in leaves}
    if struct.padded or kinds not in ({"float"}, {"double"}):
        return 0
    return leaves[0][1].size


def _member_count(struct: Type[Any]) -> int:
    """Count the members as `Aggregate.members` does: a bit field counts only if it is the first."""
    later_members = [member for _, _, member in struct.parts[1:] if not isinstance(member, bits)]
    return 1 + len(later_members)
