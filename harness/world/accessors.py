"""The functions through which a port reads and writes the fields of a struct or a world.

They do what `Type.get` and `Type.set` do. Integers and pointers, which most fields are, get there with fewer calls.
"""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any

from ..support.errors import DoesNotFit
from ..support.generated_source import specialised
from .block import Block
from .pointers import Pointer
from .scalars import Int
from .types import Type

Getter = Callable[[Any], Any]


def struct_property(name: str, type: Type[Any], offset: int) -> property:
    """Return the property for a field of a struct's view. `name` is what an error calls the field."""
    if type.is_view:
        read = _view_reader(name, type, offset)
    elif isinstance(type, Int):
        read = _integer_reader(type, offset)
    elif isinstance(type, Pointer):
        read = _pointer_reader(type, offset)
    else:
        read = _value_reader(type, offset)
    return property(specialised(read), specialised(_member_writer(name, type, offset)))


def _value_reader(type: Type[Any], offset: int) -> Getter:
    get = type.get
    return lambda view: get(view._block, view._offset + offset)


def _integer_reader(type: Int, offset: int) -> Getter:
    unpack_from = type.unpack_from
    return lambda view: unpack_from(view._block.data, view._offset + offset)[0]


def _view_reader(name: str, type: Type[Any], offset: int) -> Getter:
    def read(view: Any) -> Any:
        inner = view._inner.get(name)
        if inner is None:
            inner = view._inner[name] = type.get(view._block, view._offset + offset)
        return inner

    return read


def _pointer_reader(pointer: Pointer[Any], offset: int) -> Getter:
    unpack_from = pointer.word.unpack_from
    follow = pointer.follow
    target: Type[Any] | None = None  # It may be a later class, so it is looked up on the first read.

    def read(view: Any) -> Any:
        nonlocal target
        block = view._block
        address = unpack_from(block.data, view._offset + offset)[0]
        if not address:
            return None
        memory = block.world_memory
        # Most pointers lead to a whole object of the arena whose view exists already. This finds it with no call.
        if target is not None and memory.types.get(address) is target:
            found = memory.heap.views.get((address - memory.heap.address, target))
            if found is not None:
                return found
        target = pointer.target
        return follow(memory, address)

    return read


def _member_writer(name: str, type: Type[Any], offset: int) -> Callable[[Any, Any], None]:
    store = type.setter

    def write(view: Any, value: Any) -> None:
        try:
            store(view._block, view._offset + offset, value)
        except DoesNotFit as error:
            raise DoesNotFit(f"{name}: {error}") from None

    if not isinstance(type, Int):
        return write
    pack_into = type.pack_into

    def write_integer(view: Any, value: Any) -> None:
        try:
            pack_into(view._block.data, view._offset + offset, value)
        except struct.error:
            write(view, value)  # It says what is wrong.

    return write_integer


def world_attribute(type: Type[Any], block: Block) -> object:
    """Return the class attribute through which a world's field is read from its block."""
    if type.is_view:
        return type.get(block, 0)  # A view never changes, so it needs no property.
    if isinstance(type, Int):
        unpack = type.codec.unpack
        data = block.data
        return property(lambda world: unpack(data)[0])
    if isinstance(type, Pointer):
        return property(_world_pointer_reader(type, block))
    get = type.get
    return property(lambda world: get(block, 0))


def _world_pointer_reader(pointer: Pointer[Any], block: Block) -> Getter:
    unpack = pointer.word.codec.unpack
    follow = pointer.follow

    def read(world: Any) -> Any:
        address = unpack(block.data)[0]
        return follow(block.world_memory, address) if address else None

    return read


def world_writer(stores: dict[str, tuple[Callable[[Block, int, Any], None], Block]]) -> Callable[[Any, str, Any], None]:
    """Return a world's `__setattr__`, given the setter and the block of each field."""

    def assign(world: Any, name: str, value: Any) -> None:
        if name not in stores:
            object.__setattr__(world, name, value)
            return
        store, block = stores[name]
        try:
            store(block, 0, value)
        except DoesNotFit as error:
            raise DoesNotFit(f"{name}: {error}") from None

    return assign
