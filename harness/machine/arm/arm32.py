"""The machine for 32-bit ARM user code, up to ARMv7: ARM and Thumb, with floats passed in the integer registers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import ClassVar

import capstone
import unicorn
from unicorn import arm_const

from ...platforms.convention import numbered
from ...platforms.instruction import Instruction
from ...support.junk import Junk
from . import decode32, jumps
from .armv7 import open_armv7
from .family import MOST_REMEMBERED, ArmDecoded, ArmFamily, undefined
from .jumps import THUMB

_USER_MODE = 0x10
_THUMB_STATE = 0x20
_IT_STATE = 0x0600_FC00
_LONGEST_IT_BLOCK = 2 + 4 * 4


class Arm(ArmFamily):
    """A Cortex-A15 in user mode. Its instructions are little-endian, whichever way its data is."""

    REGISTERS = (*numbered("r", 0, 12), "sp", "lr", "flags", *numbered("d", 0, 31))
    REGISTER_NUMBERS = {"flags": arm_const.UC_ARM_REG_APSR_NZCV} | {
        name: getattr(arm_const, f"UC_ARM_REG_{name.upper()}") for name in (*REGISTERS, "pc") if name != "flags"
    }
    CANNOT_STOP = "has to be stopped at an IT block, which is not modelled"
    STATUS: ClassVar[int] = _USER_MODE
    """What the status register, the CPSR, starts as."""

    def _open_cpu(self) -> unicorn.Uc:
        cpu = open_armv7()
        cpu.reg_write(arm_const.UC_ARM_REG_CPSR, self.STATUS)
        return cpu

    def _can_be_counted(self, decoded: ArmDecoded) -> bool:
        """Unicorn does not stop inside an IT block."""
        is_in_it_block = decoded.has_unseen_choice and decoded.instruction.pointer & THUMB
        return not (is_in_it_block or decoded.name.startswith("it"))

    def _fill_registers(self, junk: Junk) -> None:
        for name in self.REGISTERS:
            self.set(name, junk.named(name, 8 if name[0] == "d" else 4))

    def _pointer_to(self, address: int) -> int:
        if self.engine.get(arm_const.UC_ARM_REG_CPSR) & _THUMB_STATE:
            return address | THUMB
        return address

    def _resume_instruction(self) -> None:
        # Unicorn has put the state of an IT block in the CPSR, and would apply it again to the next block of code.
        status = self.engine.get(arm_const.UC_ARM_REG_CPSR)
        if status & _IT_STATE:
            self.engine.set(arm_const.UC_ARM_REG_CPSR, status & ~_IT_STATE)

    def _is_aligned(self, pointer: int) -> bool:
        return bool(pointer & THUMB) or pointer % 4 == 0

    def _call_sizes(self, return_address: int) -> Sequence[int]:
        return jumps.call_sizes(return_address, self.memory)

    def _decode(self, pointer: int) -> Sequence[ArmDecoded]:
        return [self._in_context(each) for each in self._decode_forwards(pointer)]

    def _in_context(self, decoded: ArmDecoded) -> ArmDecoded:
        if not decoded.instruction.jump:
            return decoded
        return replace(decoded, instruction=jumps.in_context(decoded.instruction, self.memory, self._decode_alone))

    def _decode_alone(self, pointer: int) -> Instruction:
        return self._decode_forwards(pointer)[0].instruction

    def _decode_forwards(self, pointer: int) -> Sequence[ArmDecoded]:
        """Decode one instruction, or an IT instruction together with those that it makes conditional."""
        start = pointer & ~THUMB
        available = next((size for size in (_LONGEST_IT_BLOCK, 4) if self.platform.region(start, size)), 2)
        data = self.memory.read(start, available)
        begins_it_block = pointer & THUMB and it_block_length(data)
        return _decode_bytes(pointer, data if begins_it_block else data[:4])


@cache
def _capstone(is_thumb: bool) -> capstone.Cs:
    decoder = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB if is_thumb else capstone.CS_MODE_ARM)
    decoder.detail = True
    return decoder


@lru_cache(maxsize=MOST_REMEMBERED)
def _decode_bytes(pointer: int, data: bytes) -> Sequence[ArmDecoded]:
    start = pointer & ~THUMB
    is_thumb = bool(pointer & THUMB)
    count = 1 + it_block_length(data) if is_thumb else 1
    found = _capstone(is_thumb).disasm(data, start, count)
    decoded = [decode32.decode(each, is_thumb, in_it_block=each.address > start) for each in found]
    return decoded or [undefined(pointer, data[: 2 if is_thumb else 4])]


def it_block_length(data: bytes) -> int:
    """Return how many instructions follow under the IT instruction that `data` begins with, or 0 if it is none."""
    mask = data[0] & 15
    if data[1] != 0xBF or not mask:
        return 0
    lowest_bit = mask & -mask
    return 5 - lowest_bit.bit_length()
