"""The meanings of Gekko's instructions, for the solver. They are the machine's own definitions, run on formulas.

Float arithmetic has a meaning only in the mode that the SDK sets, and the float unit's flags have none. A path that
leaves that mode, or uses the flags, gets a flaw, so that no proof rests on it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...numbers import gekko_bits
from ...numbers.gekko import dequantise, quantise
from ...numbers.gekko_operations import OPERATIONS, bits_of
from ...platforms.gamecube import FLOAT_MODE
from ...platforms.instruction import Instruction
from ...symbolic import Number, bit_length, choose, decide, div, gekko, ieee, pin, shift_left, shift_right, signed, wrap
from ..lift.meaning import Cell, Lazy, LeftToMachine, Meaning, Semantics, State
from . import flow
from .cpu import Cpu, Real, Value
from .decode import Op, decode
from .definitions import DEFINITIONS
from .machine import GameCube
from .quantisers import quantiser
from .registers import INDEXES, PARTS
from .source import translate


def _quotient(a: Number, b: Number) -> Number:
    return div(a, b) if b else 0


def _leading_zeros(value: Number) -> Number:
    """Compilers test for zero with the highest bit of this, so that case is kept apart from the others."""
    return choose(value == 0, 32, wrap(32 - bit_length(value), 5))


_FUNCTIONS: dict[str, Callable[..., Number]] = {
    "quotient": _quotient,
    "leading_zeros": _leading_zeros,
    "shift_left": lambda value, count: shift_left(value, count, 32),
    "shift_right": shift_right,
    "negative": gekko.negative,
    "magnitude": gekko.magnitude,
    "is_not_negative": lambda real: ieee.less_equal(ieee.DOUBLE, 0, gekko.as_operand(real)),
    "low_word": lambda real: wrap(real, 32),
    "cut_short": partial(gekko.shorten, gekko_bits.TOWARD_ZERO),
}
"""Those that need no state."""


class _CellCpu(Cpu):
    """A `Cpu` whose numbers may be symbolic. A real is the bits of a double."""

    def __init__(self, state: State) -> None:
        self._state = state

    def get(self, cell: str) -> Value:
        return self._state.get(cell)

    def set(self, cell: str, value: Value) -> None:
        self._state.set(cell, value)

    def set_flag(self, cell: str, compute: Callable[[], Value]) -> None:
        self._state.set(cell, Lazy(compute))

    def set_reals(self, reals: dict[str, Real]) -> None:
        for cell, real in reals.items():
            self._state.set(cell, real)

    def decided(self, condition: Value) -> Value:
        return decide(condition)

    def choose(self, condition: Value, if_so: Value, if_not: Value) -> Value:
        return choose(condition, if_so, if_not)

    def signed(self, value: Value, bits: int = 32) -> Value:
        return signed(value, bits)

    def load(self, address: Value, size: int) -> Value:
        return self._state.load(address, size)

    def store(self, address: Value, size: int, value: Value) -> None:
        self._state.store(address, size, value)

    def halt_if(self, condition: Value, cause: str) -> None:
        if condition:
            raise LeftToMachine("not modelled")

    def call(self, name: str, *operands: Value) -> Value:
        if name in _FUNCTIONS:
            return _FUNCTIONS[name](*operands)
        if self.load(FLOAT_MODE, 4) != gekko_bits.USUAL_MODE:
            raise LeftToMachine("float arithmetic in another mode than the usual one", is_flaw=True)
        if name in OPERATIONS:
            return gekko.compute(name, *operands)
        assert name == "round_short", name
        return gekko.shorten(gekko_bits.NEAREST, *operands)

    def act(self, name: str, *operands: Value, results: int = 1) -> list[Value]:
        if "status" in name:
            raise LeftToMachine("a use of the float unit's status register", is_flaw=True)
        found: list[Value] | None = getattr(self, f"_{name}")(*operands)
        return found or []

    # What `act` does, by name.

    def _require_alignment(self, address: Number) -> None:
        """Nothing is left to do: the state decides whether each address that varies is that of a word."""

    def _load_single(self, address: Number) -> list[Real]:
        return [gekko.widen(self.load(address, 4))]

    def _load_double(self, address: Number) -> list[Real]:
        return [self.load(address, 8)]

    def _store_single(self, address: Number, real: Real) -> None:
        self.store(address, 4, gekko.narrow(real))

    def _store_double(self, address: Number, real: Real) -> None:
        self.store(address, 8, real)

    def _store_low_word(self, address: Number, real: Real) -> None:
        self.store(address, 4, wrap(real, 32))

    def _read_control(self, address: int) -> list[Value]:
        return [self.load(address, 4)]

    def _write_control(self, address: int, value: Number) -> None:
        self.store(address, 4, value)

    def _load_pair(self, address: Number, control: int, count: int) -> list[Real]:
        type, scale, size, is_signed = quantiser(pin(self.load(control, 4) & 0x3F07_0000), False)
        halves: list[Real] = [bits_of(1.0)] * 2
        for half in range(count):
            value = self.load(wrap(address + half * size, 32), size)
            if type == "float":
                halves[half] = gekko.widen(value)
            else:
                halves[half] = gekko.bits_of(dequantise(self.signed(value, 8 * size) if is_signed else value, scale))
        return halves

    def _store_pair(self, address: Number, control: int, *halves: Real) -> None:
        type, scale, size, _ = quantiser(pin(self.load(control, 4) & 0x3F07), True)
        for half, real in enumerate(halves):
            value: Value
            if type == "float":
                value = gekko.narrow_flushing(real)
            else:
                value = quantise(gekko.float_of(real), type, scale)  # type: ignore[arg-type]
            self.store(wrap(address + half * size, 32), size, wrap(value, 8 * size))

    def _compare(self, a: Real, b: Real, objects_to_nans: int) -> list[Value]:
        a, b = gekko.as_operand(a), gekko.as_operand(b)
        double = ieee.DOUBLE
        return [
            Lazy(lambda: ieee.less(double, a, b)),
            Lazy(lambda: ieee.less(double, b, a)),
            Lazy(lambda: ieee.equal(double, a, b)),
            Lazy(lambda: ieee.is_nan(double, a) | ieee.is_nan(double, b)),
        ]


class GekkoSemantics(Semantics[GameCube]):
    """Gekko's cells are listed in `registers`."""

    cells = {name: Cell(*part) for name, part in PARTS.items()}  # noqa: RUF012

    def read(self, name: str) -> int:
        return self.machine.cell(INDEXES[name])

    def cells_read(self, instruction: Instruction) -> list[str]:
        return sorted(translate(self._op(instruction.pointer).word, instruction.pointer).reads)

    def cells_written(self, instruction: Instruction) -> list[str]:
        return sorted(translate(self._op(instruction.pointer).word, instruction.pointer).writes)

    def _op(self, pointer: int) -> Op:
        return decode(self.machine.memory.read_number(pointer, 4))

    def lift(self, pointer: int) -> Meaning:
        op, instruction = self._op(pointer), self.machine.instruction(pointer)
        if op.name not in flow.BRANCHES:
            definition = DEFINITIONS[op.name]
            return Meaning(instruction, lambda state: definition(_CellCpu(state), op))

        def jump(state: State) -> Number:
            target: Number = flow.branch(_CellCpu(state), op, pointer)
            return target

        def go_on(state: State) -> None:
            jump(state)

        def condition(state: State) -> Number:
            holds: Number | None = flow.condition(_CellCpu(state), op)
            assert holds is not None
            return holds

        return Meaning(instruction, jump, condition, go_on) if instruction.conditional else Meaning(instruction, jump)
