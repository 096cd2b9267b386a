"""A function of the original and its rebuilt version, linked so that everything else has one address in both."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from ..image.demangle import demangle, demangle_data
from ..image.executable import Executable
from ..image.objects.build import Location, location_of
from ..image.objects.debug import SourceLine
from ..image.objects.link import Link, address_of
from ..image.objects.matching import Thing
from ..image.objects.pieces import Piece, PieceKind
from ..image.objects.unit import Unit
from ..platforms.base import Platform
from .game import Game
from .program import Program

_MOST_OVERLAPPING = 8
_STRING_POOL = "@stringBase"
"""What Metrowerks calls the one constant in which it may keep all the strings of a unit."""


@dataclass(frozen=True)
class PairKey:
    """Names one function of two builds. It is small, and another process can open the pair from it."""

    name: str = field(compare=False)
    """Its demangled name. `Builds.functions` puts the unit before it, as `unit::name`, if several have that name."""
    symbol: str = field(compare=False)
    unit: str = field(compare=False)
    size: int = field(compare=False)
    """The bytes of the original's code, or of the rebuilt code if the original lacks it."""
    original: Location | None
    rebuilt: Location | None

    @property
    def in_original(self) -> bool:
        """Whether the original has the function."""
        return self.original is not None

    @property
    def in_rebuilt(self) -> bool:
        """Whether the rebuilt code has the function."""
        return self.rebuilt is not None


@dataclass(frozen=True)
class Callee:
    """A function that a side calls, or takes the address of."""

    name: str
    """Its demangled name, which is the same on both sides."""
    symbol: str
    pointer: int
    """What a pointer to it holds, on both sides."""
    key: PairKey | None
    """Opens the callee itself. It is None if no file has its code."""
    is_helper: bool
    """Whether a compiler may call it where the source calls nothing."""
    runs: bool
    """Whether its code is in memory and is meant to run. If not, it must be hooked."""


@dataclass(frozen=True)
class Place:
    """What lies at some addresses, on both sides."""

    name: str
    """It is "" for a literal, and for anything else that has no name."""
    span: range
    """If its size is not known, this is all the room that it has."""
    kind: PieceKind
    is_sized: bool
    differs: bool = False
    """Whether the sides have different constants here, so that equal pointers to them do not mean the same."""
    is_string_pool: bool = False
    """Whether it holds all the strings of a unit, so that a pointer into it means only the string that is there."""
    may_differ: bool = False
    """Whether the sides' constants start alike, and nothing tells whether they end before they differ."""


class Version:
    """One side of a pair: a program that has the function, and as much as it needs of the rest of its build."""

    def __init__(self, link: Link, number: int, callee: Callable[[Thing, bool], Callee]) -> None:
        self._side = side = link.sides[number]
        self._callee = callee
        root = side.reach.root
        self.span = range(side.code[root], side.code[root] + max(root.size, len(root.contents.data)))
        """The function's own code, with its pools."""
        self.entry = self.span.start | root.mode
        """The code pointer by which to call it."""
        self.size = root.size

    @cached_property
    def program(self) -> Program:
        """The program to run it in."""
        image, title = self._side.image(), self._side.reach.scope.unit.name
        return Program(Game(title, title, image.machine, Executable(), convention=image.convention), image)

    @cached_property
    def calls(self) -> tuple[Callee, ...]:
        """What is called directly, by the function or by a callee that runs, in the order of the code."""
        things = dict.fromkeys(self._side.things[piece] for piece in self._side.reach.called)
        return tuple(self._callee(thing, self._side.runs(thing)) for thing in things)

    @cached_property
    def skipped(self) -> dict[int, Callee]:
        """The functions that it calls or points to, and that do not run, by each address at which one is entered."""
        side = self._side
        skipped = {}
        for piece, thing in side.things.items():
            # An undefined name that is reached only through a table, as an import of Windows is, may be a function.
            is_imported = thing.kind == "undefined" and thing.name and piece not in side.reach.used
            if (thing.kind == "function" or thing.is_called or is_imported) and not side.runs(thing):
                skipped[address_of(thing)] = skipped[side.address(piece)] = self._callee(thing, False)
        return skipped

    def source_line(self, pointer: int) -> SourceLine | None:
        """Return the file and the line that an instruction was compiled from, if DWARF tells."""
        address = self.program.platform.code_address(pointer)
        for piece, start in self._side.code.items():
            if 0 <= address - start < piece.size and isinstance(piece.unit, Unit):
                debug = piece.unit.debug(piece)
                return None if debug is None else debug.line(address - start)
        return None


