"""The record of what one function takes and returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from ..header.model import CType
from ..platforms.convention import Aggregate, AggregatePlace, Convention, Kind, Location, Slot, width

Source = Literal["settings", "headers", "debug information", "code", "call sites"]
"""Where a signature comes from, the most trusted first."""


@dataclass(frozen=True)
class Value:
    """One parameter or result, with the place in which it travels."""

    name: str
    """Its name in the source, or else that of its place, such as `r2`. A result is named `result`."""
    place: Slot | AggregatePlace
    kind: Kind | Aggregate
    mask: int
    """The bits that matter. For an aggregate, this is a mask over its bytes, read as a little-endian number."""
    type: CType | None = None
    """Its C type. Code alone does not give one."""
    is_pointer: bool = False
    """Whether it is declared as a pointer, or is seen to be used as an address."""
    is_sure: bool = True
    """If False, there is no evidence for or against it: two sides that differ here are neither equal nor a mismatch."""
    narrow_size: int = 0
    """If one version of a function uses only so many low bytes, and the other more. Its caller may extend them."""

    @property
    def locations(self) -> tuple[Location, ...]:
        """The registers and the offsets on the stack at which its parts start."""
        place = self.place
        if isinstance(place, AggregatePlace):
            if place.pointer is None:
                return tuple(piece.where for piece in place.pieces)
            place = place.pointer
        if isinstance(place, int):
            return (place,)
        return place

    @property
    def is_in_memory(self) -> bool:
        """Whether it is an aggregate in whose place a pointer to it travels."""
        return isinstance(self.place, AggregatePlace) and self.place.pointer is not None

    def covers(self, location: Location) -> bool:
        """Say whether it takes up a register, or the byte at an offset on the stack."""
        if isinstance(location, str) or location in self.locations:
            return location in self.locations
        place = self.place
        if isinstance(place, AggregatePlace):
            return any(isinstance(each.where, int) and 0 <= location - each.where < each.size for each in place.pieces)
        return (
            isinstance(place, int) and not isinstance(self.kind, Aggregate) and 0 <= location - place < width(self.kind)
        )


@dataclass(frozen=True)
class FunctionSignature:
    """What a function takes and returns.

    One that is learnt from code has a value for each register and stack word, so a 64-bit number may be two values.
    A place may then be listed twice: once with the bits that are sure to matter, and once with those that may.
    """

    parameters: tuple[Value, ...]
    results: tuple[Value, ...]
    """It is empty for a function that returns nothing."""
    source: Source
    is_variadic: bool = False
    """Whether it takes more arguments than `parameters`. Only a call site can tell which."""
    never_returns: bool = False
    unknown: tuple[str, ...] = ()
    """A sentence for a report about each thing that could not be learnt."""
    reads_memory: bool = True
    """It is False for a callee whose code shows that it loads from nothing but its own frames and literals."""
    writes_memory: bool = True
    """It is False for a callee whose code shows that it stores to nothing but its own frames."""
    convention: Convention | None = None
    """Which of the platform's `conventions` it keeps to, if there is a choice."""
    popped: int | None = 0
    """How many bytes of arguments it takes off the stack, or None if nothing tells."""
    rebuilt: FunctionSignature | None = None
    """That of the rebuilt version, if this is a static function whose compilers have chosen different registers."""
