"""The places in code and data that hold an address, or a part of one, described as data."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

PAGE = 0x1000
_SHORT_REACH = 21
"""A branch that holds at most this many bits of distance is meant for code close by."""


class Base(Enum):
    """What a field counts its address from."""

    ZERO = auto()
    PLACE = auto()
    """The field's own address, plus its `bias`."""
    PAGE = auto()
    """The start of the field's own page. The field holds the distance to the start of the target's page."""
    GLOBAL_POINTER = auto()
    ONLY_GLOBAL_POINTER = auto()
    """The field holds the global pointer itself, whatever its target."""


@dataclass(frozen=True, eq=False)
class Field:
    """How one kind of relocation keeps a value in the bits of an instruction or of a data word."""

    size: int
    """The bytes in the instruction or word."""
    parts: tuple[tuple[int, int, int], ...]
    """For each run of bits: its lowest bit in the value, its width, and its lowest bit in the word."""
    base: Base = Base.ZERO
    unit: int = 0
    """The size of the units that the instruction is stored in, the most significant first. It is 0 for data."""
    bias: int = 0
    """How far the program counter is ahead of the instruction."""
    rounding: int = 0
    """What an upper half adds to its value first, because the CPU takes the lower half as signed."""
    reach: int = 0
    """The bits of the signed number that the value must fit. It is 0 if the field takes a part of any value."""
    branch_mode: int | None = None
    """For a call or a jump, the mode bits of the code that it is in, which are also those of the code it leads to."""
    opcode: tuple[int, int] = (0, 0)
    """A mask, and the bits that are forced under it. This turns a call that changes the mode into one that does not."""
    through_slot: bool = False
    """Whether it leads to a slot of the global offset table that holds the address, and not to the address itself."""
    is_lower_half: bool = False
    """Whether it completes an address that an earlier field with `rounding` began."""
    addend_parts: tuple[tuple[int, int, int], ...] = ()
    """Where an object file keeps the addend, if not in `parts`."""
    from_second_pointer: Field | None = None
    """The form that it takes for a target which only the second global pointer reaches."""

    @property
    def is_branch(self) -> bool:
        """Whether it is a call or a jump."""
        return self.branch_mode is not None

    @property
    def is_short(self) -> bool:
        """Whether its target must stay close to it."""
        return self.base is Base.PLACE and 0 < self.reach <= _SHORT_REACH

    @cached_property
    def mask(self) -> int:
        """The bits of the word that linking sets."""
        return sum((1 << width) - 1 << at for _, width, at in self.parts) | self.opcode[0]

    def addend(self, word: int) -> int:
        """Return the signed number that an object file has left in the field."""
        parts = self.addend_parts or self.parts
        value = sum((word >> at & (1 << width) - 1) << lowest for lowest, width, at in parts)
        return signed(value, max((lowest + width for lowest, width, _ in parts), default=1))

    def value(self, target: int, place: int, global_pointer: int) -> int:
        """Return the number that leads to `target` from a field at `place`."""
        match self.base:
            case Base.ZERO:
                return target
            case Base.PLACE:
                return target - place - self.bias
            case Base.PAGE:
                return (target & -PAGE) - (place & -PAGE)
            case Base.GLOBAL_POINTER:
                return target - global_pointer
            case Base.ONLY_GLOBAL_POINTER:
                return global_pointer

    def fits(self, value: int) -> bool:
        """Whether the field can hold a number."""
        return not self.reach or signed(value, self.reach) == value

    def holding(self, word: int, value: int) -> int:
        """Return the word with a number in this field."""
        value += self.rounding
        bits = sum((value >> lowest & (1 << width) - 1) << at for lowest, width, at in self.parts)
        return word & ~self.mask | bits | self.opcode[1]


def signed(value: int, bits: int) -> int:
    """Return the low bits of a value as a signed number."""
    sign = 1 << bits - 1
    return (value & sign - 1) - (value & sign)


def data_word(size: int, base: Base = Base.ZERO, through_slot: bool = False) -> Field:
    """Describe a whole word of data."""
    return Field(size, ((0, 8 * size, 0),), base, through_slot=through_slot)


POINTERS = {size: data_word(size) for size in (4, 8)}
"""A plain pointer, by its size."""

NEARBY = Field(0, (), Base.PLACE, reach=_SHORT_REACH)
"""Stands for any use of something close by that is right as long as the two keep their distance."""
