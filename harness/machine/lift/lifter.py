"""What is learnt of one machine's code, and kept from one run to the next."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module

from ...support.errors import Halt
from ..base import Machine
from .joins import Joins
from .meaning import Meaning, Semantics
from .summaries import Summaries


class Lifter:
    """Lifts each instruction of a traceable machine once. Its platform must name a `Semantics`."""

    def __init__(
        self, machine: Machine, routines: Mapping[str, int] | None = None, libraries: Mapping[str, int] | None = None
    ) -> None:
        """`routines` and `libraries` give the code pointers, by name, of the routines that may be summarised.

        One of `routines` is tried as the operation that its name stands for, and one of `libraries` as any.
        """
        self.machine = machine
        module, name = machine.platform.semantics.split(":")
        machines = __name__.rsplit(".", 2)[0]
        self.semantics: Semantics[Machine] = getattr(import_module(module, machines), name)(machine)
        self.joins = Joins(machine)
        self.summaries = Summaries(machine, routines or {}, libraries or {})
        self._meanings: dict[int, tuple[memoryview, bytes, Meaning]] = {}

    def close(self) -> None:
        """Let go of the machine's memory. Call it before the machine is closed."""
        self._meanings.clear()

    def meaning(self, pointer: int) -> Meaning:
        """Return the meaning of the instruction that memory now holds at a code pointer, or raise Halt."""
        known = self._meanings.get(pointer)
        if known is not None and known[0] == known[1]:
            return known[2]
        meaning = self.semantics.lift(pointer)
        address = self.machine.platform.code_address(pointer)
        live = self.machine.memory.span(address, meaning.instruction.size).live
        self._meanings[pointer] = live, live.tobytes(), meaning
        return meaning

    def forget(self) -> None:
        """Lift every instruction anew. That is needed only if code has changed around instructions that have not."""
        self._meanings.clear()
        self.joins = Joins(self.machine)
        self.semantics.forget()

    def is_ordinary(self, pointer: int) -> bool:
        """Say whether the machine would simply run the instruction here, with no hook to serve and no objection."""
        machine, platform = self.machine, self.machine.platform
        address = platform.code_address(pointer)
        if platform.fold(address) in machine.hooks or address in machine.return_traps or address in self.summaries:
            return False
        try:
            machine.check_code(address, platform.shortest_instruction)
        except Halt:
            return False
        return True
