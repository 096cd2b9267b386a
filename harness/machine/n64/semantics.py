"""The meanings of the VR4300's instructions, for the solver."""

from __future__ import annotations

from typing import ClassVar

from ...platforms.instruction import Instruction
from ...symbolic import shift_right, signed
from ..lift.meaning import State
from ..mips import integer_meanings
from ..mips.decode import MipsInstruction
from ..mips.semantics import AnyDefinition, MipsSemantics
from ..mips.state import GPR_NAMES
from . import float_meanings, integer
from .cells import CELLS, WITHOUT_JUNK, VrCellCpu
from .forms import needs_all_registers
from .machine import N64


def _shift_right_signed(cpu: VrCellCpu, op: MipsInstruction) -> None:
    """Do as the machine's definition does, which would pin the count."""
    count = op.sa if op.name == "sra" else cpu.double(op.rs) & 31
    cpu.set_double(op.rd, signed(shift_right(cpu.double(op.rt), count), 32))


class N64Semantics(MipsSemantics[N64]):
    """The N64's cells are listed in `cells`."""

    DEFINITIONS: ClassVar = {
        **integer.DEFINITIONS,
        **integer_meanings.DEFINITIONS,
        **float_meanings.DEFINITIONS,
        **dict.fromkeys(("sra", "srav"), _shift_right_signed),
    }
    cells = CELLS

    def read(self, name: str) -> int:
        cell = CELLS[name]
        offset, size = self.machine.LAYOUT[cell.register]
        whole = (self.machine.cpu.doubles if size == 8 else self.machine.words)[offset // size]
        return whole >> cell.shift & (1 << cell.bits) - 1

    def junk_bits(self, name: str) -> int:
        if name in WITHOUT_JUNK:
            return 0
        return super().junk_bits(name)

    def passed_bits(self, name: str) -> int:
        if name in GPR_NAMES:
            return 32
        return super().passed_bits(name)

    def cell_cpu(self, state: State) -> VrCellCpu:
        return VrCellCpu(state, self.machine.cpu)

    def definition(self, op: MipsInstruction, instruction: Instruction) -> AnyDefinition | None:
        if needs_all_registers(op) and not self.machine.cpu.has_all_registers:
            return None
        return super().definition(op, instruction)
