"""Finds the table that a symbolic address leads into."""

from __future__ import annotations

from collections.abc import Callable

from ...symbolic import MOST_ENTRIES, Symbolic, possible_values
from ..base import Machine

Extent = Callable[[int], range | None]
"""Gives the addresses of the declared object that has this address in it, if there is one."""

_WINDOW = 128
"""How many entries are taken at a time from memory whose objects are not known."""


class Tables:
    """Lists the addresses that one access could have, as far as they stay within one object."""

    def __init__(self, machine: Machine, extent: Extent | None) -> None:
        self._machine = machine
        self._extent = extent

    def declared(self, address: int) -> range | None:
        """Return the addresses of the declared object that has this one."""
        return self._extent(address) if self._extent else None

    def entries(self, address: Symbolic, size: int) -> range | None:
        """Return some of the address's possible values, with its present one among them. None means to pin it.

        All the values in the answer would get the same answer, so each window is met on one path only.
        """
        declared = self.declared(address.value)
        bounds = declared or self._stretch(address.value)
        if bounds is None or address.value + size > bounds.stop:
            return None
        possible = possible_values(address)
        inside = _between(possible, bounds.start, bounds.stop - size + 1)
        most = MOST_ENTRIES if declared or inside == possible else _WINDOW
        if len(inside) <= most:
            return inside
        start = inside.index(address.value) // most * most
        return inside[start : start + most]

    def _stretch(self, address: int) -> range | None:
        stack = self._machine.setup.stack
        if address in stack:
            return stack
        for start, data in self._machine.setup.segments:
            if start <= address < start + len(data):
                return range(start, start + len(data))
        return None


def _between(values: range, start: int, stop: int) -> range:
    first = max(values.start, start + (values.start - start) % values.step)
    return range(first, min(values.stop, stop), values.step)
