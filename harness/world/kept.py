"""Fields that keep the values that a save state has."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ..errors import InputError
from .arrays import Array
from .pick import Pick
from .pointers import Pointer
from .space import Block, Space
from .structs import Layout
from .types import Fill, Filling, Type

Reader = Callable[[int, int], bytes | None]
MOST_OBJECTS = 2000


class SpaceOnState(Space):
    """A world while it is being generated."""

    def __init__(self, arena: range, read: Reader) -> None:
        super().__init__(arena)
        self.read = read
        self.unfilled: deque[Callable[[], None]] = deque()
        """The targets of kept pointers. They take turns, as a game's list may be too long to recurse down."""


class kept(Filling):
    """The state's value, with all that it points at, but for the fields that are given a range here.

    The names are those of a struct's fields: its own, its elements' if it is an array, or its target's.
    """

    def __init__(self, /, **ranges: object) -> None:
        self._ranges: Mapping[str, object] = ranges

    def filler(self, type: Type[Any]) -> Fill:
        if isinstance(type, Pointer):
            return self._follow(type)
        if isinstance(type, Array) and (self._ranges or type.pointers):
            each = self.filler(type.element)
            return _in_turn([(offset, each) for _, offset, _ in type.parts])
        names = [step[1:] for step, _, _ in type.parts] if isinstance(type, Layout) else []
        for name in self._ranges.keys() - names:
            raise InputError(f"kept({name}=...): {type} has no such field")
        if not (self._ranges or type.pointers):
            return partial(_copy, type)
        return _in_turn([(at, part.filler(self._ranges.get(step[1:], kept()))) for step, at, part in type.parts])

    def _follow(self, pointer: Pointer[Any]) -> Fill:
        """A target stays at its address. One that is outside the state, or overlaps another, is not followed."""
        compiled: list[Fill] = []  # on first use: the target may hold this very pointer

        def fill(block: Block, offset: int, pick: Pick) -> None:
            _copy(pointer, block, offset, pick)
            space, address, target = block.space, pointer.word.get(block, offset), pointer.target
            assert isinstance(space, SpaceOnState)
            if address in space.arena:
                raise InputError(f"the state points at {address:#010x}, in the arena: give the Game another arena")
            if space.read(address, target.size) is None or not space.has_room(address, target.size):
                return
            if len(space.blocks) > MOST_OBJECTS:
                raise InputError(f"kept pointers reach over {MOST_OBJECTS:,} objects: declare some as numbers")
            if not compiled:
                compiled.append(self.filler(target))
            space.unfilled.append(partial(compiled[0], space.add(target, address, bytearray(target.blank)), 0, pick))
            if len(space.unfilled) == 1:
                while space.unfilled:
                    space.unfilled[0]()
                    space.unfilled.popleft()

        return fill


def _in_turn(steps: list[tuple[int, Fill]]) -> Fill:
    def fill(block: Block, offset: int, pick: Pick) -> None:
        for at, step in steps:
            step(block, offset + at, pick)

    return fill


def _copy(type: Type[Any], block: Block, offset: int, pick: Pick) -> None:
    """Only declared bits: the rest of the state's bytes never enter a world."""
    space, address = block.space, block.address + offset
    if not isinstance(space, SpaceOnState):
        raise InputError("a field is kept(), and the case has no state=")
    if not block.address or block.address in space.arena:
        raise InputError(f"a kept() {type} is given or newly made, so the state does not hold it: use at(...)")
    data = space.read(address, type.size)
    if data is None:
        raise InputError(f"a kept() {type} is at {address:#010x}, which the state does not hold")
    if type.padded:
        others = int.from_bytes(block.data[offset : offset + type.size], "little") & ~type.mask
        data = (int.from_bytes(data, "little") & type.mask | others).to_bytes(type.size, "little")
    block.data[offset : offset + type.size] = data
