"""Decides which pieces of the two sides are the same thing, and so get the same address."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from .continued import unlike_continuation
from .identity import Identity, PiecePair
from .linked_unit import LinkedUnit
from .pieces import Piece, PieceKind
from .reach import Reach

_KIND_ORDER: tuple[PieceKind, ...] = ("function", "constant", "variable", "undefined")
"""A thing is of the first of these kinds that any of its pieces has."""
_START = 4
_MOST_CANDIDATES = 64
"""How many constants that start alike are compared with one. Those that are used first are tried first."""
_SHORT_TEXT = re.compile(rb"[\t\n\r\x1b -~]+\0")


@dataclass(eq=False)
class Thing:
    """A function, a variable or a constant, with its piece on each side that uses it."""

    pieces: tuple[list[Piece], list[Piece]] = field(default_factory=lambda: ([], []))
    address: int | None = None
    """Where it is on both sides. For a function, that is where pointers to it lead, which need not be its code."""
    is_fixed: bool = False
    """Whether its address is given by a linked program or a symbol file."""
    room: int = 0
    """How many bytes it takes."""
    mode: int = 0
    is_called: bool = False
    differs: bool = False
    """Whether it is a constant that shares its address with another on the other side."""
    may_differ: bool = False
    """Whether it is a constant of unknown size, whose two pieces are alike only up to their first zero."""

    def __iter__(self) -> Iterator[Piece]:
        return iter((*self.pieces[0], *self.pieces[1]))

    @property
    def kind(self) -> PieceKind:
        """What it is. An undefined name that is called is a function."""
        kind = min((piece.kind for piece in self), key=_KIND_ORDER.index)
        return "function" if self.is_called and kind == "undefined" else kind

    @property
    def name(self) -> str:
        """A name that both sides have for it if there is one, and else any."""
        theirs = {name for piece in self.pieces[1] for name in piece.names}
        names = [name for piece in self for name in piece.names]
        return next((name for name in names if name in theirs), names[0] if names else "")


class Matching:
    """The things that two sides use. `base` is a linked program whose addresses both sides take."""

    def __init__(self, sides: Sequence[Reach], identity: Identity, base: LinkedUnit | None) -> None:
        self.sides = sides
        self.base = base
        self._identity = identity
        self.of: tuple[dict[Piece, Thing], dict[Piece, Thing]] = {}, {}
        """The thing that each piece is, on each side."""
        self._join(sides[0].root, sides[1].root)
        for piece in sides[0].pieces:
            if piece in sides[1].pieces and self._is_free(0, piece) and self._is_free(1, piece):
                self._join(piece, piece)
        self._by_name()
        self._by_contents()
        self._by_use()
        self._add_the_rest()
        for number, side in enumerate(sides):
            for piece in side.called:
                self.of[number][piece].is_called = True
        for thing in self.things():
            self._fix(thing)

    def things(self) -> list[Thing]:
        """Return each thing once, in the order of first use."""
        return list(dict.fromkeys(self.of[n][piece] for n, side in enumerate(self.sides) for piece in side.pieces))

    def is_in_base(self, piece: Piece) -> bool:
        """Whether a piece is in memory already, at the address that it keeps."""
        return self.base is not None and piece.unit is self.base

    def _is_free(self, number: int, piece: Piece) -> bool:
        return piece not in self.of[number]

    def _free(self, number: int) -> list[Piece]:
        """Return a side's pieces that have no thing yet. Those that code uses come first."""
        side = self.sides[number]
        return [piece for piece in {**side.used, **side.pieces} if self._is_free(number, piece)]

    def add(self, thing: Thing, number: int, piece: Piece) -> None:
        """Make a piece part of a thing, and of no other."""
        if piece in self.of[number]:
            self.of[number][piece].pieces[number].remove(piece)
        thing.pieces[number].append(piece)
        self.of[number][piece] = thing

    def _join(self, original: Piece, rebuilt: Piece) -> None:
        thing = Thing()
        self.add(thing, 0, original)
        self.add(thing, 1, rebuilt)

    def _may_share_address(self, original: Piece, rebuilt: Piece) -> bool:
        """Whether namesakes can be one thing. A private constant with other contents is another constant.

        It would otherwise pass unnoticed when a pointer to it is handed to a callee that is skipped.
        """
        kinds = {original.kind, rebuilt.kind}
        if "function" in kinds:
            return kinds <= {"function", "undefined"} or not (original.contents.data and rebuilt.contents.data)
        if kinds != {"constant"}:
            return True
        is_private = original.is_local or rebuilt.is_local
        is_resized = original.is_sized and rebuilt.is_sized and original.size != rebuilt.size
        return not (is_private or is_resized) or self._identity.holds(original, rebuilt)

    def _by_name(self) -> None:
        """Join namesakes. Where several statics have one name, the likeliest pairs are joined first."""
        theirs: dict[str, list[Piece]] = defaultdict(list)
        for piece in self._free(1):
            for name in piece.lasting_names:
                theirs[name].append(piece)
        pairs = [(ours, each) for ours in self._free(0) for name in sorted(ours.lasting_names) for each in theirs[name]]
        for original, rebuilt in sorted(pairs, key=self._unlikeness):
            if self._is_free(0, original) and self._is_free(1, rebuilt) and self._may_share_address(original, rebuilt):
                self._join(original, rebuilt)

    def _unlikeness(self, pair: PiecePair) -> tuple[bool, ...]:
        """Return a key that puts namesakes of one file first, then those that start with equal values or are used."""
        original, rebuilt = pair
        homes = [
            "" if piece.file == side.root.file else piece.file for piece, side in zip(pair, self.sides, strict=True)
        ]
        is_numbered = original.kind == "variable" and original.name not in original.lasting_names
        has_other_value = is_numbered and original.contents.data != rebuilt.contents.data
        are_used = original in self.sides[0].used, rebuilt in self.sides[1].used
        return homes[0] != homes[1], has_other_value, not all(are_used), are_used[0] != are_used[1]

    def _by_contents(self) -> None:
        """Join constants that are identical, though they have no names or other ones."""
        for is_exact in (True, False):
            theirs: dict[bytes, list[Piece]] = defaultdict(list)
            for piece in self._free(1):
                if piece.kind in ("constant", "variable"):
                    theirs[self._start(1, piece)].append(piece)
            for piece in self._free(0):
                if piece.kind in ("constant", "variable"):
                    candidates: Iterator[Piece] = (
                        each for each in theirs[self._start(0, piece)] if self._is_free(1, each)
                    )
                    candidates = islice(candidates, _MOST_CANDIDATES)
                    partner = next((each for each in candidates if self._is_one_constant(piece, each, is_exact)), None)
                    if partner is not None:
                        self._join(piece, partner)
                        thing = self.of[0][piece]
                        thing.room = unlike_continuation(piece, partner)
                        thing.may_differ = not is_exact and (thing.room > 0 or not _starts_with_text(piece))

    def _start(self, number: int, piece: Piece) -> bytes:
        """Return a few bytes that identical constants have in common, whatever their padding and their pointers."""
        if any(each.offset < _START for each in self.sides[number].scope.references(piece)[:1]):
            return b""
        return piece.contents.data[:_START].partition(b"\0")[0]

    def _is_one_constant(self, original: Piece, rebuilt: Piece, is_exact: bool) -> bool:
        if "constant" not in (original.kind, rebuilt.kind) or not (original.contents.data and rebuilt.contents.data):
            return False
        # A name that both builds have is settled. Only a literal can still stand for a constant of that name.
        is_literal = (original.is_literal or rebuilt.is_literal) and original.kind == rebuilt.kind
        if not (is_literal or self._identity.may_be_renamed(original, rebuilt)):
            return False
        if is_exact:
            return self._identity.holds(original, rebuilt)
        if any(piece.is_sized and _is_more_than_text(piece) for piece in (original, rebuilt)):
            return False
        # In a linked program, nothing shows whether a few characters are a string. Each side keeps its own bytes.
        texts = {piece.contents.data.partition(b"\0")[0] for piece in (original, rebuilt)}
        has_pointers = any(
            each.offset <= len(max(texts)) for p in (original, rebuilt) for each in p.contents.references
        )
        may_go_on = original.is_open or rebuilt.is_open or unlike_continuation(original, rebuilt) > 0
        return may_go_on and len(texts) == 1 and not has_pointers

    def _by_use(self) -> None:
        """Join variables, and functions whose address is taken, that have no name in common but are used in turn."""
        for kinds in (("variable", "undefined"), ("function",)):
            ours, theirs = (
                [piece for piece in self._free(number) if self._is_stranger(number, piece) and piece.kind in kinds]
                for number in (0, 1)
            )
            for piece in ours:
                partners = [each for each in theirs if self._identity.may_be_renamed(piece, each)]
                partners.sort(key=lambda each: each.size != piece.size)
                if partners and (piece.kind != "function" or self._identity.holds(piece, partners[0])):
                    self._join(piece, partners[0])
                    theirs.remove(partners[0])

    def _is_stranger(self, number: int, piece: Piece) -> bool:
        side = self.sides[number]
        return piece not in side.called and not piece.is_absolute and (piece in side.used or piece.kind == "function")

    def _add_the_rest(self) -> None:
        """Give a thing to each piece that is left. A global that a side has from two builds is one thing."""
        for number in (0, 1):
            known = {name: thing for piece, thing in self.of[number].items() for name in _global_names(piece)}
            for piece in self._free(number):
                names = _global_names(piece)
                thing = next((known[name] for name in names if name in known), None) or Thing()
                self.add(thing, number, piece)
                known.update(dict.fromkeys(names, thing))

    def _fix(self, thing: Thing) -> None:
        """Give a thing its size and its mode, and its address if the base or a symbol file has one for it."""
        first = min(thing, key=lambda piece: _KIND_ORDER.index(piece.kind))
        fixed = next((piece for piece in thing if self.is_in_base(piece)), None)
        thing.room, thing.mode = max(thing.room, *(piece.size for piece in thing)), first.mode
        if first.kind == "undefined":
            thing.mode = next((side.called[piece] for side in self.sides for piece in thing if piece in side.called), 0)
        found = (fixed, fixed.mode) if fixed is not None else self._in_base(thing)
        if found is None and first.is_absolute:
            found = first, 0
        if found is not None:
            piece, offset = found
            address = piece.offset + offset
            if thing.kind == "function":
                thing.mode = address & self.sides[0].scope.unit.platform.mode_bits
                address -= thing.mode
                thing.room = piece.size
            thing.address, thing.is_fixed = address, True
            thing.room = thing.room or piece.size

    def _in_base(self, thing: Thing) -> tuple[Piece, int] | None:
        """Return the base's namesake of a thing that the base's own side does not use."""
        if self.base is None:
            return None
        is_base_rebuilt = self.sides[1].scope.unit is self.base
        for piece in thing:
            for name in sorted(piece.lasting_names):
                found = self.base.find(name, piece.file)
                if found is None or (piece.is_local and piece.name != name and found[0].file != piece.file):
                    continue
                pair = (piece, found[0]) if is_base_rebuilt else (found[0], piece)
                is_taken = any(found[0] in side for side in self.of) and not found[1] > found[0].mode
                if not (is_taken and piece.is_local) and self._may_share_address(*pair):
                    return found
        return None


def _starts_with_text(piece: Piece) -> bool:
    return _SHORT_TEXT.match(piece.contents.data) is not None


def _is_more_than_text(piece: Piece) -> bool:
    return any(piece.contents.data.partition(b"\0")[2])


def _global_names(piece: Piece) -> tuple[str, ...]:
    return () if piece.is_local else piece.names
