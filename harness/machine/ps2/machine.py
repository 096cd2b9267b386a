"""The PS2 as a machine."""

from __future__ import annotations

from functools import cached_property

from ...support.junk import Junk
from ..base import bad_access
from ..mips.machine import MipsMachine
from . import state, vu0
from .describe import EeDescriber
from .lasting import LastingVectors
from .translate import EeTranslator

_HARDWARE_REGISTERS = range(0x1000_0000, 0x2000_0000)
_KERNEL_BITS = 0xA000_0000


class Ps2(MipsMachine):
    """Runs the Emotion Engine's code."""

    CPU = state.EeCpu
    TRANSLATOR = EeTranslator
    DESCRIBER = EeDescriber
    LAYOUT = state.LAYOUT
    REGISTERS = tuple(LAYOUT)

    @cached_property
    def lasting(self) -> LastingVectors:
        """The vector registers that the world declares."""
        return LastingVectors(self)

    def declare(self, address: int, size: int) -> None:
        self.lasting.declare(address, size)

    def _check_access(self, address: int, size: int, verb: str) -> None:
        if address in self.platform.built_in.lasting:
            raise bad_access(f"{verb} {address:#010x}, where the game has no memory", address)
        super()._check_access(address, size, verb)

    def _fill_registers(self, junk: Junk) -> None:
        super()._fill_registers(junk)
        self.words[state.VF // 4 + 3] = vu0.ONE  # vf0 is always (0, 0, 0, 1).
        self.words[state.STATUS // 4] |= state.INTERRUPTS_ENABLED

    def _is_hardware(self, address: int) -> bool:
        return address & ~_KERNEL_BITS in _HARDWARE_REGISTERS