class Pair:
    """Two versions of a function, ready to run.

    A variable, a constant and a pointer to a function are the same number on both sides. Only code lies apart.
    """

    def __init__(self, key: PairKey, link: Link) -> None:
        self.key = key
        self._link = link
        self.original = Version(link, 0, self._callee)
        self.rebuilt = Version(link, 1, self._callee)
        self.doubts = link.doubts
        """The reasons why the addresses may not agree after all. If there are any, a difference proves nothing."""

    @property
    def platform(self) -> Platform:
        """The machine, with the calling convention of the original's compiler."""
        return self.original.program.platform

    def _callee(self, thing: Thing, runs: bool) -> Callee:
        symbol = thing.name or f"{address_of(thing):#010x}"
        defined = [[p for p in pieces if p.kind == "function" and p.unit is not None] for pieces in thing.pieces]
        key = None
        if any(defined):
            first = (defined[0] or defined[1])[0]
            original, rebuilt = (location_of(pieces[0]) if pieces else None for pieces in defined)
            key = PairKey(demangle(symbol), symbol, first.file, first.size, original, rebuilt)
        is_helper = any(piece.is_helper for piece in thing)
        return Callee(demangle(symbol), symbol, address_of(thing) | thing.mode, key, is_helper, runs)

    @cached_property
    def _everything(self) -> list[Place]:
        places = [self._place_of(thing) for thing in self._link.matching.things() if thing.room]
        for side in self._link.sides:
            for piece, start in side.code.items():
                span = range(start, start + max(piece.size, len(piece.contents.data)))
                places.append(Place(demangle(side.things[piece].name), span, "function", piece.is_sized))
        return sorted(places, key=lambda place: (place.span.start, -len(place.span)))

    def _place_of(self, thing: Thing) -> Place:
        kind = thing.kind
        is_loaded = any(piece in side.reach.loaded for side in self._link.sides for piece in thing)
        if kind == "constant" and not (is_loaded or thing.is_fixed):
            kind = "undefined"  # It is further down a chain of tables than they are followed.
        span = range(address_of(thing), address_of(thing) + thing.room)
        is_sized = all(piece.is_sized for piece in thing if piece.kind != "undefined") and thing.kind != "undefined"
        name = _shown(thing.name, thing.kind) if any(piece.lasting_names for piece in thing) else ""
        is_pool = any(each.startswith(_STRING_POOL) for piece in thing for each in piece.names)
        return Place(name, span, kind, is_sized, thing.differs, is_pool, thing.may_differ)

    @cached_property
    def places(self) -> list[Place]:
        """The data that either side refers to, in the order of its addresses."""
        return [place for place in self._everything if place.kind != "function"]

    @cached_property
    def unlike_data(self) -> list[str]:
        """The variables that are taken for one only because they are used alike, although they start differently.

        A world gives both the same values, which would hide the difference if they are really constants.
        """
        things = (thing for thing in self._link.matching.things() if thing.kind == "variable" and all(thing.pieces))
        return [demangle(thing.name) or "nameless data" for thing in things if _starts_unlike(thing)]

    def place(self, address: int) -> Place | None:
        """Return what lies at an address, or None if it is nobody's: between objects, or hardware, or free memory."""
        index = bisect_right(self._everything, address, key=lambda place: place.span.start)
        for place in reversed(self._everything[max(0, index - _MOST_OVERLAPPING) : index]):
            if address in place.span:
                return place
        base = self._link.matching.base
        piece = None if base is None else base.piece_at(address)
        return None if piece is None else _place_in_base(piece)


def _starts_unlike(thing: Thing) -> bool:
    ours, theirs = (pieces[0] for pieces in thing.pieces)
    if ours.lasting_names & theirs.lasting_names or ours.contents.references or theirs.contents.references:
        return False
    return ours.contents.data.rstrip(b"\0") != theirs.contents.data.rstrip(b"\0")


def _place_in_base(piece: Piece) -> Place:
    span = range(piece.offset, piece.offset + piece.size)
    return Place(_shown(piece.name, piece.kind), span, piece.kind, piece.is_sized)


def _shown(symbol: str, kind: str) -> str:
    return demangle_data(symbol) if kind in ("variable", "constant") else demangle(symbol)
