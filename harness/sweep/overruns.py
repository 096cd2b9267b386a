"""Notices when code runs over the end of an array on its stack, as it may if a made-up answer gives it the length."""

from __future__ import annotations

from ..machine.base import RETURN
from ..platforms.instruction import Access
from .frames import WORD
from .side import FunctionSide

_LONGEST_STEP = 8


class Overruns:
    """Follows one run's accesses to the stack.

    An instruction *walks* if its address is a short step from the one that it had last. A walk has overrun when it
    leaves a variable that debug information gives, or when it reads the registers that the function has saved.
    """

    def __init__(self, side: FunctionSide) -> None:
        self._side = side
        convention = side.machine.platform.convention
        self._kept = {*convention.preserved, convention.link}
        self._saved: set[int] = set()
        """The address of each word that holds a saved register."""
        self._last: dict[tuple[int, int], int] = {}
        """The last address of each instruction, by its site and the stack pointer."""

    def note_store(self, address: int, size: int, register: str | None = None, value: int = 0) -> None:
        """Note that some bytes have been written, from a register or else on the code's behalf."""
        words = range(address & -WORD, address + size, WORD)
        if register in self._kept and size >= WORD and self._is_the_callers(value, size):
            self._saved.update(words)
        else:
            self._saved.difference_update(words)

    def _is_the_callers(self, value: int, size: int) -> bool:
        is_leftover = value == self._side.record.leftovers.named("", size)
        return is_leftover or self._side.machine.platform.code_address(value) == RETURN

    def is_overrun(self, address: int, access: Access) -> bool:
        """Note an instruction's first access, and say whether it has left its array."""
        if access.address_registers <= {"sp"}:
            return False
        machine = self._side.machine
        if self._indexes_past_local(address, access):
            return True
        key = machine.site, machine.get("sp")
        last, self._last[key] = self._last.get(key, address), address
        return 0 < abs(address - last) <= _LONGEST_STEP and self.leaves(last, address, access.is_store)

    def _indexes_past_local(self, address: int, access: Access) -> bool:
        """Say whether an access adds an index to the start of an array, and ends up beyond that array."""
        values = map(self._side.machine.get, access.address_registers) if len(access.address_registers) > 1 else ()
        for start in (value + access.displacement for value in values):
            local = self._side.frame.local_at(start)
            # A large offset from the stack pointer, or the `- 1` of an index, can look just the same.
            if local and local.start == start != self._side.machine.get("sp") and len(local) > 2 * _LONGEST_STEP:
                return address >= local.stop
        return False

    def leaves(self, start: int, address: int, is_store: bool) -> bool:
        """Say whether an address cannot be in the object that holds `start`."""
        local = self._side.frame.local_at(start)
        if local is not None:
            return address not in local
        # Some compilers make room for locals by pushing more registers, so a store there may be fine.
        words = range(min(start, address) & -WORD, max(start, address) + 1, WORD)
        return not is_store and start & -WORD not in self._saved and not self._saved.isdisjoint(words)
