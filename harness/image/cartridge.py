"""GBA cartridges: a ROM, a zip that holds one, or an ELF built to be one."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..support import files
from ..support.errors import InputError
from .elf import MAGIC, load_elf
from .image import Image
from .release import Loaded, Release

ROM = 0x0800_0000
LARGEST_ROM = 32 << 20


def has_header(rom: bytes) -> bool:
    return rom[0xB2:0xB3] == b"\x96" and rom[3:4] == b"\xea" and rom[0xAC:0xB0].isalnum()


def _from_zip(path: Path, code: str) -> bytes:
    """The ROM with this code, or else any ROM, so that the refusal can name it."""
    from .archive import open_archive

    with open_archive(path) as archive:
        roms = []
        for member in archive.members:
            header = archive.read(member, 0xC0)
            if has_header(header):
                roms.append((member, header[0xAC:0xB0].decode() == code))
        if not roms:
            raise files.WrongKind(f"{path} is a zip archive with no GBA ROM in it")
        wanted = {member.CRC: member for member, matches in roms if matches}
        if len(wanted) > 1:
            raise InputError(f"{path} holds several different ROMs of this game: extract the one to check")
        member = next(iter(wanted.values()), roms[0][0])
        if member.file_size > LARGEST_ROM:
            raise InputError(f"{path} holds a ROM larger than a cartridge's {LARGEST_ROM >> 20} MiB")
        return archive.read(member, member.file_size)


def load_rom(path: Path, code: str = "") -> Image:
    start = files.head(path)
    if start.startswith(MAGIC):
        return load_elf(files.read(path), path, "gba")
    if start.startswith(b"PK\x03\x04"):
        return Image("gba", [(ROM, _from_zip(path, code))])
    if not has_header(start):
        raise files.WrongKind(f"{path} is {files.describe(path)}, not a GBA ROM, a zip that holds one, or an ELF")
    return Image("gba", [(ROM, files.read(path, LARGEST_ROM))])


@dataclass(frozen=True)
class Cartridge(Release):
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
        image = load_rom(path, self.code)
        header = image.read(ROM, 0xC0)
        if header is None or not has_header(header):
            raise (InputError if image.read(ROM, 0xB3) and not header else files.WrongKind)(
                f"{path} has no whole GBA header, so it is not {title}"
            )
        code = header[0xAC:0xB0].decode()
        if code != self.code:
            related = code in self.others or code[:3] == self.code[:3]
            what = self.others.get(code, "another region's release" if related else "another game")
            raise (InputError if related else files.WrongKind)(
                f"{path} is {what} (code {code}), and the cases have the addresses of {title} ({self.code})"
            )
        if header[0xBC] != self.version:
            raise InputError(f"{path} is revision {header[0xBC]} of {title}, and the cases are for {self.version}")
        size = max(start + len(data) for start, data in image.segments) - ROM
        if size < self.needs and not (image.is_stand_in and image.symbols):  # an ELF holds only what it has
            raise InputError(f"{path} is cut short: it has {size:,} bytes, and the cases need {self.needs:,}")
        return Loaded(self._booted(image), hashlib.sha1(image.segments[-1][1]).hexdigest() == self.sha1)

    def _booted(self, image: Image) -> Image:
        for source, target, size in self.copies:
            data = image.read(source, size)
            if data and not image.read(target, 4):
                image.segments.insert(0, (target, data))
        return image
