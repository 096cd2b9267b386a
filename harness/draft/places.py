"""Finding room in a game's memory."""

from __future__ import annotations

from collections.abc import Iterable

_ALIGNMENT = 0x100


def largest_gap(within: range, taken: Iterable[range]) -> range:
    gaps, start = [], within.start
    for span in sorted((s for s in taken if s.start < within.stop and within.start < s.stop), key=lambda s: s.start):
        gaps.append(range(start, span.start & -_ALIGNMENT))
        start = max(start, -(-span.stop // _ALIGNMENT) * _ALIGNMENT)
    return max([*gaps, range(start, within.stop)], key=len)
