"""A world: a routine's arguments, the globals that it uses, and what its hooks will answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Generic, TypeVar

from ..compiled import specialised
from ..errors import DoesNotFit, InputError
from .kept import Reader, StageOnState
from .pick import Pick
from .scalars import Int
from .space import Outline, Space
from .stage import Block, Stage
from .steps import Step, compile_fields
from .structs import Field, _Slotted, declared_fields, named
from .types import Type, as_type
from .values import same_as

T = TypeVar("T")
W = TypeVar("W", bound="World")


def _property(name: str, index: int, type: Type[Any]) -> property:
    load, store = type.get, type.set

    def write(world: World, value: Any) -> None:
        try:
            store(world._blocks[index], 0, value)
        except DoesNotFit as error:
            raise named(name, error) from None

    def read(world: World) -> Any:
        return load(world._blocks[index], 0)

    def read_view(world: World) -> Any:
        return world._views[index]

    def read_integer(world: World) -> Any:
        return unpack(world._blocks[index].data)[0]

    if isinstance(type, Int):
        unpack, read = type.unpack_from, read_integer
    return property(specialised(read_view if type.is_view else read), specialised(write))


class World(metaclass=_Slotted):
    """Subclass it with `at(address or symbol, ...)` and `given(...)` fields."""

    __slots__ = ("_blocks", "_stage", "_views")
    _fields: ClassVar[dict[str, Field]] = {}

    def __init_subclass__(cls) -> None:
        cls._fields = declared_fields(cls)
        for index, (name, field) in enumerate(cls._fields.items()):
            setattr(cls, name, _property(name, index, field.type))

    def __init__(self, stage: Stage) -> None:
        self._stage, self._blocks = stage, stage.fields
        self._views = [
            field.type.get(block, 0) if field.type.is_view else None
            for field, block in zip(stage.outline.fields, stage.fields, strict=True)
        ]

    def aim(self, pick: Pick) -> None:
        """Override this to adjust a freshly generated world, such as to put a field on a boundary."""

    def new(self, type: Type[T] | type[T], pick: Pick, values: object = None) -> T:
        """For `aim`: generate one more object, for a pointer to point at."""
        layout: Type[T] = as_type(type)
        heap = self._stage.heap
        offset = self._stage.allocate(layout, layout.blank_with_gap) - heap.address
        layout.cached_filler(values)(heap, offset, pick)
        return layout.get(heap, offset)


class Plan(Generic[W]):
    """A World class with its addresses resolved, ready to make worlds."""

    def __init__(
        self, cls: type[W], address_of: Callable[[str], int], arena: range, state: Reader | None = None
    ) -> None:
        self.cls, self.arena, self._state = cls, arena, state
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

    @cached_property
    def _world(self) -> W:
        return self.cls(StageOnState(self.outline, self._state) if self._state else Stage(self.outline))

    @cached_property
    def _fill(self) -> Callable[[Pick], None]:
        steps = [self._steps(name, field) for name, field in self.cls._fields.items()]
        return compile_fields([pair for pair in zip(self._world._blocks, steps, strict=True) if pair[1]])

    def _steps(self, name: str, field: Field) -> list[Step]:
        values, names = field.values, list(self.cls._fields)
        if not isinstance(values, same_as):
            return field.type.steps(values)
        if values.field not in names[: names.index(name)]:
            raise InputError(f"{self.cls.__name__}.{name} is the same as {values.field!r}, which is no earlier field")
        fresh, other = field.type.filler(), names.index(values.field)

        def fill(block: Block, offset: int, pick: Pick) -> None:
            if pick.chance(values.probability):
                block.data[:] = block.stage.fields[other].data
            else:
                fresh(block, offset, pick)

        return [(0, fill)]

    def open(self, space: Space) -> W:
        """A copy to read and change, which lasts until the plan next opens or generates a world."""
        self._world._stage.load(space)
        return self._world

    def freeze(self) -> Space:
        """The open world as it is now."""
        return self._world._stage.freeze()

    def generate(self, pick: Pick) -> Space:
        world = self._world
        world._stage.load(self.outline.blank)
        self._fill(pick)
        world.aim(pick)
        return world._stage.freeze()
