"""The save states of Mupen64Plus and Project64. Both keep the RAM as little-endian words.

The layouts are those of Mupen64Plus's `savestates.c` and Project64's `N64System.cpp`.
"""

from __future__ import annotations

import gzip
import hashlib
from dataclasses import dataclass
from pathlib import Path

from ..platforms.n64 import BASE_RDRAM, N64, RDRAM
from ..support import files
from ..support.errors import InputError
from .image import Image
from .n64_rom import CHECKSUMS, GAME_CODE, HEADER_SIZE, turned
from .saved_memory import SavedMemory, StateFormat, other_build_error

_GZIP_MAGIC, _ZIP_MAGIC = b"\x1f\x8b", b"PK\x03\x04"
_MUPEN_MAGIC = b"M64+SAVE"
_MUPEN_MAJOR_VERSION, _MUPEN_MD5 = slice(8, 10), slice(12, 44)
_MUPEN_RAM = 0x1BC
_PROJECT64_RAM = {b"\xc8\xa6\xd8\x23": 0x75C, b"\xac\x3f\xef\x25": 0xA60}
"""Where the RAM starts, by the file's first bytes. The newer form has wider registers before it."""
_PROJECT64_RAM_SIZE, _PROJECT64_HEADER = slice(4, 8), slice(8, 8 + HEADER_SIZE)
_PROJECT64_TAIL = 0x2000
"""The RSP's two memories follow the RAM."""
_LARGEST = max(_PROJECT64_RAM.values()) + len(RDRAM) + _PROJECT64_TAIL
_MEMORY_SIZE = slice(0x318, 0x31C)
"""Where the boot code leaves the size of the RAM."""


@dataclass(frozen=True)
class _N64Memory(SavedMemory):
    """An N64's RAM, with what the state says of its ROM: the MD5 of it all, or its header."""

    md5: str = ""
    header: bytes = b""

    def check_game(self, image: Image, title: str) -> None:
        """Refuse another ROM. Nothing can be told of an ELF or of raw code."""
        rom = image.unmapped_rom
        if not rom or image.is_stand_in:
            return
        if self.header and self.header[GAME_CODE] != rom[GAME_CODE]:
            saved, ours = (ascii(each[GAME_CODE].decode("latin-1")) for each in (self.header, rom))
            raise InputError(f"the state was saved with the game {saved}, not {title} ({ours})")
        if self.other_build:
            return
        if self.header and self.header[CHECKSUMS] != rom[CHECKSUMS]:
            raise other_build_error(title, "its ROM's header has other checksums")
        if self.md5 and self.md5 != hashlib.md5(rom, usedforsecurity=False).hexdigest():
            raise other_build_error(title, f"its ROM has the MD5 {self.md5!a}")


def _ram_in(data: bytes, start: int, size: int, path: Path) -> list[tuple[int, bytes]]:
    if len(data) < start + size:
        raise InputError(f"{path} is cut short: it has {len(data):,} bytes, and its RAM ends after {start + size:,}")
    return [(RDRAM.start, turned(data[start : start + size], 4))]


def _load_mupen(path: Path) -> SavedMemory:
    with (gzip.open if files.head(path, 2) == _GZIP_MAGIC else open)(path, "rb") as file:
        data = file.read(_MUPEN_RAM + len(RDRAM))
    if not data.startswith(_MUPEN_MAGIC):
        raise InputError(f"{path} is a gzip file, and no Mupen64Plus state")
    if data[_MUPEN_MAJOR_VERSION] != b"\0\1":
        raise InputError(f"{path} is a Mupen64Plus state of a version that is not 1")
    return _N64Memory(_ram_in(data, _MUPEN_RAM, len(RDRAM), path), md5=data[_MUPEN_MD5].decode("latin-1").lower())


def _project64_from_zip(path: Path) -> bytes:
    from .archive import open_archive

    with open_archive(path) as archive:
        for member in archive.members:
            if archive.read(member, 4) in _PROJECT64_RAM:
                return archive.read(member, min(member.file_size, _LARGEST + 1))
    raise InputError(f"{path} is a zip archive with no Project64 state in it")


def _load_project64(path: Path) -> SavedMemory:
    data = _project64_from_zip(path) if files.head(path, 4) == _ZIP_MAGIC else files.head(path, _LARGEST + 1)
    start, size = _PROJECT64_RAM[data[:4]], int.from_bytes(data[_PROJECT64_RAM_SIZE], "little")
    if size not in (len(RDRAM), len(BASE_RDRAM)):
        raise InputError(f"{path} is damaged: it says that the RAM has {size:,} bytes")
    ram = _ram_in(data, start, size, path)
    # The RAM has no mark of its own, so only the file's length shows that it is where it is thought to be.
    if len(data) != start + size + _PROJECT64_TAIL:
        raise InputError(f"{path} is a Project64 state of an unknown length: it is damaged, or from a newer version")
    return _N64Memory(ram, header=turned(data[_PROJECT64_HEADER], 4))


def _dump_in_order(data: bytes) -> bytes:
    """Return a dump of all RAM in the console's byte order. Some emulators write theirs as they keep it."""
    if int.from_bytes(data[_MEMORY_SIZE], "little") in (len(RDRAM), len(BASE_RDRAM)):
        return turned(data, 4)
    return data


MUPEN64PLUS = StateFormat(
    "Mupen64Plus",
    "a gzip file, as a Mupen64Plus state is",
    N64.name,
    lambda start: start.startswith((_GZIP_MAGIC, _MUPEN_MAGIC)),
    _load_mupen,
    dump_in_order=_dump_in_order,
)
PROJECT64 = StateFormat(
    "Project64",
    "a Project64 state",
    N64.name,
    lambda start: start[:4] in (_ZIP_MAGIC, *_PROJECT64_RAM),
    _load_project64,
)
