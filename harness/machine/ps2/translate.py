"""Translates the Emotion Engine's instructions into shadow code.

What any MIPS64 has becomes the same instruction on the host. Each of the others has a definition in Python, and the
frequent ones also have an emitter of shadow code (see `guest`), which is tested against that definition.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial

from ...numbers import s32
from ...numbers.softfloat import rank
from ...support.errors import Halt
from ..base import NOT_TAKEN, TAKEN
from ..shadow import area
from . import fpu, guest, integer, mmi, vu0
from .decode import EeInstruction, decode
from .flow import BRANCHES, JUMPS, fixed_direction, has_delay_slot, target_of
from .host import MipsHost
from .state import FCR31, FPR, RA, Cpu

DEFINITIONS = integer.DEFINITIONS | mmi.DEFINITIONS | fpu.DEFINITIONS | vu0.DEFINITIONS

_THREE_REGISTERS = {"addu", "subu", "daddu", "dsubu", "and", "or", "xor", "nor", "slt", "sltu"}
_IMMEDIATES = {"addiu", "daddiu", "slti", "sltiu", "andi", "ori", "xori"}
_SHIFTS = {"sll", "srl", "sra", "dsll", "dsrl", "dsra", "dsll32", "dsrl32", "dsra32"}
_VARIABLE_SHIFTS = {"sllv", "srlv", "srav", "dsllv", "dsrlv", "dsrav"}
_LOADS = {"lb", "lbu", "lh", "lhu", "lw", "lwu", "ld"}
_STORES = {"sb", "sh", "sw", "sd"}
NO_EFFECT = {"sync", "cache", "pref", "vnop", "vwaitq"}
_NOT_MODELLED = {
    "syscall": "makes a system call",
    "break": "raises a breakpoint exception",
    **dict.fromkeys(("mtc0", "bc0"), "uses the system coprocessor"),
    **dict.fromkeys(("vcallms", "vcallmsr", "bc2"), "uses a VU microprogram"),
}
_HOST_TESTS = {
    **{name: f"{name} a0, a1" for name in ("beq", "bne")},
    **{name: f"{name} a0" for name in ("blez", "bgtz", "bltz", "bgez")},
    "bc1f": "beq a0, zero",
    "bc1t": "bne a0, zero",
}
"""For each test that a branch can make, the host's branch on the operands in a0 and a1."""
_FPU_CONDITION_BIT = 23
_Q_CONTROL_REGISTER = 22


