"""The registers of the x87: a stack of eight numbers, a control word and a status word."""

from __future__ import annotations

from ...numbers import extended
from ...numbers.extended import INDEFINITE, INVALID, ROUNDED_UP, Mode
from ...support.errors import Halt

DEPTH = 8
C0, C1, C2, C3 = 0x100, ROUNDED_UP, 0x400, 0x4000
"""The status word's condition codes."""
CODES = C0 | C1 | C2 | C3
EXCEPTIONS = 0x3F
STACK_FAULT = 0x40
TOP_SHIFT = 11
AFTER_RESET = 0x37F
"""The control word that `fninit` sets."""

_PRECISIONS = (24, 64, 53, 64)
_STORED_CONTROL_BITS, _SET_CONTROL_BIT = 0x1F3F, 0x40
_EXCEPTION_NAMES = (
    "invalid operation",
    "denormal operand",
    "division by zero",
    "overflow",
    "underflow",
    "inexact result",
)


def mode_of(control: int) -> Mode:
    """Return what a control word says of arithmetic."""
    return Mode(_PRECISIONS[control >> 8 & 3], control >> 10 & 3)


class X87:
    """The state of the float unit. Its registers are counted from the top of the stack.

    A skipped routine cannot know whether its caller expects a float, and must not leave one if it does not. So its
    result is only *offered*: it lies in st0, which counts as empty until the code uses it.
    """

    def __init__(self) -> None:
        self.values = [0] * DEPTH
        """The 80-bit patterns, of empty registers too."""
        self.full = 0
        """A bit for each register that is not empty."""
        self.offered = 0
        """The bit of the register that holds an offer, if one does."""
        self.top = 0
        self.status = 0
        """The status word, without the number of the top register."""
        self.control = AFTER_RESET
        self.mode = mode_of(AFTER_RESET)

    def reset(self, control: int) -> None:
        """Empty the stack, and clear the status word."""
        self.values = [0] * DEPTH
        self.full = self.offered = self.top = self.status = 0
        self.set_control(control)

    def set_control(self, control: int) -> None:
        """Set the control word."""
        self.control = control & _STORED_CONTROL_BITS | _SET_CONTROL_BIT
        self.mode = mode_of(control)

    @property
    def status_word(self) -> int:
        """The status word, as `fnstsw` stores it."""
        return self.status | self.top << TOP_SHIFT

    def peek(self, number: int) -> int:
        """Return a register without using it. An empty one gives the NaN that a use would."""
        return self.values[number] if (self.full | self.offered) >> number & 1 else INDEFINITE

    def offer(self, value: int) -> None:
        """Put a skipped routine's result in st0."""
        self.values[0] = value
        self.offered = 1 & ~self.full

    def has(self, number: int) -> bool:
        """Say whether a register can be used, and take up an offer that is in it."""
        bit = 1 << number
        if self.offered == bit:
            self.full, self.offered = self.full | bit, 0
        return bool(self.full & bit)

    def get(self, number: int) -> int:
        """Use a register. An empty one is a stack fault, and gives a NaN."""
        if self.has(number):
            return self.values[number]
        self.signal(INVALID | STACK_FAULT)
        return INDEFINITE

    def set(self, number: int, value: int) -> None:
        """Fill a register."""
        self.values[number] = value
        self.full |= 1 << number
        self.offered &= ~self.full

    def free(self, number: int) -> None:
        """Empty a register."""
        self.full &= ~(1 << number)
        self.offered &= ~(1 << number)

    def turn(self, places: int) -> None:
        """Make the register that is so many places down the top one. No register is filled or emptied by that."""
        self.values = self.values[places:] + self.values[:places]
        self.full = self.full * 0x101 >> places & 0xFF
        self.offered = self.offered * 0x101 >> places & 0xFF
        self.top = (self.top + places) % DEPTH

    def push(self, value: int) -> None:
        """Push a number. On a full stack, that is a stack fault, and a NaN takes the place of the oldest."""
        if self.full >> DEPTH - 1:
            self.signal(INVALID | STACK_FAULT | C1)
            value = INDEFINITE
        self.turn(DEPTH - 1)
        self.set(0, value)

    def pop(self) -> None:
        """Drop the top number."""
        self.free(0)
        self.turn(1)

    def signal(self, flags: int) -> None:
        """Add an operation's flags to the status word. Raise Halt for an exception that is not masked."""
        self.status |= flags
        unmasked = flags & EXCEPTIONS & ~self.control
        if unmasked:
            name = _EXCEPTION_NAMES[(unmasked & -unmasked).bit_length() - 1]
            raise Halt(f"raises the x87's exception for: {name}, which its control word does not mask")

    def set_codes(self, mask: int, codes: int) -> None:
        """Replace some of the condition codes."""
        self.status = self.status & ~mask | codes

    def tag_word(self) -> int:
        """Return the word in which `fnstenv` tells what kind of number each register has."""
        word = 0
        for number, value in enumerate(self.values):
            is_special = not value & extended.LEADING or value & ~extended.SIGN >= extended.INFINITY
            tag = 1 if extended.is_zero(value) else 2 * (is_special or extended.is_denormal(value))
            word |= (tag if self.full >> number & 1 else 3) << 2 * ((self.top + number) % DEPTH)
        return word

    def set_environment(self, control: int, status: int, tags: int) -> None:
        """Take over the three words that `fldenv` loads."""
        self.turn(((status >> TOP_SHIFT) - self.top) % DEPTH)
        self.set_control(control)
        self.status = status & (CODES | EXCEPTIONS | STACK_FAULT)
        self.offered = 0
        self.full = sum((tags >> 2 * ((self.top + number) % DEPTH) & 3 != 3) << number for number in range(DEPTH))
