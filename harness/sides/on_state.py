"""The side that runs machine code amid the memory of a save state."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ..declare.case import Case
from ..declare.program import Program
from ..machine.base import Tracer
from ..support.errors import Halt, InputError
from ..world.image import WorldImage
from ..world.world import BoundWorld
from .original import OriginalSide
from .run import Run


class SideOnState(OriginalSide):
    """Runs machine code as OriginalSide does, but a store outside the declared fields stops it.

    There are two reasons. The stored value may come from the state, whose bytes no report or recording is to hold.
    And it may be just what the state already has there, which comparing memory would not show.
    """

    def __init__(self, case: Case, program: Program, bound_world: BoundWorld[Any], traceable: bool = False) -> None:
        super().__init__(case, program, bound_world, traceable)
        self.machine.vet_code = self._vet_code
        platform = self.machine.platform
        for routine in case.routines:
            entry = platform.code_address(program.entry(routine.where))
            if program.is_replaced(entry, platform.shortest_instruction):
                raise InputError(
                    f"in the case {case.name}, the state has other code than the original at {program.where(entry)}: "
                    "it was saved with another release, a patch or another overlay"
                )

    def _vet_code(self, address: int, size: int) -> None:
        if self.program.is_replaced(address, size):
            raise Halt("has other code in the state than in its own file", address)

    def observe(self, world: WorldImage, thorough: bool = False) -> Run:
        run = super().observe(world, thorough)
        strays = {address for index in range(len(run.frames)) for address, _ in run.strays(index)}
        if not strays or self.machine.setup.traceable:
            return run
        stopped = self._run_until_stray_store(world, strays, thorough)
        stopped.reached = run.reached
        return stopped

    def stopped_by_hidden_store(self, world: WorldImage) -> Run | None:
        run = self._run_until_stray_store(world, (), thorough=False)
        return run if run.stop else None

    def _run_until_stray_store(self, world: WorldImage, strays: Collection[int], thorough: bool) -> Run:
        """Return a run that stops at its first store to the state's undeclared memory, or to one of `strays`."""
        side = self.traceable
        machine = side.machine

        def on_access(address: int, size: int, value: int, is_store: bool) -> None:
            if not is_store:
                return
            for byte in range(address, address + size):
                if (byte in strays or machine.memory.in_image(byte)) and not side.world_memory.find(byte, 1):
                    raise Halt(f"writes to {self.program.where_data(byte)}, outside the declared fields", machine.site)

        return side.observe_with(Tracer(access=on_access), world, thorough)


def original_side(case: Case, program: Program, bound_world: BoundWorld[Any], traceable: bool = False) -> OriginalSide:
    """Return the side that runs a program, on its save state if it has one."""
    if program.base:
        return SideOnState(case, program, bound_world, traceable)
    return OriginalSide(case, program, bound_world, traceable)
