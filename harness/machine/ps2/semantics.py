"""The meanings of the Emotion Engine's instructions, for the solver.

SLEIGH has no R5900, and silently reads some of its instructions as others. So the machine's own decoder is used, and
most meanings are the machine's own Python definitions, run on symbolic numbers.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...numbers import s32
from ...platforms.instruction import Instruction
from ...symbolic import Number, negate, wrap
from ..base import TAKEN
from ..lift.meaning import LeftToMachine, Meaning, Semantics, State, no_effect, refusing
from . import float_meanings, integer_meanings, wide_meanings
from .cells import CELLS, CONDITION, OFFSETS, CellCpu
from .decode import EeInstruction, decode
from .flow import BRANCHES, JUMPS, fixed_direction, target_of
from .machine import Ps2
from .state import GPR_NAMES, RA
from .translate import DEFINITIONS, NO_EFFECT

_DEFINITIONS = {
    **DEFINITIONS,
    **integer_meanings.DEFINITIONS,
    **float_meanings.DEFINITIONS,
    **wide_meanings.DEFINITIONS,
}
_TESTS: dict[str, Callable[[Number, Number], Number]] = {
    "beq": lambda a, b: a == b,
    "bne": lambda a, b: a != b,
    "blez": lambda a, _: a <= 0,
    "bgtz": lambda a, _: a > 0,
    "bltz": lambda a, _: a < 0,
    "bgez": lambda a, _: a >= 0,
}


class Ps2Semantics(Semantics[Ps2]):
    """The PS2's cells are listed in `cells`."""

    cells = CELLS
    needs_alignment = True

    def read(self, name: str) -> int:
        cell, offset = CELLS[name], OFFSETS[name]
        if cell.is_signed:
            return self.machine.cpu.doubles[offset // 8]
        return self.machine.words[offset // 4] >> cell.shift % 32 & (1 << cell.bits) - 1

    def junk_bits(self, name: str) -> int:
        if name in GPR_NAMES:  # The machine leaves them sign-extended, as compiled code does.
            return 32
        return super().junk_bits(name)

    def lift(self, pointer: int) -> Meaning:
        op = decode(self.machine.memory.read_number(pointer, 4))
        instruction = self.machine.instruction(pointer)
        if op.name in JUMPS:
            return Meaning(instruction, partial(_jump, op, pointer))
        if op.name in BRANCHES:
            return _branch(op, instruction)
        if op.name in NO_EFFECT or not op.word:
            return Meaning(instruction, no_effect)
        if op.name not in _DEFINITIONS:
            problem = LeftToMachine("not modelled")
            return refusing(instruction, problem)
        definition, model = _DEFINITIONS[op.name], self.machine.setup.floats
        if instruction.copies and instruction.is_wide:
            definition = wide_meanings.move
        condition = None
        if op.name in ("movz", "movn"):
            condition = partial(_test, _TESTS["beq" if op.name == "movz" else "bne"], op.rt, 0)
        return Meaning(instruction, lambda state: definition(CellCpu(state, model), op), condition)


def _register(state: State, number: int) -> Number:
    return state.get(GPR_NAMES[number]) if number else 0


def _test(test: Callable[[Number, Number], Number], first: int, second: int, state: State) -> Number:
    return test(_register(state, first), _register(state, second))


def _link(number: int, pointer: int, state: State) -> None:
    if number:
        state.set(GPR_NAMES[number], s32(pointer + 8))


def _jump(op: EeInstruction, pointer: int, state: State) -> Number:
    target: Number | None = target_of(op, pointer)
    if target is None:
        target = wrap(_register(state, op.rs), 32)
    if op.name in ("jal", "jalr"):
        _link(RA if op.name == "jal" else op.rd, pointer, state)
    return target


def _branch(op: EeInstruction, instruction: Instruction) -> Meaning:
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
