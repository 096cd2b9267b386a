"""The status registers, and the registers that each processor mode has to itself."""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

from unicorn.arm_const import UC_ARM_REG_APSR_NZCV

from ...support.errors import Halt
from ...support.junk import Junk
from ..area import TARGET
from . import encoding as arm

if TYPE_CHECKING:
    from .machine import Gba

USER, FIQ, IRQ, SUPERVISOR, ABORT, UNDEFINED, SYSTEM = 0x10, 0x11, 0x12, 0x13, 0x17, 0x1B, 0x1F
MODE, THUMB, CONTROL, FLAGS = 0x1F, 0x20, 0xFF, 0xF000_0000

_BANKED = {FIQ: range(8, 15), USER: range(0), SYSTEM: range(0)} | dict.fromkeys(
    (IRQ, SUPERVISOR, ABORT, UNDEFINED), range(13, 15)
)
_BIOS_STACKS = {(IRQ, arm.SP): 0x03007FA0, (SUPERVISOR, arm.SP): 0x03007FE0}
_SAVED = 16  # the number under which a mode's SPSR is kept

# Words of the register file: the CPSR's low byte, and by mode and number the values that are not in view.
_CONTROL = 17
_ASIDE = {place: n for n, place in enumerate(product(_BANKED, range(8, _SAVED + 1)), _CONTROL + 1)}


class Status:
    def __init__(self, machine: Gba) -> None:
        self._machine, self._words = machine, machine.words

    def reset(self, junk: Junk) -> None:
        self._words[_CONTROL] = SYSTEM
        unknown = junk.named("banked registers", 4)
        for place, index in _ASIDE.items():
            self._words[index] = _BIOS_STACKS.get(place, unknown)

    @property
    def _mode(self) -> int:
        return self._words[_CONTROL] & MODE

    def _swap(self, mode: int) -> None:
        """Exchange the user's registers and a mode's own."""
        words = self._words
        for number in _BANKED[mode]:
            aside = _ASIDE[mode, number]
            words[number], words[aside] = words[aside], words[number]

    def borrow_user_bank(self) -> None:
        self._swap(self._mode)

    return_user_bank = borrow_user_bank

    def _current(self) -> int:
        return self._machine.engine.get(UC_ARM_REG_APSR_NZCV) & FLAGS | self._words[_CONTROL]

    def _saved(self) -> int:
        return self._words[_ASIDE[self._mode, _SAVED]] if _BANKED[self._mode] else self._current()

    def _set_current(self, value: int) -> None:
        mode = value & MODE | 0x10
        if mode not in _BANKED:
            raise Halt(f"entered the processor mode {mode:#x}, which does not exist")
        self._swap(self._mode)
        self._swap(mode)
        self._words[_CONTROL] = value & CONTROL & ~THUMB | mode
        self._machine.engine.set(UC_ARM_REG_APSR_NZCV, value & FLAGS)

    def restore(self) -> None:
        self._set_current(self._saved())

    def return_from_exception(self) -> None:
        target, thumb = self._words[TARGET // 4], self._saved() & THUMB
        self.restore()
        self._words[TARGET // 4] = target | 1 if thumb else target & ~3

    def read(self, word: int) -> None:
        """mrs"""
        self._words[word >> 12 & 15] = self._saved() if word & arm.SAVED_STATUS else self._current()

    def write(self, word: int) -> None:
        """msr"""
        value = arm.immediate_value(word) if word & arm.IMMEDIATE else self._words[word & 15]
        mask = (FLAGS if word & 1 << 19 else 0) | (CONTROL if word & 1 << 16 and self._mode != USER else 0)
        if word & arm.SAVED_STATUS:
            self._words[_ASIDE[self._mode, _SAVED]] = self._saved() & ~mask | value & mask
        elif value & mask & THUMB:
            raise Halt("sets the Thumb bit with msr, which is not modelled")
        else:
            self._set_current(self._current() & ~mask | value & mask)
