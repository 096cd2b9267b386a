"""Thumb instructions as the ARM instructions that they abbreviate, which is how the CPU runs them."""

from dataclasses import dataclass

from ...numbers import signed
from . import encoding as arm
from .encoding import LR, PC, SP, data, immediate, single


@dataclass(frozen=True)
class Instruction:
    word: int
    """The ARM form. A branch has only its condition and link bit here."""
    size: int
    pc: int
    """What reading r15 gives."""
    target: int | None = None
    """A branch's target, odd for Thumb."""


LINK_SUFFIX = 0xEB000000
"""With no target, this stands for the second half of a `bl` met on its own."""

_BY_REGISTER = {2: arm.LSL, 3: arm.LSR, 4: arm.ASR, 7: arm.ROR}
_REGISTER_OFFSET = (
    *(0xE7800000, 0xE18000B0, 0xE7C00000, 0xE19000D0),  # str, strh, strb, ldrsb
    *(0xE7900000, 0xE19000B0, 0xE7D00000, 0xE19000F0),  # ldr, ldrh, ldrb, ldrsh
)


def _alu(operation: int, rd: int, rs: int) -> int:
    if operation in _BY_REGISTER:
        return data(arm.MOV, rd, 0, arm.shifted_by(rd, _BY_REGISTER[operation], rs), True)
    if operation == 9:  # neg
        return data(arm.RSB, rd, rs, immediate(0), True)
    if operation == 13:  # mul
        return 0xE0100090 | rd << 16 | rd << 8 | rs
    return data(operation, rd, rd, rs, True)  # the rest have their ARM numbers


def _high_registers(operation: int, rd: int, rs: int) -> int:
    if operation == 3:
        return arm.UNDEFINED if rd else 0xE12FFF10 | rs
    return (data(arm.ADD, rd, rd, rs), data(arm.CMP, 0, rd, rs, True), data(arm.MOV, rd, 0, rs))[operation]


def _expand(half: int) -> int:
    rd, rs, third, upper = half & 7, half >> 3 & 7, half >> 6 & 7, half >> 8 & 7
    five, byte, load = half >> 6 & 31, half & 255, bool(half & 0x800)
    match half >> 11:
        case 0 | 1 | 2:
            return data(arm.MOV, rd, 0, arm.shifted(rs, half >> 11, five), True)
        case 3:
            operand = immediate(third) if half & 0x400 else third
            return data(arm.SUB if half & 0x200 else arm.ADD, rd, rs, operand, True)
        case 4 | 5 | 6 | 7:
            operation = (arm.MOV, arm.CMP, arm.ADD, arm.SUB)[half >> 11 & 3]
            return data(operation, upper, upper, immediate(byte), True)
        case 8 if half & 0x400:
            return _high_registers(half >> 8 & 3, half >> 4 & 8 | rd, half >> 3 & 15)
        case 8:
            return _alu(half >> 6 & 15, rd, rs)
        case 9:
            return single(True, upper, PC, 4 * byte)
        case 10 | 11:
            return _REGISTER_OFFSET[half >> 9 & 7] | rs << 16 | rd << 12 | third
        case 12 | 13:
            return single(load, rd, rs, 4 * five)
        case 14 | 15:
            return single(load, rd, rs, five, byte=True)
        case 16 | 17:
            return 0xE1C000B0 | load << 20 | rs << 16 | rd << 12 | (2 * five & 0xF0) << 4 | 2 * five & 15
        case 18 | 19:
            return single(load, upper, SP, 4 * byte)
        case 20 | 21:
            return data(arm.ADD, upper, SP if load else PC, immediate(4 * byte))
        case 22 if upper == 0:
            return data(arm.SUB if half & 0x80 else arm.ADD, SP, SP, immediate(4 * (half & 0x7F)))
        case 22 if upper & 6 == 4:  # push
            return 0xE92D0000 | (upper & 1) << LR | byte
        case 23 if upper & 6 == 4:  # pop
            return 0xE8BD0000 | (upper & 1) << PC | byte
        case 24 | 25:
            return 0xE8A00000 | load << 20 | upper << 16 | byte
        case 27 if upper == 7:
            return 0xEF000000 | byte << 16
    return arm.UNDEFINED


def decode_thumb(address: int, half: int, following: int) -> Instruction:
    """`address` is even, and `following` is the next halfword."""
    pc = address + 4
    if 0xD000 <= half < 0xDE00:
        return Instruction((half >> 8 & 15) << 28 | 0x0A000000, 2, pc, pc + 2 * signed(half, 8) | 1)
    if half >> 11 == 28:
        return Instruction(0xEA000000, 2, pc, pc + 2 * signed(half, 11) | 1)
    if half >> 11 == 30:
        upper = pc + (signed(half, 11) << 12)
        if following >> 11 == 31:
            return Instruction(0xEB000000, 4, pc, upper + 2 * (following & 0x7FF) | 1)
        return Instruction(data(arm.MOV, LR, 0, PC), 2, upper)
    if half >> 11 == 31:
        return Instruction(LINK_SUFFIX | half & 0x7FF, 2, pc)
    word_aligned = half >> 11 in (9, 20)
    return Instruction(_expand(half), 2, pc & ~3 if word_aligned else pc)


def decode_arm(address: int, word: int) -> Instruction:
    target = address + 8 + 4 * signed(word, 24) if arm.classify(word) is arm.Class.BRANCH else None
    return Instruction(word, 4, address + 8, target)
