"""The free variables that stand for junk."""

from __future__ import annotations

from functools import lru_cache

from ...platforms.base import ByteOrder
from ...support.junk import Place
from ...symbolic import Number, Term, join_bytes, number, term_of, variable
from .records import JunkPart


def _name_of_byte(address: int) -> str:
    return f"junk at {address:#x}"


@lru_cache(maxsize=1 << 13)
def _joined(address: int, size: int, order: ByteOrder) -> tuple[Term, dict[str, JunkPart]]:
    """Each run copies much the same junk, such as padding, so its terms are kept."""
    parts = {_name_of_byte(each): JunkPart(each, 0, 8) for each in range(address, address + size)}
    return term_of(join_bytes([variable(name, 0, 0, 255) for name in parts], order)), parts


class JunkVariables:
    """Makes the variables of one run as they are needed. A place has the same variable in every run."""

    def __init__(self) -> None:
        self.parts: dict[str, JunkPart] = {}
        """What each variable stands for, by its name."""
        self._leftovers = 0

    def at(self, place: Place, shift: int, bits: int, value: int) -> Number:
        """Return the variable for some bits of the junk at a place, which have this value in the present world."""
        if isinstance(place, int):
            name = _name_of_byte(place)
        else:
            name = f"junk in {place}, bits {shift} to {shift + bits - 1}"
        return self._make(name, JunkPart(place, shift, bits), value)

    def in_memory(self, address: int, size: int, order: ByteOrder, value: int) -> Number:
        """Return the number that some bytes of junk make together."""
        term, parts = _joined(address, size, order)
        self.parts.update(parts)
        return number(value, term)

    def leftover(self, bits: int, value: int) -> Number:
        """Return a new variable for something that was computed in a way that is not followed."""
        self._leftovers += 1
        return self._make(f"leftover {self._leftovers} of {bits} bits", JunkPart(None, 0, bits), value)

    def _make(self, name: str, part: JunkPart, value: int) -> Number:
        self.parts[name] = part
        return variable(name, value, 0, (1 << part.bits) - 1)
