"""Structs: a class that declares a layout, and whose instances are views of a block."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, overload

from ..support.errors import DoesNotFit, InputError
from ..support.generated_source import Function, listed, specialised
from .accessors import struct_field
from .generator import Fill, Step, shifted
from .memory import Block
from .pick import Pick
from .ranges import Noise, Surely, lists, one_of, same_as
from .scalars import bits, u8
from .types import Part, Type, as_type
from .views import View

if TYPE_CHECKING:
    from .arrays import PointerRow
    from .pointers import Foreign, Pointer

T = TypeVar("T")
N = TypeVar("N")
NeverNull = (
    Surely | same_as | Noise | lists | float | bytes | list[Any] | tuple[Any, ...] | Callable[[Pick], Any] | None
)
"""The ranges that always give a pointer a target."""


@dataclass(frozen=True)
class Field:
    where: int | str | None
    type: Type[Any]
    values: object


@overload
def at(where: int | str, type: Pointer[T], values: one_of) -> T | None: ...
@overload
def at(where: int | str, type: Pointer[T], values: NeverNull = None) -> T: ...
@overload
def at(where: int | str, type: Pointer[T], values: Foreign) -> T | Foreign: ...
@overload
def at(where: int | str, type: Pointer[T], values: object) -> T | None: ...
@overload
def at(where: int | str, type: PointerRow[T, N], values: None = None) -> list[T]: ...
@overload
def at(where: int | str, type: PointerRow[T, N], values: object) -> list[N]: ...
@overload
def at(where: int | str, type: Type[T] | type[T], values: object = None) -> T: ...
def at(where: int | str, type: Any, values: object = None) -> Any:
    """A field at an offset in a Struct, or at an address or symbol in a World.

    `values` is its range: see `ints`, `one_of` and the rest. With none, it takes every value of its type.
    """
    return Field(where, as_type(type), values)


@overload
def given(type: Pointer[T], values: one_of) -> T | None: ...
@overload
def given(type: Pointer[T], values: NeverNull = None) -> T: ...
@overload
def given(type: Pointer[T], values: Foreign) -> T | Foreign: ...
@overload
def given(type: Pointer[T], values: object) -> T | None: ...
@overload
def given(type: PointerRow[T, N], values: None = None) -> list[T]: ...
@overload
def given(type: PointerRow[T, N], values: object) -> list[N]: ...
@overload
def given(type: Type[T] | type[T], values: object = None) -> T: ...
def given(type: Any, values: object = None) -> Any:
    """A field that is not in the game's memory: an argument, a frame's input or a hook's answer."""
    return Field(None, as_type(type), values)


def declared_fields(cls: type) -> dict[str, Field]:
    """A class's fields, inherited ones first. Declaring one again changes it in its place."""
    fields: dict[str, Field] = {}
    for base in reversed(cls.__mro__[1:]):
        fields |= vars(base).get("_fields", {})
    return fields | {name: value for name, value in vars(cls).items() if isinstance(value, Field)}


def _gaps(layout: Type[Any], values: object) -> dict[str, Field]:
    """A field for each run of undeclared bytes, and of undeclared bits within a byte."""
    fields = {f"rest_{at:x}": Field(at, u8[size], values) for at, size, mask in layout.undeclared if not mask}
    for at, _, mask in layout.undeclared:
        for gap in re.finditer("0+", f"{mask:08b}"[::-1]) if mask else ():
            fields[f"rest_{at:x}_{gap.start()}"] = Field(at, bits(gap.start(), len(gap[0])), values)
    return fields


class _Slotted(type):
    """Gives views no attributes of their own, so that a misspelt field is an error."""

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **options: Any) -> _Slotted:
        return super().__new__(cls, name, bases, {"__slots__": (), **namespace}, **options)


