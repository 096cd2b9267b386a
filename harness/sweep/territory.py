"""The memory that a sweep adds to a machine, so that its own stack and objects lie apart from all that a game uses."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from ..platforms.base import Platform, Region
from ..support.junk import Junk

SLOT_SIZE = 0x1_1000
"""The room for the object behind one pointer. It is no power of two, so that objects do not compete for the TLB."""
REACH = 0x8800
"""How far an object extends on each side of its pointer."""
SLOTS = 448
SHORT_ROOM = 0x800
"""The room for the object behind a *short pointer*, which is an offset of 16 bits from the start of a memory."""

ARENA = range(0x5000_0000, 0x5000_0000 + SLOTS * SLOT_SIZE)
"""Where the objects are that a world's pointers lead to."""
STACK = range(0x51E3_0000, 0x51E5_0000)
STUBS = range(0x51F0_0000, 0x51F0_0100, 0x10)
"""Where a world's pointers to functions lead. There is no code there, only a hook."""
NULL_REACH = range(0x4000)
"""An access to these addresses is through a null pointer."""


def slot_pointer(slot: int) -> int:
    """Return the pointer to the object in a slot of the arena. It is in the middle, since offsets may be negative."""
    return ARENA.start + slot * SLOT_SIZE + REACH


def stub_name(stub: int) -> str:
    """Return the name under which the calls of a stub are recorded."""
    return f"(*{stub:#x})"


def slot_of(address: int) -> int:
    """Return the number of the slot that holds an address of the arena."""
    return (address - ARENA.start) // SLOT_SIZE


@cache
def with_territory(platform: Platform) -> Platform:
    """Return the platform with a sweep's stack and arena, and with hardware registers that only hold their bytes."""
    regions = [
        Region("arena", ARENA.start, len(ARENA), runs=False),
        Region("stack", STACK.start, len(STACK), runs=False),
    ]
    regions += [each for each in platform.regions if not is_hardware(platform, each.start)]
    regions += [Region("hardware", each.start, len(each), "", runs=False, is_latch=True) for each in platform.hardware]
    return replace(platform, regions=tuple(regions), stack=STACK, arena=ARENA)


def is_hardware(platform: Platform, address: int) -> bool:
    """Say whether an address is that of a hardware register."""
    return any(address in each for each in platform.hardware)


class Leftovers(Junk):
    """What a run finds in its stack and registers: one repeated byte in each, since the two sides' frames differ.

    The two bytes differ, which tells a saved register from a part of the stack that nothing has set.
    """

    def __init__(self, in_stack: int, in_registers: int) -> None:
        super().__init__(in_stack)
        self.in_stack = in_stack
        self.in_registers = in_registers
        self.unlike_stack = bytes(byte != in_stack for byte in range(256))
        """A table for `bytes.translate`."""
        self.word = int.from_bytes(bytes([in_registers]) * 4, signed=True)

    def named(self, name: str, size: int) -> int:
        return int.from_bytes(bytes([self.in_registers]) * size)


USUAL_LEFTOVERS = Leftovers(0xA5, 0xC6)
FLIPPED_LEFTOVERS = Leftovers(0x5A, 0x39)
"""A run is repeated amid these to learn what depends on an unset local."""
ZERO_LEFTOVERS = Leftovers(0x00, 0x00)
"""These show a test of an unset flag. They cannot be told from values, so they serve only if no local escapes."""
