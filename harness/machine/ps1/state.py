"""The R3000's registers in the state page, and how Python definitions reach them and the lasting registers.

The instruction after a load still sees what the loaded register held before. Here the load writes its register at
once, so that hooks and callers find the new value, and it leaves the earlier value aside for that one instruction.
"""

from __future__ import annotations

from ...numbers import s32, u32
from ...platforms.ps1 import SCRATCHPAD
from ..mips.decode import MipsInstruction
from ..mips.state import SP, Cpu, integer_layout
from ..shadow.area import LOWEST_STACK
from ..shadow.machine import ShadowMachine

LAYOUT = integer_layout(4)
DELAYED = 0x220
"""The number of the register that the last instruction has loaded, or else 0."""
EARLIER = 0x224
"""What the next instruction finds in that register."""


class LastingBus:
    """Reaches the lasting registers, which the guest's own loads and stores cannot."""

    def __init__(self, machine: ShadowMachine) -> None:
        self._memory = machine.memory
        self._accessed = machine.accessed

    def load(self, address: int, size: int) -> int:
        """Read an unsigned value."""
        value = int.from_bytes(self._memory.read(address, size), "little")
        self._accessed(address, size, value, False)
        return value

    def store(self, address: int, size: int, value: int) -> None:
        """Write the low `size` bytes of a value."""
        value &= (1 << 8 * size) - 1
        self._memory.write(address, value.to_bytes(size, "little"))
        self._accessed(address, size, value, True)


class R3000Cpu(Cpu):
    """The registers as the present instruction sees them."""

    def __init__(self, machine: ShadowMachine) -> None:
        super().__init__(machine)
        self.lasting = LastingBus(machine)

    def newest(self, n: int) -> int:
        """Return a general register as the last instruction has left it, even if that was a load."""
        return s32(self.words[4 * n])

    def word(self, n: int) -> int:
        if n and self.words[DELAYED // 4] == n:
            return s32(self.words[EARLIER // 4])
        return s32(self.words[4 * n])

    double = word

    def set_double(self, n: int, value: int) -> None:
        lowest = self.words[LOWEST_STACK // 4]
        super().set_double(n, value)
        if n == SP and u32(value) >> 12 == SCRATCHPAD.start >> 12:  # A stack there takes nothing of the usual one.
            self.words[LOWEST_STACK // 4] = lowest

    def address(self, op: MipsInstruction) -> int:
        return u32(self.word(op.rs) + op.immediate)

    def spend(self, instructions: int) -> None:
        """Take instructions from the budget, and halt if it has too few."""
        self.machine.spend(instructions)
