"""PS2 games: a boot executable, and Metrowerks overlays that share one range of addresses."""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..support import files
from ..support.errors import InputError
from .disc import Folder, Volume, open_volume
from .elf import MAGIC, load_elf
from .image import Segment
from .release import Loaded, Release

_HEADER = struct.Struct("<4s7I32s")


@dataclass(frozen=True)
class Overlay:
    path: str
    """Where it is on the disc."""
    name: str
    """Its name in its own header, and that of its section in the executable."""

    def load(self, volume: Volume, where: Path) -> Segment:
        """The whole file goes to its address. Its bss is left undeclared, like any other."""
        data = volume.read(self.path) or volume.read(self.path.rpartition("/")[2])
        if data is None:
            raise InputError(f"{where} lacks the overlay {self.path}: copy it from the disc, or name the disc image")
        if len(data) < _HEADER.size or not data.startswith(b"MWo3"):
            raise InputError(f"{self.path} of {where} is not an MWo3 overlay: copy it from the disc again")
        _, _, address, text, initialised, _, _, _, name = _HEADER.unpack_from(data)
        if (found := name.partition(b"\0")[0].decode("latin-1")) != self.name:
            raise InputError(f"{self.path} of {where} is the overlay {found!r}, not {self.name}: copy the right one")
        size = _HEADER.size + text + initialised
        if len(data) < size:
            raise InputError(f"{self.path} of {where} is cut short, at {len(data):,} of {size:,} bytes: copy it again")
        return address, data[:size]


@dataclass(frozen=True)
class Disc(Release):
    """A disc image, a folder of its files, or the executable with its overlays beside it."""

    boot: str = ""
    """The executable's name. With none, whichever the disc boots."""
    sha256: str = ""
    overlays: Sequence[Overlay] = ()
    others: Mapping[str, str] = field(default_factory=dict)
    """What the executables of related releases are."""

    def load(self, path: Path, title: str, machine: str) -> Loaded:
        start = files.head(path)
        if start.startswith((b"MComprHD", b"CISO", b"ZISO", b"MWo3")):
            raise InputError(f"{path} is {files.describe(path)}")
        executable: bytes | None
        if start.startswith(MAGIC):
            self._refuse_others([path.name.upper()], path, title)
            volume: Volume = Folder(path.parent)
            executable = files.read(path)
        else:
            volume = open_volume(path)
            boot = volume.boot_name()
            self._refuse_others([boot] if boot else volume.top_names(), path, title)
            if boot and self.boot and boot != self.boot:
                raise InputError(f"{path} boots {boot}: another game or region. The cases need {title} ({self.boot})")
            executable = volume.read(boot or self.boot) if boot or self.boot else None
        if executable is None:
            raise files.WrongKind(f"{path} holds no {self.boot or 'PS2 executable'}, so it is not {title}")
        image = load_elf(executable, path, machine, [overlay.name for overlay in self.overlays])
        if self.overlays and not any(symbol.overlay for symbol in image.symbols):
            raise InputError(f"{path} has no symbols for overlays: a sequel or another release. The cases need {title}")
        image.segments += [overlay.load(volume, path) for overlay in self.overlays]
        return Loaded(image, hashlib.sha256(executable).hexdigest() == self.sha256)

    def _refuse_others(self, names: Sequence[str], path: Path, title: str) -> None:
        for name in names:
            if name in self.others and self.boot not in names:
                raise InputError(f"{path} is {self.others[name]} ({name}). The cases need {title} ({self.boot})")
