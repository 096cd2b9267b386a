"""Where a compiler puts the members of a struct or union."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..platforms.c_types import CDialect
from .model import Member, Record

_EMPTY_FIELD_ALIGNMENT = 4
"""What a bit field of no bits aligns to, in a dialect whose bit fields ignore their types."""


@dataclass(frozen=True)
class Packing:
    """What a header asks of one struct or union as a whole."""

    packed: bool
    """Whether it has the attribute `packed`."""
    aligned: int
    """The alignment that the attribute `aligned` asks for, or 0."""
    pragma: int
    """The limit that `#pragma pack` has set, or 0."""

    def limit(self, alignment: int) -> int:
        """Return an alignment, lowered to what `#pragma pack` allows."""
        return min(alignment, self.pragma) if self.pragma else alignment


def lay_out(dialect: CDialect, tag: str, is_union: bool, members: Sequence[Member], packing: Packing) -> Record:
    """Give each member its place, and the whole its size and alignment."""
    if dialect.bit_fields_take_units:
        return _lay_out_in_units(tag, is_union, members, packing)
    least_alignment = 1 if packing.packed else packing.limit(dialect.least_struct_alignment)
    alignment = max(packing.aligned, least_alignment)
    placed = []
    end_bit = 0
    for member in members:
        start_bit, member_alignment = _place(dialect, member, packing, free_bit=0 if is_union else end_bit)
        placed.append(replace(member, start_bit=start_bit))
        width = 8 * member.type.size if member.width is None else member.width
        end_bit = max(end_bit, start_bit + width)
        alignment = max(alignment, member_alignment)
    return Record(_align_bit(end_bit, alignment) // 8, alignment, tag, is_union, placed)


def _lay_out_in_units(tag: str, is_union: bool, members: Sequence[Member], packing: Packing) -> Record:
    """Lay members out as MSVC does. A run of bit fields lies in a *unit*, which is placed like any other member."""
    alignment = max(packing.aligned, 1)
    placed = []
    end_bit = 0
    unit_size = free_bits = 0  # They describe the unit that the last member is in, if that is a bit field.
    for member in members:
        size, width = member.type.size, member.width
        if width and not is_union and size == unit_size and width <= free_bits:
            placed.append(replace(member, start_bit=end_bit - free_bits))
            free_bits -= width
            continue
        if width == 0 and not unit_size:  # It only ends a unit, and there is none.
            continue
        member_alignment = _ordinary_alignment(member, packing)
        start_bit = 0 if is_union else _align_bit(end_bit, member_alignment)
        placed.append(replace(member, start_bit=start_bit))
        end_bit = max(end_bit, start_bit + (8 * size if width != 0 or is_union else 0))
        if width is None or not is_union:
            alignment = max(alignment, member_alignment)
        unit_size, free_bits = (size, 8 * size - width) if width else (0, 0)
    return Record(_align_bit(end_bit, alignment) // 8, alignment, tag, is_union, placed)


def _align_bit(bit: int, alignment: int) -> int:
    """Round a number of bits up to a multiple of `alignment` bytes."""
    return bit + -bit % (8 * alignment)


def _place(dialect: CDialect, member: Member, packing: Packing, free_bit: int) -> tuple[int, int]:
    """Return the bit at which a member starts, and the alignment that it demands of its struct."""
    if member.width is None:
        alignment = _ordinary_alignment(member, packing)
        return _align_bit(free_bit, alignment), alignment
    if not dialect.bit_fields_keep_to_units:
        return _place_ignoring_type(member, packing, free_bit)
    start_bit, alignment = _place_within_unit(member, member.width, packing, free_bit)
    if not member.name and not dialect.unnamed_bit_fields_align:
        alignment = 1
    return start_bit, alignment


def _ordinary_alignment(member: Member, packing: Packing) -> int:
    natural = 1 if packing.packed or member.packed else member.type.alignment
    return packing.limit(max(member.aligned, natural))


def _place_ignoring_type(member: Member, packing: Packing, free_bit: int) -> tuple[int, int]:
    """Place a bit field right after the last one, whatever its type."""
    if member.width == 0:
        return _align_bit(free_bit, _EMPTY_FIELD_ALIGNMENT), _EMPTY_FIELD_ALIGNMENT
    if not member.aligned:
        return free_bit, 1
    alignment = 1 if packing.packed or member.packed else member.aligned
    return _align_bit(free_bit, alignment), alignment


def _place_within_unit(member: Member, width: int, packing: Packing, free_bit: int) -> tuple[int, int]:
    """Place a bit field so that it crosses no boundary between two values of its type, unless it is packed."""
    unit = member.type.alignment
    if width == 0:
        return _align_bit(free_bit, unit), unit
    start_bit = free_bit
    if member.aligned:
        start_bit = _align_bit(start_bit, packing.limit(member.aligned))
    if packing.pragma:
        return start_bit, packing.limit(max(member.aligned, unit))
    would_cross = start_bit % (8 * unit) + width > 8 * member.type.size
    if would_cross and not (packing.packed or member.packed):
        start_bit = _align_bit(start_bit, unit)
    return start_bit, _ordinary_alignment(member, packing)
