"""RELOAD's variable-length integers: six bits and a sign, then seven bits a byte."""

from collections.abc import Callable
from typing import BinaryIO

from harness.numbers import s32, s64

from .errors import TooLarge

MORE = 0x80
"""This bit says that another byte follows."""
NEGATIVE = 0x40
"""This bit of the first byte is the sign."""
LONGEST = 10

Reader = Callable[[BinaryIO], int]


def write(value: int) -> bytes:
    """Encode a number in as few bytes as it needs."""
    magnitude = ~value if value < 0 else value
    encoded = bytearray([magnitude & 0x3F])
    if value < 0:
        encoded[0] |= NEGATIVE
    magnitude >>= 6
    while magnitude:
        encoded[-1] |= MORE
        encoded.append(magnitude & 0x7F)
        magnitude >>= 7
    return bytes(encoded)


def write_2016(value: int) -> bytes:
    """Encode a number as the engine did until May 2016: a negative one lost all but six bits."""
    return write(value & 0x3F if value < 0 else value)


def _groups(stream: BinaryIO) -> tuple[bool, list[tuple[int, int]]]:
    """Return the sign, and each group of bits with its shift. A number that the file cuts short is 0."""
    encoded = b""
    while not encoded or encoded[-1] & MORE:
        if len(encoded) == LONGEST:
            raise TooLarge(f"a variable-length integer has over {LONGEST} bytes")
        if not (byte := stream.read(1)):
            return False, []
        encoded += byte
    later = [(byte & 0x7F, 6 + 7 * n) for n, byte in enumerate(encoded[1:])]
    return bool(encoded[0] & NEGATIVE), [(encoded[0] & 0x3F, 0), *later]


def read(stream: BinaryIO) -> int:
    """Read a number."""
    negative, groups = _groups(stream)
    magnitude = sum(group << shift for group, shift in groups)
    return s64(~magnitude if negative else magnitude)


def read_2016(stream: BinaryIO) -> int:
    """Read as the engine did until May 2016: it shifted in 32 bits, and took the sign for plain negation."""
    negative, groups = _groups(stream)
    magnitude = 0
    for group, shift in groups:
        magnitude |= s32(group << shift)
    return -magnitude if negative else magnitude
