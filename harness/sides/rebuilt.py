"""The side that runs another build of the original. It runs at its own addresses, and reports in the original's."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from ..declare.case import Case
from ..declare.hook import Hook
from ..declare.rebuilt_program import Rebuilt as Rebuilt
from ..support.errors import InputError
from ..world.image import WorldImage
from ..world.names import Names
from ..world.types import Plain
from ..world.world import BoundWorld
from .observation import Frame
from .original import OriginalSide
from .rebuilt_worlds import WorldMover
from .run import Run

_SLOWER = 8
"""How many times the original's budget a rebuilt routine may spend. An unoptimised build needs several."""
_LARGEST_BUDGET = (1 << 31) - 1


class _PairedNames(Names):
    """Names the rebuilt program's addresses as the original's side names the same things."""

    def __init__(self, names: Names, side: RebuiltSide, original_world: WorldImage) -> None:
        vars(self).update(vars(names))
        self._side = side
        self.blocks = list(names.blocks)
        for placed in original_world.objects:
            self.blocks[placed.number] = self.blocks[placed.number]._replace(address=placed.address)

    def pointer(self, address: int) -> Plain:
        """Return a pointer as the original's side would give it, or by its name here if the original lacks it."""
        there = self._side.mover.to_original(address)
        if there is None:
            return f"&{self._side.unpaired(address)}"
        return super().pointer(there)


class RebuiltRun(Run):
    """One run of the rebuilt program."""

    def __init__(self, side: RebuiltSide, world: WorldImage) -> None:
        super().__init__(side, side.mover.moved(world))
        self._side = side
        self._original_world = world
        self.raw = None  # its pointers are not the original's, so equal bytes prove nothing

    @cached_property
    def names(self) -> Names:
        """The names of its addresses, which are those that the original's side uses."""
        return _PairedNames(super().names, self._side, self._original_world)

    def known_as(self, address: int) -> int:
        """Return the address by which the original's side knows the same place, or 0 if it has none."""
        return self._side.mover.to_original(super().known_as(address)) or 0

    def _note_strays(self, frame: Frame, strays: Iterator[tuple[str, int, int]]) -> None:
        super()._note_strays(frame, (self._paired_stray(*stray) for stray in strays))

    def _paired_stray(self, name: str, address: int, value: int) -> tuple[str, int, int]:
        if name != f"{address & ~3:#010x}":
            return name, address, value  # it is named after one of the world's objects
        there = self._side.mover.to_original(address)
        if there is None:
            return self._side.unpaired(address & ~3), address, value
        return f"{there & ~3:#010x}", there, value


class RebuiltSide(OriginalSide):
    """Runs a rebuilt program on the worlds and the hooks of a case that was written for the original."""

    IS_A_PORT = True
    program: Rebuilt

    def __init__(self, case: Case, program: Rebuilt, bound_world: BoundWorld[Any], traceable: bool = False) -> None:
        if case.state:
            raise InputError(f"the case {case.name} lies on a save state, whose addresses fit no other build")
        self._original_case = case
        self._original_world = bound_world
        program = program.needing(
            code=[*(routine.where for routine in case.routines), *(hook.routine for hook in case.hooks)],
            data=[field.where for field in bound_world.fields.values() if field.where],
            overlays=case.overlays,
        )
        self.mover = WorldMover(program, bound_world)
        patient = replace(case, budget=min(_SLOWER * case.budget, _LARGEST_BUDGET))
        try:
            super().__init__(patient, program, self.mover.bound_world, traceable)
        except InputError as error:
            if str(program.path) in str(error):
                raise
            raise InputError(f"with {program.path}: {error}") from None

    def traceable_copy(self) -> Self:
        return type(self)(self._original_case, self.program, self._original_world, traceable=True)

    def hook(self, hook: Hook, handler: Callable[[], bool]) -> None:
        """Put a hook in place, if the build has its routine. If not, the original's calls of it are a mismatch."""
        if self.program.find(hook.routine) is not None:
            super().hook(hook, handler)

    def unpaired(self, address: int) -> str:
        """Return the name of a place that only the rebuilt program has."""
        return f"{self.program.where(address)} of {self.program.path.name}"

    def _begin(self, world: WorldImage) -> Run:
        return RebuiltRun(self, world)
