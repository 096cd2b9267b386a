"""Finds the fields that a side's stores have touched."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...symbolic import Number, Path, join_bytes, same, value_of
from ..arrays import flags
from ..fixed_array import Array
from ..pointers import Pointer
from ..scalars import bits
from ..types import Part, Scalar, Type
from .layers import RunLayer
from .sources import declared_bits
from .values import word_in


@dataclass(frozen=True)
class Change:
    """A store to one leaf. Its numbers are an integer's value, a float's bits, an address, or else the bytes joined."""

    type: Type[Any]
    address: int
    """Where the leaf is, or 0 if it is not in the game's memory."""
    after: Number
    before: Callable[[], Number]
    """Returns what the leaf held at the checkpoint. Like any read, that may put decisions on the current path."""


def leaf_word(type: Type[Any], pieces: Sequence[Number]) -> Number:
    """Return the number that stands for a leaf in a `Change`."""
    if isinstance(type, Scalar | bits):
        return word_in(type, pieces)
    if isinstance(type, Pointer):
        return word_in(type.word, pieces)
    return join_bytes(pieces, "little")


def touched_leaves(path: str, type: Type[Any], start: int, offsets: Sequence[int]) -> Iterator[Part]:
    """Yield the leaves of an object at `start` that have bits in any of these bytes, which are in order."""
    if isinstance(type, flags):
        parts = [part for offset in offsets for part in type.parts[8 * (offset - start) : 8 * (offset - start + 1)]]
    elif isinstance(type, Array):
        parts = [part for part in dict.fromkeys(type.part_at(offset - start) for offset in offsets) if part]
    elif type.parts:
        parts = list(type.parts)
    else:
        if any(declared_bits(type)[offset - start] for offset in offsets):
            yield path, start, type
        return
    for step, offset, part in parts:
        first = start + offset
        within = offsets[bisect_left(offsets, first) : bisect_left(offsets, first + part.size)]
        if within:
            yield from touched_leaves(path + step, part, first, within)


def change_of(layer: RunLayer, start: int, type: Type[Any], earlier: Mapping[int, Number | None]) -> Change | None:
    """Return the change to a leaf, or None if it surely has none.

    `earlier` has the bytes of the layer that were stored since the checkpoint, each as the side had left it by then.
    """
    now = layer.read(start, type.size)

    def before() -> Number:
        pieces = []
        for offset, piece in enumerate(now, start):
            old = earlier.get(offset, piece)
            pieces.append(layer.initial(offset) if old is None else old)
        return leaf_word(type, pieces)

    after = leaf_word(type, now)
    # Asking must not make the side's path depend on the shape of what the side only overwrote.
    with Path() as aside:
        old = before()
    if value_of(old) == value_of(after) and same(old, after) and not (aside.decisions or aside.flaws):
        return None
    address = layer.block.address + start if layer.block.address else 0
    return Change(type, address, after, before)
