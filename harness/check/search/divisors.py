"""A division by a library routine has its edge cases at divisors of 0, 1 and -1, whatever its code compares."""

from __future__ import annotations

import re
from contextlib import suppress

from ...declare.exemptions import Library
from ...numbers import s32
from ...sides.original import OriginalSide
from ...support.errors import InputError

_DIVIDES = re.compile("div|mod[su]i|^mod|rem$", re.IGNORECASE)


def watch_divisors(side: OriginalSide) -> None:
    """Have each call of one tell the tracer that its divisor is compared with 0, at the place of the call."""
    machine = side.machine
    divisor = machine.slot_reader(machine.setup.convention.slots(["int", "int"])[1], "int")

    def entered() -> bool:
        if machine.tracer.compare:
            machine.site = machine.call_site
            machine.tracer.compare(s32(divisor()), 0)
        return False

    for each in side.case.exempt:
        if isinstance(each, Library) and _DIVIDES.search(each.label):
            with suppress(InputError):  # this original has no such routine
                if machine.platform.code_address(address := side.program.address(each.routine)) not in side.hooked:
                    machine.hook(address, entered)
