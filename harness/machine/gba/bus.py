"""What the BIOS and the hardware registers need from the machine."""

from typing import Protocol

from ...platforms.base import Platform
from ..memory import Memory


class Bus(Protocol):
    """The GBA's memory as the CPU reaches it, with mirrors, hardware registers and the rules of video memory."""

    @property
    def platform(self) -> Platform:
        """The memory map."""

    @property
    def memory(self) -> Memory:
        """The bytes behind the bus. An access here has no side effect, and no tracer sees it."""

    def load(self, address: int, size: int) -> int:
        """Read an unsigned value at an address that is a multiple of its size."""

    def store(self, address: int, size: int, value: int) -> None:
        """Write the low `size` bytes of a value at an address that is a multiple of its size."""

    def transfer(self, source: int, source_step: int, target: int, target_step: int, size: int, count: int) -> None:
        """Move `count` units one at a time, and spend one instruction on each. Both addresses are rounded down."""

    def spend(self, instructions: int) -> None:
        """Take instructions from the budget, and halt if it has too few."""
