"""Describes the PS1's instructions in the terms that all CPUs share."""

from __future__ import annotations

from dataclasses import replace
from typing import ClassVar

from ...numbers.gte import commands
from ...platforms.instruction import Access, Instruction
from ...platforms.ps1_bios import CALLS
from ..mips.decode import MipsInstruction
from ..mips.describe import Describer, by_name
from . import bios
from .decode import GTE_COMMANDS, LATER_CPUS

_ARGUMENTS = ("a0", "a1", "a2", "a3")
_GTE_NAMES = """
    vxy0 vz0 vxy1 vz1 vxy2 vz2 rgbc otz ir0 ir1 ir2 ir3 sxy0 sxy1 sxy2 sxyp
    sz0 sz1 sz2 sz3 rgb0 rgb1 rgb2 res1 mac0 mac1 mac2 mac3 irgb orgb lzcs lzcr
    rt11rt12 rt13rt21 rt22rt23 rt31rt32 rt33 trx try trz l11l12 l13l21 l22l23 l31l32 l33 rbk gbk bbk
    lr1lr2 lr3lg1 lg2lg3 lb1lb2 lb3 rfc gfc bfc ofx ofy h dqa dqb zsf3 zsf4 flag
"""
_DATA_NAMES, _CONTROL_NAMES = _GTE_NAMES.split()[:32], _GTE_NAMES.split()[32:]


class R3000Describer(Describer):
    """The GTE's registers are memory, so no instruction is said to read or write one."""

    OPERANDS: ClassVar = {
        **Describer.OPERANDS,
        **by_name({"rt =": "mfc2 cfc2 mfc0", "= rt": "mtc2 ctc2 mtc0", "= rs": "lwc2 swc2"}),
    }
    ACCESS_SIZES: ClassVar = {**Describer.ACCESS_SIZES, "lwc2": 4, "swc2": 4}

    def describe(self, op: MipsInstruction, address: int) -> Instruction:
        instruction = super().describe(op, address)
        if op.name in GTE_COMMANDS or op.name in ("mtc2", "ctc2", "lwc2"):
            return replace(instruction, lasting="writes")
        if op.name in ("mfc2", "cfc2", "swc2"):
            return replace(instruction, lasting="reads")
        if address not in CALLS:
            return instruction
        name = CALLS[address]
        reads = _ARGUMENTS[: bios.argument_count(name)] if name in bios.FUNCTIONS else ()
        writes = () if name == "srand" else ("v0",)
        return replace(
            instruction, disassemble=lambda: name, reads=frozenset(reads), writes=frozenset(writes), lasting="writes"
        )

    def access(self, op: MipsInstruction) -> Access | None:
        access = super().access(op)
        if access and op.name in ("lwc2", "swc2"):
            return replace(access, is_float=False, data_registers=())
        return access

    def disassemble(self, op: MipsInstruction, address: int) -> str:
        if op.name in GTE_COMMANDS:
            options = ", ".join(f"{name}={value}" for name, value in commands.options(op.word).items())
            return f"{op.name} {options}".strip()
        if op.name in ("lwc2", "swc2"):
            return f"{op.name} {_DATA_NAMES[op.rt]}, {op.immediate:#x}({self.register(op, 'rs')})"
        if op.name in ("mfc2", "mtc2", "cfc2", "ctc2"):
            names = _DATA_NAMES if op.name.startswith("m") else _CONTROL_NAMES
            return f"{op.name} {self.register(op, 'rt')}, {names[op.rd]}"
        return super().disassemble(LATER_CPUS.decode(op.word), address)
