"""The plain records in which a follower tells what it has met."""

from __future__ import annotations

from typing import NamedTuple

from ...support.junk import Place
from ...symbolic import Term
from ..base import Edge


class Concern(NamedTuple):
    """The site of a decision that is no edge, such as one about an address or a divisor."""

    pointer: int
    """The code pointer to the instruction."""
    what: str


class Direction(NamedTuple):
    """An edge inside merged code, for which no decision was recorded."""

    edge: Edge
    condition: Term
    """The edge is taken in each world that meets this and the first `position` decisions of the path."""
    position: int


class JunkPart(NamedTuple):
    """What a variable for junk stands for: some bits of the junk at a place."""

    place: Place | None
    """None for what a summarised routine or the BIOS has left behind, which no world can set."""
    shift: int
    bits: int
