"""Describes a VR4300 instruction in the terms that all CPUs share."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import ClassVar

from ...platforms.instruction import Instruction
from ..mips.decode import MipsInstruction
from ..mips.describe import Describer, by_name
from .forms import FORMS, SIZES, TRANSFER_SIZES

_OPERAND_ROWS = {
    "rt = status": "mfc0",
    "status = rt": "mtc0",
    "rt = fcr31 fpmode": "cfc1",
    "fcr31 fpmode = rt": "ctc1",
}


class VrDescriber(Describer):
    """Describes the VR4300's instructions. What arithmetic does with FCR31 is left out, like other CPUs' flags."""

    OPERANDS: ClassVar = {**Describer.OPERANDS, **by_name(_OPERAND_ROWS)}
    MOVES = (*Describer.MOVES, "mov.d", "dmfc1", "dmtc1")

    def __init__(self, registers: Collection[str], has_all_registers: bool) -> None:
        super().__init__(registers)
        self._has_all_registers = has_all_registers

    def describe(self, op: MipsInstruction, address: int) -> Instruction:
        instruction = super().describe(op, address)
        if op.name in FORMS:
            form = FORMS[op.name]
            takes_floats = form.source in "sd" and form.operation != "mov"
            return replace(instruction, operand_size=SIZES[form.source], takes_floats=takes_floats)
        if op.name not in TRANSFER_SIZES or instruction.access:
            return instruction
        if op.name == "mfc1" and op.fs % 2 and not self._has_all_registers:  # It takes the upper half of a double.
            return replace(instruction, operand_size=8, copies=False)
        # The other half may be set next, and the register is then no mere copy of either word.
        sets_a_half = op.name == "mtc1" and not self._has_all_registers
        return replace(instruction, operand_size=TRANSFER_SIZES[op.name], copies=instruction.copies and not sets_a_half)

    def operand_row(self, op: MipsInstruction) -> str:
        if op.name not in FORMS:
            return super().operand_row(op)
        form = FORMS[op.name]
        return f"{'fd' if form.target else ''} = {' '.join(('fs', 'ft')[: len(form.operands(op))])}"

    def register(self, op: MipsInstruction, operand: str) -> str:
        if operand in ("fs", "ft", "fd") and not self._has_all_registers:
            return f"f{getattr(op, operand) & ~1}"
        return super().register(op, operand)
