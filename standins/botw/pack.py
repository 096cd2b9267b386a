"""Packs an ELF of three segments as an NSO, each segment compressed and hashed: pack.py ELF NSO."""

import hashlib
import struct
import sys
from pathlib import Path

import lz4.block
from elftools.elf.elffile import ELFFile

ALL_COMPRESSED_AND_HASHED = 0b111_111
# The header has three tables, each with an entry for every segment.
PLACES, PACKED_SIZES, HASHES = 0x10, 0x60, 0xA0

nso = bytearray(struct.pack("<4s8xI240x", b"NSO0", ALL_COMPRESSED_AND_HASHED))
with Path(sys.argv[1]).open("rb") as file:
    for n, segment in enumerate(ELFFile(file).iter_segments("PT_LOAD")):
        data = segment.data()
        packed = lz4.block.compress(data, mode="high_compression", store_size=False)
        zeros_after = segment["p_memsz"] - len(data)
        struct.pack_into("<IIII", nso, PLACES + 0x10 * n, len(nso), segment["p_vaddr"], len(data), zeros_after)
        struct.pack_into("<I", nso, PACKED_SIZES + 4 * n, len(packed))
        struct.pack_into("32s", nso, HASHES + 0x20 * n, hashlib.sha256(data).digest())
        nso += packed
Path(sys.argv[2]).write_bytes(nso)
