"""Turns position-independent MIPS code into code for fixed addresses, which is all that the rest need understand.

Such code adds a constant to its own address, which it is given in t9, to get the global pointer. It then loads other
addresses from the global offset table: whole ones, or the upper half of a local one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from .fields import Base, Field, signed
from .linking import Relocation
from .static_code import ByteOrder

T9, GP, _RA = 25, 28, 31
_LUI, _LW, _ADDIU = 0x0F, 0x23, 0x09
_ADDU, _JR, _JALR = 0x21, 0x08, 0x09
_J, _JAL = 0x02 << 26, 0x03 << 26
_RS, _RT = 31 << 21, 31 << 16
_PROLOGUE_WORDS = 24
"""How far into a function a compiler may put the addition of t9."""

# Types of relocation. The last two are Twinrun's own, for the halves of the global pointer itself.
_JUMP, _UPPER, _LOWER, _GOT16, _CALL16, _JALR_HINT = 4, 5, 6, 9, 11, 37
_GP_UPPER, _GP_LOWER = -5, -6
_GP_SYMBOLS = ("_gp_disp", "__gnu_local_gp")

_SLOT = Field(4, ((0, 16, 0),), Base.GLOBAL_POINTER, unit=4, reach=16, through_slot=True)
FIELDS = {
    _GOT16: _SLOT,
    _CALL16: _SLOT,
    _GP_UPPER: Field(4, ((16, 16, 0),), Base.ONLY_GLOBAL_POINTER, unit=4, rounding=0x8000),
    _GP_LOWER: Field(4, ((0, 16, 0),), Base.ONLY_GLOBAL_POINTER, unit=4),
}
"""The fields of the relocations that `plain_object_code` leaves."""


def _adds(word: int, register: int) -> bool:
    """Say whether an instruction is an addu of this register and another."""
    return word >> 26 == 0 and word & 0x7FF == _ADDU and register in (word >> 21 & 31, word >> 16 & 31)


def addition_of_t9(words: Sequence[int]) -> int | None:
    """Return the index of the instruction at which a function works out the global pointer from t9, if it does."""
    if len(words) < 3 or words[0] >> 26 != _LUI:
        return None
    register = words[0] >> 16 & 31
    if words[1] >> 16 != _ADDIU << 10 | register << 5 | register:
        return None
    for index, word in enumerate(words[2:_PROLOGUE_WORDS], 2):
        if _adds(word, register) and _adds(word, T9):
            return index
        if (word >> 11 if word >> 26 == 0 else word >> 16) & 31 == T9:
            break  # t9 is scratch here.
    return None


def _is_switch(word: int) -> bool:
    """Say whether an instruction is a jr that is neither a return nor a tail call."""
    return word & ~_RS == _JR and word >> 21 not in (T9, _RA)


def _without_t9(addition: int) -> int:
    return addition & ~(_RS if addition >> 21 & 31 == T9 else _RT)


def plain_object_code(
    data: bytes, relocations: Iterable[Relocation], symbols: Callable[[int], tuple[str, bool]], order: ByteOrder
) -> tuple[bytes, list[Relocation]]:
    """Do as `Linking.plain_section` does."""
    changed = bytearray(data)
    found = []

    def word_at(offset: int) -> int:
        return int.from_bytes(data[offset : offset + 4], order)

    def put(offset: int, word: int) -> None:
        changed[offset : offset + 4] = word.to_bytes(4, order)

    for each in relocations:
        word = word_at(each.offset)
        name, is_local = symbols(each.symbol)
        if name in _GP_SYMBOLS and each.type in (_UPPER, _LOWER):
            each = each._replace(type=-each.type, symbol=0, addend=0)
            if name == _GP_SYMBOLS[0] and each.type == _GP_UPPER:
                index = addition_of_t9([word_at(each.offset + 4 * n) for n in range(_PROLOGUE_WORDS)])
                if index is None:
                    raise ValueError("its code works out the global pointer in an unknown way")
                put(each.offset + 4 * index, _without_t9(word_at(each.offset + 4 * index)))
        elif each.type == _GOT16 and is_local:
            put(each.offset, _LUI << 26 | word & (_RT | 0xFFFF))
            each = each._replace(type=_UPPER)
        elif each.type == _JALR_HINT and word >> 26 == 0 and word & 63 in (_JR, _JALR):
            put(each.offset, _JAL if word >> 11 & 31 else _J)
            each = each._replace(type=_JUMP)
        found.append(each)
    return bytes(changed), found


def plain_linked_code(
    words: Sequence[int],
    global_pointer: int,
    uses_of: Callable[[int, int], Iterator[int]],
    entry_at: Callable[[int], int | None],
) -> list[int] | None:
    """Return a linked function's words as they would be for a fixed address, or None if they cannot be made so.

    `uses_of` takes an index and the register that is set there, and yields the instructions that add a constant to
    that value. `entry_at` gives the word at an address, if that is in the global offset table.
    """
    plain = list(words)
    setting = _setting_of_gp(words, global_pointer)
    if setting is None:
        return plain
    index, register = setting
    if addition_of_t9(words) is not None and any(map(_is_switch, words)):
        return None  # A jump table holds distances from the global pointer, which nothing would know to change.
    # Whatever is linked from this has one global pointer, which is in its register already.
    plain[0] = plain[1] = 0
    plain[index] = GP << 21 | register << 11 | _ADDU
    through_gp = (n for n, word in enumerate(words) if word >> 21 & 31 == GP)
    for at in {*uses_of(index, register), *through_gp}:
        entry = entry_at(global_pointer + signed(words[at], 16))
        if entry is None:
            continue
        if words[at] >> 26 == _LW and entry & 0xFFFF == 0 and any(uses_of(at, words[at] >> 16 & 31)):
            plain[at] = _LUI << 26 | words[at] & _RT | entry >> 16
        elif words[at] >> 26 in (_LW, _ADDIU):
            plain[at] = words[at] & ~_RS | GP << 21
    return plain


def _setting_of_gp(words: Sequence[int], global_pointer: int) -> tuple[int, int] | None:
    """Return the index of the instruction that completes the global pointer, and the register that it sets."""
    index = addition_of_t9(words)
    if index is not None:
        return index, words[index] >> 11 & 31
    is_built = len(words) > 1 and words[0] >> 26 == _LUI and words[1] >> 26 == _ADDIU
    if is_built and ((words[0] & 0xFFFF) << 16) + signed(words[1], 16) == global_pointer:
        return 1, words[1] >> 16 & 31
    return None
