"""`kept()`: fields that start with the game's own bytes, from a save state or from the original's file."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from ..support.errors import InputError
from .block import Block
from .fixed_array import Array
from .generator import compile_steps
from .image import Outline, WorldImage
from .memory import WorldMemory
from .pick import Pick
from .pointers import Pointer
from .steps import Fill, Step
from .structs import Layout
from .types import AnyTypeRange, Type

Reader = Callable[[int, int], bytes | None]
"""Given an address and a size, it returns the bytes there, or None unless it has them all."""

MOST_OBJECTS = 2000
"""How many objects the kept pointers of one world may reach."""


class ByteSource(NamedTuple):
    """A place that kept bytes come from."""

    name: str
    """What messages call it, such as "the state"."""
    read: Reader


class GeneratingMemory(WorldMemory):
    """The memory in which worlds are generated. It knows where kept bytes come from: the first source that has them."""

    def __init__(self, outline: Outline, sources: Sequence[ByteSource]) -> None:
        super().__init__(outline)
        self.sources = sources
        self.copied: list[tuple[int, Type[Any]]] | None = None
        """While this is a list, it gathers the address and the type of everything that is kept."""
        self._unfilled: deque[Callable[[], None]] = deque()

    def load(self, world: WorldImage) -> None:
        WorldMemory.load(self, world)
        if self._unfilled:  # An error has left them.
            self._unfilled.clear()

    def copy_in(self, type: Type[Any], block: Block, offset: int) -> int:
        """Give a place the game's bytes, and return the position of the source that had them.

        Only declared bits are copied, so the rest of the game's bytes never enter a world.
        """
        if not self.sources:
            raise InputError("it is kept(), and there is neither a state nor an original to take its bytes from")
        if not block.address or block.address in self.arena:
            holder = self.sources[0].name
            raise InputError(f"a kept() {type} is given or newly made, so {holder} does not hold it: use at(...)")
        address = block.address + offset
        for position, source in enumerate(self.sources):
            data = source.read(address, type.size)
            if data is not None:
                type.set_declared(block, offset, data)
                if self.copied is not None:
                    self.copied.append((address, type))
                return position
        problem = f"a kept() {type} is at {address:#010x}, which {self.sources[0].name} does not hold"
        for source in self.sources[1:]:
            problem += f", nor does {source.name}"
        raise InputError(f"{problem}: give it a range, or give the case a state= that has it")

    def add_target(self, target: Type[Any], address: int, source_position: int) -> Block | None:
        """Add a kept pointer's target as a fixed object, unless no source has it or another object is in its way.

        Only the pointer's own source and earlier ones count, so a state's pointer to ROM is not followed.
        """
        if address in self.arena:
            holder = self.sources[source_position].name
            raise InputError(f"{holder} points at {address:#010x}, in the arena: give the Game another arena")
        if not self.has_room(address, target.size):
            return None
        if all(source.read(address, target.size) is None for source in self.sources[: source_position + 1]):
            return None
        if len(self.fixed_objects) >= MOST_OBJECTS:
            raise InputError(f"kept pointers reach over {MOST_OBJECTS:,} objects: declare some as numbers")
        return self.add_fixed_object(target, address, target.blank)

    def fill_in_turn(self, fill: Callable[[], None]) -> None:
        """Fill a target once those that wait have been filled. A game's list may be too long to recurse down."""
        self._unfilled.append(fill)
        if len(self._unfilled) > 1:  # A call further out is working through them.
            return
        while self._unfilled:
            self._unfilled[0]()
            self._unfilled.popleft()


def _memory_of(block: Block) -> GeneratingMemory:
    if not isinstance(block.world_memory, GeneratingMemory):
        raise InputError("kept() can fill a field only while a world is generated")
    return block.world_memory


class kept(AnyTypeRange):
    """The game's own value, with all that it points at. It comes from the case's state, or else the original's file.

    A keyword gives one field of a struct another range. The struct is the field itself, each of its elements if it
    is an array, or its target if it is a pointer.
    """

    def __init__(self, /, **ranges: object) -> None:
        self.ranges: Mapping[str, object] = ranges

    def __repr__(self) -> str:
        return "kept(" + ", ".join(f"{name}={values!r}" for name, values in self.ranges.items()) + ")"

    def filler(self, type: Type[Any]) -> Fill:
        if isinstance(type, Pointer):
            return self._pointer_filler(type)
        if not self.ranges and not type.pointers:
            return partial(_copy_whole, type)
        if isinstance(type, Array):
            return self._array_filler(type)
        unknown = [name for name in self.ranges if not isinstance(type, Layout) or name not in type.fields]
        if unknown:
            raise InputError(f"kept({unknown[0]}=...): {type} has no such field")
        steps = []
        for step, offset, part in type.parts:
            values = self.ranges.get(step.removeprefix("."), kept())
            steps.append(Step(offset, part.filler(values)))
        return compile_steps(steps, type.name)

    def _array_filler(self, array: Array[Any]) -> Fill:
        fill_one = self.filler(array.element)

        def fill(block: Block, offset: int, pick: Pick) -> None:
            for n in range(array.length):
                fill_one(block, offset + n * array.element.size, pick)

        return fill

    def _pointer_filler(self, pointer: Pointer[Any]) -> Fill:
        # The target may hold this very pointer, so it is looked at only when the first one is reached.
        fill_target: Fill | None = None

        def fill(block: Block, offset: int, pick: Pick) -> None:
            nonlocal fill_target
            memory = _memory_of(block)
            source_position = memory.copy_in(pointer, block, offset)
            target = memory.add_target(pointer.target, pointer.address_in(block.data, offset), source_position)
            if target is None:
                return
            if fill_target is None:
                fill_target = self.filler(pointer.target)
            memory.fill_in_turn(partial(fill_target, target, 0, pick))

        return fill


def _copy_whole(type: Type[Any], block: Block, offset: int, pick: Pick) -> None:
    _memory_of(block).copy_in(type, block, offset)
