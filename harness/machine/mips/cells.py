"""The integer registers as cells, and the view of them that the Python definitions of instructions take."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from ...symbolic import Number, signed, wrap
from ..lift.meaning import Cell, State
from .decode import MipsInstruction
from .state import GPR_NAMES, Cpu, integer_layout

CONDITION = "fcr31 condition"
"""The cell of the bit that the FPU's comparisons set."""


def integer_cells(size: int) -> dict[str, Cell]:
    """Return a signed cell for each general register, HI and LO, on a CPU where they have 4 or 8 bytes."""
    return {name: Cell(name, 0, 8 * size, is_signed=True) for name in integer_layout(size)}


class _Bus:
    """Memory as the definitions reach it."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.load = state.load

    def store(self, address: Number, size: int, number: Number) -> None:
        self._state.store(address, size, wrap(number, 8 * size))


class CellCpu(Cpu):
    """A `Cpu` whose numbers may be symbolic. Where a definition asks something of one, that is a decision."""

    NAMES: ClassVar[Mapping[int, str]] = {offset: name for name, (offset, _) in integer_layout(8).items()}
    """The cell at each offset of the state page that `register_at` is asked for."""
    machine: Any

    def __init__(self, state: State, bits: int, is_big_endian: bool) -> None:
        """`bits` is the width of a general register's lowest cell."""
        self.state = state
        self.machine = _Bus(state)
        self.is_big_endian = is_big_endian
        self._bits = bits

    def register_at(self, offset: int) -> Any:
        return self.state.get(self.NAMES[offset])

    def set_register_at(self, offset: int, value: Number) -> None:
        self.state.set(self.NAMES[offset], signed(value, self._bits))

    def word(self, n: int) -> Any:
        return signed(self.double(n), 32)

    def double(self, n: int) -> Any:
        return self.state.get(GPR_NAMES[n]) if n else 0

    def set_double(self, n: int, value: Number) -> None:
        if n:
            self.state.set(GPR_NAMES[n], signed(value, self._bits))

    def address(self, op: MipsInstruction) -> Any:
        return wrap(self.double(op.rs) + op.immediate, 32)


CellDefinition = Callable[[CellCpu, MipsInstruction], None]
"""A function that does to cells what an instruction does. Most of `state.Definition` serve as one too."""
