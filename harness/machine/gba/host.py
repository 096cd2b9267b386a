"""The host's side of the GBA's shadow code: registers, jumps and memory, as ARMv7 instructions.

The guest's flags are the host's own, so nothing here may change them. The guest's registers are held in the host's
VFP registers, which Unicorn reaches far sooner than memory, and are in the state page while Python runs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NoReturn

from unicorn import arm_const

from ..base import out_of_budget
from ..shadow import area
from ..shadow.exits import UNLISTED_RETURN, UNTRANSLATED, Stubs
from ..shadow.translator import Translator
from . import encoding as arm
from .core import FLAGS, GbaCore
from .encoding import REGISTER_OFFSET, data, immediate, shifted, single

# The host's registers. These six are for the translation of one instruction. VALUE also holds a jump's target.
VALUE, ADDRESS, SECOND, THIRD, CURSOR, BASE = range(6)
# Each of these points at the part of the host area that it is named for.
DIRECTORY, TABLES, CODE, STATE = 6, 7, 8, 11
# Any method here may spoil these two, and a callback spoils no others.
SPARE, TEMP = 9, 10

HOST = area.START
NOP = data(arm.MOV, 0, 0, 0)

# The host instructions that `encoding` has no builder for, with all their operands 0.
_MOVW, _MOVT = 0xE3000000, 0xE3400000
_VMOV = 0xEE000A10
_VSTMIA = 0xEC800B00
_UXTH = 0xE6FF0070
_CLZ = 0xE16F0F10
_WFI = 0xE320F003
_SET_FLAGS = 0xE128F000

_HELD = {4 * number: number for number in range(16)} | {area.BUDGET: 16, area.LOWEST_STACK: 17}
"""For offsets in the state page, the single-precision register that holds the word."""


def _stop_for_budget() -> NoReturn:
    raise out_of_budget()


class ArmHost(Translator[GbaCore]):
    """Writes the pieces that the translation of every ARM7TDMI instruction is made of."""

    def emit(self, *words: int) -> None:
        """Append host instructions."""
        self.code += words

    # Registers.

    def constant(self, register: int, value: int) -> None:
        """Put a 32-bit constant in a host register. It always takes two instructions."""
        for opcode, half in ((_MOVW, value & 0xFFFF), (_MOVT, value >> 16 & 0xFFFF)):
            self.emit(opcode | half >> 12 << 16 | register << 12 | half & 0xFFF)

    def _move(self, load: bool, register: int, offset: int) -> None:
        if offset in _HELD:
            pair, half = divmod(_HELD[offset], 2)
            self.emit(_VMOV | load << 20 | pair << 16 | register << 12 | half << 7)
        else:
            self.emit(single(load, register, STATE, offset))

    def from_state(self, register: int, offset: int) -> None:
        """Put a word of the state page in a host register."""
        self._move(True, register, offset)

    def to_state(self, register: int, offset: int) -> None:
        """Put a host register in a word of the state page."""
        self._move(False, register, offset)

    def _move_held(self, load: bool) -> None:
        """Move all the held words between the VFP and the state page: d0 to d7, and then d8."""
        self.emit(data(arm.ADD, SPARE, STATE, immediate(area.BUDGET)))
        for base, first, count in ((STATE, 0, 8), (SPARE, 8, 1)):
            self.emit(_VSTMIA | load << 20 | base << 16 | first << 12 | 2 * count)

    def write_register(self, number: int, register: int) -> None:
        """Set a guest register, other than the pc, from a host register."""
        self.to_state(register, 4 * number)
        if number == arm.SP:  # lowest += min(sp - lowest, 0)
            self.from_state(SPARE, area.LOWEST_STACK)
            self.emit(
                data(arm.SUB, TEMP, register, SPARE),
                data(arm.AND, TEMP, TEMP, shifted(TEMP, arm.ASR, 31)),
                data(arm.ADD, SPARE, SPARE, TEMP),
            )
            self.to_state(SPARE, area.LOWEST_STACK)

    # Branches within a block.

    def mark(self, direction: int, condition: int = arm.ALWAYS) -> None:
        """Mark an edge of the present instruction as taken, if the condition holds."""
        self.constant(SPARE, self.machine.edge_flag(self.site, direction))
        self.emit(data(arm.MOV, TEMP, 0, immediate(1)))
        self.emit(arm.only_if(condition, single(False, TEMP, STATE, REGISTER_OFFSET | SPARE, byte=True)))

    @contextmanager
    def skipped_if(self, condition: int) -> Iterator[None]:
        """Skip the code that is written inside the context if the condition holds."""
        index, source = len(self.code), self.here
        self.emit(arm.UNDEFINED)
        yield
        self.code[index] = arm.only_if(condition, arm.branch(source, self.here))

    def skipped_unless(self, switch: int) -> AbstractContextManager[None]:
        self.from_state(SPARE, switch)
        return self._skipped_unless_spare()

    def _skipped_unless_spare(self) -> AbstractContextManager[None]:
        # This uses no flags. Adding 0 to the pc lands on the branch that follows, and adding 4 lands past it.
        self.emit(data(arm.ADD, arm.PC, arm.PC, shifted(SPARE, arm.LSL, 2)), arm.UNDEFINED)
        return self.skipped_if(arm.ALWAYS)

    def break_run(self) -> None:
        self.emit(arm.branch(self.here, self.here + 4))

    # Jumps.

    def jump(self, pointer: int) -> None:
        self.machine.translations.note_direct_jump(self.here, pointer)
        self.emit(NOP)
        self.constant(VALUE, pointer)
        self._go_to("look_up")

    def _go_to(self, stub: str) -> None:
        self.emit(arm.branch(self.here, self.machine.stubs[stub]))

    def _find_table_entry(self) -> None:
        """Put in SPARE the offset from TABLES of the entry for the code pointer in VALUE."""
        self.emit(
            data(arm.MOV, TEMP, 0, shifted(VALUE, arm.LSR, 16)),
            single(True, SPARE, DIRECTORY, REGISTER_OFFSET | shifted(TEMP, arm.LSL, 2)),
            _UXTH | TEMP << 12 | VALUE,
            data(arm.ADD, SPARE, SPARE, shifted(TEMP, arm.LSL, 2)),
        )

    def _jump_to_value(self) -> None:
        self._find_table_entry()
        self.emit(single(True, SPARE, TABLES, REGISTER_OFFSET | SPARE), data(arm.ADD, arm.PC, SPARE, CODE))

    def jump_as_return(self) -> None:
        """Jump to VALUE, and mark an edge only if that turns out to be no return address."""
        self.constant(SECOND, self.site)
        self._find_table_entry()
        self.emit(
            data(arm.ADD, SPARE, SPARE, immediate(area.RETURNS)),
            single(True, SPARE, TABLES, REGISTER_OFFSET | SPARE),
            data(arm.ADD, SPARE, SPARE, immediate(area.RETURN_STUB)),
            data(arm.ADD, arm.PC, SPARE, CODE),
        )

    def jump_computed(self) -> None:
        """Jump to VALUE, and mark the edge. Python has to find an edge that SEEN_JUMPS lacks."""
        self.constant(SECOND, self.site)
        self.constant(THIRD, HOST + area.SEEN_JUMPS)
        self.emit(  # Point THIRD at the entry.
            data(arm.EOR, TEMP, SECOND, VALUE),
            data(arm.MOV, TEMP, 0, shifted(TEMP, arm.LSL, 31 - area.SEEN_BITS)),
            data(arm.MOV, TEMP, 0, shifted(TEMP, arm.LSR, 32 - area.SEEN_BITS)),
            data(arm.ADD, THIRD, THIRD, shifted(TEMP, arm.LSL, 4)),
        )
        self.emit(  # Make SPARE 1 if the entry has this site and this target, and otherwise 0.
            single(True, TEMP, THIRD, 0),
            single(True, SPARE, THIRD, 4),
            data(arm.EOR, TEMP, TEMP, SECOND),
            data(arm.EOR, SPARE, SPARE, VALUE),
            data(arm.ORR, SPARE, SPARE, TEMP),
            _CLZ | SPARE << 12 | SPARE,
            data(arm.MOV, SPARE, 0, shifted(SPARE, arm.LSR, 5)),
        )
        with self._skipped_unless_spare():
            self.emit(single(True, TEMP, THIRD, 8), single(False, SPARE, STATE, REGISTER_OFFSET | TEMP, byte=True))
            self._jump_to_value()
        self.leave(self.machine.note_jump)

    def return_to_caller(self) -> None:
        self.from_state(VALUE, self.machine.LAYOUT[self.machine.setup.convention.link_register][0])
        self._jump_to_value()

    # Exits and counts.

    def count_hook(self) -> None:
        self.from_state(SPARE, area.HOOKS_MET)
        self.emit(data(arm.ADD, SPARE, SPARE, immediate(1)))
        self.to_state(SPARE, area.HOOKS_MET)

    def call_back(self, number: int) -> None:
        self.constant(TEMP, number)
        self._go_to("call_back")

    def leave_for(self, reason: int) -> None:
        self.constant(TEMP, reason)
        self._go_to("leave")

    def spend(self) -> Callable[[int], None]:
        self.from_state(SPARE, area.BUDGET)
        index = len(self.code)
        self.emit(data(arm.SUB, SPARE, SPARE, immediate(0)))
        self.to_state(SPARE, area.BUDGET)
        # With no flags to test, this loads through a pointer that is null once the budget is negative.
        self.emit(data(arm.BIC, SPARE, STATE, shifted(SPARE, arm.ASR, 31)))
        self.on_fault(_stop_for_budget, self.here)
        self.emit(single(True, SPARE, SPARE))

        def set_cost(cost: int) -> None:
            self.code[index] |= cost

        return set_cost

    # Memory.

    def access(self, size: int, load: bool) -> None:
        """Load VALUE from ADDRESS, or store it there. The address loses its low bits, as it does on the bus."""
        machine, site = self.machine, self.site
        engine = machine.engine

        def by_bus() -> None:
            address = engine.get(arm_const.UC_ARM_REG_R0 + ADDRESS) & -size
            if load:
                engine.set(arm_const.UC_ARM_REG_R0 + VALUE, machine.load(address, size))
            else:
                self.bus_store(address, size, engine.get(arm_const.UC_ARM_REG_R0 + VALUE), site)

        self.emit(data(arm.BIC, TEMP, ADDRESS, immediate(size - 1)))
        self.emit(data(arm.BIC, TEMP, TEMP, shifted(TEMP, arm.ASR, 31)))  # The host area's addresses become null.
        self.on_fault(by_bus, self.here)
        if size == 2:
            self.emit(arm.halfword(load, VALUE, TEMP))
        else:
            self.emit(single(load, VALUE, TEMP, byte=size == 1))

    # The prelude.

    def prelude(self) -> tuple[list[int], Stubs]:
        stop = self._write_leaving()
        fault, hooked = self._write_calling_back(stop)
        start, go_on = self._write_starting()
        return self.code, Stubs(start, go_on, fault, hooked)

    def _write_leaving(self) -> int:
        """Write the two stubs for lookups that fail, and the way out of Unicorn. Return where the CPU stops."""
        with self.skipped_if(arm.ALWAYS):
            self.emit(NOP)
            assert self.here == self.origin + area.RETURN_STUB
            self.to_state(SECOND, area.RETURN_SITE)
            self.constant(TEMP, UNLISTED_RETURN)
            self.emit(arm.branch(self.here, self.here + 12))  # past the next constant
        self.constant(TEMP, UNTRANSLATED)
        self.machine.stubs["leave"] = self.here
        self.to_state(TEMP, area.REASON)
        self.to_state(VALUE, area.TARGET)
        self._move_held(load=False)
        stop = self.here
        self.emit(_WFI)
        return stop

    def _write_calling_back(self, stop: int) -> tuple[int, int]:
        self.machine.stubs["call_back"] = self.here
        self.to_state(TEMP, area.EXIT)
        fault = self.here
        self._move_held(load=False)
        self.constant(TEMP, stop)
        self.to_state(TEMP, area.RESUME)
        hooked = self.here
        self._move_held(load=True)
        self.from_state(arm.PC, area.RESUME)
        return fault, hooked

    def _write_starting(self) -> tuple[int, int]:
        start = self.here
        for register, offset in {STATE: 0, DIRECTORY: area.DIRECTORY, TABLES: area.TABLES, CODE: area.CODE}.items():
            self.constant(register, HOST + offset)
        self.from_state(VALUE, FLAGS)
        self.emit(_SET_FLAGS | VALUE)
        self.emit(single(True, VALUE, STATE, 4 * arm.SP), single(False, VALUE, STATE, area.LOWEST_STACK))
        go_on = self.here
        self._move_held(load=True)
        self.from_state(VALUE, area.TARGET)
        self.machine.stubs["look_up"] = self.here
        self._jump_to_value()
        return start, go_on
