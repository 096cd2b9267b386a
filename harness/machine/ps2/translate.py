"""Translates the Emotion Engine's instructions into shadow code: what it adds to the translation of any MIPS CPU."""

from __future__ import annotations

from typing import ClassVar, cast

from ...numbers.softfloat import rank
from ..mips.decode import MipsInstruction
from ..mips.translate import MipsTranslator, Operands
from . import fpu, guest, guest_floats, integer, mmi, vu0
from .decode import R5900
from .lasting import KeepsVectors
from .state import FPR

DEFINITIONS = integer.DEFINITIONS | mmi.DEFINITIONS | fpu.DEFINITIONS | vu0.DEFINITIONS
_Q_CONTROL_REGISTER = 22


class EeTranslator(MipsTranslator):
    """Translates one block of R5900 code."""

    INSTRUCTIONS = R5900
    DEFINITIONS = DEFINITIONS
    EMITTERS = guest.EMITTERS
    NO_EFFECT = (*MipsTranslator.NO_EFFECT, "vnop", "vwaitq")
    NOT_MODELLED: ClassVar = {
        **MipsTranslator.NOT_MODELLED,
        **dict.fromkeys(("mtc0", "bc0"), "uses the system coprocessor"),
        **dict.fromkeys(("vcallms", "vcallmsr", "bc2"), "uses a VU microprogram"),
    }

    _q_is_due_in = 0
    """How many more instructions it takes for the result of VU0's division to reach its register Q."""

    def routines(self) -> str:
        return guest_floats.routines(self.machine.setup.floats)

    def compared(self, op: MipsInstruction) -> Operands | None:
        if op.name not in ("c.eq.s", "c.lt.s", "c.le.s"):
            return super().compared(op)
        words = self.cpu.words
        return lambda: (rank(words[FPR // 4 + op.fs]), rank(words[FPR // 4 + op.ft]))

    def translate(self, op: MipsInstruction) -> None:
        self._follow_q(op)
        with cast(KeepsVectors, self.machine).lasting.around(self):
            super().translate(op)

    def _follow_q(self, op: MipsInstruction) -> None:
        """Refuse to read Q too early. It gets its result at once here, but the console would give the one before."""
        if op.name == "vwaitq":
            self._q_is_due_in = 0
        else:
            self._q_is_due_in = vu0.LATENCY.get(op.name, self._q_is_due_in - 1)
        computes_with_q = op.name in vu0.FORMS and vu0.FORMS[op.name].source == "q"
        copies_q = op.name == "cfc2" and op.fs == _Q_CONTROL_REGISTER
        if (computes_with_q or copies_q) and self._q_is_due_in > 0:
            self.refuse("reads Q while a division is under way, which is not modelled")
