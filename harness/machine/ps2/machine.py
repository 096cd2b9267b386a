"""The PS2 as a Machine: its bus, and what the harness may ask about its instructions."""

from __future__ import annotations

import unicorn
from unicorn import mips_const

from ...numbers import s32
from ...platforms.base import Platform
from ...support.errors import Halt
from ...support.junk import Junk
from ..base import TAKEN, Flow, Setup
from ..engine import open_cpu
from ..shadow import ShadowMachine
from . import host, state, vu0
from .decode import OPCODES, Instruction, decode
from .translate import BRANCHES, JUMPS, EeTranslator, fixed_direction, target_of

_FPU = 1 << 29 | 1 << 26
"""The bits of the host's status register that turn its FPU on, with 32 registers of 64 bits."""


class Ps2(ShadowMachine):
    CALL_SIZE = 8
    HOST = host.HOST
    HOST_NOP = 0
    HOST_PC = mips_const.UC_MIPS_REG_PC
    LAYOUT = state.LAYOUT
    REGISTERS = tuple(LAYOUT)

    def __init__(self, platform: Platform, setup: Setup) -> None:
        mode = unicorn.UC_MODE_MIPS64 | unicorn.UC_MODE_LITTLE_ENDIAN
        engine = open_cpu(unicorn.UC_ARCH_MIPS, mode, mips_const.UC_CPU_MIPS64_MIPS64R2_GENERIC)
        engine.reg_write(mips_const.UC_MIPS_REG_CP0_STATUS, engine.reg_read(mips_const.UC_MIPS_REG_CP0_STATUS) | _FPU)
        self.stubs: dict[str, int] = {}
        """The addresses of the prelude's routines."""
        super().__init__(platform, setup, engine)
        self.cpu = state.Cpu(self)

    def _initial_registers(self, junk: Junk) -> None:
        self.words[state.VF // 4 + 3] = vu0.ONE
        for name, (offset, size) in self.LAYOUT.items():
            value = junk.named(name, size)
            self.state[offset : offset + size] = value.to_bytes(size, "little")
            if name in state.GPR_NAMES:  # as compiled code leaves them, so that saving a word is enough
                self.set(name, s32(value))
        self.words[state.STATUS // 4] |= state.INTERRUPTS_ENABLED

    def translator(self, origin: int) -> EeTranslator:
        return EeTranslator(self, origin)

    def branch(self, source: int, target: int) -> int:
        return OPCODES["j"] | target >> 2 & 0x3FFFFFF

    def _check(self, address: int, verb: str) -> None:
        if self.platform.region(self.platform.fold(address)):
            return
        if address < 0x10000:
            raise Halt(f"{verb} {address:#010x}, through a null pointer")
        if 0x1000_0000 <= address & 0x5FFF_FFFF < 0x2000_0000:
            raise Halt(f"{verb} the hardware register at {address:#010x}, which is not modelled")
        raise Halt(f"{verb} {address:#010x}, where the game has no memory")

    def _load(self, address: int, size: int) -> int:
        self._check(address, "reads")
        return int.from_bytes(self.memory.read(address, size), "little")

    def _store(self, address: int, size: int, value: int) -> None:
        self._check(address, "writes to")
        self.memory.write(address, value.to_bytes(size, "little"))

    def _decode(self, address: int) -> Instruction:
        return decode(int.from_bytes(self.memory.read(address, 4), "little"))

    def flow(self, address: int) -> Flow:
        op = self._decode(address)
        target = target_of(op, address)
        if op.name in JUMPS:
            return Flow(address + 4 if op.name in ("jal", "jalr") else None, target)
        if op.name not in BRANCHES:
            return Flow(address + 4 if op.name else None, None, op.name in ("movz", "movn"))
        fixed = fixed_direction(op)
        leaves = fixed == TAKEN and not BRANCHES[op.name][1]
        return Flow(None if leaves else address + 4, target if leaves or fixed != 0 else None, fixed is None)

    def disassemble(self, address: int) -> tuple[str, int]:
        import rabbitizer

        op = self._decode(address)
        target = target_of(op, address)
        instruction = rabbitizer.Instruction(op.word, address, rabbitizer.InstrCategory.R5900)
        text = " ".join(instruction.disassemble(None if target is None else hex(target)).split())
        if op.name in ("sqrt.s", "c.lt.s", "c.le.s"):  # rabbitizer knows other CPUs' forms of these
            text = f"{op.name} f{op.fd if op.name == 'sqrt.s' else op.fs}, f{op.ft}"
        elif text.startswith(".word"):
            text = f"{op.name or '.word'} {op.word:#010x}"
        return text.replace("$", ""), 4

    def range_check(self, address: int) -> tuple[int, int] | None:
        op = self._decode(address)
        value, mask = self.cpu.word(op.rs), op.immediate & 0xFFFF
        if op.name == "andi" and not mask & mask + 1:
            return value & mask, mask + 1
        return (value, op.immediate) if op.name == "sltiu" else None
