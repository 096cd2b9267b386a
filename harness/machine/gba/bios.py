"""The BIOS calls that game logic uses."""

from __future__ import annotations

from math import isqrt
from typing import TYPE_CHECKING

from ...numbers import div, rem, s32
from ...support.errors import Halt

if TYPE_CHECKING:
    from .machine import Gba

_FILL, _WORDS, _COUNT = 1 << 24, 1 << 26, 0x1F_FFFF


def _divide(machine: Gba, number: int, divisor: int) -> dict[str, int | None]:
    if divisor == 0:
        raise Halt("asks the BIOS to divide by zero, which hangs the console")
    quotient = div(s32(number), s32(divisor))
    return {"r0": quotient, "r1": rem(s32(number), s32(divisor)), "r3": abs(quotient)}


def _copy(machine: Gba, size: int, count: int) -> dict[str, int | None]:
    source, destination, control = machine.words[:3]
    if not source & 0x0E00_0000:
        raise Halt("asks the BIOS to copy from its own area, which is not modelled")
    if size == 2 and (source | destination) & 1:
        raise Halt("asks the BIOS to copy halfwords at an odd address, which is not modelled")
    machine.transfer(source, 0 if control & _FILL else size, destination, size, size, count)
    return dict.fromkeys(("r0", "r1", "r3"))


def call(machine: Gba, number: int) -> None:
    """Registers that the BIOS leaves with no documented value become junk."""
    r0, r1, r2 = machine.words[:3]
    match number:
        case 0x06:  # Div
            results = _divide(machine, r0, r1)
        case 0x07:  # DivArm
            results = _divide(machine, r1, r0)
        case 0x08:  # Sqrt
            results = {"r0": isqrt(r0), "r1": None, "r3": None}
        case 0x0B:  # CpuSet
            results = _copy(machine, 4 if r2 & _WORDS else 2, r2 & _COUNT)
        case 0x0C:  # CpuFastSet moves eight words at a time
            results = _copy(machine, 4, (r2 & _COUNT) + 7 & ~7)
        case _:
            raise Halt(f"makes BIOS call {number:#04x}, which is not modelled")
    for register, value in results.items():
        machine.set(register, machine.memory.junk.named(register, 4) if value is None else value)
