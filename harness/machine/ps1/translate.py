"""Translates the R3000's instructions into shadow code, with the delay of its loads.

`state` says how the delay is kept. A block's first instruction cannot know what ran before it, so it tests DELAYED as
it reads each operand. Within a block, a load leaves its earlier value aside only if the next instruction can tell.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import ClassVar, cast

from ...platforms.ps1 import SCRATCHPAD
from ...platforms.ps1_bios import CALLS
from ...support.errors import Halt, HaltKind
from ..mips.decode import MipsInstruction
from ..mips.flow import has_delay_slot
from ..mips.state import SP
from ..mips.translate import MipsTranslator
from . import bios
from .decode import DELAYED_LOADS, LATER_CPUS, R3000
from .definitions import DEFINITIONS
from .state import DELAYED, EARLIER, R3000Cpu


class R3000Translator(MipsTranslator):
    """Translates one block of PS1 code."""

    INSTRUCTIONS = R3000
    DEFINITIONS = DEFINITIONS
    NOT_MODELLED: ClassVar = {
        **MipsTranslator.NOT_MODELLED,
        **dict.fromkeys(("mfc0", "mtc0", "bc0", "rfe"), "uses the system coprocessor"),
        "bc2": "branches on the GTE's condition",
    }

    _after_load: int | None = None
    """The site of the instruction after the last load that has set DELAYED."""
    _slot: int | None = None
    """The site of the block's delay slot, once its jump has been met."""

    # The load delay.

    @property
    def _may_follow_a_load(self) -> bool:
        return self.site in (self._start, self._after_load)

    def read(self, register: str, number: int) -> None:
        super().read(register, number)
        if number and self._may_follow_a_load:
            self.emit(f"lw k0, {DELAYED}(state); xori k0, k0, {number}")
            self.emit(f"lw k1, {EARLIER}(state); movz {register}, k1, k0")

    @contextmanager
    def running(self, op: MipsInstruction) -> Iterator[None]:
        if has_delay_slot(op):
            self._slot = self.site + 4
        if op.name in DELAYED_LOADS and op.rt and self._may_show_delay(op):
            self.read("s1", op.rt)
            yield
            self.emit(f"sw s1, {EARLIER}(state); ori k0, zero, {op.rt}; sw k0, {DELAYED}(state)")
            self._after_load = self.site + 4
        else:
            yield
            if self._may_follow_a_load:
                self.emit(f"sw zero, {DELAYED}(state)")

    def _may_show_delay(self, load: MipsInstruction) -> bool:
        """Say whether what runs after a load may use the loaded register. The solver always looks at DELAYED."""
        following = self.site + 4
        if self.machine.setup.traceable or self.site == self._slot or not self._can_go_on_at(following):
            return True
        op = R3000.decode(self.fetch(following))
        return load.rt in (op.rs, op.rt)

    def return_to_caller(self) -> None:
        self.emit(f"sw zero, {DELAYED}(state)")
        super().return_to_caller()

    # The scratchpad.

    def write(self, number: int, register: str) -> None:
        if number != SP:
            super().write(number, register)
            return
        # Games move their stack to the scratchpad for a while. That takes nothing of the usual stack.
        self.emit("or s2, lowest, zero")
        super().write(number, register)
        self.emit(f"ext k0, {register}, 12, 20; li k1, {SCRATCHPAD.start >> 12}; xor k0, k0, k1; movz lowest, s2, k0")

    def address(self, op: MipsInstruction) -> None:
        super().address(op)
        # The scratchpad fills a quarter of its page. An address in the rest gets a 33rd bit, so that it faults.
        self.emit(f"ext k0, a0, 10, 21; li k1, {SCRATCHPAD.stop >> 10}; subu k0, k0, k1; sltiu k0, k0, 3")
        self.emit("dsll32 k0, k0, 0; or a0, a0, k0")

    # Instructions.

    def translate(self, op: MipsInstruction) -> None:
        if self.site in CALLS:
            self.python(partial(self._call_bios, CALLS[self.site]))
        elif op.name or not (later := LATER_CPUS.decode(op.word).name):
            super().translate(op)
        elif later.endswith(("cop1", "c1")):
            self.refuse(f"uses the float unit ({self.machine.instruction(self.site).text}), which the PS1 lacks")
        else:
            self.refuse(f"met {later} ({op.word:#010x}), which the R3000 lacks")

    def _call_bios(self, name: str) -> None:
        """At run time, do the work of the call whose entry has been reached."""
        if name not in bios.FUNCTIONS:
            cause = f"calls bios_{name}, which has no hook and is not modelled"
            raise Halt(cause, self._caller(), kind=HaltKind.UNHOOKED_IMPORT, target=self.machine.site)
        try:
            bios.run(name, cast(R3000Cpu, self.cpu))
        except Halt as halt:
            cause = f"calls bios_{name}, which {halt.cause}"
            raise Halt(cause, self._caller(), kind=halt.kind, target=halt.target) from None

    def _caller(self) -> int:
        """At run time, return the site of the call that has led to the BIOS, or the entry after a tail call."""
        site = self.machine.call_site
        return site if self.machine.memory.in_image(site) else self.machine.site
