"""What the names mean that one side of a pair uses."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .build import Build
from .linked_unit import LinkedUnit
from .pieces import Contents, Piece, Reference, absolute
from .unit import Target, Unit

_ROUND = 0xFFFF
"""A number with none of these bits is as likely to be a flag as the address of the first thing in some memory."""


class Scope:
    """One side's view of the builds.

    A name that an object leaves undefined is sought in its own build, in the libraries, and last in the other build.
    That gives a half-done decompilation the original's tables, and the code of what it has inlined.
    """

    def __init__(self, unit: Unit, own: Build, libraries: Sequence[Build], addresses: Mapping[str, int]) -> None:
        """`unit` has the function that is checked, and `addresses` are what symbol files say of undefined names."""
        self.unit = unit
        self.other = self
        """The other side's scope."""
        self._own = own
        self._libraries = libraries
        self._addresses = addresses
        self._references: dict[Piece, list[Reference]] = {}
        self._made: dict[str, Piece] = {}

    def find_own(self, name: str, file: str = "") -> Target | None:
        """Return what its own build defines under a name."""
        if isinstance(self.unit, LinkedUnit):
            return self.unit.find(name, file)
        return self._own.find(name)

    def knows(self, piece: Piece) -> bool:
        """Whether its own build has anything under one of a piece's names."""
        return any(self.unit.mentions(name) or self.find_own(name) is not None for name in piece.lasting_names)

    def _resolve(self, undefined: Piece) -> Target:
        name = undefined.name
        found = self.find_own(name)
        for library in self._libraries:
            found = found or library.find(name)
        if found is None and (found := self.other.find_own(name)) is not None and not found[0].is_absolute:
            return found
        if found is None and name not in self._made:
            self._made[name] = self._made_up(name) or undefined
        return found or (self._made[name], self._made[name].mode)

    def _made_up(self, name: str) -> Piece | None:
        """Return a piece for a name that no build defines, if the platform or a symbol file knows it."""
        helpers = self.unit.platform.linking.HELPERS
        if name in helpers:
            mode, code = helpers[name]
            return Piece("function", (name,), len(code), True, False, mode, load=lambda _: Contents(code))
        if name in self._addresses:
            return absolute(self._addresses[name], name)
        return None

    def references(self, piece: Piece) -> list[Reference]:
        """Return a piece's references, with undefined names looked up, and without guesses that seem to be wrong."""
        if piece not in self._references:
            references = [self._resolved(each) for each in piece.contents.references]
            if any(each.guessed is not None for each in references):
                references = self._believed(piece, references)
            self._references[piece] = references
        return self._references[piece]

    def _resolved(self, reference: Reference) -> Reference:
        if reference.target.kind != "undefined" or reference.target.is_absolute:
            return reference
        target, offset = self._resolve(reference.target)
        addend = reference.addend + offset
        if target.kind == "function" and offset & target.mode:
            addend = reference.addend + offset - target.mode | target.mode  # Assembly may have added the mode itself.
        return reference._replace(target=target, addend=addend)

    def _believed(self, piece: Piece, references: list[Reference]) -> list[Reference]:
        """Drop each guess for which the other linked build has the very same number, with another meaning."""
        twins = [scope.find_own(piece.name, piece.file) for scope in (self, self.other) if scope.unit is not piece.unit]
        if not twins or twins[0] is None or not isinstance(twins[0][0].unit, LinkedUnit):
            return references
        twin = twins[0][0]
        if piece.kind == "function":
            theirs = {each.guessed: each for each in twin.contents.references}
            # If data has moved by just the distance between two pointers, each build has the other's number by chance.
            numbers = [each for each in references if self._has_number(twin, each) and not _has_pointer(twin, each)]
            wrong = [each for each in numbers if not _could_be_pointers(each, theirs.get(each.guessed), twin)]
        else:
            theirs = {each.offset: each for each in twin.contents.references}
            numbers = [each for each in references if _word(piece, each) == _word(twin, each)]
            wrong = [each for each in numbers if not _could_be_pointers(each, theirs.get(each.offset), twin)]
        dropped = {each.offset for each in wrong if each.guessed is not None}
        return [each for each in references if each.offset not in dropped]

    def _has_number(self, function: Piece, reference: Reference) -> bool:
        """Whether a function has a guess's number in its pool too."""
        if reference.guessed is None or reference.field.unit:
            return False
        return reference.guessed.to_bytes(reference.field.size, self.unit.platform.byte_order) in function.contents.data


def _has_pointer(function: Piece, reference: Reference) -> bool:
    """Whether a function refers to the same place as a guess does, under the same name and by another number."""
    return any(
        each.addend == reference.addend and each.guessed != reference.guessed
        for each in function.contents.references
        if each.target.lasting_names & reference.target.lasting_names
    )


def _word(piece: Piece, reference: Reference) -> bytes:
    return piece.contents.data[reference.offset : reference.offset + reference.field.size]


def _could_be_pointers(ours: Reference, theirs: Reference | None, twin: Piece) -> bool:
    """Whether one number is best taken for a pointer in both builds. `theirs` is what `twin` makes of it."""
    if theirs is None:
        return False
    names = ours.target.lasting_names, theirs.target.lasting_names
    if ours.addend == theirs.addend and (names[0] & names[1] or not (names[0] or names[1])):
        return True
    # Code that uses the wrong variable may by chance have the right one's address.
    are_starts = ours.addend == ours.target.mode and theirs.addend == theirs.target.mode
    if twin.kind != "function" or not are_starts:
        return False
    reached = (piece for each in twin.contents.references for piece in (each.target, *each.nearby))
    return bool((ours.guessed or 0) & _ROUND) or any(piece.lasting_names & names[0] for piece in reached)
