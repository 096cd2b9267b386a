"""Takes the notes of machine code: the original's, and that of a rebuilt port."""

from __future__ import annotations

from collections import Counter
from functools import cache

from ...machine.base import Tracer
from ...sides.original import OriginalSide
from ...sides.watch_code import trace_one_frame
from ...world.image import WorldImage
from .budget import Budget
from .trails import Compared, Mark, OriginalValues, Stretch

_WHOLE_STEPS = 5_000
_TURNS_OF_A_LOOP = 12
"""After `_WHOLE_STEPS`, an instruction is passed over once it has run this often."""
_LONGEST_TRACED = 15_000
"""A frame for which the machine's `effort` is greater than this would take too long to trace."""
_WORK_FOR_A_SKIPPED_STEP = 1.5
_WORK_FOR_A_STEP = 7
_WORK_FOR_A_RUN = 200
_WORD = 0xFFFF_FFFF


class CodeProbe:
    """Traces single frames of one side's machine code."""

    def __init__(self, side: OriginalSide, budget: Budget) -> None:
        self._plain = side
        self._side = side.traceable
        self._machine = self._side.machine
        self._budget = budget
        self._instruction = cache(self._machine.instruction)
        self._stretch = Stretch()
        self._values = OriginalValues()
        self._previous: int | None = None
        self._steps = 0
        self._skipped = 0
        self._turns: Counter[int] = Counter()

    def trace(self, world: WorldImage, frame_index: int) -> tuple[Stretch, OriginalValues | None]:
        """Return the notes of one frame, and the values that it used unless the run is too long."""
        side, machine = self._side, self._machine
        self._stretch, self._values, self._previous = Stretch(), OriginalValues(), None
        self._steps = self._skipped = 0
        self._turns.clear()
        frames = len(self._plain.observe(world))
        self._budget.used += _WORK_FOR_A_RUN + self._plain.machine.effort
        if self._plain.machine.effort > _LONGEST_TRACED * max(1, frames):
            return self._stretch, None

        def on_event() -> None:
            self._stretch.events.append(len(self._stretch.notes))

        try:
            trace_one_frame(side, machine, world, frame_index, Tracer(self._on_step, self._on_compare), on_event)
        finally:
            machine.trace(Tracer())
        self._budget.used += machine.effort + _WORK_FOR_A_STEP * self._steps + _WORK_FOR_A_SKIPPED_STEP * self._skipped
        self._values.is_partial = self._skipped > 0
        return self._stretch, self._values

    def _on_step(self) -> None:
        machine, notes = self._machine, self._stretch.notes
        pointer = machine.site
        if self._previous is not None:
            for register in sorted(self._instruction(self._previous).writes):
                value = machine.get(register) & _WORD
                notes.append((self._previous, value))
                self._values.add(self._previous, value)
        self._turns[pointer] += 1
        if self._steps > _WHOLE_STEPS and self._turns[pointer] > _TURNS_OF_A_LOOP:
            self._skipped += 1
            self._previous = None
            return
        self._steps += 1
        for register in sorted(self._instruction(pointer).reads):
            self._values.add(pointer, machine.get(register))
        notes.append((pointer, None))
        self._previous = pointer

    def _on_compare(self, left: int, right: int) -> None:
        if self._previous is None:
            return
        pointer = self._machine.site
        self._values.compared.setdefault(pointer, []).append((left, right))
        for value in (left, right):
            if isinstance(value, int):
                self._values.add(pointer, value)
        self._stretch.notes.append((pointer, Compared(left, right)))
        self._stretch.notes.append((pointer, Mark.TRUE if left < right else Mark.FALSE))
        if left == right:
            self._stretch.notes.append((pointer, Mark.TIE))
