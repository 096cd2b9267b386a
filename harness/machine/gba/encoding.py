"""ARM instruction words: their classes, and builders for the few that Twinrun writes."""

from enum import Enum, auto

SP, LR, PC = 13, 14, 15
ALWAYS = 0xE
AND, EOR, SUB, RSB, ADD, ADC, SBC, RSC, TST, TEQ, CMP, CMN, ORR, MOV, BIC, MVN = range(16)
LSL, LSR, ASR, ROR = range(4)
CARRY_CONDITIONS = (0x2, 0x3, 0x8, 0x9)  # cs, cc, hi, ls

IMMEDIATE, PRE_INDEX, UP, WRITE_BACK, LOAD = 1 << 25, 1 << 24, 1 << 23, 1 << 21, 1 << 20
BYTE = USER_BANK = SAVED_STATUS = 1 << 22
SETS_FLAGS = 1 << 20
UNDEFINED = 0xE7F000F0


class Class(Enum):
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


_PATTERNS = (  # the first that fits wins
    (0xF0000000, 0xF0000000, Class.UNDEFINED),
    (0x0FFFFFF0, 0x012FFF10, Class.EXCHANGE),
    (0x0FC000F0, 0x00000090, Class.MULTIPLY),
    (0x0F8000F0, 0x00800090, Class.MULTIPLY_LONG),
    (0x0FB00FF0, 0x01000090, Class.SWAP),
    (0x0E0000F0, 0x00000090, Class.UNDEFINED),
    (0x0E1000D0, 0x000000D0, Class.UNDEFINED),  # ldrd and strd came with ARMv5
    (0x0E000090, 0x00000090, Class.HALFWORD),
    (0x0FBF0FFF, 0x010F0000, Class.READ_STATUS),
    (0x0FB0FFF0, 0x0120F000, Class.WRITE_STATUS),
    (0x0FB0F000, 0x0320F000, Class.WRITE_STATUS),
    (0x0D900000, 0x01000000, Class.UNDEFINED),  # blx, clz and the like
    (0x0C000000, 0x00000000, Class.DATA),
    (0x0E000010, 0x06000010, Class.UNDEFINED),
    (0x0C000000, 0x04000000, Class.SINGLE),
    (0x0E000000, 0x08000000, Class.BLOCK),
    (0x0E000000, 0x0A000000, Class.BRANCH),
    (0x0F000000, 0x0F000000, Class.BIOS),
)


def classify(word: int) -> Class:
    return next((kind for mask, bits, kind in _PATTERNS if word & mask == bits), Class.UNDEFINED)


def immediate(value: int) -> int:
    """The second operand that stands for `value`, which must be a rotated byte."""
    for rotation in range(16):
        byte = (value << 2 * rotation | value >> 32 - 2 * rotation) & 0xFFFFFFFF
        if byte < 256:
            return IMMEDIATE | rotation << 8 | byte
    raise ValueError(f"{value:#x} is no ARM immediate")


def immediate_value(word: int) -> int:
    byte, rotation = word & 255, word >> 7 & 30
    return (byte >> rotation | byte << 32 - rotation) & 0xFFFFFFFF


def shifted(register: int, shift: int, amount: int) -> int:
    return amount << 7 | shift << 5 | register


def shifted_by(register: int, shift: int, count_register: int) -> int:
    return count_register << 8 | shift << 5 | 0x10 | register


def data(operation: int, rd: int, rn: int, operand: int, flags: bool = False) -> int:
    return 0xE0000000 | operation << 21 | flags << 20 | rn << 16 | rd << 12 | operand


def single(load: bool, rd: int, rn: int, offset: int = 0, byte: bool = False) -> int:
    """A word or byte transfer. The offset is a number, or IMMEDIATE (which here means not) and a register."""
    return 0xE5800000 | byte << 22 | load << 20 | rn << 16 | rd << 12 | offset


def branch(source: int, target: int) -> int:
    return 0xEA000000 | (target - source - 8) // 4 & 0xFFFFFF


def only_if(condition: int, word: int) -> int:
    return condition << 28 | word & 0x0FFFFFFF
