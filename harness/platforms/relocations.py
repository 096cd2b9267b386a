"""What a CPU's dynamic relocations do, as data for the loader of shared objects."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Relocations:
    """The numbers of a CPU's relocation types, grouped by what the loader stores. Any other type is refused."""

    relative: frozenset[int] = frozenset()
    """The addend, plus the distance by which the module has moved."""
    absolute: frozenset[int] = frozenset()
    """The addend, plus a symbol's address."""
    slots: frozenset[int] = frozenset()
    """A symbol's address, in an entry of the global offset table. What the entry held before is no addend."""
    indirect: frozenset[int] = frozenset()
    """The address of a routine that only a running system could choose."""
    ignored: frozenset[int] = frozenset()
    """Nothing. A copy of another module's data is the world's to declare, and thread-local data faults anyway."""
