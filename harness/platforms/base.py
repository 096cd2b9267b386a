"""The facts that make one machine differ from another. Code elsewhere asks for a fact, never for the machine's name."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

from ..numbers.softfloat import MODELS as SOFT_MODELS
from .built_in import BuiltIn
from .c_types import CDialect
from .convention import Convention, Kind
from .linking import Linking
from .relocations import Relocations
from .static_code import ByteOrder as ByteOrder
from .static_code import StaticCode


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
    is_rom: bool = False
    """Whether nothing can change its bytes."""
    is_latch: bool = False
    """Whether it stands in for hardware registers with bytes that only hold what is stored, as in a sweep."""


def no_mirrors(address: int) -> int:
    """Serve as `Platform.fold` for a machine on which each byte has one address."""
    return address


def any_object(flags: int, attributes: bytes) -> bool:
    """Serve as `Platform.suits_object` for a machine that takes whatever is built for its CPU."""
    return True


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
    floats_trap: bool = False
    """Whether its FPU traps on denormal numbers and NaNs. Its worlds then keep clear of them unless a range asks."""
    library: range = range(0)
    """Where a module that can lie anywhere is loaded. It is empty if the machine has no loader."""
    imports: range = range(0)
    """Where the names that a module takes from others are bound."""
    c_dialects: tuple[CDialect, ...] = ()
    """How the machine's C compilers lay out types, the usual one first. `Header` finds each by its name."""
    relocations: Relocations = field(default_factory=Relocations)
    """What the relocations of its shared objects do."""
    linking: Linking = field(default_factory=Linking)
    """How its object files are linked, and how a function of a linked program is moved."""
    suits_object: Callable[[int, bytes], bool] = any_object
    """Takes an object's `e_flags` and its section of attributes, and says if it seems to be built for this machine."""
    refused_elf_flags: Mapping[int, str] = field(default_factory=dict)
    """The bits of an ELF's `e_flags` that it cannot serve. Each has the rest of a sentence about the file."""
    compiler_marks: Mapping[str, Convention] = field(default_factory=dict)
    """The ELF symbols and sections that give a compiler away, each with that compiler's convention."""
    elf_convention: Convention | None = None
    """The convention of an ELF that has none of those marks, if that is not the usual one."""
    conventions: Mapping[str, Convention] = field(default_factory=dict)
    """Where one program mixes several conventions: each of them, by the name under which `harness` exports it."""
    global_pointer: tuple[str, str] | None = None
    """The register through which code reaches small globals, and the symbol that has its value."""
    second_global_pointer: tuple[str, str] | None = None
    """The same for small constants, if they have a register of their own."""
    static_code: type[StaticCode] = StaticCode
    """Reads its code without running it: to guess a routine's instruction set, and to tell variables from literals."""
    semantics: str = ""
    """The class that lifts its instructions for the solver, named as `implementation` is. It may have none."""
    whole_rams: tuple[range, ...] = ()
    """The memories that an emulator saves or dumps whole. A dump of such a size is taken for that memory."""
    hardware: tuple[range, ...] = ()
    """The addresses of its hardware registers, whether or not the machine models them."""
    mappable: tuple[range, ...] = ()
    """The addresses outside its regions at which a game can have memory, through a TLB or by moving its code."""
    built_in: BuiltIn = field(default_factory=BuiltIn)
    """Its firmware and its lasting registers, with their names."""

    @property
    def pointer_kind(self) -> Kind:
        """How a pointer travels as an argument or a result."""
        if self.pointer_size == 4:
            return "int"
        return "long"

    @property
    def global_pointers(self) -> dict[str, str]:
        """The symbol that has the value of each global pointer, by its register."""
        return dict(each for each in (self.global_pointer, self.second_global_pointer) if each)

    @property
    def has_soft_floats(self) -> bool:
        """Whether its float models are those of `numbers.softfloat`, which ports then compute with too."""
        return self.float_models == tuple(SOFT_MODELS)

    def float_model(self, wanted: str | None) -> str:
        """Return the float model that runs when this one is asked for. Another machine's model gives the default."""
        if wanted in self.float_models:
            return str(wanted)
        return self.float_models[0] if self.float_models else "console"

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


@cache
def with_convention(platform: Platform, convention: Convention | None) -> Platform:
    """Return the platform as a game with this convention uses it. Equal arguments give the very same object."""
    if convention is None or convention == platform.convention:
        return platform
    return replace(platform, convention=convention)
