"""A world as plain named values, such as `{"party.steps": 30}`: the form that files and reports use.

A path follows pointers by itself. A pointer's own value is null, "new" where its target first appears,
"new at 0x..." if that target has a place of its own, as in a save state,
"&path" for what that path names, "&&path" for a pointer's own place, or a number for a foreign address.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

from ..support.errors import DoesNotFit, InputError
from .arrays import Array, flags
from .image import Placed, WorldImage
from .memory import Block, WorldMemory
from .pointers import Pointer
from .types import Part, Plain, Type
from .world import BoundWorld

NEW = "new"


class Named(NamedTuple):
    name: str
    address: int
    type: Type[Any]
    size: int


class Names:
    """Names addresses. A placed block is named by the first path that reaches it."""

    def __init__(self, bound_world: BoundWorld[Any], world: WorldImage) -> None:
        names = dict(zip(world.objects, bound_world.addresses, strict=False))
        self.order = list(names)
        """The objects that can be reached, each after the one that points at it."""
        self.first_pointers: set[tuple[Placed, int]] = set()
        for placed in self.order:
            for path, offset, pointer in placed.type.pointers:
                address = pointer.word.unpack_from(world.image, placed.offset + offset)[0]
                target = world.find(address) if address else None
                if target and target not in names:
                    names[target] = names[placed] + path
                    self.order.append(target)
                    self.first_pointers.add((placed, offset))
        self.blocks = [
            Named(names.get(each, f"unreached#{each.number}"), each.address, each.type, each.type.size)
            for each in world.objects
        ]

    def holder(self, address: int, slack: int = 0) -> Named | None:
        inside = (b for b in self.blocks if b.address and 0 <= address - b.address < b.size + slack)
        return max(inside, key=lambda block: block.address, default=None)

    def pointer(self, address: int) -> Plain:
        block = self.holder(address, slack=1)
        if block is None:
            return address or None
        path, type, offset = _descend(block.name, block.type, address - block.address, to_leaf=False)
        return ("&&" if isinstance(type, Pointer) else "&") + path + (f"+{offset:#x}" if offset else "")

    def field(self, address: int) -> str | None:
        """The field that a byte belongs to, or the place between fields."""
        block = self.holder(address)
        if block is None:
            return None
        path, type, offset = _descend(block.name, block.type, address - block.address, to_leaf=True)
        return f"{path}+{offset:#x}" if type.parts or offset >= type.size else path

    def value(self, type: Type[Any], data: bytes) -> Plain:
        return self.pointer(int.from_bytes(data, "little")) if isinstance(type, Pointer) else type.plain(data)

    def leaves(self, path: str, type: Type[Any], data: bytes) -> Iterator[tuple[str, Plain]]:
        if not type.parts:
            yield path, self.value(type, data)
        for step, offset, part in type.parts:
            yield from self.leaves(path + step, part, data[offset : offset + part.size])


def changed_leaves(path: str, type: Type[Any], old: bytes, new: bytes, start: int = 0) -> Iterator[Part]:
    """The path, offset and type of each field that differs."""
    if not type.parts and (int.from_bytes(old, "little") ^ int.from_bytes(new, "little")) & type.mask:
        yield path, start, type
    for step, offset, part in type.parts:
        before, after = old[offset : offset + part.size], new[offset : offset + part.size]
        if before != after:
            yield from changed_leaves(path + step, part, before, after, start + offset)


def _descend(path: str, type: Type[Any], offset: int, to_leaf: bool) -> tuple[str, Type[Any], int]:
    while offset or to_leaf:
        inner = [(step, at, part) for step, at, part in type.parts if 0 <= offset - at < part.size]
        if not inner:
            break
        step, at, type = inner[0]
        path, offset = path + step, offset - at
    return path, type, offset


def _entries(path: str, type: Type[Any], data: bytes, offset: int) -> Iterator[tuple[str, int, Type[Any]]]:
    """Each field that is not zero. A row of numbers or flags is one field."""
    if not int.from_bytes(data[offset : offset + type.size], "little") & type.mask:
        return
    if isinstance(type, flags) or (isinstance(type, Array) and type.numbers) or not type.parts:
        yield path, offset, type
        return
    for step, at, part in type.parts:
        yield from _entries(path + step, part, data, offset + at)


def _new(world: WorldImage, address: int) -> str:
    return NEW if address in world.outline.arena else f"{NEW} at {address:#010x}"


def to_plain(bound_world: BoundWorld[Any], world: WorldImage) -> dict[str, Plain]:
    names, values = Names(bound_world, world), {}
    for placed in names.order:
        data = world.image[placed.part]
        for path, offset, type in _entries(names.blocks[placed.number].name, placed.type, data, 0):
            first = (placed, offset) in names.first_pointers
            own = data[offset : offset + type.size]
            value = _new(world, int.from_bytes(own, "little")) if first else names.value(type, own)
            values[f"{path}[:]" if path in values else path] = value  # a pointer's row, not the pointer
    return values


def from_plain(bound_world: BoundWorld[Any], values: Mapping[str, Plain]) -> WorldImage:
    """Fields that are not named are zero."""
    return with_values(bound_world, bound_world.outline.blank, values)


def with_values(bound_world: BoundWorld[Any], world: WorldImage, values: Mapping[str, Plain]) -> WorldImage:
    def turn(item: tuple[str, Plain]) -> tuple[int, int]:
        """Objects, outer ones first; then pointers between them; then the rest."""
        path, value = item
        return (0, len(_steps(path))) if str(value).startswith(NEW) else (1 if str(value).startswith("&") else 2, 0)

    world_memory: WorldMemory = bound_world.open(world)._world_memory
    for path, value in sorted(values.items(), key=turn):
        block, offset, type = _locate(bound_world, world_memory, path)
        try:
            if isinstance(type, Pointer):
                type.word.set_plain(block, offset, _address(bound_world, world_memory, type, value))
            else:
                type.set_plain(block, offset, value)
        except DoesNotFit as error:
            raise InputError(f"{path}: {error}") from None
    return world_memory.freeze()


def _address(bound_world: BoundWorld[Any], world_memory: WorldMemory, pointer: Pointer[Any], value: Plain) -> Plain:
    if value == NEW:
        return world_memory.arena.start + world_memory.allocate(pointer.target, pointer.target.blank_with_gap)
    if placed := re.fullmatch(f"{NEW} at (0x[0-9a-fA-F]+)", str(value)):
        if not world_memory.has_room(address := int(placed[1], 16), pointer.target.size):
            raise DoesNotFit(f"{pointer.target} at {address:#010x} would overlap another object or the arena")
        return world_memory.keep(pointer.target, address, pointer.target.blank).address
    match = re.fullmatch(r"(&&?)([^+]+)(?:\+(0x[0-9a-fA-F]+))?", str(value))
    if not match and isinstance(value, str) and not value.lower().startswith("0x"):
        raise DoesNotFit(f'{value!r:.80} is no pointer: write null, "{NEW}", "&path" or an address')
    if not match:
        return 0 if value is None else value
    block, offset, type = _locate(bound_world, world_memory, match[2])
    follows = isinstance(type, Pointer) and match[1] == "&"
    start = pointer.word.get(block, offset) if follows else block.address + offset
    return start + int(match[3] or "0", 16)


@lru_cache(maxsize=1 << 14)
def _steps(path: str) -> tuple[str, ...]:
    steps = re.findall(r"\.\w+|\[\d+\]|\[:\]", f".{path}")
    if "".join(steps) != f".{path}":
        raise InputError(f"{path!r:.80} is not a path such as party.members[2].level")
    return tuple(steps)


def _unknown(path: str, step: str, known: list[str]) -> InputError:
    near = get_close_matches(step, known, n=1) if step.startswith(".") else []
    return InputError(f"the world has no field {path}" + (f": did you mean {near[0][1:]}?" if near else ""))


def _locate(bound_world: BoundWorld[Any], world_memory: WorldMemory, path: str) -> tuple[Block, int, Type[Any]]:
    first, *steps = _steps(path)
    if first[1:] not in bound_world.addresses:
        raise _unknown(path, first, [f".{name}" for name in bound_world.addresses])
    number = list(bound_world.addresses).index(first[1:])
    block, offset, type = world_memory.fields[number], 0, world_memory.outline.fields[number].type
    for step in steps:
        if isinstance(type, Pointer):
            address = type.word.get(block, offset)
            target = world_memory.find(address, type.target.size)
            if target is None:
                raise InputError(f'{path} lies behind a pointer with no target: set that pointer to "{NEW}"')
            block, offset, type = target, address - target.address, type.target
        part = (0, type) if step == "[:]" else type.part(step)
        if part is None:
            raise _unknown(path, step, [name for name, _, _ in type.parts])
        offset, type = offset + part[0], part[1]
    return block, offset, type


def value_at(bound_world: BoundWorld[Any], world: WorldImage, names: Names, path: str) -> Plain:
    block, offset, type = _locate(bound_world, bound_world.open(world)._world_memory, path)
    return names.value(type, bytes(block.data[offset : offset + type.size]))
