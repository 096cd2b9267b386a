"""What is known of the objects in one side's stack frame.

An object *escapes* when its address is handed to a skipped callee. The two sides keep it at different addresses, and
only a declared type or debug information tells where it ends. What lies beyond is found out from how the function
uses its frame.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from ..header.model import CNumber, CType, Record
from ..machine.base import RETURN
from .record import Moment
from .territory import STACK

LONGEST_OBJECT = 512
"""How many bytes of an escaping object are looked at."""
WORD = 4


@dataclass
class Frame:
    """What a study has seen of a frame. The stack pointer starts at one place, so addresses hold from run to run."""

    find_locals: Callable[[], list[range]]
    """Gives the addresses of each variable that debug information places in the frame."""
    is_original: bool
    escaping: set[int] = field(default_factory=set)
    """The addresses that have been handed to a callee."""
    reloaded: set[int] = field(default_factory=set)
    """The addresses at which the function has loaded what it had stored itself, as it does with a spilled register."""
    widths: dict[int, int] = field(default_factory=dict)
    """The size of the widest load or store that has started at each address."""
    has_guessed_size: bool = False
    """Whether an object has escaped that is not declared to be a struct."""
    has_doubtful_end: bool = False
    """Whether the function reloads what may be part of such an object, so that a callee might have changed it."""

    def note_escape(self, moment: Moment, address: int, pointee: CType | None, saved_byte: int) -> None:
        """Note that the address of an object is handed over at a moment."""
        self.escaping.add(address)
        if isinstance(pointee, Record) or address < moment.plain.stack_pointer:
            return
        sure_size = self.sure_size(address, pointee)
        local = self.local_at(address)
        if local is not None and local.stop <= address + sure_size:
            return
        self.has_guessed_size = True
        rest = self.possible_rest(moment, address, sure_size, saved_byte)
        self.has_doubtful_end |= any(each in rest for each in self.reloaded)

    @cached_property
    def _locals(self) -> list[range]:
        """The variables in order. Those of different blocks may share their room, and are then joined."""
        joined: list[range] = []
        for local in sorted(self.find_locals(), key=lambda each: each.start):
            if joined and local.start < joined[-1].stop:
                joined[-1] = range(joined[-1].start, max(joined[-1].stop, local.stop))
            else:
                joined.append(local)
        return joined

    @property
    def knows_locals(self) -> bool:
        """Whether debug information places any variable in the frame."""
        return bool(self._locals)

    def local_at(self, address: int) -> range | None:
        """Return the addresses of the variable that an address is in, if debug information tells."""
        return next((each for each in self._locals if address in each), None)

    def is_used(self, addresses: range) -> bool:
        """Say whether the function accesses any of these addresses, other than to load what it has stored there."""
        return bool(addresses) and any(each in addresses and each not in self.reloaded for each in self.widths)

    def sure_size(self, address: int, pointee: CType | None) -> int:
        """Return how many bytes are sure to belong to the object at an address. It is 0 if not even one need to."""
        if pointee is not None and not (isinstance(pointee, CNumber) and pointee.size == 1):
            return min(pointee.size, LONGEST_OBJECT)
        return min(self.widths.get(address, WORD), address & -address)

    def possible_rest(self, moment: Moment, address: int, size: int, saved_byte: int) -> range:
        """Return the addresses after the first `size` bytes of an object that may be in it too."""
        start = address + size
        end = min(start + LONGEST_OBJECT, STACK.stop - WORD, *(each for each in self.escaping if each >= start))
        # The rebuilt code's variable may be too small, so its size says nothing of the object.
        if self.is_original and (local := self.local_at(address)):
            return range(start, min(end, local.stop))
        plain = moment.plain
        saved = int.from_bytes(bytes([saved_byte]) * WORD)
        for each in range(start + -start % WORD, end, WORD):
            word = plain.number(each, WORD)
            if word == saved or plain.platform.code_address(word) == RETURN:
                return range(start, each)  # Here begin the registers that the function has saved.
        return range(start, end)
