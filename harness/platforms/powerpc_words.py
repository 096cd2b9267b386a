"""The little that has to be known of PowerPC's instructions to follow addresses through code without running it."""

from __future__ import annotations

ADDI, ADDIS, BC, B, ON_CONDITIONS, ORI, EXTENDED, LMW = 14, 15, 16, 18, 19, 24, 31, 46
"""Primary opcodes."""
TO_LINK, TO_COUNT = 16, 528
"""The second opcodes of the branches to a register."""
SMALL_CONSTANTS, SMALL_VARIABLES = 2, 13
"""The numbers of the registers that point to the small data."""

LOAD_SIZES = {32: 4, 34: 1, 40: 2, 42: 2, 48: 4, 50: 8}
STORE_SIZES = {36: 4, 38: 1, 44: 2, 52: 4, 54: 8}
"""By primary opcode. The form that also updates its base has the next number."""
FLOAT_LOADS = (48, 50)
WITH_DISPLACEMENT = range(32, 56)

_ADD, _OR = 266, 444
_SETS_FIRST = frozenset((7, 8, 12, 13, ADDI, ADDIS, 32, 33, 34, 35, 40, 41, 42, 43))
_SETS_SECOND = frozenset((20, 21, 23, *range(24, 30), *range(33, 46, 2), *range(49, 56, 2), 57, 61))
_EXTENDED_SETS_FIRST = frozenset(
    (8, 10, 11, 19, 20, 23, 40, 55, 75, 83, 87, 104, 119, 136, 138, 200, 202, 232, 234, 235, 266, 279, 311, 339, 343)
) | {371, 375, 459, 491, 534, 597, 790}
_EXTENDED_SETS_SECOND = frozenset(
    (24, 26, 28, 55, 60, 119, 124, 183, 247, 284, 311, 316, 375, 412, 439, 444, 476, 536, 567, 631, 695, 759, 792, 824)
) | {922, 954}


def fields(word: int) -> tuple[int, int, int]:
    """Return the three fields of an instruction that can name registers, from the highest."""
    return word >> 21 & 31, word >> 16 & 31, word >> 11 & 31


def second_opcode(word: int) -> int:
    """Return the field that tells apart the instructions which share a primary opcode."""
    return word >> 1 & 1023


def results(word: int) -> set[int]:
    """Return the general registers that an instruction sets."""
    opcode, (first, second, _) = word >> 26, fields(word)
    if opcode == LMW:
        return set(range(first, 32))
    if opcode == EXTENDED:
        sets = second_opcode(word) in _EXTENDED_SETS_FIRST, second_opcode(word) in _EXTENDED_SETS_SECOND
    else:
        sets = opcode in _SETS_FIRST, opcode in _SETS_SECOND
    return {register for register, is_set in zip((first, second), sets, strict=True) if is_set}


def carried(word: int) -> tuple[tuple[int, ...], int]:
    """If an instruction moves a register or adds two, return them and its result. Otherwise, return no registers."""
    first, second, third = fields(word)
    if word >> 26 == EXTENDED and second_opcode(word) == _ADD:
        return (second, third), first
    if word >> 26 == EXTENDED and second_opcode(word) == _OR and first == third:
        return (first,), second
    return (), 0


def is_branch(word: int) -> bool:
    """Say whether an instruction is a branch of any kind."""
    return word >> 26 in (B, BC) or (word >> 26 == ON_CONDITIONS and second_opcode(word) in (TO_LINK, TO_COUNT))


def is_call(word: int) -> bool:
    """Say whether an instruction is a branch that sets the link register."""
    return bool(word & 1) and is_branch(word)


def is_unconditional(word: int) -> bool:
    """Say whether a branch is always taken."""
    return word >> 26 == B or word >> 21 & 0x14 == 0x14
