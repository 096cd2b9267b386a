"""The memory map that machines with an operating system share."""

from .base import Platform, Region
from .convention import Convention


def process(name: str, implementation: str, elf_machine: str, convention: Convention, library: int) -> Platform:
    """Describe a process whose shared library is loaded at `library`. Its other places follow from that one."""
    places = {
        "program": range(0x8000, 0x0400_0000),
        "library": range(library, library + 0x0800_0000),
        "imports": range(library + 0x1000_0000, library + 0x1040_0000),
        "heap": range(library + 0x2000_0000, library + 0x2200_0000),
        "stack": range(library + 0x3000_0000, library + 0x3010_0000),
    }
    regions = tuple(Region(key, at.start, len(at), runs=key in ("program", "library")) for key, at in places.items())
    return Platform(
        name=name,
        implementation=implementation,
        elf_machine=elf_machine,
        regions=regions,
        convention=convention,
        stack=places["stack"],
        arena=places["heap"],
        pointer_size=convention.word,
        library=places["library"],
        imports=places["imports"],
    )
