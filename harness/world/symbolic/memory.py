"""The memory in which one side runs a symbolic world."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ...symbolic import Number, join_bytes, split_bytes
from ..block import Block
from ..image import Placed, WorldImage
from ..memory import WorldMemory
from ..names import Names
from ..scalars import bits
from ..types import Type
from ..world import BoundWorld
from .access import Access
from .blocks import SymbolicBlock
from .byte_table import ByteTable
from .changes import Change, change_of, leaf_word, touched_leaves
from .layers import JunkSource, RunLayer, Store
from .sources import BYTE, Entries, Spot, declared_bits

ARENA = -2
"""The number of the arena's layer. A field or a fixed object has a layer of its own, with the object's number."""


class InitialBytes:
    """The symbolic bytes that a world starts with, by the number of their layer. Every side's memory shares them."""

    def __init__(self, bound_world: BoundWorld[Any], image: WorldImage, entries: dict[int, Entries]) -> None:
        self.bound_world = bound_world
        self.image = image
        self.entries = entries
        self.outside_count = len(image.outline.fields) + len(image.fixed_objects)
        """How many of the world's objects are outside the arena."""

    @cached_property
    def names(self) -> Names:
        """The paths of the world's objects."""
        return Names(self.bound_world, self.image)

    @cached_property
    def declared_in_arena(self) -> bytes:
        """The mask of the declared bits of each byte of the arena."""
        masks = bytearray(len(self.image.heap))
        for address, type in self.image.types.items():
            start = address - self.image.outline.arena.start
            masks[start : start + type.size] = declared_bits(type)
        return bytes(masks)

    def spot_of(self, placed: Placed) -> Spot:
        """Return where an object starts."""
        if placed.number < self.outside_count:
            return Spot(placed.number, 0)
        return Spot(ARENA, placed.address - self.image.outline.arena.start)

    def object_at(self, spot: Spot) -> Placed | None:
        """Return the object that a spot is in, or is just past the end of."""
        if spot.layer == ARENA:
            return self.image.find(self.image.outline.arena.start + spot.offset)
        return self.image.objects[spot.layer]

    def path_at(self, spot: Spot, type: Type[Any]) -> str | None:
        """Return the path of the number of this type that starts at a spot, or of the string or flags that hold it."""
        placed = self.object_at(spot)
        if placed is None:
            return None
        name = self.names.blocks[placed.number].name
        offset = spot.offset - self.spot_of(placed).offset
        first_bit = (type.mask & -type.mask).bit_length() - 1
        byte = offset + first_bit // 8
        for path, start, leaf in touched_leaves(name, placed.type, 0, [byte]):
            if declared_bits(leaf)[byte - start] >> first_bit % 8 & 1:
                is_a_byte_of_flags = isinstance(leaf, bits) and not isinstance(type, bits)
                return path.rpartition("[")[0] if is_a_byte_of_flags else path
        return None


