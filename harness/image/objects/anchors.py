"""Notices code that reaches one variable from another's address, as GCC's "section anchors" do.

Such code refers only to the first variable of a block, and works only if the others keep their distance from it.
"""

from __future__ import annotations

from collections.abc import Sequence

from .pieces import Piece
from .reach import Reach

_MOST_FUNCTIONS = 300
"""How many functions of a file are searched for a reference to a variable."""


def notice_anchors(sides: Sequence[Reach]) -> None:
    """Set each side's `anchored`."""
    hidden = [_hidden(side, other) for side, other in zip(sides, reversed(sides), strict=True)]
    if all(hidden):
        # The variable at one side's anchor seems hidden on the other side too, which has no use for it.
        sure = [not found.keys() <= _referred_in_file(side) for side, found in zip(sides, hidden, strict=True)]
        hidden = [found if is_sure or not any(sure) else {} for found, is_sure in zip(hidden, sure, strict=True)]
    for side, found in zip(sides, hidden, strict=True):
        side.anchored = {*found, *found.values(), *(piece for piece in side.pieces if piece.is_anchored)}


def _hidden(side: Reach, other: Reach) -> dict[Piece, Piece]:
    """Return the data that only the other side refers to, each with the neighbour of it that this side refers to."""
    if not side.scope.unit.anchor_reach:
        return {}
    missed = {name for piece in other.used for name in piece.lasting_names}
    missed -= {name for piece in side.used for name in piece.lasting_names}
    references = (each for piece, own in side.loaded.items() if piece.kind == "function" for each in own)
    return {near: each.target for each in references for near in each.nearby if near.lasting_names & missed}


def _referred_in_file(side: Reach) -> set[Piece]:
    root = side.root
    functions = [each for each in side.scope.unit.functions() if each.file == root.file]
    functions.sort(key=lambda each: abs(each.offset - root.offset))
    return {reference.target for each in functions[:_MOST_FUNCTIONS] for reference in each.contents.references}
