"""Describes a MIPS instruction in the terms that all CPUs share."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import ClassVar

from ...platforms.instruction import Access, Comparison, Instruction, Jump, Operation
from ..base import NOT_TAKEN, TAKEN
from .decode import MipsInstruction
from .flow import BRANCHES, JUMPS, fixed_direction, has_delay_slot, target_of
from .state import GPR_NAMES, RA


def by_name(rows: Mapping[str, str]) -> dict[str, str]:
    """Take rows of operands, each with the names of the instructions that have them, and return each name's row.

    A row is "the registers written = the registers read". In it, rs, rt and rd are general registers, and fs, ft and
    fd are the FPU's. Any other word is a register's own name, unless `Describer.register` says otherwise. An
    instruction that sets only a part of a register is said to read it if it merges bytes into it, but not if it sets
    whole lanes or the low 64 bits.
    """
    return {name: row for row, names in rows.items() for name in names.split()}


_OPERAND_ROWS = {
    "rd = rs rt": """
        add addu sub subu dadd daddu dsub dsubu and or xor nor slt sltu sllv srlv srav dsllv dsrlv dsrav movz movn
    """,
    "rd = rt": "sll srl sra dsll dsrl dsra dsll32 dsrl32 dsra32",
    "rd = rs": "jalr",
    "rt = rs": "addi addiu daddi daddiu slti sltiu andi ori xori lb lbu lh lhu lw lwu ld",
    "rt = rs rt": "lwl lwr ldl ldr",
    "rt =": "lui",
    "= rs rt": "sb sh sw sd swl swr sdl sdr beq bne beql bnel tge tgeu tlt tltu teq tne",
    "= rs": "jr blez bgtz bltz bgez blezl bgtzl bltzl bgezl tgei tgeiu tlti tltiu teqi tnei cache pref",
    "ra = rs": "bltzal bgezal bltzall bgezall",
    "ra =": "jal",
    "hi lo = rs rt": "mult multu div divu dmult dmultu ddiv ddivu",
    "rd = hi": "mfhi",
    "rd = lo": "mflo",
    "hi = rs": "mthi",
    "lo = rs": "mtlo",
    "rt = fs": "mfc1 dmfc1",
    "fs = rt": "mtc1 dmtc1",
    "rt = fcr31": "cfc1",
    "fcr31 = rt": "ctc1",
    "ft = rs": "lwc1 ldc1",
    "= rs ft": "swc1 sdc1",
}
_ACCESS_SIZES = {
    name: size
    for size, names in {
        1: "lb lbu sb",
        2: "lh lhu sh",
        4: "lw lwu lwl lwr sw swl swr lwc1 swc1",
        8: "ld ldl ldr sd sdl sdr ldc1 sdc1",
    }.items()
    for name in names.split()
}
_SHIFTS: dict[str, Operation] = {"sll": "shift left", "srl": "shift right", "sra": "shift right signed"}
_COMPARISONS: dict[str, Comparison] = {
    **dict.fromkeys(("slt", "slti", "blez", "bgtz", "bltz", "bgez"), "signed"),
    **dict.fromkeys(("sltu", "sltiu"), "unsigned"),
}
_ON_DOUBLEWORDS = ("dadd", "dsub", "dsll", "dsrl", "dsra", "dmult", "ddiv")
_MULTIPLICATIONS = ("mult", "multu", "madd", "maddu", "dmult", "dmultu")


class Describer:
    """Describes the instructions of one CPU. A subclass adds those of its coprocessors to the tables."""

    CATEGORY: ClassVar[str] = "CPU"
    """The name of the category in which rabbitizer disassembles them."""
    OPERANDS: ClassVar[Mapping[str, str]] = by_name(_OPERAND_ROWS)
    ACCESS_SIZES: ClassVar[Mapping[str, int]] = _ACCESS_SIZES
    ADDITIONS: ClassVar[Collection[str]] = ("add", "addu", "dadd", "daddu", "or")
    """With register 0 as one operand, each of these is a move."""
    MOVES: ClassVar[Collection[str]] = ("mov.s", "mfc1", "mtc1", "mfhi", "mflo", "mthi", "mtlo")

    def __init__(self, registers: Collection[str]) -> None:
        """`registers` names all that can change."""
        self._variable = frozenset(registers)

    def describe(self, op: MipsInstruction, address: int) -> Instruction:
        """Describe the instruction `op`, which is at `address`."""
        written, _, read = self.operand_row(op).partition("=")
        reads = self.registers(op, read)
        writes = self.registers(op, written)
        test = BRANCHES[op.name].test if op.name in BRANCHES else op.name
        is_conditional_move = op.name in ("movz", "movn")
        is_move = self._is_move(op)
        instruction = Instruction(
            pointer=address,
            size=4,
            disassemble=partial(self.disassemble, op, address),
            following=address + 4 if op.name else None,
            conditional=is_conditional_move,
            access=self.access(op),
            reads=reads,
            writes=writes,
            is_wide=self.is_wide(op, writes),
            may_skip=is_conditional_move,
            uses_flags=test in ("bc1f", "bc1t"),
            copies=len(reads) == len(writes) == 1 and is_move,
            extends={0xFF: (1, False), 0xFFFF: (2, False)}.get(op.word & 0xFFFF) if op.name == "andi" else None,
            comparison=_comparison(test),
            traps=op.name == "break" or op.name.startswith(("teq", "tne", "tge", "tlt")),
            adds=_added_constant(op),
            operand_size=8 if op.name.startswith(_ON_DOUBLEWORDS) and not is_move else None,
        )
        if has_delay_slot(op):
            return _with_flow(instruction, op)
        return _with_operation(instruction, op)

    def operand_row(self, op: MipsInstruction) -> str:
        """Return the row of an instruction's operands, as `by_name` describes it."""
        return self.OPERANDS.get(op.name, "=")

    def registers(self, op: MipsInstruction, operands: str) -> frozenset[str]:
        """Name the registers that these words of a row stand for, without those that are constant."""
        return frozenset(self.register(op, operand) for operand in operands.split()) & self._variable

    def register(self, op: MipsInstruction, operand: str) -> str:
        """Name the register that one word of a row stands for."""
        if operand in ("rs", "rt", "rd"):
            number: int = getattr(op, operand)
            return GPR_NAMES[number]
        if operand in ("fs", "ft", "fd"):
            return f"f{getattr(op, operand)}"
        return operand

    def access(self, op: MipsInstruction) -> Access | None:
        """Describe a load or a store. The register that one of coprocessor 2 moves is the operand "vt"."""
        if op.name not in self.ACCESS_SIZES:
            return None
        data = {"c1": "ft", "c2": "vt"}.get(op.name[-2:], "rt")
        return Access(
            size=self.ACCESS_SIZES[op.name],
            is_store=op.name[0] == "s",
            is_signed=op.name in ("lb", "lh", "lw"),
            is_float=data != "rt",
            address_registers=self.registers(op, "rs"),
            data_registers=(self.register(op, data),),
            displacement=op.immediate,
        )

    def is_wide(self, op: MipsInstruction, writes: frozenset[str]) -> bool:
        """Say whether an instruction may set more than the low 64 bits of a register."""
        return False

    def _is_move(self, op: MipsInstruction) -> bool:
        if op.name in self.ADDITIONS:
            return op.rs == 0 or op.rt == 0
        if op.name in ("addiu", "daddiu", "ori"):
            return op.immediate == 0
        return op.name in self.MOVES

    def disassemble(self, op: MipsInstruction, address: int) -> str:
        """Return an instruction's text."""
        import rabbitizer  # A run that passes shows no code, and need not load it.

        target = target_of(op, address)
        found = rabbitizer.Instruction(op.word, address, getattr(rabbitizer.InstrCategory, self.CATEGORY))
        text = " ".join(found.disassemble(None if target is None else hex(target)).split())
        if text.startswith(".word") or not op.name:
            return f"{op.name or '.word'} {op.word:#010x}"
        return text.replace("$", "")


