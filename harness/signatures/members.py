"""Finds the member of a C type that lies at an offset, so that a report can say `unit->hp`."""

from __future__ import annotations

from typing import NamedTuple

from ..header.model import CArray, CType, Member, Record


class Part(NamedTuple):
    """A number or a pointer within a larger type."""

    path: str
    """What follows the name of the whole in C, such as `.units[2].hp`. It is empty for the whole itself."""
    offset: int
    type: CType
    is_certain: bool = True
    """It is False within a union and for a bit field, where the bytes need not hold a value of this type."""


def part_at(type: CType, offset: int) -> Part | None:
    """Return the number or pointer that holds the byte at `offset`, or None for padding and for a byte outside."""
    if isinstance(type, CArray):
        return _element_at(type, offset)
    if isinstance(type, Record):
        return _member_at(type, offset)
    if 0 <= offset < type.size:
        return Part("", 0, type)
    return None


def _element_at(array: CArray, offset: int) -> Part | None:
    if offset < 0 or not array.element.size or (array.length and offset >= array.size):
        return None
    index, within = divmod(offset, array.element.size)
    inner = part_at(array.element, within)
    if inner is None:
        return None
    return inner._replace(path=f"[{index}]{inner.path}", offset=offset - within + inner.offset)


def _member_at(record: Record, offset: int) -> Part | None:
    for member in record.members:
        start = member.start_bit // 8
        if member.width is not None:
            if member.name and offset in bytes_of_bit_field(member):
                return Part(f".{member.name}", start, member.type, is_certain=False)
            continue
        inner = part_at(member.type, offset - start)
        if inner is not None:
            name = f".{member.name}" if member.name else ""
            return Part(name + inner.path, start + inner.offset, inner.type, inner.is_certain and not record.is_union)
    return None


def bytes_of_bit_field(member: Member) -> range:
    """Return the offsets, within its struct, of the bytes that a bit field has bits in."""
    return range(member.start_bit // 8, (member.start_bit + (member.width or 0) + 7) // 8)
