"""The facts about each machine: its memory map, its calling convention and where worlds go."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Literal

from ..errors import InputError
from .convention import AAPCS, AAPCS64, METROWERKS, Convention, Kind

if TYPE_CHECKING:
    from .base import Machine, Setup


@dataclass(frozen=True)
class Region:
    name: str
    start: int
    size: int
    direct: Literal["rw", "r", ""] = "rw"
    """The accesses that guest code makes by itself. The machine's bus makes the others."""
    runs: bool = True


@dataclass(frozen=True)
class Platform:
    name: str
    implementation: str
    elf_machine: str
    regions: tuple[Region, ...]
    fold: Callable[[int], int]
    """Takes an address in a mirror to the address in its region."""
    convention: Convention
    stack: range
    arena: range
    """Where the targets of a world's pointers, and allocated blocks, are placed."""
    pointer_size: int = 4
    library: range = range(0)
    """Where a module that can lie anywhere is loaded. Empty if the machine has no loader."""
    imports: range = range(0)
    """Where the names that a module takes from others are bound."""

    @property
    def pointer_kind(self) -> Kind:
        return "int" if self.pointer_size == 4 else "long"

    def region(self, address: int, size: int = 1) -> Region | None:
        for region in self.regions:
            if region.start <= address <= region.start + region.size - size:
                return region
        return None

    def create(self, setup: Setup) -> Machine:
        module, name = self.implementation.split(":")
        machine: Machine = getattr(import_module(module, __package__), name)(self, setup)
        return machine


_GBA_MIRRORS = {2: 0x0203FFFF, 3: 0x03007FFF, 5: 0x050003FF, 7: 0x070003FF}


def _fold_gba(address: int) -> int:
    area = address >> 24
    if area == 6:  # 96 KiB in steps of 128, whose last 32 repeat the 32 before them
        return address & (0x06017FFF if address & 0x10000 else 0x0600FFFF)
    if 8 <= area <= 0xD:  # the three wait states
        return 0x08000000 | address & 0x01FFFFFF
    return address & _GBA_MIRRORS.get(area, address)


def _fold_ps2(address: int) -> int:
    uncached_or_kernel = address >> 28 in (0x2, 0x3, 0x8, 0xA)
    return address & 0x0FFFFFFF if uncached_or_kernel and address & 0x0FFFFFFF < 0x02000000 else address


GBA = Platform(
    "gba",
    ".gba.machine:Gba",
    "EM_ARM",
    (
        Region("EWRAM", 0x02000000, 0x40000),
        Region("IWRAM", 0x03000000, 0x8000),
        Region("ROM", 0x08000000, 0x02000000, "r"),
        Region("I/O", 0x04000000, 0x400, "", runs=False),
        Region("palette", 0x05000000, 0x400, "", runs=False),
        Region("VRAM", 0x06000000, 0x18000, "r"),
        Region("OAM", 0x07000000, 0x400, "", runs=False),
    ),
    _fold_gba,
    AAPCS,
    stack=range(0x03004000, 0x03007F00),
    arena=range(0x02020000, 0x02040000),
)
PS2 = Platform(
    "ps2",
    ".ps2.machine:Ps2",
    "EM_MIPS",
    (
        Region("RAM", 0x00080000, 0x01F80000),  # the kernel has the first 512 KiB, so null pointers fault
        Region("scratchpad", 0x70000000, 0x4000, runs=False),
        Region("VU0 code", 0x11000000, 0x1000, runs=False),
        Region("VU0 data", 0x11004000, 0x1000, runs=False),
    ),
    _fold_ps2,
    METROWERKS,
    stack=range(0x01F00000, 0x01FFF000),
    arena=range(0x01000000, 0x01F00000),
)


def _process(name: str, implementation: str, elf_machine: str, convention: Convention, library: int) -> Platform:
    """A process under an operating system. Its other places follow from its library's."""
    places = {
        "program": range(0x8000, 0x0400_0000),
        "library": range(library, library + 0x0800_0000),
        "imports": range(library + 0x1000_0000, library + 0x1040_0000),
        "heap": range(library + 0x2000_0000, library + 0x2200_0000),
        "stack": range(library + 0x3000_0000, library + 0x3010_0000),
    }
    regions = tuple(Region(key, at.start, len(at), runs=key in ("program", "library")) for key, at in places.items())
    return Platform(
        name,
        implementation,
        elf_machine,
        regions,
        lambda address: address,
        convention,
        stack=places["stack"],
        arena=places["heap"],
        pointer_size=convention.word,
        library=places["library"],
        imports=places["imports"],
    )


ARM = _process("arm", ".arm.arm32:Arm", "EM_ARM", AAPCS, 0x1000_0000)
AARCH64 = _process("aarch64", ".arm.aarch64:Aarch64", "EM_AARCH64", AAPCS64, 0x71_0000_0000)
PLATFORMS = {platform.name: platform for platform in (GBA, PS2, ARM, AARCH64)}


def platform(name: str) -> Platform:
    if name not in PLATFORMS:
        raise InputError(f"there is no machine {name!r}: choose from {', '.join(PLATFORMS)}")
    return PLATFORMS[name]
