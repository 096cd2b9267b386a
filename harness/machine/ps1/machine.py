"""The PS1 as a machine."""

from __future__ import annotations

from ...platforms import ps1_bios
from ...platforms.ps1 import KERNEL, LASTING
from ..base import bad_access
from ..mips.machine import MipsMachine
from .describe import R3000Describer
from .state import LAYOUT, R3000Cpu
from .translate import R3000Translator

_CACHE_CONTROL = 0xFFFE_0130


class Ps1(MipsMachine):
    """Runs the PS1's code."""

    CPU = R3000Cpu
    TRANSLATOR = R3000Translator
    DESCRIBER = R3000Describer
    LAYOUT = LAYOUT
    REGISTERS = tuple(LAYOUT)

    def _check_access(self, address: int, size: int, verb: str) -> None:
        folded = self.platform.fold(address)
        is_the_bios = folded in KERNEL or folded in ps1_bios.ROM
        if address in LASTING:
            raise bad_access(f"{verb} {address:#010x}, where the game has no memory", address)
        if is_the_bios and address < len(KERNEL):
            raise bad_access(f"{verb} {address:#010x}, through a null pointer", address)
        if is_the_bios:
            raise bad_access(f"{verb} the BIOS's own memory at {address:#010x}, which is not modelled", address)
        super()._check_access(address, size, verb)

    def _is_hardware(self, address: int) -> bool:
        return address == _CACHE_CONTROL or super()._is_hardware(address)
