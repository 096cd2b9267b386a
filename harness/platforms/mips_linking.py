"""How MIPS code is linked. The numbers are those of the System V ABI's supplement for MIPS."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import ClassVar

from . import mips_pic
from .fields import POINTERS, Base, Field, data_word, signed
from .halves import STACK, HalfFollower
from .linking import Code, Linking, Relocation, Scan, Use
from .static_code import ByteOrder

JUMP = Field(4, ((2, 26, 0),), unit=4, branch_mode=0)
BRANCH = Field(4, ((2, 16, 0),), Base.PLACE, unit=4, bias=4, reach=18, branch_mode=0)
UPPER = Field(4, ((16, 16, 0),), unit=4, rounding=0x8000)
LOWER = Field(4, ((0, 16, 0),), unit=4, is_lower_half=True)
SMALL = Field(4, ((0, 16, 0),), Base.GLOBAL_POINTER, unit=4, reach=16)

_SPECIAL, _REGIMM, _J, _JAL, _BEQ, _LUI, _MMI = 0x00, 0x01, 0x02, 0x03, 0x04, 0x0F, 0x1C
_COPROCESSORS = (0x10, 0x11, 0x12)
_JR, _JALR = 0x08, 0x09
_V0, _GP, _SP, _RA = 2, 28, 29, 31
_BRANCHES = (0x04, 0x05, 0x06, 0x07)
_LIKELY_BRANCHES = (0x14, 0x15, 0x16, 0x17)
_ADD_IMMEDIATE = (0x08, 0x09, 0x19)  # addi, addiu, daddiu
_ADD_REGISTERS = (0x20, 0x21, 0x25, 0x2D)  # add, addu, or, daddu
_INTEGER_LOADS = (0x1A, 0x1B, 0x1E, *range(0x20, 0x28), 0x37)
_WITH_OFFSET = frozenset(
    (*_ADD_IMMEDIATE, *_INTEGER_LOADS, 0x1F, *range(0x28, 0x2F), 0x31, 0x35, 0x36, 0x39, 0x3D, 0x3E, 0x3F)
)
_SETS_SECOND = frozenset((*range(0x08, 0x10), 0x18, 0x19, *_INTEGER_LOADS))
_FLOAT_LOAD_SIZES = {0x31: 4, 0x35: 8}
_STORE_WHOLE, _LOAD_WHOLE = (0x2B, 0x3F, 0x1F), (0x23, 0x37, 0x1E)  # sw, sd, sq; lw, ld, lq
_SEGMENT = 0xF000_0000
"""The bits of its own address that a jump keeps."""


def _is_branch(word: int) -> bool:
    opcode = word >> 26
    if opcode == _REGIMM:
        return not word >> 16 & 0x0C  # the others are traps
    return opcode in _BRANCHES or opcode in _LIKELY_BRANCHES or (opcode in _COPROCESSORS and word >> 21 & 31 == 8)


def _is_likely(word: int) -> bool:
    """Whether a branch leaves out its delay slot when it is not taken."""
    return _is_branch(word) and word >> 26 not in _BRANCHES and (word >> 26 in _LIKELY_BRANCHES or bool(word & 1 << 17))


def _is_call(word: int) -> bool:
    return word >> 26 == _JAL or (word >> 26 == _SPECIAL and word & 63 == _JALR)


def _result(word: int) -> int | None:
    """Return the general register that an instruction sets."""
    opcode = word >> 26
    if opcode in (_SPECIAL, _MMI):
        return word >> 11 & 31
    if opcode in _SETS_SECOND or (opcode in _COPROCESSORS and word >> 21 & 31 < 3):  # the latter move from one
        return word >> 16 & 31
    return None


class _Scanner(HalfFollower):
    """Finds the addresses that one function uses."""

    def __init__(self, code: Code) -> None:
        super().__init__([code.number(offset, 4) for offset in range(0, code.size - 3, 4)])
        self._code = code

    def _jump_target(self, index: int) -> int:
        return self._code.address & _SEGMENT | (self.words[index] & 0x03FF_FFFF) << 2

    def successors(self, index: int) -> Iterable[int] | None:
        """Return what may run next. A jump takes effect after the instruction in its delay slot."""
        if _is_likely(self.words[index]):
            return index + 1, index + 2
        before = self.words[index - 1] if index else 0
        if _is_branch(before):
            target = index + signed(before, 16)
            if _is_likely(before) or before >> 16 == _BEQ << 10:
                return (target,)
            return target, index + 1
        if before >> 26 == _J:
            return ((self._jump_target(index - 1) - self._code.address) // 4,)
        if before >> 26 == _SPECIAL and before & 63 == _JR:
            return () if before >> 21 == _RA else None
        return (index + 1,)

    def holders(self, index: int, register: int) -> Iterable[int]:
        """Return the registers that have the upper half next. It stays one when an index is added to it."""
        word = self.words[index]
        holders = {register} - {_result(word)}
        if word >> 26 == _SPECIAL and word & 63 in _ADD_REGISTERS and register in (word >> 21 & 31, word >> 16 & 31):
            holders.add(word >> 11 & 31)
        if word >> 21 & 31 == _SP:
            slot, value = STACK + (word & 0xFFFF), word >> 16 & 31
            if word >> 26 in _STORE_WHOLE:
                holders = holders | {slot} if value == register else holders - {slot}
            elif word >> 26 in _LOAD_WHOLE and slot == register:
                holders.add(value)
        if index and _is_call(self.words[index - 1]):
            holders.discard(_V0)
        return holders

    def completes(self, index: int, register: int) -> bool:
        """Whether an instruction adds a signed constant to this register, to load, to store or to keep the sum."""
        word = self.words[index]
        return word >> 26 in _WITH_OFFSET and word >> 21 & 31 == register

    def uses(self) -> Iterator[Use]:
        """Yield the uses. In an object, all but branches have relocations already."""
        code = self._code
        for index, word in enumerate(self.words):
            if _is_branch(word):
                target = 4 * (index + 1 + signed(word, 16))
                if not 0 <= target < code.size:
                    yield Use(4 * index, BRANCH, code.address + target)
            elif not code.is_linked:
                continue
            elif word >> 26 in (_J, _JAL):
                yield Use(4 * index, JUMP, self._jump_target(index))
            elif word >> 26 == _LUI:
                yield from self._halves(index)
            elif code.global_pointer is not None and self.completes(index, _GP):
                size = _FLOAT_LOAD_SIZES.get(word >> 26, 0)
                yield Use(4 * index, SMALL, code.global_pointer + signed(word, 16), size=size)

    def _halves(self, start: int) -> Iterator[Use]:
        upper = (self.words[start] & 0xFFFF) << 16
        for count, index in enumerate(sorted(self.lower_halves(start, self.words[start] >> 16 & 31))):
            target = upper + signed(self.words[index], 16)
            size = _FLOAT_LOAD_SIZES.get(self.words[index] >> 26, 0)
            if not count:
                yield Use(4 * start, UPPER, target, is_guess=True, size=size)
            yield Use(4 * index, LOWER, target, is_guess=True, size=size)


class MipsLinking(Linking):
    """Linking for MIPS code. What is position-independent is first made into code for fixed addresses."""

    FIELDS: ClassVar[Mapping[int, Field]] = {
        1: data_word(2),  # R_MIPS_16
        2: POINTERS[4],  # 32
        4: JUMP,  # 26
        5: UPPER,  # HI16
        6: LOWER,  # LO16
        7: SMALL,  # GPREL16
        8: SMALL,  # LITERAL
        10: BRANCH,  # PC16
        12: data_word(4, Base.GLOBAL_POINTER),  # GPREL32
        18: POINTERS[8],  # 64
        **mips_pic.FIELDS,
    }
    JUMP_WINDOW = 1 << 28
    IGNORED = frozenset({0, 37})  # NONE, and JALR, which is a hint
    COMMON_SECTIONS = frozenset({0xFFF2, 0xFF00, 0xFF03})  # SHN_COMMON, SHN_MIPS_ACOMMON and SHN_MIPS_SCOMMON

    def only_loads(self, word: int) -> bool:
        """Say whether an instruction is a load or a `lui`."""
        return word >> 26 in (0x0F, *_INTEGER_LOADS, *_FLOAT_LOAD_SIZES)

    def veneer(self, mode: int, target: int, order: ByteOrder) -> bytes:
        """Return a `j` with its delay slot. A console's code all lies within its reach."""
        return JUMP.holding(_J << 26, target).to_bytes(4, order) + bytes(4)

    def plain_section(
        self,
        data: bytes,
        relocations: Iterable[Relocation],
        symbols: Callable[[int], tuple[str, bool]],
        order: ByteOrder,
    ) -> tuple[bytes, list[Relocation]]:
        """Rewrite what is position-independent."""
        return mips_pic.plain_object_code(data, relocations, symbols, order)

    def plain_function(self, code: Code, word_at: Callable[[int], int]) -> bytes | None:
        """Rewrite what is position-independent."""
        if code.global_pointer is None or not code.offset_table:
            return code.data
        scanner = _Scanner(code)
        words = mips_pic.plain_linked_code(
            scanner.words,
            code.global_pointer,
            scanner.lower_halves,
            lambda address: word_at(address) if address in code.offset_table else None,
        )
        if words is None:
            return None
        return b"".join(word.to_bytes(4, code.byte_order) for word in words) + code.data[4 * len(words) :]

    def scan(self, code: Code) -> Scan:
        """Find a function's jumps, and the addresses that it builds from two halves or from the global pointer."""
        return Scan(code.size, list(_Scanner(code).uses()))
