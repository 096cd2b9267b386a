"""Turns the variables of a shape, which may overlap, into fields that do not: numbers, pointers and arrays."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import pairwise
from math import gcd
from typing import NamedTuple

from ..platforms.convention import round_up
from .model import Block, Shape, Variable

ExtentFinder = Callable[[int], range | None]
"""Gives the offsets of the whole variable that an offset lies in, if a symbol tells them."""

_NUMBER_SIZES = (1, 2, 4, 8)
_LEAST_ELEMENTS = 3
_LONGEST_SPARSE_ARRAY = 0x400
_MOST_ELEMENTS = 0x8000
_SPARSEST = 8
"""A longer stretch that no index leads into is an array only if one in this many of its elements was accessed."""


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
            arrays.append(_without_gaps(_array(stretch, inside), shape.blocks))
    scalars = _scalars([(variable.offset, variable) for variable in rest])
    fields = sorted(arrays + scalars, key=lambda field: field.offset)
    return sorted([*fields, *_rest_of_blocks(shape.blocks, fields)], key=lambda field: field.offset)


def _without_gaps(array: DraftField, blocks: Set[Block]) -> DraftField:
    """Declare all the bytes of an array's structs, if a block takes in any of them."""
    touching = [each for each in blocks if each.start < array.end and array.offset < each.end]
    if not (touching and array.members):
        return array
    whole = {Block(0, array.size, gcd(each.unit, array.offset), each.is_store) for each in touching}
    members = [*array.members, *_rest_of_blocks(whole, array.members)]
    return replace(array, members=sorted(members, key=lambda field: field.offset))


def _rest_of_blocks(blocks: Set[Block], fields: Sequence[DraftField]) -> Iterator[DraftField]:
    """Yield a row of numbers for each part of some blocks that the other fields leave out."""
    reach = max((block.end for block in blocks), default=0)
    end = 0
    for block in sorted(blocks, key=lambda each: (each.start, -each.end)):
        start, end = max(block.start, end), max(block.end, end)
        for field in (*fields, DraftField(reach, 1, ())):
            stop = min(field.offset, end)
            if start < stop:
                size = gcd(block.unit, start, stop)
                touching = [each for each in blocks if each.start < stop and start < each.end]
                variables = [Variable(start, size, read=not each.is_store, written=each.is_store) for each in touching]
                yield DraftField(start, size, variables, (stop - start) // size if stop - start > size else 0)
            start = max(start, field.end)


def _stretches(shape: Shape, extent_at: ExtentFinder) -> list[_Stretch]:
    stretches = []
    ends = {variable.offset for variable in shape.variables.values() if variable.ends_row}
    for origin, all_offsets in shape.offsets_by_origin.items():
        offsets_by_extent: dict[range | None, list[int]] = defaultdict(list)
        for offset in sorted(all_offsets - ends):
            offsets_by_extent[extent_at(offset)].append(offset)
        for extent, offsets in offsets_by_extent.items():
            start, last = offsets[0], offsets[-1]
            stride = gcd(*(offset - start for offset in offsets))
            is_dense = last - start <= max(_LONGEST_SPARSE_ARRAY, _SPARSEST * stride * len(offsets))
            is_dense |= origin in shape.indexed and last - start <= stride * _MOST_ELEMENTS
            if len(offsets) < _LEAST_ELEMENTS or not (extent or is_dense):
                continue
            if (stride > origin.size or last + stride in ends) and _is_peeled(shape, start, stride, origin.size):
                start -= stride
            if extent and start - extent.start < stride:  # it is a member of the first element
                start = extent.start
            stretches.append(_Stretch(start, last + origin.size, stride))
    return sorted(stretches)


def _is_peeled(shape: Shape, start: int, stride: int, size: int) -> bool:
    """Say whether a like member lies one element before a stretch, as when a loop's first turn has its own code."""
    first, before = shape.variables.get((start, size)), shape.variables.get((start - stride, size))
    if first is None or before is None:
        return False
    return all(
        getattr(first, name) == getattr(before, name) for name in ("read", "written", "values", "pointee", "callee")
    )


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
    is_unrolled_loop = fills_element and len(member_sizes) == 1 and _are_alike(variables)
    if is_unrolled_loop or not is_regular:
        size = gcd(max(_NUMBER_SIZES), stride, end - start, *member_sizes)
        numbers = [replace(variable, pointee=None, callee=None) for variable in variables]
        return DraftField(start, size, numbers, (end - start) // size)
    is_struct = len(members) > 1 or members[0].size != stride
    return DraftField(start, stride, variables, (end - start) // stride, members if is_struct else ())


def _are_alike(variables: Sequence[Variable]) -> bool:
    """Say whether these are all numbers, and those that are read all have one range."""
    return all(each.is_number for each in variables) and len({each.values for each in variables if each.read}) <= 1


def _scalars(placed: Sequence[tuple[int, Variable]]) -> list[DraftField]:
    """Make fields of variables at these offsets. Where they overlap, one with a range wins, or the narrowest."""
    rigid_bytes = {offset + n for offset, variable in placed if not variable.is_free for n in range(variable.size)}
    variables_by_byte: dict[int, list[Variable]] = defaultdict(list)
    cuts = set()
    for offset, variable in placed:
        for cut in (offset, offset + variable.size):
            if not variable.is_free or not {cut - 1, cut} <= rigid_bytes:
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
