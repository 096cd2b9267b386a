"""Cuts one section into pieces, at its symbols. It serves objects and linked programs alike."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import NamedTuple

from ...platforms.linking import Mark
from ..sections import Content
from ..symbols import SymbolKind
from ..variables import is_constant_name
from .pieces import Piece, PieceKind

_LARGEST_UNSIZED_FUNCTION = 0x1_0000
_LONGEST_POOL = 0x1000
_MOST_NESTED = 8
"""How many symbols may lie inside another before the addresses after them are no longer found in it."""
_MOST_NEIGHBOURS = 32


class Label(NamedTuple):
    """A symbol in a section."""

    name: str
    offset: int
    """Where its first byte is, counted as `Piece.offset` is."""
    size: int
    kind: SymbolKind
    is_local: bool
    mode: int
    file: str


@dataclass(eq=False)
class CutSection:
    """A section. Its named pieces are made at once, and its nameless ones when something refers to them."""

    name: str
    span: range
    content: Content
    model: Piece
    """What all its pieces have in common."""
    marks: Sequence[Mark]
    """Where code and data start, in order, if the assembler has noted that."""

    def __post_init__(self) -> None:
        self.named: list[Piece] = []
        """In the order of their offsets."""
        self._starts: list[int] = []
        self._mark_offsets = [offset for offset, _ in self.marks]
        self._nameless: dict[tuple[PieceKind, int, int], Piece] = {}

    def cut(self, labels: Iterable[Label], mode_at: Callable[[Label], int]) -> None:
        """Make the named pieces. `mode_at` is asked for the mode bits of a function where there are no marks."""
        end_of_sized = self.span.start
        ordered = sorted(labels, key=lambda label: (label.offset, not label.size, label.is_local, not label.kind))
        for offset, together in groupby(ordered, key=lambda label: label.offset):
            aliases = list(together)
            first = aliases[0]
            kind = self._kind(aliases)
            if kind is None or (offset < end_of_sized and not (first.size and first.kind)):
                continue  # It is a label inside another piece.
            size = min(first.size, self.span.stop - offset)
            end_of_sized = max(end_of_sized, offset + size)
            # Beside a symbol with a size, a bare label is most often a linker's note of where a section starts.
            names = [each.name for each in aliases if each.kind or each.size or not size]
            piece = replace(self.model, kind=kind, names=tuple(dict.fromkeys(names)), offset=offset, size=size)
            piece.is_sized, piece.is_local, piece.file = size > 0, first.is_local, first.file or piece.file
            if kind == "function":
                mode = self.mode_at(offset)
                piece.mode = mode_at(first) if mode is None else mode | first.mode
            self.named.append(piece)
        self._starts = [piece.offset for piece in self.named]
        for piece, following in pairwise(self.named):
            piece.following = following
        for piece in self.named:
            piece.size = piece.size or self._unsized_extent(piece.kind, piece.offset)

    def _kind(self, aliases: Sequence[Label]) -> PieceKind | None:
        """Say what starts at some labels, or return None if they only mark a place in the function before them."""
        first = aliases[0]
        if any(label.kind == "code" for label in aliases):
            return "function"
        if not first.kind and self.content in ("code", "mixed"):
            if first.is_local and not first.size and self.named and self.named[-1].kind == "function":
                return None
            if self.is_code(first.offset):
                return "function"
        if self.content in ("code", "constant") or first.kind == "constant":
            return "constant"
        if self.content != "blank" and is_constant_name(first.name):
            return "constant"
        return "variable"

    def _unsized_extent(self, kind: PieceKind, offset: int) -> int:
        extent = self.next_start(offset) - offset
        return min(extent, _LARGEST_UNSIZED_FUNCTION) if kind == "function" else extent

    def mode_at(self, offset: int) -> int | None:
        """Return the mode bits of the code at an offset, or None if the marks do not say that it is code."""
        index = bisect_right(self._mark_offsets, offset)
        return self.marks[index - 1][1] if index else None

    def is_code(self, offset: int) -> bool:
        """Whether instructions are at an offset, as far as the file tells."""
        if self.marks:
            return self.mode_at(offset) is not None
        return self.content == "code"

    def marks_of(self, function: Piece) -> list[Mark]:
        """Return the marks in a function, counted from its start."""
        first = bisect_right(self._mark_offsets, function.offset)
        last = bisect_left(self._mark_offsets, function.offset + function.size)
        return [(0, function.mode), *((offset - function.offset, mode) for offset, mode in self.marks[first:last])]

    def room_of(self, function: Piece) -> int:
        """Return how many bytes a function may have, if a pool of constants follows its given size."""
        end = function.offset + function.size
        return min(self.next_start(end - 1), end + _LONGEST_POOL) - function.offset

    def next_start(self, offset: int) -> int:
        """Return where the first named piece after an offset starts, or else where the section ends."""
        index = bisect_right(self._starts, offset)
        return self._starts[index] if index < len(self._starts) else self.span.stop

    def holding(self, offset: int) -> Piece | None:
        """Return the named piece that an offset is in."""
        index = bisect_right(self._starts, offset)
        for piece in reversed(self.named[max(0, index - _MOST_NESTED) : index]):
            if offset < piece.offset + max(piece.size, 1):
                return piece
        return None

    def gap(self, offset: int) -> range:
        """Return the stretch between named pieces that an offset is in."""
        index = bisect_right(self._starts, offset)
        start = self.span.start
        if index:
            start = min(offset, self.named[index - 1].offset + self.named[index - 1].size)
        return range(start, self.next_start(offset))

    def nameless(self, kind: PieceKind, span: range, mode: int = 0) -> Piece:
        """Return the piece for some bytes that have no name. It is the same one each time."""
        key = kind, span.start, span.stop
        if key not in self._nameless:
            self._nameless[key] = replace(self.model, kind=kind, offset=span.start, size=len(span), mode=mode)
        return self._nameless[key]

    def nameless_function(self, offset: int, mode: int) -> Piece:
        """Return the piece for code that has no name. It reaches to the next that has one."""
        return self.nameless("function", range(offset, offset + self._unsized_extent("function", offset)), mode)

    def pooled_with(self, piece: Piece, addend: int, offsets: Iterable[int]) -> tuple[Piece, ...]:
        """Return the other data that code reaches by adding these offsets to an address in a piece.

        CodeWarrior reaches all of a file's data from the start of its section. Such data must keep its layout.
        """
        if piece.kind == "function":
            return ()
        found = (self.holding(piece.offset + addend + offset) for offset in offsets if addend + offset >= piece.size)
        pooled = tuple(dict.fromkeys(each for each in found if each and each is not piece and each.kind != "function"))
        for each in (piece, *pooled) if pooled else ():
            each.is_anchored = True
        return pooled

    def neighbours(self, piece: Piece, before: int, after: int) -> tuple[Piece, ...]:
        """Return the named data that ends at most `before` bytes before a piece, or starts at most `after` past it."""
        index = bisect_left(self._starts, piece.offset)
        near = self.named[max(0, index - _MOST_NEIGHBOURS) : index + _MOST_NEIGHBOURS]
        return tuple(
            each
            for each in near
            if each is not piece and each.kind != "function" and not each.is_literal
            if piece.offset - before <= each.offset + each.size and each.offset <= piece.offset + piece.size + after
        )
