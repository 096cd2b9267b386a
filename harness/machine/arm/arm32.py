"""32-bit ARM user code, up to ARMv7: ARM and Thumb, with floats passed in the integer registers."""

from __future__ import annotations

import re
from collections.abc import Sequence

import capstone
import unicorn
from unicorn import arm_const

from ...platforms.base import Platform
from ...platforms.convention import numbered
from ...support.junk import Junk
from ..base import Setup
from ..engine import open_cpu
from .direct import DirectMachine
from .instruction import CONDITIONS, Instruction

_CORE = (*numbered("r", 0, 12), "sp", "lr")
_ALIASES = {"sb": "r9", "sl": "r10", "fp": "r11", "ip": "r12"}
_USER_MODE, _THUMB, _VFP_ENABLED = 0x10, 0x20, 1 << 30
_BRANCHES = ("b", "bl", "blx", "bx", "cbz", "cbnz", "tbb", "tbh")
_ONLY_READ_FIRST = ("str", "stm", "cmp", "cmn", "tst", "teq", "pl", "v")
_LINKERS = re.compile(r"ldr pc, \[ip, #\w+\]!|ldr pc, \[pc(, #-?\w+)?\]|add ip, (ip, pc|pc, ip)|bx pc")
"""The marks of a PLT entry or a veneer, whose target is fixed."""
_SYSTEM = re.compile(
    r"(svc|bkpt|udf|trap|hvc|smc|hlt|wf[ie]|yield|setend|cps|rfe|srs|eret|bxj|mcr|mrc|mrrc|cdp|ldc|stc)"
)


class Arm(DirectMachine):
    REGISTERS = (*_CORE, "flags", *numbered("d", 0, 31))
    NUMBERS = {"flags": arm_const.UC_ARM_REG_APSR_NZCV} | {
        name: getattr(arm_const, f"UC_ARM_REG_{name.upper()}") for name in (*REGISTERS, "pc") if name != "flags"
    }

    def __init__(self, platform: Platform, setup: Setup) -> None:
        cpu = open_cpu(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_ARM, arm_const.UC_CPU_ARM_CORTEX_A15, 0x1000)
        cpu.reg_write(arm_const.UC_ARM_REG_C1_C0_2, 0xF << 20)  # let user code at the VFP
        cpu.reg_write(arm_const.UC_ARM_REG_FPEXC, _VFP_ENABLED)
        cpu.reg_write(arm_const.UC_ARM_REG_CPSR, _USER_MODE)
        self._capstones = [
            capstone.Cs(capstone.CS_ARCH_ARM, mode) for mode in (capstone.CS_MODE_ARM, capstone.CS_MODE_THUMB)
        ]
        super().__init__(platform, setup, cpu)

    def _initial_registers(self, junk: Junk) -> None:
        for name in self.REGISTERS:
            self.set(name, junk.named(name, 8 if name[0] == "d" else 4))

    def _with_state(self, address: int) -> int:
        return address | bool(self.engine.get(arm_const.UC_ARM_REG_CPSR) & _THUMB)

    def _operand(self, name: str) -> tuple[int, int] | None:
        name = _ALIASES.get(name, name)
        return (self.get(name), 32) if name in _CORE else None

    def _decode(self, address: int) -> Sequence[Instruction]:
        start, thumb = address & ~1, address & 1
        data = self.memory.read(start, next((n for n in (18, 4) if self.platform.region(start, n)), 2))
        is_it = thumb and data[1] == 0xBF and data[0] & 15
        count = 6 - (data[0] & -data[0]).bit_length() if is_it else 1
        decoded = []
        for at, size, mnemonic, operands in self._capstones[thumb].disasm_lite(data, start, count):
            each = Instruction(
                at | thumb, data[at - start :][:size], mnemonic, operands.split(", ") if operands else []
            )
            decoded.append(_classified(each, in_it_block=at > start))
        word = data[: 2 if thumb else 4]
        return decoded or [Instruction(address, word, ".word", [hex(int.from_bytes(word, "little"))], refused=True)]

    def _is_computed(self, run: Sequence[Instruction]) -> bool:
        last = run[-1]
        if _pops(last) or any(_LINKERS.fullmatch(each.text) for each in run[-3:]):
            return False
        if last.name not in ("bx", "mov"):
            return True
        source = last.operands[-1]
        for each in reversed(run[:-1]):
            if _pops(each) and source in (operand.strip("{}") for operand in each.operands):
                return False
            if each.operands[:1] == [source] and not each.name.startswith(_ONLY_READ_FIRST):
                return True  # as in libgcc's helpers for a switch, which add to lr
        return source != "lr"


def _pops(each: Instruction) -> bool:
    loads = each.name.startswith("ld") and any(re.match(r"\[?(sp|fp)\b", operand) for operand in each.operands[:2])
    return loads or each.name == "pop"


def _classified(each: Instruction, in_it_block: bool) -> Instruction:
    thumb, name, operands = each.address & 1, each.mnemonic.partition(".")[0], each.operands
    suffixed = in_it_block or (name[:-2] == "b" if thumb else each.data[3] >> 4 < 14)
    condition = name[-2:] if suffixed and name[-2:] in CONDITIONS else ""
    each.name = name = name.removesuffix(condition)
    writes_pc = operands[:1] == ["pc"] and not name.startswith(_ONLY_READ_FIRST)
    loads_pc = name.startswith(("pop", "ldm")) and "pc}" in operands[-1]
    each.jumps, each.calls = name in _BRANCHES or writes_pc or loads_pc, name in ("bl", "blx")
    each.tests = name in ("cbz", "cbnz")
    if re.fullmatch("it[te]*", name) and operands[0] in CONDITIONS:
        each.condition = operands[0]
    elif each.jumps or not in_it_block:  # the IT instruction stands for the rest of its block
        each.condition = condition
    if name in _BRANCHES and operands[-1].startswith("#"):
        each.target = int(operands[-1][1:], 0) & 0xFFFF_FFFF | thumb ^ (name == "blx")
    each.refused = bool(_SYSTEM.match(name))
    return each
