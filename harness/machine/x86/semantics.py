"""The meanings of the x86's instructions, for the solver."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...numbers import extended
from ...platforms.instruction import Instruction
from ...symbolic import Number, negate, wrap
from ..lift.meaning import LeftToMachine, Meaning, Semantics, State, refusing
from . import integer_meanings, vector_meanings
from .cells import CELLS, EXCEPTION_FLAGS, FLAGS, LAYOUT, REST, condition_test, read, write
from .machine import X86
from .operands import STACK, VECTORS, X86Decoded
from .x87 import DEPTH
from .x87_meanings import FOLLOWED_ACTIONS, X87Step, quieted
from .x87_spans import Spans

_NOT_FOLLOWED = ("lahf", "pushfd", "popfd")
"""These move flags that are no cells."""
_OF_HIDDEN_STATE = ("stenv", "save", "ldenv")
"""These show the x87's exception flags, or what its empty registers hold."""


class X86Semantics(Semantics[X86]):
    """The cells are those of `cells.CELLS`."""

    cells = CELLS

    def __init__(self, machine: X86) -> None:
        super().__init__(machine)
        self._spans = Spans()

    def read(self, name: str) -> int:
        unit = self.machine.x87
        if name == "LESS":
            flags = self.machine.get("flags")
            return (flags >> FLAGS["SF"] ^ flags >> FLAGS["LESS"]) & 1
        if name == LAYOUT:
            return unit.top << DEPTH | unit.full | unit.offered
        if name == EXCEPTION_FLAGS:
            return unit.status & 0x7F
        if name in REST:
            pattern = unit.peek(REST.index(name))
            double, _ = extended.narrow(pattern, extended.DOUBLE)
            return 0 if extended.widen(double, extended.DOUBLE)[0] == pattern else pattern
        cell = self.cells[name]
        if cell.register in VECTORS and cell.shift:
            return self.machine.vector(cell.register) >> cell.shift
        return super().read(name)

    def junk_bits(self, name: str) -> int:
        register = self.cells[name].register
        has_first_value = name == "DF" or register in (*STACK, "fpsw", "fpcw", "mxcsr")
        return 0 if has_first_value else super().junk_bits(name)

    def cells_read(self, instruction: Instruction) -> list[str]:
        # One that sets the flags may leave some as they are, unless it compares floats.
        has_flags = instruction.uses_flags or (instruction.sets_flags and instruction.comparison != "float")
        return [*super().cells_read(instruction), *(FLAGS if has_flags else ())]

    def cells_written(self, instruction: Instruction) -> list[str]:
        return [*super().cells_written(instruction), *(FLAGS if instruction.sets_flags else ())]

    def follow_skip(self, state: State) -> None:
        for name in ("sp", LAYOUT, REST[0]):
            state.set(name, self.read(name))
        if self.machine.has_offered_junk:
            state.set(STACK[0], state.junk(STACK[0], 64))
        state.set(STACK[0], quieted(state.get(STACK[0])))

    def lift(self, pointer: int) -> Meaning:
        decoded = self.machine.decode(pointer)
        instruction, name = decoded.instruction, decoded.name
        if decoded.is_refused or name in _NOT_FOLLOWED or (decoded.form and decoded.form.action in _OF_HIDDEN_STATE):
            return refusing(instruction, LeftToMachine("not among the instructions that are lifted", is_flaw=True))
        meaning = self._of_x87(decoded) if decoded.form else _with_condition(decoded) or _plain(decoded)
        return meaning or refusing(instruction, LeftToMachine("not among the instructions that are lifted"))

    def _of_x87(self, decoded: X86Decoded) -> Meaning | None:
        assert decoded.form is not None
        if decoded.form.action not in FOLLOWED_ACTIONS:
            return None

        def effect(state: State, holds: bool = True) -> None:
            X87Step(decoded, self._spans, state).run(holds)

        if not decoded.condition:
            return Meaning(decoded.instruction, effect)
        return Meaning(decoded.instruction, effect, condition_test(decoded.condition), partial(effect, holds=False))


def _plain(decoded: X86Decoded) -> Meaning | None:
    if decoded.is_of_vectors:
        effect = vector_meanings.effect_of(decoded)
        return effect and Meaning(decoded.instruction, partial(effect, decoded))
    integer_effect = integer_meanings.EFFECTS.get(decoded.name)
    return integer_effect and Meaning(decoded.instruction, partial(integer_effect, decoded))


def _with_condition(decoded: X86Decoded) -> Meaning | None:
    name, instruction = decoded.name, decoded.instruction
    jump = partial(integer_meanings.target_of, decoded)
    if name == "j":
        return Meaning(instruction, jump, condition_test(decoded.condition))
    if name == "jecxz":
        return Meaning(instruction, jump, lambda state: state.get("ecx") == 0)
    if name in ("loop", "loope", "loopne"):
        return _loop(decoded, jump)
    if name not in ("set", "cmov"):
        return None
    target, source = decoded.operands[0], decoded.operands[-1]

    def effect(holds: bool, state: State) -> None:
        number = int(holds) if name == "set" else read(state, source)  # A move loads its source in any case.
        if holds or name == "set":
            write(state, target, number)

    return Meaning(instruction, partial(effect, True), condition_test(decoded.condition), partial(effect, False))


def _loop(decoded: X86Decoded, jump: Callable[[State], Number]) -> Meaning:
    def goes_round(state: State) -> Number:
        is_counting = state.get("ecx") != 1
        if decoded.name == "loop":
            return is_counting
        return is_counting & (state.get("ZF") if decoded.name == "loope" else negate(state.get("ZF")))

    def count(state: State) -> None:
        state.set("ecx", wrap(state.get("ecx") - 1, 32))

    def count_and_jump(state: State) -> Number:
        count(state)
        return jump(state)

    return Meaning(decoded.instruction, count_and_jump, goes_round, count)
