"""How AArch64 code is linked. The numbers are those of Arm's "ELF for the Arm 64-bit Architecture"."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import ClassVar

from .fields import PAGE, POINTERS, Base, Field, data_word
from .halves import STACK, HalfFollower
from .linking import Code, Linking, Scan, Use
from .static_code import ByteOrder

JUMP26 = Field(4, ((2, 26, 0),), Base.PLACE, unit=4, reach=28, branch_mode=0)
JUMP19 = Field(4, ((2, 19, 5),), Base.PLACE, unit=4, reach=21, branch_mode=0)
JUMP14 = Field(4, ((2, 14, 5),), Base.PLACE, unit=4, reach=16, branch_mode=0)
LOAD19 = replace(JUMP19, branch_mode=None)
ADR = Field(4, ((0, 2, 29), (2, 19, 5)), Base.PLACE, unit=4, reach=21)
ADRP = Field(4, ((12, 2, 29), (14, 19, 5)), Base.PAGE, unit=4, reach=33)
IN_PAGE = [Field(4, ((scale, 12 - scale, 10),), unit=4, opcode=(0xFFF << 10, 0)) for scale in range(5)]
"""The offset in a page, for an access of 1, 2, 4, 8 or 16 bytes. The first also serves `add`."""

_FAR_JUMP = bytes.fromhex("50000058 00021fd6")  # ldr x16, the word after these; br x16
_PLT_JUMP = 0xD61F_0220  # br x17
_CALL = 0x25  # the top six bits of bl
_SPILL, _RELOAD = 0xF900_03E0, 0xF940_03E0  # str and ldr of 64 bits, at the stack pointer plus a constant


def _branch_field(word: int) -> Field | None:
    if word & 0x7C00_0000 == 0x1400_0000:  # b, bl
        return JUMP26
    if word & 0xFF00_0010 == 0x5400_0000 or word & 0x7E00_0000 == 0x3400_0000:  # b with a condition; cbz, cbnz
        return JUMP19
    if word & 0x7E00_0000 == 0x3600_0000:  # tbz, tbnz
        return JUMP14
    return None


def _is_adrp(word: int) -> bool:
    return word & 0x9F00_0000 == 0x9000_0000


def _scale(word: int) -> int | None:
    """Return by how many bits an `add`, a load or a store shifts its unsigned constant."""
    if word & 0xFFC0_0000 == 0x9100_0000:
        return 0
    if word & 0x3B00_0000 != 0x3900_0000:
        return None
    return 4 if word & 0x0480_0000 == 0x0480_0000 else word >> 30


def _results(word: int) -> tuple[int, ...]:
    """Return the general registers that an instruction sets, for the kinds that compilers commonly emit."""
    if word & 0x1C00_0000 == 0x1000_0000 or word & 0x0E00_0000 == 0x0A00_0000:  # it computes
        is_conditional_compare = word & 0x1FE0_0000 == 0x1A40_0000
        return () if is_conditional_compare else (word & 31,)
    if word & 0x3E40_0000 == 0x2840_0000:  # ldp
        return word & 31, word >> 10 & 31
    if word & 0x3E00_0000 == 0x3800_0000 and word & 0x00C0_0000:  # any other load
        return (word & 31,)
    if word & 0x5F20_FC00 == 0x1E20_0000 and word >> 16 & 7 not in (2, 3, 7):  # from a float register
        return (word & 31,)
    return ()


class _Scanner(HalfFollower):
    """Finds the addresses that one function uses."""

    def __init__(self, code: Code) -> None:
        super().__init__([int.from_bytes(code.data[at : at + 4], "little") for at in range(0, code.size - 3, 4)])
        self._code = code

    def successors(self, index: int) -> Iterable[int] | None:
        """Return what may run next."""
        word = self.words[index]
        field = _branch_field(word)
        if field is JUMP26:
            return (index + 1,) if word >> 31 else (index + field.addend(word) // 4,)
        if field is not None:
            return index + 1, index + field.addend(word) // 4
        if word & 0xFFFF_FC1F == 0xD61F_0000:  # br
            return None
        return () if word & 0xFFFF_FC1F == 0xD65F_0000 else (index + 1,)  # ret

    def holders(self, index: int, register: int) -> Iterable[int]:
        """Return the registers that have the page next."""
        word = self.words[index]
        is_call = word >> 26 == _CALL or word & 0xFFFF_FC1F == 0xD63F_0000  # bl, blr
        if word & 0xFFFF_FFE0 == 0xAA00_03E0 | register << 16:  # mov
            return register, word & 31
        slot, kind = STACK + (word >> 10 & 0xFFF), word & 0xFFC0_03E0
        if kind == _SPILL and register in (word & 31, slot):
            return () if register == slot else (register, slot)
        if kind == _RELOAD and register == slot:
            return register, word & 31
        if register in _results(word) or (is_call and register == 0):
            return ()
        return (register,)

    def completes(self, index: int, register: int) -> bool:
        """Whether an instruction adds an offset to this register."""
        return _scale(self.words[index]) is not None and self.words[index] >> 5 & 31 == register

    def uses(self) -> Iterator[Use]:
        """Yield the uses. In an object, those of pages have relocations already."""
        code = self._code
        for offsets, _ in code.stretches():
            for offset in offsets[: len(offsets) & ~3 : 4]:
                word = self.words[offset // 4]
                field = _branch_field(word)
                if word & 0x9F00_0000 == 0x1000_0000:
                    field = ADR
                elif word & 0x3B00_0000 == 0x1800_0000:
                    field = LOAD19
                if field is not None and (word >> 26 == _CALL or not 0 <= offset + field.addend(word) < code.size):
                    yield Use(offset, field, code.address + offset + field.addend(word))
                elif _is_adrp(word) and code.is_linked:
                    yield from self.page_uses(offset // 4)

    def page_uses(self, start: int) -> Iterator[Use]:
        """Yield the `adrp` at an index, and the instructions that add an offset to its page."""
        page = (self._code.address + 4 * start & -PAGE) + ADRP.addend(self.words[start])
        for count, index in enumerate(sorted(self.lower_halves(start, self.words[start] & 31))):
            word = self.words[index]
            scale = _scale(word) or 0
            target = page + ((word >> 10 & 0xFFF) << scale)
            size = 1 << scale if scale else 0
            if not count:
                yield Use(4 * start, ADRP, target, size=size)
            yield Use(4 * index, IN_PAGE[scale], target, size=size)


class Aarch64Linking(Linking):
    """Linking for the small and tiny code models, with or without a global offset table."""

    FIELDS: ClassVar[Mapping[int, Field]] = {
        257: POINTERS[8],  # R_AARCH64_ABS64
        258: POINTERS[4],  # ABS32
        260: data_word(8, Base.PLACE),  # PREL64
        261: data_word(4, Base.PLACE),  # PREL32
        273: LOAD19,  # LD_PREL_LO19
        274: ADR,  # ADR_PREL_LO21
        275: ADRP,  # ADR_PREL_PG_HI21
        276: ADRP,  # ADR_PREL_PG_HI21_NC
        277: IN_PAGE[0],  # ADD_ABS_LO12_NC
        278: IN_PAGE[0],  # LDST8_ABS_LO12_NC
        279: JUMP14,  # TSTBR14
        280: JUMP19,  # CONDBR19
        282: JUMP26,  # JUMP26
        283: JUMP26,  # CALL26
        284: IN_PAGE[1],  # LDST16_ABS_LO12_NC
        285: IN_PAGE[2],  # LDST32_ABS_LO12_NC
        286: IN_PAGE[3],  # LDST64_ABS_LO12_NC
        299: IN_PAGE[4],  # LDST128_ABS_LO12_NC
        309: replace(LOAD19, through_slot=True),  # GOT_LD_PREL19
        311: replace(ADRP, through_slot=True),  # ADR_GOT_PAGE
        312: replace(IN_PAGE[3], through_slot=True),  # LD64_GOT_LO12_NC
    }
    IGNORED = frozenset({0, 256})
    CODE_ORDER = "little"
    MARKS: ClassVar[Mapping[str, int | None]] = {"$x": 0, "$d": None}
    ANCHOR_REACH = 0x1000

    def veneer(self, mode: int, target: int, order: ByteOrder) -> bytes:
        """Return a jump through x16."""
        return _FAR_JUMP + target.to_bytes(8, order)

    def scan(self, code: Code) -> Scan:
        """Find the branches that leave a function, and the addresses that it builds from a page and an offset."""
        return Scan(code.size, list(_Scanner(code).uses()))

    def stub(self, code: Code) -> Use | None:
        """Recognise a PLT entry, which loads its slot, takes the slot's address and jumps."""
        scanner = _Scanner(code)
        if scanner.words[3:4] != [_PLT_JUMP] or not _is_adrp(scanner.words[0]):
            return None
        return next((Use(0, POINTERS[8], use.target) for use in scanner.page_uses(0)), None)
