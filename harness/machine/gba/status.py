"""The status registers, and the *banked* registers, of which a processor mode has copies of its own."""

from __future__ import annotations

from itertools import product

from unicorn.arm_const import UC_ARM_REG_APSR_NZCV

from ...support.errors import Halt
from ...support.junk import Junk
from ..arm.jumps import THUMB
from ..engine import Engine
from ..shadow.area import TARGET
from . import encoding as arm

# The processor modes.
USER, FIQ, IRQ, SUPERVISOR, ABORT, UNDEFINED, SYSTEM = 0x10, 0x11, 0x12, 0x13, 0x17, 0x1B, 0x1F

# The parts of a status register.
_MODE = 0x1F
_THUMB_STATE = 0x20
_CONTROL = 0xFF
_FLAGS = 0xF000_0000

_BANKED = {
    USER: range(0),
    SYSTEM: range(0),
    FIQ: range(8, 15),
    **dict.fromkeys((IRQ, SUPERVISOR, ABORT, UNDEFINED), range(13, 15)),
}
_BIOS_STACKS = {(IRQ, arm.SP): 0x03007FA0, (SUPERVISOR, arm.SP): 0x03007FE0}
_SAVED = 16
"""The register number under which a mode's saved status, its SPSR, is kept."""

_CONTROL_INDEX = 17
"""The word of the register file that holds the low byte of the current status, the CPSR."""
_ASIDE = {place: index for index, place in enumerate(product(_BANKED, range(8, _SAVED + 1)), _CONTROL_INDEX + 1)}
"""By mode and register number, the word that holds whichever of the two copies is out of view."""


class Status:
    """Does in Python what changes or reads the mode. The flags themselves are the host's own."""

    def __init__(self, engine: Engine, words: memoryview) -> None:
        self._engine = engine
        self._words = words

    def reset(self, junk: Junk) -> None:
        """Enter system mode, as the BIOS leaves a game."""
        self._words[_CONTROL_INDEX] = SYSTEM
        unknown = junk.named("banked registers", 4)
        for place, index in _ASIDE.items():
            self._words[index] = _BIOS_STACKS.get(place, unknown)

    @property
    def _mode(self) -> int:
        return self._words[_CONTROL_INDEX] & _MODE

    def _swap(self, mode: int) -> None:
        words = self._words
        for number in _BANKED[mode]:
            aside = _ASIDE[mode, number]
            words[number], words[aside] = words[aside], words[number]

    def swap_user_bank(self) -> None:
        """Bring the user's registers into view in place of the present mode's own, or put them away again."""
        self._swap(self._mode)

    def flags(self) -> int:
        """Return the top four bits of the current status, in their places. A call must have begun to run."""
        return self._engine.get(UC_ARM_REG_APSR_NZCV) & _FLAGS

    def _current(self) -> int:
        return self.flags() | self._words[_CONTROL_INDEX]

    def _saved(self) -> int:
        if not _BANKED[self._mode]:  # These modes have no saved status.
            return self._current()
        return self._words[_ASIDE[self._mode, _SAVED]]

    def _set_current(self, value: int) -> None:
        mode = value & _MODE | USER  # That bit cannot be cleared.
        if mode not in _BANKED:
            raise Halt(f"entered the processor mode {mode:#x}, which does not exist")
        self._swap(self._mode)
        self._swap(mode)
        self._words[_CONTROL_INDEX] = value & _CONTROL & ~_THUMB_STATE | mode
        self._engine.set(UC_ARM_REG_APSR_NZCV, value & _FLAGS)

    def restore(self) -> None:
        """Make the saved status the current one."""
        self._set_current(self._saved())

    def return_from_exception(self) -> None:
        """Restore the status, and turn TARGET into a code pointer for the instruction set that it names."""
        target = self._words[TARGET // 4]
        self._words[TARGET // 4] = target | THUMB if self._saved() & _THUMB_STATE else target & ~3
        self.restore()

    def read(self, word: int) -> None:
        """Run an mrs instruction."""
        self._words[arm.rd(word)] = self._saved() if word & arm.SAVED_STATUS else self._current()

    def write(self, word: int) -> None:
        """Run an msr instruction."""
        value = arm.immediate_value(word) if word & arm.IMMEDIATE else self._words[arm.rm(word)]
        mask = _FLAGS if word & arm.FLAGS_FIELD else 0
        if word & arm.CONTROL_FIELD and self._mode != USER:
            mask |= _CONTROL
        if word & arm.SAVED_STATUS:
            self._words[_ASIDE[self._mode, _SAVED]] = self._saved() & ~mask | value & mask
        elif value & mask & _THUMB_STATE:
            raise Halt("sets the Thumb bit with msr, which is not modelled")
        else:
            self._set_current(self._current() & ~mask | value & mask)
