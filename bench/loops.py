"""One tight loop in the code of several CPUs, for timing their machines against each other.

Each round adds a counter to a word in memory, steps a pointer by 0, and skips an instruction if the counter is even.
"""

from __future__ import annotations

from contextlib import closing
from typing import NamedTuple

from harness.machine.base import Setup
from harness.machine.create import create_machine
from harness.platforms import registry
from harness.support.junk import ZEROS

from .timing import Costs, timed

_ROM = 0x0800_0000
_PROCESS = 0x40_1000
_MOST_INSTRUCTIONS_IN_A_ROUND = 10
_ROUNDS_TO_WARM_UP = 10_000


class Loop(NamedTuple):
    """The loop on one machine."""

    machine: str
    entry: int
    """The code pointer to its first instruction."""
    code: str
    """Its bytes, in hex."""
    registers: tuple[str, str, str]
    """Those of the pointer, the step and the counter."""
    baseline: str
    """The name of the loop that it is compared with."""


_THUMB = "0468 a418 0460 4018 d407 00d0 0133 013a f6d1 7047"
_ARM = "004090e5 024084e0 004080e5 010080e0 010012e3 01308312 012052e2 f7ffff1a 1eff2fe1"
_AARCH64 = "040040b9 8400020b 040000b9 0000018b 42000036 63040011 42040071 21ffff54 c0035fd6"
_X86 = "010b 01d3 f6c101 7401 40 49 75f3 c3"
_ARM_REGISTERS = "r0", "r1", "r2"

LOOPS = {
    "`gba`, Thumb": Loop("gba", _ROM | 1, _THUMB, _ARM_REGISTERS, "`gba`, Thumb"),
    "`arm`, Thumb": Loop("arm", _PROCESS | 1, _THUMB, _ARM_REGISTERS, "`gba`, Thumb"),
    "`gba`, ARM": Loop("gba", _ROM, _ARM, _ARM_REGISTERS, "`gba`, ARM"),
    "`arm`, ARM": Loop("arm", _PROCESS, _ARM, _ARM_REGISTERS, "`gba`, ARM"),
    "`aarch64`": Loop("aarch64", _PROCESS, _AARCH64, ("x0", "x1", "x2"), "`gba`, ARM"),
    "`x86`": Loop("x86", _PROCESS, _X86, ("ebx", "edx", "ecx"), "`gba`, ARM"),
}


def cost_of_a_round(loop: Loop, rounds: int) -> float:
    """Return the CPU seconds for one round, in a call that makes this many."""
    platform = registry.platform(loop.machine)
    segments = [(platform.code_address(loop.entry), bytes.fromhex(loop.code))]
    budget = _MOST_INSTRUCTIONS_IN_A_ROUND * (rounds + _ROUNDS_TO_WARM_UP)
    costs: Costs = {}
    with closing(
        create_machine(platform, Setup(segments, platform.convention, platform.stack, budget=budget))
    ) as machine:
        for part, count in (("warming up", _ROUNDS_TO_WARM_UP), ("timed", rounds)):
            machine.begin(ZEROS)
            values = zip(loop.registers, (platform.arena.start, 0, count), strict=True)
            with timed(costs, part, count):
                machine.call(loop.entry, [((register,), "long", value) for register, value in values])
    return costs["timed"]
