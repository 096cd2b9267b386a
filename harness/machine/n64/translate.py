"""Translates the VR4300's instructions into shadow code: what it adds to the translation of any MIPS CPU."""

from __future__ import annotations

from typing import ClassVar

from ...numbers import signed
from ..mips.decode import MipsInstruction
from ..mips.translate import MipsTranslator, Operands
from . import fpu, guest, guest_floats, integer
from .decode import VR4300
from .forms import FORMS, SIZES, needs_all_registers
from .state import VrCpu

_NEEDS_ALL_REGISTERS = (
    "computes in an odd float register, as only code for 32 of them does: "
    "give the Game `convention=replace(O32, float_registers=32)`"
)


class VrTranslator(MipsTranslator):
    """Translates one block of VR4300 code."""

    INSTRUCTIONS = VR4300
    DEFINITIONS: ClassVar = integer.DEFINITIONS | fpu.DEFINITIONS
    EMITTERS = guest.EMITTERS
    NOT_MODELLED: ClassVar = {
        **MipsTranslator.NOT_MODELLED,
        **dict.fromkeys(("dmfc0", "dmtc0", "bc0", "eret"), "uses the system coprocessor"),
        **dict.fromkeys(("tlbr", "tlbwi", "tlbwr", "tlbp"), "uses the TLB's entries"),
        **dict.fromkeys(("ll", "lld", "sc", "scd"), "makes a linked access"),
        **dict.fromkeys(("lwc2", "ldc2", "swc2", "sdc2"), "uses coprocessor 2"),
    }
    cpu: VrCpu

    def routines(self) -> str:
        return guest_floats.routines()

    def compared(self, op: MipsInstruction) -> Operands | None:
        if not op.name.startswith("c.") or self._lacks_a_register(op):
            return super().compared(op)
        cpu, size = self.cpu, SIZES[FORMS[op.name].source]

        def rank(number: int) -> int:
            bits = signed(cpu.float_bits(number, size), 8 * size)
            return bits if bits >= 0 else -(1 << 8 * size - 1) - bits

        return lambda: (rank(op.fs), rank(op.ft))

    def _lacks_a_register(self, op: MipsInstruction) -> bool:
        return needs_all_registers(op) and not self.cpu.has_all_registers

    def translate(self, op: MipsInstruction) -> None:
        if self._lacks_a_register(op):
            self.refuse(_NEEDS_ALL_REGISTERS)
        else:
            super().translate(op)
