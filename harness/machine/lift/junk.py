"""The free variables that stand for junk."""

from __future__ import annotations

from ...support.junk import Place
from ...symbolic import Number, variable
from .records import JunkPart


class JunkVariables:
    """Makes the variables of one run as they are needed. A place has the same variable in every run."""

    def __init__(self) -> None:
        self.parts: dict[str, JunkPart] = {}
        """What each variable stands for, by its name."""
        self._leftovers = 0

    def at(self, place: Place, shift: int, bits: int, value: int) -> Number:
        """Return the variable for some bits of the junk at a place, which have this value in the present world."""
        if isinstance(place, int):
            name = f"junk at {place:#x}"
        else:
            name = f"junk in {place}, bits {shift} to {shift + bits - 1}"
        return self._make(name, JunkPart(place, shift, bits), value)

    def leftover(self, bits: int, value: int) -> Number:
        """Return a new variable for something that was computed in a way that is not followed."""
        self._leftovers += 1
        return self._make(f"leftover {self._leftovers} of {bits} bits", JunkPart(None, 0, bits), value)

    def _make(self, name: str, part: JunkPart, value: int) -> Number:
        self.parts[name] = part
        return variable(name, value, 0, (1 << part.bits) - 1)
