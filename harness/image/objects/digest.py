"""Tells whether a function has changed from one build to the next, wherever a linker has moved it."""

from __future__ import annotations

import hashlib
from collections import deque

from .pieces import Piece
from .scope import Scope

_DEEPEST_CALLEE = 3
"""A sweep may run a function's callees and theirs, and it reads the code of the next."""
_MOST_PIECES = 2000


def digest_of(scope: Scope, function: Piece) -> str | None:
    """Return text that changes with a function, its near callees and their constants; or None if those are too many."""
    whole = hashlib.sha256()
    depths = {function: 0}
    numbers = {function: 0}
    waiting = deque([function])
    while waiting:
        piece = waiting.popleft()
        whole.update(repr((piece.kind, sorted(piece.lasting_names), piece.size, piece.mode)).encode())
        if piece.is_absolute:
            whole.update(repr(piece.offset).encode())
        if piece.kind not in ("function", "constant") or depths[piece] > _DEEPEST_CALLEE:
            continue
        whole.update(_without_fields(scope, piece))
        for reference in scope.references(piece):
            targets = (reference.target, *reference.nearby)
            for target in targets:
                if target not in numbers:
                    numbers[target] = len(numbers)
                    depths[target] = depths[piece] + (target.kind == "function")
                    waiting.append(target)
            around = [(numbers[each], each.offset - reference.target.offset) for each in targets]
            whole.update(repr((reference.offset, reference.addend, around)).encode())
        if len(numbers) > _MOST_PIECES:
            return None
    return whole.hexdigest()


def _without_fields(scope: Scope, piece: Piece) -> bytes:
    platform = scope.unit.platform
    data = bytearray(piece.contents.data)
    for each in scope.references(piece):
        platform.linking.store(each.field, data, each.offset, platform.byte_order, 0)
    return bytes(data) + piece.contents.tail
