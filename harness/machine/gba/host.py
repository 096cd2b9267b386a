"""The host's side of shadow code for the ARM7TDMI: registers, jumps and memory, as ARMv7 instructions.

The guest's flags are the host's own, so nothing here may change them. The guest's registers are held in the
host's VFP registers, which Unicorn reaches far sooner than memory, and are in the state page while Python runs.
A callback spoils only SPARE and TEMP.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from unicorn import arm_const

from .. import area
from ..base import OUT_OF_BUDGET
from ..exits import UNTRANSLATED, Stubs
from ..translator import Translator, halt
from . import encoding as arm
from .encoding import data, immediate, shifted, single

if TYPE_CHECKING:
    from .machine import Gba  # noqa: F401 (named in the base class below)

VALUE, ADDRESS, SECOND, THIRD, CURSOR, BASE = range(6)
DIRECTORY, TABLES, CODE, SPARE, TEMP, STATE = range(6, 12)
HOST = area.START
NOP = data(arm.MOV, 0, 0, 0)
FLAGS = 0x40
"""Where the flags are in the state page when a call starts."""

_REGISTER_OFFSET = arm.IMMEDIATE
_HELD = {4 * n: n for n in range(16)} | {area.BUDGET: 16, area.LOWEST_STACK: 17}
"""For offsets in the state page, the single-precision register that holds the word."""


class ArmHost(Translator["Gba"]):
    def emit(self, *words: int) -> None:
        self.code += words

    def constant(self, register: int, value: int) -> None:
        for opcode, half in ((0xE3000000, value & 0xFFFF), (0xE3400000, value >> 16 & 0xFFFF)):  # movw, movt
            self.emit(opcode | half >> 12 << 16 | register << 12 | half & 0xFFF)

    def _move(self, load: bool, register: int, offset: int) -> None:
        if offset in _HELD:  # vmov
            self.emit(0xEE000A10 | load << 20 | _HELD[offset] >> 1 << 16 | register << 12 | (_HELD[offset] & 1) << 7)
        else:
            self.emit(single(load, register, STATE, offset))

    def from_state(self, register: int, offset: int) -> None:
        self._move(True, register, offset)

    def to_state(self, register: int, offset: int) -> None:
        self._move(False, register, offset)

    def _move_held(self, load: bool) -> None:
        """Between the VFP and the state page, two words at a time."""
        self.emit(data(arm.ADD, SPARE, STATE, immediate(area.BUDGET)))
        for base, first, count in ((STATE, 0, 8), (SPARE, 8, 1)):  # vldmia or vstmia, of d0 to d7 and of d8
            self.emit(0xEC800B00 | load << 20 | base << 16 | first << 12 | 2 * count)

    def write_register(self, number: int, register: int) -> None:
        self.to_state(register, 4 * number)
        if number == arm.SP:  # lowest += min(sp - lowest, 0)
            self.from_state(SPARE, area.LOWEST_STACK)
            self.emit(
                data(arm.SUB, TEMP, register, SPARE),
                data(arm.AND, TEMP, TEMP, shifted(TEMP, arm.ASR, 31)),
                data(arm.ADD, SPARE, SPARE, TEMP),
            )
            self.to_state(SPARE, area.LOWEST_STACK)

    def mark(self, direction: int, condition: int = arm.ALWAYS) -> None:
        self.constant(SPARE, self.machine.edge(self.site, direction))
        self.emit(data(arm.MOV, TEMP, 0, immediate(1)))
        self.emit(arm.only_if(condition, single(False, TEMP, STATE, _REGISTER_OFFSET | SPARE, byte=True)))

    @contextmanager
    def skipped_if(self, condition: int) -> Iterator[None]:
        index, source = len(self.code), self.here
        self.emit(arm.UNDEFINED)
        yield
        self.code[index] = arm.only_if(condition, arm.branch(source, self.here))

    def skipped_unless(self, switch: int) -> AbstractContextManager[None]:
        self.from_state(SPARE, switch)
        return self._skipped_unless_spare()

    def _skipped_unless_spare(self) -> AbstractContextManager[None]:
        self.emit(data(arm.ADD, arm.PC, arm.PC, shifted(SPARE, arm.LSL, 2)), arm.UNDEFINED)  # 1 passes the branch
        return self.skipped_if(arm.ALWAYS)

    def jump(self, address: int) -> None:
        self.machine.translations.jumps_to(self.here, address)
        self.emit(NOP)
        self.constant(VALUE, address)
        self._go_to("look_up")

    def _go_to(self, stub: str) -> None:
        self.emit(arm.branch(self.here, self.machine.stubs[stub]))

    def jump_to_value(self) -> None:
        """Look the guest address up in the directory and its table, and go there."""
        self.emit(
            data(arm.MOV, TEMP, 0, shifted(VALUE, arm.LSR, 16)),
            single(True, SPARE, DIRECTORY, _REGISTER_OFFSET | shifted(TEMP, arm.LSL, 2)),
            0xE6FF0070 | TEMP << 12 | VALUE,  # uxth
            data(arm.ADD, SPARE, SPARE, shifted(TEMP, arm.LSL, 2)),
            single(True, SPARE, TABLES, _REGISTER_OFFSET | SPARE),
            data(arm.ADD, arm.PC, SPARE, CODE),
        )

    def jump_computed(self) -> None:
        """`jump_to_value`, with a mark on the edge. Python has to find one that SEEN_JUMPS lacks."""
        self.constant(SECOND, self.site)
        self.constant(THIRD, HOST + area.SEEN_JUMPS)
        self.emit(
            data(arm.EOR, TEMP, SECOND, VALUE),
            data(arm.MOV, TEMP, 0, shifted(TEMP, arm.LSL, 31 - area.SEEN_BITS)),
            data(arm.MOV, TEMP, 0, shifted(TEMP, arm.LSR, 32 - area.SEEN_BITS)),
            data(arm.ADD, THIRD, THIRD, shifted(TEMP, arm.LSL, 4)),
            single(True, TEMP, THIRD, 0),
            single(True, SPARE, THIRD, 4),
            data(arm.EOR, TEMP, TEMP, SECOND),
            data(arm.EOR, SPARE, SPARE, VALUE),
            data(arm.ORR, SPARE, SPARE, TEMP),
            0xE16F0F10 | SPARE << 12 | SPARE,  # clz
            data(arm.MOV, SPARE, 0, shifted(SPARE, arm.LSR, 5)),
        )
        with self._skipped_unless_spare():
            self.emit(single(True, TEMP, THIRD, 8), single(False, SPARE, STATE, _REGISTER_OFFSET | TEMP, byte=True))
            self.jump_to_value()
        self.leave(self.machine.note_jump)

    def return_to_caller(self) -> None:
        self.from_state(VALUE, self.machine.LAYOUT[self.machine.setup.convention.link][0])
        self.jump_to_value()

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

    def break_run(self) -> None:
        self.emit(0xEAFFFFFF)  # to the next instruction

    def spend(self) -> Callable[[int], None]:
        self.from_state(SPARE, area.BUDGET)
        index = len(self.code)
        self.emit(data(arm.SUB, SPARE, SPARE, immediate(0)))
        self.to_state(SPARE, area.BUDGET)
        self.emit(data(arm.BIC, SPARE, STATE, shifted(SPARE, arm.ASR, 31)))  # null, once it is negative
        self.on_fault(partial(halt, OUT_OF_BUDGET), self.here)
        self.emit(single(True, SPARE, SPARE))

        def set_cost(cost: int) -> None:
            self.code[index] |= cost

        return set_cost

    def access(self, size: int, load: bool) -> None:
        """Move VALUE from or to ADDRESS, less its low bits, as the bus does."""
        machine, engine, site = self.machine, self.machine.engine, self.site

        def by_bus() -> None:
            address = engine.get(arm_const.UC_ARM_REG_R0 + ADDRESS) & -size
            if load:
                engine.set(arm_const.UC_ARM_REG_R0 + VALUE, machine.load(address, size))
            else:
                self.bus_store(address, size, engine.get(arm_const.UC_ARM_REG_R0 + VALUE), site)

        self.emit(data(arm.BIC, TEMP, ADDRESS, immediate(size - 1)))
        self.emit(data(arm.BIC, TEMP, TEMP, shifted(TEMP, arm.ASR, 31)))  # the host area's addresses become null
        self.on_fault(by_bus, self.here)
        halfword = 0xE1C000B0 | load << 20 | TEMP << 16 | VALUE << 12
        self.emit(halfword if size == 2 else single(load, VALUE, TEMP, byte=size == 1))

    def prelude(self) -> tuple[list[int], Stubs]:
        stubs = self.machine.stubs
        self.constant(TEMP, UNTRANSLATED)
        stubs["leave"] = self.here
        self.to_state(TEMP, area.REASON)
        self.to_state(VALUE, area.TARGET)
        self._move_held(load=False)
        stop = self.here
        self.emit(0xE320F003)  # wfi

        stubs["call_back"] = self.here
        self.to_state(TEMP, area.EXIT)
        fault = self.here
        self._move_held(load=False)
        self.constant(TEMP, stop)
        self.to_state(TEMP, area.RESUME)
        hooked = self.here
        self._move_held(load=True)
        self.from_state(arm.PC, area.RESUME)

        start = self.here
        for register, offset in {STATE: 0, DIRECTORY: area.DIRECTORY, TABLES: area.TABLES, CODE: area.CODE}.items():
            self.constant(register, HOST + offset)
        self.from_state(VALUE, FLAGS)
        self.emit(0xE128F000 | VALUE)  # msr cpsr_f
        self.emit(single(True, VALUE, STATE, 4 * arm.SP), single(False, VALUE, STATE, area.LOWEST_STACK))
        go_on = self.here
        self._move_held(load=True)
        self.from_state(VALUE, area.TARGET)
        stubs["look_up"] = self.here
        self.jump_to_value()
        return self.code, Stubs(start, go_on, fault, hooked)
