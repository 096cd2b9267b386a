"""Gives one type to the objects that may be one and the same.

`twinrun diff` tries one object for two pointers only if they have one type. So wherever that could matter, the shapes
of two pointers are merged, if their fields allow it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import combinations, product

from .model import Shape, Variable


def would_clash(one: Shape, other: Shape) -> bool:
    """Return whether it would matter if two objects were one: a field of one is written where the other has one."""
    pairs = product(_accessed(one), _accessed(other))
    return any((a.written or b.written) and a.overlaps(b) for a, b in pairs)


def _accessed(shape: Shape) -> list[Variable]:
    blocks = [Variable(each.start, each.end - each.start, written=each.is_store) for each in shape.blocks]
    return [*shape.variables.values(), *blocks]


def shapes_reached(variables: Iterable[Variable]) -> list[Shape]:
    """Return every shape that these variables lead to, the nearest first."""
    shapes = list(dict.fromkeys(variable.pointee for variable in variables if variable.pointee))
    for shape in shapes:  # the list grows meanwhile
        for variable in shape.variables.values():
            if variable.pointee and variable.pointee not in shapes:
                shapes.append(variable.pointee)
    return shapes


def merge_shapes(roots: list[Variable], is_float: Callable[[Variable], bool]) -> dict[Shape, Shape]:
    """Merge each two shapes that `roots` lead to, if they would clash and agree. Return where each went."""
    survivors: dict[Shape, Shape] = {}
    while True:
        shapes = shapes_reached(roots)
        pairs = (pair for pair in combinations(shapes, 2) if would_clash(*pair) and _can_merge(*pair, is_float))
        pair = next(pairs, None)
        if pair is None:
            return survivors
        survivor, absorbed = pair
        survivors = {old: survivor if new is absorbed else new for old, new in survivors.items()} | {absorbed: survivor}
        _absorb(survivor, absorbed)
        for variable in [*roots, *(each for shape in shapes for each in shape.variables.values())]:
            if variable.pointee is absorbed:
                variable.pointee = survivor


def _can_merge(one: Shape, other: Shape, is_float: Callable[[Variable], bool]) -> bool:
    if one.is_text or other.is_text:
        return False
    # A shape that points at itself needs null pointers to end, which the routine may not allow for.
    if one in shapes_reached(other.variables.values()) or other in shapes_reached(one.variables.values()):
        return False

    def type_of(variable: Variable) -> object:
        return (
            variable.offset,
            variable.size,
            variable.pointee,
            variable.callee,
            variable.offset_target,
            variable.ends_row,
            is_float(variable),
        )

    pairs = product(one.variables.values(), other.variables.values())
    return all(type_of(a) == type_of(b) for a, b in pairs if a.overlaps(b))


def _absorb(survivor: Shape, absorbed: Shape) -> None:
    for origin, offsets in absorbed.offsets_by_origin.items():
        survivor.offsets_by_origin[origin] |= offsets
    survivor.indexed |= absorbed.indexed
    survivor.blocks |= absorbed.blocks
    for place, other in absorbed.variables.items():
        variable = survivor.variables.setdefault(place, other)
        variable.read |= other.read
        variable.written |= other.written
        variable.sites |= other.sites
        variable.orders |= other.orders
        variable.hints |= other.hints
        variable.limit(other.values)
        variable.is_nonzero |= other.is_nonzero
        variable.is_rng_state |= other.is_rng_state
