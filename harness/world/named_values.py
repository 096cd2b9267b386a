"""A world as plain named values, such as `{"party.steps": 30}`: the form that files and reports use.

Fields that are zero are left out. A pointer's own value is one of these:

- null;
- "new", for the pointer that names its target;
- "new at 0x...", if that target is a fixed object;
- "&path" for what that path names, or "&&path" for a pointer's own place, either with an optional "+0x...";
- a number, for an address outside the world.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from ..support.errors import DoesNotFit, InputError
from .arrays import flags
from .block import Block
from .fixed_array import Array
from .image import WorldImage
from .memory import WorldMemory
from .names import Names
from .pointers import Pointer
from .types import Part, Plain, Type
from .world import BoundWorld

NEW = "new"
_WHOLE_ROW = "[:]"
"""The step that tells the row behind a pointer from the pointer itself, which has the same path."""


def to_plain(bound_world: BoundWorld[Any], world: WorldImage) -> dict[str, Plain]:
    """Return a world's named values. Objects that no pointer reaches are left out."""
    names = Names(bound_world, world)
    values: dict[str, Plain] = {}
    for placed in names.order:
        data = world.image[placed.part]
        for path, offset, type in _entries(names.blocks[placed.number].name, placed.type, data, 0):
            link = names.naming_links.get((placed, offset))
            if link is None:
                value = names.value(type, data[offset : offset + type.size])
            elif link.address in world.outline.arena:
                value = NEW
            else:
                value = f"{NEW} at {link.address:#010x}"
            values[path + _WHOLE_ROW if path in values else path] = value
    return values


def names_of_set_values(bound_world: BoundWorld[Any], world: WorldImage, marks: WorldImage) -> set[str]:
    """Return the names that `to_plain` has, or would have, for the values of a world that have a bit set in `marks`."""
    names = Names(bound_world, world)
    paths: set[str] = set()
    for placed in names.order:
        name = names.blocks[placed.number].name
        is_a_field = placed.number < len(world.outline.fields)
        for path, _, _ in _entries(name, placed.type, marks.image[placed.part], 0):
            paths.add(path + _WHOLE_ROW if path == name and not is_a_field else path)
    return paths


def _entries(path: str, type: Type[Any], data: bytes, offset: int) -> Iterator[Part]:
    """Yield the path, the offset and the type of each value that is not zero. A row of integers or flags is one."""
    if not int.from_bytes(data[offset : offset + type.size], "little") & type.mask:
        return
    if isinstance(type, flags) or (isinstance(type, Array) and type.numbers) or not type.parts:
        yield path, offset, type
        return
    for step, start, part in type.parts:
        yield from _entries(path + step, part, data, offset + start)


def from_plain(bound_world: BoundWorld[Any], values: Mapping[str, Plain]) -> WorldImage:
    """Return the world that has these named values. Fields that are not named are zero."""
    return with_values(bound_world, bound_world.outline.blank, values)


def with_values(bound_world: BoundWorld[Any], world: WorldImage, values: Mapping[str, Plain]) -> WorldImage:
    """Return a copy of a world with some named values changed."""
    editor = _Editor(bound_world, world)
    for path in sorted(values, key=lambda path: _turn(path, values[path])):
        try:
            editor.store(path, values[path])
        except DoesNotFit as error:
            raise InputError(f"{path}: {error}") from None
    return editor.memory.freeze()


def _turn(path: str, value: Plain) -> tuple[int, int]:
    """Order values so that each path can be followed: new objects, outer ones first; other pointers; the rest."""
    if isinstance(value, str) and value.startswith(NEW):
        return 0, len(_steps(path))
    if isinstance(value, str) and value.startswith("&"):
        return 1, 0
    return 2, 0


def value_at(bound_world: BoundWorld[Any], world: WorldImage, names: Names, path: str) -> Plain:
    """Return the value that a path names in a world."""
    block, offset, type = _Editor(bound_world, world).locate(path)
    return names.value(type, bytes(block.data[offset : offset + type.size]))


