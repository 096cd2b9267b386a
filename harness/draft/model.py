"""What is known so far of a routine's inputs and outputs. The model grows as trial runs show more."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

SMALL = 31
"""The largest number that is taken to be safe as an index or a count."""
TEXT_SIZE = SMALL + 1
"""The room that a string is given, with its final zero."""


class Origin(NamedTuple):
    """Where accesses come from. Those of one origin are taken to be of one variable or one array."""

    site: int
    """The instruction."""
    caller: int
    """Where its routine was called from, if that is known, because one accessor may serve many variables."""
    size: int


@dataclass(eq=False)
class Variable:
    """An argument, a global or a field, as the routine accesses it at one width."""

    offset: int
    """An argument's number, a global's address, or a field's offset."""
    size: int
    in_float_register: bool = False
    read: bool = False
    """Whether it is an input: the routine loads it or, if it is an argument, depends on it."""
    written: bool = False
    sites: set[int] = field(default_factory=set)
    """The instructions that access it."""
    pointee: Shape | None = None
    """What it points at, if it is a pointer."""
    bounded: bool = False
    """Whether it must stay between `least` and `most`, or for a pointer not be null, lest the routine go astray."""
    least: int = 0
    most: int = SMALL
    tested_for_null: bool = False
    compared_with: list[int] = field(default_factory=list)
    """The numbers that it was compared with, which are worth trying."""
    compared_at: set[int] = field(default_factory=set)
    """The instructions that compared it."""
    is_rng_state: bool = False
    keeps_file_value: bool = False
    """Whether it starts as a pointer to code or constants, so that no other value can be made up for it."""

    @property
    def end(self) -> int:
        """The offset of the byte after it."""
        return self.offset + self.size

    def overlaps(self, other: Variable) -> bool:
        """Return whether two fields would share a byte, were they in one object."""
        return self.offset < other.end and other.offset < self.end


Route = tuple[Variable, ...]
"""The way to one value in a trial: the pointers that lead to a variable, and then the variable."""


@dataclass(eq=False)
class Shape:
    """The fields of what a pointer points at. The globals are a shape too, with addresses for offsets."""

    parent: Shape | None = None
    """The shape that holds the pointer through which this one was found."""
    variables: dict[tuple[int, int], Variable] = field(default_factory=dict)
    """The fields, by offset and size. They may overlap."""
    offsets_by_origin: dict[Origin, set[int]] = field(default_factory=lambda: defaultdict(set))
    is_text: bool = False
    """Whether it is a string that ends in a zero."""


@dataclass
class Model:
    """Every argument that the routine might take, and the globals that it has touched."""

    integers: list[Variable]
    floats: list[Variable]
    result_pointer: Variable | None
    """The register that says where to store a struct result, if the calling convention has one for that alone."""
    globals: Shape = field(default_factory=Shape)

    @property
    def arguments(self) -> list[Variable]:
        """All that a trial passes to the routine. Those that matter are marked as read."""
        if self.result_pointer is None:
            return self.integers + self.floats
        return [*self.integers, *self.floats, self.result_pointer]
