"""The table of BIOS calls by number. The numbers and the arguments are as GBATEK gives them."""

from collections.abc import Callable, Sequence
from typing import Protocol

from ....support.errors import Halt
from ..bus import Bus
from . import affine, arithmetic, copies, decompression
from .registers import Changes

_BYTES, _HALFWORDS = 1, 2


class Cpu(Bus, Protocol):
    """The bus and the registers."""

    @property
    def words(self) -> Sequence[int]:
        """The registers, from r0 on."""

    def set(self, name: str, value: int, /) -> None:
        """Put the low 32 bits of a value in a register."""


def call(cpu: Cpu, number: int) -> None:
    """Do what `swi number` does. Halt if that call is not modelled."""
    r0, r1, r2, r3 = cpu.words[:4]
    for register, value in _serve(cpu, number, r0, r1, r2, r3).items():
        if value is None:
            # Junk changes between runs, so a routine that depends on the leftover is found out.
            value = cpu.memory.junk.named(register, 4)
        cpu.set(register, value)


def _serve(bus: Bus, number: int, r0: int, r1: int, r2: int, r3: int) -> Changes:
    calls: dict[int, Callable[[], Changes]] = {
        0x06: lambda: arithmetic.divide(r0, r1),
        0x07: lambda: arithmetic.divide(r1, r0),
        0x08: lambda: arithmetic.square_root(r0),
        0x09: lambda: arithmetic.arc_tangent(r0),
        0x0A: lambda: arithmetic.angle_of(r0, r1),
        0x0B: lambda: copies.cpu_set(bus, r0, r1, r2),
        0x0C: lambda: copies.cpu_fast_set(bus, r0, r1, r2),
        0x0E: lambda: affine.set_backgrounds(bus, r0, r1, r2),
        0x0F: lambda: affine.set_objects(bus, r0, r1, r2, r3),
        0x10: lambda: decompression.unpack_bits(bus, r0, r1, r2),
        0x11: lambda: decompression.lz77(bus, r0, r1, store_size=_BYTES),
        0x12: lambda: decompression.lz77(bus, r0, r1, store_size=_HALFWORDS),
        0x13: lambda: decompression.huffman(bus, r0, r1),
        0x14: lambda: decompression.run_lengths(bus, r0, r1, store_size=_BYTES),
        0x15: lambda: decompression.run_lengths(bus, r0, r1, store_size=_HALFWORDS),
        0x16: lambda: decompression.differences(bus, r0, r1, unit_size=_BYTES, store_size=_BYTES),
        0x17: lambda: decompression.differences(bus, r0, r1, unit_size=_BYTES, store_size=_HALFWORDS),
        0x18: lambda: decompression.differences(bus, r0, r1, unit_size=_HALFWORDS, store_size=_HALFWORDS),
    }
    if number not in calls:
        raise Halt(f"makes BIOS call {number:#04x}, which is not modelled")
    return calls[number]()
