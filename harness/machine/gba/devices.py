"""The hardware registers. One that a routine reads is an input, unless the routine has written it and it reads back.

The bits that read back are those of GBATEK. An offset here is a byte's distance from the first register.
"""

from typing import Protocol

from ...support.errors import Halt
from ..base import bad_access
from ..shadow.area import DEVICES
from . import dma
from .bus import Bus

IO = 0x0400_0000
_SIZE = 0x400

# What has happened to a byte in this world.
_PLACED, _WRITTEN = 1, 2

_DMA = range(0xB0, 0xE0)
_INTERRUPT_FLAGS = (0x202, 0x203)
_READ_ONLY = {0x06, 0x07, 0x130, 0x131}  # VCOUNT and KEYINPUT
_WRITE_ONLY = {*range(0x10, 0x48), *range(0x4C, 0x50), *range(0x54, 0x58)}  # scrolls, window edges, MOSAIC and BLDY
_WITH_SIDE_EFFECTS = {
    **dict.fromkeys(range(0xA0, 0xA8), "a sound FIFO"),
    **dict.fromkeys(_INTERRUPT_FLAGS, "IF"),
    0x301: "HALTCNT",
}
_HALFWORDS_THAT_READ_BACK = {
    0x000: 0xFFF7,  # DISPCNT: only the BIOS can set bit 3
    0x002: 0x0001,  # the green swap
    0x008: 0xDFFF,  # BG0CNT
    0x00A: 0xDFFF,  # BG1CNT
    0x00C: 0xFFFF,  # BG2CNT
    0x00E: 0xFFFF,  # BG3CNT
    0x048: 0x3F3F,  # WININ
    0x04A: 0x3F3F,  # WINOUT
    0x050: 0x3FFF,  # BLDCNT
    0x052: 0x1F1F,  # BLDALPHA
    0x082: 0x770F,  # SOUNDCNT_H
    0x088: 0xC3FE,  # SOUNDBIAS
    0x102: 0x00C7,  # TM0CNT_H
    0x106: 0x00C7,  # TM1CNT_H
    0x10A: 0x00C7,  # TM2CNT_H
    0x10E: 0x00C7,  # TM3CNT_H
    0x132: 0xC3FF,  # KEYCNT
    0x200: 0x3FFF,  # IE
    0x204: 0x5FFF,  # WAITCNT
    0x206: 0x0000,
    0x208: 0x0001,  # IME
    0x20A: 0x0000,
}
_READ_BACK = {
    offset + n: byte
    for offset, bits in _HALFWORDS_THAT_READ_BACK.items()
    for n, byte in enumerate(bits.to_bytes(2, "little"))
}
_READ_BACK[0x005] = 0xFF  # the high byte of DISPSTAT; its low byte changes with time


def is_plain_register(offset: int, is_store: bool) -> bool:
    """Say whether a byte takes a store as memory does, or gives what the world has put there until it is written."""
    if offset in _DMA:
        return False
    if is_store:
        return offset not in _READ_ONLY and offset not in _WITH_SIDE_EFFECTS
    return offset not in _WRITE_ONLY


class Console(Bus, Protocol):
    """The bus, and room for the state of the registers."""

    @property
    def state(self) -> memoryview:
        """The machine's state page. Each world starts with zeros from `area.DEVICES` on."""


class Devices:
    """The hardware registers of one machine. What a routine writes is kept in memory, where it is compared."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._declared: set[int] = set()
        self._history = console.state[DEVICES : DEVICES + _SIZE]
        # Only a transfer's effect is compared, and not how it was asked for. So these registers are kept apart.
        self._dma_registers = console.state[DEVICES + _SIZE : DEVICES + _SIZE + _DMA.stop]

    def declare(self, offset: int, size: int) -> None:
        """Note that every world gives these bytes a value."""
        self._declared.update(range(offset, offset + size))

    def place(self, offset: int, size: int) -> None:
        """Note that this world gives these bytes a value."""
        for each in range(offset, offset + size):
            self._history[each] |= _PLACED

    def read_byte(self, offset: int) -> int:
        """Return what the console would read, or halt if that is not known."""
        if offset in _DMA:
            return self._read_dma(offset)
        if offset in _WRITE_ONLY:
            raise _cannot_be_read(offset)
        if self._history[offset] & _WRITTEN:
            if offset not in _READ_BACK:
                raise Halt(f"reads back the hardware register at {IO + offset:#010x}, which is not modelled")
            return self._in_memory(offset) & _READ_BACK[offset]
        if not self._is_in_the_world(offset):
            address = IO + offset
            raise bad_access(f"reads the hardware register at {address:#010x}, which the world does not set", address)
        return self._in_memory(offset)

    def write(self, start: int, data: bytes) -> None:
        """Store bytes in rising order, and make any DMA transfer that they start."""
        for offset, byte in enumerate(data, start):
            if offset in _WITH_SIDE_EFFECTS:
                raise Halt(f"writes to {_WITH_SIDE_EFFECTS[offset]}, which is not modelled")
            if offset in _DMA:
                self._write_dma(offset, byte)
            elif offset not in _READ_ONLY:
                self._history[offset] |= _WRITTEN
                self._console.memory.write(IO + offset, bytes([byte]))

    def _is_in_the_world(self, offset: int) -> bool:
        return offset in self._declared or bool(self._history[offset] & _PLACED)

    def _in_memory(self, offset: int) -> int:
        return self._console.memory.read(IO + offset, 1)[0]

    def _read_dma(self, offset: int) -> int:
        channel, part = divmod(offset - _DMA.start, dma.CHANNEL.size)
        if part < dma.COUNT_OFFSET:
            raise _cannot_be_read(offset)
        if part < dma.CONTROL_OFFSET:
            return 0
        if self._is_in_the_world(offset) and not self._history[offset] & _WRITTEN:
            return self._in_memory(offset)
        # A channel that neither the world nor the routine has set is idle, and reads as 0.
        return self._dma_registers[offset] & (dma.control_bits(channel) >> 8 * (part - dma.CONTROL_OFFSET))

    def _write_dma(self, offset: int, byte: int) -> None:
        channel, part = divmod(offset - _DMA.start, dma.CHANNEL.size)
        self._history[offset] |= _WRITTEN
        self._dma_registers[offset] = byte
        if part == dma.CONTROL_OFFSET + 1 and (byte << 8) & dma.ENABLE:
            self._run_dma(channel)
            self._dma_registers[offset] &= ~(dma.ENABLE >> 8)
        if self._is_in_the_world(offset):  # a register that is a field is compared like any other
            self._console.memory.write(IO + offset, self._dma_registers[offset : offset + 1])

    def _run_dma(self, channel: int) -> None:
        first = _DMA.start + channel * dma.CHANNEL.size
        for offset in range(first, first + dma.CHANNEL.size):
            if self._is_in_the_world(offset) and not self._history[offset] & _WRITTEN:
                self._dma_registers[offset] = self._in_memory(offset)
        source, destination, count, control = dma.CHANNEL.unpack_from(self._dma_registers, first)
        dma.run(self._console, channel, source, destination, count, control & dma.control_bits(channel))
        if control & dma.INTERRUPT:  # the world's value of IF no longer holds
            for offset in _INTERRUPT_FLAGS:
                self._history[offset] |= _WRITTEN


def _cannot_be_read(offset: int) -> Halt:
    return Halt(f"reads the hardware register at {IO + offset:#010x}, which can only be written")
