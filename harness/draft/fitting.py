"""Fits the fields that a routine uses to the members of one of the project's own Struct classes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ..world.fixed_array import Array
from ..world.kept import kept
from ..world.scalars import Int, bits
from ..world.structs import Layout
from ..world.types import Type
from .layout import DraftField
from .model import Variable


class Fitted(NamedTuple):
    """A field of a subclass of the project's class."""

    field: DraftField
    member: str = ""
    """The member whose bytes it has. It is empty for a field that lies between the members."""
    is_inherited: bool = False
    """Whether that member is to stay as it is, since the routine takes it apart or together with its neighbours."""


def fit(layout: Layout[Any], fields: Sequence[DraftField]) -> list[Fitted] | None:
    """Return the fields of a subclass that has all of `fields`, or None if the class is at odds with them."""
    if layout.aim or any(isinstance(each.values, kept) for each in layout.fields.values()):
        return None  # What suits the project's other cases might hide something here.
    members = [(step.removeprefix("."), range(offset, offset + type.size), type) for step, offset, type in layout.parts]
    fitted = []
    inside: dict[str, list[DraftField]] = defaultdict(list)
    for field in fields:
        if not any(_overlaps(field, span) for _, span, _ in members):
            fitted.append(Fitted(field))
            continue
        for leaf in _leaves(field, 0):
            touched = [(name, span) for name, span, _ in members if _overlaps(leaf, span)]
            if not all(any(byte in span for _, span in touched) for byte in range(leaf.offset, leaf.end)):
                return None
            for name, _ in touched:
                inside[name].append(leaf)
    for name, span, type in members:
        if name not in inside:
            continue
        whole = as_member(type, span.start, inside[name])
        are_free = all(variable.is_free for leaf in inside[name] for variable in leaf.variables)
        if whole is None and not (are_free and isinstance(type, Int | bits) and layout.fields[name].values is None):
            return None
        variables = [variable for leaf in inside[name] for variable in leaf.variables]
        fitted.append(Fitted(whole or DraftField(span.start, type.size, variables), name, is_inherited=whole is None))
    return sorted(fitted, key=lambda each: each.field.offset)


def as_member(type: Type[Any], start: int, fields: Sequence[DraftField]) -> DraftField | None:
    """Return one field of a type, at `start`, that holds all of `fields`; or None if they do not fit that type."""
    element, length = (type.element, type.length) if isinstance(type, Array) else (type, 0)
    by_place: dict[tuple[int, int], list[Variable]] = defaultdict(list)
    for leaf in (each for field in fields for each in _leaves(field, -start)):
        if leaf.offset < 0 or leaf.end > type.size or isinstance(element, bits):
            return None
        by_place[leaf.offset % element.size, leaf.size] += leaf.variables
    members = [DraftField(*place, list(dict.fromkeys(variables))) for place, variables in sorted(by_place.items())]
    variables = [variable for member in members for variable in member.variables]
    if any(each.ends_row for each in variables) or not all(map(_are_of_one_kind, by_place.values())):
        return None
    if isinstance(element, Layout):
        is_apart = all(one.end <= other.offset for one, other in pairwise(members))
        fits = is_apart and members[-1].end <= element.size
        return DraftField(start, element.size, variables, length, members) if fits else None
    if list(by_place) == [(0, element.size)] and not isinstance(element, Array):
        return DraftField(start, element.size, variables, length)
    return None


def _are_of_one_kind(variables: Sequence[Variable]) -> bool:
    """Say whether one declaration can serve for all these, as the elements of an array need."""
    return len({(each.pointee, each.callee, each.values) for each in variables if each.read}) <= 1


def _overlaps(field: DraftField, span: range) -> bool:
    return field.offset < span.stop and span.start < field.end


def _leaves(field: DraftField, shift: int) -> Iterator[DraftField]:
    """Yield each number and pointer in a field, moved by some bytes."""
    for start in range(field.offset + shift, field.end + shift, field.size):
        if not field.members:
            yield DraftField(start, field.size, field.variables)
        for member in field.members:
            yield from _leaves(member, start)
