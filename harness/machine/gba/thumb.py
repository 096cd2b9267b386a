"""Turns Thumb instructions into the ARM instructions that they abbreviate, which is how the CPU runs them too."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ...numbers import signed
from ..arm.jumps import THUMB
from . import encoding as arm
from .encoding import LR, PC, SP, data, immediate, single


@dataclass(frozen=True)
class ArmForm:
    """An ARM or Thumb instruction, as an ARM word and what that word cannot say."""

    word: int
    """A branch has only its condition and its link bit here."""
    size: int
    pc: int
    """The value that it gets from reading the pc."""
    target: int | None = None
    """The code pointer that a branch goes to."""


_BRANCH = 0x0A000000
_BRANCH_WITH_LINK = 0xEB000000
_SHIFTS_BY_REGISTER = {2: arm.LSL, 3: arm.LSR, 4: arm.ASR, 7: arm.ROR}
_NEGATE, _MULTIPLY = 9, 13
_WITH_REGISTER_OFFSET = (
    *(0xE7800000, 0xE18000B0, 0xE7C00000, 0xE19000D0),  # str, strh, strb, ldrsb
    *(0xE7900000, 0xE19000B0, 0xE7D00000, 0xE19000F0),  # ldr, ldrh, ldrb, ldrsh
)

# The top five bits of a halfword choose its format. These are the ones that `decode_thumb` has to know.
_LITERAL_LOAD, _ADD_TO_PC, _JUMP, _CALL_FIRST_HALF, _CALL_SECOND_HALF = 9, 20, 28, 30, 31
_CONDITIONAL_BRANCHES = range(0xD000, 0xDE00)


class _Fields(NamedTuple):
    """A Thumb halfword, cut up in the ways that its formats need."""

    half: int
    rd: int
    rs: int
    third: int
    """A third register, or a constant of three bits."""
    upper: int
    """The register of a format that has a constant of eight bits."""
    five: int
    byte: int
    load: bool


def _shift(f: _Fields) -> int:
    return data(arm.MOV, f.rd, 0, arm.shifted(f.rs, f.half >> 11, f.five), True)


def _add_or_subtract(f: _Fields) -> int:
    operand = immediate(f.third) if f.half & 0x400 else f.third
    return data(arm.SUB if f.half & 0x200 else arm.ADD, f.rd, f.rs, operand, True)


def _with_constant(f: _Fields) -> int:
    operation = (arm.MOV, arm.CMP, arm.ADD, arm.SUB)[f.half >> 11 & 3]
    return data(operation, f.upper, f.upper, immediate(f.byte), True)


def _two_registers(f: _Fields) -> int:
    if f.half & 0x400:
        return _high_registers(f.half >> 8 & 3, f.half >> 4 & 8 | f.rd, f.half >> 3 & 15)
    operation = f.half >> 6 & 15
    if operation in _SHIFTS_BY_REGISTER:
        return data(arm.MOV, f.rd, 0, arm.shifted_by(f.rd, _SHIFTS_BY_REGISTER[operation], f.rs), True)
    if operation == _NEGATE:
        return data(arm.RSB, f.rd, f.rs, immediate(0), True)
    if operation == _MULTIPLY:
        return 0xE0100090 | f.rd << 16 | f.rd << 8 | f.rs
    return data(operation, f.rd, f.rd, f.rs, True)  # The rest have their ARM numbers.


def _high_registers(operation: int, rd: int, rs: int) -> int:
    exchange = arm.UNDEFINED if rd else 0xE12FFF10 | rs  # bx
    return (data(arm.ADD, rd, rd, rs), data(arm.CMP, 0, rd, rs, True), data(arm.MOV, rd, 0, rs), exchange)[operation]


def _stack_operation(f: _Fields) -> int:
    if f.upper == 0 and not f.load:
        return data(arm.SUB if f.half & 0x80 else arm.ADD, SP, SP, immediate(4 * (f.half & 0x7F)))
    if f.upper not in (4, 5):
        return arm.UNDEFINED
    if f.load:  # pop
        return 0xE8BD0000 | (f.upper & 1) << PC | f.byte
    return 0xE92D0000 | (f.upper & 1) << LR | f.byte  # push


def _bios_call(f: _Fields) -> int:
    return 0xEF000000 | f.byte << 16 if f.upper == 7 else arm.UNDEFINED


_FORMATS: dict[tuple[int, ...], Callable[[_Fields], int]] = {
    (0, 1, 2): _shift,
    (3,): _add_or_subtract,
    (4, 5, 6, 7): _with_constant,
    (8,): _two_registers,
    (_LITERAL_LOAD,): lambda f: single(True, f.upper, PC, 4 * f.byte),
    (10, 11): lambda f: _WITH_REGISTER_OFFSET[f.half >> 9 & 7] | f.rs << 16 | f.rd << 12 | f.third,
    (12, 13): lambda f: single(f.load, f.rd, f.rs, 4 * f.five),
    (14, 15): lambda f: single(f.load, f.rd, f.rs, f.five, byte=True),
    (16, 17): lambda f: arm.halfword(f.load, f.rd, f.rs, 2 * f.five),
    (18, 19): lambda f: single(f.load, f.upper, SP, 4 * f.byte),
    (_ADD_TO_PC,): lambda f: data(arm.ADD, f.upper, PC, immediate(4 * f.byte)),
    (21,): lambda f: data(arm.ADD, f.upper, SP, immediate(4 * f.byte)),
    (22, 23): _stack_operation,
    (24, 25): lambda f: 0xE8A00000 | f.load << 20 | f.upper << 16 | f.byte,  # stmia and ldmia
    (27,): _bios_call,
}
_EXPANDERS = {top_bits: expand for group, expand in _FORMATS.items() for top_bits in group}


def _expand(half: int) -> int:
    """Return the ARM word for a Thumb instruction that is no branch."""
    expand = _EXPANDERS.get(half >> 11)
    if expand is None:
        return arm.UNDEFINED
    fields = _Fields(
        half=half,
        rd=half & 7,
        rs=half >> 3 & 7,
        third=half >> 6 & 7,
        upper=half >> 8 & 7,
        five=half >> 6 & 31,
        byte=half & 255,
        load=bool(half & 0x800),
    )
    return expand(fields)


def decode_thumb(address: int, half: int, next_half: int) -> ArmForm:
    """Decode the Thumb instruction at an even address. Only a call uses `next_half`."""
    pc = address + 4
    top_bits = half >> 11
    if half in _CONDITIONAL_BRANCHES:
        return ArmForm(arm.only_if(half >> 8 & 15, _BRANCH), 2, pc, pc + 2 * signed(half, 8) | THUMB)
    if top_bits == _JUMP:
        return ArmForm(arm.only_if(arm.ALWAYS, _BRANCH), 2, pc, pc + 2 * signed(half, 11) | THUMB)
    if top_bits == _CALL_FIRST_HALF:
        upper = pc + (signed(half, 11) << 12)
        if next_half >> 11 == _CALL_SECOND_HALF:
            return ArmForm(_BRANCH_WITH_LINK, 4, pc, upper + 2 * (next_half & 0x7FF) | THUMB)
        return ArmForm(data(arm.MOV, LR, 0, PC), 2, upper)  # On its own, it only sets lr.
    if top_bits == _CALL_SECOND_HALF:  # On its own, it calls lr plus its offset, so it has no target.
        return ArmForm(_BRANCH_WITH_LINK | half & 0x7FF, 2, pc)
    if top_bits in (_LITERAL_LOAD, _ADD_TO_PC):
        pc &= ~3
    return ArmForm(_expand(half), 2, pc)


def decode_arm(address: int, word: int) -> ArmForm:
    """Decode the ARM instruction at `address`."""
    pc = address + 8
    if arm.classify(word) is arm.Class.BRANCH:
        return ArmForm(word, 4, pc, pc + 4 * signed(word, 24))
    return ArmForm(word, 4, pc)
