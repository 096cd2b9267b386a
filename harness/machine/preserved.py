"""The check that a routine leaves the registers that the calling convention preserves as it found them."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from itertools import pairwise

Snapshot = tuple[bytes, ...]


class Preserved:
    def __init__(self, places: Mapping[str, range]) -> None:
        """`places` has each register's bytes in the state page."""
        self._places = places
        self._offsets = sorted({offset for place in places.values() for offset in place})
        runs: list[list[int]] = []  # how many bytes to pass over, and how many to take
        for last, offset in pairwise([-1, *self._offsets]):
            if not runs or offset > last + 1:
                runs.append([offset - last - 1, 0])
            runs[-1][1] += 1
        self.snapshot = struct.Struct("".join(f"{gap}x{size}s" for gap, size in runs)).unpack_from
        """Of the state page. Neighbours come as one string, which is quicker than a number for each."""

    def changed(self, before: Snapshot, after: Snapshot) -> list[str]:
        differing = {at for at, a, b in zip(self._offsets, b"".join(before), b"".join(after), strict=True) if a != b}
        return [name for name, place in self._places.items() if not differing.isdisjoint(place)]
