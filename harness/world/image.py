"""A world at rest: its bytes, and where its objects lie in them and in guest memory."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from ..support.junk import USUAL, Junk

if TYPE_CHECKING:
    from .types import Type

GAP = 32
"""Junk between the arena's objects, so that running off the end of one is noticed."""

_address = attrgetter("address")


def footprint(size: int) -> int:
    return size + GAP + 15 & ~15


class Placed(NamedTuple):
    """A field of the world, or the target of a pointer."""

    number: int
    type: Type[Any]
    address: int
    """0 if it is not in guest memory."""
    offset: int
    """Where it is in the world's image."""

    @property
    def part(self) -> slice:
        return slice(self.offset, self.offset + self.type.size)


def _in_a_row(objects: Iterable[tuple[Type[Any], int]], number: int, offset: int) -> list[Placed]:
    row = []
    for type, address in objects:
        row.append(Placed(number, type, address, offset))
        number, offset = number + 1, offset + type.size
    return row


class _Filling:
    """Junk for the places in an image where these objects have no field, and for these gaps."""

    def __init__(self, objects: Iterable[Placed], gaps: Iterable[tuple[int, int, int]], junk: Junk) -> None:
        self._runs = [(slice(offset, offset + size), junk.at(address, size)) for offset, address, size in gaps]
        self._bits: list[tuple[int, int, int]] = []
        for _, type, address, offset in objects:
            for at, size, mask in type.undeclared:
                if mask:
                    self._bits.append((offset + at, mask, junk.at(address + at, 1)[0] & ~mask))
                else:
                    self._runs.append((slice(offset + at, offset + at + size), junk.at(address + at, size)))

    def put(self, image: memoryview) -> None:
        for part, junk in self._runs:
            image[part] = junk
        for offset, mask, bits in self._bits:
            image[offset] = image[offset] & mask | bits


class Outline:
    """What all the worlds of a case have in common: their own fields, and the arena."""

    def __init__(self, fields: Iterable[tuple[Type[Any], int]], arena: range) -> None:
        self.arena, self.fields = arena, _in_a_row(fields, 0, 0)
        self.size = sum(field.type.size for field in self.fields)
        self.filling = lru_cache(maxsize=4)(partial(_Filling, self.fields, ()))

    @cached_property
    def blank(self) -> WorldImage:
        return WorldImage(self, b"".join(field.type.blank for field in self.fields), b"", {}, ())


class WorldImage:
    """It never changes."""

    def __init__(
        self,
        outline: Outline,
        head: bytes,
        heap: bytes,
        types: dict[int, Type[Any]],
        kept: Sequence[tuple[Type[Any], int]],
        junk: Junk = USUAL,
    ) -> None:
        self.outline = outline
        self.head = head
        """The bytes of the world's fields, and then of the kept objects."""
        self.heap = heap
        """The start of the arena, as far as it is used."""
        self.types = types
        """The arena's objects by address, lowest first."""
        self.kept = kept
        """The type and address of each object with a place of its own, as in a save state."""
        self.junk = junk

    @property
    def free(self) -> int:
        return self.outline.arena.start + len(self.heap)

    @cached_property
    def image(self) -> bytes:
        return self.head + self.heap

    def with_image(
        self, image: bytes | bytearray | memoryview, junk: Junk, outline: Outline | None = None
    ) -> WorldImage:
        head, heap = bytes(image[: len(self.head)]), bytes(image[len(self.head) :])
        return WorldImage(outline or self.outline, head, heap, self.types, self.kept, junk)

    @cached_property
    def objects(self) -> list[Placed]:
        """In the order of the image."""
        fields, shift = self.outline.fields, len(self.head) - self.outline.arena.start
        objects = fields + _in_a_row(self.kept, len(fields), self.outline.size)
        for address, type in self.types.items():
            objects.append(Placed(len(objects), type, address, address + shift))
        return objects

    @cached_property
    def _by_address(self) -> list[Placed]:
        return sorted(filter(_address, self.objects), key=_address)

    def find(self, address: int) -> Placed | None:
        """The object that an address is in, or just past the end of."""
        before = bisect(self._by_address, address, key=_address)
        nearest = self._by_address[before - 1] if before else None
        return nearest if nearest and address <= nearest.address + nearest.type.size else None

    @cached_property
    def gaps(self) -> list[tuple[int, int, int]]:
        """The offset, address and size of the junk after each of the arena's objects."""
        shift = len(self.head) - self.outline.arena.start
        return [
            (start + type.size + shift, start + type.size, footprint(type.size) - type.size)
            for start, type in self.types.items()
        ]

    @cached_property
    def _fillings(self) -> dict[Junk, _Filling]:
        """Those that have been made for the objects that are not in the outline."""
        return {}

    def refilled(self, head: bytes | bytearray, heap: bytes | bytearray, junk: Junk) -> bytearray:
        """An image of this world, with `junk` wherever no field is."""
        if junk not in self._fillings:
            self._fillings[junk] = _Filling(self.objects[len(self.outline.fields) :], self.gaps, junk)
        image = bytearray().join((head, heap))
        self.outline.filling(junk).put(view := memoryview(image))
        self._fillings[junk].put(view)
        return image

    def with_junk(self, junk: Junk) -> WorldImage:
        """The same world, with other junk between its fields."""
        space = self.with_image(memoryview(self.refilled(self.head, self.heap, junk)), junk)
        space._fillings = self._fillings
        return space
