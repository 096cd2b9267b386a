"""Finds the pieces that each side of a pair needs, and decides which callees run for real."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterator, Sequence

from ...support.errors import InputError
from ..demangle import demangle
from ..windows_names import STACK_CHECKS
from .pieces import Piece, Reference
from .scope import Scope

MOST_INLINED = 16
"""How many functions that only one side calls are run for real. Any more are skipped."""
_MOST_NAMELESS = 24
"""A function with no name cannot be skipped, since nothing tells which of the other side it is."""
_MOST_CONSTANTS = 1500
"""How many constants of one side are loaded. Tables that point to tables can lead to all of a game's assets."""


class Reach:
    """The pieces that one function leads to, in the order in which they are first used."""

    def __init__(self, scope: Scope, root: Piece, is_whole: bool = False) -> None:
        """With `is_whole`, every callee runs, and variables have their initial values, as in a linked program."""
        self.scope = scope
        self.root = root
        self.is_whole = is_whole
        self.pieces: dict[Piece, None] = {}
        self.loaded: dict[Piece, list[Reference]] = {}
        """The pieces whose bytes are needed, with their references."""
        self.used: dict[Piece, None] = {}
        """The pieces that code refers to directly."""
        self.called: dict[Piece, int] = {}
        """The pieces that code calls or jumps to, each with the mode bits of the first such code."""
        self.anchored: set[Piece] = set()
        """The pieces that code is thought to reach from a neighbour's address."""
        self._constants = self._nameless = 0
        self.load(root)

    def load(self, first: Piece) -> None:
        """Add a piece's bytes, and all that must come with them. Code comes before data, so that it is used first."""
        self.pieces[first] = None
        waiting = deque([first])
        while waiting:
            piece = waiting.popleft()
            if piece in self.loaded or not self._admit(piece):
                continue
            self.loaded[piece] = self.scope.references(piece)
            for needed in self._follow(piece):
                if needed.kind == "function":
                    waiting.appendleft(needed)
                else:
                    waiting.append(needed)

    def _admit(self, piece: Piece) -> bool:
        if piece.kind == "undefined":
            return False
        if piece.contents.problem:
            if self.is_whole and piece is not self.root:
                return False  # It may never be reached.
            raise InputError(f"{demangle(piece.name) or 'a nameless piece'} of {piece.file} {piece.contents.problem}")
        self._nameless += piece.kind == "function" and not piece.names
        if self._nameless > _MOST_NAMELESS and not self.is_whole:
            raise InputError(
                f"{demangle(self.root.name)} leads to more than {_MOST_NAMELESS} functions that have no name: "
                "keep the symbols of static functions"
            )
        self._constants += piece.kind != "function"
        return piece.kind == "function" or self.is_whole or self._constants <= _MOST_CONSTANTS

    def _follow(self, piece: Piece) -> Iterator[Piece]:
        """Note what a piece refers to, and yield what must be loaded with it."""
        is_code = piece.kind == "function"
        for reference in self.loaded[piece]:
            target = reference.target
            if is_code:
                self.used[target] = None
            if reference.field.is_branch and (target is not piece or reference.addend <= piece.mode):
                self.called.setdefault(target, reference.field.branch_mode or 0)
            for each in (target, *reference.nearby):
                self.pieces[each] = None
                if self.is_whole or each.kind == "constant":
                    yield each
            if target.kind == "function" and piece.name not in STACK_CHECKS and self._must_run(reference, is_code):
                yield target
        # Helpers are written in assembly, and often go on into the next one.
        following, end = piece.following, piece.offset + (piece.size if piece.is_sized else len(piece.contents.data))
        if piece.is_helper and following and following.is_helper and following.offset < end + 4:
            self.pieces[following] = None
            yield following

    def _must_run(self, reference: Reference, is_from_code: bool) -> bool:
        """Whether a function cannot be skipped: it is a helper, has no name to log, or is entered past its start."""
        target = reference.target
        if target.is_helper or not target.lasting_names:
            return is_from_code
        is_entered = reference.field.is_branch or reference.field.is_short
        return is_entered and (reference.addend not in (0, target.mode) or not reference.field.is_branch)

    def called_names(self) -> set[str]:
        """Return the names of all that it calls."""
        return {name for piece in self.called for name in piece.lasting_names}


def choose_callees(sides: Sequence[Reach], run: Collection[str]) -> None:
    """Load the callees named in `run`, and of those that one side calls and the other may have inlined."""
    running = set(run)
    for _ in range(MOST_INLINED):
        _run_on_both_sides(sides, running)
        candidates = [
            (side, piece)
            for side, other in zip(sides, reversed(sides), strict=True)
            for names in [other.called_names()]
            for piece in side.called
            if piece.kind == "function" and piece not in side.loaded and not piece.lasting_names & names
            if not piece.contents.problem
        ]
        if not candidates:
            return
        # If one side calls f, and the other has inlined f and so calls g, then running f makes g common to both.
        inner = {name for side, piece in candidates for name in _called_within_unit(side, piece)}
        outer = [piece for _, piece in candidates if not piece.lasting_names & inner]
        own = [piece for piece in outer if any(piece.unit is side.root.unit for side in sides)]
        running |= (own or outer or [candidates[0][1]])[0].lasting_names
    _run_on_both_sides(sides, running)


def _run_on_both_sides(sides: Sequence[Reach], running: set[str]) -> None:
    """Load each function of these names, and each that runs on the other side, until there is no more to load."""
    while True:
        running |= {name for side in sides for piece in side.loaded if piece.kind == "function" for name in piece.names}
        missing = [
            (side, piece)
            for side in sides
            for piece in side.pieces
            if piece.kind == "function" and piece not in side.loaded and not side.is_whole
            if not running.isdisjoint(piece.names) or (running and demangle(piece.name) in running)
        ]
        if not missing:
            return
        for side, piece in missing:
            side.load(piece)


def _called_within_unit(side: Reach, function: Piece) -> set[str]:
    """Return the names that a function calls, itself or through others of its file, which could be inlined with it."""
    names: set[str] = set()
    waiting, seen = [function], {function}
    while waiting and len(seen) <= MOST_INLINED:
        for reference in side.scope.references(waiting.pop()):
            callee = reference.target
            if reference.field.is_branch and callee not in seen:
                seen.add(callee)
                names |= callee.lasting_names
                if callee.kind == "function" and (callee.unit, callee.file) == (function.unit, function.file):
                    waiting.append(callee)
    return names
