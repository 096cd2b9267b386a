"""What is known of the objects in one side's stack frame.

An object *escapes* when its address is handed to a skipped callee. The two sides keep it at different addresses, and
only a declared type tells where it ends. What lies beyond is found out from how the function uses its frame.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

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
        self.has_guessed_size = True
        rest = self.possible_rest(moment, address + self.sure_size(address, pointee), saved_byte)
        self.has_doubtful_end |= not self.reloaded.isdisjoint(rest)

    def sure_size(self, address: int, pointee: CType | None) -> int:
        """Return how many bytes are sure to belong to the object at an address. It is 0 if not even one need to."""
        if pointee is not None and not (isinstance(pointee, CNumber) and pointee.size == 1):
            return min(pointee.size, LONGEST_OBJECT)
        return min(self.widths.get(address, WORD), address & -address)

    def possible_rest(self, moment: Moment, start: int, saved_byte: int) -> Iterator[int]:
        """Yield the addresses from `start` on that may still be in the same object, as far as the stack shows."""
        plain = moment.plain
        saved = int.from_bytes(bytes([saved_byte]) * WORD)
        for address in range(start, min(start + LONGEST_OBJECT, STACK.stop - WORD)):
            if address in self.escaping:
                return
            if address % WORD == 0:
                word = plain.number(address, WORD)
                if word == saved or plain.platform.code_address(word) == RETURN:
                    return  # Here begin the registers that the function has saved.
            yield address
