"""A world at rest: its bytes, and where its objects lie in them and in guest memory."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ..junk import USUAL, Junk

if TYPE_CHECKING:
    from .types import Type

GAP = 32
"""Junk between the arena's objects, so that running off the end of one is noticed."""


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


_Undeclared = tuple[int, int, int, int]
"""As in `Type.undeclared`, with the address after the offset."""


def _undeclared(objects: Iterable[Placed]) -> list[_Undeclared]:
    return [
        (offset + at, address + at, size, mask)
        for _, type, address, offset in objects
        for at, size, mask in type.undeclared
    ]


class Outline:
    """What all the worlds of a case have in common: their own fields, and the arena."""

    def __init__(self, fields: Iterable[tuple[Type[Any], int]], arena: range) -> None:
        self.arena, self.size = arena, 0
        self.fields: list[Placed] = []
        for number, (type, address) in enumerate(fields):
            self.fields.append(Placed(number, type, address, self.size))
            self.size += type.size

    @cached_property
    def undeclared(self) -> list[_Undeclared]:
        return _undeclared(self.fields)

    @cached_property
    def blank(self) -> Space:
        return Space(self, b"".join(field.type.blank for field in self.fields), {}, self.arena.start, ())


class Space:
    """It never changes. Its image has the world's fields, then the arena up to `free`, then the kept objects."""

    def __init__(
        self,
        outline: Outline,
        image: bytes,
        types: dict[int, Type[Any]],
        free: int,
        kept: Sequence[tuple[Type[Any], int]],
        junk: Junk = USUAL,
    ) -> None:
        self.outline, self.image, self.free, self.junk = outline, image, free, junk
        self.types = types
        """The arena's objects by address, lowest first."""
        self.kept = kept
        """The objects with an address of their own, as in a save state."""

    @property
    def used(self) -> int:
        """How many bytes of the arena it takes."""
        return self.free - self.outline.arena.start

    @cached_property
    def objects(self) -> list[Placed]:
        """In the order of the image."""
        objects, shift = list(self.outline.fields), self.outline.size - self.outline.arena.start
        for address, type in self.types.items():
            objects.append(Placed(len(objects), type, address, address + shift))
        offset = self.free + shift
        for type, address in self.kept:
            objects.append(Placed(len(objects), type, address, offset))
            offset += type.size
        return objects

    @cached_property
    def _by_address(self) -> list[Placed]:
        return sorted((each for each in self.objects if each.address), key=_address)

    def find(self, address: int) -> Placed | None:
        """The object that an address is in, or just past the end of."""
        before = bisect(self._by_address, address, key=_address)
        nearest = self._by_address[before - 1] if before else None
        return nearest if nearest and address <= nearest.address + nearest.type.size else None

    @cached_property
    def gaps(self) -> list[tuple[int, int, int]]:
        """The offset, address and size of the junk after each of the arena's objects."""
        shift = self.outline.size - self.outline.arena.start
        return [
            (start + type.size + shift, start + type.size, footprint(type.size) - type.size)
            for start, type in self.types.items()
        ]

    @cached_property
    def _undeclared(self) -> list[_Undeclared]:
        others = self.objects[len(self.outline.fields) :]
        return [*self.outline.undeclared, *((*gap, 0) for gap in self.gaps), *_undeclared(others)]

    def refilled(self, image: bytes | bytearray, junk: Junk) -> bytes:
        """An image of this world, with `junk` wherever no field is."""
        data, at = memoryview(bytearray(image)), junk.at
        for offset, address, size, mask in self._undeclared:
            if mask:
                data[offset] = data[offset] & mask | at(address, 1)[0] & ~mask
            else:
                data[offset : offset + size] = at(address, size)
        return data.tobytes()

    def with_junk(self, junk: Junk) -> Space:
        """The same world, with other junk between its fields."""
        space = Space(self.outline, self.refilled(self.image, junk), self.types, self.free, self.kept, junk)
        space._undeclared = self._undeclared
        return space


def _address(placed: Placed) -> int:
    return placed.address
