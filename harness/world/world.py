"""A world: a routine's arguments, the globals that it uses, and what its hooks will answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, ClassVar, Generic, TypeVar

from ..platforms.base import Platform
from ..support.errors import InputError
from .accessors import world_field
from .generator import Step, compile_fields
from .image import Outline, WorldImage
from .kept import MemoryOnState, Reader
from .memory import Block, WorldMemory
from .pick import Pick
from .ranges import same_as
from .structs import Field, _Slotted, declared_fields
from .types import Type, as_type

T = TypeVar("T")
W = TypeVar("W", bound="World")


class World(metaclass=_Slotted):
    """Subclass it with `at(address or symbol, ...)` and `given(...)` fields."""

    __slots__ = ("_blocks", "_world_memory")
    _blocks: list[Block]
    _world_memory: WorldMemory
    _fields: ClassVar[dict[str, Field]] = {}

    def __init_subclass__(cls) -> None:
        cls._fields = declared_fields(cls)
        for index, (name, field) in enumerate(cls._fields.items()):
            if name not in cls.__slots__:
                setattr(cls, name, world_field(name, field.type, index))

    def aim(self, pick: Pick) -> None:
        """Override this to adjust a freshly generated world, such as to put a field on a boundary."""

    def new(self, type: Type[T] | type[T], pick: Pick, values: object = None) -> T:
        """For `aim`: generate one more object, for a pointer to point at."""
        layout: Type[T] = as_type(type)
        heap = self._world_memory.heap
        offset = self._world_memory.allocate(layout, layout.blank_with_gap)
        layout.cached_filler(values)(heap, offset, pick)
        return layout.get(heap, offset)


@cache
def _with_slots(cls: type[World]) -> type[World]:
    """A world's views never change, so they are read from slots. Assigning to one still stores into the field."""
    setters = {name: getattr(cls, name).fset for name in cls._fields}

    def assign(world: World, name: str, value: object) -> None:
        if name in setters:
            setters[name](world, value)
        else:
            object.__setattr__(world, name, value)

    views = tuple(name for name, field in cls._fields.items() if field.type.is_view)
    return _Slotted(cls.__name__, (cls,), {"__slots__": views, "__setattr__": assign})  # type: ignore[return-value]


class BoundWorld(Generic[W]):
    """A World class with its addresses resolved, ready to make worlds."""

    def __init__(
        self,
        cls: type[W],
        platform: Platform,
        address_of: Callable[[str], int],
        arena: range,
        state: Reader | None = None,
    ) -> None:
        self.cls, self.arena, self._state = cls, arena, state
        self.platform = platform
        self.fields: Mapping[str, Field] = {
            name: replace(field, type=field.type.bound(platform)) for name, field in cls._fields.items()
        }
        """The world's fields by name, with their types bound to the platform."""
        self.addresses: Mapping[str, int] = {
            name: address_of(field.where) if isinstance(field.where, str) else field.where or 0
            for name, field in cls._fields.items()
        }
        spans = [(at, at + cls._fields[name].type.size, name) for name, at in self.addresses.items() if at]
        for (_, end, first), (start, _, second) in pairwise(sorted([*spans, (arena.start, arena.stop, "the arena")])):
            if start < end:
                raise InputError(f"in {cls.__name__}, {first} and {second} overlap at {start:#010x}")
        self.outline = self.outline_at(self.addresses)

    def outline_at(self, addresses: Mapping[str, int]) -> Outline:
        return Outline(((field.type, addresses[name]) for name, field in self.cls._fields.items()), self.arena)

    def on(self, world_memory: WorldMemory) -> W:
        """The fields of whichever world is on a stage."""
        world: Any = _with_slots(self.cls)()
        world._world_memory, world._blocks = world_memory, world_memory.fields
        for name, field, block in zip(self.addresses, self.outline.fields, world_memory.fields, strict=True):
            if field.type.is_view:
                object.__setattr__(world, name, field.type.get(block, 0))
        return world  # type: ignore[no-any-return]

    @cached_property
    def _world(self) -> W:
        return self.on(MemoryOnState(self.outline, self._state) if self._state else WorldMemory(self.outline))

    @cached_property
    def _generation(self) -> tuple[WorldMemory, WorldImage, Callable[[Pick], None], Callable[[Pick], None]]:
        world, steps = self._world, [self._steps(name, field) for name, field in self.cls._fields.items()]
        fill = compile_fields([pair for pair in zip(world._blocks, steps, strict=True) if pair[1]])
        return world._world_memory, self.outline.blank, fill, world.aim

    def _steps(self, name: str, field: Field) -> list[Step]:
        values, names = field.values, list(self.cls._fields)
        if not isinstance(values, same_as):
            return field.type.steps(values)
        if values.field not in names[: names.index(name)]:
            raise InputError(f"{self.cls.__name__}.{name} is the same as {values.field!r}, which is no earlier field")
        if self.cls._fields[values.field].type.size != field.type.size:
            raise InputError(f"{self.cls.__name__}.{name} is the same as {values.field!r}, which has another size")
        fresh, other = field.type.filler(), names.index(values.field)

        def fill(block: Block, offset: int, pick: Pick) -> None:
            if pick.chance(values.probability):
                block.data[:] = block.world_memory.fields[other].data
            else:
                fresh(block, offset, pick)

        return [(0, fill)]

    def open(self, space: WorldImage) -> W:
        """A copy to read and change, which lasts until the plan next opens or generates a world."""
        self._world._world_memory.load(space)
        return self._world

    def generate(self, pick: Pick) -> WorldImage:
        world_memory, blank, fill, aim = self._generation
        world_memory.load(blank)
        world_memory.depth = 0
        fill(pick)
        aim(pick)
        return world_memory.freeze()
