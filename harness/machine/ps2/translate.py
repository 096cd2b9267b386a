"""Emotion Engine instructions as shadow code: branches, plain MIPS, and the choice of tier for the rest."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...numbers import s32, u32
from ...numbers.softfloat import rank
from ...support.errors import Halt
from .. import area
from ..base import NOT_TAKEN, TAKEN
from . import fpu, guest, integer, mmi, vu0
from .decode import Instruction, decode
from .host import MipsHost
from .state import FCR31, FPR, RA, Cpu

DEFINITIONS = integer.DEFINITIONS | mmi.DEFINITIONS | fpu.DEFINITIONS | vu0.DEFINITIONS

_THREE_REGISTERS = {"addu", "subu", "daddu", "dsubu", "and", "or", "xor", "nor", "slt", "sltu"}
_IMMEDIATES = {"addiu", "daddiu", "slti", "sltiu", "andi", "ori", "xori"}
_SHIFTS = {"sll", "srl", "sra", "dsll", "dsrl", "dsra", "dsll32", "dsrl32", "dsra32"}
_VARIABLE_SHIFTS = {"sllv", "srlv", "srav", "dsllv", "dsrlv", "dsrav"}
_LOADS = {"lb", "lbu", "lh", "lhu", "lw", "lwu", "ld"}
_STORES = {"sb", "sh", "sw", "sd"}
_NO_EFFECT = {"sync", "cache", "pref", "vnop", "vwaitq"}
_NOT_MODELLED = {
    "syscall": "makes a system call",
    "break": "raises a breakpoint exception",
    **dict.fromkeys(("mtc0", "bc0"), "uses the system coprocessor"),
    **dict.fromkeys(("vcallms", "vcallmsr", "bc2"), "uses a VU microprogram"),
}

JUMPS = {"j", "jal", "jr", "jalr"}
BRANCHES = {  # each one's host branch on a0 and a1, whether it links, and whether it is a likely branch
    name + link + likely: (test, bool(link), bool(likely))
    for name, test in {
        **{name: f"{name} a0, a1" for name in ("beq", "bne")},
        **{name: f"{name} a0" for name in ("blez", "bgtz", "bltz", "bgez")},
        **{"bc1f": "beq a0, zero", "bc1t": "bne a0, zero"},
    }.items()
    for link in (("", "al") if name in ("bltz", "bgez") else ("",))
    for likely in ("", "l")
}


def target_of(op: Instruction, address: int) -> int | None:
    if op.name in BRANCHES:
        return u32(address + 4 + 4 * op.immediate)
    return address + 4 & 0xF000_0000 | op.word << 2 & 0x0FFF_FFFC if op.name in ("j", "jal") else None


def fixed_direction(op: Instruction) -> int | None:
    """The way that a branch always goes, if its operands alone decide it."""
    if op.name[:3] in ("beq", "bne"):
        return (TAKEN if op.name[:3] == "beq" else NOT_TAKEN) if op.rs == op.rt else None
    if op.rs or op.name[:3] == "bc1":
        return None
    return TAKEN if op.name[:4] in ("blez", "bgez") else NOT_TAKEN


def comparison(cpu: Cpu, op: Instruction) -> Callable[[], tuple[int, int]] | None:
    """How to get the two values whose relation an instruction tests, if it tests one."""
    name, words, doubles = op.name, cpu.words, cpu.signed_doubles
    s, t, immediate = 2 * op.rs, 2 * op.rt, op.immediate
    if name in ("c.eq.s", "c.lt.s", "c.le.s"):
        return lambda: (rank(words[FPR // 4 + op.fs]), rank(words[FPR // 4 + op.ft]))
    if name in ("slt", "sltu", "beq", "bne", "beql", "bnel"):
        return lambda: (doubles[s], doubles[t])
    if name in ("slti", "sltiu"):
        return lambda: (doubles[s], immediate)
    if name in ("movz", "movn"):
        return lambda: (doubles[t], 0)
    if name[:3] == "bc1":
        return lambda: (words[FCR31 // 4] >> 23 & 1, 0)
    return (lambda: (doubles[s], 0)) if name in BRANCHES else None


class EeTranslator(MipsHost):
    ALIGNMENT = 4
    q_is_due = 0
    """Instructions until a division's result reaches Q."""

    def fetch(self, address: int) -> int:
        return self.read_code(address, 4)

    def instruction(self, address: int) -> int | None:
        op = decode(self.fetch(address))
        if op.name not in BRANCHES and op.name not in JUMPS:
            self.straight(op)
            return address + 4
        try:
            slot = decode(self.fetch(address + 4))
        except Halt as halt:
            self.refuse(halt.cause)
            return None
        if slot.name in BRANCHES or slot.name in JUMPS:
            self.refuse("has a branch in a delay slot, which is not modelled")
        elif op.name in JUMPS:
            self.unconditional(op, slot)
        else:
            self.branch(op, slot)
        return None

    def report_comparison(self, op: Instruction) -> None:
        machine, operands = self.machine, comparison(self.machine.cpu, op)
        if operands is None:
            return

        def report() -> None:
            if compare := machine.tracer.compare:
                a, b = operands()
                compare(a, b)

        self.when_tracing(area.TRACE_COMPARES, report)

    def link(self, number: int) -> None:
        self.emit(f"li v0, {s32(self.site + 8)}")
        self.write(number, "v0")

    def delay_slot(self, slot: Instruction) -> None:
        site = self.site
        self.begin_instruction(site + 4)
        self.straight(slot)
        self.site = site

    def unconditional(self, op: Instruction, slot: Instruction) -> None:
        target = target_of(op, self.site)
        if target is None:
            self.read("s0", op.rs)
        if op.name in ("jal", "jalr"):
            self.link(RA if op.name == "jal" else op.rd)
        self.delay_slot(slot)
        if target is not None:
            self.jump(target)
        elif op.rs == RA:
            self.jump_to_s0()
        else:
            self.jump_computed()

    def branch(self, op: Instruction, slot: Instruction) -> None:
        """Test first, then run a copy of the delay slot on each path that has it."""
        test, links, likely = BRANCHES[op.name]
        fixed = fixed_direction(op)

        def path(direction: int) -> None:
            if fixed is None:
                self.mark(direction)
            if direction == TAKEN or not likely:
                self.delay_slot(slot)
            self.jump(target_of(op, self.site) or 0 if direction == TAKEN else self.site + 8)

        if fixed is None:
            self.report_comparison(op)
            if op.name[:3] == "bc1":
                self.emit(f"lw a0, {FCR31}(state); ext a0, a0, 23, 1")
            else:
                self.read("a0", op.rs)
                self.read("a1", op.rt)
        if links:
            self.link(RA)
        if fixed is None:
            with self.skipped_if(test):
                path(NOT_TAKEN)
        path(TAKEN if fixed is None else fixed)

    def straight(self, op: Instruction) -> None:
        """An instruction that is no branch."""
        name = op.name
        self.report_comparison(op)
        self._follow_q(op)
        if name in guest.EMITTERS and not self.machine.setup.python_tier:
            guest.EMITTERS[name](self, op)
        elif name in DEFINITIONS:
            self.python(partial(DEFINITIONS[name], self.machine.cpu, op))
        elif name in _NOT_MODELLED:
            self.refuse(f"{_NOT_MODELLED[name]} ({name}), which is not modelled")
        elif not name:
            self.refuse(f"met {op.word:#010x}, which is no R5900 instruction")
        elif name not in _NO_EFFECT and op.word:
            self.plain(op)

    def _follow_q(self, op: Instruction) -> None:
        """Q gets its result at once here. On the console, code that does not wait reads the one before."""
        reads_q = (op.name in vu0.FORMS and op.name[-1] == "q") or (op.name == "cfc2" and op.fs == 22)
        self.q_is_due = 0 if op.name == "vwaitq" else vu0.LATENCY.get(op.name, self.q_is_due - 1)
        if reads_q and self.q_is_due > 0:
            self.refuse("reads Q while a division is under way, which is not modelled")

    def plain(self, op: Instruction) -> None:
        """What any MIPS64 does: the same instruction, on the host's registers."""
        name = op.name
        if name in _LOADS:
            self.address(op)
            self.access(name)
            self.write(op.rt, "v0")
        elif name in _STORES:
            self.address(op)
            self.read("v0", op.rt)
            self.access(name)
        elif name == "lui":
            self.emit(f"lui v0, {op.immediate}")
            self.write(op.rt, "v0")
        elif name in _IMMEDIATES:
            self.read("a0", op.rs)
            self.emit(f"{name} v0, a0, {op.immediate}")
            self.write(op.rt, "v0")
        elif name in ("movz", "movn"):
            self.conditional_move(op)
        else:
            self.read("a0", op.rs)
            self.read("a1", op.rt)
            if name in ("sra", "srav"):  # Unicorn's would shift the upper word in; the EE's does not
                self.emit("sll a1, a1, 0")
            operands = "a0, a1" if name in _THREE_REGISTERS else "a1, a0" if name in _VARIABLE_SHIFTS else None
            assert operands or name in _SHIFTS, name
            self.emit(f"{name} v0, {operands or f'a1, {op.sa}'}")
            self.write(op.rd, "v0")

    def conditional_move(self, op: Instruction) -> None:
        """Counted as a branch, since compilers make one out of the other."""
        moves, stays = ("beq a1, zero", "bne a1, zero")[:: 1 if op.name == "movz" else -1]
        self.read("a1", op.rt)
        with self.skipped_if(moves):
            self.mark(NOT_TAKEN)
        with self.skipped_if(stays):
            self.mark(TAKEN)
            self.read("v0", op.rs)
            self.write(op.rd, "v0")
