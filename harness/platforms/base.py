"""The facts that make one machine differ from another. Code elsewhere asks for a fact, never for the machine's name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from .convention import Convention, Kind

ByteOrder = Literal["little", "big"]


@dataclass(frozen=True)
class Region:
    """A stretch of the address space that has memory or hardware registers behind it."""

    name: str
    start: int
    size: int
    direct: Literal["rw", "r", ""] = "rw"
    """The accesses that guest code makes by itself. The machine's bus makes the others."""
    runs: bool = True
    """Whether code can run from here."""


def no_mirrors(address: int) -> int:
    """Serve as `Platform.fold` for a machine on which each byte has one address."""
    return address


@dataclass(frozen=True, eq=False)
class Platform:
    """A description of one machine, as data. Loading it loads no emulator.

    An *address* names a byte. A *code pointer* is what a function pointer holds: an address, which on some CPUs
    also has mode bits that choose the instruction set, as the lowest bit chooses Thumb on ARM.
    """

    name: str
    """What `--machine` and `Game` call it."""
    implementation: str
    """The class that runs its code, as "module:Class". A module that starts with a dot is in `harness.machine`."""
    elf_machine: str
    """The `e_machine` of its ELF files, as pyelftools names it."""
    regions: tuple[Region, ...]
    convention: Convention
    """The calling convention of a game that names none."""
    stack: range
    """Where the stack is, for a game that names no other place."""
    arena: range
    """Where the targets of a world's pointers, and allocated blocks, are placed."""
    fold: Callable[[int], int] = no_mirrors
    """Takes an address in a mirror to the address in its region."""
    byte_order: ByteOrder = "little"
    pointer_size: int = 4
    mode_bits: int = 0
    """The bits of a code pointer that are no part of the address."""
    shortest_instruction: int = 4
    """The size in bytes of its shortest instruction."""
    float_models: tuple[str, ...] = ()
    """The float models that a case may choose from, the default first. It is empty if floats are plain IEEE."""
    library: range = range(0)
    """Where a module that can lie anywhere is loaded. It is empty if the machine has no loader."""
    imports: range = range(0)
    """Where the names that a module takes from others are bound."""

    @property
    def pointer_kind(self) -> Kind:
        """How a pointer travels as an argument or a result."""
        if self.pointer_size == 4:
            return "int"
        return "long"

    def code_address(self, pointer: int) -> int:
        """Return the address of the instruction that a code pointer leads to."""
        return pointer & ~self.mode_bits

    def code_pointer(self, address: int, like: int) -> int:
        """Return a pointer to the code at `address`, in the same instruction set as the code pointer `like`."""
        return self.code_address(address) | (like & self.mode_bits)

    def region(self, address: int, size: int = 1) -> Region | None:
        """Return the region that holds all of these bytes, if one does."""
        for region in self.regions:
            if region.start <= address <= region.start + region.size - size:
                return region
        return None
