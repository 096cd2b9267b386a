"""What every type in a layout can do."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, overload

from ..platforms.base import Platform
from ..platforms.convention import Kind
from ..support.errors import DoesNotFit, InputError
from ..support.generated_source import Function
from ..support.junk import USUAL
from .generator import Fill, Step, compile_steps
from .image import footprint
from .memory import Block, WorldMemory
from .ranges import NOISE, ZERO, drawn, is_for_a_whole, one_of
from .views import ArrayView

if TYPE_CHECKING:
    from .arrays import Array
    from .pointers import Pointer

T = TypeVar("T")
S = TypeVar("S")

Part = tuple[str, int, "Type[Any]"]
"""What a part adds to a path, such as ".rate" or "[3]", its offset and its type."""
Plain = Any
"""A value as JSON holds it."""

LARGEST = 1 << 25


class Filling(ABC):
    """A range that fills a field of any type by itself."""

    @abstractmethod
    def filler(self, type: Type[Any]) -> Fill: ...


class Type(ABC, Generic[T]):
    row_view: ClassVar[Any] = ArrayView
    """The view of an array of these."""
    is_view = False
    """Whether `get` gives the same live object for a place, whatever the bytes there."""

    def __init__(self, name: str, size: int) -> None:
        if not 0 <= size <= LARGEST:
            raise InputError(f"{name} has a size of {size:,} bytes; the limit is {LARGEST:,}")
        self.name = name
        self.size = size
        self._last_filler: tuple[object, Any] = self, None  # a type is no range

    def __repr__(self) -> str:
        return self.name

    def __getitem__(self, length: int) -> Array[T]:
        from .arrays import Array

        return Array(self, length)

    def bound(self, platform: Platform) -> Type[T]:
        """Return this type as it lies in the memory of one machine. Only a bound type may touch bytes."""
        return self

    @abstractmethod
    def get(self, block: Block, offset: int) -> T: ...

    @abstractmethod
    def set(self, block: Block, offset: int, value: Any) -> None:
        """Raises DoesNotFit rather than wrap or convert."""

    def reading(self, code: Function, block: str, offset: str) -> list[str]:
        """Lines that return what `get` does."""
        return [f"return {code.name(self.get)}({block}, {offset})"]

    def storing(self, code: Function, block: str, offset: str, value: str) -> str:
        """A statement that does what `set` does, but may raise struct.error for a misfit."""
        return f"{code.name(self.setter)}({block}, {offset}, {value})"

    @cached_property
    def setter(self) -> Callable[[Block, int, Any], None]:
        """`set`, made ready for use again and again."""
        return self.set

    def decoder(self, world_memory: WorldMemory) -> Callable[[bytes], T]:
        """What gives the value in some bytes, apart from the world."""
        return lambda data: self.get(Block(world_memory, 0, bytearray(data)), 0)

    def set_declared(self, block: Block, offset: int, data: bytes) -> None:
        """Take the declared bits from `data`, and leave those between them as they are."""
        part = slice(offset, offset + self.size)
        if self.padded:
            others = int.from_bytes(block.data[part], "little") & ~self.mask
            data = (int.from_bytes(data, "little") & self.mask | others).to_bytes(self.size, "little")
        block.data[part] = data

    def get_many(self, block: Block, offset: int, count: int) -> list[T]:
        return [self.get(block, offset + n * self.size) for n in range(count)]

    def set_many(self, block: Block, offset: int, values: Sequence[Any]) -> None:
        for n, value in enumerate(values):
            self.set(block, offset + n * self.size, value)

    @abstractmethod
    def _default(self) -> list[Step]: ...

    def _custom(self, values: object) -> list[Step]:
        draw, store = drawn(values), self.set
        return [(0, lambda block, offset, pick: store(block, offset, draw(pick)))]

    def steps(self, values: object = None) -> list[Step]:
        """How this type is generated within a range."""
        if values is None:
            return self._default()
        if isinstance(values, Filling):
            return [(0, values.filler(self))]
        if values is ZERO:
            return []
        if isinstance(values, one_of) and any(map(is_for_a_whole, values.options)):
            fills, totals = [*map(self.filler, values.options)], values.totals
            return [(0, lambda block, offset, pick: fills[pick.index(totals)](block, offset, pick))]
        if values is not NOISE:
            return self._custom(values)
        if self.pointers:
            raise InputError(f"{self} holds pointers, so it cannot be NOISE")
        return [(0, lambda block, offset, pick: self.set_declared(block, offset, pick.noise(self.size)))]

    def filler(self, values: object = None) -> Fill:
        return compile_steps(self.steps(values))

    def cached_filler(self, values: object) -> Fill:
        last, fill = self._last_filler
        if last is not values:
            fill = self.filler(values)
            self._last_filler = values, fill
        return fill  # type: ignore[no-any-return]

    @cached_property
    def parts(self) -> Sequence[Part]:
        return ()

    def part(self, step: str) -> tuple[int, Type[Any]] | None:
        return self._parts_by_step.get(step)

    @cached_property
    def _parts_by_step(self) -> dict[str, tuple[int, Type[Any]]]:
        return {step: (offset, type) for step, offset, type in self.parts}

    @cached_property
    def mask(self) -> int:
        """The bits that are declared, lowest address lowest."""
        return (1 << 8 * self.size) - 1

    @cached_property
    def padded(self) -> bool:
        return self.mask != (1 << 8 * self.size) - 1

    @cached_property
    def blank(self) -> bytes:
        """Zero fields amid the usual junk."""
        return (int.from_bytes(USUAL.at(0, self.size), "little") & ~self.mask).to_bytes(self.size, "little")

    @cached_property
    def blank_with_gap(self) -> bytes:
        return self.blank + USUAL.at(0, footprint(self.size) - self.size)

    @cached_property
    def undeclared(self) -> Sequence[tuple[int, int, int]]:
        """The offset, size and mask of each run of undeclared bytes, and of each byte that is partly declared."""
        masks = self.mask.to_bytes(self.size, "little") if self.padded else b""
        return [(run.start(), len(run[0]), run[0][0]) for run in re.finditer(b"\0+|[^\xff]", masks)]

    @cached_property
    def pointers(self) -> Sequence[tuple[str, int, Pointer[Any]]]:
        return [
            (step + path, offset + inner, pointer)
            for step, offset, type in self.parts
            for path, inner, pointer in type.pointers
        ]

    def plain(self, data: bytes) -> Plain:
        """The value as a file holds it. Only a type with no parts, or a row of numbers, has one."""
        raise NotImplementedError

    def set_plain(self, block: Block, offset: int, value: Plain) -> None:
        raise DoesNotFit(f"{self} has fields: set them one by one")

    def misfit(self, value: object) -> DoesNotFit:
        return DoesNotFit(f"{value!r:.80} does not fit {self}")


class Scalar(Type[T]):
    """A type that can also travel in a register."""

    kind: Kind

    @abstractmethod
    def from_word(self, word: int) -> T:
        """Bits above the type's own are dropped."""

    @abstractmethod
    def to_word(self, value: Any) -> int:
        """The value as a register holds it: negative if it is to be sign-extended."""

    def plain_word(self, word: int) -> Plain:
        return self.plain((word & self.mask).to_bytes(self.size, "little"))

    def get(self, block: Block, offset: int) -> T:
        return self.from_word(int.from_bytes(block.data[offset : offset + self.size], "little"))

    def set(self, block: Block, offset: int, value: Any) -> None:
        block.data[offset : offset + self.size] = (self.to_word(value) & self.mask).to_bytes(self.size, "little")


@overload
def as_type(type: Type[S]) -> Type[S]: ...
@overload
def as_type(type: type[S]) -> Type[S]: ...
def as_type(type: Any) -> Any:
    """A Struct class stands for its layout."""
    found = getattr(type, "_layout", type)
    if not isinstance(found, Type):
        raise InputError(f"{type!r} is no layout type: use one such as u8, s32[4], ptr(...) or a Struct")
    return found
