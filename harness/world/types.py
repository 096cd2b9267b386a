"""The interface of the types that layouts are made of."""

from __future__ import annotations

import re
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from typing import Any, Generic, Protocol, Self, TypeVar, overload

from ..platforms.base import ByteOrder, Platform
from ..platforms.convention import Kind
from ..support.errors import DoesNotFit, InputError
from ..support.junk import USUAL
from ..support.misfit import ValueDoesNotFit
from .block import Block, ObjectMemory, footprint
from .generator import compile_steps
from .memory_format import DECLARED, MemoryFormat
from .pick import Pick
from .ranges import NOISE, ZERO, FieldRange, as_draw, one_of
from .steps import Fill, Step
from .views import ArrayView

T = TypeVar("T")
S = TypeVar("S")

Part = tuple[str, int, "Type[Any]"]
"""A member or an element: what it adds to a path, such as ".rate" or "[3]", its offset, and its type."""
Plain = Any
"""A value as JSON holds it."""
Bytes = bytes | bytearray | memoryview

LARGEST = 1 << 25
"""The size in bytes that no type may exceed."""


class AnyTypeRange(FieldRange, ABC):
    """A range that knows by itself how to fill a field of any type."""

    @abstractmethod
    def filler(self, type: Type[Any]) -> Fill:
        """Return the function that fills a field of this bound type."""


class PointerType(Protocol):
    """What a type tells of the pointers that it holds. `Pointer` is the implementation."""

    @property
    def size(self) -> int:
        """The size of the pointer itself."""

    @property
    def target(self) -> Type[Any]:
        """The struct or array that it points at."""

    @property
    def word(self) -> Any:
        """The unsigned `Int` that an address is stored as."""

    def address_in(self, data: Bytes, offset: int = 0) -> int:
        """Return the address that such a pointer holds at an offset of some bytes."""

    def put_address(self, data: bytearray | memoryview, offset: int, address: int) -> None:
        """Store an address at an offset of some bytes."""