class SymbolicMemory(Access):
    """Holds a symbolic world for one run. `concrete` must have its ordinary bytes loaded, and is kept in step.

    `junk` gives the bytes between fields. Without it, they are the constants that lie there.
    """

    def __init__(
        self, initial: InitialBytes, concrete: WorldMemory, junk: JunkSource | None, exact_identity: bool
    ) -> None:
        super().__init__(initial.bound_world, concrete, exact_identity)
        self.junk = junk
        self._initial = initial
        self._log: list[Store] = []
        self._layers: dict[Block, RunLayer] = {}

    @cached_property
    def _numbers(self) -> dict[Block, int]:
        blocks = [*self.concrete.fields, *[block for _, block in self.concrete.fixed_objects]]
        return {block: number for number, block in enumerate(blocks)} | {self.concrete.heap: ARENA}

    def layer_over(self, block: Block) -> RunLayer:
        if block not in self._layers:
            number = self._numbers[block]
            initial = self._initial
            if number == ARENA:
                declared = initial.declared_in_arena
            else:
                declared = declared_bits(initial.image.objects[number].type)
            entries = initial.entries.get(number) or ByteTable()
            self._layers[block] = RunLayer(number, block, entries, declared, lambda: self.junk, self._log)
        return self._layers[block]

    # Bytes by their address.

    def _locate(self, address: int) -> tuple[RunLayer, int] | None:
        """Return the layer and the offset of a byte in an object or in the used part of the arena."""
        heap = self.concrete.heap
        if 0 <= address - heap.address < self.concrete.used:
            return self.layer_over(heap), address - heap.address
        block = self.concrete.find(address, 1)
        if block is None:
            return None
        return self.layer_over(block), address - block.address

    def _place(self, address: int) -> tuple[RunLayer, int]:
        place = self._locate(address)
        if place is None:
            raise IndexError(f"{address:#x} is in no object of the world")
        return place

    def holds(self, address: int, size: int = 1) -> bool:
        """Say whether these bytes can be loaded and stored: each is in an object, or in the used part of the arena."""
        return all(self._locate(each) for each in range(address, address + size))

    def extent(self, address: int) -> range | None:
        """Return the addresses of the object that an address is in. An allocated block counts as one."""
        block = self.concrete.find(address, 1)
        if block is None:
            return None
        if address not in self.concrete.arena:
            return range(block.address, block.address + len(block.data))
        start = self.concrete.arena_start_of(address)
        return range(start, start + self.concrete.types[start].size)

    def initial(self, address: int, size: int) -> Number | None:
        """Return the unsigned number that some bytes made at the start, or None if any of them has no declared bit."""
        first = self._locate(address)
        if first is None:
            return None
        word = first[0].whole_number(first[1], size, self.byte_order)
        if word is not None:
            return word
        places = []
        for each in range(address, address + size):
            place = self._locate(each)
            if place is None or not any(place[0].declared[place[1] : place[1] + 1]):
                return None
            places.append(place)
        return join_bytes([layer.initial(offset) for layer, offset in places], self.byte_order)

    def load_bytes(self, address: int, size: int) -> list[Number]:
        """Return some bytes as they are now."""
        return [layer.read(offset, 1)[0] for layer, offset in map(self._place, range(address, address + size))]

    def store_bytes(self, address: int, pieces: Sequence[Number]) -> None:
        """Store some bytes."""
        for each, piece in enumerate(pieces, address):
            layer, offset = self._place(each)
            layer.write(offset, [piece])

    def load(self, address: int, size: int) -> Number:
        """Return the unsigned number that some bytes make now."""
        return join_bytes(self.load_bytes(address, size), self.byte_order)

    def store(self, address: int, size: int, word: Number) -> None:
        """Store the lowest bytes of a number."""
        self.store_bytes(address, split_bytes(word, size, self.byte_order))

    # The world's own fields, which need not be in the game's memory.

    def _field(self, name: str) -> SymbolicBlock:
        return self.field_blocks[name]

    def field_bytes(self, name: str) -> list[Number]:
        """Return the bytes of a field."""
        return list(self._field(name).load_bytes(0, self.bound_world.fields[name].type.size))

    def set_field_bytes(self, name: str, pieces: Sequence[Number]) -> None:
        """Replace the bytes of a field."""
        self._field(name).store_bytes(0, pieces)

    def field_word(self, name: str) -> Number:
        """Return the value of an integer field, the bits of a float, or the address in a pointer."""
        return leaf_word(self.bound_world.fields[name].type, self.field_bytes(name))

    # What has been stored.

    def checkpoint(self) -> int:
        """Return a mark of the present moment, to ask later what has been stored since."""
        return len(self._log)

    def _stores(self, since: int) -> dict[RunLayer, dict[int, Number | None]]:
        stores: dict[RunLayer, dict[int, Number | None]] = {}
        for layer, offset, earlier in self._log[since:]:
            stores.setdefault(layer, {}).setdefault(offset, earlier)
        return stores

    def stored(self, since: int = 0) -> dict[int, Number]:
        """Return the bytes of the game's memory that have been stored since a checkpoint, by address."""
        return {
            layer.block.address + offset: layer.read(offset, 1)[0]
            for layer, offset, _ in self._log[since:]
            if layer.block.address
        }

    def strays(self, since: int = 0) -> dict[int, Number]:
        """Do as `stored` does, for just the bytes of the world that have undeclared bits."""
        return {
            layer.block.address + offset: layer.read(offset, 1)[0]
            for layer, offset, _ in self._log[since:]
            if layer.block.address and offset < len(layer.declared) and layer.declared[offset] != BYTE
        }

    def changes(self, since: int = 0, in_game_only: bool = False) -> dict[str, Change]:
        """Return the leaves of the world's objects that may have changed since a checkpoint, by path."""
        found = {}
        for layer, earlier in self._stores(since).items():
            if in_game_only and not layer.block.address:
                continue
            for path, start, type in self._touched(layer, sorted(earlier)):
                change = change_of(layer, start, type, earlier)
                if change:
                    found[path] = change
        return found

    def _touched(self, layer: RunLayer, offsets: list[int]) -> list[tuple[str, int, Any]]:
        initial = self._initial
        leaves: list[tuple[str, int, Any]] = []
        for placed in dict.fromkeys(initial.object_at(Spot(layer.number, offset)) for offset in offsets):
            if placed is not None:
                start = initial.spot_of(placed).offset
                within = offsets[bisect_left(offsets, start) : bisect_left(offsets, start + placed.type.size)]
                leaves += touched_leaves(initial.names.blocks[placed.number].name, placed.type, start, within)
        return leaves
