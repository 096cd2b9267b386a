"""Memory that a world is loaded into, so that a side can run on it."""

from __future__ import annotations

import mmap
from bisect import bisect, insort
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from io import BytesIO
from itertools import islice
from typing import Any

from ..support.errors import DoesNotFit
from ..support.junk import USUAL
from .block import Block
from .image import Outline, WorldImage
from .memory_format import MemoryFormat
from .types import Type

_MOST_VIEWS = 50_000
"""Once the arena has more views than this, they are forgotten when the next world is loaded."""
_ALL = slice(None)


class WorldMemory:
    """Holds one world at a time, which can be read and changed there.

    It takes world after world into the same blocks, so that views of them are made only once. The bytes are its own,
    unless `memory` gives those of each field and of the arena, as an emulated machine does.
    """

    def __init__(self, outline: Outline, memory: tuple[Sequence[memoryview], memoryview] | None = None) -> None:
        self.outline = outline
        self.arena = outline.arena
        self.platform = outline.platform
        self.format = MemoryFormat.of(outline.platform)
        self._put_fields: Callable[[bytes], None]
        self._take_fields: Callable[[], bytes]
        self._put_fixed_objects: Callable[[bytes], None] | None = None
        self._has_own_bytes = not memory
        if memory:
            fields, heap = memory
            self._put_fields = _scatterer(fields)
            self._take_fields = partial(b"".join, fields)
        else:
            all_fields = memoryview(bytearray(outline.size))
            fields = [all_fields[field.part] for field in outline.fields]
            heap = memoryview(mmap.mmap(-1, len(self.arena) or 1))  # Its pages cost nothing until they are used.
            self._put_fields = partial(all_fields.__setitem__, _ALL)
            self._take_fields = all_fields.tobytes
        self.fields = [Block(self, field.address, data) for field, data in zip(outline.fields, fields, strict=True)]
        """The block of each of the world's fields."""
        self.heap = Block(self, self.arena.start, heap)
        """The block of the whole arena."""
        self.used = 0
        """How many bytes of the arena its objects take."""
        self.types: dict[int, Type[Any]] = {}
        """The arena's objects' types by address, lowest first. It is the loaded world's table until one is added."""
        self.fixed_objects: list[tuple[Type[Any], Block]] = []
        """The objects outside the arena that are no field: the targets of `kept()` pointers."""
        self.depth = 0
        """How many pointers deep generation is."""
        self.will_write: Callable[[int, int], object] | None = None
        """If set, it is told the address and the size of each part of the arena that is about to be filled."""
        self._world = outline.blank
        self._arena_starts: list[int] = []
        self._arena_starts_of: object = None
        """The table of types that `_arena_starts` lists."""
        self._forget_fixed_objects()

    # Whole worlds.

    def load(self, world: WorldImage) -> None:
        """Replace what is here with a copy of a world."""
        earlier = self._world
        self._world = world
        self.types = world.types
        self.used = used = len(world.heap)
        if used:
            if self.will_write:
                self.will_write(self.heap.address, used)
            self.heap.data[:used] = world.heap
        if not (world.fixed_objects or self.fixed_objects or len(self.heap.views) > _MOST_VIEWS):
            self._put_fields(world.head)
            return
        self.heap.views.clear()
        self._put_fields(world.head[: self.outline.size])
        self._load_fixed_objects(world, earlier)

    def _load_fixed_objects(self, world: WorldImage, earlier: WorldImage) -> None:
        offset = self.outline.size
        # The worlds of a case often share these objects, such as the names in a table of items. Their blocks can then
        # stay, unless the bytes are another's, who must be asked for them each time.
        if self._has_own_bytes and world.fixed_objects is earlier.fixed_objects and not self._has_new_fixed_objects():
            if self._put_fixed_objects is None:
                self._put_fixed_objects = _scatterer([block.data for _, block in self.fixed_objects])
            self._put_fixed_objects(world.head[offset:])
            return
        self._forget_fixed_objects()
        for type, address in world.fixed_objects:
            self.add_fixed_object(type, address, world.head[offset : offset + type.size])
            offset += type.size

    def _has_new_fixed_objects(self) -> bool:
        return len(self.fixed_objects) != len(self._world.fixed_objects)

    def head(self) -> bytes:
        """Return the bytes of the fields and of the fixed objects, as they are now."""
        if not self.fixed_objects:
            return self._take_fields()
        return b"".join([self._take_fields(), *[block.data for _, block in self.fixed_objects]])

    def snapshot(self) -> list[bytes]:
        """Return the head and the heap of the loaded world, as they are now."""
        head = self.head() if self.fixed_objects else self._take_fields()
        loaded = self._world
        # What has not changed is shared with the world, which spares the processor's cache and later comparisons.
        if head == loaded.head:
            head = loaded.head
        heap = self.heap.data[: len(loaded.heap)]
        return [head, loaded.heap if loaded.heap.startswith(heap) else bytes(heap)]

    def freeze(self) -> WorldImage:
        """Return all that is here as a new world, with the objects that have been added since the last was loaded."""
        heap = bytes(self.heap.data[: self.used])
        if self.fixed_objects:
            places = self._world.fixed_objects
            if self._has_new_fixed_objects():
                places = [(type, block.address) for type, block in self.fixed_objects]
            self._world = WorldImage(self.outline, self.head(), heap, self.types, places)
        else:
            self._world = WorldImage(self.outline, self._take_fields(), heap, self.types, ())
        return self._world

    @cached_property
    def _other_heap(self) -> Block:
        return Block(self, self.arena.start, memoryview(mmap.mmap(-1, len(self.heap.data))))

    @contextmanager
    def arena_elsewhere(self) -> Iterator[None]:
        """Load worlds into other bytes for a while, and leave junk under the earlier views of the arena.

        That exposes a port which holds on to a view from another world. It is only for memory with its own bytes.
        """
        usual = self.heap
        usual.data[: self.used] = USUAL.at(0, self.used)
        self.heap = self._other_heap
        try:
            yield
        finally:
            self.heap = usual

    # The arena.

    def strays_ahead(self, size: int) -> Sequence[tuple[int, int]]:
        """Return the address and the value of each byte that has changed among the arena's next `size` free ones."""
        return ()  # Only machine code can write there.

    def allocate(self, type: Type[Any], data: bytes) -> int:
        """Put an object in the arena, and return its offset there. `data` includes the gap after it."""
        heap = self.heap
        offset = self.used
        end = offset + len(data)
        address = heap.address + offset
        if end > len(heap.data):
            raise DoesNotFit(f"the arena of {len(self.arena):,} bytes has no room for {type.size:,} more")
        if self.will_write:
            self.will_write(address, len(data))
        heap.data[offset:end] = data
        if self.types is self._world.types:
            self.types = self.types.copy()
        self.types[address] = type
        self.used = end
        return offset

    def arena_start_of(self, address: int) -> int:
        """Return where the arena's last object that starts at or before an address does."""
        if self._arena_starts_of is not self.types:
            self._arena_starts_of = self.types
            self._arena_starts = []
        starts = self._arena_starts
        newest_first = list(islice(reversed(self.types), len(self.types) - len(starts)))
        starts += reversed(newest_first)
        return starts[bisect(starts, address) - 1]

    # Objects outside the arena.

    def _forget_fixed_objects(self) -> None:
        self.fixed_objects.clear()
        self._put_fixed_objects = None
        # An empty field may share its address with another, which must then be the one that is found.
        empty_first = sorted((block for block in self.fields if block.address), key=lambda block: bool(block.data))
        self._outside = {block.address: block for block in empty_first}
        self._outside_starts = sorted(self._outside)

    def has_room(self, address: int, size: int) -> bool:
        """Say whether a fixed object could lie here, clear of the arena and of every other object."""
        end = address + size
        if address == 0 or (address < self.arena.stop and end > self.arena.start):
            return False
        starts = self._outside_starts
        count_before = bisect(starts, address)
        if count_before < len(starts) and starts[count_before] < end:
            return False
        if count_before == 0:
            return True
        before = self._outside[starts[count_before - 1]]
        return address != before.address and address >= before.address + len(before.data)

    def add_fixed_object(self, type: Type[Any], address: int, data: bytes) -> Block:
        """Add an object at an address for which `has_room` holds, and return its block."""
        block = self._outside[address] = Block(self, address, self.bytes_for_fixed_object(address, data))
        insort(self._outside_starts, address)
        self.fixed_objects.append((type, block))
        self._put_fixed_objects = None
        return block

    def bytes_for_fixed_object(self, address: int, data: bytes) -> bytearray | memoryview:
        """Return the bytes in which a fixed object will live, filled with `data`. Override it along with `memory`."""
        return bytearray(data)

    # All objects.

    def find(self, address: int, size: int) -> Block | None:
        """Return the block in which these bytes are all part of one object, if there is one."""
        if 0 <= address - self.heap.address < self.used:
            start = address if address in self.types else self.arena_start_of(address)
            return self.heap if address + size <= start + self.types[start].size else None
        count_before = bisect(self._outside_starts, address)
        if count_before == 0:
            return None
        block = self._outside[self._outside_starts[count_before - 1]]
        return block if address + size <= block.address + len(block.data) else None

    def objects(self) -> Iterator[tuple[int, bytearray | memoryview]]:
        """Yield the address and the bytes of each object that is in the game's memory. New ones come last."""
        for address, block in self._outside.items():
            yield address, block.data
        for address, type in self.types.items():
            offset = address - self.heap.address
            yield address, self.heap.data[offset : offset + type.size]


def _scatterer(places: Sequence[bytearray | memoryview]) -> Callable[[bytes], None]:
    """Return the function that cuts some bytes into pieces, and copies one into each of these places."""

    def scatter(data: bytes) -> None:
        sum(map(BytesIO(data).readinto, places))  # This copies each piece once, and loops outside Python.

    return scatter
