"""Pointers, whose targets Twinrun places for the user."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, Generic, TypeVar, overload

from ..support.errors import DoesNotFit, InputError
from ..support.generated_source import specialised
from .block import Block, ObjectMemory
from .fixed_array import Array, Repeatable
from .memory_format import DECLARED, MemoryFormat
from .pick import Pick
from .ranges import NOISE, Maybe, maybe
from .scalars import Int
from .steps import Fill, Step
from .types import Bytes, PointerType, Type, as_type
from .views import ArrayView, PointersView, View

T = TypeVar("T")
N = TypeVar("N")
S = TypeVar("S", bound=View)

DEEPEST = 24
"""Generated pointers are null from this depth on, which ends a recursive layout."""


@dataclass(frozen=True)
class Foreign:
    """A pointer to something outside the world. A port can store it and pass it on, but cannot follow it."""

    address: int


def address_of(value: object) -> int:
    """Return the address of a struct or an array in the game's memory, or of a `Foreign`. None gives 0."""
    if isinstance(value, View) and value._block.address:
        return value._block.address + value._offset
    if value is None:
        return 0
    if isinstance(value, Foreign):
        return value.address
    raise DoesNotFit(f"{value!r:.80} is not in the game's memory, so nothing can point at it")


class PointerRow(Repeatable[list[T]], Generic[T, N]):
    """For type checkers: a row of pointers. An element is a `T`, or an `N` if the field's range may leave it null."""


class PointerArray(Array[T], PointerRow[T, N]):
    """For type checkers: an array of pointers, or of such arrays."""

    def __getitem__(self, length: int) -> PointerArray[list[T], list[N]]:
        return PointerArray(self, length)