class Type(ABC, Generic[T]):
    """How a value lies in bytes, and how it is generated. `T` is what a port sees.

    A case declares types with no machine in mind. `bound` gives the same type with one machine's byte order and
    pointer size, and only such a type may touch that machine's bytes. A type never changes.

    A *mask* is an integer with one bit for each bit of a type. On every machine, its lowest byte stands for the byte
    at the lowest address: use it with `int.from_bytes(data, "little")`.
    """

    is_view = False
    """Whether `get` gives the same live object for a place, whatever the bytes there."""
    is_addressable = False
    """Whether that object is a `View`, which a pointer can point at."""

    def __init__(self, name: str, size: int, format: MemoryFormat = DECLARED) -> None:
        if not 0 <= size <= LARGEST:
            raise InputError(f"{name} has a size of {size:,} bytes; the limit is {LARGEST:,}")
        self.name = name
        self.size = size
        self.format = format
        self._variants: dict[MemoryFormat, Any] = {format: self}
        """This type in each format that has been asked for. They all share this table."""
        self._last_filler: tuple[object, Fill] | None = None

    def __repr__(self) -> str:
        return self.name

    # Binding.

    def bound(self, platform: Platform) -> Self:
        """Return this type as it lies in the memory of one machine. The same machine always gets the same object."""
        return self.in_format(MemoryFormat.of(platform))

    def in_format(self, format: MemoryFormat) -> Self:
        """Do as `bound` does, for a caller that has the machine's format at hand."""
        if format not in self._variants:
            self._variants[format] = self._make_variant(format)
            self._variants[format]._variants = self._variants
        variant: Self = self._variants[format]
        return variant

    def _make_variant(self, format: MemoryFormat) -> Any:
        """Make this type anew in another format. A type whose bytes are alike on all machines need not override it."""
        variant = copy(self)
        variant.format = format
        return variant

    @property
    def byte_order(self) -> ByteOrder:
        """The byte order of the numbers that this type holds."""
        return self.format.byte_order

    @property
    def pointer_size(self) -> int:
        """The size of the pointers that this type holds, unless they were given another."""
        return self.format.pointer_size

    # Reading and writing.

    @abstractmethod
    def get(self, block: Block, offset: int) -> T:
        """Return the value at an offset of a block, as a port sees it."""

    @abstractmethod
    def set(self, block: Block, offset: int, value: Any) -> None:
        """Store a value. One that the type cannot hold raises `DoesNotFit`, and is never wrapped or converted."""

    def get_many(self, block: Block, offset: int, count: int) -> list[T]:
        """Return `count` values that lie in a row."""
        return [self.get(block, offset + n * self.size) for n in range(count)]

    def set_many(self, block: Block, offset: int, values: Sequence[Any]) -> None:
        """Store values in a row."""
        for n, value in enumerate(values):
            self.set(block, offset + n * self.size, value)

    def row_view(self, block: Block, offset: int, length: int) -> ArrayView[T]:
        """Return a new view of `length` values that lie in a row."""
        return ArrayView(block, offset, self, length)

    def row_codec(self, length: int) -> struct.Struct | None:
        """Return the codec of `length` values in a row, if they are plain integers."""
        return None

    @cached_property
    def setter(self) -> Callable[[Block, int, Any], None]:
        """A function that does what `set` does, for a caller that uses it again and again."""
        return self.set

    def decoder(self, world_memory: ObjectMemory) -> Callable[[bytes], T]:
        """Return a function that gives the value in some bytes. Changing that value does not change the world."""
        return lambda data: self.get(Block(world_memory, 0, bytearray(data)), 0)

    def set_declared(self, block: Block, offset: int, data: Bytes) -> None:
        """Take the declared bits from `data`, and leave the bits between them as they are."""
        self._merge(block.data, offset, data)

    def _merge(self, into: bytearray | memoryview, offset: int, data: Bytes) -> None:
        place = slice(offset, offset + self.size)
        if self.padded:
            declared = int.from_bytes(data, "little") & self.mask
            between = int.from_bytes(into[place], "little") & ~self.mask
            data = (declared | between).to_bytes(self.size, "little")
        into[place] = data

    def reordered(self, data: bytes) -> bytes:
        """Return the bytes that hold here the values which `data` holds on a plain little-endian machine."""
        result = bytearray(data)
        for _, offset, part in self.parts:
            part._merge(result, offset, part.reordered(data[offset : offset + part.size]))
        return bytes(result)

    def misfit(self, value: object) -> DoesNotFit:
        """Return the error for a value that this type cannot hold."""
        return ValueDoesNotFit(value, self.name)

    # Generating.

    def steps(self, values: object = None) -> list[Step]:
        """Return the steps that generate this type within a range. None stands for all of its values."""
        if values is None:
            return self._default()
        if values is ZERO:
            return []
        if values is NOISE:
            return self._noise()
        if isinstance(values, AnyTypeRange):
            return [Step(0, values.filler(self))]
        if isinstance(values, one_of) and any(isinstance(option, FieldRange) for option in values.options):
            return self._one_for_the_whole(values)
        return self._custom(values)

    @abstractmethod
    def _default(self) -> list[Step]:
        """Return the steps for a field that has no range."""

    def _custom(self, values: object) -> list[Step]:
        """Return the steps for a range whose meaning is up to the type. Unless it has its own, it gives the value."""
        if isinstance(values, FieldRange):
            raise InputError(f"{values!r:.80} is no range for {self}")
        draw = as_draw(values)
        store = self.set
        return [Step(0, lambda block, offset, pick: store(block, offset, draw(pick)))]

    @property
    def takes_noise_as_it_is(self) -> bool:
        """Whether noise needs no reordering. Other machines reorder it, so that a seed gives all the same values."""
        return self.byte_order == "little" and not self.format.swaps_doubles

    def _noise(self) -> list[Step]:
        if self.pointers:
            raise InputError(f"{self} holds pointers, so it cannot be NOISE: give NOISE to its other fields")
        in_order = self.takes_noise_as_it_is

        def fill(block: Block, offset: int, pick: Pick) -> None:
            noise = pick.noise(self.size)
            self._merge(block.data, offset, noise if in_order else self.reordered(noise))

        return [Step(0, fill)]

    def _one_for_the_whole(self, values: one_of) -> list[Step]:
        fills = [self.filler(option) for option in values.options]
        totals = values.totals
        return [Step(0, lambda block, offset, pick: fills[pick.index(totals)](block, offset, pick))]

    def filler(self, values: object = None) -> Fill:
        """Return a new function that generates this type within a range. Making it is slow, and calling it is quick."""
        return compile_steps(self.steps(values), self.name)

    def cached_filler(self, values: object) -> Fill:
        """Do as `filler` does, but give the same function again while the range is the same object."""
        if self._last_filler is None or self._last_filler[0] is not values:
            self._last_filler = values, self.filler(values)
        return self._last_filler[1]

    # Structure.

    @cached_property
    def parts(self) -> Sequence[Part]:
        """The members or elements, in the order of their declaration. A type with none is a *leaf*."""
        return ()

    def part(self, step: str) -> tuple[int, Type[Any]] | None:
        """Return the offset and the type of the part that a step of a path names, such as ".rate" or "[3]"."""
        return self._parts_by_step.get(step)

    @cached_property
    def _parts_by_step(self) -> dict[str, tuple[int, Type[Any]]]:
        return {step: (offset, type) for step, offset, type in self.parts}

    def part_at(self, offset: int) -> Part | None:
        """Return the first part that holds the byte at an offset."""
        for step, start, type in self.parts:
            if start <= offset < start + type.size:
                return step, start, type
        return None

    @cached_property
    def pointers(self) -> Sequence[tuple[str, int, PointerType]]:
        """The path, the offset and the type of each pointer within this type's own bytes."""
        return [
            (step + path, offset + inner_offset, pointer)
            for step, offset, type in self.parts
            for path, inner_offset, pointer in type.pointers
        ]

    @cached_property
    def mask(self) -> int:
        """The mask of the bits that are declared. The others hold junk."""
        return (1 << 8 * self.size) - 1

    @cached_property
    def padded(self) -> bool:
        """Whether any of its bits is undeclared."""
        return self.mask != (1 << 8 * self.size) - 1

    @cached_property
    def undeclared(self) -> Sequence[tuple[int, int, int]]:
        """The offset, size and mask of each run of undeclared bytes, and of each byte that is partly declared."""
        if not self.padded:
            return []
        runs = re.finditer(b"\0+|[^\xff]", self.mask.to_bytes(self.size, "little"))
        return [(run.start(), len(run[0]), run[0][0]) for run in runs]

    @cached_property
    def blank(self) -> bytes:
        """The bytes of an object whose fields are all zero, with the usual junk between them."""
        junk = int.from_bytes(USUAL.at(0, self.size), "little")
        return (junk & ~self.mask).to_bytes(self.size, "little")

    @cached_property
    def blank_with_gap(self) -> bytes:
        """The same bytes, with the junk that follows an object in the arena."""
        return self.blank + USUAL.at(0, footprint(self.size) - self.size)

    # Files.

    def plain(self, data: bytes) -> Plain:
        """Return the value in some bytes as a file holds it. Only a leaf, or a row of integers or flags, has one."""
        raise NotImplementedError

    def set_plain(self, block: Block, offset: int, value: Plain) -> None:
        """Store a value that `plain` gave, or that a user wrote in its place."""
        raise DoesNotFit(f"{self} has fields: set them one by one")


