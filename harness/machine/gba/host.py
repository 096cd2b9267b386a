"""The host's side of shadow code for the ARM7TDMI: registers, jumps and memory, as ARMv7 instructions.

The guest's flags are the host's own, so nothing here may change them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from unicorn import arm_const

from .. import shadow
from ..translator import Translator
from . import encoding as arm
from .encoding import data, immediate, shifted, single

if TYPE_CHECKING:
    from .machine import Gba  # noqa: F401 (named in the base class below)

VALUE, ADDRESS, SECOND, THIRD, CURSOR, BASE = range(6)
DIRECTORY, TABLES, CODE, SPARE, TEMP, STATE = range(6, 12)
HOST = shadow.HOST_START
NOP = data(arm.MOV, 0, 0, 0)
FLAGS = 0x40
"""Where the flags are in the state page when a call starts."""

_REGISTER_OFFSET = arm.IMMEDIATE


class ArmHost(Translator["Gba"]):
    def emit(self, *words: int) -> None:
        self.code += words

    def constant(self, register: int, value: int) -> None:
        for opcode, half in ((0xE3000000, value & 0xFFFF), (0xE3400000, value >> 16 & 0xFFFF)):  # movw, movt
            self.emit(opcode | half >> 12 << 16 | register << 12 | half & 0xFFF)

    def from_state(self, register: int, offset: int) -> None:
        self.emit(single(True, register, STATE, offset))

    def to_state(self, register: int, offset: int) -> None:
        self.emit(single(False, register, STATE, offset))

    def write_register(self, number: int, register: int) -> None:
        self.to_state(register, 4 * number)
        if number == arm.SP:  # lowest += min(sp - lowest, 0)
            self.from_state(SPARE, shadow.LOWEST_STACK)
            self.emit(
                data(arm.SUB, TEMP, register, SPARE),
                data(arm.AND, TEMP, TEMP, shifted(TEMP, arm.ASR, 31)),
                data(arm.ADD, SPARE, SPARE, TEMP),
            )
            self.to_state(SPARE, shadow.LOWEST_STACK)

    def mark(self, direction: int) -> None:
        self.constant(SPARE, self.machine.edge(self.site, direction))
        self.emit(data(arm.MOV, TEMP, 0, immediate(1)))
        self.emit(single(False, TEMP, STATE, _REGISTER_OFFSET | SPARE, byte=True))

    @contextmanager
    def skipped_if(self, condition: int) -> Iterator[None]:
        index = len(self.code)
        self.emit(0)
        yield
        self.code[index] = condition << 28 | 0x0A000000 | (len(self.code) - index - 2) & 0xFFFFFF

    def skipped_unless(self, switch: int) -> AbstractContextManager[None]:
        self.from_state(SPARE, switch)
        self.emit(data(arm.ADD, arm.PC, arm.PC, shifted(SPARE, arm.LSL, 2)), arm.UNDEFINED)  # 1 passes the branch
        return self.skipped_if(arm.ALWAYS)

    def jump(self, address: int) -> None:
        self.machine.jumps_to(self.here, address)
        self.emit(NOP)
        self.constant(VALUE, address)
        self.jump_to_value()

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

    def leave(self, exit_number: int) -> None:
        self.constant(TEMP, exit_number)
        self.to_state(TEMP, shadow.EXIT)
        self.emit(0xE320F003)  # wfi

    def break_run(self) -> None:
        self.emit(0xEAFFFFFF)  # to the next instruction

    def spend(self) -> Callable[[int], None]:
        self.from_state(SPARE, shadow.BUDGET)
        index = len(self.code)
        self.emit(data(arm.SUB, SPARE, SPARE, immediate(0)))
        self.to_state(SPARE, shadow.BUDGET)
        self.emit(data(arm.BIC, SPARE, STATE, shifted(SPARE, arm.ASR, 31)))  # null, once it is negative
        self.on_budget_fault()
        self.emit(single(True, SPARE, SPARE))

        def set_cost(cost: int) -> None:
            self.code[index] |= cost

        return set_cost

    def access(self, size: int, load: bool) -> None:
        """Move VALUE from or to ADDRESS, less its low bits, as the bus does."""
        machine, engine, site = self.machine, self.machine.engine, self.site

        def by_bus() -> None:
            address = engine.reg_read(arm_const.UC_ARM_REG_R0 + ADDRESS) & -size
            if load:
                engine.reg_write(arm_const.UC_ARM_REG_R0 + VALUE, machine.load(address, size))
            else:
                self.bus_store(address, size, engine.reg_read(arm_const.UC_ARM_REG_R0 + VALUE), site)

        self.emit(data(arm.BIC, TEMP, ADDRESS, immediate(size - 1)))
        self.emit(0xE6FF0010 | TEMP << 12 | TEMP)  # usat #31: the host area's addresses become null
        self.on_fault(by_bus)
        halfword = 0xE1C000B0 | load << 20 | TEMP << 16 | VALUE << 12
        self.emit(halfword if size == 2 else single(load, VALUE, TEMP, byte=size == 1))

    def prelude(self) -> tuple[list[int], int]:
        self.to_state(VALUE, shadow.TARGET)
        self.leave(0)
        entry = self.here
        for register, offset in {
            STATE: 0,
            DIRECTORY: shadow.DIRECTORY,
            TABLES: shadow.TABLES,
            CODE: shadow.CODE,
        }.items():
            self.constant(register, HOST + offset)
        self.from_state(VALUE, FLAGS)
        self.emit(0xE128F000 | VALUE)  # msr cpsr_f
        self.from_state(VALUE, shadow.TARGET)
        self.jump_to_value()
        return self.code, entry
