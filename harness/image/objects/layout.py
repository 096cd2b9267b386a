"""Gives each variable and constant of a pair its one address."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ...platforms.fields import Base
from .. import segments
from ..demangle import demangle
from .matching import Matching, Thing
from .pieces import Piece
from .room import GAP, SMALL_REACH, Room

_LARGEST_GAP = 0x1000
"""Pieces of one section keep their distance, unless more than this lies between them."""
_MOST_UNDEFINED = 0x1_0000
"""The room for an undefined name that code uses, if there is that much. Games have fields this far into a struct."""
_LEAST_UNDEFINED = 0x100
_LARGEST_ALIGNMENT = 0x1000


def runs_of(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    """Sort pieces into runs that lie close together in one section."""
    sections: dict[object, list[Piece]] = defaultdict(list)
    for piece in pieces:
        sections[piece if piece.unit is None else (piece.unit, piece.section)].append(piece)
    for members in sections.values():
        run: list[Piece] = []
        end = 0
        for piece in sorted(members, key=lambda piece: piece.offset):
            if run and piece.offset > end + _LARGEST_GAP:
                yield run
                run = []
            run.append(piece)
            end = max(end, piece.offset + piece.size)
        yield run


def alignment_of(run: Sequence[Piece]) -> int:
    """Return the number modulo which a run must keep its offsets."""
    return min(run[0].alignment, _LARGEST_ALIGNMENT)


class DataLayout:
    """Places the data of a matching.

    Neighbours in a section stay neighbours where both builds agree on that, since code may step from one to the next.
    Everything else lies by itself, with a gap around it.
    """

    def __init__(self, matching: Matching, room: Room, global_pointer: int | None) -> None:
        self._matching = matching
        self._room = room
        self.doubts: list[str] = []
        """The reasons why the two sides may not have the same address for something."""
        self._things = [thing for thing in matching.things() if thing.kind != "function"]
        self._small: set[Thing] = set()
        self._furthest: dict[Thing, int] = defaultdict(int)
        for side, things in zip(matching.sides, matching.of, strict=True):
            for reference in (each for references in side.loaded.values() for each in references):
                thing = things[reference.target]
                self._furthest[thing] = max(self._furthest[thing], reference.addend)
                if reference.field.base is Base.GLOBAL_POINTER:
                    self._small.add(thing)
        self._other_runs: dict[tuple[int, Thing], tuple[Piece, list[Piece]]] = {}
        """For a side and a thing: its piece on the other side, and the run that it is in there."""
        self._small_area: list[range] = []
        if global_pointer is not None:
            self._small_area = [range(global_pointer - SMALL_REACH, global_pointer + SMALL_REACH)]

    def place(self) -> None:
        """Give an address to every thing that has none. The small ones come first, while there is room for them."""
        runs = [(number, run) for number in (0, 1) for run in self._runs(number)]
        self._other_runs = {
            (1 - number, self._matching.of[number][piece]): (piece, run) for number, run in runs for piece in run
        }
        runs.sort(key=lambda each: (not self._is_anchored(*each), self._small.isdisjoint(self._of(*each))))
        for number, run in runs:
            self._place_run(number, run)
        waiting = [thing for thing in self._matching.things() if thing.address is None and thing.kind != "function"]
        for thing in sorted(waiting, key=lambda thing: thing not in self._small):
            if not self._is_of_unknown_size(thing):
                thing.room = max(piece.size + len(piece.contents.tail) for piece in thing)
                thing.address = self._room.take(thing.room, self._areas([thing]), alignment_of(list(thing)))
        unknown = [thing for thing in waiting if thing.address is None]
        self._place_unknown([thing for thing in unknown if thing in self._small])
        self._place_unknown([thing for thing in unknown if thing not in self._small])

    def _is_of_unknown_size(self, thing: Thing) -> bool:
        return thing.kind == "undefined" or (thing.kind == "variable" and not thing.room)

    def _place_unknown(self, things: list[Thing]) -> None:
        """Share out the free memory among names of unknown size. Those that only tables point to get little."""
        used = [
            thing for thing in things if any(piece in side.used for side in self._matching.sides for piece in thing)
        ]
        share = _LEAST_UNDEFINED
        if used and used[0] not in self._small:
            free = self._room.left(self._room.for_variables) - len(things) * (_LEAST_UNDEFINED + 2 * GAP)
            share = max(share, min(_MOST_UNDEFINED, free * 7 // 8 // len(used)))
        for thing in sorted(things, key=lambda thing: thing not in used):
            thing.room = max(share if thing in used else 0, self._furthest[thing] + _LEAST_UNDEFINED)
            thing.address = self._room.take(thing.room, self._areas([thing]))

    def _areas(self, things: Sequence[Thing]) -> list[range]:
        if self._small_area and not self._small.isdisjoint(things):
            return self._small_area
        if all(thing.kind == "constant" for thing in things):
            return self._room.for_code
        return self._room.for_variables

    def _runs(self, number: int) -> Iterator[list[Piece]]:
        side, things = self._matching.sides[number], self._matching.of[number]
        movable = [piece for piece in side.pieces if piece.unit is not None and not self._matching.is_in_base(piece)]
        data = [piece for piece in movable if things[piece].kind != "function"]
        tied = side.anchored | {
            each.target for references in side.loaded.values() for each in references if each.nearby
        }
        return (run for run in runs_of(each for each in data if not each.is_literal or each in tied) if len(run) > 1)

    def _of(self, number: int, run: Sequence[Piece]) -> list[Thing]:
        return [self._matching.of[number][piece] for piece in run]

    def _is_anchored(self, number: int, run: Sequence[Piece]) -> bool:
        return not self._matching.sides[number].anchored.isdisjoint(run)

    def _shifts(self, number: int, run: Iterable[Piece]) -> set[int]:
        """Return how far each piece of a run that has an address is from its offset."""
        things = self._matching.of[number]
        return {address - piece.offset for piece in run if (address := things[piece].address) is not None}

    def _place_run(self, number: int, run: list[Piece]) -> None:
        anchored = self._matching.sides[number].anchored
        shifts = self._shifts(number, run)
        if len(shifts) > 1 and self._is_anchored(number, run):
            run = [piece for piece in run if piece in anchored]
            shifts = self._shifts(number, run)
        if not shifts:
            self._place_afresh(number, run)
        elif len(shifts) == 1 and self._complete(number, run, shifts.pop()):
            return
        elif self._is_anchored(number, run):
            self._give_up_on(number, run)

    def _place_afresh(self, number: int, run: list[Piece]) -> None:
        """Place a run none of whose things has an address, with room for what the other side has beside them."""
        things = self._of(number, run)
        start = run[0].offset
        end = max(piece.offset + thing.room for piece, thing in zip(run, things, strict=True))
        for piece, thing in zip(run, things, strict=True):
            if (number, thing) in self._other_runs:
                twin, other = self._other_runs[number, thing]
                start = min(start, other[0].offset - twin.offset + piece.offset)
                end = max(end, other[-1].offset + other[-1].size - twin.offset + piece.offset)
                break
        shift = self._room.take(end - start, self._areas(things), alignment_of(run), start) - start
        for piece, thing, following in zip(run, things, [*run[1:], None], strict=True):
            # Something that is larger on the other side must not reach into its neighbour there.
            has_room = following is None or piece.offset + thing.room <= max(
                following.offset, piece.offset + piece.size
            )
            if has_room or self._is_anchored(number, run):
                thing.address = piece.offset + shift

    def _complete(self, number: int, run: list[Piece], shift: int) -> bool:
        """Place the rest of a run beside the things that have addresses. Return whether there was room for all."""
        is_anchored = self._is_anchored(number, run)
        placed = [
            (range(each.address, each.address + each.room), each) for each in self._things if each.address is not None
        ]
        own = set(self._of(number, run))
        for piece, thing in zip(run, self._of(number, run), strict=True):
            if thing.address is not None:
                continue
            span = range(piece.offset + shift, piece.offset + shift + thing.room)
            rivals = [each for taken, each in placed if each not in own and segments.overlap(span, taken)]
            if not is_anchored and (rivals or self._matching.base is not None):
                continue
            if any(each.pieces[number] or each.kind != thing.kind for each in rivals):
                return False
            if thing.kind == "variable" and rivals and self._matching.sides[1 - number].scope.knows(piece):
                return False
            for each in (thing, *rivals):
                each.differs = thing.kind == "constant" and bool(rivals)
            thing.address = span.start
            self._room.reserve(span)
        return True

    def _give_up_on(self, number: int, run: list[Piece]) -> None:
        """Deal with a run that must stay as it is, and cannot. Constants are read rightly from a copy of their own."""
        if all(thing.kind == "constant" for thing in self._of(number, run)):
            for piece in run:
                self._matching.add(Thing(room=piece.size), number, piece)
            self._place_afresh(number, run)
            return
        names = ", ".join(demangle(piece.name) for piece in run[:3] if piece.name)
        self.doubts.append(
            f"the builds keep {names} in different orders, and reach one from another's address: "
            "compile with -fno-section-anchors or -fdata-sections"
        )
