"""The PS2 as a machine: its registers, its bus, and what can be told of its instructions."""

from __future__ import annotations

import unicorn
from unicorn import mips_const

from ...numbers import s32
from ...platforms.base import Platform
from ...platforms.instruction import Instruction
from ...support.junk import Junk
from ..base import Setup, bad_access
from ..engine import open_cpu
from ..shadow.exits import Stubs
from ..shadow.machine import ShadowMachine
from . import host, state, vu0
from .decode import OPCODES, decode
from .describe import describe
from .translate import EeTranslator

_HOST_FPU = 1 << 29 | 1 << 26
"""The bits of the host's status register that turn its FPU on, with 32 registers of 64 bits."""
_NULL_REACH = 0x10000
"""An access below this address is taken to be through a null pointer."""
_GP_REACH = 0x8000
_GP_LOOK_BACK = 8 * 4
_HARDWARE_REGISTERS = range(0x1000_0000, 0x2000_0000)
_KERNEL_BITS = 0xA000_0000


class Ps2(ShadowMachine):
    """Runs the Emotion Engine's code, translated for a plain MIPS64 host."""

    CALL_SIZE = 8
    HOST = host.HOST
    HOST_NOP = 0
    HOST_PC = mips_const.UC_MIPS_REG_PC
    LAYOUT = state.LAYOUT
    REGISTERS = tuple(LAYOUT)

    def __init__(self, platform: Platform, setup: Setup) -> None:
        mode = unicorn.UC_MODE_MIPS64 | unicorn.UC_MODE_LITTLE_ENDIAN
        host_cpu = open_cpu(unicorn.UC_ARCH_MIPS, mode, mips_const.UC_CPU_MIPS64_MIPS64R2_GENERIC)
        status = mips_const.UC_MIPS_REG_CP0_STATUS
        host_cpu.reg_write(status, host_cpu.reg_read(status) | _HOST_FPU)
        super().__init__(platform, setup, host_cpu)
        self.cpu = state.Cpu(self)
        self._described: dict[tuple[int, int], Instruction] = {}

    def _fill_registers(self, junk: Junk) -> None:
        self.words[state.VF // 4 + 3] = vu0.ONE  # vf0 is always (0, 0, 0, 1).
        for name, (offset, size) in self.LAYOUT.items():
            value = junk.named(name, size)
            self.state[offset : offset + size] = value.to_bytes(size, "little")
            if name in state.GPR_NAMES:  # Compiled code leaves them sign-extended, so that saving a word is enough.
                self.set(name, s32(value))
        self.words[state.STATUS // 4] |= state.INTERRUPTS_ENABLED

    # Shadow code.

    def write_prelude(self, origin: int) -> tuple[list[int], Stubs]:
        return EeTranslator(self, origin).prelude()

    def write_block(self, origin: int, pointer: int) -> tuple[list[int], int]:
        return EeTranslator(self, origin).block(pointer)

    def host_branch(self, source: int, target: int) -> int:
        return OPCODES["j"] | target >> 2 & 0x3FFFFFF

    # The bus.

    def _check_access(self, address: int, size: int, verb: str) -> None:
        if address % size == 0 and self.platform.region(self.platform.fold(address)):
            return
        if self._is_through_unknown_gp(address):
            advice = "no value of gp is known: add `_gp = 0x...;` to a symbol file"
            cause = f"{verb} {address:#010x}, through gp, and {advice}"
        elif address % size:
            cause = f"makes a misaligned access at {address:#010x}, which raises an exception"
        elif address < _NULL_REACH:
            cause = f"{verb} {address:#010x}, through a null pointer"
        elif address & ~_KERNEL_BITS in _HARDWARE_REGISTERS:
            cause = f"{verb} the hardware register at {address:#010x}, which is not modelled"
        else:
            cause = f"{verb} {address:#010x}, where the game has no memory"
        raise bad_access(cause, address)

    def _is_through_unknown_gp(self, address: int) -> bool:
        if "gp" in self.setup.registers:
            return False
        if not -_GP_REACH <= s32(address - self.get("gp")) < _GP_REACH:
            return False
        # The address may have been worked out from gp a little earlier.
        earlier = range(self.site, self.site - _GP_LOOK_BACK, -4)
        return any(self.memory.in_image(site) and "gp" in self.instruction(site).reads for site in earlier)

    def _load(self, address: int, size: int) -> int:
        self._check_access(address, size, "reads")
        return self.memory.read_number(address, size)

    def _store(self, address: int, size: int, value: int) -> None:
        self._check_access(address, size, "writes to")
        self.memory.write(address, value.to_bytes(size, "little"))

    # Instructions.

    def instruction(self, pointer: int) -> Instruction:
        word = self.memory.read_number(pointer, 4)
        if (pointer, word) not in self._described:
            self._described[pointer, word] = describe(decode(word), pointer)
        return self._described[pointer, word]

    def range_check(self, pointer: int) -> tuple[int, int] | None:
        op = decode(self.memory.read_number(pointer, 4))
        value = self.cpu.word(op.rs)
        mask = op.immediate & 0xFFFF
        if op.name == "andi" and mask & mask + 1 == 0:
            return value & mask, mask + 1
        if op.name == "sltiu":
            return value, op.immediate
        return None
