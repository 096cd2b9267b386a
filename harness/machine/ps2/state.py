"""The Emotion Engine's registers in the state page, and how Python definitions reach them."""

from __future__ import annotations

from collections.abc import Callable

from ...numbers import softfloat, u64
from ..mips import state as shared
from ..mips.decode import MipsInstruction
from ..shadow.machine import ShadowMachine

# The offsets of the registers in the state page, after the general registers.
HI, LO = shared.HI, shared.LO
"""Each has 64 bits for the first multiply pipeline, and then 64 for the second."""
ACC, FCR31 = 0x220, shared.FCR31
"""The FPU's accumulator and its status register."""
SA = 0x228
"""The count of bytes by which qfsrv shifts."""
STATUS = 0x22C
"""The system coprocessor's status register."""
FPR = 0x280
"""The FPU's 32 registers, of 4 bytes each."""
VF, VU_ACC = 0x400, 0x600
"""VU0's 32 vector registers, of 16 bytes each, and its accumulator."""
VI = 0x610
"""VU0's 16 integer registers and then its 16 control registers, of 4 bytes each."""
ACC_OVERFLOW = 0x230
"""1 if the FPU's accumulator holds the result of an overflow, and otherwise 0. No instruction reads it directly."""
VU_ACC_OVERFLOW = 0x690
"""The same for VU0's accumulator, with a bit for each lane."""
VU_STATUS, VU_MAC, VU_CLIP = VI + 4 * 16, VI + 4 * 17, VI + 4 * 18
VU_R, VU_I, VU_Q = VI + 4 * 20, VI + 4 * 21, VI + 4 * 22

INTERRUPTS_ENABLED = 1 << 16
"""A bit of STATUS."""

LAYOUT = {
    **shared.integer_layout(16),
    **{"acc": (ACC, 4), "fcr31": (FCR31, 4), "sa": (SA, 4), "status": (STATUS, 4)},
    **{f"f{n}": (FPR + 4 * n, 4) for n in range(32)},
    **{f"vf{n}": (VF + 16 * n, 16) for n in range(1, 32)},
    **{f"vi{n}": (VI + 4 * n, 4) for n in range(1, 16)},
    **{"vacc": (VU_ACC, 16), "r": (VU_R, 4), "i": (VU_I, 4), "q": (VU_Q, 4)},
    **{"vstatus": (VU_STATUS, 4), "vmac": (VU_MAC, 4), "vclip": (VU_CLIP, 4)},
}
"""The offset and size of each register that can change, by its name."""


class EeCpu(shared.Cpu):
    """The view that Python definitions take of the Emotion Engine, whose registers have 128 bits."""

    def __init__(self, machine: ShadowMachine) -> None:
        super().__init__(machine)
        self.floats = softfloat.MODELS[machine.setup.floats]

    def quad_at(self, offset: int) -> int:
        """Return the 128 bits at an offset in the state page, unsigned."""
        return self.doubles[offset // 8] | self.doubles[offset // 8 + 1] << 64

    def set_quad_at(self, offset: int, value: int) -> None:
        """Set the 128 bits at an offset in the state page."""
        self.doubles[offset // 8] = u64(value)
        self.doubles[offset // 8 + 1] = u64(value >> 64)

    def quad(self, n: int) -> int:
        """Return all 128 bits of a general register, unsigned."""
        return self.quad_at(16 * n)

    def set_quad(self, n: int, value: int) -> None:
        """Set all 128 bits of a general register."""
        if n:
            self.set_quad_at(16 * n, value)

    def load_quad(self, op: MipsInstruction) -> int:
        """Load 128 bits. The CPU ignores the low four bits of the address."""
        address = self.address(op) & ~15
        return self.machine.load(address, 8) | self.machine.load(address + 8, 8) << 64

    def store_quad(self, op: MipsInstruction, value: int) -> None:
        """Store 128 bits. The CPU ignores the low four bits of the address."""
        address = self.address(op) & ~15
        self.machine.store(address, 8, value)
        self.machine.store(address + 8, 8, value >> 64)


Definition = Callable[[EeCpu, MipsInstruction], None]
"""A Python function that does what an instruction does."""
