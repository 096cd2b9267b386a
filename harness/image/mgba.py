"""mGBA's save states, plain or inside a PNG picture. The layout is that of mGBA's `serialize.h`."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..platforms.gba import EWRAM, GBA, IWRAM, ROM
from ..support import files
from ..support.errors import InputError
from . import cartridge
from .image import Image
from .saved_memory import SavedMemory, StateFormat, other_build_error

_SIZE = 0x6_1000
_LARGEST_FILE = 16 << 20
_PNG_MAGIC = b"\x89PNG"
_ROM_CRC, _GAME_CODE = slice(0x08, 0x0C), slice(0x1C, 0x20)
_IWRAM, _EWRAM = slice(0x1_9000, 0x2_1000), slice(0x2_1000, _SIZE)
_PADDINGS = (b"\xff", b"\0")
_LARGEST_PADDING_STEP = 0x1_0000


@dataclass(frozen=True)
class _MgbaMemory(SavedMemory):
    """A GBA's RAM, with what the state says of its cartridge."""

    game_code: bytes = b""
    rom_crc: int = 0

    def check_game(self, image: Image, title: str) -> None:
        """Refuse a cartridge with another game code, and a ROM with another checksum."""
        header = image.read(ROM.start, cartridge.HEADER_SIZE)
        if header is None or not cartridge.has_fixed_byte(header) or not (any(self.game_code) or self.rom_crc):
            return
        code = header[cartridge.GAME_CODE]
        # An ELF's header may be blank, since a tool fills it in when the ROM is made.
        if code != self.game_code and (cartridge.has_header(header) or image.is_whole_file):
            raise InputError(f"the state was saved with the game {_text(self.game_code)}, not {title} ({_text(code)})")
        if self.other_build or image.is_stand_in or not image.is_whole_file or not self.rom_crc:
            return
        rom = next(data for start, data in image.segments if start <= ROM.start < start + len(data))
        if self.rom_crc not in _checksums(rom):
            raise other_build_error(title, f"its ROM has the CRC-32 {self.rom_crc:08x}, not {zlib.crc32(rom):08x}")


def _text(field: bytes) -> str:
    return ascii(field.strip(b"\0 ").decode("latin-1"))[1:-1] or "with no name"


def _checksums(rom: bytes) -> Iterator[int]:
    """Yield the CRC-32 of a ROM as it is, and as it would be if it were trimmed or padded."""
    yield zlib.crc32(rom)
    for padding in _PADDINGS:
        trimmed = rom.rstrip(padding)
        size, crc = len(trimmed), zlib.crc32(trimmed)
        while size <= len(ROM):
            yield crc
            # Tools pad to a round size, so each step doubles the roundness, up to a limit.
            step = min(size & -size, _LARGEST_PADDING_STEP) or 1
            size, crc = size + step, zlib.crc32(padding * step, crc)


def _is_plain_state(start: bytes) -> bool:
    return start[1:4] == b"\0\0\1"  # the upper bytes of the format's version


def _from_picture(data: bytes, path: Path) -> bytes:
    import png

    chunk = next((body for kind, body in png.Reader(bytes=data).chunks() if kind == b"gbAs"), None)
    if chunk is None:
        raise InputError(f"{path} is a PNG picture with no mGBA state in it")
    inflater = zlib.decompressobj()
    state = inflater.decompress(chunk, _SIZE + 1)
    if len(state) > _SIZE or not inflater.eof:
        raise ValueError(f"its state does not end at {_SIZE:,} bytes")
    return state


def _load(path: Path) -> SavedMemory:
    data = files.read(path, _LARGEST_FILE)
    if data.startswith(_PNG_MAGIC):
        data = _from_picture(data, path)
    if len(data) < _SIZE or not _is_plain_state(data):
        raise ValueError(f"it has {len(data):,} bytes, and the state of a GBA game has {_SIZE:,}")
    return _MgbaMemory(
        [(EWRAM.start, data[_EWRAM]), (IWRAM.start, data[_IWRAM])],
        game_code=data[_GAME_CODE],
        rom_crc=int.from_bytes(data[_ROM_CRC], "little"),
    )


FORMAT = StateFormat(
    "mGBA", "an mGBA state", GBA.name, lambda start: start.startswith(_PNG_MAGIC) or _is_plain_state(start), _load
)
