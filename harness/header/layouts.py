"""C's types as the layouts that worlds are made of."""

from __future__ import annotations

import keyword
import types
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from ..platforms.c_types import Target
from ..support.errors import InputError
from ..world.arrays import Array
from ..world.pointers import Pointer
from ..world.ranges import ZERO, ints
from ..world.scalars import Int, bits, ee32, f32, f64, u32
from ..world.structs import Field, Struct
from ..world.types import Type
from .model import ArrayOf, CType, Member, Number, PointerTo, Record
from .statements import UNNAMED

Ranges = Mapping[str, object]


def _field_name(name: str) -> str:
    taken = keyword.iskeyword(name) or hasattr(Struct, name) or name in ("_fields", "_layout", "_record")
    return name + "_" * taken


def _members(record: Record, ranges: Ranges, start: int = 0) -> Iterator[Member]:
    """A field can be compared only if no other shares its bytes, so a union is one of its members: the
    one that is given a range, or else the first of the largest."""
    members = [m for m in record.members if m.type.size and (m.name or m.width is None)]
    if record.is_union and members:
        chosen = [m for m in members if any(name in ranges for name in _names([m]))]
        if len(chosen) > 1:
            both = [name for member in chosen for name in _names([member]) if name in ranges]
            raise InputError(f"{both[0]} and {both[-1]} share a union: give a range to one of them")
        members = chosen or [max(members, key=lambda m: m.width or 8 * m.type.size)]
    for member in members:
        if not member.name and isinstance(member.type, Record):
            yield from _members(member.type, ranges, start + member.bit)
        else:
            yield replace(member, bit=start + member.bit)


def _names(members: Sequence[Member]) -> Iterator[str]:
    for member in members:
        if member.name:
            yield _field_name(member.name)
        elif isinstance(member.type, Record):
            yield from _names(member.type.members)


class Layouts:
    """The classes of one request. `own` are the user's, which stand for their C types wherever those occur."""

    def __init__(self, target: Target, aliases: Mapping[str, str], own: Sequence[type[Struct]]) -> None:
        self._target, self._aliases = target, aliases
        if not all(hasattr(cls, "_record") for cls in own):
            raise InputError("after a Header's name come classes that a Header has made; ranges go by keyword")
        self._classes = {cls._record: cls for cls in own}  # type: ignore[attr-defined]

    def struct(self, record: Record, ranges: Ranges, name: str, everywhere: bool = True) -> type[Struct]:
        name = self._aliases.get(record.tag, name) if record.tag.startswith(UNNAMED) else record.tag
        known = list(_names(record.members))
        for unknown in ranges.keys() - known:
            near = get_close_matches(unknown, known, 1)
            raise InputError(f"{name} has no member {unknown}" + (f": did you mean {near[0]}?" if near else ""))
        namespace: dict[str, object] = {"_record": record.tag}
        for member in _members(record, ranges):
            field = _field_name(member.name)
            namespace[field] = self._field(member, ranges.get(field), f"{name}_{field}")
        cls = types.new_class(name, (Struct,), {"size": record.size}, lambda body: body.update(namespace))
        if everywhere:
            self._classes[record.tag] = cls
        return cls

    def _field(self, member: Member, values: object, name: str) -> Field:
        offset, first = divmod(member.bit, 8)
        if member.width:
            assert isinstance(member.type, Number)
            return Field(offset, bits(first, member.width, signed=member.type.kind == "signed"), values)
        if isinstance(values, Field):
            if values.type.size != member.type.size:
                raise InputError(f"{member.name} has {member.type.size} bytes, and {values.type} {values.type.size}")
            return replace(values, where=offset)
        if isinstance(values, Mapping):
            return Field(offset, self.type(member.type, name, values), None)
        return Field(offset, self.type(member.type, name), _usual(member.type) if values is None else values)

    def type(self, type: CType, name: str, ranges: Ranges | None = None) -> Type[Any]:
        """`ranges` are for the struct that it is, holds or points at."""
        if isinstance(type, Record):
            if ranges:
                return self.struct(type, ranges, name, everywhere=False)._layout
            return (self._classes.get(type.tag) or self.struct(type, {}, name))._layout
        if isinstance(type, ArrayOf):
            return Array(self.type(type.element, name, ranges), type.length)
        if isinstance(type, PointerTo) and (target := type.target()) and target.size:
            return Pointer(self.type(target, name, ranges) if ranges else lambda: self.type(target, name), type.size)
        if ranges:
            raise InputError(f"{name} is no struct, so it takes one range")
        if type.size > 8:
            return u32[type.size // 4]
        if isinstance(type, Number) and type.kind == "float":
            return f64 if type.size == 8 else ee32 if self._target.ee_floats else f32
        return Int(type.size, isinstance(type, Number) and type.kind == "signed")


def _usual(type: CType) -> object:
    """Pointers are null until a case says otherwise: a game's types reach most of the game."""
    while isinstance(type, ArrayOf):
        type = type.element
    if isinstance(type, Number) and type.kind == "bool":
        return ints(0, 1)
    return ZERO if isinstance(type, PointerTo) else None
