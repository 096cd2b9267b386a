"""How 32-bit x86 code is linked, and which addresses a function of a linked program uses."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from .fields import POINTERS, Base, Field, data_word
from .linking import Code, Linking, Scan, Use
from .static_code import ByteOrder
from .x86_code import LONGEST_INSTRUCTION, disassembler, memory_operand

ABSOLUTE, RELATIVE, THROUGH_SLOT = 1, 2, 3
"""The types of ELF relocation for an address, for the distance of a call, and for the slot that holds an address."""

_WORD = 4
_WHOLE = ((0, 32, 0),)
_ADDRESS = POINTERS[_WORD]
_BRANCH = Field(_WORD, _WHOLE, Base.PLACE, unit=_WORD, bias=_WORD, branch_mode=0)
_SHORT_BRANCH = Field(1, ((0, 8, 0),), Base.PLACE, unit=1, bias=1, reach=8, branch_mode=0)
_TO_OFFSET_TABLE = Field(_WORD, _WHOLE, Base.PLACE, unit=_WORD)
_SLOT = data_word(_WORD, through_slot=True)
_JUMP, _JUMP_THROUGH = b"\xe9", b"\xff\x25"
_LOWEST_ADDRESS = 0x1_0000
_ENDS = ("ret", "jmp", "int3", "ud2", "hlt")
_MOST_CASES, _MOST_NUMBERS = 4096, 1024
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
        ABSOLUTE: _ADDRESS,  # R_386_32
        RELATIVE: _BRANCH,  # PC32
        THROUGH_SLOT: _SLOT,  # GOT32
        4: _BRANCH,  # PLT32
        9: _ADDRESS,  # GOTOFF
        10: _TO_OFFSET_TABLE,  # GOTPC
        23: _SHORT_BRANCH,  # PC8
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
        return b"\x68" + target.to_bytes(_WORD, order) + b"\xc3"

    def scan(self, code: Code) -> Scan:
        """Find the addresses that a function uses. In an object, only those that count from the code matter."""
        return _Scanner(code).scan()

    def stub(self, code: Code) -> Use | None:
        """If the code is the jump that a linker makes for an import, or for incremental linking, return its end."""
        if code.data.startswith(_JUMP_THROUGH):
            return Use(len(_JUMP_THROUGH), _ADDRESS, code.number(len(_JUMP_THROUGH), _WORD))
        if code.data.startswith(_JUMP):
            return Use(len(_JUMP), _BRANCH, (code.address + len(_JUMP) + _WORD + code.number(1, _WORD)) % (1 << 32))
        return None


class _Scanner:
    """Follows a function's jumps from its entry, because tables lie amid its code and instructions have any length."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._span = range(code.address, code.address + code.size)
        self._pending = [code.address]
        self._covered = bytearray(code.size)
        self._uses: dict[int, Use] = {}
        self._has_unknown_jump = False

    def scan(self) -> Scan:
        """Return all that is found."""
        while self._pending or self._resume():
            self._follow(self._pending.pop())
        # A function of a linked program may have no size, and what follows its last instruction is then another's.
        end = self._covered.rfind(1) + 1 if self._code.is_linked else self._code.size
        return Scan(end, list(self._uses.values()))

    def _resume(self) -> bool:
        """After a jump through a table that lies elsewhere, take the first bytes that were not reached for a case."""
        offset = self._covered.find(0) if self._has_unknown_jump else -1
        if offset >= 0:
            self._pending.append(self._code.address + offset)
        return offset >= 0

    def _follow(self, address: int) -> None:
        code = self._code
        while address in self._span and not self._covered[offset := address - code.address]:
            found = next(disassembler().disasm(code.data[offset : offset + LONGEST_INSTRUCTION], address, 1), None)
            size = min(found.size if found else 1, code.size - offset)
            self._covered[offset : offset + size] = b"\1" * size
            if found is None or size < found.size:
                return
            name = found.mnemonic.split()[-1]
            if name.startswith(("j", "call", "loop")) and found.imm_size:
                self._note_branch(found, offset, name)
            else:
                self._note_operands(found, offset, name)
            if name in _ENDS:
                return
            address += size

    def _note_branch(self, found: Any, offset: int, name: str) -> None:
        target = found.operands[0].imm % (1 << 32)
        if name == "call" and target == found.address + found.size:
            return  # Either it only pushes its own address, or it waits for a relocation.
        if name == "call" or target not in self._span:
            field = _BRANCH if found.imm_size == _WORD else _SHORT_BRANCH
            self._uses[offset] = Use(offset + found.imm_offset, field, target)
        else:
            self._pending.append(target)

    def _note_operands(self, found: Any, offset: int, name: str) -> None:
        operand = memory_operand(found)
        if name == "jmp" and not (operand and operand.mem.index and operand.mem.disp in self._span):
            self._has_unknown_jump |= operand is None or bool(operand.mem.index)
        if not self._code.is_linked:
            self._has_unknown_jump |= name == "jmp"  # A relocation has yet to say where its table is.
            return
        if operand is not None and operand.mem.disp >= _LOWEST_ADDRESS and name != "nop":
            is_alone = not (operand.mem.base or operand.mem.index)
            size = operand.size if is_alone and name != "lea" else 0
            is_guess = bool(operand.mem.base) or name == "lea"
            self._add(Use(offset + found.disp_offset, _ADDRESS, operand.mem.disp, is_guess=is_guess, size=size))
            if not is_alone and operand.mem.disp in self._span:
                self._note_table(operand.mem.disp - self._span.start, is_of_cases=name == "jmp")
        if found.imm_size == _WORD and name in ("mov", "push", "cmp", "add", "sub"):
            number = self._code.number(offset + found.imm_offset, _WORD)
            if number >= _LOWEST_ADDRESS:
                self._add(Use(offset + found.imm_offset, _ADDRESS, number, is_guess=True))

    def _add(self, use: Use) -> None:
        self._uses[use.offset] = use

    def _note_table(self, start: int, is_of_cases: bool) -> None:
        """Note a table that MSVC has put after a function's code: of the cases of a `switch`, or of their numbers."""
        code = self._code
        if not is_of_cases:
            size = min(_MOST_NUMBERS, code.size - start)
            self._covered[start : start + size] = b"\1" * size
            return
        for offset in range(start, min(code.size - _WORD + 1, start + _MOST_CASES * _WORD), _WORD):
            case = code.number(offset, _WORD)
            if case not in self._span:
                return
            self._covered[offset : offset + _WORD] = b"\1" * _WORD
            self._add(Use(offset, _ADDRESS, case))
            self._pending.append(case)
