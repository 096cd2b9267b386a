"""A state about which nothing is known at first, for arguments that hold in every world."""

from __future__ import annotations

from collections.abc import Callable

from ...symbolic import Number, Symbolic, Term, bounds, signed, term_of, variable
from ..base import Machine
from .meaning import Held, Semantics, State, either

_Slot = tuple[Term, int]
"""An address and a size."""


class Unknowns:
    """Makes free variables. Each has the value 0, so that numbers can be computed from it."""

    def __init__(self) -> None:
        self.values: dict[str, int] = {}

    def new(self, bits: int, is_signed: bool = False) -> Number:
        """Return a variable that is like no other."""
        name = f"unknown {len(self.values)} of {bits} bits"
        self.values[name] = 0
        number = variable(name, 0, 0, (1 << bits) - 1)
        return signed(number, bits) if is_signed else number


class FreeState(State):
    """Cells that start as free variables, and a memory that knows only what has just been stored or loaded."""

    def __init__(
        self, semantics: Semantics[Machine], unknowns: Unknowns, is_literal: Callable[[int, int], bool]
    ) -> None:
        """`is_literal` says whether a load from a fixed address, of some size, gives the image's bytes."""
        self._is_literal = is_literal
        self._semantics = semantics
        self._unknowns = unknowns
        self._epoch: dict[str, Number] = {}  # what cells held when nothing was last known, as they are asked for
        self.written = {}
        self._memory: dict[_Slot, tuple[Number, Number]] = {}  # the address, and the number there

    def copy(self) -> FreeState:
        """Return a state that is the same for now."""
        other = FreeState(self._semantics, self._unknowns, self._is_literal)
        other._epoch, other.written, other._memory = self._epoch, dict(self.written), dict(self._memory)
        return other

    def _unknown(self, name: str) -> Number:
        cell = self._semantics.cells[name]
        return self._unknowns.new(cell.bits, cell.is_signed)

    def held(self, cell: str) -> Held:
        if cell in self.written:
            return self.written[cell]
        if cell not in self._epoch:
            self._epoch[cell] = self._unknown(cell)
        return self._epoch[cell]

    def junk(self, register: str, bits: int) -> Number:
        return self._unknowns.new(bits)

    def unfollowed(self, cell: str) -> Number:
        return self._unknown(cell)

    def forget(self, kept: list[str]) -> None:
        """Let the memory, and all cells but these, hold anything."""
        self.written = {name: self.held(name) for name in kept}
        self._epoch = {}
        self._memory = {}

    def differences(self, other: FreeState, names: list[str]) -> list[str]:
        """List those of these cells that do not hold the very same in both states."""
        return [name for name in names if not _is_same(self.held(name), other.held(name))]

    def join(self, condition: Number, other: FreeState) -> None:
        """Become the other state if the condition holds."""
        names = list(
            self.written | other.written if self._epoch is other._epoch else self.known_cells() | other.known_cells()
        )
        joined = {name: either(condition, other.held(name), self.held(name)) for name in names}
        if self._epoch is not other._epoch:
            self._epoch = {}
        self.written = joined
        self._memory = {slot: known for slot, known in self._memory.items() if other._memory.get(slot) is known}

    def known_cells(self) -> dict[str, Held]:
        """Return the cells that have been read or set."""
        return {**self._epoch, **self.written}

    # Memory.

    def load(self, address: Number, size: int) -> Number:
        if not isinstance(address, Symbolic) and address % size == 0 and self._is_literal(address, size):
            return self._semantics.machine.memory.read_number(address, size)
        slot = term_of(address), size
        if slot in self._memory:
            return self._memory[slot][1]
        number = self._unknowns.new(8 * size)
        self._remember(address, size, number)
        return number

    def store(self, address: Number, size: int, number: Number) -> None:
        self._memory = {
            slot: known for slot, known in self._memory.items() if self._lie_apart(known[0], slot[1], address, size)
        }
        self._remember(address, size, number)

    def _remember(self, address: Number, size: int, number: Number) -> None:
        """Only the routine's own frame is sure to be plain memory. Any other address may be a device's."""
        low, high = self._distance(self.get("sp"), address)
        if low == high and low % size == 0 and abs(low) < len(self._semantics.machine.setup.stack):
            self._memory[term_of(address), size] = address, number

    def _distance(self, start: Number, end: Number) -> tuple[int, int]:
        return bounds(signed(end - start, 8 * self._semantics.machine.platform.pointer_size))

    def _lie_apart(self, first: Number, first_size: int, second: Number, second_size: int) -> bool:
        low, high = self._distance(first, second)
        is_in_frame = low == high and low % second_size == 0 and abs(low) < len(self._semantics.machine.setup.stack)
        return is_in_frame and not -second_size < low < first_size


def _is_same(first: Held, second: Held) -> bool:
    if isinstance(first, Symbolic) and isinstance(second, Symbolic):
        return first.term is second.term
    return first is second or (type(first) is int and type(second) is int and first == second)
