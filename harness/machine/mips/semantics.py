"""The meanings of MIPS instructions, for the solver.

SLEIGH lacks the consoles' CPUs, and silently reads some of their instructions as others. So the machine's own decoder
is used, and most meanings are the machine's own Python definitions, run on symbolic numbers.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar, TypeVar

from ...numbers import s32
from ...platforms.instruction import Instruction
from ...symbolic import Number, negate, wrap
from ..base import TAKEN
from ..lift.meaning import LeftToMachine, Meaning, Semantics, State, no_effect, refusing
from . import integer, integer_meanings
from .cells import CONDITION, CellCpu
from .decode import MipsInstruction
from .flow import BRANCHES, JUMPS, fixed_direction, target_of
from .machine import MipsMachine
from .state import GPR_NAMES, RA

M = TypeVar("M", bound=MipsMachine, covariant=True)
AnyDefinition = Callable[[Any, MipsInstruction], None]
"""A definition that takes what `MipsSemantics.cell_cpu` returns."""

_TESTS: dict[str, Callable[[Number, Number], Number]] = {
    "beq": lambda a, b: a == b,
    "bne": lambda a, b: a != b,
    "blez": lambda a, _: a <= 0,
    "bgtz": lambda a, _: a > 0,
    "bltz": lambda a, _: a < 0,
    "bgez": lambda a, _: a >= 0,
}


class MipsSemantics(Semantics[M]):
    """A subclass sets `cells`, which has those of `cells.integer_cells`, and adds to the definitions."""

    DEFINITIONS: ClassVar[Mapping[str, AnyDefinition]] = {**integer.DEFINITIONS, **integer_meanings.DEFINITIONS}
    needs_alignment = True

    def cell_cpu(self, state: State) -> CellCpu:
        """Return the view of the cells that the definitions are given."""
        return CellCpu(state, self.cells["sp"].bits, self.machine.cpu.is_big_endian)

    def definition(self, op: MipsInstruction, instruction: Instruction) -> AnyDefinition | None:
        """Return what an instruction that is no jump does, or None if that is left to the machine."""
        return self.DEFINITIONS.get(op.name)

    def junk_bits(self, name: str) -> int:
        if name == "t9" and self.machine.get(name) & 0xFFFF_FFFF in self.machine.position_independent:
            return 0
        if name in GPR_NAMES:  # The machine leaves them sign-extended, as compiled code does.
            return 32
        return super().junk_bits(name)

    def lift(self, pointer: int) -> Meaning:
        op = self.machine.decode(pointer)
        instruction = self.machine.instruction(pointer)
        if op.name in JUMPS:
            return Meaning(instruction, partial(_jump, op, pointer))
        if op.name in BRANCHES:
            return _branch(op, instruction)
        if op.name in self.machine.TRANSLATOR.NO_EFFECT or not op.word:
            return Meaning(instruction, no_effect)
        definition = self.definition(op, instruction)
        if definition is None:
            return refusing(instruction, LeftToMachine("not modelled"))
        condition = None
        if op.name in ("movz", "movn"):
            condition = partial(_test, _TESTS["beq" if op.name == "movz" else "bne"], op.rt, 0)
        return Meaning(instruction, lambda state: definition(self.cell_cpu(state), op), condition)


def _register(state: State, number: int) -> Number:
    return state.get(GPR_NAMES[number]) if number else 0


def _test(test: Callable[[Number, Number], Number], first: int, second: int, state: State) -> Number:
    return test(_register(state, first), _register(state, second))


def _link(number: int, pointer: int, state: State) -> None:
    if number:
        state.set(GPR_NAMES[number], s32(pointer + 8))


def _jump(op: MipsInstruction, pointer: int, state: State) -> Number:
    target: Number | None = target_of(op, pointer)
    if target is None:
        target = wrap(_register(state, op.rs), 32)
    if op.name in ("jal", "jalr"):
        _link(RA if op.name == "jal" else op.rd, pointer, state)
    return target


def _branch(op: MipsInstruction, instruction: Instruction) -> Meaning:
    branch, pointer = BRANCHES[op.name], instruction.pointer
    target = target_of(op, pointer)

    def go(to: int | None, state: State) -> int | None:
        _link(RA if branch.links else 0, pointer, state)
        return to

    def condition(state: State) -> Number:
        if branch.test in _TESTS:
            return _test(_TESTS[branch.test], op.rs, op.rt if branch.test in ("beq", "bne") else 0, state)
        return state.get(CONDITION) if branch.test == "bc1t" else negate(state.get(CONDITION))

    if fixed_direction(op) == TAKEN:
        return Meaning(instruction, partial(go, target))
    return Meaning(instruction, partial(go, target), condition, otherwise=partial(go, pointer + 8))
