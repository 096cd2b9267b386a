"""DuckStation's save states. The layout is that of its `save_state_version.h`, `cpu_core.cpp` and `bus.cpp`.

A state is a header, and then the parts of the console one after the other, packed together. Each part starts with a
*marker*, which is its name and the length of that. The CPU's part ends with the scratchpad, the GTE and the cache, and
the bus's part, which follows it, has the RAM.
"""

from __future__ import annotations

import lzma
import struct
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

from ..numbers import gte
from ..numbers.gte import registers
from ..platforms.ps1 import GTE, PS1, RAM, SCRATCHPAD
from ..support import files
from ..support.errors import InputError
from .image import Image
from .products import serial_in
from .saved_memory import SavedMemory, StateFormat

_MAGIC = b"DUCC"
_HEADER = struct.Struct("<4xI128x32s32x4I")
_LARGEST = 32 << 20
_OLDEST_VERSION = 42
_WITH_CACHE, _WITH_RAM_SIZE, _WITH_INTERPRETER_FLAG = 48, 52, 67
"""The first version that has each of these."""
_GENERAL_REGISTERS_SIZE = 0x80
_CACHE_SIZE = 0x1400
_TIMINGS_SIZE = 60
_RAM_SIZES = (len(RAM), 8 << 20)
"""It can be set up as a development kit. A retail game uses only the first 2 MiB."""
_GTE_WORDS = struct.Struct("<64I")
_LONGEST_CPU_PART = 0x4000
_LONGEST_BUS_TAIL = 0x9_0000
"""What can lie between the RAM and the next marker. Old versions have the whole BIOS there."""


@dataclass(frozen=True)
class _DuckStationMemory(SavedMemory):
    """A PS1's RAM, with what the state says of its disc."""

    serial: str = ""

    def check_game(self, image: Image, title: str) -> None:
        """Refuse a disc with another serial, if both are known."""
        if self.serial and image.product and self.serial != image.product.serial and not self.other_build:
            raise InputError(
                f"the state was saved with the game {self.serial}, not {title} ({image.product.serial}). "
                "If that is another disc with the same program, write State(..., other_build=True)"
            )


def _marker(name: str) -> bytes:
    return struct.pack("<I", len(name)) + name.encode()


def _unpacked(method: int, packed: bytes, size: int) -> bytes:
    """Return no more than `size` bytes, whatever the packed ones would give."""
    if method == 0:
        return packed[:size]
    if method == 1:
        return zlib.decompressobj().decompress(packed, size)
    if method == 2:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        return zstd.ZstdDecompressor().decompress(packed, size)
    if method == 3:
        return lzma.LZMADecompressor(lzma.FORMAT_XZ, memlimit=4 * _LARGEST).decompress(packed, size)
    raise ValueError(f"it is packed by the unknown method {method}")


def _size_of_cpu_tail(version: int) -> int:
    """Return how far the scratchpad's start lies before the bus's marker."""
    size = len(SCRATCHPAD) + _GTE_WORDS.size
    if version >= _WITH_CACHE:
        size += _CACHE_SIZE
    if version >= _WITH_INTERPRETER_FLAG:
        size += 1
    return size


def _find_ram(state: bytes, version: int) -> tuple[int, int]:
    """Return the offsets of the bus's marker and of the RAM. The scratchpad may hold what looks like a marker."""
    marker = _marker("Bus")
    offset = state.index(_marker("CPU")) + _GENERAL_REGISTERS_SIZE + _size_of_cpu_tail(version)
    while (offset := state.find(marker, offset + 1, _LONGEST_CPU_PART)) >= 0:
        start, size = offset + len(marker) + _TIMINGS_SIZE, len(RAM)
        if version >= _WITH_RAM_SIZE:
            (size,) = struct.unpack_from("<I", state, offset + len(marker))
            start += 4
        if size in _RAM_SIZES and state.find(_marker("DMA"), start + size, start + size + _LONGEST_BUS_TAIL) >= 0:
            return offset, start
    raise ValueError(f"its RAM is not where it should be, in version {version} of the format")


def _gte_bytes(words: tuple[int, ...]) -> bytes:
    """Return the GTE's registers as the machine keeps them."""
    held = gte.new()
    for number, word in enumerate(words):
        if number not in (registers.SXYP, registers.IRGB):  # These are views, and writing one changes others.
            gte.write(held, number, word)
    data = b""
    for name, field in registers.FIELDS.items():
        numbers = getattr(held, name) if field.length else [getattr(held, name)]
        data = data.ljust(field.offset, b"\0")
        data += b"".join(number.to_bytes(field.size, "little", signed=field.is_signed) for number in numbers)
    return data


def _load(path: Path) -> SavedMemory:
    data = files.read(path, _LARGEST)
    version, serial, method, packed_size, size, offset = _HEADER.unpack_from(data)
    if version < _OLDEST_VERSION:
        raise InputError(f"{path} has version {version} of DuckStation's format, which is too old: save it again")
    if not 0 < size <= _LARGEST:
        raise ValueError(f"it claims to hold {size:,} bytes")
    state = _unpacked(method, data[offset : offset + (packed_size or size)], size)
    if len(state) < size:
        raise ValueError(f"it holds {len(state):,} of {size:,} bytes")
    bus, ram = _find_ram(state, version)
    scratchpad = bus - _size_of_cpu_tail(version)
    start_of_gte = scratchpad + len(SCRATCHPAD)
    segments = [
        (RAM.start, state[ram : ram + len(RAM)]),
        (SCRATCHPAD.start, state[scratchpad:start_of_gte]),
        (GTE.start, _gte_bytes(_GTE_WORDS.unpack_from(state, start_of_gte))),
    ]
    return _DuckStationMemory(segments, serial=serial_in(serial.partition(b"\0")[0].decode("latin-1")))


FORMAT = StateFormat("DuckStation", "a DuckStation state", PS1.name, lambda start: start.startswith(_MAGIC), _load)
