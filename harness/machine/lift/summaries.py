"""Replaces a call of a library routine, such as software division, by the term of its operation.

A routine is summarised only after trials have shown which operation it is. The machine still runs it, and each result
is checked. That is strong evidence and no proof, so the path names each summary that it rests on.
"""

from __future__ import annotations

from collections.abc import Mapping

from ...platforms.convention import Slot
from ...symbolic import Number, Symbolic, decide, flaw, pin, summary
from ..base import Machine
from ..slots import only_register
from .operations import BY_NAME, UNNAMED, Operation
from .places import Places
from .tracked import TrackedState
from .trials import Identity, identify


class SummarisedCall:
    """A call that the machine is running, and whose results are known already."""

    def __init__(
        self, name: str, identity: Identity, results: list[tuple[Slot, Number]], places: Places, state: TrackedState
    ) -> None:
        self.name = name
        self._operation, self._changed = identity
        self._results = results
        self._places = places
        self._state = state
        self._machine = machine = state.semantics.machine
        self.return_address = pin(places.take((machine.setup.convention.link,), machine.platform.pointer_kind))
        self._stack_pointer = machine.get("sp")
        self._own_stack = range(machine.setup.stack.start, self._stack_pointer)
        self._stores: dict[tuple[int, int], None] = {}

    def has_returned(self) -> bool:
        """Say whether the stack is as it was at the call."""
        return self._machine.get("sp") == self._stack_pointer

    def access(self, address: int, size: int, is_store: bool) -> None:
        """Note an access. The routine may use its own stack, and read constants."""
        if address in self._own_stack:
            if is_store:
                self._stores[address, size] = None
        elif is_store or isinstance(self._state.contents.read(address, size), Symbolic):
            flaw(f"{self.name} was replaced by a formula, but it uses memory")

    def finish(self) -> None:
        """Set the results. All else that the routine may have changed can be anything."""
        state, convention = self._state, self._machine.setup.convention
        state.drop_passing()
        scratch = self._changed.union(convention.integers, convention.results)
        for name, cell in state.semantics.cells.items():
            if cell.register in scratch or (cell.register and cell.bits == 1):  # Every flag is among them.
                state.spoil(name)
        for address, size in self._stores:
            leftover = state.variables.leftover(8 * size, self._machine.memory.read_number(address, size))
            state.contents.write(address, size, leftover)
        for slot, number in self._results:
            self._places.put(slot, self._operation.result, number)
            register = only_register(slot)
            if register and not state.semantics.cells[register].is_signed:  # A narrow result has zeros above it.
                self._places.set(register, self._places.take(slot, self._operation.result))


class Summaries:
    """The routines of one program that may be summarised."""

    def __init__(self, machine: Machine, routines: Mapping[str, int], libraries: Mapping[str, int]) -> None:
        self._machine = machine
        self._address_bits = ~machine.platform.mode_bits
        self._candidates: dict[int, tuple[str, list[Operation]]] = {}
        if machine.setup.convention.pushed_by_call:
            return  # A summary's operands and its return address must be in registers.
        for names, others in ((routines, []), (libraries, UNNAMED)):
            for name, pointer in names.items():
                if candidates := [*BY_NAME.get(name, ()), *others]:
                    self._candidates.setdefault(pointer & self._address_bits, (name, []))[1].extend(candidates)
        self._identities: dict[int, Identity | None] = {}

    def __contains__(self, pointer: int) -> bool:
        return pointer & self._address_bits in self._candidates

    def begin(self, entry: int, places: Places, state: TrackedState) -> SummarisedCall | None:
        """At a routine's entry, work out its results. Return None if its code is to be followed instead."""
        name, candidates = self._candidates[entry & self._address_bits]
        if entry not in self._identities:
            self._identities[entry] = identify(self._machine, entry, candidates)
        identity = self._identities[entry]
        if identity is None:
            return None
        operation = identity.operation
        convention = self._machine.setup.convention
        slots = convention.slots(operation.parameters)
        arguments = [places.take(slot, kind) for slot, kind in zip(slots, operation.parameters, strict=True)]
        if not any(isinstance(each, Symbolic) for each in arguments) or not decide(operation.applies(*arguments)):
            return None
        results = [(convention.result(operation.result), operation.compute(*arguments))]
        if operation.extra:
            results.append((slots[1], operation.extra(*arguments)))
        summary(f"{name} is {operation.title}")
        return SummarisedCall(name, identity, results, places, state)
