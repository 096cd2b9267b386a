"""Makes Struct classes and field types of C's types."""

from __future__ import annotations

import types
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..support.errors import InputError
from ..world import scalars
from ..world.fields import Field
from ..world.fixed_array import Array
from ..world.pointers import Pointer
from ..world.ranges import ZERO, ints
from ..world.structs import Struct
from ..world.types import Type
from . import fields
from .model import CArray, CType, Member, Record
from .scope import Scope

Ranges = Mapping[str, object]
"""The ranges that a user gives to the members of one struct, by field name."""

_USUAL_RANGES = {"any": None, "zero or one": ints(0, 1), "null": ZERO}


class ClassMaker:
    """Makes the classes that one call of a Header's method needs. Within that call, each C type has one class.

    `own_classes` come from earlier calls. They stand for their C types wherever those occur.
    """

    def __init__(self, scope: Scope, own_classes: Sequence[type[Struct]]) -> None:
        if not all(hasattr(cls, "_record") for cls in own_classes):
            raise InputError("after a Header's name come classes that a Header has made; ranges go by keyword")
        self._target = scope.target
        self._tags_by_typedef = scope.typedefs_of_tags()
        self._classes_by_tag = {cls._record: cls for cls in own_classes}  # type: ignore[attr-defined]

    def struct(self, record: Record, name: str, ranges: Ranges) -> type[Struct]:
        """Make the class that stands for a record from now on. `name` serves if the record has none of its own."""
        cls = self._new_class(record, name, ranges)
        self._classes_by_tag[record.tag] = cls
        return cls

    def field_type(self, type: CType, name: str, ranges: Ranges | None = None) -> Type[Any]:
        """Return the field type of a C type. `ranges` are for the struct that it is, holds or points at."""
        type = fields.as_words(type)
        if isinstance(type, Record):
            if ranges:
                return self._new_class(type, name, ranges)._layout
            return (self._classes_by_tag.get(type.tag) or self.struct(type, name, {}))._layout
        if isinstance(type, CArray):
            return Array(self.field_type(type.element, name, ranges), type.length)
        if pointee := fields.pointee(type):
            if ranges:
                return Pointer(self.field_type(pointee, name, ranges), type.size)
            # The target is not made yet, since it may hold this very pointer.
            return Pointer(lambda: self.field_type(pointee, name), type.size)
        if ranges:
            raise InputError(f"{name} is no struct, so it takes one range")
        number: Type[Any] = getattr(scalars, fields.number_type_name(type, self._target))
        return number

    def _new_class(self, record: Record, name: str, ranges: Ranges) -> type[Struct]:
        name = fields.class_name(record, self._tags_by_typedef, name)
        body: dict[str, object] = {"_record": record.tag}
        for field_name, member in fields.fields_of(record, name, ranges).items():
            body[field_name] = self._field(member, f"{name}_{field_name}", ranges.get(field_name))
        return types.new_class(name, (Struct,), {"size": record.size}, lambda namespace: namespace.update(body))

    def _field(self, member: Member, name: str, values: object) -> Field:
        """`values` is what the user gave for the member: a range, a dictionary of ranges, a `given(...)` or None."""
        offset, first_bit = divmod(member.start_bit, 8)
        if values is None:
            values = _USUAL_RANGES[fields.usual_range(member)]
        if member.width:
            return Field(offset, scalars.bits(first_bit, member.width, signed=fields.is_signed(member.type)), values)
        if isinstance(values, Field):
            size = values.type.bound(self._target.platform).size
            if size != member.type.size:
                raise InputError(f"{member.name} has {member.type.size} bytes, and {values.type} {size}")
            return replace(values, where=offset)
        if isinstance(values, Mapping):
            return Field(offset, self.field_type(member.type, name, values), None)
        return Field(offset, self.field_type(member.type, name), values)
