"""A machine with a MIPS CPU: its registers, its bus, and what can be told of its instructions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from typing import ClassVar

import unicorn
from unicorn import mips_const

from ...numbers import s32
from ...platforms.base import Platform
from ...platforms.instruction import Instruction
from ...platforms.mips_pic import addition_of_t9
from ...support.junk import Junk
from ..base import PreparedCall, Setup, bad_access
from ..engine import open_cpu
from ..shadow.exits import Stubs
from ..shadow.machine import ShadowMachine
from . import host
from .assembler import OPCODES
from .decode import MipsInstruction
from .describe import Describer
from .state import GPR_NAMES, Cpu
from .translate import MipsTranslator

_HOST_FPU = 1 << 29 | 1 << 26
"""The bits of the host's status register that turn its FPU on, with 32 registers of 64 bits."""
_NULL_REACH = 0x10000
"""An access below this address is taken to be through a null pointer."""
_PROLOGUE_SIZE = 0x60
_GP_REACH = 0x8000
_GP_LOOK_BACK = 8 * 4


class MipsMachine(ShadowMachine):
    """Runs MIPS code, translated for a plain MIPS64 host. A subclass sets LAYOUT, REGISTERS and the three classes."""

    CPU: ClassVar[type[Cpu]] = Cpu
    TRANSLATOR: ClassVar[type[MipsTranslator]]
    DESCRIBER: ClassVar[type[Describer]] = Describer

    CALL_SIZE = 8
    HOST = host.HOST
    HOST_NOP = 0
    HOST_PC = mips_const.UC_MIPS_REG_PC

    def __init__(self, platform: Platform, setup: Setup) -> None:
        mode = unicorn.UC_MODE_MIPS64 | unicorn.UC_MODE_LITTLE_ENDIAN
        host_cpu = open_cpu(unicorn.UC_ARCH_MIPS, mode, mips_const.UC_CPU_MIPS64_MIPS64R2_GENERIC)
        status = mips_const.UC_MIPS_REG_CP0_STATUS
        host_cpu.reg_write(status, host_cpu.reg_read(status) | _HOST_FPU)
        super().__init__(platform, setup, host_cpu)
        self.describer = self._make_describer()
        self.position_independent: set[int] = set()
        """The routines that have been called with their own address in t9, which is otherwise junk."""
        self._described: dict[tuple[int, int], Instruction] = {}

    @cached_property
    def cpu(self) -> Cpu:
        """The view that Python definitions take of this machine."""
        return self.CPU(self)

    def _make_describer(self) -> Describer:
        return self.DESCRIBER(self.REGISTERS)

    def _fill_registers(self, junk: Junk) -> None:
        for name, (offset, size) in self.LAYOUT.items():
            value = junk.named(name, size)
            self.state[offset : offset + size] = value.to_bytes(size, "little")
            if name in GPR_NAMES:  # Compiled code leaves them sign-extended, so that saving a word is enough.
                self.set(name, s32(value))

    def _caller(self, prepared: PreparedCall) -> Callable[..., list[str]]:
        entry, set_others = prepared.entry, prepared.set_registers
        places = takewhile(self.memory.in_image, range(entry, entry + _PROLOGUE_SIZE, 4))
        words = [self.memory.read_number(at, 4) for at in places if self.platform.region(self.platform.fold(at), 4)]
        if addition_of_t9(words) is None:
            return super()._caller(prepared)
        self.position_independent.add(entry)

        def set_registers() -> None:
            set_others()
            self.put(("t9",), "int", entry)

        return super()._caller(replace(prepared, set_registers=set_registers))

    # Shadow code.

    def write_prelude(self, origin: int) -> tuple[list[int], Stubs]:
        return self.TRANSLATOR(self, origin, self.cpu).prelude()

    def write_block(self, origin: int, pointer: int) -> tuple[list[int], int]:
        return self.TRANSLATOR(self, origin, self.cpu).block(pointer)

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
        elif self._is_hardware(address):
            cause = f"{verb} the hardware register at {address:#010x}, which is not modelled"
        else:
            cause = f"{verb} {address:#010x}, where the game has no memory"
        raise bad_access(cause, address)

    def _is_hardware(self, address: int) -> bool:
        """Say whether an address at which there is no memory is that of a hardware register."""
        return any(self.platform.fold(address) in each for each in self.platform.hardware)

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
        self.memory.write(address, value.to_bytes(size, self.platform.byte_order))

    # Instructions.

    def decode(self, pointer: int) -> MipsInstruction:
        """Decode the word that memory now holds at a code pointer."""
        return self.TRANSLATOR.INSTRUCTIONS.decode(self.memory.read_number(pointer, 4))

    def instruction(self, pointer: int) -> Instruction:
        word = self.memory.read_number(pointer, 4)
        if (pointer, word) not in self._described:
            self._described[pointer, word] = self.describer.describe(self.decode(pointer), pointer)
        return self._described[pointer, word]

    def range_check(self, pointer: int) -> tuple[int, int] | None:
        op = self.decode(pointer)
        value = self.cpu.word(op.rs)
        mask = op.immediate & 0xFFFF
        if op.name == "andi" and mask & mask + 1 == 0:
            return value & mask, mask + 1
        if op.name == "sltiu":
            return value, op.immediate
        return None