def _comparison(cpu: Cpu, op: EeInstruction) -> Callable[[], tuple[int, int]] | None:
    """Return a function that gets the two values whose relation an instruction tests, if it tests one."""
    words, doubles = cpu.words, cpu.signed_doubles
    rs, rt = 2 * op.rs, 2 * op.rt
    name = BRANCHES[op.name].test if op.name in BRANCHES else op.name
    if name in ("c.eq.s", "c.lt.s", "c.le.s"):
        return lambda: (rank(words[FPR // 4 + op.fs]), rank(words[FPR // 4 + op.ft]))
    if name in ("slt", "sltu", "beq", "bne"):
        return lambda: (doubles[rs], doubles[rt])
    if name in ("slti", "sltiu"):
        return lambda: (doubles[rs], op.immediate)
    if name in ("movz", "movn"):
        return lambda: (doubles[rt], 0)
    if name in ("bc1f", "bc1t"):
        return lambda: (words[FCR31 // 4] >> _FPU_CONDITION_BIT & 1, 0)
    if name in BRANCHES:
        return lambda: (doubles[rs], 0)
    return None


class EeTranslator(MipsHost):
    """Translates one block of R5900 code."""

    _q_is_due_in = 0
    """How many more instructions it takes for the result of VU0's division to reach its register Q."""

    @cached_property
    def _cpu(self) -> Cpu:
        return Cpu(self.machine)

    def fetch(self, pointer: int) -> int:
        return self.read_code(pointer, 4)

    def instruction(self, pointer: int) -> int | None:
        op = decode(self.fetch(pointer))
        if not has_delay_slot(op):
            self._straight(op)
            return pointer + 4
        try:
            slot = decode(self.fetch(pointer + 4))
        except Halt as halt:
            self.refuse(halt.cause, halt.kind, halt.target)
            return None
        if has_delay_slot(slot):
            self.refuse("has a branch in a delay slot, which is not modelled")
        elif op.name in JUMPS:
            self._unconditional(op, slot)
        else:
            self._branch(op, slot)
        return None

    def _report_comparison(self, op: EeInstruction) -> None:
        machine = self.machine
        operands = _comparison(self._cpu, op)
        if operands is None:
            return

        def report() -> None:
            if compare := machine.tracer.compare:
                compare(*operands())

        self.when_tracing(area.TRACE_COMPARES, report)

    # Jumps and branches. Shadow code has no delay slots: it tests first, and then runs a copy of the slot.

    def _link(self, number: int) -> None:
        self.emit(f"li v0, {s32(self.site + 8)}")
        self.write(number, "v0")

    def _delay_slot(self, slot: EeInstruction) -> None:
        site = self.site
        self.begin_instruction(site + 4)
        self._straight(slot)
        self.site = site

    def _unconditional(self, op: EeInstruction, slot: EeInstruction) -> None:
        target = target_of(op, self.site)
        if target is None:
            self.read("s0", op.rs)
        if op.name in ("jal", "jalr"):
            self._link(RA if op.name == "jal" else op.rd)
        self._delay_slot(slot)
        if target is not None:
            self.jump(target)
        elif op.name == "jr" and op.rs == RA:
            self.jump_as_return()
        else:
            self.jump_computed()

    def _branch(self, op: EeInstruction, slot: EeInstruction) -> None:
        branch = BRANCHES[op.name]
        direction = fixed_direction(op)
        if direction is None:
            self._report_comparison(op)
            self._read_tested(op)
        if branch.links:
            self._link(RA)
        if direction is None:
            with self.skipped_if(_HOST_TESTS[branch.test]):
                self.mark(NOT_TAKEN)
                self._go(NOT_TAKEN, op, slot)
            self.mark(TAKEN)
            direction = TAKEN
        self._go(direction, op, slot)

    def _read_tested(self, op: EeInstruction) -> None:
        if BRANCHES[op.name].test in ("bc1f", "bc1t"):
            self.emit(f"lw a0, {FCR31}(state); ext a0, a0, {_FPU_CONDITION_BIT}, 1")
        else:
            self.read("a0", op.rs)
            self.read("a1", op.rt)

    def _go(self, direction: int, op: EeInstruction, slot: EeInstruction) -> None:
        """Write one of the two paths of a branch."""
        if direction == TAKEN or not BRANCHES[op.name].is_likely:
            self._delay_slot(slot)
        target = target_of(op, self.site) if direction == TAKEN else self.site + 8
        assert target is not None
        self.jump(target)

    # All other instructions.

    def _straight(self, op: EeInstruction) -> None:
        name = op.name
        self._report_comparison(op)
        self._follow_q(op)
        if name in guest.EMITTERS and not self.machine.setup.python_tier:
            guest.EMITTERS[name](self, op)
        elif name in DEFINITIONS:
            self.python(partial(DEFINITIONS[name], self._cpu, op))
        elif name in _NOT_MODELLED:
            self.refuse(f"{_NOT_MODELLED[name]} ({name}), which is not modelled")
        elif not name:
            self.refuse(f"met {op.word:#010x}, which is no R5900 instruction")
        elif name not in NO_EFFECT and op.word:
            self._plain(op)

    def _follow_q(self, op: EeInstruction) -> None:
        """Refuse to read Q too early. It gets its result at once here, but the console would give the one before."""
        if op.name == "vwaitq":
            self._q_is_due_in = 0
        else:
            self._q_is_due_in = vu0.LATENCY.get(op.name, self._q_is_due_in - 1)
        computes_with_q = op.name in vu0.FORMS and vu0.FORMS[op.name].source == "q"
        copies_q = op.name == "cfc2" and op.fs == _Q_CONTROL_REGISTER
        if (computes_with_q or copies_q) and self._q_is_due_in > 0:
            self.refuse("reads Q while a division is under way, which is not modelled")

    def _plain(self, op: EeInstruction) -> None:
        """Translate what any MIPS64 has, as the same instruction on the host's registers."""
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
            self._conditional_move(op)
        else:
            self._on_registers(op)

    def _on_registers(self, op: EeInstruction) -> None:
        name = op.name
        self.read("a0", op.rs)
        self.read("a1", op.rt)
        if name in ("sra", "srav"):  # Unicorn's would shift the upper word in, and the Emotion Engine's does not.
            self.emit("sll a1, a1, 0")
        if name in _THREE_REGISTERS:
            self.emit(f"{name} v0, a0, a1")
        elif name in _VARIABLE_SHIFTS:
            self.emit(f"{name} v0, a1, a0")
        else:
            assert name in _SHIFTS, name
            self.emit(f"{name} v0, a1, {op.sa}")
        self.write(op.rd, "v0")

    def _conditional_move(self, op: EeInstruction) -> None:
        """Translate movz or movn. It counts as a branch, because compilers make one out of the other."""
        if_zero, unless_zero = "beq a1, zero", "bne a1, zero"
        moves, stays = (if_zero, unless_zero) if op.name == "movz" else (unless_zero, if_zero)
        self.read("a1", op.rt)
        with self.skipped_if(moves):
            self.mark(NOT_TAKEN)
        with self.skipped_if(stays):
            self.mark(TAKEN)
            self.read("v0", op.rs)
            self.write(op.rd, "v0")
