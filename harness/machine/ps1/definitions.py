"""Python definitions for the GTE's instructions, and for those that the R3000 does in its own way.

The solver runs them too, on symbolic numbers.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from ...numbers import gte, s32, signed
from ...numbers.gte.registers import CONTROL, FIELDS, Field
from ...platforms.ps1 import GTE
from ..mips import integer
from ..mips.decode import MipsInstruction
from .decode import GTE_COMMANDS
from .state import LastingBus, R3000Cpu


class _Row:
    """The numbers of one field of the GTE. Each is loaded or stored only when a command asks for it."""

    def __init__(self, bus: LastingBus, field: Field) -> None:
        self._bus = bus
        self._address = GTE.start + field.offset
        self._size = field.size
        self._is_signed = field.is_signed

    def __getitem__(self, index: int) -> int:
        value = self._bus.load(self._address + index * self._size, self._size)
        return signed(value, 8 * self._size) if self._is_signed else value

    def __setitem__(self, index: int, value: int) -> None:
        self._bus.store(self._address + index * self._size, self._size, value)


class _Registers:
    """The GTE's registers in memory, with the attributes of `gte.Registers`."""

    def __init__(self, bus: LastingBus) -> None:
        vars(self)["_bus"] = bus

    def __getattr__(self, name: str) -> Any:
        row = _Row(self._bus, FIELDS[name])
        if not FIELDS[name].length:
            return row[0]
        vars(self)[name] = row
        return row

    def __setattr__(self, name: str, value: int) -> None:
        _Row(self._bus, FIELDS[name])[0] = value


def gte_of(cpu: R3000Cpu) -> gte.Registers:
    """Return the registers of a machine's GTE."""
    return cast(gte.Registers, _Registers(cpu.lasting))


def _move_from_gte(first: int, cpu: R3000Cpu, op: MipsInstruction) -> None:
    cpu.set_double(op.rt, s32(gte.read(gte_of(cpu), first + op.rd)))


def _move_to_gte(first: int, cpu: R3000Cpu, op: MipsInstruction) -> None:
    gte.write(gte_of(cpu), first + op.rd, cpu.word(op.rt))


def _load_part(is_left: bool, cpu: R3000Cpu, op: MipsInstruction) -> None:
    """Do lwl or lwr. Each merges its bytes with a load that is still under way, so the two need no gap."""
    address = cpu.address(op)
    skew = 8 * operator.index(address % 4)  # A symbolic address is pinned in these bits alone.
    unit = cpu.machine.load(address & -4, 4)
    if is_left:
        merged = unit << 24 - skew | cpu.newest(op.rt) & (1 << 24 - skew) - 1
    else:
        merged = unit >> skew | cpu.newest(op.rt) & -1 << 32 - skew
    cpu.set_double(op.rt, s32(merged))


DEFINITIONS: dict[str, Callable[[R3000Cpu, MipsInstruction], None]] = {
    **integer.DEFINITIONS,
    "lwl": partial(_load_part, True),
    "lwr": partial(_load_part, False),
    "mfc2": partial(_move_from_gte, 0),
    "cfc2": partial(_move_from_gte, CONTROL),
    "mtc2": partial(_move_to_gte, 0),
    "ctc2": partial(_move_to_gte, CONTROL),
    "lwc2": lambda cpu, op: gte.write(gte_of(cpu), op.rt, cpu.machine.load(cpu.address(op), 4)),
    "swc2": lambda cpu, op: cpu.machine.store(cpu.address(op), 4, gte.read(gte_of(cpu), op.rt)),
    **dict.fromkeys(GTE_COMMANDS, lambda cpu, op: gte.run(gte_of(cpu), op.word)),
}
