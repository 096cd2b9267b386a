"""PCSX2's save states, which are zip archives. The layout is that of PCSX2's `SaveState.cpp`."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from ..platforms.ps2 import EE_RAM, PS2, SCRATCHPAD
from ..support.errors import InputError
from .image import Image
from .products import product_of_name
from .saved_memory import SavedMemory, StateFormat

_EXTENDED_RAM_SIZE = 128 << 20
"""The RAM that PCSX2 saves when it is set up as a development kit. A retail game uses only the first 32 MiB."""
_INTERNALS = "pcsx2 internal structures.dat"
_INTERNALS_START = 0x4000
"""How much of that member can come before the game's name."""
_GAME_NAME = re.compile(rb"cdrom0:[\x20-\x7e]{1,200}|[A-Z]{4}-\d{5}\0")
"""Newer versions save the executable's path, and older ones the disc's serial."""


@dataclass(frozen=True)
class _Pcsx2Memory(SavedMemory):
    product: str = ""

    def check_game(self, image: Image, title: str) -> None:
        """Refuse a disc with another serial, if both are known."""
        if self.product and image.product and self.product != image.product:
            raise InputError(f"the state was saved with the game {self.product}, not {title} ({image.product})")


def _load(path: Path) -> SavedMemory:
    from .archive import open_archive

    segments = []
    product = ""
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
            match = _GAME_NAME.search(archive.read(members[_INTERNALS], _INTERNALS_START))
            if match is not None:
                product = product_of_name(match[0].decode())
    return _Pcsx2Memory(segments, product=product)


FORMAT = StateFormat(
    "PCSX2", "a zip archive, as a PCSX2 state is", PS2.name, lambda start: start.startswith(b"PK\x03\x04"), _load
)
