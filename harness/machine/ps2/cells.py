"""The Emotion Engine's registers as cells, and the view of them that the Python definitions of instructions take."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...symbolic import Number, ps2, signed, wrap
from ..lift.meaning import Cell, State
from ..mips.cells import CONDITION, CellCpu
from ..mips.decode import MipsInstruction
from ..mips.state import CONDITION_BIT
from .state import ACC, ACC_OVERFLOW, FCR31, LAYOUT, VF, VI, VU_ACC_OVERFLOW, EeCpu
from .vu0 import ONE

_CONTROL_REGISTERS = 32


def _layout() -> dict[int, tuple[str, Cell]]:
    """The general registers, HI and LO have two signed cells of 64 bits each. All others have cells of 32 bits."""
    found = {}
    for register, (offset, size) in LAYOUT.items():
        step = 8 if offset < ACC else 4
        for part in range(0, size, step):
            name = f"{register}+{part}" if part else register
            found[offset + part] = name, Cell(register, 8 * part, 8 * step, is_signed=step == 8)
    for offset in range(VI + 4, VI + 4 * _CONTROL_REGISTERS, 4):
        found.setdefault(offset, (f"vi{(offset - VI) // 4}", Cell("", 0, 32)))
    found[ACC_OVERFLOW] = "acc overflow", Cell("", 0, 1)
    found[VU_ACC_OVERFLOW] = "vacc overflow", Cell("", 0, 4)
    found[FCR31] = "fcr31", Cell("fcr31", 0, CONDITION_BIT)
    return found


_BY_OFFSET = _layout()
NAMES = {offset: name for offset, (name, _) in _BY_OFFSET.items()}
"""The cell at each offset of the state page. What has none is constant."""
OFFSETS = {name: offset for offset, name in NAMES.items()} | {CONDITION: FCR31}
CELLS = dict(_BY_OFFSET.values()) | {CONDITION: Cell("fcr31", CONDITION_BIT, 1)}
_CONSTANTS = {VF + 12: ONE}


class _Words:
    """The state page as unsigned words of 32 bits."""

    def __init__(self, state: State) -> None:
        self._state = state

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(index.start, index.stop)]
        offset = 4 * index
        if offset == FCR31:
            return self._state.get("fcr31") + (self._state.get(CONDITION) << CONDITION_BIT)
        if offset >= ACC:
            return self._state.get(NAMES[offset]) if offset in NAMES else _CONSTANTS.get(offset, 0)
        whole = self._state.get(NAMES[offset & -8]) if offset & -8 in NAMES else 0
        return wrap(whole >> 8 * (offset & 4), 32)

    def __setitem__(self, index: int, number: Number) -> None:
        offset = 4 * index
        if offset == FCR31:
            self._state.set("fcr31", wrap(number, CONDITION_BIT))
            self._state.set(CONDITION, number >> CONDITION_BIT & 1)
        elif offset < ACC:
            low, high = (self[index - 1], number) if offset & 4 else (number, self[index + 1])
            self._state.set(NAMES[offset & -8], signed(low + (high << 32), 64))
        elif offset in NAMES:
            self._state.set(NAMES[offset], number)


class _Doubles:
    """The state page as unsigned words of 64 bits."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._words = _Words(state)

    def __getitem__(self, index: int) -> Any:
        if 8 * index >= ACC:
            return self._words[2 * index] + (self._words[2 * index + 1] << 32)
        return wrap(self._state.get(NAMES[8 * index]), 64) if 8 * index in NAMES else 0

    def __setitem__(self, index: int, number: Number) -> None:
        if 8 * index < ACC:
            self._state.set(NAMES[8 * index], signed(number, 64))
        else:
            self._words[2 * index] = wrap(number, 32)
            self._words[2 * index + 1] = number >> 32


class EeCellCpu(CellCpu, EeCpu):
    """An `EeCpu` whose numbers may be symbolic."""

    NAMES = NAMES
    floats: Any
    words: Any
    doubles: Any

    def __init__(self, state: State, float_model: str) -> None:
        super().__init__(state, 64, is_big_endian=False)
        self.floats = ps2.MODELS[float_model]
        self.words = _Words(state)
        self.doubles = _Doubles(state)

    def quad_at(self, offset: int) -> Any:
        return self.doubles[offset // 8] + (self.doubles[offset // 8 + 1] << 64)


Definition = Callable[[EeCellCpu, MipsInstruction], None]
"""A function that does to the Emotion Engine's cells what an instruction does."""
