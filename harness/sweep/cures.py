"""Works out which input is to blame when the original follows a bad address, and what that input is really for."""

from __future__ import annotations

from ..support.errors import HaltKind
from .inputs import Input
from .shape import Shape, Use
from .side import FAULTS
from .taints import Taint
from .territory import ARENA, STUBS
from .watcher import Watcher


def cures(shape: Shape, watcher: Watcher, strayed: Taint | None) -> dict[Input, Use]:
    """Return new uses for some inputs, with which the run would get further. There may be none.

    `strayed` is the taint of the first access that strayed, if one did. That came before any fault.
    """
    stop = watcher.record.stop
    if strayed is None and stop and stop.kind is HaltKind.FLOAT_TRAP:
        return {each: Use.FLOAT for each in watcher.floats if shape.role(each).use in (Use.NUMBER, Use.FLOAT)}
    taint = strayed
    if taint is None and watcher.record.impossible == FAULTS:
        taint = watcher.culprit
    if taint is None:
        return {}
    if strayed is None and stop and stop.kind is HaltKind.BAD_JUMP and taint.anchor is None and taint.bases:
        pointer = taint.bases[0]
        return {} if watcher.values[pointer] in STUBS else {pointer: Use.CODE}
    followed = [each for each in taint.bases if watcher.values[each] in ARENA]
    others = [each for each in taint.bases if each not in followed]
    if taint.anchor is None and not followed and others:
        return {min(others, key=lambda each: _unlikeliness(shape, each)): Use.POINTER}
    too_large = [each for each in (*others, *taint.indexes) if shape.role(each).use is Use.NUMBER]
    if too_large:
        return dict.fromkeys(too_large, Use.INDEX)
    return _swapped(shape, watcher, followed, others)


def _unlikeliness(shape: Shape, input: Input) -> int:
    """Rank the inputs that an address was added up from. The first is taken for the pointer."""
    role = shape.role(input)
    if role.use is Use.POINTER:
        return 0
    return 1 + role.is_declared + 2 * (role.use is not Use.NUMBER)


def _swapped(shape: Shape, watcher: Watcher, followed: list[Input], others: list[Input]) -> dict[Input, Use]:
    """An address is bad although its indexes are small. Then what was taken for the pointer may be the index."""
    stop = watcher.record.stop
    guessed = [each for each in followed if not shape.role(each).is_declared]
    is_near = stop is None or stop.target is None or stop.target in ARENA
    if not guessed or is_near or any(watcher.values[each] > 0xFF for each in others):
        return {}
    if len(followed) > 1:
        return {guessed[-1]: Use.INDEX}
    return {guessed[0]: Use.INDEX, others[0]: Use.POINTER} if others else {}
