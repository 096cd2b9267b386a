"""What tells one disc's game from another's, so that a save state can be matched with its game."""

import re
import struct
from dataclasses import dataclass
from functools import reduce
from operator import xor

_SERIAL = re.compile(r"([A-Z]{4})[-_](\d{3})\.?(\d{2})(?!\d)")


@dataclass(frozen=True)
class Product:
    """A game on a disc."""

    serial: str
    """The code under which it was sold, such as SLUS-20267."""
    checksum: int = 0
    """All the words of its executable, joined by exclusive or. PCSX2 calls this the CRC. It is 0 if unknown."""


def serial_in(name: str) -> str:
    """Return the serial that an executable's name starts with, such as SLUS-20267 for SLUS_202.67, or else ""."""
    match = _SERIAL.match(re.split(r"[\\/:]", name)[-1].upper())
    if match is None:
        return ""
    return f"{match[1]}-{match[2]}{match[3]}"


def product_of(name: str, executable: bytes) -> Product | None:
    """Return the game that an executable is, if it still has the name that it had on its disc."""
    if not serial_in(name):
        return None
    words = struct.iter_unpack("<I", memoryview(executable)[: len(executable) & ~3])
    return Product(serial_in(name), reduce(xor, (word for (word,) in words), 0))
