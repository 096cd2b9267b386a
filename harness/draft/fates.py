"""Tells from the instructions of a run what became of the last value in a register.

A compiler computes no value in vain. So a value that the routine itself makes no use of must be meant for its caller.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum

from ..platforms.instruction import Instruction

_REACH_OF_FLAGS = 3
"""How many instructions later the flags that an instruction has set may still be tested."""


class Fate(IntEnum):
    """What a run did with a register after it last wrote to it. A later member is a better sign of a result."""

    UNTOUCHED = 0
    """The run never wrote to it."""
    ADDRESS = 1
    """The run accessed memory through it, or jumped to it."""
    USED = 2
    """The run computed with it, or may have set it only as a side effect."""
    STORED = 3
    """The run stored it, and did nothing else with it."""
    LEFT = 4
    """The run did nothing with it."""


def last_write(register: str, trail: Sequence[Instruction]) -> int | None:
    """Return the index of the last instruction of a run that may have written to a register."""
    return next((index for index in reversed(range(len(trail))) if register in trail[index].writes), None)


def fate_of(register: str, trail: Sequence[Instruction], result_registers: Sequence[str], is_low_word: bool) -> Fate:
    """Return the fate of one of the result registers in a run, whose instructions are `trail`.

    `is_low_word` says that a 64-bit result has its low word there, from which a carry may well go to the high word.
    """
    index = last_write(register, trail)
    if index is None:
        return Fate.UNTOUCHED
    writer = trail[index]
    readers = [each for each in trail[index + 1 :] if register in each.reads]
    steps_through_memory = writer.access is not None and register not in writer.access.data_registers
    if steps_through_memory or any(_uses_as_address(each, register) for each in readers):
        return Fate.ADDRESS
    if not all(each.access and each.access.is_store for each in readers):
        return Fate.USED
    if readers:
        return Fate.STORED
    flag_user = _user_of_flags(trail, index)
    if flag_user and (flag_user.conditional or flag_user.may_skip or not is_low_word):
        return Fate.USED
    return Fate.USED if _may_be_side_effect(trail, index, result_registers) else Fate.LEFT


def _user_of_flags(trail: Sequence[Instruction], index: int) -> Instruction | None:
    """Return the instruction that tests the flags, if the one at `index` may have been the last to set them."""
    if trail[index].may_skip:
        return None
    for instruction in trail[index + 1 : index + 1 + _REACH_OF_FLAGS]:
        if instruction.uses_flags:
            return instruction
        only_compares = not (instruction.writes or instruction.access or instruction.jump)
        if only_compares:
            break
    return None


def _uses_as_address(instruction: Instruction, register: str) -> bool:
    if instruction.access:
        return register in instruction.access.address_registers
    return bool(instruction.jump) and instruction.target is None


def _may_be_side_effect(trail: Sequence[Instruction], index: int, result_registers: Sequence[str]) -> bool:
    """Return whether the instruction at `index` may be there for another reason than the value that it leaves."""
    writer, later = trail[index], trail[index + 1 :]
    others = writer.writes.difference(result_registers)
    pops_or_multiplies = len(writer.writes) > 1 and (others or any(writer.writes & each.reads for each in later))
    fills_delay_slot = index > 0 and trail[index - 1].conditional and trail[index - 1].delay_slot == writer.pointer
    is_argument_of_call = any(each.jump == "call" for each in later)
    return bool(pops_or_multiplies or fills_delay_slot or is_argument_of_call)
