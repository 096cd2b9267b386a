"""Packs an ELF of three segments as an NSO, each segment compressed and hashed: pack.py ELF NSO."""

import hashlib
import struct
import sys
from pathlib import Path

import lz4.block
from elftools.elf.elffile import ELFFile

with Path(sys.argv[1]).open("rb") as file:
    segments = [(each["p_vaddr"], each.data(), each["p_memsz"]) for each in ELFFile(file).iter_segments("PT_LOAD")]
nso = bytearray(struct.pack("<4s8xI240x", b"NSO0", 0b111_111))
for n, (address, data, size) in enumerate(segments):
    packed = lz4.block.compress(data, mode="high_compression", store_size=False)
    struct.pack_into("<IIII", nso, 0x10 + 0x10 * n, len(nso), address, len(data), size - len(data))
    struct.pack_into("<I", nso, 0x60 + 4 * n, len(packed))
    struct.pack_into("32s", nso, 0xA0 + 0x20 * n, hashlib.sha256(data).digest())
    nso += packed
Path(sys.argv[2]).write_bytes(nso)
