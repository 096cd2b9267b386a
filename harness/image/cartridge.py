"""GBA cartridges: a ROM, a zip that holds one, or an ELF built to be one."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..platforms.gba import GBA, ROM
from ..support import files
from ..support.errors import InputError
from .elf import MAGIC, load_elf
from .image import Image
from .release import Loaded, Loader, Release

HEADER_SIZE = 0xC0
GAME_CODE = slice(0xAC, 0xB0)
_FIXED_BYTE, _VERSION = 0xB2, 0xBC
_ZIP_MAGIC = b"PK\x03\x04"


def has_fixed_byte(rom: bytes) -> bool:
    """Whether some bytes have the one byte that every cartridge's header has, even a blank one."""
    return rom[_FIXED_BYTE : _FIXED_BYTE + 1] == b"\x96"


def has_header(rom: bytes) -> bool:
    """Whether some bytes start as a cartridge does: with a branch, a game code and the header's fixed byte."""
    return has_fixed_byte(rom) and rom[3:4] == b"\xea" and rom[GAME_CODE].isalnum()


def _from_zip(path: Path, code: str) -> bytes:
    """Return the ROM with this game code, or else any ROM, so that the refusal can name it."""
    from .archive import open_archive

    with open_archive(path) as archive:
        headers = {member: archive.read(member, HEADER_SIZE) for member in archive.members}
        roms = [member for member, header in headers.items() if has_header(header)]
        if not roms:
            raise files.WrongKind(f"{path} is a zip archive with no GBA ROM in it")
        wanted = [member for member in roms if headers[member][GAME_CODE].decode() == code]
        if len({member.CRC for member in wanted}) > 1:
            raise InputError(f"{path} holds several different ROMs of this game: extract the one to check")
        member = (wanted or roms)[0]
        if member.file_size > len(ROM):
            raise InputError(f"{path} holds a ROM larger than a cartridge's {len(ROM) >> 20} MiB")
        return archive.read(member, member.file_size)


def load_rom(path: Path, code: str = "") -> Image:
    """Load a ROM, a zip or an ELF. From a zip with several ROMs, `code` chooses one."""
    start = files.head(path)
    if start.startswith(MAGIC):
        return load_elf(files.read(path), path, GBA.name)
    if start.startswith(_ZIP_MAGIC):
        return Image(GBA.name, [(ROM.start, _from_zip(path, code))], is_whole_file=True)
    if not has_header(start):
        raise files.WrongKind(f"{path} is {files.describe(path)}, not a GBA ROM, a zip that holds one, or an ELF")
    return Image(GBA.name, [(ROM.start, files.read(path, len(ROM)))], is_whole_file=True)


LOADER = Loader(lambda path, machine: load_rom(path), machine=GBA.name)


@dataclass(frozen=True)
class Cartridge(Release):
    """A GBA game, known by its header."""

    code: str
    """The four letters at 0xAC of the header."""
    sha1: str = ""
    version: int = 0
    needs: int = 0
    """The least size of a ROM that is not cut short. Trimmed ROMs are smaller than the cartridge."""
    others: Mapping[str, str] = field(default_factory=dict)
    """What the codes of related releases stand for."""
    copies: Sequence[tuple[int, int, int]] = ()
    """What start-up copies to RAM: from, to and size."""

    def load(self, path: Path, title: str, machine: str) -> Loaded:
        """Load this game's ROM, and make the copies that start-up makes."""
        image = load_rom(path, self.code)
        self._check_header(image, path, title)
        size = max(start + len(data) for start, data in image.segments) - ROM.start
        if size < self.needs and not (image.is_stand_in and image.symbols):  # an ELF holds only what it has
            raise InputError(f"{path} is cut short: it has {size:,} bytes, and the cases need {self.needs:,}")
        is_known = hashlib.sha1(image.segments[-1][1]).hexdigest() == self.sha1
        for source, target, length in self.copies:
            data = image.read(source, length)
            if data and not image.read(target, 4):
                image.segments.insert(0, (target, data))
        return Loaded(image, is_known)

    def _check_header(self, image: Image, path: Path, title: str) -> None:
        header = image.read(ROM.start, HEADER_SIZE)
        if header is None or not has_header(header):
            message = f"{path} has no whole GBA header, so it is not {title}"
            if header is None and image.read(ROM.start, _FIXED_BYTE + 1):
                raise InputError(message)  # it is a ROM, but it ends within its header
            raise files.WrongKind(message)
        code = header[GAME_CODE].decode()
        if code != self.code:
            advice = f"(code {code}), and the cases have the addresses of {title} ({self.code})"
            if code in self.others:
                raise InputError(f"{path} is {self.others[code]} {advice}")
            if code[:3] == self.code[:3]:
                raise InputError(f"{path} is another region's release {advice}")
            raise files.WrongKind(f"{path} is another game {advice}")
        if header[_VERSION] != self.version:
            raise InputError(f"{path} is revision {header[_VERSION]} of {title}, and the cases are for {self.version}")
