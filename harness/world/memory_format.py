"""The facts about a machine that decide how values lie in its memory."""

from __future__ import annotations

import sys
from typing import NamedTuple

from ..platforms.base import ByteOrder, Platform


class MemoryFormat(NamedTuple):
    """How a machine stores values. Machines with equal formats share their bound types."""

    byte_order: ByteOrder
    pointer_size: int
    swaps_doubles: bool = False
    """Whether a double's high word comes first, although the bytes of each word are little-endian."""
    floats_trap: bool = False
    """Whether floats are to keep clear of denormal numbers and NaNs."""

    @staticmethod
    def of(platform: Platform) -> MemoryFormat:
        """Return a platform's format."""
        swaps_doubles = platform.byte_order == "little" and platform.convention.double_high_word_first
        return MemoryFormat(platform.byte_order, platform.pointer_size, swaps_doubles, platform.floats_trap)

    @property
    def prefix(self) -> str:
        """The character by which the `struct` module knows the byte order."""
        return "<" if self.byte_order == "little" else ">"

    @property
    def is_host_order(self) -> bool:
        """Whether the computer that runs Twinrun has the same byte order."""
        return self.byte_order == sys.byteorder


DECLARED = MemoryFormat("little", 4)
"""The format that a type has until it is bound. No machine has smaller pointers, so overlaps show early."""
