"""C's types, and where a compiler puts the members of a struct."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ..platforms.c_types import Target


@dataclass(frozen=True)
class CType:
    size: int
    alignment: int


@dataclass(frozen=True)
class Number(CType):
    kind: Literal["signed", "unsigned", "bool", "float"]

    def wrap(self, value: int) -> int:
        low = -(1 << 8 * self.size - 1) if self.kind == "signed" else 0
        return int(bool(value)) if self.kind == "bool" else (value - low) % (1 << 8 * self.size) + low


@dataclass(frozen=True)
class PointerTo(CType):
    target: Callable[[], CType | None]
    """None for void, a function, or a type that the header does not define."""


@dataclass(frozen=True)
class ArrayOf(CType):
    element: CType
    length: int


@dataclass(frozen=True)
class Member:
    name: str
    """Empty for padding bits, and for a struct or union whose own members stand in its place."""
    type: CType
    width: int | None = None
    """In bits, if it is a bit field."""
    packed: bool = False
    aligned: int = 0
    bit: int = 0
    """Where it starts."""


@dataclass(frozen=True)
class Record(CType):
    tag: str
    is_union: bool
    members: Sequence[Member]

    def find(self, name: str) -> Member | None:
        for member in self.members:
            if member.name == name:
                return member
            if not member.name and isinstance(member.type, Record) and (inner := member.type.find(name)):
                return replace(inner, bit=member.bit + inner.bit)
        return None


def _up(value: int, step: int) -> int:
    return -(-value // step) * step


def lay_out(
    target: Target, tag: str, is_union: bool, members: Sequence[Member], packed: bool, aligned: int, pack: int
) -> Record:
    """GCC's rules. `pack` is that of `#pragma pack`, or 0."""
    alignment = max(aligned, 1 if packed else min(target.least_struct, pack or target.least_struct))
    placed, end = [], 0
    for member in members:
        bit, width, loose = 0 if is_union else end, member.width, packed or member.packed
        own = max(member.aligned, 1 if loose else member.type.alignment)
        own = min(own, pack or own)
        if width is None:
            bit, width = _up(bit, 8 * own), 8 * member.type.size
        elif not target.bit_units:
            own = (1 if loose else member.aligned or 1) if width else 4
            bit = _up(bit, 8 * own) if member.aligned or not width else bit
        elif width == 0:
            bit = _up(bit, 8 * member.type.alignment)
            own = member.type.alignment if target.unnamed_bits_align else 1
        else:
            unit = 8 * member.type.alignment
            bit = _up(bit, 8 * min(member.aligned, pack or member.aligned) or 1)
            if not (loose or pack) and bit % unit + width > 8 * member.type.size:
                bit = _up(bit, unit)
            own = min(max(member.aligned, member.type.alignment), pack) if pack else own
            own = own if member.name or target.unnamed_bits_align else 1
        placed.append(replace(member, bit=bit))
        alignment, end = max(alignment, own), max(end, bit + width)
    return Record(_up(end, 8 * alignment) // 8, alignment, tag, is_union, placed)
