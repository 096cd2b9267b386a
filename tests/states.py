"""Save states as the emulators write them, around memory of our own."""

import struct
import zlib
from io import BytesIO

import png

from harness.image.archive import zipfile

EE_RAM = 32 << 20


def memory(start, size, contents):
    data = bytearray(size)
    for address, value in contents.items():
        if 0 <= address - start < size:
            data[address - start : address - start + len(value)] = value
    return bytes(data)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = BytesIO()
    with zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, method, 1)
    return file.getvalue()


def pcsx2(contents, method=zipfile.ZIP_ZSTANDARD, internals=b"", ram=EE_RAM):
    members = {
        "PCSX2 Savestate Version.id": bytes(36),
        "PCSX2 Internal Structures.dat": b"BIOS".ljust(292, b"\0") + internals,
        "eeMemory.bin": memory(0, ram, contents),
        "Scratchpad.bin": memory(0x70000000, 0x4000, contents),
    }
    return zipped(members, method)


def mgba(contents, code=b"AGSE", crc=0):
    head = struct.pack("<IIII12s4s", 0x01000007, 0, crc, 0, b"STAND-IN", code).ljust(0x19000, b"\0")
    return head + memory(0x03000000, 0x8000, contents) + memory(0x02000000, 0x40000, contents)


def in_picture(state):
    picture, file = BytesIO(), BytesIO()
    png.Writer(2, 1, greyscale=True).write(picture, [[0, 255]])
    *chunks, end = png.Reader(bytes=picture.getvalue()).chunks()
    png.write_chunks(file, [*chunks, *([(b"gbAs", zlib.compress(state, 1))] if state else []), end])
    return file.getvalue()
