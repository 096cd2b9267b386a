"""The Game Boy Advance."""

from .base import Platform, Region
from .convention import AAPCS

_GBA_MIRRORS = {2: 0x0203FFFF, 3: 0x03007FFF, 5: 0x050003FF, 7: 0x070003FF}


def _fold_gba(address: int) -> int:
    area = address >> 24
    if area == 6:  # 96 KiB in steps of 128, whose last 32 repeat the 32 before them
        return address & (0x06017FFF if address & 0x10000 else 0x0600FFFF)
    if 8 <= area <= 0xD:  # the three wait states
        return 0x08000000 | address & 0x01FFFFFF
    return address & _GBA_MIRRORS.get(area, address)


GBA = Platform(
    name="gba",
    implementation=".gba.machine:Gba",
    elf_machine="EM_ARM",
    regions=(
        Region("EWRAM", 0x02000000, 0x40000),
        Region("IWRAM", 0x03000000, 0x8000),
        Region("ROM", 0x08000000, 0x02000000, "r"),
        Region("I/O", 0x04000000, 0x400, "", runs=False),
        Region("palette", 0x05000000, 0x400, "", runs=False),
        Region("VRAM", 0x06000000, 0x18000, "r"),
        Region("OAM", 0x07000000, 0x400, "", runs=False),
    ),
    fold=_fold_gba,
    mode_bits=1,
    shortest_instruction=2,
    convention=AAPCS,
    stack=range(0x03004000, 0x03007F00),
    arena=range(0x02020000, 0x02040000),
)
