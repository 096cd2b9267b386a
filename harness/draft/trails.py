"""The *trail* of a run: each instruction that it ran, with what its skipped callees did to the result registers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..platforms.instruction import Instruction
from ..signatures.places import result_registers
from ..sweep.record import Happening
from .fates import last_write
from .runs import Run
from .side import CaseSide


class Trail(NamedTuple):
    """A run that returned."""

    run: Run
    instructions: Sequence[Instruction]
    registers: Mapping[str, int]
    """What the registers for arguments and results held in the end."""
    junk: frozenset[str]
    """The result registers that a skipped callee was the last to have a right to, and gave no result in."""


def trail_of(side: CaseSide, run: Run) -> Trail:
    """Return the trail of a run that has returned."""
    results = frozenset(result_registers(side.function.platform.convention))
    spoiler = Instruction(0, 0, str, None, writes=results)
    instructions = [side.instruction(site) for site in run.sites]
    for moment, step in reversed(list(zip(run.record.moments, run.log.moment_steps, strict=False))):
        if moment.happening is Happening.CALL:
            values = side.function.callees[moment.name].signature.results
            answered = results.intersection(location for each in values for location in each.locations)
            instructions[step + 1 : step + 1] = [spoiler, Instruction(0, 0, str, None, writes=answered)]
    last_writes = {register: last_write(register, instructions) for register in results}
    junk = frozenset(
        name for name, index in last_writes.items() if index is not None and instructions[index] is spoiler
    )
    return Trail(run, instructions, run.record.moments[-1].plain.registers, junk)
