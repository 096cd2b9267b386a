"""Reading a BIOS call's input and writing its output, both in order and over the bus."""

from ....support.errors import Halt
from ...base import bad_access
from ..bus import Bus

_END_OF_MEMORY = 0x1000_0000
_OUTSIDE_THE_BIOS = 0x0E00_0000  # the BIOS takes an address with none of these bits for one of its own


def check_source(address: int, call: str) -> None:
    """Halt if the console would refuse to read there. That is most often a null pointer."""
    # Above the console's memory lies only what a study adds. Without that, the read itself is refused.
    if not address & _OUTSIDE_THE_BIOS and address < _END_OF_MEMORY:
        raise bad_access(f"gives {call} the source {address:#010x}, a null pointer or in the BIOS", address)


def check_alignment(address: int, size: int, call: str, role: str) -> None:
    """Halt unless an address is a multiple of `size`, as the call requires."""
    if address % size:
        raise Halt(f"gives {call} the {role} {address:#010x}, which is not a multiple of {size}")


class Reader:
    """Reads values one after another."""

    def __init__(self, bus: Bus, address: int) -> None:
        self._bus = bus
        self.address = address
        """Where the next value is."""

    def unsigned(self, size: int) -> int:
        """Read the next value."""
        value = self._bus.load(self.address, size)
        self.address += size
        return value

    def signed(self, size: int) -> int:
        """Read the next value, in two's complement."""
        sign = 1 << (8 * size - 1)
        return (self.unsigned(size) ^ sign) - sign


class Writer:
    """Gathers bits, lowest first, and stores them whenever they fill `store_size` bytes.

    Video memory takes no single bytes, which is why most calls store more at once. Bits that are left over at the end
    are never stored.
    """

    def __init__(self, bus: Bus, address: int, store_size: int) -> None:
        self._bus = bus
        self._store_size = store_size
        self._gathered = 0
        self._gathered_bits = 0
        self._start = address
        self.address = address
        """Where the next store goes."""

    @property
    def length(self) -> int:
        """How many bytes have been put, stored or not."""
        return self.address - self._start + self._gathered_bits // 8

    def put(self, value: int, bits: int = 8) -> None:
        """Add a value. If it is wider than `bits`, it spills into the later values of the same store."""
        self._gathered |= value << self._gathered_bits
        self._gathered_bits += bits
        if self._gathered_bits == 8 * self._store_size:
            self._bus.store(self.address, self._store_size, self._gathered)
            self.address += self._store_size
            self._gathered = self._gathered_bits = 0
