"""Notices a string of a linked program that goes on after a zero, as "ab\\0cd" does. Nothing there gives its size."""

from __future__ import annotations

from .linked_unit import LinkedUnit
from .pieces import Piece


def unlike_continuation(original: Piece, rebuilt: Piece) -> int:
    """Return the size of two nameless constants up to their second zero, if they seem to differ only after the first.

    They do if the bytes after that zero start alike and end otherwise, and nothing else points to those bytes.
    If they do not, return 0.
    """
    pieces = original, rebuilt
    if any(piece.kind != "constant" or piece.names or not isinstance(piece.unit, LinkedUnit) for piece in pieces):
        return 0
    (text, ours), (their_text, theirs) = map(_first_two_strings, pieces)
    if not text or text != their_text or ours == theirs or ours[:1] != theirs[:1]:
        return 0
    start = len(text) + 1
    if any(isinstance(each.unit, LinkedUnit) and each.offset + start in each.unit.pointed_to for each in pieces):
        return 0
    return start + max(len(ours), len(theirs)) + 1


def _first_two_strings(piece: Piece) -> tuple[bytes, bytes]:
    """Return the text that a piece starts with, and the bytes from its end to the next zero. Both may be empty."""
    data = piece.contents.data
    first, _, rest = (data + piece.contents.tail).partition(b"\0")
    if not (piece.is_open or len(data) == len(first) + 1):
        return b"", b""
    return first, rest.partition(b"\0")[0]
