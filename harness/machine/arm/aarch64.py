"""64-bit ARM user code, ARMv8.0 as on the Switch."""

from __future__ import annotations

import re
from collections.abc import Sequence

import capstone
import unicorn
from unicorn import arm64_const

from ...platforms.base import Platform
from ...platforms.convention import numbered
from ...support.junk import Junk
from ..base import Setup
from ..engine import open_cpu
from .direct import DirectMachine
from .instruction import CONDITIONS, Instruction

_TESTS = ("cbz", "cbnz", "tbz", "tbnz")
_SYSTEM = re.compile(r"svc|hvc|smc|brk|hlt|udf|dcps\d|drps|eret\w*|wf[ie]t?|yield|sysl?|at|dc|ic|tlbi|msr|mrs")
_USER_REGISTERS = {"nzcv", "fpcr", "fpsr", "tpidr_el0", "tpidrro_el0"}


class Aarch64(DirectMachine):
    REGISTERS = (*numbered("x", 0, 29), "lr", "sp", "flags", *numbered("d", 0, 31))
    NUMBERS = {"flags": arm64_const.UC_ARM64_REG_NZCV} | {
        name: getattr(arm64_const, f"UC_ARM64_REG_{name.upper()}")
        for name in (*REGISTERS, "x30", "pc")
        if name != "flags"
    }

    def __init__(self, platform: Platform, setup: Setup) -> None:
        cpu = open_cpu(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM, arm64_const.UC_CPU_ARM64_A57, 0x1000)
        self._capstone = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
        super().__init__(platform, setup, cpu)

    def _initial_registers(self, junk: Junk) -> None:
        for name in self.REGISTERS:
            if name[0] == "d":  # with the rest of its vector
                self.engine.uc.reg_write(arm64_const.UC_ARM64_REG_Q0 + int(name[1:]), junk.named(name, 16))
            else:
                self.set(name, junk.named(name, 8) & (0xF000_0000 if name == "flags" else -1))

    def _with_state(self, address: int) -> int:
        return address

    def _operand(self, name: str) -> tuple[int, int] | None:
        if not re.fullmatch(r"[wx](\d+|zr)", name):
            return None
        bits = 32 if name[0] == "w" else 64
        return 0 if name[1] == "z" else self.get(f"x{name[1:]}") % (1 << bits), bits

    def _decode(self, address: int) -> Sequence[Instruction]:
        data = self.memory.read(address, 4)
        for _, _, mnemonic, operands in self._capstone.disasm_lite(data, address, 1):
            return [_classified(Instruction(address, data, mnemonic, operands.split(", ") if operands else []))]
        return [Instruction(address, data, ".word", [hex(int.from_bytes(data, "little"))], refused=True)]

    def _is_computed(self, run: Sequence[Instruction]) -> bool:
        in_plt = run[-1].text == "br x17" and len(run) > 1 and run[-2].text.startswith("add x16, x16")
        return run[-1].name != "ret" and not in_plt


def _classified(each: Instruction) -> Instruction:
    name, _, suffix = each.mnemonic.partition(".")
    condition = suffix or "".join(each.operands[-1:])
    each.name, each.condition = name, condition if condition in CONDITIONS else ""
    each.tests, each.calls = name in _TESTS, name in ("bl", "blr")
    each.jumps = each.tests or each.calls or name in ("b", "br", "ret")
    if each.tests or name in ("b", "bl"):
        each.target = int(each.operands[-1].lstrip("#"), 0) % (1 << 64)
    each.refused = bool(_SYSTEM.fullmatch(name)) and _USER_REGISTERS.isdisjoint(each.operands)
    return each
