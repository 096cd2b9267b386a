"""What can be learnt of a program by reading its code without running it. Each CPU has a subclass."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import Literal

ByteOrder = Literal["little", "big"]


class Load(Enum):
    """How an instruction comes by the data that it reads."""

    LITERAL = auto()
    """It reads a constant that the compiler has put among the code."""
    SWITCH = auto()
    """It reads an entry of a table, and a computed jump follows."""
    FLOAT = auto()
    """It loads a float or a vector from a fixed address."""
    SMALL_FLOAT = auto()
    """It loads a float through the global pointer, which reaches only objects of a few bytes."""
    WIDE = auto()
    """It loads an integer that is wider than a pointer from a fixed address, as code for software doubles does."""
    DIRECT = auto()
    """It loads an integer from a fixed address."""
    INDEXED = auto()
    """It reads from a fixed address plus an index."""
    UNKNOWN = auto()
    """Nothing is known. Most often it reads through a pointer that it was given."""


class StaticCode:
    """The bytes of a program, with questions about what its instructions do.

    The answers are evidence and not proof. This class knows no instruction set, so it finds only whole pointers.
    """

    def __init__(
        self,
        segments: Sequence[tuple[int, bytes]],
        byte_order: ByteOrder,
        pointer_size: int,
        global_pointer: int | None = None,
        second_global_pointer: int | None = None,
    ) -> None:
        self.segments = segments
        self.byte_order = byte_order
        self.pointer_size = pointer_size
        self.global_pointer = global_pointer
        self.second_global_pointer = second_global_pointer

    def number(self, address: int, size: int, order: ByteOrder | None = None) -> int:
        """Return the unsigned number at an address, or 0 if the program has no bytes there."""
        for start, data in reversed(self.segments):
            if 0 <= address - start <= len(data) - size:
                return int.from_bytes(data[address - start : address - start + size], order or self.byte_order)
        return 0

    def pointers_to(self, targets: range) -> Mapping[int, int]:
        """Return the place and the value of each aligned word of the program that points into `targets`."""
        found = {}
        # All pointers into one block of 256 bytes differ in their lowest byte alone, so one search finds them.
        for block in range(max(targets.start, 0) >> 8, (targets.stop + 255) >> 8):
            for place in self._words_with_upper_bytes(block):
                value = self.number(place, self.pointer_size)
                if value in targets:
                    found[place] = value
        return found

    def _words_with_upper_bytes(self, upper: int) -> Iterator[int]:
        pattern = upper.to_bytes(self.pointer_size - 1, self.byte_order)
        bytes_before = int(self.byte_order == "little")
        for start, data in self.segments:
            offset = data.find(pattern)
            while offset >= 0:
                place = start + offset - bytes_before
                if place % self.pointer_size == 0:
                    yield place
                offset = data.find(pattern, offset + 1)

    def start_up_registers(self) -> dict[str, int]:
        """Return the values that the program's start-up code is seen to give to its global pointers."""
        return {}

    def entry(self, address: int) -> int:
        """Return the code pointer to the routine at an address, with a guess at its instruction set."""
        return address

    def possible_calls(self, target: int) -> Iterator[int]:
        """Yield the code pointers to what may be direct calls of the code pointer `target`. Decode each to be sure."""
        yield from ()

    def cases(self, site: int, callee: str = "") -> Iterator[int]:
        """Yield the code pointers in a table of distances that follows a jump, or a call of the helper `callee`."""
        yield from ()

    def _places_of(self, pattern: bytes, within: range) -> Iterator[int]:
        """Yield each address in a range at which the program has these bytes."""
        for start, data in self.segments:
            end = max(within.stop - start + len(pattern) - 1, 0)
            offset = data.find(pattern, max(within.start - start, 0), end)
            while offset >= 0:
                yield start + offset
                offset = data.find(pattern, offset + 1, end)

    def load(self, site: int, address: int) -> Load:
        """Say how the instruction at the code pointer `site` comes to read `address`."""
        return Load.UNKNOWN

    def is_stored_to(self, addresses: range) -> bool:
        """Whether some instruction is seen to store to any of these bytes."""
        return False

    def taken_addresses(self, addresses: range) -> set[int]:
        """Return those of these addresses that the program makes a pointer to."""
        return set(self.pointers_to(addresses).values())
