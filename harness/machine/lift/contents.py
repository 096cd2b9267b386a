"""The numbers that a follower knows to be in the guest's memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...symbolic import Number, join_bytes, split_bytes, value_of
from ..memory import Memory
from .junk import JunkVariables

Load = Callable[[int, int], Number | None]
"""Takes an address and a size. Gives the first unsigned number there, if the world declares all of those bytes."""


class Unit(NamedTuple):
    """A number that was stored as a whole. Keeping it so spares its term from being split and joined again."""

    address: int
    size: int
    number: Number


Units = dict[int, Unit]
"""For the address of each byte, the unit that it is part of."""


def put(units: Units, address: int, size: int, number: Number) -> None:
    """Enter a number for each of its bytes."""
    unit = Unit(address, size, number)
    for each in range(address, address + size):
        units[each] = unit


class Contents:
    """The guest's memory as numbers. No address here is in a mirror.

    A byte that nothing has stored to is declared, the image's, or junk. The machine still has its first value then,
    because the follower is never behind it.
    """

    def __init__(self, memory: Memory, load: Load, junk: JunkVariables) -> None:
        self._memory = memory
        self._order = memory.platform.byte_order
        self._load = load
        self._junk = junk
        self.stored: Units = {}
        self.pending: Units = {}
        """The stores that the machine has yet to make. They lie over the others."""
        self.fresh: set[int] = set()
        """The addresses that have been stored to since someone last emptied this."""
        self._initial: dict[tuple[int, int], Number] = {}
        self._forgotten: set[int] = set()

    def read(self, address: int, size: int) -> Number:
        """Return the unsigned number at an address."""
        pending, stored = self.pending, self.stored
        units = [pending.get(each) or stored.get(each) for each in range(address, address + size)]
        first = units[0]
        if all(unit is first for unit in units):
            if first is None:
                return self._first_number(address, size)
            if first.size == size:
                return first.number
        parts = [self._byte(each, unit) for each, unit in enumerate(units, address)]
        return join_bytes(parts, self._order)

    def read_each(self, addresses: range, size: int) -> list[Number]:
        """Return the number at each entry of a table. A constant table of the image is read in one go."""
        first, last = addresses[0], addresses[-1]
        length = last + size - first
        is_constant = self._memory.is_steady(first, length) and self._memory.has_in_image(first, length)
        if not is_constant or self.pending or any(self._load(each, size) is not None for each in (first, last)):
            return [self.read(each, size) for each in addresses]
        data = self._memory.read(first, length)
        return [int.from_bytes(data[each - first : each - first + size], self._order) for each in addresses]

    def _byte(self, address: int, unit: Unit | None) -> Number:
        if unit is None:
            return self._first_number(address, 1)
        return split_bytes(unit.number, unit.size, self._order)[address - unit.address]

    def _first_number(self, address: int, size: int) -> Number:
        number = self._initial.get((address, size))
        if number is None:
            number = self._initial[address, size] = self._find(address, size)
        return number

    def _find(self, address: int, size: int) -> Number:
        addresses = range(address, address + size)
        if self._forgotten.isdisjoint(addresses):
            declared = self._load(address, size)
            if declared is not None:
                return declared
        if size > 1 and self._is_all_junk(addresses):
            return self._junk.in_memory(address, size, self._order, self._memory.read_number(address, size))
        if size > 1:
            return join_bytes([self._first_number(each, 1) for each in addresses], self._order)
        value = self._memory.read_number(address, 1)
        if self._memory.in_image(address) and address not in self._forgotten:
            return value
        return self._junk.at(address, 0, 8, value)

    def _is_all_junk(self, addresses: range) -> bool:
        if self._memory.in_image(addresses.start, len(addresses)):
            return False
        return all(each in self._forgotten or self._load(each, 1) is None for each in addresses)

    def value_of_byte(self, address: int) -> int:
        """Return the value that a byte has in this world, without making a term for it."""
        unit = self.stored.get(address)
        if unit is None:
            return value_of(self._first_number(address, 1))
        return value_of(unit.number).to_bytes(unit.size, self._order)[address - unit.address]

    def is_declared(self, address: int, size: int) -> bool:
        """Say whether the world declares all of these bytes."""
        return self._forgotten.isdisjoint(range(address, address + size)) and self._load(address, size) is not None

    def is_junk(self, address: int) -> bool:
        """Say whether nothing has given a byte its value."""
        if address in self.stored or address in self.pending:
            return False
        return not self.is_declared(address, 1) and not self._memory.in_image(address)

    def commit(self) -> None:
        """Make the pending stores part of the memory."""
        self.stored.update(self.pending)
        self.fresh.update(self.pending)
        self.pending = {}

    def take_from_machine(self, address: int, size: int) -> None:
        """Store the plain number that the machine has at an address."""
        self.write(address, size, self._memory.read_number(address, size))

    def write(self, address: int, size: int, number: Number) -> None:
        """Store a number that the machine has stored already."""
        put(self.stored, address, size, number)
        self.fresh.update(range(address, address + size))

    def reload(self, kept: range) -> None:
        """Forget all that has been stored and loaded, but for the `kept` addresses."""
        self.commit()
        self.stored = {address: unit for address, unit in self.stored.items() if address in kept}
        self.fresh &= self.stored.keys()
        self._initial.clear()

    def forget(self, address: int, size: int) -> None:
        """Make these bytes junk again."""
        addresses = range(address, address + size)
        self._forgotten.update(addresses)
        self._initial.clear()
        for each in addresses:
            self.stored.pop(each, None)
        self.fresh.difference_update(addresses)

    def stored_bytes(self, addresses: Iterable[int]) -> dict[int, Number]:
        """Return the number in each of these bytes, all of which have been stored to."""
        found = {}
        unit: Unit | None = None
        parts: list[Number] = []
        for address in sorted(addresses):
            before, unit = unit, self.pending.get(address) or self.stored[address]
            if unit is not before:
                parts = split_bytes(unit.number, unit.size, self._order)
            found[address] = parts[address - unit.address]
        return found
