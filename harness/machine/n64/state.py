"""The VR4300's registers in the state page, and how Python definitions reach them."""

from __future__ import annotations

from collections.abc import Callable

from ..mips import state as shared
from ..mips.decode import MipsInstruction
from ..shadow.machine import ShadowMachine
from .register_mode import has_all_registers

# The offsets of the registers in the state page, after the general registers.
FCR31 = shared.FCR31
"""What the FPU's status register says of past operations. Its other bits are in FPU_MODE."""
FPU_MODE = 0x228
"""The bits of FCR31 that govern later operations. They are apart so that a routine can be held to preserve them."""
STATUS = 0x22C
"""The system coprocessor's status register."""
FPR = 0x280
"""The FPU's 32 registers, of 8 bytes each."""

LAYOUT = {
    **shared.integer_layout(8),
    **{"fcr31": (FCR31, 4), "fpmode": (FPU_MODE, 4), "status": (STATUS, 4)},
    **{f"f{n}": (FPR + 8 * n, 8) for n in range(32)},
}
"""The offset and size of each register that can change, by its name."""

# The bits of STATUS.
INTERRUPTS_ENABLED = 1
INTERRUPT_MASK = 0xFF00
ALL_FLOAT_REGISTERS = 1 << 26
FPU_USABLE = 1 << 29


def float_offset(number: int, has_all_registers: bool) -> int:
    """Return the offset of a float register. Unless Status.FR is set, an odd one is the upper half of an even one."""
    if has_all_registers:
        return FPR + 8 * number
    return FPR + 8 * (number & ~1) + 4 * (number & 1)


class VrCpu(shared.Cpu):
    """The view that Python definitions take of the VR4300."""

    def __init__(self, machine: ShadowMachine) -> None:
        super().__init__(machine)
        self.has_all_registers = has_all_registers(machine.setup)
        """Whether Status.FR is set."""
        self.stops_at_underflow = machine.setup.stops_at_underflow

    def float_offset(self, number: int) -> int:
        """Return the offset of a float register in the state page."""
        return float_offset(number, self.has_all_registers)

    def float_bits(self, number: int, size: int) -> int:
        """Return the low 4 bytes of a float register, or all 8."""
        return (self.words if size == 4 else self.doubles)[self.float_offset(number) // size]

    def set_float_bits(self, number: int, size: int, bits: int) -> None:
        """Set the low 4 bytes of a float register, or all 8, to the low bits of a number."""
        (self.words if size == 4 else self.doubles)[self.float_offset(number) // size] = bits & (1 << 8 * size) - 1

    def require(self, condition: int, halt: Callable[[], Exception]) -> None:
        """Stop the world, with what `halt` makes, unless the condition holds."""
        if not condition:
            raise halt()


Definition = Callable[[VrCpu, MipsInstruction], None]
"""A Python function that does what an instruction does."""
