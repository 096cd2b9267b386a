"""The steps that the GTE's commands are made of: sums, limits, and the flags that they raise.

Nothing here branches on a register's value, so that a command is one formula for the solver and not hundreds of paths.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..formulas import clamp, either
from ..ints import s32, signed
from .registers import Registers, whole_flag

LANES = (1, 2, 3)
"""The numbers of the three parts of a vector, in `ir` and `mac`."""
ONE = 0x1000
FRACTION = 12
"""The number of bits after the point."""
NO_OFFSET = (0, 0, 0)

_SUM_BITS = 44
# The flags' bits. Where each lane has one, it is this less the lane's number.
_SUM_TOO_HIGH, _SUM_TOO_LOW, _IR_LIMITED, _COLOUR_LIMITED = 31, 28, 25, 22
_MAC0_TOO_HIGH, _MAC0_TOO_LOW = 16, 15


class Stages:
    """One command that is under way."""

    def __init__(self, registers: Registers, sf: int, lm: int) -> None:
        self.registers = registers
        self.shift = FRACTION if sf else 0
        self.lowest = 0 if lm else -0x8000
        """The lower limit of IR1 to IR3."""
        self.flags: dict[int, bool] = {}
        """Whether each bit of the flag register has been raised."""

    def flag(self, bit: int, condition: bool) -> None:
        """Raise a flag if a condition holds."""
        self.flags[bit] = self.flags.get(bit, False) | condition

    def limited(self, value: int, low: int, high: int, bit: int) -> int:
        """Return the nearest number within some limits, and raise a flag if that is another."""
        self.flag(bit, (value < low) | (value > high))
        return clamp(value, low, high)

    def added(self, lane: int, total: int) -> int:
        """Return a sum as the accumulator holds it, in 44 bits, and flag an overflow."""
        self.flag(_SUM_TOO_HIGH - lane, total >= 1 << _SUM_BITS - 1)
        self.flag(_SUM_TOO_LOW - lane, total < -1 << _SUM_BITS - 1)
        return signed(total, _SUM_BITS)

    def checked(self, total: int) -> int:
        """Return a sum that is meant for MAC0, unchanged, and flag an overflow of 32 bits."""
        self.flag(_MAC0_TOO_HIGH, total >= 1 << 31)
        self.flag(_MAC0_TOO_LOW, total < -1 << 31)
        return total

    def scaled(self, lane: int, total: int) -> int:
        """Return the word that a lane's MAC takes from a sum."""
        return s32(self.added(lane, total) >> self.shift)

    def narrowed(self, lane: int, word: int, lowest: int = -0x8000) -> int:
        """Return the halfword that a lane's IR takes from a word."""
        return self.limited(word, lowest, 0x7FFF, _IR_LIMITED - lane)

    def set_vector(self, totals: Sequence[int]) -> None:
        """Put three sums in MAC1 to MAC3, and in IR1 to IR3."""
        for lane, total in zip(LANES, totals, strict=True):
            word = self.registers.mac[lane] = self.scaled(lane, total)
            self.registers.ir[lane] = self.narrowed(lane, word, self.lowest)

    def vector(self) -> list[int]:
        """Return IR1 to IR3."""
        return [self.registers.ir[lane] for lane in LANES]

    def product(self, matrix: Sequence[int], vector: Sequence[int], offset: Sequence[int] = NO_OFFSET) -> list[int]:
        """Return the three sums of `offset * 4096 + matrix * vector`. Each addition may overflow."""
        parts = [vector[column] for column in range(3)]
        totals = []
        for row, lane in enumerate(LANES):
            total = offset[row] * ONE
            for column, part in enumerate(parts):
                total = self.added(lane, total + matrix[3 * row + column] * part)
            totals.append(total)
        return totals

    def push_colour(self) -> None:
        """Make the colour in MAC1 to MAC3 the newest of the three."""
        registers = self.registers
        parts = [self.limited(registers.mac[lane] >> 4, 0, 0xFF, _COLOUR_LIMITED - lane) for lane in LANES]
        for index, part in enumerate([*parts, registers.rgbc[3]]):
            registers.rgb0[index] = registers.rgb1[index]
            registers.rgb1[index] = registers.rgb2[index]
            registers.rgb2[index] = part


@contextmanager
def command(registers: Registers, sf: int = 0, lm: int = 0) -> Iterator[Stages]:
    """Provide the stages of one command, and then replace the flag register by the flags that it has raised."""
    stages = Stages(registers, sf, lm)
    yield stages
    registers.flag = whole_flag(sum(either(is_raised, 1 << bit, 0) for bit, is_raised in stages.flags.items()))
