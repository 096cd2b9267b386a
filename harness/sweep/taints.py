"""A *taint* tells which inputs a value was made from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .inputs import Input

_MOST_SOURCES = 6


class Taint(NamedTuple):
    """What a value was made from. A value that no input has gone into has no taint."""

    bases: tuple[Input, ...] = ()
    """The inputs that were only added to, so that any of them may be a pointer."""
    indexes: tuple[Input, ...] = ()
    """The inputs that are too narrow for a pointer, or were scaled."""
    anchor: int | None = None
    """The constant address that they were added to, if any."""
    is_short: bool = False
    """Whether the first index is a field of 16 bits that has only been added to, as a short pointer is."""

    @property
    def inputs(self) -> tuple[Input, ...]:
        """All its inputs, the bases first."""
        return (*self.bases, *self.indexes)

    def scaled(self) -> Taint:
        """Return the taint of something that is computed from the value, and can be no pointer."""
        return Taint(indexes=self.inputs[:_MOST_SOURCES])


def joined(taints: Sequence[Taint]) -> Taint:
    """Return the taint of the sum of some values."""
    bases = dict.fromkeys(each for taint in taints for each in taint.bases)
    indexes = dict.fromkeys(each for taint in taints for each in taint.indexes)
    anchor = next((taint.anchor for taint in taints if taint.anchor is not None), None)
    is_short = next((taint.is_short for taint in taints if taint.indexes), False)
    return Taint(tuple(bases)[:_MOST_SOURCES], tuple(indexes)[:_MOST_SOURCES], anchor, is_short)
