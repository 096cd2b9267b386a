"""Finds the addresses that a function of x86 code uses."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from .fields import POINTERS, Base, Field
from .linking import Code, Scan, Use
from .x86_code import LONGEST_INSTRUCTION, disassembler, memory_operand

WORD = 4
ADDRESS = POINTERS[WORD]
BRANCH = Field(WORD, ((0, 32, 0),), Base.PLACE, unit=WORD, bias=WORD, branch_mode=0)
SHORT_BRANCH = Field(1, ((0, 8, 0),), Base.PLACE, unit=1, bias=1, reach=8, branch_mode=0)
FROM_PLACE = Field(WORD, ((0, 32, 0),), Base.PLACE, unit=WORD)

_LOWEST_ADDRESS = 0x1_0000
_ENDS = ("ret", "jmp", "int3", "ud2", "hlt")
_MOST_CASES, _MOST_NUMBERS = 4096, 1024
_SCRATCH = ("eax", "ecx", "edx")


@dataclass(frozen=True)
class _Holders:
    """The places that hold the address of the global offset table, from which position-independent code counts."""

    places: frozenset[object] = field(default_factory=frozenset)
    """The names of registers, and pairs of a register and an offset for words on the stack."""
    pushed: int = 0
    """How many bytes have been pushed since the function began."""
    after_call: int | None = None
    """The address after a call that has just been made, which the code may use to learn where it is."""

    def place_of(self, found: Any, operand: Any) -> object:
        """Return the place that an operand is, or None if it is of another kind."""
        from capstone.x86_const import X86_OP_MEM, X86_OP_REG

        if operand.type == X86_OP_REG:
            return found.reg_name(operand.reg)
        base = found.reg_name(operand.mem.base) if operand.type == X86_OP_MEM and not operand.mem.index else ""
        if base in ("esp", "ebp"):
            return base, operand.mem.disp - self.pushed * (base == "esp")
        return None

    def after(self, found: Any, name: str) -> _Holders:
        """Return the holders after an instruction that does not set one up."""
        places = [self.place_of(found, each) for each in found.operands]
        if name == "call":
            return replace(self, places=self.places.difference(_SCRATCH), after_call=found.address + found.size)
        pushed = self.pushed + WORD * ((name == "push") - (name == "pop" and self.after_call != found.address))
        if name in ("add", "sub") and places[0] == "esp" and found.imm_size:
            pushed += found.operands[1].imm * (1 if name == "sub" else -1)
        held = self.places
        if name == "mov" and places[1] in held:
            held |= {places[0]} - {None}
        elif places and name not in ("cmp", "test", "push"):
            held -= {places[0]}
        return _Holders(held, pushed, self.after_call if name == "pop" else None)


class Scanner:
    """Follows a function's jumps from its entry, because tables lie amid its code and instructions have any length."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._span = range(code.address, code.address + code.size)
        self._pending = [(code.address, _Holders())]
        self._covered = bytearray(code.size)
        self._uses: dict[int, Use] = {}
        self._at_unknown_jump: _Holders | None = None

    def scan(self) -> Scan:
        """Return all that is found."""
        while self._pending or self._resume():
            self._follow(*self._pending.pop())
        # A function of a linked program may have no size, and what follows its last instruction is then another's.
        end = self._covered.rfind(1) + 1 if self._code.is_linked else self._code.size
        return Scan(end, list(self._uses.values()))

    def _resume(self) -> bool:
        """After a jump through a table that lies elsewhere, take the first bytes that were not reached for a case."""
        offset = self._covered.find(0)
        if offset < 0 or self._at_unknown_jump is None:
            return False
        self._pending.append((self._code.address + offset, self._at_unknown_jump))
        return True

    def _follow(self, address: int, holders: _Holders) -> None:
        code = self._code
        while address in self._span and not self._covered[offset := address - code.address]:
            found = next(disassembler().disasm(code.data[offset : offset + LONGEST_INSTRUCTION], address, 1), None)
            size = min(found.size if found else 1, code.size - offset)
            self._covered[offset : offset + size] = b"\1" * size
            if found is None or size < found.size:
                return
            name = found.mnemonic.split()[-1]
            if name.startswith(("j", "call", "loop")) and found.imm_size:
                self._note_branch(found, offset, name, holders)
            elif code.is_linked and not self._note_relative(found, offset, name, holders):
                self._note_operands(found, offset, name, holders)
            if name == "jmp" and not found.imm_size and self._may_be_switch(found):
                self._at_unknown_jump = holders
            if name in _ENDS:
                return
            if code.is_linked and code.offset_base:
                holders = self._new_holder(found, name, holders) or holders.after(found, name)
            address += size

    def _may_be_switch(self, jump: Any) -> bool:
        """Say whether a computed jump may lead to cases that no table in the function lists."""
        operand = memory_operand(jump)
        if operand is None or not self._code.is_linked:  # In an object, a relocation has yet to say where a table is.
            return True
        return bool(operand.mem.index) and operand.mem.disp not in self._span

    def _add(self, use: Use) -> None:
        self._uses[use.offset] = use

    def _note_branch(self, found: Any, offset: int, name: str, holders: _Holders) -> None:
        target = found.operands[0].imm % (1 << 32)
        if name == "call" and target == found.address + found.size:
            return  # Either it only pushes its own address, or it waits for a relocation.
        if name == "call" or target not in self._span:
            self._add(Use(offset + found.imm_offset, BRANCH if found.imm_size == WORD else SHORT_BRANCH, target))
        else:
            self._pending.append((target, holders))

    def _note_operands(self, found: Any, offset: int, name: str, holders: _Holders) -> None:
        operand = memory_operand(found)
        if operand is not None and operand.mem.disp >= _LOWEST_ADDRESS and name != "nop":
            is_alone = not (operand.mem.base or operand.mem.index)
            size = operand.size if is_alone and name != "lea" else 0
            is_guess = bool(operand.mem.base) or name == "lea"
            self._add(Use(offset + found.disp_offset, ADDRESS, operand.mem.disp, is_guess=is_guess, size=size))
            if not is_alone and operand.mem.disp in self._span:
                self._note_table(operand.mem.disp - self._span.start, name == "jmp", holders)
        if found.imm_size == WORD and name in ("mov", "push", "cmp", "add", "sub"):
            number = self._code.number(offset + found.imm_offset, WORD)
            if number >= _LOWEST_ADDRESS:
                self._add(Use(offset + found.imm_offset, ADDRESS, number, is_guess=True))

    def _note_table(self, start: int, is_of_cases: bool, holders: _Holders) -> None:
        """Note a table that MSVC has put after a function's code: of the cases of a `switch`, or of their numbers."""
        code = self._code
        if not is_of_cases:
            size = min(_MOST_NUMBERS, code.size - start)
            self._covered[start : start + size] = b"\1" * size
            return
        for offset in range(start, min(code.size - WORD + 1, start + _MOST_CASES * WORD), WORD):
            case = code.number(offset, WORD)
            if case not in self._span:
                return
            self._covered[offset : offset + WORD] = b"\1" * WORD
            self._add(Use(offset, ADDRESS, case))
            self._pending.append((case, holders))

    # Position-independent code. Its register moves along with it, so what counts from there counts from the code.

    def _new_holder(self, found: Any, name: str, holders: _Holders) -> _Holders | None:
        """If an instruction adds the distance of the table to a return address, return the holders after it."""
        if name != "add" or found.imm_size != WORD or holders.after_call is None:
            return None
        if (holders.after_call + found.operands[1].imm) % (1 << 32) != self._code.offset_base:
            return None
        return _Holders(holders.places | {holders.place_of(found, found.operands[0])}, holders.pushed)

    def _note_relative(self, found: Any, offset: int, name: str, holders: _Holders) -> bool:
        """Note an address that counts from the table, and say whether the instruction has one."""
        operand = memory_operand(found) if holders.places else None
        if operand is None or found.disp_size != WORD:
            return False
        if holders.places.isdisjoint(found.reg_name(each) for each in (operand.mem.base, operand.mem.index) if each):
            return False
        table, place = self._code.offset_base, offset + found.disp_offset
        size = 0 if name == "lea" or (operand.mem.base and operand.mem.index) else operand.size
        self._add(Use(place, FROM_PLACE, (table + operand.mem.disp) % (1 << 32), table - self._span[place], size=size))
        return True
