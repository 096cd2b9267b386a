"""The VR4300's registers as cells, and the view of them that the Python definitions of instructions take."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...symbolic import Number, current_path, value_of, wrap
from ...symbolic.path import Assumed
from ..lift.free import FreeState
from ..lift.meaning import Cell, State
from ..mips.cells import CONDITION, CellCpu, integer_cells
from ..mips.decode import MipsInstruction
from ..mips.state import CONDITION_BIT
from .floats import CAUSE_SHIFT, FLAG_SHIFT
from .state import FPR, INTERRUPT_MASK, STATUS, VrCpu

FLAGS, CAUSES, MODE = "fcr31 flags", "fcr31 causes", "fpmode"
"""The cells of the FPU's status register, beside CONDITION."""
_HALVES = {
    FPR + 8 * n + at: (f"f{n}+4" if at else f"f{n}", Cell(f"f{n}", 8 * at, 32)) for n in range(32) for at in (0, 4)
}
_INTERRUPT_MASK = "status mask"
_STATUS_CELLS = {
    "status": Cell("status", 0, 8),
    _INTERRUPT_MASK: Cell("status", 8, INTERRUPT_MASK.bit_count()),
    "status+2": Cell("status", 16, 16),
}

CELLS = {
    **integer_cells(8),
    **dict(_HALVES.values()),
    **_STATUS_CELLS,
    FLAGS: Cell("fcr31", FLAG_SHIFT, 5),
    CAUSES: Cell("fcr31", CAUSE_SHIFT, 6),
    CONDITION: Cell("fcr31", CONDITION_BIT, 1),
    MODE: Cell(MODE, 0, 32),
}
WITHOUT_JUNK = frozenset({CAUSES, MODE, *_STATUS_CELLS} - {_INTERRUPT_MASK})
"""The cells that start alike in every world."""


class _StatusWord:
    """The one word of the state page that the shared definitions index: the system coprocessor's status."""

    def __init__(self, state: State) -> None:
        self._state = state

    def __getitem__(self, index: int) -> Number:
        assert index == STATUS // 4
        return sum(self._state.get(name) << cell.shift for name, cell in _STATUS_CELLS.items())

    def __setitem__(self, index: int, number: Number) -> None:
        assert index == STATUS // 4
        for name, cell in _STATUS_CELLS.items():
            self._state.set(name, wrap(number >> cell.shift, cell.bits))


class VrCellCpu(CellCpu, VrCpu):
    """A `VrCpu` whose numbers may be symbolic."""

    words: Any

    def __init__(self, state: State, concrete: VrCpu) -> None:
        super().__init__(state, 64, is_big_endian=True)
        self.has_all_registers = concrete.has_all_registers
        self.stops_at_underflow = concrete.stops_at_underflow
        self.words = _StatusWord(state)

    def float_bits(self, number: int, size: int) -> Any:
        offset = self.float_offset(number)
        low = self.state.get(_HALVES[offset][0])
        if size == 4:
            return low
        return low + (self.state.get(_HALVES[offset + 4][0]) << 32)

    def set_float_bits(self, number: int, size: int, bits: Number) -> None:
        for at in range(0, size, 4):
            self.state.set(_HALVES[self.float_offset(number) + at][0], wrap(bits >> 8 * at, 32))

    def copy_float(self, target: int, source: int) -> None:
        """Copy a whole float register, without joining its halves."""
        for at in (0, 4):
            held = self.state.held(_HALVES[self.float_offset(source) + at][0])
            self.state.set(_HALVES[self.float_offset(target) + at][0], held)

    def require(self, condition: Number, halt: Callable[[], Exception]) -> None:
        # An argument about all worlds may go on as if it held, since the other worlds go nowhere.
        if not isinstance(self.state, FreeState) and not self.state.known(condition):
            raise halt()

    def require_of_floats(self, condition: Number, halt: Callable[[], Exception]) -> None:
        """Do as `require` does, for a trap of the FPU. If such worlds are excluded, the search need not seek them."""
        if not self.stops_at_underflow:
            self.require(condition, halt)
            return
        path = current_path()
        site, path.site = path.site, Assumed("no float traps", bool(value_of(condition)))
        try:
            self.require(condition, halt)
        finally:
            path.site = site


Definition = Callable[[VrCellCpu, MipsInstruction], None]
"""A function that does to the VR4300's cells what an instruction does."""
