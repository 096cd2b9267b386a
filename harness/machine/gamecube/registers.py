"""Gekko's registers, and the *cells* in which the machine and the solver keep them.

A cell is a register, or a part of one that has a life of its own. The quantisation registers and the float unit's mode
are not here: they keep their values from one routine to the next, so they are memory (see `platforms.gamecube`).
"""

from __future__ import annotations

from typing import NamedTuple


class Part(NamedTuple):
    """Where a cell lies in its register."""

    register: str
    shift: int
    bits: int


GENERAL = ("r0", "sp", *(f"r{n}" for n in range(2, 32)))
FLOATS = tuple(f"f{n}" for n in range(32))
"""The first half of each float register, which is all of it to an instruction that is not paired."""
SECOND_HALVES = tuple(f"{name}+8" for name in FLOATS)
CONDITIONS = tuple(f"cr{n}.{bit}" for n in range(8) for bit in ("lt", "gt", "eq", "so"))
"""The bits of the condition register, in the order in which instructions number them."""
SUMMARY_OVERFLOW, OVERFLOW, CARRY = "xer.so", "xer.ov", "xer.ca"
RESERVED = "reservation"
"""1 from a `lwarx` until the next `stwcx.`."""
STATUS = "fpscr"
"""The float unit's flags. They have no cell, since only `fpu.Fpu` knows them."""

PARTS = {
    **{name: Part(name, 0, 32) for name in (*GENERAL, "lr", "ctr")},
    **{name: Part(name[:3], 3 - number % 4, 1) for number, name in enumerate(CONDITIONS)},
    "xer": Part("xer", 0, 16),
    SUMMARY_OVERFLOW: Part("xer", 31, 1),
    OVERFLOW: Part("xer", 30, 1),
    CARRY: Part("xer", 29, 1),
    "msr": Part("", 0, 32),
    RESERVED: Part("", 0, 1),
    **{name: Part(name, 0, 64) for name in FLOATS},
    **{name: Part(first, 64, 64) for name, first in zip(SECOND_HALVES, FLOATS, strict=True)},
}
"""Each cell, by its name. One that is in no register starts without junk."""

INDEXES = {name: index for index, name in enumerate(PARTS)}
"""Where the machine keeps each cell in its list. Those of float registers hold Python floats."""
FIRST_FLOAT = INDEXES[FLOATS[0]]
LOWEST_STACK = len(INDEXES)
"""The index of one more entry: the lowest value that the stack pointer has had."""

REGISTERS = (*dict.fromkeys(part.register for part in PARTS.values() if part.register), STATUS)

USUAL_MSR = 0xB032
"""The machine state register of a running game: interrupts, floats and address translation are on."""
