"""The GTE's registers as named fields, and the 64 words through which the CPU reads and writes them."""

from __future__ import annotations

from types import SimpleNamespace
from typing import NamedTuple, Protocol, cast

from ..formulas import clamp, either
from ..ints import s16, signed, u32

CONTROL = 32
"""The number of the first control register. `ctc2` and `cfc2` count from here, and `mtc2` and `mfc2` from 0."""


class Registers(Protocol):
    """All that the GTE keeps. A matrix is a list of nine, row by row, in which 4096 stands for 1."""

    v0: list[int]
    """The first input vector: x, y and z."""
    v1: list[int]
    v2: list[int]
    rgbc: list[int]
    """The input colour: red, green, blue, and the GPU's code."""
    otz: int
    """The average depth."""
    ir: list[int]
    """IR0, which is the factor of an interpolation, and then IR1 to IR3, which are a vector."""
    sxy0: list[int]
    """The oldest of the last three points on the screen: x and y."""
    sxy1: list[int]
    sxy2: list[int]
    sz: list[int]
    """The last four depths, the oldest first."""
    rgb0: list[int]
    """The oldest of the last three colours."""
    rgb1: list[int]
    rgb2: list[int]
    res1: int
    """A word that no command uses."""
    mac: list[int]
    """MAC0 to MAC3, the sums before they are limited."""
    lzcs: int
    """The word whose leading bits are counted."""
    rt: list[int]
    """The rotation matrix."""
    tr: list[int]
    """The translation vector."""
    llm: list[int]
    """The matrix of the lights' directions."""
    bk: list[int]
    """The background colour."""
    lcm: list[int]
    """The matrix of the lights' colours."""
    fc: list[int]
    """The far colour."""
    ofx: int
    """The screen's offset, in which 65536 stands for one pixel."""
    ofy: int
    h: int
    """The distance to the screen."""
    dqa: int
    """The factor of depth cueing."""
    dqb: int
    """The offset of depth cueing."""
    zsf3: int
    """The factor by which `avsz3` scales a sum of depths."""
    zsf4: int
    flag: int
    """A bit for each limit that the last command has met."""


class Field(NamedTuple):
    """How one attribute of `Registers` is stored."""

    offset: int
    """Where it lies in the `ps1` machine's copy of the registers."""
    size: int
    """The bytes in each of its numbers."""
    is_signed: bool
    length: int
    """How many numbers it has if it is a list, and otherwise 0."""


def _lay_out() -> dict[str, Field]:
    """Start each field at a whole word, so that a comparison by words tells the fields apart."""
    groups = (
        (4, True, {"tr": 3, "bk": 3, "fc": 3, "ofx": 0, "ofy": 0, "dqb": 0, "mac": 4, "lzcs": 0}),
        (4, False, {"res1": 0, "flag": 0}),
        (2, True, {"rt": 9, "llm": 9, "lcm": 9, "dqa": 0, "zsf3": 0, "zsf4": 0, "v0": 3, "v1": 3, "v2": 3, "ir": 4}),
        (2, True, {"sxy0": 2, "sxy1": 2, "sxy2": 2}),
        (2, False, {"h": 0, "sz": 4, "otz": 0}),
        (1, False, {"rgbc": 4, "rgb0": 4, "rgb1": 4, "rgb2": 4}),
    )
    fields = {}
    offset = 0
    for size, is_signed, lengths in groups:
        for name, length in lengths.items():
            fields[name] = Field(offset, size, is_signed, length)
            offset += size * max(length, 1) + 3 & -4
    return fields


FIELDS = _lay_out()
SIZE = max(field.offset + field.size * max(field.length, 1) for field in FIELDS.values())
"""The bytes that all the fields take."""


class Word(NamedTuple):
    """The numbers of one field that a register holds, the first in its lowest bits."""

    name: str
    indexes: range


