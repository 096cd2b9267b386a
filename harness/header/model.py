"""C's types, as a header declares them for one target."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

NumberKind = Literal["signed", "unsigned", "bool", "float"]


@dataclass(frozen=True)
class CType:
    """Any type that has a size. The size and the alignment are in bytes."""

    size: int
    alignment: int


@dataclass(frozen=True)
class CNumber(CType):
    """An integer, an enum, a bool or a float."""

    kind: NumberKind
    enumerators: tuple[tuple[str, int], ...] = field(default=(), compare=False)
    """The names and values of an enum. C lets an enum hold other values too, and sets of flags do."""

    def wrap(self, value: int) -> int:
        """Return what an integer becomes when it is cast to this type."""
        if self.kind == "bool":
            return int(bool(value))
        value_count = 1 << 8 * self.size
        lowest = -value_count // 2 if self.kind == "signed" else 0
        return (value - lowest) % value_count + lowest

    def holds(self, value: int) -> bool:
        """Return whether this type can hold an integer unchanged."""
        return self.wrap(value) == value


@dataclass(frozen=True)
class CPointer(CType):
    """A pointer. What it points at is worked out only on request, because that may hold this very pointer."""

    pointee: Callable[[], CType | None]
    """Gives None for void, for a function, and for a type that is not defined or cannot be read."""
    is_to_function: bool = False
    is_to_const: bool = False
    """Whether what it points at is declared `const`."""


@dataclass(frozen=True)
class CArray(CType):
    """An array. One that is declared with no length has a length of 0."""

    element: CType
    length: int


@dataclass(frozen=True)
class Member:
    """A member of a struct or union."""

    name: str
    """It is empty for padding bits, and for an anonymous struct or union."""
    type: CType
    width: int | None = None
    """The number of bits, if it is a bit field."""
    packed: bool = False
    aligned: int = 0
    """The alignment that an attribute asks for, or 0."""
    start_bit: int = 0
    """How many bits of its struct the compiler hands out before it."""


@dataclass(frozen=True)
class Record(CType):
    """A struct or a union, whose members have been given their places."""

    tag: str
    is_union: bool
    members: Sequence[Member]

    def find(self, name: str) -> Member | None:
        """Return the member of this name, which may lie within an anonymous struct or union."""
        for member in self.members:
            if member.name == name:
                return member
            if not member.name and isinstance(member.type, Record):
                inner = member.type.find(name)
                if inner:
                    return replace(inner, start_bit=member.start_bit + inner.start_bit)
        return None


@dataclass(frozen=True)
class Prototype:
    """The declaration of a function. A parameter that has no name there has an empty one."""

    parameters: tuple[tuple[str, CType], ...]
    result: CType | None
    """It is None for `void`."""
    is_variadic: bool = False
    never_returns: bool = False
