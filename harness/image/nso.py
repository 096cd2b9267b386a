"""The Switch's NSO modules: three segments, each perhaps compressed and hashed, and a dynamic table."""

from __future__ import annotations

import hashlib
import struct

from ..platforms.aarch64 import AARCH64
from ..support import files
from ..support.errors import InputError
from .dynamic import Module
from .image import Image
from .release import Loader
from .sections import Content, Section
from .symbols import Symbols

MAGIC = b"NSO0"
_HEADER_SIZE = 0x100
_SEGMENTS: dict[str, Content] = {"text": "code", "rodata": "constant", "data": "variable"}
# Where the header has each thing. The last three are arrays, with an entry for each segment.
_FLAGS, _BSS_SIZE, _PLACES, _STORED_SIZES, _HASHES = 0x0C, 0x3C, 0x10, 0x60, 0xA0
_COMPRESSED, _HASHED = 1, 8
"""The flags of the first segment. Those of the others follow each."""


def load_nso(data: bytes, what: object, machine: str | None = None) -> Image:
    """Load and relocate an NSO. `what` names it in messages."""
    if machine not in (None, AARCH64.name):
        raise files.WrongKind(f"{what} is a Switch NSO, not for {machine}")
    if len(data) < _HEADER_SIZE:
        raise InputError(f"{what} is cut short: it has {len(data):,} bytes and needs {_HEADER_SIZE}")
    base = AARCH64.library.start
    with files.parsing(what):
        memory, sections = _unpack(data, what)
        stored_size = len(memory)
        memory += bytes(_word(data, _BSS_SIZE))  # a relocation may reach the bss, though the image leaves it out
        header = _word(memory, 4)
        if memory[header : header + 4] != b"MOD0":
            raise InputError(f"{what} is damaged: it has no MOD0 header")
        (to_dynamic,) = struct.unpack_from("<i", memory, header + 4)
        module = Module(memory, base, base, header + to_dynamic, AARCH64, what)
        module.relocate()
        symbols = Symbols([*module.exports(), *module.imports.values()])
    return Image(
        AARCH64.name,
        [(base, bytes(memory[:stored_size]))],
        symbols,
        imports={name: symbol.address for name, symbol in module.imports.items()},
        sections=sections + module.offset_table(),
        module=range(base, base + len(memory)),
    )


LOADER = Loader(lambda path, machine: load_nso(files.read(path), path, machine), MAGIC)


def _word(data: bytes | bytearray, offset: int) -> int:
    return int(struct.unpack_from("<I", data, offset)[0])


def _unpack(data: bytes, what: object) -> tuple[bytearray, list[Section]]:
    """Return the three segments in their places, and a section for each."""
    places = [struct.unpack_from("<III", data, _PLACES + 0x10 * index) for index in range(len(_SEGMENTS))]
    if max(start + size for _, start, size in places) + _word(data, _BSS_SIZE) > len(AARCH64.library):
        raise InputError(f"{what} loads more than the limit of {len(AARCH64.library) >> 20} MiB")
    memory = bytearray()
    sections = []
    for index, (name, content) in enumerate(_SEGMENTS.items()):
        offset, start, size = places[index]
        segment = _segment(data, index, offset, size, what)
        if len(segment) != size or start < len(memory):
            raise InputError(f"{what} is damaged: its {name} segment does not fit its place")
        is_hashed = _word(data, _FLAGS) & _HASHED << index
        if is_hashed and not data.startswith(hashlib.sha256(segment).digest(), _HASHES + 0x20 * index):
            raise InputError(f"{what} is damaged: its {name} segment does not match its hash")
        memory += bytes(start - len(memory)) + segment
        address = AARCH64.library.start + start
        sections.append(Section(name, range(address, address + size), content, is_listed=False))
    return memory, sections


def _segment(data: bytes, index: int, offset: int, size: int, what: object) -> bytes:
    import lz4.block

    end = offset + _word(data, _STORED_SIZES + 4 * index)
    if end > len(data):
        raise InputError(f"{what} is cut short: it has {len(data):,} bytes and needs {end:,}")
    if not size:
        return b""
    if _word(data, _FLAGS) & _COMPRESSED << index:
        return bytes(lz4.block.decompress(data[offset:end], uncompressed_size=size))
    return data[offset:end]
