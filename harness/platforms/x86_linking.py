"""How 32-bit x86 code is linked."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from .fields import Field, data_word
from .linking import Code, Linking, Scan, Use
from .static_code import ByteOrder
from .x86_scan import ADDRESS, BRANCH, FROM_PLACE, SHORT_BRANCH, WORD, Scanner

ABSOLUTE, RELATIVE, THROUGH_SLOT = 1, 2, 3
"""The types of ELF relocation for an address, for the distance of a call, and for the slot that holds an address."""

_SLOT = data_word(WORD, through_slot=True)
_JUMP, _JUMP_THROUGH, _JUMP_THROUGH_TABLE = b"\xe9", b"\xff\x25", b"\xff\xa3"
_HELPERS = (
    # These only check that the stack is there, or is whole: ret
    ("__chkstk_ms __security_check_cookie _chkesp _RTC_CheckEsp _RTC_CheckStackVars", "c3"),
    # These take eax bytes of stack: neg eax; lea eax, [esp+eax+4]; xchg eax, esp; push [eax]; ret
    ("_chkstk _alloca_probe", "f7d8 8d440404 94 ff30 c3"),
    # These cut st0 to a 64-bit integer: sub esp, 8; fisttp qword [esp]; pop eax; pop edx; ret
    ("_ftol _ftol2", "83ec08 dd0c24 58 5a c3"),
)


class X86Linking(Linking):
    """The global offset table is put at 0, so that what counts from it is a plain address."""

    FIELDS: ClassVar[Mapping[int, Field]] = {
        ABSOLUTE: ADDRESS,  # R_386_32
        RELATIVE: BRANCH,  # PC32
        THROUGH_SLOT: _SLOT,  # GOT32
        4: BRANCH,  # PLT32
        9: ADDRESS,  # GOTOFF
        10: FROM_PLACE,  # GOTPC
        23: SHORT_BRANCH,  # PC8
        43: _SLOT,  # GOT32X
    }
    FROM_OFFSET_TABLE = frozenset({10})
    CODE_UNITS: ClassVar[Mapping[int, int]] = {0: 1}
    VENEER_SIZE = 8
    HELPERS: ClassVar[Mapping[str, tuple[int, bytes]]] = {
        name: (0, bytes.fromhex(code)) for names, code in _HELPERS for name in names.split()
    }

    def veneer(self, mode: int, target: int, order: ByteOrder) -> bytes:
        """Return a push of the target and a return, which need no register and may lie anywhere."""
        return b"\x68" + target.to_bytes(WORD, order) + b"\xc3"

    def scan(self, code: Code) -> Scan:
        """Find the addresses that a function uses. In an object, only those that count from the code matter."""
        return Scanner(code).scan()

    def stub(self, code: Code) -> Use | None:
        """If the code is the jump that a linker makes for an import, or for incremental linking, return its end."""
        if code.data.startswith(_JUMP_THROUGH):
            return Use(len(_JUMP_THROUGH), ADDRESS, code.number(len(_JUMP_THROUGH), WORD))
        if code.data.startswith(_JUMP_THROUGH_TABLE) and code.offset_base:
            distance = code.number(len(_JUMP_THROUGH_TABLE), WORD)
            return Use(len(_JUMP_THROUGH_TABLE), ADDRESS, (code.offset_base + distance) % (1 << 32))
        if code.data.startswith(_JUMP):
            return Use(len(_JUMP), BRANCH, (code.address + len(_JUMP) + WORD + code.number(1, WORD)) % (1 << 32))
        return None
