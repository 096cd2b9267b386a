"""A world in use. One stage takes world after world, so that the views of it are made only once."""

from __future__ import annotations

import mmap
import struct
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from ..compiled import Function
from ..errors import DoesNotFit
from .space import Outline, Space

if TYPE_CHECKING:
    from .types import Type

_MOST_VIEWS = 50_000


class Block:
    """Bytes that lie together: a field of the world, the whole arena, a kept object or a value apart."""

    __slots__ = ("address", "data", "stage", "views")

    def __init__(self, stage: Stage, address: int, data: bytearray | memoryview) -> None:
        self.stage = stage
        self.address = address
        """0 if the block is not in guest memory."""
        self.data = data
        self.views: dict[tuple[int, object], Any] = {}


class Stage:
    def __init__(self, outline: Outline) -> None:
        self.outline, self.arena, self._arena_end = outline, outline.arena, outline.arena.stop
        fields, heap = self._lay_out()
        self.fields = [Block(self, field.address, data) for field, data in zip(outline.fields, fields, strict=True)]
        self.heap = Block(self, self.arena.start, heap)
        self.types: dict[int, Type[Any]] = {}
        """The arena's objects by address, lowest first."""
        self._shares_types = False
        """Whether a Space has that table too, so that it must be copied before it changes."""
        self._starts: tuple[object, list[int]] = None, []
        self.free = self.arena.start
        self.depth = 0
        """How many pointers deep generation is."""
        self.kept: list[tuple[Type[Any], Block]] = []
        self._own_places = {block.address: block for block in self.fields if block.address}

    # Where the bytes are.

    def _lay_out(self) -> tuple[Sequence[memoryview], memoryview]:
        """The memory of each field, and of the arena."""
        self._buffer = mmap.mmap(-1, self.outline.size + len(self.arena) + 1)
        self._shift = self.outline.size - self.arena.start
        whole = memoryview(self._buffer)
        return [whole[field.part] for field in self.outline.fields], whole[self.outline.size :]

    def _put(self, image: bytes) -> None:
        """Take the fields, and the arena up to `free`."""
        self._buffer[: len(image)] = image

    def _take(self, free: int) -> bytes:
        return self._buffer[: free + self._shift]

    def _in_arena(self, address: int, data: bytes) -> None:
        offset = address + self._shift
        self._buffer[offset : offset + len(data)] = data

    def _apart(self, address: int, data: bytes) -> bytearray | memoryview:
        return bytearray(data)

    # Whole worlds.

    def load(self, world: Space) -> None:
        self.types = world.types
        self._shares_types = True
        self.free = world.free
        if not (world.kept or self.kept or len(self.heap.views) > _MOST_VIEWS):
            self._put(world.image)
            return
        self.heap.views.clear()
        while self.kept:
            del self._own_places[self.kept.pop()[1].address]
        self._put(world.image[: self.outline.size + world.used])
        for kept in world.objects[len(world.objects) - len(world.kept) :]:
            self.keep(kept.type, kept.address, world.image[kept.part])

    def image(self, free: int) -> bytes:
        """Laid out as that of a world whose arena ends at `free`."""
        if self.kept:
            return b"".join([self._take(free), *[block.data for _, block in self.kept]])
        return self._take(free)

    def freeze(self) -> Space:
        kept = [(type, block.address) for type, block in self.kept] if self.kept else ()
        self._shares_types = True
        return Space(self.outline, self.image(self.free), self.types, self.free, kept)

    # Objects.

    def allocate(self, type: Type[Any], data: bytes) -> int:
        """Put an object in the arena, and return its address. `data` includes the gap after it."""
        address = self.free
        end = address + len(data)
        if end > self._arena_end:
            raise DoesNotFit(f"the arena of {len(self.arena):,} bytes has no room for {type.size:,} more")
        self._in_arena(address, data)
        if self._shares_types:
            self.types, self._shares_types = self.types.copy(), False
        self.types[address] = type
        self.free = end
        return address

    def has_room(self, address: int, size: int) -> bool:
        """Whether an object could have this place of its own."""
        taken = [(self.arena.start, len(self.arena)), *((at, len(b.data)) for at, b in self._own_places.items())]
        free = not any(-size < address - start < length for start, length in taken)
        return free and address != 0 and address not in self._own_places

    def keep(self, type: Type[Any], address: int, data: bytes) -> Block:
        """Add an object at a place of its own."""
        block = self._own_places[address] = Block(self, address, self._apart(address, data))
        self.kept.append((type, block))
        return block

    def find(self, address: int, size: int) -> Block | None:
        """The block in which these bytes are all part of one object."""
        if self.heap.address <= address < self.free:
            start = address if address in self.types else self._start_before(address)
            return self.heap if address + size <= start + self.types[start].size else None
        block = self._own_places.get(address)
        if block is None:
            block = next((b for at, b in self._own_places.items() if 0 <= address - at <= len(b.data) - size), None)
        return block if block and address + size <= block.address + len(block.data) else None

    def _start_before(self, address: int) -> int:
        if self._starts[0] is not self.types:
            self._starts = self.types, []
        starts = self._starts[1]
        starts += reversed([*islice(reversed(self.types), len(self.types) - len(starts))])
        return starts[bisect(starts, address) - 1]

    def objects(self) -> Iterator[tuple[int, bytearray | memoryview]]:
        """The address and bytes of each that is in guest memory. New ones come last."""
        yield from ((address, block.data) for address, block in self._own_places.items())
        for start, type in self.types.items():
            yield start, self.heap.data[start - self.heap.address :][: type.size]


class ScatteredStage(Stage):
    """A stage whose fields lie apart, in memory that others use too."""

    def __init__(self, outline: Outline, fields: Sequence[memoryview], heap: memoryview) -> None:
        self._views, self._heap = fields, heap
        scatter = Function("image", cut=struct.Struct("".join(f"{len(view)}s" for view in fields)).unpack_from)
        scatter.add("[" + "".join(f"{scatter.name(view)}[:], " for view in fields) + "] = cut(image)")
        self._scatter = scatter.define()
        super().__init__(outline)

    def _lay_out(self) -> tuple[Sequence[memoryview], memoryview]:
        return self._views, self._heap

    def _put(self, image: bytes) -> None:
        self._scatter(image)
        self._in_arena(self.heap.address, image[self.outline.size :])

    def _in_arena(self, address: int, data: bytes) -> None:
        self._heap[address - self.arena.start :][: len(data)] = data

    def _take(self, free: int) -> bytes:
        return b"".join([*self._views, self._heap[: free - self.heap.address]])
