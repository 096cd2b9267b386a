"""Yaz0, the compression in which many of Nintendo's games keep their RELs."""

from __future__ import annotations

from ..support import files
from ..support.errors import InputError

MAGIC = b"Yaz0"
_HEADER_SIZE = 16
_SHORT_RUN, _LONG_RUN = 2, 18
"""What is added to the length of a run that is given in four bits, and to one that is given in a byte of its own."""


def expanded(data: bytes, what: object, limit: int) -> bytes:
    """Return the bytes that a file stands for, which must be at most `limit`. One that is not compressed is itself."""
    if not data.startswith(MAGIC):
        return data
    size = int.from_bytes(data[4:8])
    if size > limit:
        raise InputError(f"{what} expands to more than the limit of {limit >> 20} MiB")
    with files.parsing(what):
        return _expand(data, size)


def _expand(data: bytes, size: int) -> bytes:
    """Each bit of a leading byte says whether one byte is given as it is, or a run of earlier ones is repeated."""
    made = bytearray()
    at = _HEADER_SIZE
    while len(made) < size:
        kinds = data[at]
        at += 1
        for bit in reversed(range(8)):
            if len(made) >= size:
                break
            if kinds >> bit & 1:
                made.append(data[at])
                at += 1
                continue
            short, distance = divmod(data[at] << 8 | data[at + 1], 1 << 12)
            length = short + _SHORT_RUN if short else data[at + 2] + _LONG_RUN
            at += 2 if short else 3
            if distance >= len(made):
                raise ValueError("a run starts before the first byte")
            start = len(made) - distance - 1
            earlier = made[start : start + length]
            made += (earlier * (length // len(earlier) + 1))[:length]
    return bytes(made[:size])
