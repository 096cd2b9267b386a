"""Any program, whatever game it is of: an ELF, an NSO, a ROM, a disc, or raw code."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path

from ..platforms.registry import platform
from ..support import files
from ..support.errors import InputError
from . import cartridge, nso
from .elf import MAGIC, load_elf
from .image import Image
from .ps2 import Disc
from .release import Loaded, Release


def _recognise(path: Path, machine: str | None, base: int | None) -> Image:
    start = files.head(path)
    if start.startswith(MAGIC):
        return load_elf(files.read(path), path, machine)
    if start.startswith(nso.MAGIC):
        return nso.load_nso(files.read(path), path, machine)
    if base is not None:
        if machine is None:
            raise InputError("raw code needs --machine as well as --base")
        return Image(machine, [(base, files.read(path))])
    if machine in (None, "gba") and (cartridge.has_header(start) or start.startswith(b"PK\x03\x04")):
        return cartridge.load_rom(path)
    try:
        return Disc().load(path, "a PS2 game", machine or "ps2").image
    except files.WrongKind:
        raise files.WrongKind(f"{path} is {files.describe(path)}: for raw code, give --machine and --base") from None


def load_any(path: Path, machine: str | None = None, base: int | None = None) -> Image:
    image = _recognise(path, machine, base)
    target = platform(image.machine)
    if not any(data for _, data in image.segments):
        raise InputError(f"{path} is empty")
    if not any(target.region(target.fold(start), len(data)) for start, data in image.segments):
        regions = ", ".join(f"{region.name} at {region.start:#010x}" for region in target.regions if region.runs)
        raise InputError(f"{path} would lie at {image.segments[-1][0]:#010x}, outside the {target.name}'s {regions}")
    return image


@dataclass(frozen=True)
class Executable(Release):
    """A release that is known by its file's hash alone."""

    sha256: str = ""
    base: int | None = None
    """Where the file goes, if it is raw code."""
    only_known: bool = False
    """Refuse any other file but a stand-in: for cases whose addresses fit just this one."""
    other_forms: tuple[str, ...] = ()
    """The hashes of the same program stored otherwise, such as decompressed."""

    def load(self, path: Path, title: str, machine: str) -> Loaded:
        image = load_any(path, machine, self.base)
        known = bool(self.sha256) and file_hash(path) in (self.sha256, *self.other_forms)
        if self.only_known and not known and not image.is_stand_in:
            raise files.WrongKind(f"{path} is not {title}, whose SHA-256 is {self.sha256}")
        return Loaded(image, known)


def file_hash(path: Path) -> str:
    """Empty for a folder, or for a disc too large to hash on every run."""
    small = path.is_file() and path.stat().st_size <= files.LARGEST_FILE
    return hashlib.sha256(path.read_bytes()).hexdigest() if small else ""
