"""The meanings of ARM and Thumb instructions up to ARMv7, for the solver."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from unicorn import arm_const

from ...platforms.instruction import Instruction
from ..lift.by_sleigh import SleighSemantics
from ..lift.meaning import Cell, LeftToMachine, Meaning, State, no_effect, refusing
from ..lift.pcode import Dialect
from ..lift.sleigh import language
from . import corrections32, floats32
from .arm32 import Arm, it_block_length
from .conditions import CONDITIONS
from .family import ArmDecoded
from .flags import FLAG_CELLS, carry_if_used, condition_test, dialect32
from .floats32 import HALVES, INTEGER_REGISTERS, VFP_FLAG_CELLS
from .jumps import THUMB
from .trusted import TRUSTED32, UNTRUSTED

_LANGUAGE = "ARM:LE:32:v7"
"""Instructions are little-endian even where data is not, and the follower's memory sees to the order of data."""
_CHANGE_MODES = ("vmsr", "vmrs", "msr", "mrs")
"""These reach status bits that are no cells."""
_TESTS = ("cmp", "cmn", "tst")
_NO_EFFECT = ("nop", "pld", "pldw", "pli", "dmb", "dsb", "isb")
_CELLS = {
    **{name: Cell(name, 0, 32) for name in INTEGER_REGISTERS},
    **{name: Cell(f"d{number // 2}", 32 * (number % 2), 32) for number, name in enumerate(HALVES)},
    **FLAG_CELLS,
    **VFP_FLAG_CELLS,
}


def _dialect(is_thumb: bool) -> Dialect:
    sleigh = language(_LANGUAGE, TMode=int(is_thumb))
    dialect = dialect32(sleigh, INTEGER_REGISTERS, is_thumb)
    halves = {}
    for number, cell in enumerate(HALVES):
        whole = sleigh.register(f"d{number // 2}")
        halves[cell] = whole._replace(offset=whole.offset + 4 * (number % 2), size=4)
    return replace(dialect, cells={**dialect.cells, **halves})


class ArmSemantics(SleighSemantics[Arm]):
    """The cells are the registers, the flags, each half of a float register, and the float unit's flags."""

    cells = _CELLS

    def __init__(self, machine: Arm) -> None:
        super().__init__(machine)
        self._dialects = [_dialect(is_thumb) for is_thumb in (False, True)]
        self._in_it_blocks: dict[int, tuple[bytes, str]] = {}  # by code pointer: the bytes there, and their condition

    def read(self, name: str) -> int:
        if name in VFP_FLAG_CELLS:
            return self.machine.engine.get(arm_const.UC_ARM_REG_FPSCR) >> VFP_FLAG_CELLS[name].shift & 1
        return super().read(name)

    def forget(self) -> None:
        self._in_it_blocks.clear()

    def cells_read(self, instruction: Instruction) -> list[str]:
        return [*super().cells_read(instruction), *carry_if_used(instruction)]

    def lift(self, pointer: int) -> Meaning:
        decoded = self.machine.decode(pointer)
        if pointer & THUMB and it_block_length(decoded.data):
            self._study_it_block(decoded)
            return Meaning(decoded.instruction, no_effect, condition_test(decoded.condition))
        data, condition = self._in_it_blocks.get(pointer, (b"", ""))
        is_in_it_block = data == decoded.data
        meaning = self._meaning(decoded, is_in_it_block)
        test = condition_test(condition if is_in_it_block else decoded.condition) or meaning.condition
        return replace(meaning, condition=test, unseen_if_skipped=is_in_it_block)

    def _study_it_block(self, it: ArmDecoded) -> None:
        """Note the condition of each instruction in an IT block. SLEIGH is given each of them alone."""
        first, mask = it.data[0] >> 4, it.data[0] & 15
        member = it
        for index in range(it_block_length(it.data)):
            member = self.machine.decode(member.next_pointer)
            number = first & ~1 | mask >> 4 - index & 1 if index else first
            condition = CONDITIONS[number] if number < len(CONDITIONS) else ""
            self._in_it_blocks[member.instruction.pointer] = member.data, condition

    def _meaning(self, decoded: ArmDecoded, is_in_it_block: bool) -> Meaning:
        instruction, name, word = decoded.instruction, decoded.name, _word(decoded)
        if effect := floats32.effect(word) if name.startswith("v") else None:
            return Meaning(instruction, effect)
        if name in _NO_EFFECT:
            return Meaning(instruction, no_effect)
        if name in ("bl", "blx") and instruction.target is not None:
            return Meaning(instruction, partial(_call, decoded))
        if name in _CHANGE_MODES or decoded.is_refused:
            problem = LeftToMachine("the business of the system", is_flaw=not decoded.is_refused)
            return refusing(instruction, problem)
        if name not in TRUSTED32:
            # The VFP sets half of a float register, so the other half is an input too.
            kept = self.cells_written(instruction) if floats32.is_of_vfp(word) else []
            return refusing(instruction, LeftToMachine(UNTRUSTED, [*self.cells_read(instruction), *kept]))
        return self._by_sleigh(decoded, is_in_it_block)

    def _by_sleigh(self, decoded: ArmDecoded, is_in_it_block: bool) -> Meaning:
        instruction, name, word = decoded.instruction, decoded.name, _word(decoded)
        mode = instruction.pointer & THUMB
        is_long_thumb = bool(mode) and instruction.size == 4
        dialect = self._dialects[mode]
        operations = None
        if not corrections32.is_malformed(name, word, is_long_thumb):
            operations = dialect.language.translate(decoded.data, instruction.pointer - mode)
        if operations and corrections32.moves_its_changed_base(dialect, instruction, operations):
            return self.refused(dialect, instruction, operations, "a transfer of its own base")
        if operations and is_in_it_block and not is_long_thumb and name not in _TESTS:
            # The short instructions set the flags only outside an IT block.
            flags = [dialect.cells[flag] for flag in FLAG_CELLS]
            operations = [each for each in operations if each.output not in flags]
        meaning = self.compiled(dialect, instruction, operations)
        if is_long_thumb:
            return replace(meaning, effect=corrections32.with_right_carry(name, word, meaning.effect))
        return meaning


def _call(decoded: ArmDecoded, state: State) -> int | None:
    state.set("lr", decoded.next_pointer)
    return decoded.instruction.target


def _word(decoded: ArmDecoded) -> int:
    """Return an instruction as ARM's manual writes it, with the first halfword of Thumb code on top."""
    data = decoded.data
    if decoded.instruction.pointer & THUMB:
        data = data[2:] + data[:2]
    return int.from_bytes(data, "little")
