"""N64 cartridges: a ROM in any of the three byte orders that dumpers use, or a zip that holds one."""

from __future__ import annotations

import zlib
from array import array
from pathlib import Path

from ..platforms.n64 import N64, RDRAM
from ..support import files
from ..support.errors import InputError
from .image import Image
from .release import Loader

LARGEST = 64 << 20
HEADER_SIZE = 0x40
CHECKSUMS, GAME_CODE = slice(0x10, 0x18), slice(0x3B, 0x3F)
_ENTRY = slice(0x08, 0x0C)
_BOOT_CODE = slice(HEADER_SIZE, 0x1000)
_BOOTED = slice(0x1000, 0x10_1000)
"""The part of the ROM that its boot code copies to RAM, and then runs."""
_ENTRY_EXCESS = {0x0B050EE0: 0x10_0000, 0xACC8580A: 0x20_0000}
"""By the CRC-32 of the boot code, how far the header's entry point is past the real one. These are splat's figures."""
_STARTS = (b"\x80\x37\x12", b"\x80\x27\x07")
"""How a ROM begins, in the console's byte order. These bytes set the speed at which it is read."""
_UNIT_CODES = {2: "H", 4: "I"}
_ZIP_MAGIC = b"PK\x03\x04"


def turned(data: bytes, unit: int) -> bytes:
    """Return some bytes with each whole unit of 1, 2 or 4 of them in the opposite order."""
    if unit == 1:
        return data
    units = array(_UNIT_CODES[unit], data[: len(data) - len(data) % unit])
    units.byteswap()
    return units.tobytes()


def _unit_of(start: bytes) -> int | None:
    """Return the unit in which a ROM has been turned round: 1 for z64, 2 for v64 and 4 for n64. Others have None."""
    return next((unit for unit in (1, 2, 4) if turned(start[:4], unit).startswith(_STARTS)), None)


def _from_zip(path: Path) -> bytes:
    from .archive import open_archive

    with open_archive(path) as archive:
        roms = [member for member in archive.members if _unit_of(archive.read(member, 4))]
        if not roms:
            raise files.WrongKind(f"{path} is a zip archive with no N64 ROM in it")
        if len({member.CRC for member in roms}) > 1:
            raise InputError(f"{path} holds several different N64 ROMs: extract the one to check")
        if roms[0].file_size > LARGEST:
            raise InputError(f"{path} holds a ROM larger than a cartridge's {LARGEST >> 20} MiB")
        return archive.read(roms[0], roms[0].file_size)


def read_rom(path: Path) -> bytes:
    """Return the bytes of a ROM in the console's order. Raise WrongKind for a file that is none."""
    start = files.head(path, 4)
    if start == _ZIP_MAGIC:
        data = _from_zip(path)
    elif _unit_of(start):
        data = files.read(path, LARGEST)
    else:
        raise files.WrongKind(f"{path} is {files.describe(path)}, not an N64 ROM")
    return turned(data, _unit_of(data) or 1)


def _load(path: Path, machine: str | None) -> Image:
    """Load what the boot code loads. Only the game's own files can say where the rest of the ROM goes."""
    rom = read_rom(path)
    if len(rom) <= _BOOTED.start:
        raise InputError(f"{path} is cut short: it has {len(rom):,} bytes, and a game starts after {_BOOTED.start:,}")
    entry = N64.fold(int.from_bytes(rom[_ENTRY], "big") - _ENTRY_EXCESS.get(zlib.crc32(rom[_BOOT_CODE]), 0))
    if entry not in RDRAM:
        raise InputError(f"{path} is damaged: its header has the game start at {entry:#010x}, which is not in RAM")
    return Image(N64.name, [(entry, rom[_BOOTED][: RDRAM.stop - entry])], is_whole_file=True, unmapped_rom=rom)


LOADER = Loader(_load, machine=N64.name)
