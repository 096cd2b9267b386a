"""The bytes of one world, and where its objects lie in them and in the game's memory.

A world has objects of three kinds. Its *fields* are declared by its class. *Fixed objects* are the targets of `kept()`
pointers, which stay at the addresses that the game gave them. All other targets lie in the *arena*.
"""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, partial
from operator import attrgetter
from typing import Any, NamedTuple

from ..platforms.base import Platform
from ..support.junk import USUAL, Junk
from .block import footprint
from .types import Type

_address = attrgetter("address")


class Placed(NamedTuple):
    """One object of a world."""

    number: int
    """Its position in `WorldImage.objects`."""
    type: Type[Any]
    address: int
    """Where it is in the game's memory, or 0 for a field that is given."""
    offset: int
    """Where it is in `WorldImage.image`."""

    @property
    def part(self) -> slice:
        """Its bytes in `WorldImage.image`."""
        return slice(self.offset, self.offset + self.type.size)


def _in_a_row(objects: Iterable[tuple[Type[Any], int]], first_number: int, offset: int) -> list[Placed]:
    """Place objects, each given by its type and address, one after another in an image."""
    row = []
    for number, (type, address) in enumerate(objects, first_number):
        row.append(Placed(number, type, address, offset))
        offset += type.size
    return row


class _JunkPatch:
    """The junk for the undeclared bits of some objects and for some gaps, ready to be put into image after image."""

    def __init__(self, objects: Iterable[Placed], gaps: Iterable[tuple[int, int, int]], junk: Junk) -> None:
        self._runs = [(slice(offset, offset + size), junk.at(address, size)) for offset, address, size in gaps]
        self._partial_bytes: list[tuple[int, int, int]] = []
        for placed in objects:
            for start, size, declared in placed.type.undeclared:
                offset = placed.offset + start
                data = junk.at(placed.address + start, size)
                if declared:
                    self._partial_bytes.append((offset, declared, data[0] & ~declared))
                else:
                    self._runs.append((slice(offset, offset + size), data))

    def put(self, image: memoryview) -> None:
        """Write the junk into an image."""
        for part, junk in self._runs:
            image[part] = junk
        for offset, declared, junk_bits in self._partial_bytes:
            image[offset] = (image[offset] & declared) | junk_bits


class Outline:
    """What all the worlds of a case have in common: the machine, the arena, and the type and address of each field."""

    def __init__(self, fields: Iterable[tuple[Type[Any], int]], arena: range, platform: Platform) -> None:
        self.arena = arena
        self.platform = platform
        self.fields = _in_a_row(fields, 0, 0)
        self.size = sum(field.type.size for field in self.fields)
        """How many bytes the fields take in an image."""
        self.junk_patch = lru_cache(maxsize=4)(partial(_JunkPatch, self.fields, ()))

    @cached_property
    def blank(self) -> WorldImage:
        """The world in which every number is zero and every pointer is null."""
        return WorldImage(self, b"".join(field.type.blank for field in self.fields), b"", {}, ())


class WorldImage:
    """The bytes of one world, with the type and the address of each of its objects.

    It is immutable, so both sides can share it. A side runs on a copy, which it loads into its `WorldMemory`.
    """

    def __init__(
        self,
        outline: Outline,
        head: bytes,
        heap: bytes,
        types: dict[int, Type[Any]],
        fixed_objects: Sequence[tuple[Type[Any], int]],
        junk: Junk = USUAL,
    ) -> None:
        self.outline = outline
        self.head = head
        """The bytes of the fields and then of the fixed objects, with nothing between them."""
        self.heap = heap
        """The bytes of the arena, as far as it is used."""
        self.types = types
        """The type of each of the arena's objects by its address, lowest first."""
        self.fixed_objects = fixed_objects
        """The type and the address of each fixed object."""
        self.junk = junk
        """What lies wherever no field is declared."""

    @property
    def free(self) -> int:
        """The address of the arena's first unused byte."""
        return self.outline.arena.start + len(self.heap)

    @cached_property
    def image(self) -> bytes:
        """All of the world's bytes: the head, and then the heap."""
        return self.head + self.heap

    def with_image(
        self, image: bytes | bytearray | memoryview, junk: Junk, outline: Outline | None = None
    ) -> WorldImage:
        """Return a world with the same objects and other bytes. Another outline gives its fields other addresses."""
        head = bytes(image[: len(self.head)])
        heap = bytes(image[len(self.head) :])
        return WorldImage(outline or self.outline, head, heap, self.types, self.fixed_objects, junk)

    # Objects.

    @cached_property
    def objects(self) -> list[Placed]:
        """The fields, the fixed objects and the arena's objects, in the order of the image."""
        fields = self.outline.fields
        objects = fields + _in_a_row(self.fixed_objects, len(fields), self.outline.size)
        shift = len(self.head) - self.outline.arena.start
        for address, type in self.types.items():
            objects.append(Placed(len(objects), type, address, address + shift))
        return objects

    @cached_property
    def _by_address(self) -> list[Placed]:
        return sorted(filter(_address, self.objects), key=_address)

    def find(self, address: int) -> Placed | None:
        """Return the object that an address is in, or is just past the end of."""
        count_before = bisect(self._by_address, address, key=_address)
        if count_before == 0:
            return None
        nearest = self._by_address[count_before - 1]
        return nearest if address <= nearest.address + nearest.type.size else None

    def read(self, address: int, size: int) -> bytes | None:
        """Return the bytes at an address of the game's memory, if one object holds them all."""
        placed = self.find(address)
        if placed is None or address + size > placed.address + placed.type.size:
            return None
        start = placed.offset + address - placed.address
        return self.image[start : start + size]

    # Junk.

    @cached_property
    def gaps(self) -> list[tuple[int, int, int]]:
        """The offset, the address and the size of the junk after each of the arena's objects."""
        shift = len(self.head) - self.outline.arena.start
        return [
            (start + type.size + shift, start + type.size, footprint(type.size) - type.size)
            for start, type in self.types.items()
        ]

    @cached_property
    def _junk_patches(self) -> dict[Junk, _JunkPatch]:
        """The patches that have been made for all but the fields, whose patches the outline has."""
        return {}

    def refilled(self, head: bytes | bytearray, heap: bytes | bytearray, junk: Junk) -> bytearray:
        """Return an image of this world's objects, made of this head and heap, with `junk` wherever no field is."""
        if junk not in self._junk_patches:
            self._junk_patches[junk] = _JunkPatch(self.objects[len(self.outline.fields) :], self.gaps, junk)
        image = bytearray().join((head, heap))
        view = memoryview(image)
        self.outline.junk_patch(junk).put(view)
        self._junk_patches[junk].put(view)
        return image

    def with_junk(self, junk: Junk) -> WorldImage:
        """Return the same world, with other junk between its fields."""
        world = self.with_image(memoryview(self.refilled(self.head, self.heap, junk)), junk)
        world._junk_patches = self._junk_patches
        return world
