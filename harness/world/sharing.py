"""Finds the other objects that a world's pointers could point at, and makes worlds in which they do."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from .fixed_array import Array
from .image import Placed, WorldImage
from .names import Link, Names, are_alike, links_from
from .structs import Layout
from .types import Type
from .world import BoundWorld


class WorldPointer(NamedTuple):
    """A pointer that leads to an object of its world."""

    path: str
    link: Link

    @property
    def target_type(self) -> Type[Any]:
        """The bound struct or array that the pointer is declared to point at."""
        return self.link.pointer.target

    @property
    def target_offset(self) -> int:
        """How far into the object `link.target` it points."""
        return self.link.address - self.link.target.address


class Place(NamedTuple):
    """An object in the game's memory, or a part of one."""

    path: str
    address: int
    type: Type[Any]
    holder: Placed
    """The whole object that it is, or is a part of."""


class Sharing:
    """The pointers and the places of one world. Only objects that can be reached from its fields count."""

    def __init__(self, bound_world: BoundWorld[Any], world: WorldImage) -> None:
        self._bound_world = bound_world
        self._world = world
        names = Names(bound_world, world)
        self._objects = [(names.blocks[placed.number].name, placed) for placed in names.order]
        self._misnamed_count = _misnamed_count(names)
        self.pointers = [
            WorldPointer(path + link.step, link) for path, placed in self._objects for link in links_from(world, placed)
        ]
        """Every pointer that is neither null nor foreign, those of the fields first."""

    def places_for(self, target_type: Type[Any]) -> Iterator[Place]:
        """Yield the objects, and the parts of objects, that a pointer to this bound type could point at.

        For a struct, they are the structs that have all its fields, as two classes do that narrow one base's ranges.
        For an array, they are the arrays of like elements that are long enough.
        """
        for path, placed in self._objects:
            if placed.address:
                yield from _places_within(Place(path, placed.address, placed.type, placed), target_type)

    def redirected(self, pointer: WorldPointer, address: int) -> WorldImage | None:
        """Return a copy of the world in which one pointer holds another address.

        Its named values give the same world again. If they could not, because some object would then be reached only
        through a pointer to a part of it, the result is None.
        """
        link = pointer.link
        image = bytearray(self._world.image)
        link.pointer.put_address(image, link.holder.offset + link.offset, address)
        world = self._world.with_image(image, self._world.junk)
        if _misnamed_count(Names(self._bound_world, world)) > self._misnamed_count:
            return None
        return world


def _misnamed_count(names: Names) -> int:
    """Count the objects that are named by a pointer to less than the whole of them."""
    return sum(
        link.address != link.target.address or not are_alike(link.pointer.target, link.target.type)
        for link in names.naming_links.values()
    )


def _places_within(place: Place, target_type: Type[Any]) -> Iterator[Place]:
    type = place.type
    if type.size < target_type.size:
        return
    if _can_point_at(target_type, type):
        yield place
    elif not isinstance(type, Array) or type.element.parts:  # A long table of numbers has nothing to find.
        for step, offset, part in type.parts:
            yield from _places_within(Place(place.path + step, place.address + offset, part, place.holder), target_type)


def _can_point_at(target_type: Type[Any], type: Type[Any]) -> bool:
    if isinstance(target_type, Layout) and isinstance(type, Layout):
        offered = {(step, offset, part.size) for step, offset, part in type.parts}
        wanted = {(step, offset, part.size) for step, offset, part in target_type.parts}
        return issubclass(type.cls, target_type.cls) or (bool(wanted) and wanted <= offered)
    return isinstance(target_type, Array) and isinstance(type, Array) and are_alike(type.element, target_type.element)
