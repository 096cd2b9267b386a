"""The N64 as a machine."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...numbers import s32
from ...platforms.convention import Kind, Slot
from ...support.junk import Junk
from ..mips.describe import Describer
from ..mips.machine import MipsMachine
from ..mips.state import GPR_NAMES
from ..slots import only_register
from . import floats, fpu, state
from .describe import VrDescriber
from .state import FCR31, FPU_MODE, STATUS, VrCpu
from .translate import VrTranslator

_WORD_INDICES = {name: 4 * number for number, name in enumerate(GPR_NAMES) if number}
_BEYOND_RAM = range(0xA080_0000, 0xC000_0000)
"""The uncached addresses of all else on the bus: the hardware registers, the cartridge and the boot chip."""


class N64(MipsMachine):
    """Runs the VR4300's code.

    Its general registers have 64 bits, but o32 passes only words in them, each with its sign extended. So `get` gives
    the low word of one, and `set` extends a word.
    """

    CPU = VrCpu
    TRANSLATOR = VrTranslator
    LAYOUT = state.LAYOUT
    REGISTERS = tuple(LAYOUT)
    cpu: VrCpu

    def _make_describer(self) -> Describer:
        return VrDescriber(self.REGISTERS, self.cpu.has_all_registers)

    def _fill_registers(self, junk: Junk) -> None:
        super()._fill_registers(junk)
        words = self.words
        words[FCR31 // 4] &= floats.FLAGS | fpu.CONDITION
        words[FPU_MODE // 4] = floats.LIBULTRA_MODE
        words[STATUS // 4] = words[STATUS // 4] & state.INTERRUPT_MASK | state.INTERRUPTS_ENABLED | state.FPU_USABLE
        if self.cpu.has_all_registers:
            words[STATUS // 4] |= state.ALL_FLOAT_REGISTERS

    def get(self, register: str) -> int:
        if register in _WORD_INDICES:
            return self.words[_WORD_INDICES[register]]
        return super().get(register)

    def set(self, register: str, value: int) -> None:
        if register in _WORD_INDICES:
            self.cpu.signed_doubles[_WORD_INDICES[register] // 2] = s32(value)
        else:
            super().set(register, value)

    def slot_writer(self, slot: Slot, kind: Kind) -> Callable[[int], None]:
        register = only_register(slot)
        if register in _WORD_INDICES and kind != "int":
            return partial(self.set, register)
        return super().slot_writer(slot, kind)

    def _is_hardware(self, address: int) -> bool:
        return address in _BEYOND_RAM