@lru_cache(maxsize=1 << 14)
def _steps(path: str) -> tuple[str, ...]:
    """Cut a path into its steps, such as ".party" and "[2]"."""
    steps = re.findall(r"\.\w+|\[\d+\]|\[:\]", f".{path}")
    if "".join(steps) != f".{path}":
        raise InputError(f"{path!r:.80} is not a path such as party.members[2].level")
    return tuple(steps)


def _unknown_step(path: str, step: str, known_steps: list[str]) -> InputError:
    message = f"the world has no field {path}"
    near = get_close_matches(step, known_steps, n=1)
    if near:
        message += f": did you mean {near[0].removeprefix('.')}?"
    return InputError(message)


class _Editor:
    """A copy of a world, whose places are found and changed by their paths."""

    def __init__(self, bound_world: BoundWorld[Any], world: WorldImage) -> None:
        self.memory: WorldMemory = bound_world.open(world)._world_memory
        self._field_numbers = {f".{name}": number for number, name in enumerate(bound_world.fields)}

    def locate(self, path: str) -> tuple[Block, int, Type[Any]]:
        """Return the block, the offset and the type of what a path names."""
        first, *steps = _steps(path)
        if first not in self._field_numbers:
            raise _unknown_step(path, first, list(self._field_numbers))
        number = self._field_numbers[first]
        block = self.memory.fields[number]
        offset = 0
        type = self.memory.outline.fields[number].type
        for step in steps:
            if isinstance(type, Pointer):
                block, offset = self._follow(path, type, type.address_in(block.data, offset))
                type = type.target
            if step == _WHOLE_ROW:
                continue
            part = type.part(step)
            if part is None:
                members = [] if isinstance(type, Array) or step.startswith("[") else [name for name, _, _ in type.parts]
                raise _unknown_step(path, step, members)
            offset += part[0]
            type = part[1]
        return block, offset, type

    def _follow(self, path: str, pointer: Pointer[Any], address: int) -> tuple[Block, int]:
        block = self.memory.find(address, pointer.target.size)
        if block is None:
            raise InputError(f'{path} lies behind a pointer with no target: set that pointer to "{NEW}"')
        return block, address - block.address

    def store(self, path: str, value: Plain) -> None:
        """Change what a path names to a value as a file holds it."""
        block, offset, type = self.locate(path)
        if isinstance(type, Pointer):
            type.word.set_plain(block, offset, self._address(type, value))
        else:
            type.set_plain(block, offset, value)

    def _address(self, pointer: Pointer[Any], value: Plain) -> Plain:
        """Return the address that a pointer's value stands for, and make its target if that is new."""
        if value is None:
            return 0
        if not isinstance(value, str) or value.lower().startswith("0x"):
            return value
        if value == NEW:
            return self.memory.arena.start + self.memory.allocate(pointer.target, pointer.target.blank_with_gap)
        fixed = re.fullmatch(f"{NEW} at (0x[0-9a-fA-F]+)", value)
        if fixed:
            return self._add_fixed_object(pointer.target, int(fixed[1], 16))
        reference = re.fullmatch(r"(&&?)([^+]+)(?:\+(0x[0-9a-fA-F]+))?", value)
        if not reference:
            raise DoesNotFit(f'{value!r:.80} is no pointer: write null, "{NEW}", "&path" or an address')
        sign, path, excess = reference.groups("0")
        block, offset, type = self.locate(path)
        if isinstance(type, Pointer) and sign == "&":
            return type.address_in(block.data, offset) + int(excess, 16)
        return block.address + offset + int(excess, 16)

    def _add_fixed_object(self, type: Type[Any], address: int) -> int:
        if not self.memory.has_room(address, type.size):
            raise DoesNotFit(f"{type} at {address:#010x} would overlap another object or the arena")
        return self.memory.add_fixed_object(type, address, type.blank).address
