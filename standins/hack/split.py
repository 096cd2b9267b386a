"""Writes the linked stand-in again with its overlays' sections empty, as Metrowerks lists them.

python split.py LINKED OUTPUT
"""

import struct
import sys
from pathlib import Path

OVERLAYS = 0x00400800
NO_BITS = 8


def split(elf: bytes) -> bytes:
    table, count = int.from_bytes(elf[32:36], "little"), int.from_bytes(elf[48:50], "little")
    sections = [list(struct.unpack_from("<10I", elf, table + 40 * n)) for n in range(count)]
    loaded = [section for section in sections if section[3] and section[3] != OVERLAYS and section[1] != NO_BITS]
    body = bytearray(52 + 32 * len(loaded))
    for section in sections[1:]:
        _, _, _, address, offset, size, *_ = section
        data = b"" if address == OVERLAYS else elf[offset : offset + size]
        section[4:6] = len(body), len(data)
        body += data + bytes(-len(data) % 4)
    for n, (_, _, _, address, offset, size, *_) in enumerate(loaded):
        struct.pack_into("<8I", body, 52 + 32 * n, 1, offset, address, address, size, size, 7, 4)
    body[:52] = elf[:52]
    struct.pack_into("<II", body, 28, 52, len(body))
    struct.pack_into("<H", body, 44, len(loaded))
    return bytes(body) + b"".join(struct.pack("<10I", *section) for section in sections)


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(split(Path(sys.argv[1]).read_bytes()))
