"""Finds where the two ways of a branch come together again. That is only a guess, which `stepper` then tries."""

from __future__ import annotations

from ...platforms.instruction import Instruction
from ...support.errors import Halt
from ..base import Machine

EXIT = -1
"""Stands for wherever the routine returns to."""

_LONGEST_WAY = 24
_DEEPEST_NESTING = 4


class Joins:
    """Looks along both ways of a branch, over any inner branches that join too, but over no call."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._joins: dict[int, int | None] = {}

    def after(self, jump: Instruction) -> int | None:
        """Return the code pointer at which both ways of a conditional jump meet, or EXIT, or None."""
        if jump.pointer not in self._joins:
            self._joins[jump.pointer] = self._search(jump, ())
        return self._joins[jump.pointer]

    def _search(self, jump: Instruction, outer: tuple[int, ...]) -> int | None:
        if jump.jump == "call" or jump.pointer in outer or len(outer) >= _DEEPEST_NESTING:
            return None
        outer = (*outer, jump.pointer)
        ways = [[EXIT if jump.jump == "return" else jump.target], [jump.following]]
        # The ways grow in turn, so that little is decoded past a join that is near.
        for _ in range(_LONGEST_WAY):
            for way, other in (ways, ways[::-1]):
                if way[-1] is not None and way[-1] in other:
                    return way[-1]
            for way in ways:
                way.append(self._next(way[-1], outer))
        return None

    def _next(self, pointer: int | None, outer: tuple[int, ...]) -> int | None:
        """Return the next place that control must reach from here, if that is known."""
        if pointer is None or pointer == EXIT:
            return None
        try:
            instruction = self._machine.instruction(pointer)
        except Halt:
            return None
        if not instruction.jump:
            return instruction.following
        if instruction.conditional:
            return self._search(instruction, outer)
        if instruction.jump == "return":
            return EXIT
        return None if instruction.jump == "call" else instruction.target
