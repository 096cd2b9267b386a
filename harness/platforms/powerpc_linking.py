"""How 32-bit PowerPC code is linked. The numbers are those of the System V ABI's supplement, and of the EABI."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import ClassVar

from . import powerpc_words as words
from .fields import POINTERS, Base, Field, data_word, signed
from .halves import STACK, HalfFollower
from .linking import Code, Linking, Scan, Use
from .powerpc_words import ADDI, ADDIS, BC, FLOAT_LOADS, LOAD_SIZES, WITH_DISPLACEMENT, B
from .static_code import ByteOrder

CALL = Field(4, ((2, 24, 2),), Base.PLACE, unit=4, reach=26, branch_mode=0)
BRANCH = Field(4, ((2, 14, 2),), Base.PLACE, unit=4, reach=16, branch_mode=0)
# A half is the second pair of bytes in its instruction.
LOWER = Field(2, ((0, 16, 0),), unit=2, is_lower_half=True)
UPPER = Field(2, ((16, 16, 0),), unit=2, rounding=0x8000)
PLAIN_UPPER = Field(2, ((16, 16, 0),), unit=2)
_BASE_REGISTER = 31 << 16
_FROM_R2 = Field(4, ((0, 16, 0),), Base.GLOBAL_POINTER, unit=4, reach=16, opcode=(_BASE_REGISTER, 2 << 16))
SMALL = replace(_FROM_R2, opcode=(_BASE_REGISTER, 13 << 16), from_second_pointer=_FROM_R2)
"""The linker also chooses the register that this counts from."""

_WORD = 0xFFFF_FFFF
_SP = 1
_RESULTS = (3, 4)
_LWZ, _STW, _LFD, _STFD = 32, 36, 50, 54
_ABSOLUTE = 2
_RETURN = 0x4E80_0020
_POSITION_INDEPENDENT = (
    "is position-independent code, which a sweep does not support on PowerPC: build it without -fPIC"
)


def _distance(word: int) -> int:
    return signed(word & ~3, 26 if word >> 26 == B else 16)


class _Scanner(HalfFollower):
    """Finds the addresses that one function uses."""

    def __init__(self, code: Code) -> None:
        super().__init__([code.number(offset, 4) for offset in range(0, code.size - 3, 4)])
        self._code = code

    def successors(self, index: int) -> Iterable[int] | None:
        """Return what may run next."""
        word = self.words[index]
        if not words.is_branch(word) or words.is_call(word):
            return (index + 1,)
        going_on = () if words.is_unconditional(word) else (index + 1,)
        if word >> 26 in (B, BC):
            return index + _distance(word) // 4, *going_on
        return None if words.second_opcode(word) == words.TO_COUNT and not going_on else going_on

    def holders(self, index: int, register: int) -> Iterable[int]:
        """Return the registers that have an address, or its upper half, next. Adding an index does not end that."""
        word = self.words[index]
        holders = {register} - words.results(word)
        sources, result = words.carried(word)
        if register in sources:
            holders.add(result)
        value, base, _ = words.fields(word)
        if base == _SP and word >> 26 == _STW:
            slot = STACK + (word & 0xFFFF)
            holders = holders | {slot} if value == register else holders - {slot}
        elif base == _SP and word >> 26 == _LWZ and STACK + (word & 0xFFFF) == register:
            holders.add(value)
        return holders.difference(_RESULTS) if words.is_call(word) else holders

    def completes(self, index: int, register: int) -> bool:
        """Whether an instruction adds a signed constant to this register, to load, to store or to keep the sum."""
        word = self.words[index]
        return (word >> 26 == ADDI or word >> 26 in WITH_DISPLACEMENT) and word >> 16 & 31 == register != 0

    def finds_itself(self) -> bool:
        """Say whether the function calls its own next instruction, to learn where it is."""
        return any(word >> 26 in (B, BC) and word & 3 == 1 and _distance(word) == 4 for word in self.words)

    def uses(self) -> Iterator[Use]:
        """Yield the uses. In an object, all but branches have relocations, which can only be told more about."""
        code = self._code
        late_uppers = _LateUppers(code).found() if code.is_linked else {}
        for index, word in enumerate(self.words):
            if word >> 26 in (B, BC):
                target = 4 * index + _distance(word)
                if not word & _ABSOLUTE and (not 0 <= target < code.size or (word & 1 and not target)):
                    yield Use(4 * index, CALL if word >> 26 == B else BRANCH, code.address + target)
            elif not code.is_linked:
                if word & 0xFFFF == 0 and (offsets := self._offsets_from(index)):
                    yield Use(4 * index + 2, LOWER, 0, offsets=offsets)
            elif index in late_uppers:
                lower = late_uppers[index]
                target = ((word & 0xFFFF) << 16) + signed(self.words[lower], 16) & _WORD
                yield Use(4 * lower + 2, LOWER, target, is_guess=True)
                yield Use(4 * index + 2, UPPER, target, is_guess=True)
            elif word >> 26 == ADDIS:
                yield from self._halves(index)
            else:
                yield from self._small(index)

    def _offsets_from(self, index: int) -> tuple[int, ...]:
        """Return the constants that code adds to the address which an instruction leaves in a register, if it does."""
        word = self.words[index]
        result, base, _ = words.fields(word)
        if word >> 26 != ADDI and not (word >> 26 in WITH_DISPLACEMENT and word >> 26 & 1):
            return ()
        users = self.lower_halves(index, result if word >> 26 == ADDI else base) if base > _SP else ()
        return tuple(sorted({signed(self.words[each], 16) for each in users}))

    def _loaded_size(self, index: int) -> int:
        opcode = self.words[index] >> 26
        return LOAD_SIZES[opcode] if opcode in FLOAT_LOADS else 0

    def _small(self, index: int) -> Iterator[Use]:
        code = self._code
        bases = {words.SMALL_VARIABLES: code.global_pointer, words.SMALL_CONSTANTS: code.second_global_pointer}
        for register, base in bases.items():
            if base is not None and self.completes(index, register):
                yield Use(4 * index, SMALL, base + signed(self.words[index], 16), size=self._loaded_size(index))

    def _halves(self, start: int) -> Iterator[Use]:
        upper = (self.words[start] & 0xFFFF) << 16
        for count, index in enumerate(sorted(self.lower_halves(start, self.words[start] >> 21 & 31))):
            target, size = upper + signed(self.words[index], 16) & _WORD, self._loaded_size(index)
            if not count:
                yield Use(4 * start + 2, UPPER, target, is_guess=True, size=size)
            yield Use(4 * index + 2, LOWER, target, is_guess=True, size=size, offsets=self._offsets_from(index))


class _LateUppers(_Scanner):
    """Finds the addresses that are built with the lower half first, as Clang builds those of tables."""

    def completes(self, index: int, register: int) -> bool:
        """Whether an instruction adds an upper half to this register."""
        return self.words[index] >> 26 == ADDIS and self.words[index] >> 16 & 31 == register != 0

    def holders(self, index: int, register: int) -> Iterable[int]:
        """A constant is followed only in the register that it was put in."""
        return {register}.intersection(super().holders(index, register)) - words.results(self.words[index])

    def found(self) -> dict[int, int]:
        """Return the instruction that makes each such lower half, by the one that adds the upper half to it."""
        if not any(word >> 26 == ADDIS and word >> 16 & 31 for word in self.words):
            return {}
        constants = (index for index, word in enumerate(self.words) if word >> 26 == ADDI and not word >> 16 & 31)
        return {upper: lower for lower in constants for upper in self.lower_halves(lower, self.words[lower] >> 21 & 31)}


def _register_helpers() -> dict[str, tuple[int, bytes]]:
    """Write the helpers that save or restore the registers from some number up, in the bytes just below r11."""
    kinds = {"savegpr": (_STW, 4), "restgpr": (_LWZ, 4), "savefpr": (_STFD, 8), "restfpr": (_LFD, 8)}
    helpers = {}
    for name, (opcode, size) in kinds.items():
        for first in range(14, 32):
            moves = [opcode << 26 | n << 21 | 11 << 16 | size * (n - 32) & 0xFFFF for n in range(first, 32)]
            helpers[f"_{name}_{first}"] = 0, struct.pack(f">{len(moves) + 1}I", *moves, _RETURN)
    return helpers


class PowerPcLinking(Linking):
    """Linking for PowerPC code at fixed addresses, as consoles have it."""

    FIELDS: ClassVar[Mapping[int, Field]] = {
        1: POINTERS[4],  # R_PPC_ADDR32
        3: data_word(2),  # ADDR16
        4: LOWER,  # ADDR16_LO
        5: PLAIN_UPPER,  # ADDR16_HI
        6: UPPER,  # ADDR16_HA
        10: CALL,  # REL24
        **dict.fromkeys((11, 12, 13), BRANCH),  # REL14, and the same with a hint
        18: CALL,  # PLTREL24
        23: CALL,  # LOCAL24PC
        24: POINTERS[4],  # UADDR32
        26: data_word(4, Base.PLACE),  # REL32
        32: Field(2, ((0, 16, 0),), Base.GLOBAL_POINTER, unit=2, reach=16),  # SDAREL16
        109: SMALL,  # EMB_SDA21
    }
    IGNORED = frozenset({0, 110})  # NONE, and EMB_MRKREF, which only keeps a section from being dropped
    HELPERS: ClassVar[Mapping[str, tuple[int, bytes]]] = _register_helpers()

    def veneer(self, mode: int, target: int, order: ByteOrder) -> bytes:
        """Return a jump through r12 and the count register."""
        lis, ori, mtctr, bctr = 0x3D80_0000, 0x618C_0000, 0x7D89_03A6, 0x4E80_0420
        return struct.pack(">4I", lis | target >> 16, ori | target & 0xFFFF, mtctr, bctr)

    def scan(self, code: Code) -> Scan:
        """Find a function's branches, and the addresses that it builds from two halves or from the small data."""
        scanner = _Scanner(code)
        return Scan(code.size, list(scanner.uses()), _POSITION_INDEPENDENT if scanner.finds_itself() else "")
