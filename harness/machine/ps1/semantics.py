"""The meanings of the PS1's instructions, for the solver. Two cells hold what `state` keeps of a load's delay."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, TypeVar, cast

from ...platforms.instruction import Instruction
from ...platforms.ps1_bios import CALLS
from ...symbolic import Number, Symbolic, choose
from ..lift.meaning import Cell, Effect, Held, LeftToMachine, Meaning, State
from ..mips import integer_meanings
from ..mips.cells import CellCpu, integer_cells
from ..mips.decode import MipsInstruction
from ..mips.semantics import AnyDefinition, MipsSemantics
from ..mips.state import GPR_NAMES
from . import bios
from .decode import DELAYED_LOADS
from .definitions import DEFINITIONS
from .machine import Ps1
from .state import DELAYED, EARLIER, R3000Cpu

T = TypeVar("T")

_DELAYED, _EARLIER = "delayed register", "earlier value"
_CELLS = {**integer_cells(4), _DELAYED: Cell("", 0, 5), _EARLIER: Cell("", 32, 32, is_signed=True)}
"""The earlier value is an upper half, so that it is not taken for a register, which only its named writers change."""
_OFFSETS = {_DELAYED: DELAYED, _EARLIER: EARLIER}
_NUMBERS = {name: number for number, name in enumerate(GPR_NAMES)}
_MOST_FOLLOWED_IN_A_CALL = 0x4000
"""How many instructions a call of the BIOS may cost. The machine, which has the budget, runs only afterwards."""


class _AfterLoad(State):
    """A state as the present instruction sees it, when the last one may have been a load."""

    def __init__(self, state: State) -> None:
        self.newest = state

    def held(self, cell: str) -> Held:
        state = self.newest
        if cell not in _NUMBERS:
            return state.held(cell)
        is_delayed = state.get(_DELAYED) == _NUMBERS[cell]
        if isinstance(is_delayed, Symbolic) or is_delayed:
            return choose(is_delayed, state.get(_EARLIER), state.get(cell))
        return state.held(cell)

    def set(self, cell: str, held: Held) -> None:
        self.newest.set(cell, held)

    def load(self, address: Number, size: int) -> Number:
        return self.newest.load(address, size)

    def store(self, address: Number, size: int, number: Number) -> None:
        self.newest.store(address, size, number)

    def junk(self, register: str, bits: int) -> Number:
        return self.newest.junk(register, bits)


class _R3000CellCpu(CellCpu):
    """What the definitions take for an `R3000Cpu`."""

    def __init__(self, state: State) -> None:
        super().__init__(state, 32, is_big_endian=False)
        self.lasting = self.machine
        self._spent = 0

    def newest(self, n: int) -> Any:
        state = self.state.newest if isinstance(self.state, _AfterLoad) else self.state
        return state.get(GPR_NAMES[n]) if n else 0

    def spend(self, instructions: int) -> None:
        self._spent += instructions
        if self._spent > _MOST_FOLLOWED_IN_A_CALL:
            raise LeftToMachine("a long call of the BIOS")


def _is_settled(state: State) -> bool:
    """Say whether the last instruction was surely no load."""
    delayed = state.get(_DELAYED)
    return type(delayed) is int and not delayed


def _seen_late(function: Callable[[State], T], state: State) -> T:
    return function(state if _is_settled(state) else _AfterLoad(state))


def _ending_delay(effect: Effect, state: State) -> Number | None:
    if _is_settled(state):
        return effect(state)
    target = effect(_AfterLoad(state))
    state.set(_DELAYED, 0)
    return target


def _starting_delay(effect: Effect, number: int, state: State) -> None:
    earlier = _AfterLoad(state).get(GPR_NAMES[number])
    _seen_late(effect, state)
    state.set(_DELAYED, number)
    state.set(_EARLIER, earlier)


def _call_bios(name: str, cpu: CellCpu, op: MipsInstruction) -> None:
    bios.run(name, cast(R3000Cpu, cpu))


class Ps1Semantics(MipsSemantics[Ps1]):
    """The GTE's registers are memory, so its instructions need no cells."""

    DEFINITIONS: ClassVar = {**DEFINITIONS, **integer_meanings.DEFINITIONS}
    cells = _CELLS
    passing = (_DELAYED, _EARLIER)

    def read(self, name: str) -> int:
        if name in _OFFSETS:
            return self.machine.words[_OFFSETS[name] // 4]
        return super().read(name)

    def cell_cpu(self, state: State) -> CellCpu:
        return _R3000CellCpu(state)

    def definition(self, op: MipsInstruction, instruction: Instruction) -> AnyDefinition | None:
        if CALLS.get(instruction.pointer) in bios.FUNCTIONS:
            return partial(_call_bios, CALLS[instruction.pointer])
        return super().definition(op, instruction)

    def cells_read(self, instruction: Instruction) -> list[str]:
        op = self.machine.decode(instruction.pointer)
        overwritten = self.cells_of(instruction.writes) if op.name in DELAYED_LOADS else []
        return [*super().cells_read(instruction), *overwritten, *self.passing]

    def cells_written(self, instruction: Instruction) -> list[str]:
        return [*super().cells_written(instruction), *self.passing]

    def lift(self, pointer: int) -> Meaning:
        meaning = super().lift(pointer)
        op = self.machine.decode(pointer)
        if op.name in DELAYED_LOADS and op.rt:
            return replace(meaning, effect=partial(_starting_delay, meaning.effect, op.rt))
        return replace(
            meaning,
            effect=partial(_ending_delay, meaning.effect),
            condition=meaning.condition and partial(_seen_late, meaning.condition),
            otherwise=meaning.otherwise and partial(_ending_delay, meaning.otherwise),
        )
