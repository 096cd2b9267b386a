"""Keeps track of the loads and stores that the machine makes and that no meaning has foreseen."""

from __future__ import annotations

from collections import deque

from ...symbolic import Number, pin, value_of
from .tracked import TrackedState

_BUS_UNIT = 2
"""A device may do to a byte's neighbour what it was asked to do to the byte."""


class OutsideAccesses:
    """Pins what the machine loads, and takes what it stores as plain numbers. In a copy, numbers pass through."""

    def __init__(self, state: TrackedState, copies: bool) -> None:
        self._contents = state.contents
        self._semantics = state.semantics
        self._copies = copies
        self._in_transit: deque[tuple[int, Number]] = deque()

    def access(self, address: int, size: int, value: int, is_store: bool) -> None:
        """Serve as `Tracer.access`."""
        is_plain = self._semantics.is_plain(address, size, is_store) and not self._semantics.is_register(address)
        if not is_plain:
            self._at_device(address, size, is_store)
        elif is_store:
            self._store(address, size, value)
        elif self._copies:
            self._in_transit.append((size, self._contents.read(address, size)))
        else:
            for each in range(address, address + size):
                pin(self._contents.read(each, 1))

    def finish(self) -> None:
        """Pin whatever was loaded and has not been stored."""
        while self._in_transit:
            pin(self._in_transit.popleft()[1])

    def _store(self, address: int, size: int, value: int) -> None:
        if self._in_transit and self._in_transit[0][0] == size and value_of(self._in_transit[0][1]) == value:
            self._contents.write(address, size, self._in_transit.popleft()[1])
        else:
            self.finish()
            self._contents.take_from_machine(address, size)

    def _at_device(self, address: int, size: int, is_store: bool) -> None:
        """A device may ignore a store, so the old numbers are pinned too."""
        self.finish()
        machine = self._semantics.machine
        for each in range(address & -_BUS_UNIT, address + size + -(address + size) % _BUS_UNIT):
            if machine.platform.region(each) is None:
                continue
            if not self._contents.is_junk(each):
                pin(self._contents.read(each, 1))
            if is_store and machine.memory.span(each, 1).live[0] != self._value_before(each):
                self._contents.take_from_machine(each, 1)

    def _value_before(self, address: int) -> int:
        if address in self._contents.stored or self._contents.is_declared(address, 1):
            return value_of(self._contents.read(address, 1))
        return self._semantics.machine.memory.pristine(address, 1)[0]
