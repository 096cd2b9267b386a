"""Decides whether two pieces are identical once they are linked, without linking them."""

from __future__ import annotations

from collections.abc import Iterator

from .continued import unlike_continuation
from .pieces import Piece, Reference
from .scope import Scope

PiecePair = tuple[Piece, Piece]

_MOST_REMEMBERED = 4000


class Identity:
    """Compares the original's pieces with the rebuilt ones.

    Two pieces are identical if their bytes are but for the fields, and each field leads to the same thing: a variable
    or a global function of the same name, or a constant or a static function that is itself identical.
    """

    def __init__(self, original: Scope, rebuilt: Scope, remembered: dict[PiecePair, bool]) -> None:
        """`remembered` keeps answers from one pair of functions to the next."""
        self._scopes = original, rebuilt
        self._remembered = remembered
        self._partners: tuple[dict[Piece, Piece], dict[Piece, Piece]] = {}, {}
        self._proved: set[PiecePair] = set()
        if len(remembered) > _MOST_REMEMBERED:
            remembered.clear()

    def holds(self, original: Piece, rebuilt: Piece) -> bool:
        """Whether two pieces are identical, with all that they refer to."""
        self._partners = {}, {}
        waiting = [(original, rebuilt)]
        seen = set()
        while waiting:
            pair = waiting.pop()
            if pair in seen or pair in self._proved or self._remembered.get(pair):
                continue
            seen.add(pair)
            if pair in self._remembered or not self._alike(*pair, waiting):
                self._remembered[original, rebuilt] = False
                return False
        self._proved |= seen
        if not self._partners[0]:  # An answer that rests on pairing variables by their use is for this function only.
            self._remembered.update(dict.fromkeys(seen, True))
        return True

    def _alike(self, original: Piece, rebuilt: Piece, waiting: list[PiecePair]) -> bool:
        """Compare two pieces themselves, and add to `waiting` those that must be identical too."""
        if original.contents.problem or rebuilt.contents.problem or original.mode != rebuilt.mode:
            return False
        if unlike_continuation(original, rebuilt):
            return False
        size = max(len(original.contents.data), len(rebuilt.contents.data))
        if original.is_open != rebuilt.is_open:
            size = len((rebuilt if original.is_open else original).contents.data)
        ours, theirs = (
            [each for each in scope.references(piece) if each.offset < size]
            for scope, piece in zip(self._scopes, (original, rebuilt), strict=True)
        )
        # What only looks like an address in one build, and is none in the other, is compared as the number that it is.
        common = {each.offset for each in ours} & {each.offset for each in theirs}
        ours, theirs = (
            [each for each in side if each.guessed is None or each.offset in common] for side in (ours, theirs)
        )
        if len(ours) != len(theirs) or self._bare(original, ours, size) != self._bare(rebuilt, theirs, size):
            return False
        if original.is_sized and rebuilt.is_sized and original.size != rebuilt.size and original.kind != "function":
            return False
        return all(self._lead_alike(*both, waiting) for both in zip(ours, theirs, strict=True))

    def _bare(self, piece: Piece, references: list[Reference], size: int) -> bytearray:
        """Return a piece's bytes with its fields cleared, and padded with zeros to a size."""
        platform = self._scopes[0].unit.platform
        data = bytearray(piece.contents.data[:size].ljust(size, b"\0"))
        for each in references:
            platform.linking.store(each.field, data, each.offset, platform.byte_order, 0)
        return data

    def _lead_alike(self, ours: Reference, theirs: Reference, waiting: list[PiecePair]) -> bool:
        if (ours.offset, ours.field.parts, ours.bias) != (theirs.offset, theirs.field.parts, theirs.bias):
            return False
        if ours.field.base is not theirs.field.base or self._distance(ours) != self._distance(theirs):
            return False
        both = ours.target, theirs.target
        is_pointer_to_function = not ours.field.is_branch and all(each.kind == "function" for each in both)
        if is_pointer_to_function and both[0].lasting_names & both[1].lasting_names:
            return True  # It is the same number on both sides, and the function has a verdict of its own.
        pairs = [both, *self._neighbours(ours, theirs)]
        return all(pair is not None and self._correspond(*pair, waiting) for pair in pairs)

    def _distance(self, reference: Reference) -> int:
        """Return how far into its target a reference leads. A call or a pointer takes on the mode of a function."""
        if reference.field.is_branch or reference.target.kind == "function":
            code_address = self._scopes[0].unit.platform.code_address
            if reference.field.is_branch or reference.addend == reference.target.mode:
                return code_address(reference.addend)
            return reference.addend or -1  # The first byte of Thumb code is not a pointer to it.
        return reference.addend

    def _neighbours(self, ours: Reference, theirs: Reference) -> Iterator[PiecePair | None]:
        """Yield the neighbours that lie at the same distance from both targets, and None for one that has moved."""
        if ours.target.kind == "function" or not (ours.nearby or theirs.nearby):
            return
        own = {piece.offset - ours.target.offset: piece for piece in ours.nearby}
        other = {piece.offset - theirs.target.offset: piece for piece in theirs.nearby}
        names = [{name for piece in each.values() for name in piece.lasting_names} for each in (own, other)]
        for distance in own.keys() | other.keys():
            if distance in own and distance in other:
                yield own[distance], other[distance]
                continue
            lone = own.get(distance) or other[distance]
            if lone.is_anchored or lone.lasting_names & names[0] & names[1]:
                yield None

    def _correspond(self, original: Piece, rebuilt: Piece, waiting: list[PiecePair]) -> bool:
        if original is rebuilt:
            return True
        kinds = {original.kind, rebuilt.kind}
        is_namesake = bool(original.lasting_names & rebuilt.lasting_names)
        if "undefined" in kinds:
            return is_namesake or (original.is_absolute and rebuilt.is_absolute and original.offset == rebuilt.offset)
        if "constant" in kinds and "function" not in kinds:
            waiting.append((original, rebuilt))
            return is_namesake or original.is_literal or rebuilt.is_literal or self.may_be_renamed(original, rebuilt)
        if len(kinds) > 1 or not (is_namesake or self.may_be_renamed(original, rebuilt)):
            return False
        if original.kind == "function":
            if original.is_local or rebuilt.is_local:
                waiting.append((original, rebuilt))
            return True
        if is_namesake and original.name == rebuilt.name:
            return True
        if not is_namesake and original.contents.data.rstrip(b"\0") != rebuilt.contents.data.rstrip(b"\0"):
            return False  # They may be literals that the compiler has put among the variables.
        forth, back = self._partners
        return forth.setdefault(original, rebuilt) is rebuilt and back.setdefault(rebuilt, original) is original

    def may_be_renamed(self, original: Piece, rebuilt: Piece) -> bool:
        """Whether two pieces can be one thing, though they share no name: one is private, and neither is in both."""
        if not (original.is_local or rebuilt.is_local):
            return False
        return not (self._scopes[1].knows(original) or self._scopes[0].knows(rebuilt))
