"""Games on a PS1 or PS2 disc: a boot executable, and overlays that are files of their own."""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..platforms.ps1 import PS1
from ..platforms.ps2 import PS2
from ..support import files
from ..support.errors import InputError
from . import psx_exe
from .disc import Folder, Volume, open_volume
from .elf import MAGIC, load_elf
from .image import Image
from .overlays import Availability, group_overlays
from .products import Product, product_of, serial_in
from .release import Loaded, Loader, Release
from .sections import Section
from .segments import Segment, span

_OVERLAY_MAGIC = b"MWo3"
_OVERLAY_HEADER = struct.Struct("<4s7I32s")
_COMPRESSED_DISCS = (b"MComprHD", b"CISO", b"ZISO")


@dataclass(frozen=True)
class Overlay:
    """An overlay that is a file of its own on the disc: in Metrowerks' format, or raw bytes."""

    path: str
    """Where it is on the disc."""
    name: str
    """Its name in symbol files, and in its own header if it has one."""
    address: int | None = None
    """Where the game loads it, if it is raw bytes."""

    def read(self, volume: Volume) -> bytes | None:
        """Return the file's bytes, from its own folder or from the top one."""
        return volume.read(self.path) or volume.read(self.path.rpartition("/")[2])

    def load(self, volume: Volume, where: Path) -> Segment:
        """Return the whole file at its address. Its bss is left undeclared, like any other."""
        data = self.read(volume)
        if data is None:
            raise InputError(f"{where} lacks the overlay {self.path}: copy it from the disc, or name the disc image")
        if self.address is not None:
            return self.address, data
        if len(data) < _OVERLAY_HEADER.size or not data.startswith(_OVERLAY_MAGIC):
            advice = "copy it from the disc again, or give its Overlay an address= if it is raw code"
            raise InputError(f"{self.path} of {where} is not an MWo3 overlay: {advice}")
        _, _, address, text_size, data_size, _, _, _, name = _OVERLAY_HEADER.unpack_from(data)
        found = name.partition(b"\0")[0].decode("latin-1")
        if found != self.name:
            raise InputError(f"{self.path} of {where} is the overlay {found!r}, not {self.name}: copy the right one")
        size = _OVERLAY_HEADER.size + text_size + data_size
        if len(data) < size:
            raise InputError(f"{self.path} of {where} is cut short, at {len(data):,} of {size:,} bytes: copy it again")
        return address, data[:size]


def _with_overlay_files(image: Image, overlays: Sequence[Overlay], volume: Volume, where: Path) -> Image:
    """Return the image with the bytes of these overlays known. Those that share no addresses are put in memory."""
    if not overlays:
        return image
    names = {overlay.name for overlay in overlays}
    sections = [section for section in image.sections if section.overlay not in names]
    for overlay in overlays:
        segment = overlay.load(volume, where)
        start, data = segment
        if not data or image.platform.region(image.platform.fold(start), len(data)) is None:
            raise InputError(f"{overlay.path} of {where}, of {len(data):,} bytes at {start:#010x}, is not within RAM")
        sections.append(Section(overlay.name, span(segment), "mixed", data=data, overlay=overlay.name))
    common = image.without_overlays()
    return replace(image, segments=common, sections=sections, overlays=group_overlays(sections)).with_overlays()


def _load_executable(data: bytes, name: str, path: Path, machine: str | None) -> Image:
    if not data.startswith(psx_exe.MAGIC):
        if machine == PS1.name and not data.startswith(MAGIC):
            raise InputError(f"{name} of {path} is no PS-X EXE: copy it from the disc again")
        return load_elf(data, path, machine or PS2.name)
    if machine not in (None, PS1.name):
        raise InputError(f"{path} is a PS1 game, and not for {machine}")
    return psx_exe.load_exe(data, path if name == path.name else f"{name} of {path}", machine)


@dataclass(frozen=True)
class Disc(Release):
    """A PS1 or PS2 game. It loads a disc image, a folder of its files, or the executable with overlays beside it."""

    boot: str = ""
    """The executable's name. With none, it is whichever the disc boots."""
    sha256: str = ""
    overlays: Sequence[Overlay] = ()
    others: Mapping[str, str] = field(default_factory=dict)
    """What the executables of related releases are."""

    def load(self, path: Path, title: str, machine: str | None) -> Loaded:
        """Load the executable, and the declared overlays. With no machine, the disc tells which it is for."""
        volume, name, executable = self._find_executable(path, title)
        image = _load_executable(executable, name, path, machine)
        image.product = product_of(name, executable)
        if image.product is None and serial_in(self.boot):
            image.product = Product(serial_in(self.boot))
        has_linked_overlays = any(overlay.address is None for overlay in self.overlays)
        if has_linked_overlays and not any(symbol.overlay for symbol in image.symbols):
            raise InputError(f"{path} has no symbols for overlays: a sequel or another release. The cases need {title}")
        image = _with_overlay_files(image, self.overlays, volume, path)
        return Loaded(image, hashlib.sha256(executable).hexdigest() == self.sha256)

    def complete(self, rebuilt: Image, path: Path) -> Image:
        """Return a rebuilt executable with the overlays that were split from it, which lie beside it."""
        split = {area.name for area in rebuilt.overlays.values() if area.availability is Availability.MISSING}
        folder = Folder(path.parent)
        raw = [each for each in self.overlays if each.address is not None and each.name not in rebuilt.overlays]
        split |= {overlay.name for overlay in raw if overlay.read(folder) is not None}
        return _with_overlay_files(rebuilt, [each for each in self.overlays if each.name in split], folder, path)

    def _find_executable(self, path: Path, title: str) -> tuple[Volume, str, bytes]:
        """Return where the game's other files are, the executable's name, and its bytes."""
        start = files.head(path)
        if start.startswith((*_COMPRESSED_DISCS, _OVERLAY_MAGIC)):
            raise InputError(f"{path} is {files.describe(path)}")
        if start.startswith((MAGIC, psx_exe.MAGIC)):
            self._refuse_others([path.name.upper()], path, title)
            return Folder(path.parent), path.name, files.read(path)
        volume = open_volume(path)
        boot = volume.boot_name()
        self._refuse_others([boot] if boot else volume.top_names(), path, title)
        if boot and self.boot and boot != self.boot:
            raise InputError(f"{path} boots {boot}: another game or region. The cases need {title} ({self.boot})")
        name = boot or self.boot
        executable = volume.read(name) if name else None
        if executable is None:
            raise files.WrongKind(f"{path} holds no {self.boot or 'PS1 or PS2 executable'}, so it is not {title}")
        return volume, name, executable

    def _refuse_others(self, names: Sequence[str], path: Path, title: str) -> None:
        for name in names:
            if name in self.others and self.boot not in names:
                raise InputError(f"{path} is {self.others[name]} ({name}). The cases need {title} ({self.boot})")


def _load(path: Path, machine: str | None) -> Image:
    return Disc().load(path, "a PS1 or PS2 game", machine).image


LOADERS = (Loader(_load, machine=PS2.name), Loader(_load, machine=PS1.name))
