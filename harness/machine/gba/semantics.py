"""The meanings of the ARM7TDMI's instructions, for the solver.

They are SLEIGH's for ARMv4T. The machine's own decoder stands in front, and leaves to the machine what the ARM7TDMI
does in its own way.
"""

from __future__ import annotations

from dataclasses import replace

from ...platforms.instruction import Instruction
from ...symbolic import Number, choose
from ..arm.conditions import CONDITIONS
from ..arm.flags import FLAG_CELLS, FLAGS, carry_if_used, condition_test, dialect32
from ..arm.jumps import THUMB
from ..lift.by_sleigh import SleighSemantics
from ..lift.meaning import Cell, Effect, LeftToMachine, Meaning, State, refusing
from ..lift.sleigh import language
from . import bios_meanings
from . import encoding as arm
from .core import GbaCore
from .describe import REGISTER_NAMES
from .devices import IO, is_plain_register
from .encoding import PC, Class
from .thumb import ArmForm

_LANGUAGE = "ARM:LE:32:v4t"
_REGISTERS = REGISTER_NAMES[:PC]
_LINK_FROM_PC = arm.data(arm.MOV, arm.LR, 0, PC)
_ARITHMETIC = (Class.DATA, Class.MULTIPLY, Class.MULTIPLY_LONG)


class GbaSemantics(SleighSemantics[GbaCore]):
    """The GBA's cells are its registers and its flags."""

    cells = {name: Cell(name, 0, 32) for name in _REGISTERS} | FLAG_CELLS
    needs_alignment = True

    def __init__(self, machine: GbaCore) -> None:
        super().__init__(machine)
        self._dialects = [dialect32(language(_LANGUAGE, TMode=mode), _REGISTERS, bool(mode)) for mode in (0, THUMB)]

    def read(self, name: str) -> int:
        if name in FLAG_CELLS:
            return self.machine.status.flags() >> FLAG_CELLS[name].shift & 1
        return self.machine.get(name)

    def is_plain(self, address: int, size: int, is_store: bool) -> bool:
        region = self.machine.platform.region(address, size)
        if region is None:
            return False
        if region.is_latch:
            return True
        if self.is_register(address):
            return all(is_plain_register(each - IO, is_store) for each in range(address, address + size))
        # Video memory has no stores of one byte.
        return not is_store or region.direct == "rw" or (size > 1 and not region.is_rom)

    def cells_read(self, instruction: Instruction) -> list[str]:
        return [*super().cells_read(instruction), *carry_if_used(instruction)]

    def lift(self, pointer: int) -> Meaning:
        form = self.machine.arm_form(pointer)
        instruction = self.machine.instruction(pointer)
        number = arm.condition(form.word)
        condition = condition_test(CONDITIONS[number] if number < arm.ALWAYS else "")
        return replace(self._without_condition(form, instruction), condition=condition)

    def _without_condition(self, form: ArmForm, instruction: Instruction) -> Meaning:
        kind = arm.classify(form.word)
        if kind is Class.BRANCH:
            return Meaning(instruction, _branch(form, instruction))
        if kind is Class.EXCHANGE:
            return Meaning(instruction, _exchange(form))
        if form.word == _LINK_FROM_PC:  # The first half of a Thumb bl, on its own, is decoded as this too.
            return Meaning(instruction, lambda state: state.set("lr", form.pc & 0xFFFF_FFFF))
        if kind is Class.BIOS:
            return Meaning(instruction, bios_meanings.effect(form.word >> 16 & 255))
        if problem := self._oddity(form, instruction):
            return refusing(instruction, problem)
        mode = instruction.pointer & THUMB
        dialect = self._dialects[mode]
        data = self.machine.memory.read(instruction.pointer - mode, form.size)
        meaning = self.compiled(dialect, instruction, dialect.language.translate(data, instruction.pointer - mode))
        if not instruction.jump:
            return meaning
        return replace(meaning, effect=_staying(meaning.effect, mode))

    def _oddity(self, form: ArmForm, instruction: Instruction) -> LeftToMachine | None:
        """Say what is wrong with SLEIGH's idea of an instruction, if anything is."""
        word = form.word
        kind = arm.classify(word)
        if kind is Class.READ_STATUS:
            return LeftToMachine("a read of the status", reads=FLAGS, is_flaw=bool(word & arm.SAVED_STATUS))
        restores_status = kind is Class.DATA and word & arm.SETS_FLAGS and arm.rd(word) == PC
        if kind is Class.WRITE_STATUS or restores_status or (kind is Class.BLOCK and word & arm.USER_BANK):
            return LeftToMachine("a change of the status", is_flaw=True)
        if kind is Class.UNDEFINED:
            return LeftToMachine("undefined")
        if _reads_pc_late(word, kind):
            flags = FLAGS if kind in _ARITHMETIC else ()
            reads = [*self.cells_read(instruction), *flags]
            return LeftToMachine("a late read of the pc", reads, [*self.cells_written(instruction), *flags])
        if _has_odd_base(word, kind, is_thumb=form.size == 2):
            return LeftToMachine("a transfer of its own base or of no register")
        return None


def _reads_pc_late(word: int, kind: Class) -> bool:
    if kind is Class.DATA:
        return arm.shifts_by_register(word) and PC in (arm.rn(word), arm.rm(word), arm.rs(word))
    if kind in (Class.SINGLE, Class.HALFWORD):
        return arm.rd(word) == PC and not word & arm.LOAD
    if kind is Class.BLOCK:
        return PC in arm.register_list(word) and not word & arm.LOAD
    return kind in (Class.SWAP, Class.MULTIPLY, Class.MULTIPLY_LONG) and PC in (
        arm.rn(word),
        arm.rd(word),
        arm.rs(word),
        arm.rm(word),
    )


def _has_odd_base(word: int, kind: Class, is_thumb: bool) -> bool:
    if kind is Class.BLOCK:
        writes_back = word & arm.WRITE_BACK and not (is_thumb and word & arm.LOAD)  # Such a load keeps what it loads.
        return not word & 0xFFFF or bool(writes_back and arm.rn(word) in arm.register_list(word))
    return kind in (Class.SINGLE, Class.HALFWORD) and arm.writes_back(word) and arm.rn(word) in (arm.rd(word), PC)


def _branch(form: ArmForm, instruction: Instruction) -> Effect:
    target, links = form.target, form.word & arm.LINK

    def effect(state: State) -> Number:
        to: Number | None = target
        if to is None:  # This is the second half of a Thumb bl, on its own.
            to = state.get("lr") + 2 * (form.word & 0x7FF) & 0xFFFF_FFFF | THUMB
        if links:
            state.set("lr", instruction.pointer + form.size)
        return to

    return effect


def _exchange(form: ArmForm) -> Effect:
    def effect(state: State) -> Number:
        if arm.rm(form.word) == PC:
            return form.pc & ~3
        target = state.get(_REGISTERS[arm.rm(form.word)])
        return choose(target & THUMB, target, target & ~3)

    return effect


def _staying(jump: Effect, mode: int) -> Effect:
    """Only bx changes the instruction set on this CPU."""

    def effect(state: State) -> Number | None:
        target = jump(state)
        assert target is not None
        return target | THUMB if mode else target & ~3

    return effect
