"""Goes along with one side's run, and gives each of its numbers a formula."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from ...machine.base import Tracer, bad_access
from ...machine.lift.contents import Units
from ...machine.lift.follower import Follower
from ...machine.lift.lifter import Lifter
from ...machine.lift.records import Concern
from ...platforms.convention import Kind, Slot
from ...support.errors import Halt
from ...symbolic import Number, Symbolic, current_path, flaw, join_bytes, pin, split_bytes
from ..companion import Companion
from ..inputs import Input
from ..operands import Operand
from ..record import PlainState, State
from ..side import FunctionSide
from ..territory import STACK, is_hardware
from .addresses import Addresses
from .variables import InputVariables

_MOST_STEPS = 1200
"""A longer run is cut short. Its first decisions are still of use."""
DEEPEST_TERM = 70
"""So is a run whose formulas grow so deep that merely simplifying a query would outlast the budget."""
_MOST_OPERATIONS = 6000
_MOST_OPERATIONS_IN_HELPERS = 200
"""The code of a helper that no formula stands for, such as software floats on a NaN, soon makes huge terms."""
_STEP_IN_A_HELPER = 0.25
_LARGEST_BLOCK = 512
_WORD = 4


@dataclass
class SymbolicState(State):
    """A state with a formula for each number."""

    plain: PlainState
    registers: dict[str, Number]
    stored: Units
    """What has been stored in this turn, and all that has been stored on the stack."""
    turn: int
    inputs: InputVariables

    def __post_init__(self) -> None:
        self.platform = self.plain.platform
        self.stack_pointer = self.plain.stack_pointer

    def register(self, name: str) -> Number:
        return self.registers[name]

    def number(self, address: int, size: int) -> Number:
        units = [self.stored.get(each) for each in range(address, address + size)]
        first = units[0]
        if not any(units):
            return self._unstored(address, size)
        if first is not None and first.size == size and all(unit is first for unit in units):
            return first.number
        order = self.platform.byte_order
        parts = [
            split_bytes(unit.number, unit.size, order)[each - unit.address] if unit else self._unstored(each, 1)
            for each, unit in enumerate(units, address)
        ]
        return join_bytes(parts, order)

    def _unstored(self, address: int, size: int) -> Number:
        if address in STACK:
            return self.plain.number(address, size)
        return self.inputs.in_memory(self.turn, address, size, self.plain.number)

    def stores_unlike(self, other: State) -> Iterator[tuple[int, int]]:
        assert isinstance(other, SymbolicState)
        units = (unit for state in (self, other) for address, unit in state.stored.items() if address not in STACK)
        for address, size in dict.fromkeys((unit.address, unit.size) for unit in units):
            if not is_hardware(self.platform, address):
                yield address, size


class Twin(Companion):
    """Follows one run. Make it inside `with Path()`."""

    def __init__(self, side: FunctionSide, lifter: Lifter, inputs: InputVariables, addresses: Addresses) -> None:
        super().__init__(side.machine)
        self._side = side
        self._inputs = inputs
        self._addresses = addresses
        self._path = current_path()
        self._most_work = self._path.work + _MOST_OPERATIONS
        self._work_in_helpers = 0
        self.steps = 0.0
        """How many instructions have run. Those of helpers count for less, as most are only passed over."""
        self.follower = Follower(lifter, self._load, addresses.extent)
        self.follower.locate_with(addresses.locate)
        self.tracer = Tracer(step=self._on_step, access=self.follower.tracer.access)

    def _load(self, address: int, size: int) -> Number | None:
        if not self._side.variables.holds(address, size):
            return None
        return self._inputs.in_memory(self._addresses.turn, address, size, self.machine.memory.read_number)

    def _on_step(self) -> None:
        path, before = self._path, self._path.work
        if self.steps >= _MOST_STEPS or before > self._most_work:
            raise Halt("runs too long to be followed")
        if path.decisions and path.decisions[-1].condition.depth > DEEPEST_TERM:
            raise Halt("makes formulas that are too large")
        if self._work_in_helpers > _MOST_OPERATIONS_IN_HELPERS:
            raise Halt("calls a helper that is too long to be followed")
        assert self.follower.tracer.step
        self.follower.tracer.step()
        site = self.machine.site
        if self._side.is_own(site):
            self.steps += 1
        else:
            self.steps += _STEP_IN_A_HELPER
            if site not in self.follower.summarised:
                self._work_in_helpers += path.work - before
        if self._addresses.is_impossible:
            raise bad_access("makes an access that no game makes", 0)

    def number_for(self, input: Input, value: int) -> Number:
        return self._inputs.number_for(input, value)

    def begin(self, arguments: Sequence[tuple[Operand, Input, Number]]) -> None:
        parameters = [(operand.slot, operand.kind) for operand, _, _ in arguments]
        self.follower.expect_call(parameters, [number for _, _, number in arguments])

    def finish(self, has_returned: bool) -> None:
        self.follower.finish(has_returned)

    def in_hook(self) -> AbstractContextManager[None]:
        return self.follower.paused()

    def state(self, plain: PlainState) -> State:
        registers = {name: self.follower.get(name) for name in plain.registers}
        return SymbolicState(plain, registers, self.follower.stored_units(), self._addresses.turn, self._inputs)

    def take(self, slot: Slot, kind: Kind) -> Number:
        return self.follower.take(slot, kind)

    def take_address(self, slot: Slot, size: int, is_store: bool) -> int:
        address = self.take(slot, self.machine.platform.pointer_kind)
        if isinstance(address, Symbolic):
            address = self._addresses.locate(address, 1, is_store)
        return pin(address)

    def take_size(self, slot: Slot) -> int:
        current_path().site = Concern(self.machine.site, "the size of a block")
        size = pin(self.take(slot, self.machine.platform.pointer_kind))
        if size > _LARGEST_BLOCK:
            raise Halt("moves a block that is too long to be followed")
        return size

    def hardware_value(self, address: int, size: int, value: int) -> Number:
        unit = self.follower.stored_units().get(address)
        if unit is not None and (unit.address, unit.size) == (address, size) and isinstance(unit.number, Symbolic):
            if unit.number.value == value:
                return unit.number
            flaw("a store to a hardware register could not be followed")
        return value

    def on_put(self, slot: Slot, kind: Kind, number: Number, input: Input | None) -> None:
        self.follower.put(slot, kind, number)

    def on_store(self, address: int, size: int, number: Number, input: Input) -> None:
        self.follower.store(address, size, number)

    def on_copy(self, target: int, source: int, size: int) -> None:
        unit = _WORD if (target | source | size) % _WORD == 0 else 1
        numbers = [self.follower.load(source + offset, unit) for offset in range(0, size, unit)]
        for index, number in enumerate(numbers):
            self.follower.store(target + index * unit, unit, number)

    def on_fill(self, target: int, byte: Number, size: int) -> None:
        self.follower.store_bytes(target, [byte] * size)

    def on_turn(self, turn: int) -> None:
        self._addresses.turn = turn
        self.follower.reload(STACK)
