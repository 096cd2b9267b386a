"""What is known so far of a routine's inputs and outputs. The model grows as trial runs show more."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ..header.model import CType
from ..platforms.convention import Kind, Slot

SMALL = 31
"""The largest number that is taken to be safe as an index or a count."""
TEXT_SIZE = SMALL + 1
"""The room that a string is given, with its final zero."""
ANSWERS = {False: 8, True: 2}
"""How many different answers a world has for a skipped callee, by whether they are pointers."""
OFFSET_TARGET_SIZE = 0x400
"""The room for the object behind an offset pointer."""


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
    callee: SkippedCallee | None = None
    """What stands for the function that it points at, if it is a pointer to code."""
    offset_target: int | None = None
    """If it is an *offset pointer*, which holds only the low half of an address: the address that it is given."""

    @property
    def is_number(self) -> bool:
        """Whether it is no kind of pointer."""
        return self.pointee is None and self.callee is None and self.offset_target is None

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


@dataclass(eq=False)
class Parameter:
    """A parameter of a skipped callee, with what the routine has been seen to pass for it."""

    name: str
    slot: Slot
    kind: Kind
    size: int
    """How many of its bytes the callee reads."""
    type: CType | None
    is_read: bool
    is_junk: bool
    """Whether some call leaves no value for it."""
    targets: set[Shape | None] = field(default_factory=set)
    """The objects that it has pointed at. None stands for the middle of one."""
    gets_numbers: bool = False
    gets_locals: bool = False
    """Whether it has pointed into the routine's own stack frame."""
    given_size: int | None = None
    """How many bytes of that local the routine always sets first."""
    outputs: dict[tuple[int, int], Variable] = field(default_factory=dict)
    """What the routine reads from that local afterwards, by offset and size."""

    @property
    def is_compared(self) -> bool:
        """Whether its value means anything."""
        return self.is_read and not self.is_junk


@dataclass(eq=False)
class SkippedCallee:
    """A callee that does not run. Its results are inputs of the routine."""

    entry: int
    parameters: list[Parameter]
    result: Variable | None = None
    result_kind: Kind = "int"
    doubtful: list[str] = field(default_factory=list)
    """The places that may hold further arguments."""
    is_behind_pointer: bool = False
    """Whether `entry` is made up, for a pointer to code to hold."""
    most_calls: int = 0
    """How often one trial has called it."""

    @property
    def inputs(self) -> list[Variable]:
        """Its result, and what it stores in the routine's locals."""
        outputs = [each for parameter in self.parameters for each in parameter.outputs.values()]
        return [self.result, *outputs] if self.result else outputs


def settles(result: Variable) -> bool:
    """Say whether a callee answers null, or 0 and 1 in turn, once its answers are used up. Otherwise they repeat."""
    if result.pointee:
        return result.tested_for_null and not result.bounded
    return result.is_number and not (result.bounded or result.in_float_register)


@dataclass
class Model:
    """Every argument that the routine might take, and the globals that it has touched."""

    integers: list[Variable]
    floats: list[Variable]
    result_pointer: Variable | None
    """The register that says where to store a struct result, if the calling convention has one for that alone."""
    globals: Shape = field(default_factory=Shape)
    skipped: list[SkippedCallee] = field(default_factory=list)
    offset_targets: dict[int, int] = field(default_factory=dict)
    """The address that the offset pointers get which an instruction loads, by that instruction."""

    @property
    def arguments(self) -> list[Variable]:
        """All that a trial passes to the routine. Those that matter are marked as read."""
        if self.result_pointer is None:
            return self.integers + self.floats
        return [*self.integers, *self.floats, self.result_pointer]
