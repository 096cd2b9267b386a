"""A program as it lies in memory before it runs."""

from __future__ import annotations

from dataclasses import dataclass, field

from .symbols import Symbol, Symbols

Segment = tuple[int, bytes]
"""Some bytes, and the address of the first."""

STAND_IN_MARK = b"TWINRUN STAND-IN"
"""Every stand-in holds these bytes, so that it is known for one in any container."""


@dataclass
class Image:
    machine: str
    segments: list[Segment]
    """Later ones lie over earlier ones."""
    symbols: Symbols = field(default_factory=Symbols)
    registers: dict[str, int] = field(default_factory=dict)
    origin: str = ""
    """What this is, for a verdict to name."""
    imports: dict[str, int] = field(default_factory=dict)
    """The address, with nothing at it, that each routine of another module is bound to."""

    def read(self, address: int, size: int) -> bytes | None:
        for start, data in reversed(self.segments):
            if start <= address and address + size <= start + len(data):
                return data[address - start : address - start + size]
        return None

    def entry(self, symbol: Symbol) -> int:
        """Where to call a routine. If its symbol does not say, ARM code is told by its condition fields."""
        address = symbol.address
        if symbol.exact or address & 1 or self.machine not in ("gba", "arm"):
            return address
        words = [int.from_bytes(self.read(at, 4) or b"", "little") for at in range(address, address + 16, 4)]
        first, always = words[0], sum(word >> 28 == 0xE for word in words)
        telling = first >> 24 >= 0xE8 or first >> 8 == 0xE12FFF or first & 0x0D90F000 == 0x01100000  # push, bx, cmp
        is_arm = always > 2 or (first >> 28 == 0xE and (always > 1 or telling))
        return address if is_arm and address % 4 == 0 and first & 0xFFFF != 0x4778 else address | 1  # Thumb's bx pc

    @property
    def is_stand_in(self) -> bool:
        return any(STAND_IN_MARK in data for _, data in self.segments)
