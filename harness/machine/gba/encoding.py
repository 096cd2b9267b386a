"""ARM instruction words: their classes and fields, and builders for the few that shadow code is made of."""

from enum import Enum, auto

SP, LR, PC = 13, 14, 15

# Conditions.
ALWAYS = 0xE
HS, LO, HI, LS = 0x2, 0x3, 0x8, 0x9
CARRY_CONDITIONS = (HS, LO, HI, LS)

# The operations of data processing, and the kinds of shift.
AND, EOR, SUB, RSB, ADD, ADC, SBC, RSC, TST, TEQ, CMP, CMN, ORR, MOV, BIC, MVN = range(16)
TESTS = (TST, TEQ, CMP, CMN)
"""These only set the flags."""
WITH_CARRY = (ADC, SBC, RSC)
LSL, LSR, ASR, ROR = range(4)

# Bits of data processing, of multiplies and of branches.
IMMEDIATE = 1 << 25
SETS_FLAGS = 1 << 20
LONG_RESULT = 1 << 23
ACCUMULATE = 1 << 21
LINK = 1 << 24

# Bits of loads and stores.
REGISTER_OFFSET = 1 << 25
PRE_INDEX = 1 << 24
UP = 1 << 23
BYTE = 1 << 22
HALFWORD_IMMEDIATE = 1 << 22
USER_BANK = 1 << 22
WRITE_BACK = 1 << 21
LOAD = 1 << 20
SIGNED = 1 << 6
HALFWORD = 1 << 5

# Bits of mrs and msr.
SAVED_STATUS = 1 << 22
FLAGS_FIELD = 1 << 19
CONTROL_FIELD = 1 << 16

UNDEFINED = 0xE7F000F0


class Class(Enum):
    """The kinds of instruction that an ARM7TDMI has, each with its own layout of bits."""

    EXCHANGE = auto()
    MULTIPLY = auto()
    MULTIPLY_LONG = auto()
    SWAP = auto()
    HALFWORD = auto()
    READ_STATUS = auto()
    WRITE_STATUS = auto()
    DATA = auto()
    SINGLE = auto()
    BLOCK = auto()
    BRANCH = auto()
    BIOS = auto()
    UNDEFINED = auto()


_PATTERNS = (  # A mask, the bits under it, and the class. The first that fits wins.
    (0xF0000000, 0xF0000000, Class.UNDEFINED),
    (0x0FFFFFF0, 0x012FFF10, Class.EXCHANGE),
    (0x0FC000F0, 0x00000090, Class.MULTIPLY),
    (0x0F8000F0, 0x00800090, Class.MULTIPLY_LONG),
    (0x0FB00FF0, 0x01000090, Class.SWAP),
    (0x0E0000F0, 0x00000090, Class.UNDEFINED),
    (0x0E1000D0, 0x000000D0, Class.UNDEFINED),  # ldrd and strd came with ARMv5.
    (0x0E000090, 0x00000090, Class.HALFWORD),
    (0x0FBF0FFF, 0x010F0000, Class.READ_STATUS),
    (0x0FB0FFF0, 0x0120F000, Class.WRITE_STATUS),
    (0x0FB0F000, 0x0320F000, Class.WRITE_STATUS),
    (0x0D900000, 0x01000000, Class.UNDEFINED),  # So did blx, clz and the like.
    (0x0C000000, 0x00000000, Class.DATA),
    (0x0E000010, 0x06000010, Class.UNDEFINED),
    (0x0C000000, 0x04000000, Class.SINGLE),
    (0x0E000000, 0x08000000, Class.BLOCK),
    (0x0E000000, 0x0A000000, Class.BRANCH),
    (0x0F000000, 0x0F000000, Class.BIOS),
)

# Reading words.


def classify(word: int) -> Class:
    """Return the class of an instruction."""
    return next((kind for mask, bits, kind in _PATTERNS if word & mask == bits), Class.UNDEFINED)


def condition(word: int) -> int:
    """Return the number of the condition on which an instruction runs."""
    return word >> 28


def operation(word: int) -> int:
    """Return the operation of a data processing instruction."""
    return word >> 21 & 15


def rn(word: int) -> int:
    """Return the register that is the first operand, or the base of an address."""
    return word >> 16 & 15


def rd(word: int) -> int:
    """Return the register that gets the result, or that is loaded or stored."""
    return word >> 12 & 15


def rs(word: int) -> int:
    """Return the register that holds the count of a shift, or a multiplier."""
    return word >> 8 & 15


def rm(word: int) -> int:
    """Return the register that is the second operand, or the offset of an address."""
    return word & 15


def shifts_by_register(word: int) -> bool:
    """Say whether a data processing instruction shifts its second operand by the count in `rs`."""
    return word & (IMMEDIATE | 0x10) == 0x10


def writes_back(word: int) -> bool:
    """Say whether a load or store of one value changes its base register."""
    return bool(word & WRITE_BACK) or not word & PRE_INDEX


def register_list(word: int) -> list[int]:
    """Return the registers that an ldm or stm moves. An empty list moves the pc."""
    return [number for number in range(16) if word >> number & 1] or [PC]


def immediate_value(word: int) -> int:
    """Return the value of a second operand that is a constant."""
    byte = word & 255
    rotation = word >> 7 & 30
    return (byte >> rotation | byte << 32 - rotation) & 0xFFFFFFFF


# Building words.


def immediate(value: int) -> int:
    """Build the second operand that stands for `value`, which must be a rotated byte."""
    for rotation in range(16):
        byte = (value << 2 * rotation | value >> 32 - 2 * rotation) & 0xFFFFFFFF
        if byte < 256:
            return IMMEDIATE | rotation << 8 | byte
    raise ValueError(f"{value:#x} is no ARM immediate")


def shifted(register: int, shift: int, amount: int) -> int:
    """Build a second operand: a register shifted by a constant."""
    return amount << 7 | shift << 5 | register


def shifted_by(register: int, shift: int, count_register: int) -> int:
    """Build a second operand: a register shifted by the count in another."""
    return count_register << 8 | shift << 5 | 0x10 | register


def data(operation: int, result: int, first: int, second: int, flags: bool = False) -> int:
    """Build a data processing instruction. `second` is a register's number, or an operand that was built here."""
    return 0xE0000000 | operation << 21 | flags << 20 | first << 16 | result << 12 | second


def single(load: bool, register: int, base: int, offset: int = 0, byte: bool = False) -> int:
    """Build a load or store of a word or a byte. The offset is a number, or REGISTER_OFFSET and an operand."""
    return 0xE5800000 | byte << 22 | load << 20 | base << 16 | register << 12 | offset


def halfword(load: bool, register: int, base: int, offset: int = 0) -> int:
    """Build an unsigned load or a store of a halfword, with an offset of less than 256."""
    return 0xE1C000B0 | load << 20 | base << 16 | register << 12 | (offset & 0xF0) << 4 | offset & 15


def branch(source: int, target: int) -> int:
    """Build the branch at `source` that goes to `target`."""
    return 0xEA000000 | (target - source - 8) // 4 & 0xFFFFFF


def only_if(condition: int, word: int) -> int:
    """Give an instruction a condition."""
    return condition << 28 | word & 0x0FFFFFFF
