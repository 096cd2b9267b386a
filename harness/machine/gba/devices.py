"""The I/O registers: immediate DMA, and the rest as values that a world declares or the run has stored."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...support.errors import Halt
from ..area import DEVICES

if TYPE_CHECKING:
    from .machine import Gba

IO, _SIZE = 0x0400_0000, 0x400
_PLACED, _WRITTEN = 1, 2
_DMA = range(0xB0, 0xE0)
_CHANNEL = 12
_READ_ONLY = {0x06, 0x07, 0x130, 0x131}  # VCOUNT, KEYINPUT
_READ_BACK = {  # registers that read as they were written, with the bits that exist
    **dict.fromkeys((0x00, 0x01, 0x08, 0x0A, 0x0C, 0x0D, 0x0E, 0x0F, 0x50, 0x200), 0xFF),
    **dict.fromkeys((0x09, 0x0B), 0xDF),
    **dict.fromkeys((0x48, 0x49, 0x4A, 0x4B, 0x51, 0x201), 0x3F),
    **dict.fromkeys((0x52, 0x53), 0x1F),
    **{0x208: 0x01, 0x209: 0, 0x20A: 0, 0x20B: 0},
}
_ACTIVE = {0x202: "IF", 0x203: "IF", 0x301: "HALTCNT"} | dict.fromkeys(range(0xA0, 0xA8), "a sound FIFO")


class Devices:
    def __init__(self, machine: Gba) -> None:
        self._machine = machine
        self._declared: set[int] = set()
        # In the part of the state page that each world clears.
        self._history = machine.state[DEVICES : DEVICES + _SIZE]
        self._dma = machine.state[DEVICES + _SIZE : DEVICES + _SIZE + _DMA.stop]

    def declare(self, offset: int, size: int) -> None:
        """For every world."""
        self._declared.update(range(offset, offset + size))

    def place(self, offset: int, size: int) -> None:
        """For this world."""
        for each in range(offset, offset + size):
            self._history[each] |= _PLACED

    def read_byte(self, offset: int) -> int:
        if offset in _DMA and (offset - _DMA.start) % _CHANNEL >= 8:  # the count reads as 0
            return self._dma[offset] if (offset - _DMA.start) % _CHANNEL >= 10 else 0
        value = self._machine.memory.read(IO + offset, 1)[0]
        written = self._history[offset] & _WRITTEN
        if written and offset in _READ_BACK:
            return value & _READ_BACK[offset]
        if written:
            raise Halt(f"reads back the hardware register at {IO + offset:#010x}, which is not modelled")
        if not self._history[offset] and offset not in self._declared:
            raise Halt(f"reads the hardware register at {IO + offset:#010x}, which the world does not set")
        return value

    def write(self, start: int, data: bytes) -> None:
        for offset, byte in enumerate(data, start):
            if offset in _ACTIVE:
                raise Halt(f"writes to {_ACTIVE[offset]}, which is not modelled")
            if offset in _DMA:
                self._dma[offset] = byte
                channel, part = divmod(offset - _DMA.start, _CHANNEL)
                if part == 11 and byte & 0x80:
                    self._run_dma(channel)
            elif offset not in _READ_ONLY:
                self._history[offset] |= _WRITTEN
                self._machine.memory.write(IO + offset, bytes([byte]))

    def _run_dma(self, channel: int) -> None:
        base = _DMA.start + _CHANNEL * channel
        source, destination, control = (
            int.from_bytes(self._dma[at : at + 4], "little") for at in range(base, base + _CHANNEL, 4)
        )
        if control >> 28 & 3 or control >> 23 & 3 == 3:
            raise Halt(f"starts DMA {channel} in a timed or undefined mode, which is not modelled")
        source &= 0x07FF_FFFF if channel == 0 else 0x0FFF_FFFF
        destination &= 0x0FFF_FFFF if channel == 3 else 0x07FF_FFFF
        limit, size = 0x10000 if channel == 3 else 0x4000, 4 if control & 1 << 26 else 2
        count, steps = control % limit or limit, (size, -size, 0, size)
        if destination >> 24 == 4 and destination - size * count < IO + _DMA.stop:
            raise Halt(f"points DMA {channel} at the hardware registers, which is not modelled")
        source_step = size if source >> 27 else steps[control >> 23 & 3]  # a cartridge only counts up
        self._machine.transfer(source, source_step, destination, steps[control >> 21 & 3], size, count)
        self._dma[base + 11] &= 0x7F