class Pointer(Repeatable[T]):
    """An address, which a port sees as a view of the target, as None if it is null, or else as a `Foreign`.

    `target` is a type, a Struct class, or a function that gives one. With no `size`, the pointer has the machine's.
    """

    def __init__(self, target: Any, size: int | None = None, format: MemoryFormat = DECLARED) -> None:
        if size not in (None, 1, 2, 4, 8):
            raise InputError(f"a pointer cannot have {size!r} bytes: leave out its size, and it has the machine's")
        super().__init__("a pointer", size or format.pointer_size, format)
        self._declared_target = target
        self._declared_size = size
        self.word = Int(self.size, False, format)
        """The integer that an address is stored as."""

    def _make_variant(self, format: MemoryFormat) -> Pointer[T]:
        return Pointer(self._declared_target, self._declared_size, format)

    def __getitem__(self, length: int) -> PointerArray[T, T | None]:
        return PointerArray(self, length)

    @cached_property
    def target(self) -> Type[Any]:
        """The struct or array that it points at. Any other type is seen as an array of one, as in C."""
        declared = self._declared_target
        if not isinstance(declared, Type | type) and callable(declared):
            declared = declared()
        target = as_type(declared).in_format(self.format)
        if target.is_addressable:
            return target
        return Array(target, 1)

    @cached_property
    def pointers(self) -> Sequence[tuple[str, int, PointerType]]:
        return [("", 0, self)]

    # Reading and writing.

    def address_in(self, data: Bytes, offset: int = 0) -> int:
        """Return the address that such a pointer holds at an offset of some bytes."""
        address: int = self.word.unpack_from(data, offset)[0]
        return address

    def put_address(self, data: bytearray | memoryview, offset: int, address: int) -> None:
        """Store an address at an offset of some bytes."""
        self.word.pack_into(data, offset, address)

    def follow(self, world_memory: ObjectMemory, address: int) -> Any:
        """Return what a port sees of a pointer that holds this address."""
        target = self.target
        if world_memory.types.get(address) is target:  # Most pointers lead to a whole object of the arena.
            heap = world_memory.heap
            offset = address - heap.address
            view = heap.views.get((offset, target))  # It mostly exists already, and this saves a call.
            return target.get(heap, offset) if view is None else view
        block = world_memory.find(address, target.size)
        if block is not None:
            return block.view(target, address - block.address)
        return Foreign(address) if address else None

    def get(self, block: Block, offset: int) -> Any:
        address = self.word.unpack_from(block.data, offset)[0]
        return self.follow(block.world_memory, address) if address else None

    def get_many(self, block: Block, offset: int, count: int) -> list[Any]:
        targets = [None] * count
        addresses = self.word.get_many(block, offset, count)
        for n in compress(range(count), addresses):
            targets[n] = self.follow(block.world_memory, addresses[n])
        return targets

    def set(self, block: Block, offset: int, value: Any) -> None:
        address = address_of(value)
        try:
            self.word.pack_into(block.data, offset, address)
        except struct.error:
            raise self.word.misfit(address) from None

    def row_view(self, block: Block, offset: int, length: int) -> ArrayView[T]:
        return PointersView(block, offset, self, length)

    # Generating.

    def _default(self) -> list[Step]:
        return self._custom(maybe(1))

    def _noise(self) -> list[Step]:
        return self._custom(maybe(1, NOISE))

    def _custom(self, values: object) -> list[Step]:
        """A `Foreign` is the pointer's own value. Any other range is for its target."""
        if isinstance(values, Foreign):
            return super()._custom(values)
        if not isinstance(values, Maybe):
            return [Step(0, self._target_maker(values))]
        make_target = self._target_maker(values.target)
        probability = values.probability
        if probability >= 1:
            return [Step(0, make_target)]

        def perhaps_make_target(block: Block, offset: int, pick: Pick) -> None:
            if block.world_memory.depth < DEEPEST:
                for _ in pick.optional(probability):
                    make_target(block, offset, pick)

        return [Step(0, perhaps_make_target)]

    def _target_maker(self, values: object) -> Fill:
        """Return the function that points a pointer at a new object of the arena, generated within a range."""
        # The target may hold this very pointer, so it is looked at only when the first one is made.
        prepared: tuple[Type[Any], bytes, Fill] | None = None
        pack_into = self.word.pack_into

        @specialised
        def make_target(block: Block, offset: int, pick: Pick) -> None:
            nonlocal prepared
            world_memory = block.world_memory
            depth = world_memory.depth
            if depth >= DEEPEST:
                return
            if prepared is None:
                prepared = self.target, self.target.blank_with_gap, self.target.filler(values)
            target, blank, fill_target = prepared
            heap = world_memory.heap
            start = world_memory.allocate(target, blank)
            try:
                pack_into(block.data, offset, heap.address + start)
            except struct.error:
                advice = "leave out its size, and it has the machine's"
                raise InputError(f"a pointer of {self.size} bytes cannot reach the arena: {advice}") from None
            world_memory.depth = depth + 1
            fill_target(heap, start, pick)
            world_memory.depth = depth

        return make_target


@overload
def ptr(target: type[S], size: int | None = None) -> Pointer[S]: ...
@overload
def ptr(target: Callable[[], type[S]], size: int | None = None) -> Pointer[S | None]: ...
@overload
def ptr(target: Pointer[T], size: int | None = None) -> Pointer[list[T | None]]: ...
@overload
def ptr(target: PointerArray[T, N], size: int | None = None) -> Pointer[list[N]]: ...
@overload
def ptr(target: Array[T], size: int | None = None) -> Pointer[list[T]]: ...
@overload
def ptr(target: Type[T], size: int | None = None) -> Pointer[list[T]]: ...
@overload
def ptr(target: Callable[[], Type[Any]], size: int | None = None) -> Pointer[Any]: ...
def ptr(target: Any, size: int | None = None) -> Any:
    """Return the type of a pointer, which a port sees as its target or as None.

    Name a class that is declared later as `lambda: Node`. With no `size`, the pointer has the machine's.
    """
    return Pointer(target, size)
