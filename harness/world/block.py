"""Blocks: the stretches of a loaded world's bytes that types read and write."""

from __future__ import annotations

from typing import Any, Protocol

GAP = 32
"""The least junk after each of the arena's objects, so that running off the end of one is noticed."""
_ALIGNMENT = 16


def footprint(size: int) -> int:
    """Return the room that an object takes in the arena, with the gap after it."""
    return (size + GAP + _ALIGNMENT - 1) & -_ALIGNMENT


class Block:
    """Bytes that lie together: a field of the world, the whole arena, a fixed object, or a value outside the world."""

    __slots__ = ("address", "data", "views", "world_memory")

    def __init__(self, world_memory: ObjectMemory, address: int, data: bytearray | memoryview) -> None:
        self.world_memory = world_memory
        """Where the pointers in this block lead."""
        self.address = address
        """The address of its first byte, or 0 if it is not in the game's memory."""
        self.data = data
        self.views: dict[tuple[int, object], Any] = {}
        """The views that have been made of it, by offset and type. One place always gives the same view."""

    def view(self, type: Any, offset: int) -> Any:
        """Return the view that a pointer into this block leads to. Getting it is no use of the block's bytes."""
        return type.get(self, offset)


class ObjectMemory(Protocol):
    """What types need of the memory around a block, to follow pointers and to make their targets.

    `WorldMemory` is the implementation, and describes each member.
    """

    heap: Block
    types: dict[int, Any]
    depth: int

    def allocate(self, type: Any, data: bytes) -> int:
        """Put an object in the arena, and return its offset there."""

    def find(self, address: int, size: int) -> Block | None:
        """Return the block in which these bytes are all part of one object, if there is one."""
