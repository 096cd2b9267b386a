"""A world in use. One stage takes world after world, so that the views of it are made only once."""

from __future__ import annotations

import mmap
import struct
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from ..support.errors import DoesNotFit
from ..support.generated_source import Function
from ..support.junk import USUAL
from .image import Outline, WorldImage

if TYPE_CHECKING:
    from .types import Type

_MOST_VIEWS = 50_000
_ALL = slice(None)


class Block:
    """Bytes that lie together: a field of the world, the whole arena, a kept object or a value apart."""

    __slots__ = ("address", "data", "views", "world_memory")

    def __init__(self, world_memory: WorldMemory, address: int, data: bytearray | memoryview) -> None:
        self.world_memory = world_memory
        self.address = address
        """0 if the block is not in guest memory."""
        self.data = data
        self.views: dict[tuple[int, object], Any] = {}


class WorldMemory:
    """It has memory of its own, unless it is given that of each field and of the arena."""

    def __init__(self, outline: Outline, memory: tuple[Sequence[memoryview], memoryview] | None = None) -> None:
        self.outline, self.arena = outline, outline.arena
        self._put_fields: Callable[[bytes], None]
        self._take_fields: Callable[[], bytes]
        if memory:
            fields, heap = memory
            self._put_fields, self._take_fields = _scatterer(fields), partial(b"".join, fields)
        else:
            whole, heap = memoryview(bytearray(outline.size)), memoryview(mmap.mmap(-1, len(self.arena) or 1))
            fields = [whole[field.part] for field in outline.fields]
            self._put_fields, self._take_fields = partial(whole.__setitem__, _ALL), whole.tobytes
        self.fields = [Block(self, field.address, data) for field, data in zip(outline.fields, fields, strict=True)]
        self.heap = Block(self, self.arena.start, heap)
        self.used = 0
        """How many bytes of the arena its objects take."""
        self.types: dict[int, Type[Any]] = {}
        """The arena's objects by address, lowest first. It is the world's own table until one is added."""
        self.kept: list[tuple[Type[Any], Block]] = []
        self.depth = 0
        """How many pointers deep generation is."""
        self.will_write: Callable[[int, int], object] | None = None
        """Told the address and size of each part of the arena that is about to be filled."""
        self._world = outline.blank
        self._starts: tuple[object, list[int]] = None, []
        placed = sorted((block for block in self.fields if block.address), key=lambda block: bool(block.data))
        self._own_places = {block.address: block for block in placed}  # an empty field may share an address

    # Whole worlds.

    def load(self, world: WorldImage) -> None:
        self._world = world
        self.types = world.types
        self.used = used = len(world.heap)
        if used:
            if self.will_write:
                self.will_write(self.heap.address, used)
            self.heap.data[:used] = world.heap
        if not (world.kept or self.kept or len(self.heap.views) > _MOST_VIEWS):
            self._put_fields(world.head)
            return
        self.heap.views.clear()
        while self.kept:
            del self._own_places[self.kept.pop()[1].address]
        self._put_fields(world.head[: self.outline.size])
        for kept in world.objects[len(self.fields) :][: len(world.kept)]:
            self.keep(kept.type, kept.address, world.head[kept.part])

    def head(self) -> bytes:
        return b"".join([self._take_fields(), *[block.data for _, block in self.kept]])

    def snapshot(self) -> list[bytes]:
        """The head and heap of the loaded world, as they are now. A heap that has not changed is not copied."""
        loaded = self._world.heap
        heap = self.heap.data[: len(loaded)]
        return [self.head() if self.kept else self._take_fields(), loaded if loaded.startswith(heap) else bytes(heap)]

    def freeze(self) -> WorldImage:
        heap = bytes(self.heap.data[: self.used])
        if self.kept:
            self._world = WorldImage(
                self.outline, self.head(), heap, self.types, [(t, b.address) for t, b in self.kept]
            )
        else:
            self._world = WorldImage(self.outline, self._take_fields(), heap, self.types, ())
        return self._world

    @cached_property
    def _other_heap(self) -> Block:
        return Block(self, self.arena.start, memoryview(mmap.mmap(-1, len(self.heap.data))))

    @contextmanager
    def arena_elsewhere(self) -> Iterator[None]:
        """For a stage with its own memory. Worlds that are loaded meanwhile leave junk under the earlier views."""
        usual, self.heap = self.heap, self._other_heap
        usual.data[: self.used] = USUAL.at(0, self.used)
        try:
            yield
        finally:
            self.heap = usual

    # Objects.

    def strays_ahead(self, size: int) -> Sequence[tuple[int, int]]:
        """The address and value of each byte that has changed among the arena's next free ones."""
        return ()

    def allocate(self, type: Type[Any], data: bytes) -> int:
        """Put an object in the arena, and return its offset there. `data` includes the gap after it."""
        offset, heap = self.used, self.heap
        end, address = offset + len(data), heap.address + offset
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

    def _apart(self, address: int, data: bytes) -> bytearray | memoryview:
        return bytearray(data)

    def find(self, address: int, size: int) -> Block | None:
        """The block in which these bytes are all part of one object."""
        if 0 <= address - self.heap.address < self.used:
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
        starts += reversed([*islice(reversed(self.types), len(self.types) - len(starts))])  # those added since
        return starts[bisect(starts, address) - 1]

    def objects(self) -> Iterator[tuple[int, bytearray | memoryview]]:
        """The address and bytes of each that is in guest memory. New ones come last."""
        yield from ((address, block.data) for address, block in self._own_places.items())
        for start, type in self.types.items():
            yield start, self.heap.data[start - self.heap.address :][: type.size]


def _scatterer(fields: Sequence[memoryview]) -> Callable[[bytes], None]:
    code = Function("head", cut=struct.Struct("".join(f"{len(view)}s" for view in fields)).unpack)
    code.add("[" + "".join(f"{code.name(view)}[:], " for view in fields) + "] = cut(head)")
    return code.define()
