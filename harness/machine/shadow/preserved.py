"""Checks that a routine leaves alone the registers that its calling convention preserves."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from itertools import pairwise

Snapshot = tuple[bytes, ...]


class Preserved:
    """Takes and compares snapshots of some registers in the state page."""

    def __init__(self, places: Mapping[str, range]) -> None:
        """`places` gives the offsets of each register's bytes."""
        self._places = places
        self._offsets = sorted({offset for place in places.values() for offset in place})
        runs: list[list[int]] = []  # how many bytes to pass over, and then how many to take
        for previous, offset in pairwise([-1, *self._offsets]):
            if not runs or offset > previous + 1:
                runs.append([offset - previous - 1, 0])
            runs[-1][1] += 1
        self.snapshot = struct.Struct("".join(f"{gap}x{size}s" for gap, size in runs)).unpack_from
        """Takes a snapshot from the state page. Neighbours come as one string, which is quicker than one each."""

    def changed(self, before: Snapshot, after: Snapshot) -> list[str]:
        """Name the registers that differ between two snapshots."""
        pairs = zip(self._offsets, b"".join(before), b"".join(after), strict=True)
        differing = {offset for offset, old, new in pairs if old != new}
        return [name for name, place in self._places.items() if not differing.isdisjoint(place)]
