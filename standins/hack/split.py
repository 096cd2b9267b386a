"""Writes a linked stand-in again with its overlays' sections empty, as the Metrowerks linker lists them.

python split.py LINKED OUTPUT
"""

import struct
import sys
from dataclasses import astuple, dataclass
from pathlib import Path

OVERLAY_ADDRESS = 0x00400800

ELF_HEADER_SIZE = 52
TABLE_OFFSETS_AT, SECTION_TABLE_AT, SEGMENT_COUNT_AT, SECTION_COUNT_AT = 28, 32, 44, 48
SECTION_HEADER = struct.Struct("<10I")
SEGMENT_HEADER = struct.Struct("<8I")
NO_BITS = 8
LOADABLE = 1
READ_WRITE_EXECUTE = 7


@dataclass
class Section:
    """An ELF32 section header."""

    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int

    @property
    def is_loaded(self) -> bool:
        """Says whether the executable itself brings this section's bytes."""
        return self.address not in (0, OVERLAY_ADDRESS) and self.type != NO_BITS

    def as_segment(self) -> bytes:
        """Returns the program header that loads this section."""
        address, size = self.address, self.size
        return SEGMENT_HEADER.pack(LOADABLE, self.offset, address, address, size, size, READ_WRITE_EXECUTE, 4)


def split(elf: bytes) -> bytes:
    """Returns the ELF without its overlays' bytes, and with one segment for each other section."""
    (table,) = struct.unpack_from("<I", elf, SECTION_TABLE_AT)
    (count,) = struct.unpack_from("<H", elf, SECTION_COUNT_AT)
    sections = [Section(*SECTION_HEADER.unpack_from(elf, table + SECTION_HEADER.size * n)) for n in range(count)]
    loaded = [section for section in sections if section.is_loaded]

    start = ELF_HEADER_SIZE + SEGMENT_HEADER.size * len(loaded)
    contents = bytearray()
    for section in sections[1:]:
        if section.address == OVERLAY_ADDRESS:
            section.size = 0
        data = elf[section.offset : section.offset + section.size]
        section.offset = start + len(contents)
        contents += data + bytes(-len(data) % 4)

    header = bytearray(elf[:ELF_HEADER_SIZE])
    struct.pack_into("<II", header, TABLE_OFFSETS_AT, ELF_HEADER_SIZE, start + len(contents))
    struct.pack_into("<H", header, SEGMENT_COUNT_AT, len(loaded))
    segment_table = b"".join(section.as_segment() for section in loaded)
    section_table = b"".join(SECTION_HEADER.pack(*astuple(section)) for section in sections)
    return bytes(header) + segment_table + contents + section_table


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(split(Path(sys.argv[1]).read_bytes()))
