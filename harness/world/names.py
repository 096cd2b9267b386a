"""Paths such as `party.members[2].level`, which name the objects of a world and the places within them.

A path follows pointers by itself, so the target of the pointer `party` is called `party` too.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from .fixed_array import Array
from .image import Placed, WorldImage
from .pointers import Pointer
from .types import Part, Plain, PointerType, Type
from .world import BoundWorld


class Named(NamedTuple):
    """An object with its path."""

    name: str
    address: int
    type: Type[Any]
    size: int


class Link(NamedTuple):
    """A pointer that leads to an object of its world."""

    holder: Placed
    """The object that the pointer is in."""
    step: str
    """What the pointer adds to the holder's path."""
    offset: int
    """Where the pointer is in its holder."""
    pointer: PointerType
    address: int
    target: Placed
    """The object that `address` is in, or is just past the end of."""


def links_from(world: WorldImage, holder: Placed) -> Iterator[Link]:
    """Yield the pointers within one object that lead to an object of the world."""
    for step, offset, pointer in holder.type.pointers:
        address = pointer.address_in(world.image, holder.offset + offset)
        target = world.find(address) if address else None
        if target is not None:
            yield Link(holder, step, offset, pointer, address, target)


def are_alike(first: Type[Any], second: Type[Any]) -> bool:
    """Say whether two bound types are the same. Each `u8[4]` in a case makes an object of its own, for example."""
    if isinstance(first, Array) and isinstance(second, Array):
        return first.length == second.length and are_alike(first.element, second.element)
    if first is second:
        return True
    if first.is_addressable or second.is_addressable:
        return False
    return (first.name, first.size) == (second.name, second.size)


class Names:
    """Gives names to the addresses of one world.

    An object that is no field is named by the first pointer to the whole of it. Only if there is none does a pointer
    to a part of it serve.
    """

    def __init__(self, bound_world: BoundWorld[Any], world: WorldImage) -> None:
        names = dict(zip(world.objects, bound_world.addresses, strict=False))
        self.order = list(names)
        """The objects that can be reached, each after the one that points at it."""
        self.naming_links: dict[tuple[Placed, int], Link] = {}
        """The pointers that name an object, by their holder and offset."""
        unvisited = deque(self.order)
        to_a_part: deque[Link] = deque()

        def name_target(link: Link) -> None:
            if link.target not in names:
                names[link.target] = names[link.holder] + link.step
                self.order.append(link.target)
                self.naming_links[link.holder, link.offset] = link
                unvisited.append(link.target)

        while unvisited or to_a_part:
            if not unvisited:
                name_target(to_a_part.popleft())
                continue
            for link in links_from(world, unvisited.popleft()):
                if link.address == link.target.address and are_alike(link.pointer.target, link.target.type):
                    name_target(link)
                else:
                    to_a_part.append(link)
        self.blocks = [
            Named(names.get(each, f"unreached#{each.number}"), each.address, each.type, each.type.size)
            for each in world.objects
        ]
        """Every object, in the order of `WorldImage.objects`."""

    def holder(self, address: int, slack: int = 0) -> Named | None:
        """Return the object that an address is in, or is less than `slack` bytes past."""
        around = [block for block in self.blocks if block.address and 0 <= address - block.address < block.size + slack]
        return max(around, key=lambda block: block.address, default=None)

    def pointer(self, address: int) -> Plain:
        """Return a pointer as a file holds it: None, "&path", "&&path" for a pointer's own place, or a number."""
        block = self.holder(address, slack=1)
        if block is None:
            return address or None
        path, type, offset = _descend(block.name, block.type, address - block.address, to_leaf=False)
        text = f"&&{path}" if isinstance(type, Pointer) else f"&{path}"
        return f"{text}+{offset:#x}" if offset else text

    def field(self, address: int) -> str | None:
        """Return the path of the field that a byte belongs to, or of the place between fields where it lies."""
        block = self.holder(address)
        if block is None:
            return None
        path, type, offset = _descend(block.name, block.type, address - block.address, to_leaf=True)
        if type.parts or offset >= type.size:
            return f"{path}+{offset:#x}"
        return path

    def value(self, type: Type[Any], data: bytes) -> Plain:
        """Return the value of a leaf, or of a row of integers or flags, as a file holds it."""
        if isinstance(type, Pointer):
            return self.pointer(type.address_in(data))
        return type.plain(data)

    def leaves(self, path: str, type: Type[Any], data: bytes) -> Iterator[tuple[str, Plain]]:
        """Yield the path and the value of each leaf in some bytes."""
        if not type.parts:
            yield path, self.value(type, data)
        for step, offset, part in type.parts:
            yield from self.leaves(path + step, part, data[offset : offset + part.size])


def changed_leaves(path: str, type: Type[Any], old: bytes, new: bytes, start: int = 0) -> Iterator[Part]:
    """Yield the path, the offset and the type of each leaf that differs between two copies of an object."""
    if not type.parts and (int.from_bytes(old, "little") ^ int.from_bytes(new, "little")) & type.mask:
        yield path, start, type
    for step, offset, part in type.parts:
        before = old[offset : offset + part.size]
        after = new[offset : offset + part.size]
        if before != after:
            yield from changed_leaves(path + step, part, before, after, start + offset)


def _descend(path: str, type: Type[Any], offset: int, to_leaf: bool) -> tuple[str, Type[Any], int]:
    """Go down into the parts that hold an offset, and return the path, the type and the offset that remains.

    Unless `to_leaf` is set, the descent ends at the outermost part that starts at the offset.
    """
    while offset or to_leaf:
        part = type.part_at(offset)
        if part is None:
            break
        step, start, type = part
        path += step
        offset -= start
    return path, type, offset
