"""Numbers to and from text, and the functions on doubles whose results every C library agrees on."""

import math
import re
from collections.abc import Callable

from ..support.errors import Halt
from ..world.scalars import Int, s32, s64, u32, u64
from .process import Address, Int64, Long, Process, Size, provides

_DIGITS = b"0123456789abcdefghijklmnopqrstuvwxyz"
_CONVERSION = re.compile(rb"%(?:(-|0|)([1-9]\d{0,3}|)(ll|l|z|)([diuxXsc%]))?")


def _parse(c: Process, start: int, end: int, base: int) -> int:
    if base not in (0, *range(2, 37)):
        raise Halt(f"asks for a number in base {base}")
    text = c.text(start).lower()
    signed = text.lstrip()
    rest = signed[1:] if signed.startswith((b"+", b"-")) else signed
    if base in (0, 16) and re.match(rb"0x[0-9a-f]", rest):
        base, rest = 16, rest[2:]
    base = base or (8 if rest.startswith(b"0") else 10)
    after = rest.lstrip(_DIGITS[:base])
    digits = rest[: len(rest) - len(after)]
    if end:
        stop = start + len(text) - len(after) if digits else start
        c.write(end, stop.to_bytes(c.unsigned_word.size, "little"))
    magnitude = int(b"0" + digits.lstrip(b"0")[:65], base)  # more digits are out of every range too
    return -magnitude if signed.startswith(b"-") else magnitude


@provides()
def strtol(c: Process, text: Address, end: Address, base: int) -> Long:
    return max(c.signed_word.low, min(c.signed_word.high, _parse(c, text, end, base)))


@provides()
def strtoul(c: Process, text: Address, end: Address, base: int) -> Size:
    value, most = _parse(c, text, end, base), c.unsigned_word.high
    return most if abs(value) > most else value & most


@provides()
def atoi(c: Process, text: Address) -> int:
    return _within(s32, _parse(c, text, 0, 10))


def _format(c: Process, pattern: bytes, take: Callable[[Int], int]) -> bytes:
    def convert(match: re.Match[bytes]) -> bytes:
        flag, width, length, kind = match.groups()
        if kind is None or (length and kind in b"sc%"):
            raise Halt(f"uses the format {pattern.decode('latin-1')!r:.80}, which is not modelled")
        if kind == b"%":
            return b"%"
        signed, unsigned = {b"": (s32, u32), b"ll": (s64, u64)}.get(length, (c.signed_word, c.unsigned_word))
        value = c.text(take(c.unsigned_word)) if kind == b"s" else take(signed if kind in b"di" else unsigned)
        return (b"%" + flag + width + kind) % (value & 0xFF if isinstance(value, int) and kind == b"c" else value)

    return _CONVERSION.sub(convert, pattern)


@provides()
def sprintf(c: Process, to: Address, pattern: Address) -> int:
    text = _format(c, c.text(pattern), c.arguments_after(2))
    c.write(to, text + b"\0")
    return len(text)


@provides()
def snprintf(c: Process, to: Address, size: Size, pattern: Address) -> int:
    text = _format(c, c.text(pattern), c.arguments_after(3))
    c.write(to, text[: size - 1] + b"\0" if size else b"")
    return len(text)


def _within(type: Int, value: float) -> int:
    if not (abs(value) < 2**64 and type.low <= round(value) <= type.high):
        raise Halt(f"{value} is outside {type}, where C libraries differ")
    return round(value)


@provides()
def lrint(c: Process, value: float) -> Long:
    return _within(c.signed_word, value)


@provides()
def llrint(c: Process, value: float) -> Int64:
    return _within(s64, value)


@provides()
def floor(c: Process, value: float) -> float:
    return math.copysign(math.floor(value), value) if math.isfinite(value) else value


@provides()
def ceil(c: Process, value: float) -> float:
    return -floor(c, -value)
