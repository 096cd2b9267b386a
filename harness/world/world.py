"""Worlds: a routine's arguments, the globals that it uses, and what its hooks will answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import pairwise
from types import MethodType
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from ..platforms.base import Platform
from ..support.errors import InputError
from .accessors import world_attribute, world_writer
from .blame import GenerationError, blame_aim
from .block import Block
from .fields import Field, Slotted, aim_of, field_steps, own_fields
from .free_floats import avoids_traps
from .generator import compile_fields, shifted
from .image import Outline, WorldImage
from .kept import ByteSource, GeneratingMemory, Reader, kept
from .memory import WorldMemory
from .memory_format import MemoryFormat
from .null_hint import null_hint
from .pick import Pick
from .types import Bytes, Type, as_type

T = TypeVar("T")
W = TypeVar("W", bound="World")


class World(metaclass=Slotted):
    """All the inputs of a routine. Subclass it with `at(address or symbol, ...)` and `given(...)` fields.

    A port gets an instance, whose attributes are the live values of those fields.
    """

    # A field may have any public name, so everything of Twinrun's own starts with an underscore.
    __slots__ = ("_world_memory",)
    _world_memory: WorldMemory
    _fields: ClassVar[dict[str, Field]] = {}
    """Its fields as they were declared, inherited ones first. A field that is declared again stays in its place."""

    def __init_subclass__(cls) -> None:
        cls._fields = {}
        for base in reversed(cls.__mro__[1:]):
            cls._fields |= vars(base).get("_fields", {})
        cls._fields |= own_fields(cls)

    def aim(self, pick: Pick) -> None:
        """Override this to adjust a freshly generated world, such as to put a field on a boundary."""

    def new(self, type: Type[T] | type[T], pick: Pick, values: object = None) -> T:
        """Generate one more object within a range, for a pointer to point at. It is for use in `aim`."""
        memory = self._world_memory
        bound: Type[T] = as_type(type).in_format(memory.format)
        offset = memory.allocate(bound, bound.blank_with_gap)
        bound.cached_filler(values)(memory.heap, offset, pick)
        return bound.get(memory.heap, offset)


class _Recipe(NamedTuple):
    """The functions that generate a world's fields in the generating memory."""

    fill_constant: Callable[[Pick], None]
    """Fills the fields that are the same in every world, and takes no choice."""
    fill_varying: Callable[[Pick], None]


