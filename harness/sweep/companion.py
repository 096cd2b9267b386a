"""The interface of what goes along with a run, to learn more of it than its record tells."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from ..machine.base import Machine, Tracer
from ..platforms.convention import Kind, Slot
from ..symbolic import Number, value_of
from .inputs import Input
from .operands import Operand
from .record import PlainState, State


class Companion:
    """Is told all that Python does on the code's behalf. This base class is the companion of a plain run.

    The machine always gets the plain values. A companion may give each number a formula, which the side carries along.
    """

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.tracer = Tracer()

    def number_for(self, input: Input, value: int) -> Number:
        """Return the number that stands for an input that has this value."""
        return value

    def begin(self, arguments: Sequence[tuple[Operand, Input, Number]]) -> None:
        """Note that the function is about to be called with these."""

    def finish(self, has_returned: bool) -> None:
        """Note that the machine has stopped."""

    def in_hook(self) -> AbstractContextManager[None]:
        """Return a context in which a skipped callee or a modelled helper is served."""
        return nullcontext()

    def state(self, plain: PlainState) -> State:
        """Return the present state."""
        return plain

    def take(self, slot: Slot, kind: Kind) -> Number:
        """Return an argument of the routine that has just been called."""
        return self.machine.take(slot, kind)

    def take_address(self, slot: Slot, size: int, is_store: bool) -> int:
        """Return an argument through which `size` bytes are about to be read or written."""
        return self.machine.take(slot, self.machine.platform.pointer_kind)

    def take_size(self, slot: Slot) -> int:
        """Return an argument that says how many bytes to copy or to fill."""
        return value_of(self.take(slot, self.machine.platform.pointer_kind))

    def hardware_value(self, address: int, size: int, value: int) -> Number:
        """Return the number that has just been stored to a hardware register."""
        return value

    def on_put(self, slot: Slot, kind: Kind, number: Number, input: Input | None) -> None:
        """Note a result. If it is no input, it was computed from the arguments that were taken."""

    def on_store(self, address: int, size: int, number: Number, input: Input) -> None:
        """Note that an input is about to be put in memory."""

    def on_copy(self, target: int, source: int, size: int) -> None:
        """Note that bytes are about to be copied."""

    def on_fill(self, target: int, byte: Number, size: int) -> None:
        """Note that bytes are about to be filled."""

    def on_turn(self, turn: int) -> None:
        """Note that the `turn`th callee that may write has been called, so that any variable may have changed."""