def _comparison(name: str) -> Comparison:
    if name.startswith("c.") and not name.startswith("c.f."):
        return "float"
    return _COMPARISONS.get(name, "")


def _added_constant(op: MipsInstruction) -> int | None:
    if op.name in ("addi", "addiu", "daddi", "daddiu"):
        return op.immediate
    if op.name == "lui":
        return op.immediate << 16
    if op.name == "ori" and op.rs == 0:
        return op.word & 0xFFFF
    if op.name in ("add", "addu", "dadd", "daddu") and (op.rs != op.rt or op.rs == 0):
        return 0
    return None


def _with_operation(instruction: Instruction, op: MipsInstruction) -> Instruction:
    if op.name.removesuffix("1") in _MULTIPLICATIONS:
        return replace(instruction, operation="multiply")
    shift = op.name.removeprefix("d")[:3]
    if shift not in _SHIFTS or not op.word:
        return instruction
    if op.name.endswith("v"):
        return replace(instruction, operation=_SHIFTS[shift])
    if op.name == "sll" and op.sa == 0:
        return replace(instruction, extends=(4, True))
    return replace(instruction, operation=_SHIFTS[shift], immediate=op.sa + 32 if op.name.endswith("32") else op.sa)


def _with_flow(instruction: Instruction, op: MipsInstruction) -> Instruction:
    address = instruction.pointer
    instruction = replace(instruction, delay_slot=address + 4, following=address + 8, target=target_of(op, address))
    jump: Jump
    if op.name in JUMPS:
        if op.name == "jal" or (op.name == "jalr" and op.rd):
            return replace(instruction, jump="call")
        jump = "return" if op.name == "jr" and op.rs == RA else "jump"
        return replace(instruction, jump=jump, following=None)
    branch = BRANCHES[op.name]
    direction = fixed_direction(op)
    instruction = replace(instruction, slot_only_if_taken=branch.is_likely, conditional=direction is None)
    if direction == NOT_TAKEN:
        return replace(instruction, target=None, reads=frozenset())
    jump = "call" if branch.links else "jump"
    if direction == TAKEN:
        return replace(instruction, jump=jump, following=address + 8 if branch.links else None, reads=frozenset())
    return replace(instruction, jump=jump)
