"""The Switch's NSO modules: three segments, each perhaps compressed and hashed, and a dynamic table."""

from __future__ import annotations

import hashlib
import struct

from ..platforms.aarch64 import AARCH64
from ..support.errors import InputError
from ..support.files import WrongKind, parsing
from .dynamic import Module
from .image import Image
from .symbols import Symbols

MAGIC = b"NSO0"
_HEADER_SIZE = 0x100
_SEGMENTS = ("text", "rodata", "data")


def load_nso(data: bytes, what: object, machine: str | None = None) -> Image:
    if machine not in (None, AARCH64.name):
        raise WrongKind(f"{what} is a Switch NSO, not for {machine}")
    if len(data) < _HEADER_SIZE:
        raise InputError(f"{what} is cut short: it has {len(data):,} bytes and needs {_HEADER_SIZE}")
    base = AARCH64.library.start
    with parsing(what):
        memory, bss = _unpack(data, what)
        stored = len(memory)
        memory += bytes(bss)  # which a relocation may reach, though the image leaves it out
        (at,) = struct.unpack_from("<I", memory, 4)
        if memory[at : at + 4] != b"MOD0":
            raise InputError(f"{what} is damaged: it has no MOD0 header")
        module = Module(memory, base, base, at + struct.unpack_from("<i", memory, at + 4)[0], AARCH64, what)
        module.relocate()
        symbols = Symbols([*module.exports(), *module.imports.values()])
    imports = {name: symbol.address for name, symbol in module.imports.items()}
    return Image(AARCH64.name, [(base, bytes(memory[:stored]))], symbols, imports=imports)


def _unpack(data: bytes, what: object) -> tuple[bytearray, int]:
    """The segments in their places, and the size of the bss after them."""
    import lz4.block

    (flags,), (bss,) = struct.unpack_from("<I", data, 0x0C), struct.unpack_from("<I", data, 0x3C)
    places = [struct.unpack_from("<III", data, 0x10 + 0x10 * n) for n in range(3)]
    if max(start + size for _, start, size in places) + bss > len(AARCH64.library):
        raise InputError(f"{what} loads more than the limit of {len(AARCH64.library) >> 20} MiB")
    memory = bytearray()
    for n, (name, (offset, start, size)) in enumerate(zip(_SEGMENTS, places, strict=True)):
        end = offset + struct.unpack_from("<I", data, 0x60 + 4 * n)[0]
        if end > len(data):
            raise InputError(f"{what} is cut short: it has {len(data):,} bytes and needs {end:,}")
        segment = data[offset:end]
        if flags >> n & 1 and size:
            segment = lz4.block.decompress(segment, uncompressed_size=size)
        if (size and len(segment) != size) or start < len(memory):
            raise InputError(f"{what} is damaged: its {name} segment does not fit its place")
        if flags >> 3 + n & 1 and hashlib.sha256(segment[:size]).digest() != data[0xA0 + 0x20 * n :][:0x20]:
            raise InputError(f"{what} is damaged: its {name} segment does not match its hash")
        memory += bytes(start - len(memory)) + segment[:size]
    return memory, bss
