"""The GBA as a Machine: its bus, and what the harness may ask about its instructions."""

from __future__ import annotations

import struct
from functools import cache
from typing import Any

import unicorn
from unicorn import arm_const

from ...platforms.base import Platform
from ...platforms.convention import numbered
from ...support.errors import Halt
from ...support.junk import Junk
from .. import area
from ..base import Flow, Setup
from ..engine import open_cpu
from ..shadow import ShadowMachine
from . import encoding as arm
from . import host
from .devices import IO, Devices
from .encoding import Class
from .status import Status
from .thumb import Instruction, decode_arm, decode_thumb
from .translate import ArmTranslator

_BIOS_END = 0x4000
_COMPARED = struct.Struct("<ii").unpack_from
_NAMES = (*numbered("r", 0, 12), "sp", "lr")


@cache
def _capstone(thumb: int) -> Any:
    import capstone

    disassembler = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB if thumb else capstone.CS_MODE_ARM)
    disassembler.syntax = capstone.CS_OPT_SYNTAX_NOREGNAME
    return disassembler


class Gba(ShadowMachine):
    CALL_SIZE = 4
    HOST = host.HOST
    HOST_NOP = host.NOP
    HOST_PC = arm_const.UC_ARM_REG_PC
    LAYOUT = {name: (4 * n, 4) for n, name in enumerate(_NAMES)} | {"flags": (host.FLAGS, 4)}
    REGISTERS = tuple(LAYOUT)

    def __init__(self, platform: Platform, setup: Setup) -> None:
        engine = open_cpu(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_ARM, arm_const.UC_CPU_ARM_CORTEX_A15, 0x1000)
        engine.reg_write(arm_const.UC_ARM_REG_C1_C0_2, 0xF << 20)  # these two turn the VFP on
        engine.reg_write(arm_const.UC_ARM_REG_FPEXC, 1 << 30)
        self.stubs: dict[str, int] = {}
        """The addresses of the prelude's routines."""
        super().__init__(platform, setup, engine)
        self.status = Status(self)
        self._devices = Devices(self)

    def place(self, address: int, data: bytes | bytearray | memoryview) -> memoryview:
        view = self.memory.write(address, data)
        if address >> 24 == 4:
            self._devices.place(address - IO, len(data))
        return view

    def declare(self, address: int, size: int) -> None:
        if address >> 24 == 4:
            self._devices.declare(address - IO, size)

    def _initial_registers(self, junk: Junk) -> None:
        for name in self.REGISTERS:
            self.set(name, junk.named(name, 4))
        self.status.reset(junk)

    def translator(self, origin: int) -> ArmTranslator:
        return ArmTranslator(self, origin)

    def branch(self, source: int, target: int) -> int:
        return arm.branch(source, target)

    def report_comparison(self) -> None:
        if compare := self.tracer.compare:
            compare(*_COMPARED(self.state, area.LEFT))

    # The bus.

    def _region(self, address: int, verb: str) -> str:
        region = self.platform.region(self.platform.fold(address))
        if region is not None:
            return region.name
        if address < _BIOS_END:
            raise Halt(f"{verb} {address:#010x}, through a null pointer or in the BIOS")
        if address >> 25 == 7:
            raise Halt(f"{verb} the cartridge's save memory at {address:#010x}, which is not modelled")
        raise Halt(f"{verb} {address:#010x}, where there is no memory")

    def _load(self, address: int, size: int) -> int:
        if self._region(address, "reads") == "I/O":
            return sum(self._devices.read_byte(address - IO + n) << 8 * n for n in range(size))
        return int.from_bytes(self.memory.read(address, size), "little")

    def _store(self, address: int, size: int, value: int) -> None:
        if address < _BIOS_END:  # the console ignores a write through a null pointer
            return
        data = value.to_bytes(size, "little")
        match self._region(address, "writes to"):
            case "I/O":
                self._devices.write(address - IO, data)
            case "ROM":
                raise Halt(f"writes to the cartridge at {address:#010x}, which is not modelled")
            case "OAM" | "VRAM" | "palette" as name if size == 1:
                if name == "palette" or (name == "VRAM" and self._is_background(address)):
                    self.memory.write(address & ~1, data * 2)
            case _:
                self.memory.write(address, data)

    def _is_background(self, address: int) -> bool:
        """Backgrounds take a byte store twice over; sprite tiles ignore it. Bitmap modes move the border."""
        offset = self.platform.fold(address) & 0x1FFFF
        return offset < 0x10000 or (offset < 0x14000 and self._devices.read_byte(0) & 7 >= 3)

    def transfer(self, source: int, source_step: int, target: int, target_step: int, size: int, count: int) -> None:
        """Move `count` units over the bus, as DMA and the BIOS do."""
        self.spend(count)
        source, target, length, fold = source & -size, target & -size, size * count, self.platform.fold
        regions = self.platform.region(fold(source), length), self.platform.region(fold(target), length)
        plain = all(region and region.direct == "rw" for region in regions) and not self._watches
        apart = abs(fold(source) - fold(target)) >= length
        if plain and apart and source_step >= 0 and target_step > 0 and not self.tracer.access:
            data = self.memory.read(source, length) if source_step else self.memory.read(source, size) * count
            self.memory.write(target, data)
            return
        for n in range(count):
            self.store(target + n * target_step, size, self.load(source + n * source_step, size))

    # Instructions.

    def decode(self, address: int) -> Instruction:
        start = address & ~1
        halves = [
            int.from_bytes(self.memory.read(at, 2), "little")
            for at in (start, start + 2)
            if at == start or self.platform.region(self.platform.fold(at))
        ]
        first, second = [*halves, 0][:2]
        return decode_thumb(start, first, second) if address & 1 else decode_arm(start, first | second << 16)

    def flow(self, address: int) -> Flow:
        instruction = self.decode(address)
        word, kind = instruction.word, arm.classify(instruction.word)
        writes_pc = word >> 12 & 15 == arm.PC and (kind is Class.DATA or (kind is Class.SINGLE and word & arm.LOAD))
        jumps = (
            writes_pc
            or kind in (Class.EXCHANGE, Class.UNDEFINED)
            or (kind is Class.BLOCK and word & 0x108000 == 0x108000)
            or (kind is Class.BRANCH and not word & 1 << 24)
        )
        conditional = word >> 28 < arm.ALWAYS
        following = None if jumps and not conditional else address + instruction.size
        return Flow(following, instruction.target, conditional)

    def disassemble(self, address: int) -> tuple[str, int]:
        size = self.decode(address).size
        data = self.memory.read(address & ~1, size)
        for _, _, mnemonic, operands in _capstone(address & 1).disasm_lite(data, address & ~1, 1):
            return f"{mnemonic} {operands}".strip(), size
        return f".word {int.from_bytes(data, 'little'):#x}", size

    def range_check(self, address: int) -> tuple[int, int] | None:
        instruction = self.decode(address)
        word = instruction.word
        if arm.classify(word) is not Class.DATA or not word & arm.IMMEDIATE:
            return None
        value, limit, operation = self.words[word >> 16 & 15], arm.immediate_value(word), word >> 21 & 15
        if operation == arm.AND and not limit & limit + 1:
            return value & limit, limit + 1
        condition = self.decode(address + instruction.size).word >> 28
        if operation == arm.CMP and condition in arm.CARRY_CONDITIONS:
            return value, limit + (condition >= 8)  # hi and ls let the limit itself in
        return None
