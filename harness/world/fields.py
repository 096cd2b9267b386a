"""Fields, which a Struct or a World declares with `at` and `given`."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar, overload

from ..support.errors import InputError
from .blame import FieldName, SourceLine, users_line
from .block import Block
from .memory_format import MemoryFormat
from .pick import Pick
from .pointers import Foreign, Pointer, PointerRow
from .ranges import Noise, Surely, lists, one_of, same_as
from .steps import Step, of_field
from .types import Bytes, Type, as_type

T = TypeVar("T")
N = TypeVar("N")

_ForTheTarget: TypeAlias = Noise | lists | float | bytes | list[Any] | tuple[Any, ...] | Callable[[Pick], Any]
_NeverNull: TypeAlias = Surely | same_as | _ForTheTarget | None
"""For type checkers: the ranges that give a pointer a target. With any other range, it may be None."""


@dataclasses.dataclass(frozen=True)
class Field:
    """The declaration of one field."""

    where: int | str | None
    """An offset in a Struct, an address or a symbol in a World, or None for a field that is given."""
    type: Type[Any]
    values: object
    """Its range."""
    declared_at: SourceLine | None = dataclasses.field(default_factory=users_line, compare=False, repr=False)

    def in_format(self, format: MemoryFormat) -> Field:
        """Return this field with its type bound to a machine's format."""
        return dataclasses.replace(self, type=self.type.in_format(format))


@overload
def at(where: int | str, type: Pointer[T], values: one_of) -> T | None: ...
@overload
def at(where: int | str, type: Pointer[T], values: _NeverNull = None) -> T: ...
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
    """Declare a field at an offset in a Struct, or at an address or a symbol in a World.

    `values` is its range: see `ints`, `one_of` and the rest. With none, the field takes every value of its type.
    """
    return Field(where, as_type(type), values)


@overload
def given(type: Pointer[T], values: one_of) -> T | None: ...
@overload
def given(type: Pointer[T], values: _NeverNull = None) -> T: ...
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
    """Declare a field that is not in the game's memory: an argument, a frame's input or a hook's answer."""
    return Field(None, as_type(type), values)


def own_fields(cls: type) -> dict[str, Field]:
    """Return the fields that the body of a class declares."""
    return {name: value for name, value in vars(cls).items() if isinstance(value, Field)}


Aim = Callable[[Any, Pick], None]


def aim_of(cls: type) -> Aim:
    """Return the method `aim` of a Struct or World class, even if a field of that name hides it."""
    method: Aim = next(vars(base)["aim"] for base in cls.__mro__ if callable(vars(base).get("aim")))
    return method


class Slotted(type):
    """The metaclass of Struct and World. Instances get no attributes of their own, so a misspelt field is an error."""

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **options: Any) -> Slotted:
        return super().__new__(cls, name, bases, {"__slots__": (), **namespace}, **options)


Sibling = Callable[[Block, int, str], Bytes]
"""Given the block and the offset of one field, it gives the bytes from the start of another field beside it."""


def field_steps(owner: str, fields: Mapping[str, Field], name: str, sibling: Sibling) -> list[Step]:
    """Return the steps that generate one of a class's bound fields. An error in its range will name the field."""
    field = fields[name]
    field_name = FieldName(owner, name, field.declared_at)
    with field_name.blamed():
        if isinstance(field.values, same_as):
            steps = [_same_as_step(fields, name, field.values, sibling)]
        else:
            steps = field.type.steps(field.values)
    return of_field(field_name, steps)


def _same_as_step(fields: Mapping[str, Field], name: str, values: same_as, sibling: Sibling) -> Step:
    names = list(fields)
    type = fields[name].type
    if values.field not in names[: names.index(name)]:
        raise InputError(f"it is the same as {values.field!r}, which is no earlier field")
    if fields[values.field].type.size != type.size:
        raise InputError(f"it is the same as {values.field!r}, which has another size")
    fill_afresh = type.filler()

    def fill(block: Block, offset: int, pick: Pick) -> None:
        if pick.chance(values.probability):
            block.data[offset : offset + type.size] = sibling(block, offset, values.field)[: type.size]
        else:
            fill_afresh(block, offset, pick)

    return Step(0, fill)
