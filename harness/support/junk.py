"""What fills every place that a world does not declare.

A run is repeated under other junk to learn whether it depends on such a place. The fills are uniform so
that copying padding changes nothing; NOISE catches code that compares one undeclared place with another.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from hashlib import shake_128

Place = str | int
"""A byte of memory by its address, or a register or a hook's result by its name."""

_CHUNK = 0x1000


@lru_cache(maxsize=1024)
def _noise(chunk: int) -> bytes:
    return shake_128(b"%d" % chunk).digest(_CHUNK)


class Junk:
    """The contents of all undeclared places."""

    def __init__(self, fill: int | None, other: Junk | None = None, swapped: frozenset[Place] = frozenset()) -> None:
        """`fill` is the byte that every place holds, or None for noise."""
        self.fill, self._other = fill, other
        self._swapped = swapped if other else frozenset()
        """The places that take their junk from `other`."""
        self._byte = b"" if fill is None or self._swapped else bytes([fill])
        self.word = int.from_bytes(4 * self._byte, signed=True) if self._byte else None
        """What every register holds, if they are all alike."""

    def at(self, address: int, size: int) -> bytes:
        """Return the junk in some bytes of memory."""
        if self._byte:
            return self._byte * size
        if self.fill is None:
            chunks = range(address // _CHUNK, (address + size - 1) // _CHUNK + 1)
            data = b"".join(map(_noise, chunks))[address % _CHUNK : address % _CHUNK + size]
        else:
            data = bytes([self.fill]) * size
        if not self._other:
            return data
        mixed, other = bytearray(data), self._other.at(address, size)
        for offset in (p - address for p in self._swapped if isinstance(p, int) and 0 <= p - address < size):
            mixed[offset] = other[offset]
        return bytes(mixed)

    def named(self, name: str, size: int) -> int:
        """Return the junk in a register or a hook's result, which has `size` bytes."""
        if self._other and name in self._swapped:
            return self._other.named(name, size)
        data = shake_128(name.encode()).digest(size) if self.fill is None else bytes([self.fill]) * size
        return int.from_bytes(data, "little")


class _Given(Junk):
    """Holds a given value at each of some places, and zeros at all others."""

    def __init__(self, values: Mapping[Place, int]) -> None:
        super().__init__(0)
        self._values = dict(values)

    def at(self, address: int, size: int) -> bytes:
        data = bytearray(size)
        for place, value in self._values.items():
            if isinstance(place, int) and 0 <= place - address < size:
                data[place - address] = value
        return bytes(data)

    def named(self, name: str, size: int) -> int:
        return self._values.get(name, 0) % (1 << 8 * size)


USUAL = Junk(0xA5)
ZEROS = Junk(0x00)
ONES = Junk(0xFF)
NOISE = Junk(None)


def chosen_junk(values: Mapping[Place, int]) -> Junk:
    """Return the usual junk, with these values at these places."""
    if not values:
        return USUAL
    return Junk(USUAL.fill, _Given(values), frozenset(values))
