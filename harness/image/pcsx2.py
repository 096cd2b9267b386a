"""PCSX2's save states, which are zip archives. The layout is that of PCSX2's `SaveState.cpp`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from ..platforms.ps2 import EE_RAM, PS2, SCRATCHPAD
from ..support.errors import InputError
from .image import Image
from .products import Product, serial_in
from .saved_memory import SavedMemory, StateFormat, other_build_error

_EXTENDED_RAM_SIZE = 128 << 20
"""The RAM that PCSX2 saves when it is set up as a development kit. A retail game uses only the first 32 MiB."""
_INTERNALS = "pcsx2 internal structures.dat"
_INTERNALS_START = 0x4000
"""How much of that member can come before the game's name."""
_EXECUTABLE = re.compile(rb"(....)....(cdrom0:[ -~]{1,200})", re.DOTALL)
"""Newer versions save the executable's checksum, the length of its path, and that path."""
_SERIAL = re.compile(rb"(....)([A-Z]{4}-\d{5})\0", re.DOTALL)
"""Older versions save the checksum and the disc's serial."""


@dataclass(frozen=True)
class _Pcsx2Memory(SavedMemory):
    """A PS2's RAM, with what the state says of its disc."""

    product: Product | None = None

    def check_game(self, image: Image, title: str) -> None:
        """Refuse a disc with another serial, or an executable with another checksum, as far as both are known."""
        saved, ours = self.product, image.product
        if saved is None or ours is None:
            return
        if saved.serial != ours.serial:
            raise InputError(f"the state was saved with the game {saved.serial}, not {title} ({ours.serial})")
        if self.other_build or image.is_stand_in or not (saved.checksum and ours.checksum):
            return
        if saved.checksum != ours.checksum:
            raise other_build_error(title, f"its executable has the CRC {saved.checksum:08X}, not {ours.checksum:08X}")


def _product(internals: bytes) -> Product | None:
    match = _EXECUTABLE.search(internals) or _SERIAL.search(internals)
    if match is None or not serial_in(match[2].decode()):
        return None
    return Product(serial_in(match[2].decode()), int.from_bytes(match[1], "little"))


def _load(path: Path) -> SavedMemory:
    from .archive import open_archive

    segments = []
    product = None
    with open_archive(path) as archive:
        members = {member.filename.lower(): member for member in archive.members}
        if "eememory.bin" not in members:
            raise InputError(f"{path} is a zip archive with no eeMemory.bin, so it is no PCSX2 state")
        for name, ram in (("eememory.bin", EE_RAM), ("scratchpad.bin", SCRATCHPAD)):
            member = members.get(name)
            if member is None:
                continue
            if member.file_size != len(ram) and (ram, member.file_size) != (EE_RAM, _EXTENDED_RAM_SIZE):
                raise InputError(f"{path} has {member.file_size:,} bytes in {member.filename}, not {len(ram):,}")
            segments.append((ram.start, archive.read(member, len(ram))))
        if _INTERNALS in members:
            product = _product(archive.read(members[_INTERNALS], _INTERNALS_START))
    return _Pcsx2Memory(segments, product=product)


FORMAT = StateFormat(
    "PCSX2", "a zip archive, as a PCSX2 state is", PS2.name, lambda start: start.startswith(b"PK\x03\x04"), _load
)
