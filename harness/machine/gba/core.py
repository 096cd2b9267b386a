"""The GBA without its translator: its registers, its bus, and what can be told of its instructions."""

from __future__ import annotations

import struct
from collections.abc import Sequence

from ...platforms.base import Platform
from ...platforms.instruction import Instruction
from ...support.junk import Junk
from ..arm import jumps
from ..arm.armv7 import open_armv7
from ..arm.jumps import THUMB
from ..base import Setup, bad_access
from ..shadow import area
from ..shadow.machine import ShadowMachine
from . import encoding as arm
from .describe import REGISTER_NAMES, describe
from .devices import IO, Devices
from .status import Status
from .thumb import ArmForm, decode_arm, decode_thumb

FLAGS = 0x40
"""Where the flags are in the state page when a call starts."""

_BIOS_END = 0x4000
_SAVE_MEMORY = range(0x0E00_0000, 0x1000_0000)
_HARDWARE_REGISTERS = range(IO, IO + 0x0100_0000)
_FIRST_BITMAP_MODE = 3
_read_compared = struct.Struct("ii").unpack_from


class GbaCore(ShadowMachine):
    """All of the GBA that shadow code calls back into. `machine.Gba` adds the translator that writes that code."""

    CALL_SIZE = 4
    LAYOUT = {name: (4 * number, 4) for number, name in enumerate(REGISTER_NAMES[: arm.PC])} | {"flags": (FLAGS, 4)}
    REGISTERS = tuple(LAYOUT)

    def __init__(self, platform: Platform, setup: Setup) -> None:
        super().__init__(platform, setup, open_armv7())
        self.status = Status(self.engine, self.words)
        self._devices = Devices(self)
        self._described: dict[int, tuple[bytes, Instruction]] = {}

    def place(self, address: int, data: bytes | bytearray | memoryview) -> memoryview:
        view = self.memory.write(address, data)
        if address in _HARDWARE_REGISTERS:
            self._devices.place(address - IO, len(data))
        return view

    def declare(self, address: int, size: int) -> None:
        if address in _HARDWARE_REGISTERS:
            self._devices.declare(address - IO, size)

    def _fill_registers(self, junk: Junk) -> None:
        for name in self.REGISTERS:
            self.set(name, junk.named(name, 4))
        self.status.reset(junk)

    def report_comparison(self) -> None:
        """Tell the tracer of the two values that the flags were last set from."""
        if compare := self.tracer.compare:
            compare(*_read_compared(self.state, area.LEFT))

    # The bus.

    def _region_name(self, address: int, verb: str) -> str:
        region = self.platform.region(self.platform.fold(address))
        if region is not None:
            return region.name
        if address < _BIOS_END:
            raise bad_access(f"{verb} {address:#010x}, through a null pointer or in the BIOS", address)
        if address in _SAVE_MEMORY:
            raise bad_access(f"{verb} the cartridge's save memory at {address:#010x}, which is not modelled", address)
        raise bad_access(f"{verb} {address:#010x}, where there is no memory", address)

    def _load(self, address: int, size: int) -> int:
        if self._region_name(address, "reads") == "I/O":
            return sum(self._devices.read_byte(address - IO + n) << 8 * n for n in range(size))
        return self.memory.read_number(address, size)

    def _store(self, address: int, size: int, value: int) -> None:
        if address < _BIOS_END:  # The console ignores a write through a null pointer.
            return
        data = value.to_bytes(size, "little")
        match self._region_name(address, "writes to"):
            case "I/O":
                self._devices.write(address - IO, data)
            case "ROM":
                raise bad_access(f"writes to the cartridge at {address:#010x}, which is not modelled", address)
            case "OAM" | "VRAM" | "palette" as name if size == 1:
                # Video memory has no stores of one byte. Each part either doubles the byte or ignores it.
                if name == "palette" or (name == "VRAM" and self._is_background(address)):
                    self.memory.write(address & ~1, data * 2)
            case _:
                self.memory.write(address, data)

    def _is_background(self, address: int) -> bool:
        """Say whether an address in VRAM belongs to the backgrounds, which get more of it in the bitmap modes."""
        offset = self.platform.fold(address) & 0x1FFFF
        return offset < 0x10000 or (offset < 0x14000 and self._devices.read_byte(0) & 7 >= _FIRST_BITMAP_MODE)

    def transfer(self, source: int, source_step: int, target: int, target_step: int, size: int, count: int) -> None:
        """Move `count` units over the bus, as DMA and the BIOS do."""
        self.spend(count)
        source &= -size
        target &= -size
        if source_step >= 0 and target_step > 0 and self._can_copy_at_once(source, target, size * count):
            data = self.memory.read(source, size * count) if source_step else self.memory.read(source, size) * count
            self.memory.write(target, data)
            return
        for n in range(count):
            self.store(target + n * target_step, size, self.load(source + n * source_step, size))

    def _can_copy_at_once(self, source: int, target: int, length: int) -> bool:
        """Say whether two stretches are plain RAM, do not overlap, and are neither watched nor traced."""
        starts = self.platform.fold(source), self.platform.fold(target)
        if self._watches or self.tracer.access or abs(starts[0] - starts[1]) < length:
            return False
        regions = [self.platform.region(start, length) for start in starts]
        return all(region and region.direct == "rw" for region in regions)

    # Instructions.

    def _code_at(self, pointer: int) -> bytes:
        """Return the four bytes at a code pointer, or only two at the very end of a region."""
        address = pointer & ~THUMB
        data = self.memory.read(address, 2)
        if self.platform.region(self.platform.fold(address + 2)):
            data += self.memory.read(address + 2, 2)
        return data

    def arm_form(self, pointer: int) -> ArmForm:
        """Decode the instruction at a code pointer as an ARM word."""
        word = int.from_bytes(self._code_at(pointer), "little")
        if pointer & THUMB:
            return decode_thumb(pointer & ~THUMB, word & 0xFFFF, word >> 16)
        return decode_arm(pointer, word)

    def instruction(self, pointer: int) -> Instruction:
        data = self._code_at(pointer)
        known = self._described.get(pointer)
        if known is None or known[0] != data:
            instruction = jumps.in_context(self._describe_alone(pointer), self.memory, self._describe_alone)
            known = self._described[pointer] = data, instruction
        return known[1]

    def _describe_alone(self, pointer: int) -> Instruction:
        form = self.arm_form(pointer)
        return describe(form, pointer, self._code_at(pointer)[: form.size])

    def _call_sizes(self, return_address: int) -> Sequence[int]:
        return jumps.call_sizes(return_address, self.memory)

    def range_check(self, pointer: int) -> tuple[int, int] | None:
        form = self.arm_form(pointer)
        word = form.word
        if arm.classify(word) is not arm.Class.DATA or not word & arm.IMMEDIATE:
            return None
        value = self.words[arm.rn(word)]
        limit = arm.immediate_value(word)
        if arm.operation(word) == arm.AND and limit & limit + 1 == 0:
            return value & limit, limit + 1
        if arm.operation(word) != arm.CMP:
            return None
        condition = arm.condition(self.arm_form(pointer + form.size).word)
        if condition in (arm.HI, arm.LS):  # These let the limit itself in.
            return value, limit + 1
        if condition in (arm.HS, arm.LO):
            return value, limit
        return None
