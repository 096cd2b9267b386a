"""Collects the comparisons of one run, each with the inputs that it depends on."""

from __future__ import annotations

from typing import NamedTuple

from ..platforms.instruction import Instruction
from .inputs import Input
from .taints import Taint

_MOST_TESTS_BEFORE_A_SWITCH = 3


class Comparison(NamedTuple):
    """Two values that the function's own code has compared, and that depend on inputs."""

    site: int
    branch: int
    """The branch that this comparison decides. On a CPU with flags, it comes after the instruction that compares."""
    left: int
    right: int
    inputs: tuple[Input, ...]
    is_of_a_switch: bool = False
    """Whether `left` has then chosen where to jump, and `right` is its limit."""


class Comparisons:
    """Is told of each instruction, and of the values that the machine reports as compared."""

    def __init__(self) -> None:
        self.found: list[Comparison] = []
        self.in_flags: Taint | None = None
        """What the flags depend on."""
        self.operands: Taint | None = None
        """What the values depend on that the present instruction compares, if it compares any."""
        self._is_conditional = False
        self._switch: Taint | None = None
        self._undecided: list[Comparison] = []

    def note_instruction(self, instruction: Instruction, taint: Taint | None) -> None:
        """Note an instruction that is about to run, with the taint of the registers that it reads."""
        self.operands = self.in_flags if instruction.uses_flags else taint
        self._is_conditional = instruction.conditional
        if instruction.sets_flags:
            self.in_flags = taint
        if instruction.conditional and self._undecided:
            self.found += [each._replace(branch=instruction.pointer) for each in self._undecided]
            self._undecided.clear()
        self._switch = taint if instruction.jump and instruction.target is None else None
        if self._switch and not instruction.conditional:  # A conditional one makes its own comparison first.
            self._note_switch(instruction.pointer, self._switch)

    def note_values(self, site: int, left: int, right: int) -> None:
        """Note the two values that the present instruction compares."""
        if self.operands and self.operands.inputs:
            comparison = Comparison(site, site, left, right, self.operands.inputs)
            (self.found if self._is_conditional else self._undecided).append(comparison)
            if self._switch is not None:
                self._note_switch(site, self._switch)

    def _note_switch(self, site: int, taint: Taint) -> None:
        """Note a jump through a table. The limit of its index is in the last comparison of the same inputs."""
        for last in reversed(self.found[-_MOST_TESTS_BEFORE_A_SWITCH:]):
            if 0 <= last.left <= last.right and not set(last.inputs).isdisjoint(taint.inputs):
                self.found.append(last._replace(site=site, is_of_a_switch=True))
                return
