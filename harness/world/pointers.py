"""Pointers, whose targets are placed for the user."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, TypeVar, overload

from ..support.errors import DoesNotFit, InputError
from ..support.generated_source import Function, specialised
from .arrays import Array, PointerArray
from .generator import Step
from .memory import Block, WorldMemory
from .pick import Pick
from .ranges import Maybe, maybe
from .scalars import Int
from .structs import Layout, Struct
from .types import Type, as_type
from .views import PointersView, View

T = TypeVar("T")
N = TypeVar("N")
S = TypeVar("S", bound=Struct)

DEEPEST = 24
"""Generated pointers are null from this depth on, which ends a recursive layout."""


@dataclass(frozen=True)
class Foreign:
    """A pointer to something outside the world. A port can keep it and pass it on, but not follow it."""

    address: int


def address_of(value: object) -> int:
    if isinstance(value, View) and (start := value._block.address):
        return start + value._offset
    if value is None:
        return 0
    if isinstance(value, Foreign):
        return value.address
    raise DoesNotFit(f"{value!r:.80} is not in the game's memory, so nothing can point at it")


class Pointer(Type[T]):
    row_view = PointersView

    def __init__(self, target: Any, size: int) -> None:
        super().__init__("a pointer", size)
        self._target = target
        self._followed: object = self  # its target, once that is known
        self.word = Int(size, False)

    def __getitem__(self, length: int) -> PointerArray[T, T | None]:
        return PointerArray(self, length)

    @cached_property
    def target(self) -> Type[Any]:
        """What is not a struct or an array is seen as an array of one, as in C."""
        target = as_type(self._target if isinstance(self._target, Type | type) else self._target())
        return target if isinstance(target, Layout | Array) else Array(target, 1)

    @cached_property
    def pointers(self) -> Sequence[tuple[str, int, Pointer[Any]]]:
        return [("", 0, self)]

    def follow(self, world_memory: WorldMemory, address: int) -> Any:
        target = self._followed = self.target
        block = (
            world_memory.heap if world_memory.types.get(address) is target else world_memory.find(address, target.size)
        )
        if block is None:
            return Foreign(address) if address else None
        return target.get(block, address - block.address)

    def get(self, block: Block, offset: int) -> Any:
        address = self.word.unpack_from(block.data, offset)[0]
        return self.follow(block.world_memory, address) if address else None

    def reading(self, code: Function, block: str, offset: str) -> list[str]:
        """Most lead to an object of the arena that has been seen before."""
        pointer = code.name(self)
        return [
            f"address = {code.name(self.word.unpack_from)}({block}.data, {offset})[0]",
            "if not address: return None",
            f"stage, target = {block}.world_memory, {pointer}._followed",
            "if stage.types.get(address) is target:",
            "    view = stage.heap.views.get((address - stage.heap.address, target))",
            "    if view is not None: return view",
            f"return {pointer}.follow(stage, address)",
        ]

    def storing(self, code: Function, block: str, offset: str, value: str) -> str:
        return self.word.storing(code, block, offset, f"{code.name(address_of)}({value})")

    def get_many(self, block: Block, offset: int, count: int) -> list[Any]:
        targets, addresses = [None] * count, self.word.get_many(block, offset, count)
        for n in compress(range(count), addresses):
            targets[n] = self.follow(block.world_memory, addresses[n])
        return targets

    def set(self, block: Block, offset: int, value: Any) -> None:
        self.word.set(block, offset, address_of(value))

    def _default(self) -> list[Step]:
        return self._custom(maybe(1))

    def _custom(self, values: object) -> list[Step]:
        """Unless it is a constant pointer, a range is the target's."""
        if isinstance(values, Foreign):
            return super()._custom(values)
        spec = values if isinstance(values, Maybe) else maybe(1, values)
        target: Any = None  # compiled on first use, as it may hold this very pointer
        fill: Any = None
        blank, pack = b"", self.word.pack_into

        @specialised
        def new(block: Block, offset: int, pick: Pick) -> None:
            nonlocal target, fill, blank
            world_memory = block.world_memory
            if (depth := world_memory.depth) >= DEEPEST:
                return
            if fill is None:
                target, blank, fill = self.target, self.target.blank_with_gap, self.target.filler(spec.target)
            heap, start = world_memory.heap, world_memory.allocate(target, blank)
            try:
                pack(block.data, offset, heap.address + start)
            except struct.error:
                raise InputError(f"pointers have 8 bytes on this machine: write ptr({target}, size=8)") from None
            world_memory.depth = depth + 1
            fill(heap, start, pick)
            world_memory.depth = depth

        def perhaps(block: Block, offset: int, pick: Pick) -> None:
            for _ in pick.optional(spec.probability if block.world_memory.depth < DEEPEST else 0):
                new(block, offset, pick)

        return [(0, new if spec.probability >= 1 else perhaps)]


@overload
def ptr(target: type[S], size: int = 4) -> Pointer[S]: ...
@overload
def ptr(target: Callable[[], type[S]], size: int = 4) -> Pointer[S | None]: ...
@overload
def ptr(target: Pointer[T], size: int = 4) -> Pointer[list[T | None]]: ...
@overload
def ptr(target: PointerArray[T, N], size: int = 4) -> Pointer[list[N]]: ...
@overload
def ptr(target: Array[T], size: int = 4) -> Pointer[list[T]]: ...
@overload
def ptr(target: Type[T], size: int = 4) -> Pointer[list[T]]: ...
@overload
def ptr(target: Callable[[], Type[Any]], size: int = 4) -> Pointer[Any]: ...
def ptr(target: Any, size: int = 4) -> Any:
    """A pointer, which a port sees as its target or as None. Name a later class with `lambda: Node`."""
    return Pointer(target, size)
