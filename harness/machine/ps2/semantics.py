"""The meanings of the Emotion Engine's instructions, for the solver."""

from __future__ import annotations

from dataclasses import replace
from typing import ClassVar

from ...platforms.instruction import Instruction
from ..lift.meaning import Meaning, State
from ..mips import integer_meanings
from ..mips.decode import MipsInstruction
from ..mips.semantics import AnyDefinition, MipsSemantics
from . import float_meanings, wide_meanings
from .cells import CELLS, OFFSETS, EeCellCpu
from .machine import Ps2
from .translate import EeTranslator


class Ps2Semantics(MipsSemantics[Ps2]):
    """The PS2's cells are listed in `cells`."""

    DEFINITIONS: ClassVar = {
        **EeTranslator.DEFINITIONS,
        **integer_meanings.DEFINITIONS,
        **float_meanings.DEFINITIONS,
        **wide_meanings.DEFINITIONS,
    }
    cells = CELLS

    def read(self, name: str) -> int:
        cell, offset = CELLS[name], OFFSETS[name]
        if cell.is_signed:
            return self.machine.cpu.doubles[offset // 8]
        return self.machine.words[offset // 4] >> cell.shift % 32 & (1 << cell.bits) - 1

    def lift(self, pointer: int) -> Meaning:
        meaning = super().lift(pointer)
        return replace(meaning, effect=self.machine.lasting.effect(meaning.instruction, meaning.effect))

    def cell_cpu(self, state: State) -> EeCellCpu:
        return EeCellCpu(state, self.machine.setup.floats)

    def definition(self, op: MipsInstruction, instruction: Instruction) -> AnyDefinition | None:
        if instruction.copies and instruction.is_wide:
            return wide_meanings.move
        return super().definition(op, instruction)
