"""Reads the constants out of a native port's code. That code cannot be followed, and may hide a guard of its own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any

import capstone
from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from ...support import files

_MOST_INSTRUCTIONS = 4000
_LONGEST_INSTRUCTION = 15
_DATA_SIZE = 32
_HOSTS = {
    "EM_X86_64": (capstone.CS_ARCH_X86, capstone.CS_MODE_64),
    "EM_AARCH64": (capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM),
}
_ENDS = ("ret", "jmp", "b", "br", "ud2", "brk")
"""After these mnemonics, the next instruction does not run."""
_STACK_POINTERS = ("rsp", "sp")


@dataclass
class Constants:
    """What some code holds, in the order in which a walk from its entry meets it."""

    numbers: list[int] = field(default_factory=list)
    data: list[bytes] = field(default_factory=list)
    """The first bytes at each address that the code refers to, such as a string's or a float's."""


def constants_in(library: Path, entries: Iterable[str]) -> Constants:
    """Return the constants of these functions and their callees. Only an ELF file gives any."""
    try:
        elf = ELFFile(BytesIO(files.read(library)))
        if elf["e_machine"] not in _HOSTS:
            return Constants()
        symbols: Any = elf.get_section_by_name(".dynsym")
        starts = [symbol["st_value"] for name in entries for symbol in symbols.get_symbol_by_name(name) or ()]
        return _Reader(elf).read(starts)
    except ELFError:
        return Constants()


class _Reader:
    def __init__(self, elf: Any) -> None:
        self._segments = [(each["p_vaddr"], each.data()) for each in elf.iter_segments("PT_LOAD")]
        self._decoder = capstone.Cs(*_HOSTS[elf["e_machine"]])
        self._decoder.detail = True
        self._is_x86 = elf["e_machine"] == "EM_X86_64"
        self._found = Constants()
        self._built: dict[int, int] = {}
        """On AArch64, the constant that each register was last given. A wide one takes several instructions."""

    def _bytes_at(self, address: int, size: int) -> bytes:
        for start, data in self._segments:
            if 0 <= address - start < len(data):
                return bytes(data[address - start : address - start + size])
        return b""

    def read(self, starts: list[int]) -> Constants:
        for instruction in self._walk(starts):
            if instruction.op_str.partition(",")[0] in _STACK_POINTERS:
                continue
            if self._is_x86:
                self._read_x86(instruction)
            else:
                self._read_aarch64(instruction)
        return self._found

    def _walk(self, starts: list[int]) -> Iterator[Any]:
        """Yield each instruction but the jumps and calls. Code that is nearer to the entries comes first."""
        pending = list(starts)
        seen: set[int] = set()
        while pending:
            address = pending.pop(0)
            while address not in seen and len(seen) < _MOST_INSTRUCTIONS:
                seen.add(address)
                instruction = next(self._decoder.disasm(self._bytes_at(address, _LONGEST_INSTRUCTION), address), None)
                if instruction is None:
                    break
                if instruction.group(capstone.CS_GRP_JUMP) or instruction.group(capstone.CS_GRP_CALL):
                    pending += [each.imm for each in instruction.operands[-1:] if each.type == capstone.CS_OP_IMM]
                else:
                    yield instruction
                if instruction.mnemonic in _ENDS:
                    break
                address += instruction.size

    def _read_x86(self, instruction: Any) -> None:
        for operand in instruction.operands:
            if operand.type == capstone.x86.X86_OP_IMM:
                self._found.numbers.append(operand.imm)
            elif operand.type == capstone.x86.X86_OP_MEM and operand.mem.base == capstone.x86.X86_REG_RIP:
                address = instruction.address + instruction.size + operand.mem.disp
                self._found.data.append(self._bytes_at(address, _DATA_SIZE))
            elif operand.type == capstone.x86.X86_OP_MEM and instruction.mnemonic == "lea":
                self._found.numbers.append(-operand.mem.disp)  # a test of a range begins by subtracting its start

    def _read_aarch64(self, instruction: Any) -> None:
        operands = instruction.operands
        for operand in (each for each in operands if each.type == capstone.arm64.ARM64_OP_IMM):
            value = operand.imm << operand.shift.value
            if instruction.mnemonic == "movk":
                value |= self._built.get(operands[0].reg, 0)
            elif instruction.mnemonic == "add" and operands[1].reg in self._built:
                self._found.data.append(self._bytes_at(self._built[operands[1].reg] + value, _DATA_SIZE))
            if instruction.mnemonic in ("mov", "movz", "movk", "adrp"):
                self._built[operands[0].reg] = value
            self._found.numbers.append(value)
