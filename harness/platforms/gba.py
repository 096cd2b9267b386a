"""The Game Boy Advance."""

import re
from dataclasses import replace

from .arm_code import THUMB, Arm32Code
from .arm_linking import ArmLinking
from .base import Platform, Region
from .c_types import CDialect
from .convention import AAPCS, AGBCC

EWRAM = range(0x0200_0000, 0x0204_0000)
IWRAM = range(0x0300_0000, 0x0300_8000)
ROM = range(0x0800_0000, 0x0A00_0000)

_MIRROR_MASKS = {2: 0x0203FFFF, 3: 0x03007FFF, 5: 0x050003FF, 7: 0x070003FF}
"""For the top byte of an address, the address bits that its memory heeds."""

_GCC = CDialect("gba", ("__arm__", "__ARMEL__"), short_enums=True)
_APCS = CDialect("gba-apcs", _GCC.macros, largest_alignment=4, least_struct_alignment=4, unnamed_bit_fields_align=False)
_AGBCC = replace(_APCS, name="gba-agbcc", bit_fields_keep_to_units=False, before_c99=True, double_type="f64_high_first")


def _fold_gba(address: int) -> int:
    area = address >> 24
    if area == 6:  # VRAM has 96 KiB in steps of 128, whose last 32 repeat the 32 before them
        if address & 0x10000:
            return address & 0x06017FFF
        return address & 0x0600FFFF
    if 8 <= area <= 0xD:  # the ROM appears once for each of three wait states
        return 0x08000000 | address & 0x01FFFFFF
    return address & _MIRROR_MASKS.get(area, address)


def _is_for_armv4t(flags: int, attributes: bytes) -> bool:
    """Whether an object's attributes start with the name of a CPU, if any, and an architecture of ARMv4T or earlier."""
    return re.search(rb"aeabi\0\x01....(\x43[^\0]*\0)?(\x05[^\0]*\0)?\x06[\x01\x02]", attributes, re.DOTALL) is not None


GBA = Platform(
    name="gba",
    implementation=".gba.machine:Gba",
    elf_machine="EM_ARM",
    regions=(
        Region("EWRAM", EWRAM.start, len(EWRAM)),
        Region("IWRAM", IWRAM.start, len(IWRAM)),
        Region("ROM", ROM.start, len(ROM), "r", is_rom=True),
        Region("I/O", 0x04000000, 0x400, "", runs=False),
        Region("palette", 0x05000000, 0x400, "", runs=False),
        Region("VRAM", 0x06000000, 0x18000, "r"),
        Region("OAM", 0x07000000, 0x400, "", runs=False),
    ),
    fold=_fold_gba,
    mode_bits=THUMB,
    shortest_instruction=2,
    convention=AAPCS,
    stack=range(0x03004000, 0x03007F00),
    arena=range(0x02020000, 0x02040000),
    c_dialects=(_GCC, _APCS, _AGBCC),
    semantics=".gba.semantics:GbaSemantics",
    static_code=Arm32Code,
    linking=ArmLinking(),
    suits_object=_is_for_armv4t,
    compiler_marks={".gcc2_compiled.": AGBCC},
    whole_rams=(EWRAM, IWRAM),
    hardware=(range(0x0400_0000, 0x0400_0400),),
)
