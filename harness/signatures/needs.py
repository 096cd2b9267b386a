"""Tells which of a function's values it has a need for, and which are only made to be returned.

Being read is not enough. The high word of a 64-bit sum is read in each round of its loop, but only to make itself anew.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable

from ..platforms.convention import Location
from .summary import Maker


class Needs:
    """Records what becomes of each maker's value."""

    def __init__(self) -> None:
        self.used: set[Maker] = set()
        """The makers whose values some instruction reads."""
        self.needed: set[Maker] = set()
        """Those whose values are stored, tested, or used as an address."""
        self._sources: defaultdict[int, set[Maker]] = defaultdict(set)
        self._made: set[Maker] = set()

    def need(self, makers: frozenset[Maker]) -> None:
        """Note that these values have an effect."""
        self.used |= makers
        self.needed |= makers

    def feed(self, makers: frozenset[Maker], site: int, registers: Iterable[str]) -> None:
        """Note that the instruction at `site` computes these registers from some values."""
        self.used |= makers
        self._sources[site] |= makers
        self._made.update(Maker(site, register) for register in registers)

    def all_needed(self, returned: set[Maker], also: set[Maker]) -> set[Maker]:
        """Return each maker that leads to an effect, or to one of `also`. `returned` are in the result registers."""
        # A value that is neither read nor returned is in a register that outlives the call, as a coprocessor's do.
        found = self.needed | also | (self._made - self.used - returned)
        pending = list(found)
        while pending:
            new = self._sources.get(pending.pop().site, set()) - found
            found |= new
            pending += new
        return found

    def by_products(self, needed: set[Maker], results: Container[Location]) -> set[Maker]:
        """Return what instructions make besides a needed value that is no result, as the low word of a product is."""
        sites = {each.site for each in needed if each.location not in results}
        return {each for each in self._made if each.site in sites}