class BoundWorld(Generic[W]):
    """A World class on one machine, with the addresses of its fields resolved. It makes that class's worlds.

    `state` and `original` read the bytes of a save state and of the original's file, for fields that are `kept()`.
    The state comes first. Each must always give the same bytes, as they may be read only once.
    """

    def __init__(
        self,
        cls: type[W],
        platform: Platform,
        address_of: Callable[[str], int],
        arena: range,
        state: Reader | None = None,
        original: Reader | None = None,
    ) -> None:
        self.cls = cls
        self.platform = platform
        self.arena = arena
        self._sources = []
        if state:
            self._sources.append(ByteSource("the state", state))
        if original:
            self._sources.append(ByteSource("the original's file", original))
        format = MemoryFormat.of(platform)
        self.fields: Mapping[str, Field] = {name: field.in_format(format) for name, field in cls._fields.items()}
        """The world's fields by name, with their types bound to the platform."""
        self.addresses: Mapping[str, int] = {
            name: address_of(field.where) if isinstance(field.where, str) else field.where or 0
            for name, field in self.fields.items()
        }
        """The address of each field, or 0 for one that is given."""
        self.avoids_traps = avoids_traps(platform, self.fields.values())
        """Whether a world is excluded if the original's floats trap or underflow in it."""
        self._refuse_overlaps()
        self.outline = self.outline_at(self.addresses)

    def _refuse_overlaps(self) -> None:
        spans = [(self.arena.start, self.arena.stop, "the arena")]
        for name, address in self.addresses.items():
            if address:
                spans.append((address, address + self.fields[name].type.size, name))
        for (_, end, first), (start, _, second) in pairwise(sorted(spans)):
            if start < end:
                raise InputError(f"in {self.cls.__name__}, {first} and {second} overlap at {start:#010x}")

    def outline_at(self, addresses: Mapping[str, int]) -> Outline:
        """Return the outline that these worlds have if their fields lie at these addresses."""
        places = [(field.type, addresses[name]) for name, field in self.fields.items()]
        return Outline(places, self.arena, self.platform)

    # Views.

    def on(self, world_memory: WorldMemory) -> W:
        """Return an instance of the World class that shows whichever world is loaded in this memory."""
        # Each field's block never changes, so a subclass for this one memory can read it with the least work.
        namespace: dict[str, object] = {"__module__": self.cls.__module__}
        stores = {}
        for (name, field), block in zip(self.fields.items(), world_memory.fields, strict=True):
            namespace[name] = world_attribute(field.type, block)
            stores[name] = field.type.setter, block
        namespace["__setattr__"] = world_writer(stores)
        world: W = Slotted(self.cls.__name__, (self.cls,), namespace)()
        world._world_memory = world_memory
        return world

    @cached_property
    def _memory(self) -> GeneratingMemory:
        return GeneratingMemory(self.outline, self._sources)

    @cached_property
    def _world(self) -> W:
        return self.on(self._memory)

    @property
    def _aim(self) -> Callable[[Pick], None]:
        return MethodType(aim_of(self.cls), self._world)

    def open(self, world: WorldImage) -> W:
        """Return a copy of a world to read and change. It lasts until this object next opens or generates a world."""
        self._memory.load(world)
        return self._world

    def null_hint(self, error: BaseException | None) -> str:
        """Return a sentence to append to an error of the user's code, if a pointer that is ZERO may be its cause."""
        return null_hint(self.cls.__name__, self.fields, error)

    # Generating.

    def generate(self, pick: Pick) -> WorldImage:
        """Return the world that these choices give. It depends on nothing else."""
        memory, start, fill, aim = self._generation
        memory.load(start)
        return self._finish(memory, fill, aim, pick)

    def start_generating(self) -> tuple[WorldMemory, list[str]]:
        """Begin a world that the caller will generate. It lasts until this object next opens or generates a world.

        Return its memory, and the names of the fields that remain to be filled, in their order.
        """
        memory, start, _, _ = self._generation
        memory.load(start)
        memory.depth = 0
        return memory, [name for name in self.fields if name not in self._constant_fields]

    def regenerate(self, pick: Pick, earlier: WorldImage) -> tuple[WorldImage, WorldImage]:
        """Generate a world with no state or original at hand, taking its kept bytes from an earlier world.

        It also returns a world of the same shape in which just the kept bits are set, for `names_of_set_values`.
        """
        memory = self._memory
        copied: list[tuple[int, Type[Any]]] = []
        memory.sources = [ByteSource("the recorded world", earlier.read)]
        memory.copied = copied
        try:
            memory.load(self.outline.blank)
            self._recipe.fill_constant(pick)
            world = self._finish(memory, self._recipe.fill_varying, self._aim, pick)
        finally:
            memory.sources = self._sources
            memory.copied = None
        return world, _marked(world, copied)

    def _finish(
        self, memory: WorldMemory, fill: Callable[[Pick], None], aim: Callable[[Pick], None], pick: Pick
    ) -> WorldImage:
        memory.depth = 0
        try:
            fill(pick)
            try:
                aim(pick)
            except Exception as error:
                blame_aim(self.cls.__name__, error)
        except GenerationError as error:
            raise GenerationError(f"{error}{self.null_hint(error.__cause__)}") from error.__cause__
        return memory.freeze()

    @cached_property
    def _generation(self) -> tuple[WorldMemory, WorldImage, Callable[[Pick], None], Callable[[Pick], None]]:
        """All that `generate` needs. Each world starts from one that already has the constant fields."""
        self._memory.load(self.outline.blank)
        self._recipe.fill_constant(Pick(0))
        return self._memory, self._memory.freeze(), self._recipe.fill_varying, self._aim

    @cached_property
    def _recipe(self) -> _Recipe:
        title = self.cls.__name__
        blocks = dict(zip(self.fields, self._memory.fields, strict=True))

        def sibling_bytes(block: Block, offset: int, name: str) -> Bytes:
            return blocks[name].data

        constant = []
        varying = []
        for name, block in blocks.items():
            steps = shifted(0, field_steps(title, self.fields, name, sibling_bytes), name)
            if name in self._constant_fields:
                constant.append((block, steps))
            elif steps:
                varying.append((block, steps))
        return _Recipe(compile_fields(constant, title), compile_fields(varying, title))

    @cached_property
    def _constant_fields(self) -> set[str]:
        """The fields that are wholly kept, and that can be filled before all others to the same effect.

        The first pointer to reach a kept object decides its ranges. So a field with pointers must wait for its turn
        if an earlier field, which varies, may also hold kept pointers.
        """
        names = set()
        order_matters = False
        for name, field in self.fields.items():
            wholly_kept = isinstance(field.values, kept) and not field.values.ranges
            if wholly_kept and not (order_matters and field.type.pointers):
                names.add(name)
            elif self.addresses[name] and field.type.pointers:
                order_matters = True
        return names


def _marked(world: WorldImage, places: list[tuple[int, Type[Any]]]) -> WorldImage:
    """Return a world with the same objects, in which the declared bits of these places are set and no others."""
    image = bytearray(len(world.image))
    for address, type in places:
        placed = world.find(address)
        assert placed
        start = placed.offset + address - placed.address
        marks = int.from_bytes(image[start : start + type.size], "little") | type.mask
        image[start : start + type.size] = marks.to_bytes(type.size, "little")
    return world.with_image(image, world.junk)
