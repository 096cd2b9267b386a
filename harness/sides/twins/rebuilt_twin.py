"""The twin of a rebuilt program, which runs at its own addresses and reports in the original's."""

from __future__ import annotations

from ...symbolic import Number, Symbolic, current_path, pin
from ...world.symbolic.worlds import SymbolicWorld
from ..rebuilt import RebuiltSide
from ..run import WORD
from .code_twin import CodeTwin
from .observation import SymbolicObservation
from .run import SymbolicRun
from .sites import InRebuilt
from .twin import MOST_WORK
from .work import Meter

_UNPAIRED = 1 << 64
"""It is added to an address that the original has nothing for, which then equals none of the original's."""


class RebuiltTwin(CodeTwin):
    """Follows a rebuilt program."""

    side: RebuiltSide

    def follow(self, world: SymbolicWorld, summarise: bool = True, most_work: int = MOST_WORK) -> SymbolicObservation:
        decisions = current_path().decisions
        first = len(decisions)
        observation = super().follow(world, summarise, most_work)
        for position in range(first, len(decisions)):
            site = decisions[position].site
            if isinstance(site, tuple) and isinstance(site[0], int):
                where = self.side.unpaired(site[0])
                decisions[position] = decisions[position]._replace(site=InRebuilt(site, where))
        return observation

    def _begin(self, world: SymbolicWorld, meter: Meter, summarise: bool) -> SymbolicRun:
        run = super()._begin(world, meter, summarise)
        run.memory.to_original = self._to_original
        return run

    def _to_original(self, pointer: Number) -> Number:
        """Translate a pointer. One that varies stays symbolic as far as the object that it is in now."""
        if isinstance(pointer, Symbolic):
            arena = self.side.bound_world.arena
            around = arena if pointer.value in arena else self._run.memory.symbolic.extent(pointer.value)
            if around and (pointer >= around.start) & (pointer < around.stop):
                return pointer + (self._to_original(around.start) - around.start)
        address = pin(pointer)
        there = self.side.mover.to_original(address)
        return _UNPAIRED + address if there is None else there

    def _word_name(self, address: int) -> tuple[str, int]:
        there = self.side.mover.to_original(address)
        if there is None:
            return self.side.unpaired(address & -WORD), address
        return super()._word_name(there)
