"""The four DMA channels, of which only transfers that start at once are modelled."""

import struct

from ...support.errors import Halt
from .bus import Bus

CHANNEL = struct.Struct("<IIHH")
"""The registers of one channel: source, destination, count and control."""
COUNT_OFFSET, CONTROL_OFFSET = 8, 10

# The bits of the control register.
ENABLE = 1 << 15
INTERRUPT = 1 << 14
_TIMING = 3 << 12
_CARTRIDGE_REQUEST = 1 << 11
_WORDS = 1 << 10
_SOURCE_MODE_SHIFT, _DESTINATION_MODE_SHIFT = 7, 5

_DIRECTIONS = (1, -1, 0, 1)  # for each mode of an address
_UNDEFINED_SOURCE_MODE = 3
_INTERNAL_MEMORY, _ANY_MEMORY = 0x07FF_FFFF, 0x0FFF_FFFF
_CARTRIDGE = 0x0800_0000
_OWN_REGISTERS = range(0x0400_00B0, 0x0400_00E0)


def control_bits(channel: int) -> int:
    """The bits that a channel's control register has. The others read as 0."""
    return 0xFFE0 if channel == 3 else 0xFFE0 & ~_CARTRIDGE_REQUEST


def run(bus: Bus, channel: int, source: int, destination: int, count: int, control: int) -> None:
    """Make the whole transfer that a channel's registers describe."""
    source_mode = (control >> _SOURCE_MODE_SHIFT) & 3
    if control & (_TIMING | _CARTRIDGE_REQUEST) or source_mode == _UNDEFINED_SOURCE_MODE:
        raise Halt(f"starts DMA {channel} in a timed or undefined mode, which is not modelled")
    source = _reached(bus, source, _INTERNAL_MEMORY if channel == 0 else _ANY_MEMORY)
    destination = _reached(bus, destination, _ANY_MEMORY if channel == 3 else _INTERNAL_MEMORY)
    most = 0x10000 if channel == 3 else 0x4000
    count = count % most or most
    size = 4 if control & _WORDS else 2

    source_step = size * _DIRECTIONS[source_mode]
    if _CARTRIDGE <= source <= _ANY_MEMORY:  # a cartridge can only count up
        source_step = size
    destination_step = size * _DIRECTIONS[(control >> _DESTINATION_MODE_SHIFT) & 3]
    lowest, highest = sorted((destination, destination + destination_step * (count - 1)))
    if lowest < _OWN_REGISTERS.stop and highest >= _OWN_REGISTERS.start:
        raise Halt(f"points DMA {channel} at the DMA registers, which is not modelled")
    bus.transfer(source, source_step, destination, destination_step, size, count)


def _reached(bus: Bus, address: int, address_bits: int) -> int:
    """Return where a channel goes for an address. Memory that a study adds above the console's stands for its RAM."""
    if address > _ANY_MEMORY and bus.platform.region(address):
        return address
    return address & address_bits
