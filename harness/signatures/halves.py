"""Tells whether a function treats two registers as the halves of one number."""

from __future__ import annotations

from collections.abc import Iterator

from ..platforms.instruction import Instruction
from .function import Body
from .summary import Summary


def are_halves(body: Body, summary: Summary, first: str, second: str) -> bool:
    """Say whether the code anywhere makes or moves these registers together. `first` has the lower address."""
    instructions = list(_instructions(body, summary))
    if any(_sets_both(part, first, second) for each in instructions for part in each.steps):
        return True
    is_set_once = sum(second in each.writes for each in instructions) == 1
    if is_set_once and any(each.access and second in each.access.address_registers for each in instructions):
        return False  # It is a pointer.
    return _are_neighbours_in_memory(instructions, first, second, body.platform.convention.word)


def _instructions(body: Body, summary: Summary) -> Iterator[Instruction]:
    for instruction in filter(None, map(body.instruction, summary.instructions)):
        yield instruction
        if instruction.delay_slot is not None and (slot := body.instruction(instruction.delay_slot)):
            yield slot


def _sets_both(instruction: Instruction, first: str, second: str) -> bool:
    """Say whether an instruction computes both registers, or one of them with a carry."""
    if instruction.access or instruction.jump:
        return False
    if instruction.writes & instruction.reads >= {first, second} and instruction.operation != "multiply":
        return False  # A division leaves a quotient and a remainder.
    takes_carry = instruction.uses_flags and not instruction.may_skip
    return instruction.writes >= {first, second} or (takes_carry and not instruction.writes.isdisjoint((first, second)))


def _are_neighbours_in_memory(instructions: list[Instruction], first: str, second: str, word: int) -> bool:
    moved = {
        (register, access.is_store, access.address_registers, access.displacement + index * word)
        for instruction in instructions
        if (access := instruction.access) and access.size == word and "sp" not in instruction.writes
        if not instruction.parts or instruction.parts[-1].access  # It only moves, and computes nothing with it.
        if access.address_registers  # Neighbours in a pool of literals have nothing to do with each other.
        for index, register in enumerate(access.data_registers)
    }
    return any((second, is_store, base, at + word) in moved for each, is_store, base, at in moved if each == first)
