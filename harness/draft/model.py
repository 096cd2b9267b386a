"""The *model* of a routine: all that it reads and writes, in terms of objects and their fields."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ..header.model import CType
from ..platforms.convention import Convention, Kind, Slot
from ..signatures.signature import FunctionSignature

SMALL = 31
"""The largest number that is taken to be safe as an index or a count."""
TEXT_SIZE = SMALL + 1
"""The room that a string is given, with its final zero."""
ANSWERS = {False: 8, True: 2}
"""How many different answers a world has for a skipped callee, by whether they are pointers."""
CALLS_FOR_A_CHANGE = 3
"""A callee that a loop waits for makes its change once in so many calls."""
OFFSET_TARGET_SIZE = 0x400
"""The room for the object behind an offset pointer."""


class Origin(NamedTuple):
    """Where accesses come from. Those of one origin are taken to be of one variable or one array."""

    site: int
    """The instruction."""
    part: int
    """Which of that instruction's accesses it is."""
    size: int


@dataclass(eq=False)
class Variable:
    """An argument, a global or a field, as the routine accesses it at one width."""

    offset: int
    """A global's address, or a field's offset."""
    size: int
    is_float: bool = False
    read: bool = False
    """Whether it is an input: the routine loads it or, if it is an argument, depends on it."""
    written: bool = False
    sites: set[int] = field(default_factory=set)
    """The instructions that access it."""
    pointee: Shape | None = None
    """What it points at, if it is a pointer."""
    values: frozenset[int] | None = None
    """The only values that it may have, lest the routine go astray. They are unsigned."""
    is_nonzero: bool = False
    """Whether it must not be 0. For a pointer, that holds unless the routine copes with null."""
    hints: set[int] = field(default_factory=set)
    """Values that have led to code which seeds seldom reach."""
    ends_row: bool = False
    """Whether its one value is there to end a string or a list."""
    orders: set[str] = field(default_factory=set)
    """The kinds of comparison that it is ordered by, such as "unsigned"."""
    is_rng_state: bool = False
    callee: SkippedCallee | None = None
    """What stands for the function that it points at, if it is a pointer to code."""
    offset_target: int | None = None
    """If it is an *offset pointer*, which holds only the low half of an address: the address that it is given."""

    @property
    def is_number(self) -> bool:
        """Whether it is no kind of pointer."""
        return self.pointee is None and self.callee is None and self.offset_target is None

    @property
    def is_free(self) -> bool:
        """Whether it is a number that may have any value."""
        return self.is_number and self.values is None and not self.is_nonzero

    @property
    def end(self) -> int:
        """The offset of the byte after it."""
        return self.offset + self.size

    def overlaps(self, other: Variable) -> bool:
        """Return whether two fields would share a byte, were they in one object."""
        return self.offset < other.end and other.offset < self.end

    def limit(self, values: frozenset[int] | None) -> None:
        """Leave it only those of its values that are among these, if there are any."""
        if values is not None:
            self.values = values if self.values is None else self.values & values or self.values


class Block(NamedTuple):
    """Some bytes that a helper or a device copies or fills in one go."""

    start: int
    end: int
    unit: int
    is_store: bool


@dataclass(eq=False)
class Shape:
    """The fields of what a pointer points at. The globals are a shape too, with addresses for offsets."""

    variables: dict[tuple[int, int], Variable] = field(default_factory=dict)
    """The fields, by offset and size. They may overlap."""
    offsets_by_origin: dict[Origin, set[int]] = field(default_factory=lambda: defaultdict(set))
    indexed: set[Origin] = field(default_factory=set)
    """The origins that add an input to one address, and so may reach any element between those that were seen."""
    blocks: set[Block] = field(default_factory=set)

    @property
    def is_text(self) -> bool:
        """Whether it is a string that ends in a zero."""
        variables = self.variables.values()
        ends = [each for each in variables if each.ends_row and each.values == frozenset({0})]
        are_bytes = all(each.size == 1 and (each.is_free or each.ends_row) and each.offset >= 0 for each in variables)
        return bool(ends) and are_bytes and not self.blocks


@dataclass
class Local:
    """What a routine does with those of its own variables whose address it hands to one parameter."""

    given: dict[tuple[int, int], Variable] | None = None
    """What it always sets there first, by offset and size."""
    sets_more: bool = False
    """Whether it sets further bytes that may belong to that variable, at least sometimes."""
    outputs: dict[tuple[int, int], Variable] = field(default_factory=dict)
    """What it reads from there afterwards."""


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
    numbers: set[int] = field(default_factory=set)
    """The other values that it has had, but for addresses on the stack."""
    local: Local | None = None

    @property
    def is_compared(self) -> bool:
        """Whether its value means anything."""
        return self.is_read and not self.is_junk


@dataclass(eq=False)
class SkippedCallee:
    """A callee that does not run. Its results are inputs of the routine."""

    entry: int
    parameters: list[Parameter]
    signature: FunctionSignature
    """The parameters that are compared, and the result if the routine has a use for it."""
    convention: Convention
    result: Variable | None = None
    doubtful: list[str] = field(default_factory=list)
    """The places that may hold further arguments."""
    is_behind_pointer: bool = False
    """Whether `entry` is made up, for a pointer to code to hold."""
    most_calls: int = 0
    """How often one run has called it."""
    runs_out: bool = False
    """Whether it answers null, or 0 and 1 in turn, once its answers are used up. Otherwise they repeat."""
    changes: list[tuple[list[Variable], int]] = field(default_factory=list)
    """What it stores to end a loop that waits for it: the pointers that lead to a field, that field, and the value."""

    @property
    def inputs(self) -> list[Variable]:
        """Its result, and what it stores in the routine's locals."""
        outputs = [each for one in self.parameters if one.local for each in one.local.outputs.values()]
        return [self.result, *outputs] if self.result else outputs


@dataclass
class Model:
    """Every argument that the routine might take, its globals, and its callees."""

    arguments: dict[Slot, Variable]
    globals: Shape = field(default_factory=Shape)
    skipped: list[SkippedCallee] = field(default_factory=list)
    offset_targets: set[int] = field(default_factory=set)
    """The addresses that offset pointers lead to."""
    goes_before_an_object: bool = False
    """Whether the routine accesses bytes before what a pointer points at, which a case cannot declare."""
