"""What fills every place that a world does not declare.

A run is repeated under other junk to learn whether it depends on such a place. The fills are uniform so
that copying padding changes nothing; NOISE catches code that compares one undeclared place with another.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import shake_128

Place = str | int
"""A byte of memory by its address, or a register or a hook's result by its name."""

_CHUNK = 0x1000


@lru_cache(maxsize=1024)
def _noise(chunk: int) -> bytes:
    return shake_128(b"%d" % chunk).digest(_CHUNK)


@dataclass(frozen=True)
class Junk:
    fill: int | None
    other: Junk | None = None
    swapped: frozenset[Place] = frozenset()
    """The places that take their junk from `other`."""

    def at(self, address: int, size: int) -> bytes:
        if self.fill is None:
            chunks = range(address // _CHUNK, (address + size - 1) // _CHUNK + 1)
            data = b"".join(map(_noise, chunks))[address % _CHUNK : address % _CHUNK + size]
        else:
            data = self.fill.to_bytes() * size
        if not self.swapped:
            return data
        inside = [p - address for p in self.swapped if isinstance(p, int) and 0 <= p - address < size]
        if not (inside and self.other):
            return data
        mixed, other = bytearray(data), self.other.at(address, size)
        for offset in inside:
            mixed[offset] = other[offset]
        return bytes(mixed)

    @cached_property
    def word(self) -> int | None:
        """What every register holds, if they are all alike."""
        return None if self.fill is None or self.swapped else self.fill * 0x01010101

    def named(self, name: str, size: int) -> int:
        if self.other and name in self.swapped:
            return self.other.named(name, size)
        data = shake_128(name.encode()).digest(size) if self.fill is None else bytes([self.fill]) * size
        return int.from_bytes(data, "little")


USUAL = Junk(0xA5)
ZEROS = Junk(0x00)
ONES = Junk(0xFF)
NOISE = Junk(None)
