"""Translates MIPS instructions into shadow code.

What any MIPS64 has becomes the same instruction on the host. Each of the others has a definition in Python, and the
frequent ones also have an emitter of shadow code (see `guest`), which is tested against that definition.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, ClassVar

from ...numbers import s32
from ...support.errors import Halt
from ..base import NOT_TAKEN, TAKEN
from ..shadow import area
from ..shadow.machine import ShadowMachine
from . import guest, integer
from .decode import InstructionSet, MipsInstruction
from .flow import BRANCHES, JUMPS, fixed_direction, has_delay_slot, target_of
from .host import MipsHost
from .state import CONDITION_BIT, FCR31, RA, Cpu

Operands = Callable[[], tuple[int, int]]
"""Gets the two values whose relation an instruction tests."""

_THREE_REGISTERS = {"addu", "subu", "daddu", "dsubu", "and", "or", "xor", "nor", "slt", "sltu"}
_IMMEDIATES = {"addiu", "daddiu", "slti", "sltiu", "andi", "ori", "xori"}
_SHIFTS = {"sll", "srl", "sra", "dsll", "dsrl", "dsra", "dsll32", "dsrl32", "dsra32"}
_VARIABLE_SHIFTS = {"sllv", "srlv", "srav", "dsllv", "dsrlv", "dsrav"}
_LOADS = {"lb", "lbu", "lh", "lhu", "lw", "lwu", "ld"}
_STORES = {"sb", "sh", "sw", "sd"}
_HOST_TESTS = {
    **{name: f"{name} a0, a1" for name in ("beq", "bne")},
    **{name: f"{name} a0" for name in ("blez", "bgtz", "bltz", "bgez")},
    "bc1f": "beq a0, zero",
    "bc1t": "bne a0, zero",
}
"""For each test that a branch can make, the host's branch on the operands in a0 and a1."""


class MipsTranslator(MipsHost):
    """Translates one block. A CPU's subclass names its instructions, and adds to the tables that give them effect."""

    INSTRUCTIONS: ClassVar[InstructionSet]
    DEFINITIONS: ClassVar[Mapping[str, Callable[[Any, MipsInstruction], None]]] = integer.DEFINITIONS
    """The Python definitions, each of which is given the `Cpu` that the translator was given."""
    EMITTERS: ClassVar[Mapping[str, Callable[[Any, MipsInstruction], None]]] = guest.EMITTERS
    """The emitters, each of which is given the translator."""
    NO_EFFECT: ClassVar[Collection[str]] = ("sync", "cache", "pref")
    NOT_MODELLED: ClassVar[Mapping[str, str]] = {
        "syscall": "makes a system call",
        "break": "raises a breakpoint exception",
    }
    """The instructions that stop the world, each with what it does."""

    def __init__(self, machine: ShadowMachine, origin: int, cpu: Cpu) -> None:
        super().__init__(machine, origin)
        self.cpu = cpu

    def running(self, op: MipsInstruction) -> AbstractContextManager[None]:
        """Return the context in which the code is written that reads an instruction's operands and sets its results.

        It is entered once for each instruction on each path, in the order in which they run. A jump's context ends
        before that of its delay slot begins, and then s0, a0 and a1 hold what the jump has read. A CPU whose loads
        arrive late overrides this to put the earlier value in place meanwhile.
        """
        return nullcontext()

    def compared(self, op: MipsInstruction) -> Operands | None:
        """Return a function that gets the two values whose relation an instruction tests, if it tests one."""
        words, double = self.cpu.words, self.cpu.double
        name = BRANCHES[op.name].test if op.name in BRANCHES else op.name
        if name in ("slt", "sltu", "beq", "bne"):
            return lambda: (double(op.rs), double(op.rt))
        if name in ("slti", "sltiu"):
            return lambda: (double(op.rs), op.immediate)
        if name in ("movz", "movn"):
            return lambda: (double(op.rt), 0)
        if name in ("bc1f", "bc1t"):
            return lambda: (words[FCR31 // 4] >> CONDITION_BIT & 1, 0)
        if name in BRANCHES:
            return lambda: (double(op.rs), 0)
        return None

    def fetch(self, pointer: int) -> int:
        return self.read_code(pointer, 4)

    def instruction(self, pointer: int) -> int | None:
        op = self.INSTRUCTIONS.decode(self.fetch(pointer))
        if not has_delay_slot(op):
            self._straight(op)
            return pointer + 4
        try:
            slot = self.INSTRUCTIONS.decode(self.fetch(pointer + 4))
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

    def _report_comparison(self, op: MipsInstruction) -> None:
        machine = self.machine
        operands = self.compared(op) if machine.setup.traceable else None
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

    def _delay_slot(self, slot: MipsInstruction) -> None:
        site = self.site
        self.begin_instruction(site + 4)
        self._straight(slot)
        self.site = site

    def _unconditional(self, op: MipsInstruction, slot: MipsInstruction) -> None:
        target = target_of(op, self.site)
        with self.running(op):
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

    def _branch(self, op: MipsInstruction, slot: MipsInstruction) -> None:
        branch = BRANCHES[op.name]
        direction = fixed_direction(op)
        with self.running(op):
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

    def _read_tested(self, op: MipsInstruction) -> None:
        if BRANCHES[op.name].test in ("bc1f", "bc1t"):
            self.emit(f"lw a0, {FCR31}(state); ext a0, a0, {CONDITION_BIT}, 1")
        else:
            self.read("a0", op.rs)
            self.read("a1", op.rt)

    def _go(self, direction: int, op: MipsInstruction, slot: MipsInstruction) -> None:
        """Write one of the two paths of a branch."""
        if direction == TAKEN or not BRANCHES[op.name].is_likely:
            self._delay_slot(slot)
        target = target_of(op, self.site) if direction == TAKEN else self.site + 8
        assert target is not None
        self.jump(target)

    # All other instructions.

    def _straight(self, op: MipsInstruction) -> None:
        with self.running(op):
            self._report_comparison(op)
            self.translate(op)

    def translate(self, op: MipsInstruction) -> None:
        """Write the code of one instruction that is no jump."""
        name = op.name
        if not name:
            self.refuse(f"met {op.word:#010x}, which is no {self.INSTRUCTIONS.cpu} instruction")
        elif name in self.NOT_MODELLED:
            self.refuse(f"{self.NOT_MODELLED[name]} ({name}), which is not modelled")
        elif name in self.EMITTERS and not self.machine.setup.python_tier:
            self.EMITTERS[name](self, op)
        elif name in self.DEFINITIONS:
            self.by_definition(op)
        elif name not in self.NO_EFFECT and op.word:
            self._plain(op)

    def by_definition(self, op: MipsInstruction) -> None:
        self.python(partial(self.DEFINITIONS[op.name], self.cpu, op))

    def _plain(self, op: MipsInstruction) -> None:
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

    def _on_registers(self, op: MipsInstruction) -> None:
        name = op.name
        self.read("a0", op.rs)
        self.read("a1", op.rt)
        if name in ("sra", "srav"):  # Unicorn's would shift the upper word in, and leave it in the result.
            self.emit("sll a1, a1, 0")
        if name in _THREE_REGISTERS:
            self.emit(f"{name} v0, a0, a1")
        elif name in _VARIABLE_SHIFTS:
            self.emit(f"{name} v0, a1, a0")
        else:
            assert name in _SHIFTS, name
            self.emit(f"{name} v0, a1, {op.sa}")
        self.write(op.rd, "v0")

    def _conditional_move(self, op: MipsInstruction) -> None:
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