class Scalar(Type[T]):
    """A number that can also travel in a register. Its *word* is its bit pattern, which no byte order affects."""

    kind: Kind

    @abstractmethod
    def from_word(self, word: int) -> T:
        """Return the value that a word holds. Bits above the type's own are dropped."""

    @abstractmethod
    def to_word(self, value: Any) -> int:
        """Return a value as a register holds it. The word is negative if it is to be sign-extended."""

    def word_in(self, data: Bytes) -> int:
        """Return the word that the type's bytes in memory hold."""
        return int.from_bytes(data, self.format.byte_order)

    def bytes_of(self, word: int) -> bytes:
        """Return a word as the type's bytes in memory."""
        return (word & self.mask).to_bytes(self.size, self.format.byte_order)

    def plain_word(self, word: int) -> Plain:
        """Return the value in a word as a file holds it."""
        return self.plain(self.bytes_of(word))

    def get(self, block: Block, offset: int) -> T:
        return self.from_word(self.word_in(block.data[offset : offset + self.size]))

    def set(self, block: Block, offset: int, value: Any) -> None:
        block.data[offset : offset + self.size] = self.bytes_of(self.to_word(value))

    def reordered(self, data: bytes) -> bytes:
        return self.bytes_of(int.from_bytes(data, "little"))


@overload
def as_type(type: Type[S]) -> Type[S]: ...
@overload
def as_type(type: type[S]) -> Type[S]: ...
def as_type(type: Any) -> Any:
    """Return the type that something in a declaration stands for: a Struct class stands for its layout."""
    found = getattr(type, "_layout", type)
    if not isinstance(found, Type):
        raise InputError(f"{type!r} is no layout type: use one such as u8, s32[4], ptr(...) or a Struct")
    return found