def _words() -> list[Word]:
    """List the 64 registers. One that is not simply stored has the field that it is a view of."""

    def packed(*names: str) -> list[Word]:
        words = []
        for name in names:
            indexes, count = range(max(FIELDS[name].length, 1)), 4 // FIELDS[name].size
            words += [Word(name, indexes[first : first + count]) for first in indexes[::count]]
        return words

    def apart(name: str) -> list[Word]:
        return [Word(name, range(index, index + 1)) for index in range(FIELDS[name].length)]

    return [
        *packed("v0", "v1", "v2", "rgbc", "otz"),
        *apart("ir"),
        *packed("sxy0", "sxy1", "sxy2", "sxy2"),
        *apart("sz"),
        *packed("rgb0", "rgb1", "rgb2", "res1", "mac"),
        *[Word("ir", range(1, 4))] * 2,
        *packed("lzcs", "lzcs", "rt", "tr", "llm", "bk", "lcm", "fc"),
        *packed("ofx", "ofy", "h", "dqa", "dqb", "zsf3", "zsf4", "flag"),
    ]


WORDS = _words()
SXYP, IRGB, ORGB, LZCR, _H, _FLAG = 15, 28, 29, 31, CONTROL + 26, CONTROL + 31
_FLAG_BITS = 0x7FFF_F000
_ERROR_BITS = 0x7F87_E000
_ANY_ERROR = 1 << 31


def new() -> Registers:
    """Return registers that are all zero, for a port that runs outside Twinrun."""
    zeros = {name: [0] * field.length if field.length else 0 for name, field in FIELDS.items()}
    return cast(Registers, SimpleNamespace(**zeros))


def whole_flag(bits: int) -> int:
    """Return what the flag register holds if these bits are put in it. Its top bit sums up the errors."""
    return (bits & _FLAG_BITS) + either(bits & _ERROR_BITS != 0, _ANY_ERROR, 0)


def push_point(registers: Registers, x: int, y: int) -> None:
    """Make a point the newest of the three on the screen."""
    for index, number in enumerate((x, y)):
        registers.sxy0[index] = registers.sxy1[index]
        registers.sxy1[index] = registers.sxy2[index]
        registers.sxy2[index] = number


def _word(number: int) -> Word:
    if not 0 <= number < len(WORDS):
        raise ValueError(f"the GTE has no register {number}")
    return WORDS[number]


def read(registers: Registers, number: int) -> int:
    """Return the unsigned word that `mfc2` gives for the registers 0 to 31, and `cfc2` for those from 32 to 63."""
    name, indexes = _word(number)
    if number in (IRGB, ORGB):
        return sum(clamp(registers.ir[index] >> 7, 0, 31) << 5 * (index - 1) for index in indexes)
    field, held = FIELDS[name], getattr(registers, name)
    if number == LZCR:
        return 32 - either(held < 0, ~held, held).bit_length()
    if number == _FLAG:
        return whole_flag(held)
    if number == _H:  # It is unsigned, but the console extends its sign.
        return u32(s16(held))
    if len(indexes) == 1:
        return u32(held[indexes[0]] if field.length else held)
    bits = 8 * field.size
    return sum((held[index] & (1 << bits) - 1) << bits * place for place, index in enumerate(indexes))


def write(registers: Registers, number: int, word: int) -> None:
    """Do what `mtc2` does for the registers 0 to 31, and `ctc2` for those from 32 to 63."""
    name, indexes = _word(number)
    if number == SXYP:
        push_point(registers, s16(word), s16(word >> 16))
    elif number == IRGB:
        for index in indexes:
            registers.ir[index] = (word >> 5 * (index - 1) & 31) << 7
    elif number == _FLAG:
        registers.flag = whole_flag(word)
    elif number not in (ORGB, LZCR):  # These two can only be read.
        _store(registers, name, indexes, word)


def _store(registers: Registers, name: str, indexes: range, word: int) -> None:
    field = FIELDS[name]
    bits = 8 * field.size
    for place, index in enumerate(indexes):
        part = word >> bits * place
        part = signed(part, bits) if field.is_signed else part & (1 << bits) - 1
        if field.length:
            getattr(registers, name)[index] = part
        else:
            setattr(registers, name, part)
