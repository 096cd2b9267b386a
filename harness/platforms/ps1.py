"""The PlayStation."""

from dataclasses import replace

from ..numbers.gte import registers as gte
from . import ps1_bios
from .base import Platform, Region
from .built_in import BuiltIn, BuiltInName
from .c_types import CDialect
from .mips_code import MipsCode
from .mips_convention import O32_SOFT
from .mips_linking import MipsLinking

RAM = range(0x8000_0000, 0x8020_0000)
KERNEL = range(RAM.start, 0x8001_0000)
"""The part of RAM that the BIOS keeps for itself. Twinrun has no memory there, so that null pointers fault."""
SCRATCHPAD = range(0x1F80_0000, 0x1F80_0400)
HARDWARE = range(0x1F80_1000, 0x1F80_3000)

# The console has nothing at these addresses.
GTE = range(0x6E00_0000, 0x6E00_0000 + gte.SIZE)
RAND_SEED = GTE.start + 0x100
"""The state of the BIOS's `rand`. The console has it in the kernel's RAM."""
LASTING = range(GTE.start, RAND_SEED + 4)

_USER, _CACHED, _UNCACHED = 0, 4, 5
"""The top three bits of an address in kuseg, kseg0 and kseg1, each of which shows all the physical memory."""
_MIRRORED_RAM = 8 << 20
_INSTRUCTION_SET, _CPU = 0xF000_0000, 0x00FF_0000
"""Two fields of an ELF's `e_flags`. Both are 0 for the R3000."""

_C99 = CDialect("ps1-c99", ("__mips__", "__MIPSEL__", "__psx__"), char_is_signed=True, unnamed_bit_fields_align=False)


def _fold_ps1(address: int) -> int:
    segment, physical = divmod(address, 1 << 29)
    if segment not in (_USER, _CACHED, _UNCACHED):
        return address
    if physical < _MIRRORED_RAM:
        offset = physical % len(RAM)
        if offset in ps1_bios.VECTORS:
            return ps1_bios.ROM.start + offset
        return RAM.start + offset
    if physical in HARDWARE or (physical in SCRATCHPAD and segment != _UNCACHED):  # The scratchpad is a cache.
        return physical
    return address


def _is_for_r3000(flags: int, attributes: bytes) -> bool:
    return not flags & (_INSTRUCTION_SET | _CPU)


_GTE_NAMES = (
    BuiltInName("gte", GTE.start, len(GTE), layout="Gte", protocol="harness.numbers.gte.Registers"),
    *(
        BuiltInName(f"gte.{name}", GTE.start + field.offset, field.size * max(field.length, 1))
        for name, field in gte.FIELDS.items()
    ),
)

PS1 = Platform(
    name="ps1",
    implementation=".ps1.machine:Ps1",
    elf_machine="EM_MIPS",
    regions=(
        Region("RAM", KERNEL.stop, RAM.stop - KERNEL.stop),
        Region("scratchpad", SCRATCHPAD.start, len(SCRATCHPAD), runs=False),
        Region("GTE", LASTING.start, len(LASTING), "", runs=False, is_latch=True),
        Region("BIOS", ps1_bios.ROM.start, len(ps1_bios.ROM), ""),
    ),
    fold=_fold_ps1,
    convention=O32_SOFT,
    stack=range(0x801F_8000, 0x801F_FF00),
    arena=range(0x801C_0000, 0x801F_8000),
    global_pointer=("gp", "_gp"),
    c_dialects=(replace(_C99, name="ps1", before_c99=True), _C99),
    semantics=".ps1.semantics:Ps1Semantics",
    static_code=MipsCode,
    linking=MipsLinking(),
    suits_object=_is_for_r3000,
    refused_elf_flags={_CPU: "is built for a later MIPS CPU than the PS1's R3000"},
    whole_rams=(RAM, SCRATCHPAD),
    hardware=(HARDWARE,),
    built_in=BuiltIn(
        (*_GTE_NAMES, BuiltInName("bios_rand_seed", RAND_SEED, 4), *ps1_bios.NAMES), ps1_bios.SEGMENTS, LASTING
    ),
)
