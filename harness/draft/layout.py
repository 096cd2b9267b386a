"""Turns the variables of a shape, which may overlap, into fields that do not: numbers, pointers and arrays."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import gcd
from typing import NamedTuple

from ..platforms.convention import round_up
from .model import Shape, Variable

ExtentFinder = Callable[[int], range | None]
"""Gives the offsets of the whole variable that an offset lies in, if a symbol tells them."""

_NUMBER_SIZES = (1, 2, 4, 8)
_LEAST_ELEMENTS = 3
_LONGEST_SPARSE_ARRAY = 0x400
_SPARSEST = 8
"""A longer stretch is an array only if at least one in this many of its elements was accessed."""


@dataclass(frozen=True)
class DraftField:
    """A field that is to be declared."""

    offset: int
    size: int
    """The size of one element."""
    variables: Sequence[Variable]
    """All that were seen within it."""
    length: int = 0
    """The number of elements, if it is an array."""
    members: Sequence[DraftField] = ()
    """The fields of one element, if it is an array of structs."""

    @property
    def end(self) -> int:
        """The offset of the byte after it."""
        return self.offset + self.size * max(1, self.length)


class _Stretch(NamedTuple):
    """Some bytes that an instruction goes over in equal steps."""

    start: int
    end: int
    stride: int

    def touches(self, variable: Variable) -> bool:
        """Return whether any byte of a variable lies within it."""
        return self.start < variable.end and variable.offset < self.end


def fields_of(shape: Shape, extent_at: ExtentFinder = lambda offset: None) -> list[DraftField]:
    """Return fields that cover every variable of a shape, in the order of their offsets."""
    rest = sorted(shape.variables.values(), key=lambda variable: (variable.offset, variable.size))
    arrays: list[DraftField] = []
    for stretch in _merged(_stretches(shape, extent_at)):
        if arrays:
            stretch = stretch._replace(start=max(stretch.start, arrays[-1].end))
        stretch = _grown_over(stretch, rest)
        inside = [variable for variable in rest if stretch.touches(variable)]
        rest = [variable for variable in rest if not stretch.touches(variable)]
        if inside:
            arrays.append(_array(stretch, inside))
    scalars = _scalars([(variable.offset, variable) for variable in rest])
    return sorted(arrays + scalars, key=lambda field: field.offset)


def _stretches(shape: Shape, extent_at: ExtentFinder) -> list[_Stretch]:
    stretches = []
    for origin, all_offsets in shape.offsets_by_origin.items():
        offsets_by_extent: dict[range | None, list[int]] = defaultdict(list)
        for offset in sorted(all_offsets):
            offsets_by_extent[extent_at(offset)].append(offset)
        for extent, offsets in offsets_by_extent.items():
            start, last = offsets[0], offsets[-1]
            stride = gcd(*(offset - start for offset in offsets))
            is_dense = last - start <= max(_LONGEST_SPARSE_ARRAY, _SPARSEST * stride * len(offsets))
            if len(offsets) < _LEAST_ELEMENTS or not (extent or is_dense):
                continue
            if extent and start - extent.start < stride:  # it is a member of the first element
                start = extent.start
            stretches.append(_Stretch(start, last + origin.size, stride))
    return sorted(stretches)


def _merged(stretches: Iterable[_Stretch]) -> list[_Stretch]:
    """Join the stretches that overlap, and make each a whole number of strides long."""
    merged: list[_Stretch] = []
    for start, end, stride in stretches:
        if merged and start < merged[-1].end:
            earlier = merged.pop()
            start = earlier.start
            end = max(end, earlier.end)
            stride = gcd(stride, earlier.stride)
        merged.append(_Stretch(start, start + round_up(end - start, stride), stride))
    return merged


def _grown_over(stretch: _Stretch, variables: Sequence[Variable]) -> _Stretch:
    """Return a stretch that is long enough for no variable to lie across either of its ends."""
    while True:
        touched = [variable for variable in variables if stretch.touches(variable)]
        start = min([stretch.start, *(variable.offset for variable in touched)])
        end = max([stretch.end, *(variable.end for variable in touched)])
        if (start, end) == (stretch.start, stretch.end):
            return stretch
        stretch = _Stretch(start, end, stretch.stride)


def _array(stretch: _Stretch, variables: Sequence[Variable]) -> DraftField:
    start, end, stride = stretch
    members = _scalars([((variable.offset - start) % stride, variable) for variable in variables])
    is_regular = members[-1].end <= stride and (end - start) % stride == 0
    member_sizes = {member.size for member in members}
    fills_element = sum(member.end - member.offset for member in members) == stride
    is_unrolled_loop = fills_element and len(member_sizes) == 1 and all(each.is_number for each in variables)
    if is_unrolled_loop or not is_regular:
        size = gcd(max(_NUMBER_SIZES), stride, end - start, *member_sizes)
        numbers = [replace(variable, pointee=None, callee=None) for variable in variables]
        return DraftField(start, size, numbers, (end - start) // size)
    is_struct = len(members) > 1 or members[0].size != stride
    return DraftField(start, stride, variables, (end - start) // stride, members if is_struct else ())


def _scalars(placed: Sequence[tuple[int, Variable]]) -> list[DraftField]:
    """Make fields of variables at these offsets. Where they overlap, a pointer wins, and otherwise the narrowest."""
    pointer_bytes = {offset + n for offset, variable in placed if variable.pointee for n in range(variable.size)}
    variables_by_byte: dict[int, list[Variable]] = defaultdict(list)
    cuts = set()
    for offset, variable in placed:
        for cut in (offset, offset + variable.size):
            if variable.pointee or not {cut - 1, cut} <= pointer_bytes:
                cuts.add(cut)
        for byte in range(offset, offset + variable.size):
            variables_by_byte[byte].append(variable)
    fields = []
    for start, end in pairwise(sorted(cuts)):
        if start not in variables_by_byte:
            continue
        if end - start in _NUMBER_SIZES:
            fields.append(DraftField(start, end - start, variables_by_byte[start]))
        else:
            size = gcd(end - start, 4)
            fields.append(DraftField(start, size, variables_by_byte[start], (end - start) // size))
    return fields
