"""The Nintendo 64's main processor, the VR4300."""

from dataclasses import replace

from .base import Platform, Region
from .c_types import CDialect
from .mips_code import MipsCode
from .mips_convention import O32
from .mips_linking import MipsLinking

RDRAM = range(0x8000_0000, 0x8080_0000)
"""All of the RAM, with the Expansion Pak's half, as cached addresses (kseg0) reach it."""
BASE_RDRAM = RDRAM[: 4 << 20]
"""The RAM of a console that has no Expansion Pak."""
UNCACHED = 0x2000_0000
"""What is added to an address in kseg0 to reach the same byte in kseg1."""

_GCC = CDialect("n64", ("__mips__", "__MIPSEB__", "_MIPSEB"), char_is_signed=True, unnamed_bit_fields_align=False)
_IDO = replace(_GCC, name="n64-ido", macros=(*_GCC.macros, "__sgi"), char_is_signed=False)


def _fold_n64(address: int) -> int:
    if RDRAM.start + UNCACHED <= address < RDRAM.stop + UNCACHED:
        return address - UNCACHED
    return address


N64 = Platform(
    name="n64",
    implementation=".n64.machine:N64",
    elf_machine="EM_MIPS",
    regions=(Region("RDRAM", RDRAM.start, len(RDRAM)),),
    fold=_fold_n64,
    byte_order="big",
    floats_trap=True,
    convention=O32,
    stack=range(0x807C_0000, 0x807F_F000),
    arena=range(0x8050_0000, 0x807C_0000),
    global_pointer=("gp", "_gp"),
    c_dialects=(_GCC, _IDO),
    semantics=".n64.semantics:N64Semantics",
    static_code=MipsCode,
    linking=MipsLinking(),
    refused_elf_flags={0x20: "is built for the n32 calling convention, and the n64 machine has only o32"},
    whole_rams=(RDRAM, BASE_RDRAM),
    # The second range is no TLB's. Games link overlays for it, and relocate them as they load them.
    mappable=(range(0x1_0000, 0x7FFF_0000), range(RDRAM.stop, 0xA000_0000), range(0xC000_0000, 0xFFFF_0000)),
    # The RSP's memories and registers, and then the registers of each further unit, which are 1 MiB apart.
    hardware=(
        range(0xA400_0000, 0xA400_2000),
        *(range(start, start + 0x1000) for start in (0xA404_0000, 0xA408_0000)),
        *(range(start, start + 0x1000) for start in range(0xA410_0000, 0xA490_0000, 0x10_0000)),
    ),
)
