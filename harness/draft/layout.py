"""Turning the accesses of a shape into fields that do not overlap: numbers, pointers and arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import gcd

from .model import Shape, Slot

_LONGEST_SPARSE = 0x400


@dataclass(frozen=True)
class Field:
    offset: int
    size: int
    """Of one element."""
    slots: Sequence[Slot]
    """All that were seen in it."""
    length: int = 0
    """For an array."""
    members: Sequence[Field] = ()
    """For an array of structs."""

    @property
    def end(self) -> int:
        return self.offset + self.size * max(1, self.length)


def _scalars(placed: Sequence[tuple[int, Slot]]) -> list[Field]:
    """Where accesses of several widths overlap, a pointer wins, and otherwise the narrowest."""
    covering: dict[int, list[Slot]] = {}
    cuts = set[int]()
    pointers = {offset + n for offset, slot in placed if slot.target for n in range(slot.size)}
    for offset, slot in placed:
        cuts.update(cut for cut in (offset, offset + slot.size) if slot.target or not {cut, cut - 1} <= pointers)
        for byte in range(offset, offset + slot.size):
            covering.setdefault(byte, []).append(slot)
    fields = []
    for start, end in pairwise(sorted(cuts)):
        if start in covering:
            size = end - start if end - start in (1, 2, 4, 8) else gcd(end - start, 4)
            fields.append(Field(start, size, covering[start], (end - start) // size * (size < end - start)))
    return fields


def _runs(shape: Shape, owner: Callable[[int], range | None]) -> list[tuple[int, int, int]]:
    """The start, end and stride of each stretch that one instruction goes over."""
    runs = []
    for (_, _, size), offsets in shape.by_site.items():
        groups: dict[range | None, list[int]] = {}
        for offset in sorted(offsets):
            groups.setdefault(owner(offset), []).append(offset)
        for whole, group in groups.items():
            start, span, stride = group[0], group[-1] - group[0], gcd(*(each - group[0] for each in group))
            if len(group) > 2 and (whole or span <= _LONGEST_SPARSE or span <= 8 * stride * len(group)):
                first = whole.start if whole and start - whole.start < stride else start
                runs.append((first, start + span + size, stride))
    return sorted(runs)


def fields(shape: Shape, owner: Callable[[int], range | None] = lambda offset: None) -> list[Field]:
    """`owner` gives the extent of the variable that an offset is in, if that is known."""
    merged: list[list[int]] = []
    for start, end, stride in _runs(shape, owner):
        if not merged or start >= merged[-1][1]:
            merged.append([start, end, stride])
        first, last, common = merged[-1]
        common = gcd(common, stride)
        merged[-1][1:] = first + -(-(max(last, end) - first) // common) * common, common
    rest, arrays = sorted(shape.slots.values(), key=lambda slot: (slot.offset, slot.size)), list[Field]()
    for start, end, stride in merged:
        inside = [slot for slot in rest if start < slot.offset + slot.size and slot.offset < end]
        if not inside:
            continue
        rest = [slot for slot in rest if not (start < slot.offset + slot.size and slot.offset < end)]
        start, end = min(start, inside[0].offset), max(end, *(slot.offset + slot.size for slot in inside))
        start = max(start, arrays[-1].end) if arrays else start
        placed = [((slot.offset - start) % stride, slot) for slot in inside]
        members = _scalars(placed)
        tiled = sum(each.end - each.offset for each in members) == stride and len({m.size for m in members}) == 1
        if members[-1].end > stride or (end - start) % stride or (tiled and not any(s.target for s in inside)):
            size = gcd(8, stride, end - start, *(each.size for each in members))
            arrays.append(Field(start, size, [replace(s, target=None) for s in inside], (end - start) // size))
        else:
            alone = len(members) == 1 and members[0].size == stride
            arrays.append(Field(start, stride, inside, (end - start) // stride, () if alone else members))
    return sorted([*arrays, *_scalars([(slot.offset, slot) for slot in rest])], key=lambda field: field.offset)
