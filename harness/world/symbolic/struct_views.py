"""The classes through which a port sees the structs and the world of a symbolic memory.

Each is a subclass of the user's own class, so it has the user's methods and properties. The classes of this module
come between the user's and `Struct` or `World`, where a method of the user's that calls `super()` finds them.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Protocol, Self, runtime_checkable

from ...support.errors import DoesNotFit
from ...symbolic import pin
from ..fields import Slotted
from ..pick import Pick
from ..structs import Layout, Struct
from ..types import Type, as_type
from ..world import BoundWorld, World
from .blocks import SymbolicBlock
from .views import identical, place_of


@runtime_checkable
class Generator(Protocol):
    """The pick that an `aim` is given in a symbolic world. `SymbolicPick` is the implementation."""

    def generate(self, type: Type[Any], block: SymbolicBlock, offset: int) -> None: ...
    def generate_new(self, type: Type[Any], values: object) -> Any: ...


def _as_generator(pick: object) -> Generator:
    if not isinstance(pick, Generator):
        raise TypeError("in a symbolic world, only the pick that `aim` is given can generate an object")
    return pick


class _SymbolicStruct(Struct):
    """The methods of `Struct` for a symbolic block. Views of one place are equal, as they need not be one object."""

    def randomize(self, pick: Pick) -> None:
        _as_generator(pick).generate(self._layout, *place_of(self))

    def clear(self) -> None:
        block, offset = place_of(self)
        block.store_bytes(offset, bytes(self._layout.size))

    def overwrite(self, other: object) -> None:
        block, offset = place_of(self)
        block.viewer.set(self._layout, block, offset, other)

    def __copy__(self) -> Self:
        block, offset = place_of(self)
        copied: Self = block.viewer.decode(self._layout, block.load_bytes(offset, self._layout.size))
        return copied

    def __eq__(self, other: object) -> Any:
        return identical(self, other) if isinstance(other, Struct) else NotImplemented

    def __hash__(self) -> int:
        block, offset = place_of(self)
        return hash((block.layer.number, pin(block.position) + offset))

    def __repr__(self) -> str:
        block, offset = place_of(self)
        return f"<{type(self).__name__} at {block.shown_address(offset):#x}>"


class _SymbolicWorld(World):
    """The methods of `World` for a symbolic memory."""

    def new(self, type: Any, pick: Pick, values: object = None) -> Any:
        return _as_generator(pick).generate_new(as_type(type), values)


def _store(name: str, type: Type[Any], block: SymbolicBlock, offset: int, value: Any) -> None:
    try:
        block.viewer.set(type, block, offset, value)
    except DoesNotFit as error:
        raise DoesNotFit(f"{name}: {error}") from None


def _member(name: str, type: Type[Any], offset: int) -> property:
    def read(view: Any) -> Any:
        return view._block.viewer.get(type, view._block, view._offset + offset)

    return property(read, lambda view, value: _store(name, type, view._block, view._offset + offset, value))


@lru_cache(maxsize=1024)
def _struct_class(layout: Layout[Any]) -> Any:
    cls = layout.cls
    namespace = {"_layout": layout, "__module__": cls.__module__, "__qualname__": cls.__qualname__}
    view_class = Slotted(cls.__name__, (cls, _SymbolicStruct), namespace)
    for step, offset, type in layout.parts:
        setattr(view_class, step.removeprefix("."), _member(cls.__name__ + step, type, offset))
    return view_class


def struct_view(layout: Layout[Any], block: SymbolicBlock, offset: int) -> Any:
    """Return a new view of a struct."""
    view = object.__new__(_struct_class(layout))
    view._block = block
    view._offset = offset
    return view


def _field(name: str, type: Type[Any]) -> property:
    def read(world: Any) -> Any:
        block = world._blocks[name]
        return block.viewer.get(type, block, 0)

    return property(read, lambda world, value: _store(name, type, world._blocks[name], 0, value))


@lru_cache(maxsize=2)  # A bound world holds its arena, so few are kept.
def _world_class(bound_world: BoundWorld[Any]) -> Any:
    cls = bound_world.cls
    namespace: dict[str, object] = {name: _field(name, field.type) for name, field in bound_world.fields.items()}
    namespace |= {"__module__": cls.__module__, "__slots__": ("_blocks",)}
    bases = (_SymbolicWorld,) if cls is World else (cls, _SymbolicWorld)
    return Slotted(cls.__name__, bases, namespace)


def world_view(bound_world: BoundWorld[Any], blocks: Mapping[str, SymbolicBlock]) -> Any:
    """Return an instance of the World class whose fields lie in these blocks."""
    world = _world_class(bound_world)()
    world._blocks = blocks
    return world
