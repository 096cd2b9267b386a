"""The symbolic form of a world that is made on demand: each input that is read becomes a variable."""

from __future__ import annotations

from collections.abc import Callable

from ...machine.lift.contents import Unit
from ...symbolic import Number, join_bytes, split_bytes, variable
from ..function import Function
from ..inputs import Input, in_memory
from ..saved import key_of
from ..shape import Shape, Use
from ..territory import ARENA, slot_of

ReadNumber = Callable[[int, int], int]
"""Takes an address and a size, and gives the value that is there."""


class InputVariables:
    """The variables of one world. Both sides share them.

    Memory is named by the pointer that leads there and not by its address, so a model may move a pointer, and the
    object moves along. Each callee that may write starts a new *turn*, in which all memory has new variables.
    """

    def __init__(self, function: Function, shape: Shape) -> None:
        self._function = function
        self._shape = shape
        self._order = function.platform.byte_order
        self.inputs: dict[str, Input] = {}
        self.values: dict[str, int] = {}
        """Like `inputs`, this goes by the variables' names."""
        self.bases: dict[tuple[int, int], str] = {}
        """For a turn and a slot of the arena, the variable for the first pointer that was followed there."""
        self._units: dict[tuple[int, int], Unit] = {}

    def number_for(self, input: Input, value: int) -> Number:
        """Return the variable for an input that has this value."""
        name = key_of(self._function, input)
        self.inputs[name] = input
        self.values[name] = value
        highest = (1 << 8 * input.size) - 1
        if value <= 1 and self._shape.role(input).use is Use.BOOL:
            highest = 1
        return variable(name, value, 0, highest)

    def in_memory(self, turn: int, address: int, size: int, read: ReadNumber) -> Number:
        """Return the number that some variable bytes hold at the start of a turn."""
        units = [self._units.get((turn, each)) for each in range(address, address + size)]
        first = units[0]
        if not any(units):
            return self._new_unit(turn, address, size, read).number
        if first is not None and (first.address, first.size) == (address, size):
            return first.number
        parts = []
        for each, known in enumerate(units, address):
            unit = known or self._new_unit(turn, each, 1, read)
            parts.append(split_bytes(unit.number, unit.size, self._order)[each - unit.address])
        return join_bytes(parts, self._order)

    def _new_unit(self, turn: int, address: int, size: int, read: ReadNumber) -> Unit:
        base = self.bases.get((turn, slot_of(address))) if address in ARENA else None
        if base is None:
            input = in_memory(None, address, size, turn)
        else:
            input = in_memory(self.inputs[base], address - self.values[base], size, turn)
        unit = Unit(address, size, self.number_for(input, read(address, size)))
        for each in range(address, address + size):
            self._units[turn, each] = unit
        return unit
