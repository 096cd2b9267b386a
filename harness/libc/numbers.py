"""Numbers to and from text, and the functions on doubles whose results every C library agrees on."""

import math
import re
from collections.abc import Callable

from ..support.errors import Halt
from ..world.scalars import Int, s32, s64, u32, u64
from .process import Address, FunctionTable, Int64, Long, Process, Size

FUNCTIONS = FunctionTable()
provides = FUNCTIONS.provides

_DIGITS = b"0123456789abcdefghijklmnopqrstuvwxyz"
_CONVERSION = re.compile(rb"%(?:(-|0|)([1-9]\d{0,3}|)(ll|l|z|)([diuxXsc%]))?")
"""A conversion of `sprintf`: its flag, width, length and kind. A lone % is one that is not modelled."""
_MOST_DIGITS = 65
"""In any base, a number with this many digits is outside every C type, so further digits change nothing."""


def _parse(c: Process, start: int, end_pointer: int, base: int) -> int:
    """Read a number as `strtol` does, but with no limit. Store where it ends, unless `end_pointer` is null."""
    if base not in (0, *range(2, len(_DIGITS) + 1)):
        raise Halt(f"asks for a number in base {base}")
    text = c.text(start).lower()
    rest = text.lstrip()
    is_negative = rest.startswith(b"-")
    if rest.startswith((b"+", b"-")):
        rest = rest[1:]
    if base in (0, 16) and re.match(rb"0x[0-9a-f]", rest):
        base = 16
        rest = rest[2:]
    elif base == 0:
        base = 8 if rest.startswith(b"0") else 10
    after = rest.lstrip(_DIGITS[:base])
    digits = rest[: len(rest) - len(after)]
    if end_pointer:
        length = len(text) - len(after) if digits else 0
        c.write_word(end_pointer, start + length)
    magnitude = int(b"0" + digits.lstrip(b"0")[:_MOST_DIGITS], base)
    return -magnitude if is_negative else magnitude


@provides()
def strtol(c: Process, text: Address, end: Address, base: int) -> Long:
    """Read a `long`. One that is too large becomes the nearest limit."""
    return max(c.signed_word.low, min(c.signed_word.high, _parse(c, text, end, base)))


@provides()
def strtoul(c: Process, text: Address, end: Address, base: int) -> Size:
    """Read an `unsigned long`. A negative one wraps, and one that is too large becomes the limit."""
    value = _parse(c, text, end, base)
    most = c.unsigned_word.high
    return most if abs(value) > most else value & most


@provides()
def atoi(c: Process, text: Address) -> int:
    """Read a decimal `int`."""
    return _within(s32, _parse(c, text, 0, 10))


def _format(c: Process, pattern: bytes, take: Callable[[Int], int]) -> bytes:
    """Return the text that `sprintf` makes. `take` gives each further argument, by its type."""
    types_by_length = {b"": (s32, u32), b"ll": (s64, u64)}

    def convert(match: re.Match[bytes]) -> bytes:
        flag, width, length, kind = match.groups()
        if kind is None or (length and kind in b"sc%"):
            raise Halt(f"uses the format {pattern.decode('latin-1')!r:.80}, which is not modelled")
        if kind == b"%":
            return b"%"
        conversion: bytes = b"%" + flag + width + kind
        if kind == b"s":
            return conversion % c.text(take(c.unsigned_word))
        if kind == b"c":
            return conversion % (take(u32) & 0xFF)
        signed, unsigned = types_by_length.get(length, (c.signed_word, c.unsigned_word))
        return conversion % take(signed if kind in b"di" else unsigned)

    return _CONVERSION.sub(convert, pattern)


@provides()
def sprintf(c: Process, to: Address, pattern: Address) -> int:
    """Format text into a buffer."""
    text = _format(c, c.text(pattern), c.arguments_after(2))
    c.write(to, text + b"\0")
    return len(text)


@provides()
def snprintf(c: Process, to: Address, size: Size, pattern: Address) -> int:
    """Format as much text as fits a buffer, and return the length of the whole."""
    text = _format(c, c.text(pattern), c.arguments_after(3))
    if size:
        c.write(to, text[: size - 1] + b"\0")
    return len(text)


def _within(type: Int, value: float) -> int:
    """Round a number, with halves going to even, or stop the world if the type cannot hold it."""
    if not (abs(value) < 2**64 and type.low <= round(value) <= type.high):
        raise Halt(f"{value} is outside {type}, where C libraries differ")
    return round(value)


@provides()
def lrint(c: Process, value: float) -> Long:
    """Round to a `long`."""
    return _within(c.signed_word, value)


@provides()
def llrint(c: Process, value: float) -> Int64:
    """Round to a `long long`."""
    return _within(s64, value)


@provides()
def floor(c: Process, value: float) -> float:
    """Round down. The sign of a zero is kept."""
    return math.copysign(math.floor(value), value) if math.isfinite(value) else value


@provides()
def ceil(c: Process, value: float) -> float:
    """Round up. The sign of a zero is kept."""
    return -floor(c, -value)
