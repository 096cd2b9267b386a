"""Fields that keep the values that a save state has."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ..support.errors import InputError
from .arrays import Array
from .generator import Fill, compile_steps
from .image import Outline, WorldImage
from .memory import Block, WorldMemory
from .pick import Pick
from .pointers import Pointer
from .structs import Layout
from .types import Filling, Type

Reader = Callable[[int, int], bytes | None]
MOST_OBJECTS = 2000


class MemoryOnState(WorldMemory):
    """Where the worlds of a case with a state are generated."""

    def __init__(self, outline: Outline, read: Reader) -> None:
        super().__init__(outline)
        self.read = read
        self.unfilled: deque[Callable[[], None]] = deque()
        """The targets of kept pointers. They take turns, as a game's list may be too long to recurse down."""

    def load(self, world: WorldImage) -> None:
        super().load(world)
        self.unfilled.clear()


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
            return compile_steps([(offset, each) for _, offset, _ in type.parts])
        names = [step[1:] for step, _, _ in type.parts] if isinstance(type, Layout) else []
        for name in self._ranges.keys() - names:
            raise InputError(f"kept({name}=...): {type} has no such field")
        if not (self._ranges or type.pointers):
            return partial(_copy, type)
        return compile_steps([(at, part.filler(self._ranges.get(step[1:], kept()))) for step, at, part in type.parts])

    def _follow(self, pointer: Pointer[Any]) -> Fill:
        """A target stays at its address. One that is outside the state, or overlaps another, is not followed."""
        compiled: list[Fill] = []  # on first use: the target may hold this very pointer

        def fill(block: Block, offset: int, pick: Pick) -> None:
            _copy(pointer, block, offset, pick)
            world_memory, address, target = block.world_memory, pointer.word.get(block, offset), pointer.target
            assert isinstance(world_memory, MemoryOnState)
            if address in world_memory.arena:
                raise InputError(f"the state points at {address:#010x}, in the arena: give the Game another arena")
            if world_memory.read(address, target.size) is None or not world_memory.has_room(address, target.size):
                return
            if len(world_memory.kept) >= MOST_OBJECTS:
                raise InputError(f"kept pointers reach over {MOST_OBJECTS:,} objects: declare some as numbers")
            if not compiled:
                compiled.append(self.filler(target))
            world_memory.unfilled.append(
                partial(compiled[0], world_memory.keep(target, address, target.blank), 0, pick)
            )
            if len(world_memory.unfilled) == 1:
                while world_memory.unfilled:
                    world_memory.unfilled[0]()
                    world_memory.unfilled.popleft()

        return fill


def _copy(type: Type[Any], block: Block, offset: int, pick: Pick) -> None:
    """Only declared bits: the rest of the state's bytes never enter a world."""
    world_memory, address = block.world_memory, block.address + offset
    if not isinstance(world_memory, MemoryOnState):
        raise InputError("a field is kept(), and the case has no state=")
    if not block.address or block.address in world_memory.arena:
        raise InputError(f"a kept() {type} is given or newly made, so the state does not hold it: use at(...)")
    data = world_memory.read(address, type.size)
    if data is None:
        raise InputError(f"a kept() {type} is at {address:#010x}, which the state does not hold")
    type.set_declared(block, offset, data)
