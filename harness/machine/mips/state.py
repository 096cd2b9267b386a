"""The registers that every MIPS CPU has in the state page, and how Python definitions reach them."""

from __future__ import annotations

from collections.abc import Callable

from ...numbers import s32, u32, u64
from ..shadow.area import LOWEST_STACK
from ..shadow.machine import ShadowMachine
from .decode import MipsInstruction

# The offsets of the registers in the state page. The general registers come first. Each of them, and each of HI and
# LO, has 16 bytes, of which a CPU uses the first 4, 8 or 16. The rest of the register file is the CPU's own to lay out.
HI, LO = 0x200, 0x210
FCR31 = 0x224
"""The status register of the FPU, on a CPU that has one."""
CONDITION_BIT = 23
"""The bit of FCR31 that the FPU's comparisons set."""

SP, RA = 29, 31
"""The numbers of two general registers."""

GPR_NAMES = (
    *("zero", "at", "v0", "v1", "a0", "a1", "a2", "a3", "t0", "t1", "t2", "t3", "t4", "t5", "t6", "t7"),
    *("s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "t8", "t9", "k0", "k1", "gp", "sp", "fp", "ra"),
)


def integer_layout(size: int) -> dict[str, tuple[int, int]]:
    """Return the offset and size of the general registers, HI and LO, on a CPU where each has `size` bytes."""
    general = {name: (16 * n, size) for n, name in enumerate(GPR_NAMES) if n}
    return general | {"hi": (HI, size), "lo": (LO, size)}


def is_narrow(machine: ShadowMachine) -> bool:
    """Say whether a machine's general registers have only 32 bits. Whoever reads one then extends its sign to 64."""
    return machine.LAYOUT["sp"][1] == 4


class Cpu:
    """The registers and memory as the Python definitions of instructions see them. `n` is a register's number."""

    def __init__(self, machine: ShadowMachine) -> None:
        self.machine = machine
        self.is_big_endian = machine.platform.byte_order == "big"
        self.words = machine.words
        self.doubles = machine.state.cast("Q")
        self.signed_doubles = machine.state.cast("q")
        self._is_narrow = is_narrow(machine)

    def register_at(self, offset: int) -> int:
        """Return, signed, up to 64 bits of the general register, HI or LO that is at an offset in the state page."""
        if self._is_narrow:
            return s32(self.words[offset // 4])
        return self.signed_doubles[offset // 8]

    def set_register_at(self, offset: int, value: int) -> None:
        """Set what `register_at` returns, to as many low bits of the value as it has."""
        self.doubles[offset // 8] = u64(value)

    def word(self, n: int) -> int:
        """Return a general register's low 32 bits, signed."""
        return s32(self.words[4 * n])

    def double(self, n: int) -> int:
        """Return a general register's low 64 bits, signed."""
        return self.register_at(16 * n)

    def set_double(self, n: int, value: int) -> None:
        """Set a general register's low 64 bits. Any above them stay as they are."""
        if n:
            self.doubles[2 * n] = u64(value)
        if n == SP:
            self.words[LOWEST_STACK // 4] = min(self.words[LOWEST_STACK // 4], u32(value))

    def address(self, op: MipsInstruction) -> int:
        """Return the address that a load or store names."""
        return u32(self.words[4 * op.rs] + op.immediate)


Definition = Callable[[Cpu, MipsInstruction], None]
"""A Python function that does what an instruction does."""
