"""Keeps a few machines open, only to decode the instructions of programs that are not being run."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ..declare.program import Program
from ..machine.base import Machine, Setup
from ..machine.create import create_machine
from ..platforms.instruction import Instruction

_MOST_MACHINES = 4


class Decoders:
    """Makes a machine for a program when one is needed, and closes the one that has gone unused the longest."""

    def __init__(self) -> None:
        self._machines: dict[Program, Machine] = {}

    def of(self, program: Program) -> Callable[[int], Instruction]:
        """Return a function that decodes the instruction at a code pointer of a program."""
        return partial(self._decode, program)

    def _decode(self, program: Program, pointer: int) -> Instruction:
        machine = self._machines.pop(program, None)
        if machine is None:
            if len(self._machines) >= _MOST_MACHINES:
                self._machines.pop(next(iter(self._machines))).close()
            platform = program.platform
            machine = create_machine(platform, Setup(program.image.segments, platform.convention, platform.stack))
        self._machines[program] = machine
        return machine.instruction(pointer)

    def close(self) -> None:
        """Close every machine. A later request makes a new one."""
        while self._machines:
            self._machines.popitem()[1].close()
