"""Lists parameters in an order in which a calling convention puts each where the code expects it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..platforms.convention import Convention, Kind, Location, Slot, width

_MOST_WORDS = 48


class Position(NamedTuple):
    """The place of one parameter."""

    slot: Slot
    kind: Kind

    @property
    def start(self) -> Location:
        """Its first register, or its offset on the stack."""
        return start_of(self.slot)


def start_of(slot: Slot) -> Location:
    """Return a slot's first register, or its offset on the stack."""
    return slot if isinstance(slot, int) else slot[0]


def positions(convention: Convention, wanted: Mapping[Location, Kind], popped: int | None = 0) -> list[Position]:
    """Return the fewest parameters among which one starts at each wanted place. The others only fill gaps.

    Code does not show how integers and floats alternate. So the integers come first, unless the convention then
    passes the floats elsewhere. If the routine pops its arguments, they take all of the bytes that it has `popped`.
    """
    if convention.callee_pops and popped:
        last = convention.home + popped - convention.word
        if width(wanted.get(last - convention.word, "int")) <= convention.word:
            wanted = {last: "int", **wanted}
    count = max((index + 1 for index, name in enumerate(convention.floats) if name in wanted), default=0)
    floats: list[Kind] = [wanted.get(name, "float") for name in convention.floats[:count]]
    rows = [_row(convention, wanted, [], floats), _row(convention, wanted, floats, [])]
    return max(rows, key=lambda row: sum(each.start in wanted for each in row))


def _row(
    convention: Convention, wanted: Mapping[Location, Kind], before: list[Kind], after: list[Kind]
) -> list[Position]:
    kinds = needed = before
    for _ in range(_MOST_WORDS):
        start = start_of(convention.slots([*kinds, "int"])[-1])
        kind = wanted.get(start, "int")
        is_elsewhere = start_of(convention.slots([*kinds, kind])[-1]) != start
        takes_two_registers = isinstance(start, str) and width(kind) > convention.word
        kinds = [*kinds, "int" if is_elsewhere or takes_two_registers else kind]
        if start in wanted:
            needed = kinds
    kinds = [*needed, *after]
    return [Position(*each) for each in zip(convention.slots(kinds), kinds, strict=True)]