class Struct(View, metaclass=_Slotted):
    """Subclass it with `size=` and `at(...)` fields. With `given(...)` fields it lays itself out.

    `rest=NOISE` declares the bytes between its fields too, for a routine that copies or clears it whole.
    """

    __slots__ = ("_inner",)
    _inner: dict[str, Any]
    """The views of its fields that have been asked for."""
    _fields: ClassVar[dict[str, Field]]
    _layout: ClassVar[Layout[Any]]

    def __init_subclass__(cls, size: int | None = None, rest: object = None) -> None:
        cls._fields = declared_fields(cls)
        least = max((base._layout.size for base in cls.__bases__ if hasattr(base, "_layout")), default=0)
        if rest is not None:
            cls._fields |= _gaps(Layout(cls, size, least), rest)
        cls._layout = Layout(cls, size, least)
        for step, offset, type in cls._layout.parts:
            setattr(cls, step[1:], struct_field(cls.__name__ + step, type, offset))

    def __init__(self) -> None:
        raise TypeError(f"{type(self).__name__} is a layout: its instances come from a world or an allocator")

    def aim(self, pick: Pick) -> None:
        """Override this to adjust a freshly generated struct, such as to put a field on a boundary."""

    def randomize(self, pick: Pick) -> None:
        """For `aim`: generate this struct, which was left ZERO."""
        self._layout.cached_filler(None)(self._block, self._offset, pick)

    def clear(self) -> None:
        """Zero every byte, as memset does."""
        self._block.data[self._offset : self._offset + self._layout.size] = bytes(self._layout.size)

    def overwrite(self, other: object) -> None:
        """Take all the values of another, as assigning a struct does in C."""
        self._layout.set(self._block, self._offset, other)

    def __copy__(self) -> Self:
        """As for a dataclass: the same values, apart from the world."""
        data = bytearray(self._block.data[self._offset : self._offset + self._layout.size])
        copied: Self = self._layout.get(Block(self._block.world_memory, 0, data), 0)
        return copied

    def __repr__(self) -> str:
        return f"<{type(self).__name__} at {self._block.address + self._offset:#x}>"


class Layout(Type[T]):
    is_view = True

    def __init__(self, cls: type[Struct], size: int | None, least: int) -> None:
        self._class = cls
        self._parts: list[Part] = []
        self._mask = end = 0
        for name, field in cls._fields.items():
            offset = end if field.where is None else field.where
            if not isinstance(offset, int) or offset < 0:
                raise InputError(f"{cls.__name__}.{name} needs an offset, not {offset!r}")
            if self._mask & field.type.mask << 8 * offset:
                raise InputError(f"{cls.__name__}.{name} overlaps another field")
            self._mask |= field.type.mask << 8 * offset
            self._parts.append((f".{name}", offset, field.type))
            end = max(end, offset + field.type.size)
        if size is not None and end > size:
            raise InputError(f"the fields of {cls.__name__} end at {end:#x}, past its size of {size:#x}")
        super().__init__(cls.__name__, max(end, least) if size is None else size)

    @cached_property
    def parts(self) -> Sequence[Part]:
        return self._parts

    @cached_property
    def mask(self) -> int:
        return self._mask

    def get(self, block: Block, offset: int) -> Any:
        view = block.views.get((offset, self))
        if view is None:
            view = block.views[offset, self] = object.__new__(self._class)
            view._block, view._offset, view._inner = block, offset, {}
        return view

    def set(self, block: Block, offset: int, value: Any) -> None:
        """From a view, padding and all, or from any object that has the fields."""
        if type(value) is self._class:
            block.data[offset : offset + self.size] = bytes(value._block.data[value._offset :][: self.size])
            return
        try:
            self._store_fields(block, offset, value)
        except (AttributeError, DoesNotFit, struct.error):
            self._blame(block, offset, value)
            raise

    @cached_property
    def _store_fields(self) -> Callable[[Block, int, object], None]:
        code = Function("block, offset, value", fields=attrgetter(*self._class._fields, "__class__", "__class__"))
        code.add(f"[{listed('field', len(self._parts))}_, _] = fields(value)")  # two more make it a tuple for any count
        for n, (_, at, part) in enumerate(self._parts):
            code.add(part.storing(code, "block", f"offset + {at:d}", f"field{n}"))
        return code.define()

    def _blame(self, block: Block, offset: int, value: object) -> None:
        """Raise the error that names the field."""
        for name in self._class._fields:
            if not hasattr(value, name):
                raise DoesNotFit(f"{value!r:.80} has no `{name}`, which {self} has") from None
            setattr(self.get(block, offset), name, getattr(value, name))

    def _default(self) -> list[Step]:
        steps: list[Step] = []
        for (step, offset, type), field in zip(self.parts, self._class._fields.values(), strict=True):
            values = field.values
            steps += (
                [(offset, self._shared(step, values))]
                if isinstance(values, same_as)
                else shifted(offset, type.steps(values))
            )
        if self._class.aim is not Struct.aim:
            steps.append((0, specialised(lambda block, offset, pick: self.get(block, offset).aim(pick))))
        return steps

    def _shared(self, step: str, values: same_as) -> Fill:
        names = list(self._class._fields)
        if values.field not in names[: names.index(step[1:])]:
            raise InputError(f"{self}{step} is the same as {values.field!r}, which is no earlier field")
        (own, type), (other, _) = self._parts_by_step[step], self._parts_by_step[f".{values.field}"]
        fresh = type.filler()

        def fill(block: Block, offset: int, pick: Pick) -> None:
            if pick.chance(values.probability):
                block.data[offset : offset + type.size] = block.data[offset - own + other :][: type.size]
            else:
                fresh(block, offset, pick)

        return fill
