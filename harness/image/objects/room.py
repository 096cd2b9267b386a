"""The free addresses of a machine, handed out to what one pair of functions needs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from ...platforms.base import Platform, Region
from ...platforms.fields import PAGE
from ...support.errors import InputError
from .. import segments

GAP = 0x40
"""The bytes that are left to nobody on each side of what is placed, so that code which strays is seen to."""
SMALL_REACH = 0x8000
"""How far code reaches to each side of the global pointer."""
_MARGIN = 0x1100
"""The start of each memory is left out, since its address is a round number that code may well have as a flag."""
_ALIGNMENT = 16


def _span(region: Region) -> range:
    return range(region.start + _MARGIN, region.start + region.size)


@lru_cache(maxsize=8)
def _unoccupied(areas: tuple[range, ...], occupied: tuple[range, ...]) -> list[range]:
    return segments.outside(areas, occupied)


class Room:
    """Finds addresses. It prefers those that a linked program leaves unused, and outside the stack and the arena.

    When those run out, it takes any that this pair of functions has no use for.
    """

    def __init__(self, platform: Platform, occupied: Sequence[range], near: int | None) -> None:
        """`occupied` is what a linked program has taken, and `near` an address in its code."""
        self._name = platform.name
        regions = [region for region in platform.regions if region.runs and (region.direct == "rw" or region.is_rom)]
        if platform.library:
            # A process's regions are too far apart for code in one to reach data in another.
            regions = [platform.region(platform.library.start if near is None else near) or regions[0]]
        self.for_variables = [_span(region) for region in regions if not region.is_rom]
        self.for_code = [_span(region) for region in regions if region.is_rom] or self.for_variables
        if near is not None and (window := platform.linking.JUMP_WINDOW):
            self.for_code = [span for span in self.for_code if span.start // window == near // window] or self.for_code
        self._spare = [_span(region) for region in regions]
        self._free = _unoccupied(tuple(self._spare), (*occupied, platform.stack, platform.arena))

    def reserve(self, span: range) -> None:
        """Keep some addresses from being handed out."""
        self._free = segments.outside(self._free, [span])
        self._spare = segments.outside(self._spare, [span])

    def start_new_pages(self) -> None:
        """Keep what is placed from now on off the pages that are in use. A store to a page of code is very slow."""
        self._free = [range(span.start + -span.start % PAGE, span.stop & -PAGE) for span in self._free]

    def _within(self, free: Sequence[range], areas: Sequence[range]) -> list[range]:
        return [range(max(each.start, area.start), min(each.stop, area.stop)) for area in areas for each in free]

    def left(self, areas: Sequence[range]) -> int:
        """Return how many of the preferred addresses are left in some areas."""
        return sum(map(len, self._within(self._free, areas)))

    def take(self, size: int, areas: Sequence[range], alignment: int = 1, skew: int = 0) -> int:
        """Return the start of `size` free bytes in one of the areas, which is `skew` past a multiple of `alignment`."""
        alignment = max(alignment, _ALIGNMENT)
        for free in (self._free, self._spare):
            for span in self._within(free, areas):
                start = span.start + GAP
                start += (skew - start) % alignment
                if start + size + GAP <= span.stop:
                    self.reserve(range(span.start, start + size))
                    return start
        raise InputError(f"the {self._name} machine has no room left for {size:,} bytes that the function refers to")
