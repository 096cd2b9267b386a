"""The machine for 64-bit ARM user code: ARMv8.0, as on the Switch."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache

import capstone
import unicorn
from unicorn import arm64_const

from ...platforms.convention import numbered
from ...support.junk import Junk
from ..engine import open_cpu
from ..memory import PAGE
from . import decode64
from .family import MOST_REMEMBERED, ArmDecoded, ArmFamily, undefined

_FLAG_BITS = 0xF000_0000


class Aarch64(ArmFamily):
    """A Cortex-A57. Each vector register goes by the name of its low half, d0 to d31."""

    REGISTERS = (*numbered("x", 0, 29), "lr", "sp", "flags", *numbered("d", 0, 31))
    REGISTER_NUMBERS = {"flags": arm64_const.UC_ARM64_REG_NZCV} | {
        name: getattr(arm64_const, f"UC_ARM64_REG_{name.upper()}")
        for name in (*REGISTERS, "x30", "pc")
        if name != "flags"
    }

    def _open_cpu(self) -> unicorn.Uc:
        return open_cpu(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM, arm64_const.UC_CPU_ARM64_A57, PAGE)

    def _fill_registers(self, junk: Junk) -> None:
        for name in self.REGISTERS:
            if name == "flags":
                self.set(name, junk.named(name, 8) & _FLAG_BITS)
            elif name[0] == "d":  # The rest of its vector gets junk too.
                self.engine.uc.reg_write(arm64_const.UC_ARM64_REG_Q0 + int(name[1:]), junk.named(name, 16))
            else:
                self.set(name, junk.named(name, 8))

    def _pointer_to(self, address: int) -> int:
        return address

    def _is_aligned(self, pointer: int) -> bool:
        return pointer % 4 == 0

    def _decode(self, pointer: int) -> Sequence[ArmDecoded]:
        return [_decode_bytes(pointer, self.memory.read(pointer, 4))]


@cache
def _capstone() -> capstone.Cs:
    decoder = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    decoder.detail = True
    return decoder


@lru_cache(maxsize=MOST_REMEMBERED)
def _decode_bytes(pointer: int, data: bytes) -> ArmDecoded:
    found = next(_capstone().disasm(data, pointer, 1), None)
    if found is None:
        return undefined(pointer, data)
    return decode64.decode(found)
