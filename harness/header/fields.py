"""Decides which fields a C struct has in Twinrun, and of which types.

`classes` makes Struct classes of these decisions, and `module` writes them as source. So the two always agree.
"""

from __future__ import annotations

import keyword
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Literal

from ..support.errors import InputError
from ..world.structs import Struct
from ..world.types import LARGEST
from .model import CArray, CNumber, CPointer, CType, Member, Record
from .splitter import UNNAMED
from .target import Target

_SET_ON_EACH_CLASS = ("_fields", "_layout", "_record")
_WIDEST_NUMBER = 8
_WORD_SIZE = 4


def field_name(member_name: str) -> str:
    """Return the name of a member's field. One that Python or Struct has taken gets an underscore."""
    if keyword.iskeyword(member_name) or hasattr(Struct, member_name) or member_name in _SET_ON_EACH_CLASS:
        return member_name + "_"
    return member_name


def class_name(record: Record, tags_by_typedef: Mapping[str, str], otherwise: str) -> str:
    """Return the name of a record's class: its tag, or else its first typedef, or else `otherwise`."""
    if not record.tag.startswith(UNNAMED):
        return record.tag
    return next((name for name, tag in tags_by_typedef.items() if tag == record.tag), otherwise)


def all_field_names(record: Record) -> list[str]:
    """Return the name of every field that a record can have, whichever members of its unions are chosen."""
    return [name for member in record.members for name in _names_within(member)]


def fields_of(record: Record, record_name: str, chosen: Collection[str]) -> dict[str, Member]:
    """Return the members that become fields, by field name, each placed from the start of the record.

    A field can be compared only if no other shares its bytes, so a union gives just one of its members. That is the
    one that is named in `chosen`, or else the first of the largest.
    """
    known = all_field_names(record)
    for name in chosen:
        if name not in known:
            close = get_close_matches(name, known, 1)
            advice = f": did you mean {close[0]}?" if close else ""
            raise InputError(f"{record_name} has no member {name}{advice}")
    fields: dict[str, Member] = {}
    for member in _flattened(record, chosen, start_bit=0):
        name = field_name(member.name)
        while name in fields:  # as when there are both `from` and `from_`
            name += "_"
        fields[name] = member
    return fields


def _names_within(member: Member) -> list[str]:
    if member.name:
        return [field_name(member.name)]
    return all_field_names(member.type) if isinstance(member.type, Record) else []


def _flattened(record: Record, chosen: Collection[str], start_bit: int) -> Iterator[Member]:
    """Yield the members that hold a value, with those of anonymous structs and unions in their places."""
    members = [member for member in record.members if member.type.size and (member.name or member.width is None)]
    if record.is_union and members:
        members = [_member_of_union(members, chosen)]
    for member in members:
        if not member.name and isinstance(member.type, Record):
            yield from _flattened(member.type, chosen, start_bit + member.start_bit)
        else:
            yield replace(member, start_bit=start_bit + member.start_bit)


def _member_of_union(members: list[Member], chosen: Collection[str]) -> Member:
    wanted = [member for member in members if any(name in chosen for name in _names_within(member))]
    if len(wanted) > 1:
        names = [name for member in wanted for name in _names_within(member) if name in chosen]
        raise InputError(f"{names[0]} and {names[-1]} share a union: choose one of them")
    if wanted:
        return wanted[0]
    return max(members, key=lambda member: member.width or 8 * member.type.size)


def pointee(type: CType) -> CType | None:
    """Return what a type points at, if it is a pointer that can be followed. Any other pointer is a plain number."""
    target = type.pointee() if isinstance(type, CPointer) else None
    return target if target and 0 < target.size <= LARGEST else None


def as_words(type: CType) -> CType:
    """Return a number that is too wide for any field type as an array of words, and any other type unchanged."""
    if isinstance(type, CNumber) and type.size > _WIDEST_NUMBER:
        word = CNumber(_WORD_SIZE, _WORD_SIZE, "unsigned")
        return CArray(type.size, type.alignment, word, type.size // _WORD_SIZE)
    return type


def number_type_name(type: CType, target: Target) -> str:
    """Return the name, in `harness`, of the field type of a number or of a pointer that cannot be followed."""
    if isinstance(type, CNumber) and type.kind == "float":
        return target.dialect.double_type if type.size == 8 else target.dialect.float_type
    return f"{'s' if is_signed(type) else 'u'}{8 * type.size}"


def is_signed(type: CType) -> bool:
    """Return whether a type is a signed integer."""
    return isinstance(type, CNumber) and type.kind == "signed"


def innermost(type: CType) -> CType:
    """Return what an array holds, however many dimensions it has. Any other type gives itself."""
    while isinstance(type, CArray):
        type = type.element
    return type


def usual_range(member: Member) -> Literal["any", "zero or one", "null"]:
    """Return the values that a member takes if it is given no range.

    Pointers are null until a case says otherwise, because a game's types lead to most of the game.
    """
    type = innermost(member.type)
    if isinstance(type, CPointer):
        return "null"
    if isinstance(type, CNumber) and type.kind == "bool" and member.width != 1:
        return "zero or one"
    return "any"
