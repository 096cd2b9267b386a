"""The side that runs machine code amid the memory of a save state."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import Any

from ..declare.case import Case
from ..declare.game import Program
from ..machine.base import Tracer
from ..support.errors import Halt, InputError
from ..world.image import WorldImage
from ..world.world import BoundWorld
from .original import OriginalSide
from .run import Run


class SideOnState(OriginalSide):
    """A store outside the declared fields stops it. What is stored may be the state's bytes, which no report
    or recording is to hold; or just what the state has there, which comparing memory would not show."""

    def __init__(self, case: Case, program: Program, bound_world: BoundWorld[Any], traceable: bool = False) -> None:
        super().__init__(case, program, bound_world, traceable)
        self.machine.vet_code = self._vet
        for routine in case.routines:
            if program.is_replaced(entry := program.entry(routine.where) & ~1, 2):
                raise InputError(
                    f"in the case {case.name}, the state has other code than the original at {program.where(entry)}: "
                    "it was saved with another release, a patch or another overlay"
                )

    def _vet(self, address: int, size: int) -> None:
        if self.program.is_replaced(address, size):
            raise Halt("has other code in the state than in its own file", address)

    @cached_property
    def _watched(self) -> OriginalSide:
        return OriginalSide(self.case, self.program, self.bound_world, traceable=True)

    def stopped_by_store(self, world: WorldImage, strays: Collection[int] = ()) -> Run:
        """A run that stops at its first store to the state's undeclared memory, or to one of `strays`."""
        side, machine = self._watched, self._watched.machine

        def access(address: int, size: int, value: int, store: bool) -> None:
            for byte in range(address, address + size) if store else ():
                if (byte in strays or machine.memory.in_image(byte)) and not side.world_memory.find(byte, 1):
                    raise Halt(f"writes to {self.program.where(byte)}, outside the declared fields", machine.site)

        machine.trace(Tracer(access=access))
        return side.observe(world)

    def stopped_by_hidden_store(self, world: WorldImage) -> Run | None:
        run = self.stopped_by_store(world)
        return run if run.stop else None

    def observe(self, world: WorldImage, thorough: bool = False) -> Run:
        run = super().observe(world, thorough)
        strays = {address for index in range(len(run.frames)) for address, _ in run.strays(index)}
        if not strays or self.machine.setup.traceable:
            return run
        stopped = self.stopped_by_store(world, strays)
        stopped.reached = run.reached
        return stopped


def original_side(case: Case, program: Program, bound_world: BoundWorld[Any], traceable: bool = False) -> OriginalSide:
    return (SideOnState if program.base else OriginalSide)(case, program, bound_world, traceable)
