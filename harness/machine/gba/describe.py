"""Describes an ARM7TDMI instruction in the terms that all CPUs share. Thumb is described by way of its ARM form."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

from ...platforms.convention import numbered
from ...platforms.instruction import Access, Instruction, Operation
from ..arm.conditions import CONDITIONS, ORDERS
from ..arm.jumps import THUMB
from . import encoding as arm
from .encoding import LR, PC, Class
from .thumb import ArmForm

REGISTER_NAMES = (*numbered("r", 0, 12), "sp", "lr", "pc")
_SHIFTS: dict[int, Operation] = {arm.LSL: "shift left", arm.LSR: "shift right", arm.ASR: "shift right signed"}
_BIOS_ARGUMENTS = {0x06: 2, 0x07: 2, 0x08: 1, 0x09: 1, 0x0A: 2, 0x0B: 3, 0x0C: 3, 0x0E: 3, 0x10: 3}
_BIOS_ARGUMENTS |= {0x00: 0, 0x01: 1, 0x02: 0, 0x03: 0, 0x04: 2, 0x05: 0, 0x19: 1, 0x1F: 3, 0x25: 2, 0x28: 0, 0x29: 0}
_BIOS_ARGUMENTS |= dict.fromkeys(range(0x11, 0x19), 2)  # the decompressions and filters
"""How many registers each BIOS call reads, by its number, as GBATEK has it. Any other call may read four."""
_BIOS_WRITES = frozenset({"r0", "r1", "r3"})


def describe(form: ArmForm, pointer: int, data: bytes) -> Instruction:
    """Describe the instruction with these bytes. It does not look back, so a return is only a "jump"."""
    word = form.word
    kind = arm.classify(word)
    plain = Instruction(pointer, form.size, partial(_disassemble, pointer, data), pointer + form.size)
    instruction = _DESCRIBERS[kind](plain, form)
    if "pc" in instruction.writes:
        instruction = replace(instruction, jump=instruction.jump or "jump")
    instruction = replace(instruction, reads=instruction.reads - {"pc"}, writes=instruction.writes - {"pc"})
    condition = arm.condition(word)
    if condition < arm.ALWAYS:
        order = ORDERS.get(CONDITIONS[condition], "")
        instruction = replace(instruction, condition=condition)
        return replace(instruction, conditional=True, may_skip=True, uses_flags=True, comparison=order)
    if instruction.jump == "jump" or kind is Class.UNDEFINED:
        return replace(instruction, following=None, traps=kind is Class.UNDEFINED)
    return instruction


@cache
def _capstone(is_thumb: bool) -> Any:
    import capstone  # It is slow to load, and a run that passes shows no code.

    disassembler = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB if is_thumb else capstone.CS_MODE_ARM)
    disassembler.syntax = capstone.CS_OPT_SYNTAX_NOREGNAME
    return disassembler


def _disassemble(pointer: int, data: bytes) -> str:
    found = next(_capstone(bool(pointer & THUMB)).disasm_lite(data, pointer & ~THUMB, 1), None)
    if found is None:
        return f".word {int.from_bytes(data, 'little'):#x}"
    _, _, mnemonic, operands = found
    return f"{mnemonic} {operands}".strip()


def _named(*numbers: int) -> frozenset[str]:
    return frozenset(REGISTER_NAMES[number] for number in numbers)


def _bios_reads(form: ArmForm) -> frozenset[str]:
    return _named(*range(_BIOS_ARGUMENTS.get(form.word >> 16 & 255, 4)))


def _exchange(plain: Instruction, form: ArmForm) -> Instruction:
    source = arm.rm(form.word)
    if source == PC:  # It goes on in ARM code.
        return replace(plain, jump="jump", target=form.pc & ~3)
    return replace(plain, jump="jump", reads=_named(source), copies=True)


def _branch(plain: Instruction, form: ArmForm) -> Instruction:
    if not form.word & arm.LINK:
        return replace(plain, jump="jump", target=form.target)
    reads = _named(LR) if form.target is None else _named()
    return replace(plain, jump="call", target=form.target, reads=reads, writes=_named(LR))


def _data_processing(plain: Instruction, form: ArmForm) -> Instruction:
    word = form.word
    operation = arm.operation(word)
    reads = [] if operation in (arm.MOV, arm.MVN) else [arm.rn(word)]
    has_register = not word & arm.IMMEDIATE
    if has_register:
        reads.append(arm.rm(word))
    if arm.shifts_by_register(word):
        reads.append(arm.rs(word))
    is_plain_move = operation == arm.MOV and has_register and not word & 0xFF0
    adds_nothing = operation == arm.ADD and not has_register and not word & 0xFF  # Thumb moves low registers so.
    instruction = replace(
        plain,
        reads=_named(*reads),
        writes=_named() if operation in arm.TESTS else _named(arm.rd(word)),
        copies=(is_plain_move or adds_nothing) and PC not in reads,
        uses_flags=operation in arm.WITH_CARRY or (has_register and _rotates_carry_in(word)),
        adds=_added_constant(form),
        sets_flags=bool(word & arm.SETS_FLAGS),
    )
    shift = word >> 5 & 3
    if operation == arm.MOV and has_register and not is_plain_move and shift in _SHIFTS:
        amount = None if arm.shifts_by_register(word) else word >> 7 & 31 or 32
        return replace(instruction, operation=_SHIFTS[shift], immediate=amount)
    if operation == arm.AND and not has_register and arm.immediate_value(word) == 0xFF:
        return replace(instruction, extends=(1, False))
    return instruction


def _added_constant(form: ArmForm) -> int | None:
    """Return `Instruction.adds` for a data processing instruction."""
    word = form.word
    operation, first, second = arm.operation(word), arm.rn(word), arm.rm(word)
    from_pc = form.pc if first == PC else 0
    if word & arm.IMMEDIATE:
        value = arm.immediate_value(word)
        return {arm.MOV: value, arm.MVN: ~value, arm.ADD: from_pc + value, arm.SUB: from_pc - value}.get(operation)
    is_shifted = word & 0xFF0
    if is_shifted:
        return None
    if operation == arm.MOV and second == PC:
        return form.pc
    if operation == arm.ADD and first != second:
        return form.pc if PC in (first, second) else 0
    return None


def _rotates_carry_in(word: int) -> bool:
    return word & 0xFF0 == arm.ROR << 5


def _multiply(plain: Instruction, form: ArmForm) -> Instruction:
    word = form.word
    high, low = arm.rn(word), arm.rd(word)
    is_long = word & arm.LONG_RESULT
    reads = [arm.rm(word), arm.rs(word)]
    if word & arm.ACCUMULATE:
        reads += [high, low] if is_long else [low]
    writes = _named(high, low) if is_long else _named(high)
    sets_flags = bool(word & arm.SETS_FLAGS)
    return replace(plain, reads=_named(*reads), writes=writes - {"pc"}, operation="multiply", sets_flags=sets_flags)


def _transfer(plain: Instruction, form: ArmForm, size: int, offset: int | None, is_signed: bool = False) -> Instruction:
    """Describe a load or a store of one register. `offset` is None if an index register takes its place."""
    word = form.word
    has_index = offset is None
    step = (offset or 0) if word & arm.UP else -(offset or 0)
    base, data = arm.rn(word), arm.rd(word)
    is_store = not word & arm.LOAD
    address = _named(base, arm.rm(word)) if has_index else _named(base)
    writes = _named(base) - {"pc"} if arm.writes_back(word) else _named()
    displacement = step if word & arm.PRE_INDEX else 0
    if base == PC:
        displacement += form.pc
    access = Access(size, is_store, is_signed, False, address - {"pc"}, (REGISTER_NAMES[data],), displacement)
    if writes and not has_index:
        plain = replace(plain, adds=step)
    if is_store:
        return replace(plain, access=access, reads=address | _named(data), writes=writes)
    return replace(plain, access=access, reads=address, writes=writes | _named(data))


def _single(plain: Instruction, form: ArmForm) -> Instruction:
    word = form.word
    has_index = bool(word & arm.REGISTER_OFFSET)
    instruction = _transfer(plain, form, 1 if word & arm.BYTE else 4, None if has_index else word & 0xFFF)
    return replace(instruction, uses_flags=has_index and _rotates_carry_in(word))


def _halfword(plain: Instruction, form: ArmForm) -> Instruction:
    word = form.word
    size = 2 if word & arm.HALFWORD else 1
    offset = word >> 4 & 0xF0 | word & 0xF if word & arm.HALFWORD_IMMEDIATE else None
    return _transfer(plain, form, size, offset, bool(word & arm.SIGNED))


def _swap(plain: Instruction, form: ArmForm) -> Instruction:
    word = form.word
    address = _named(arm.rn(word))
    access = Access(1 if word & arm.BYTE else 4, False, False, False, address - {"pc"}, (REGISTER_NAMES[arm.rd(word)],))
    return replace(plain, access=access, reads=address | _named(arm.rm(word)), writes=_named(arm.rd(word)))


def _block_transfer(plain: Instruction, form: ArmForm) -> Instruction:
    word = form.word
    base = _named(arm.rn(word))
    data = tuple(REGISTER_NAMES[number] for number in arm.register_list(word))
    is_store = not word & arm.LOAD
    step = 4 * len(data) if word & arm.UP else -4 * len(data)
    skips_a_word = bool(word & arm.PRE_INDEX) == bool(word & arm.UP)
    lowest = min(step, 0) + (4 if skips_a_word else 0)
    access = Access(4, is_store, address_registers=base - {"pc"}, data_registers=data, displacement=lowest)
    writes = base - {"pc"} if word & arm.WRITE_BACK else _named()
    if writes:
        plain = replace(plain, adds=step)
    if is_store:
        return replace(plain, access=access, reads=base.union(data), writes=writes)
    return replace(plain, access=access, reads=base, writes=writes.union(data))


def _read_status(plain: Instruction, form: ArmForm) -> Instruction:
    return replace(plain, writes=_named(arm.rd(form.word)) - {"pc"}, uses_flags=True)


def _write_status(plain: Instruction, form: ArmForm) -> Instruction:
    """Describe msr. A change of mode brings other registers into view, which counts as writing them."""
    word = form.word
    reads = _named() if word & arm.IMMEDIATE else _named(arm.rm(word))
    may_change_mode = word & arm.CONTROL_FIELD and not word & arm.SAVED_STATUS
    return replace(plain, reads=reads, writes=_named(*range(8, PC)) if may_change_mode else _named())


_DESCRIBERS: dict[Class, Callable[[Instruction, ArmForm], Instruction]] = {
    Class.EXCHANGE: _exchange,
    Class.MULTIPLY: _multiply,
    Class.MULTIPLY_LONG: _multiply,
    Class.SWAP: _swap,
    Class.HALFWORD: _halfword,
    Class.READ_STATUS: _read_status,
    Class.WRITE_STATUS: _write_status,
    Class.DATA: _data_processing,
    Class.SINGLE: _single,
    Class.BLOCK: _block_transfer,
    Class.BRANCH: _branch,
    Class.BIOS: lambda plain, form: replace(plain, reads=_bios_reads(form), writes=_BIOS_WRITES),
    Class.UNDEFINED: lambda plain, form: plain,
}
