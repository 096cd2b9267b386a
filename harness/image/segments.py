"""Bytes at addresses."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

Segment = tuple[int, bytes]
"""The address of some bytes, and those bytes."""


def span(segment: Segment) -> range:
    """Return the addresses of a segment."""
    start, data = segment
    return range(start, start + len(data))


def overlap(first: range, second: range) -> bool:
    """Whether two ranges have an address in common."""
    return max(first.start, second.start) < min(first.stop, second.stop)


def read(segments: Sequence[Segment], address: int, size: int) -> bytes | None:
    """Return the bytes at an address, or None unless all are there. Later segments lie over earlier ones."""
    end = address + size
    for start, data in reversed(segments):
        stop = start + len(data)
        if start <= address and end <= stop:
            return data[address - start : end - start]
        if max(start, address) < min(stop, end):
            return _read_in_pieces(segments, address, end)
    return None


def _read_in_pieces(segments: Sequence[Segment], address: int, end: int) -> bytes | None:
    data, is_there = bytearray(end - address), bytearray(end - address)
    for start, segment in segments:
        first, last = max(start, address), min(start + len(segment), end)
        if first < last:
            data[first - address : last - address] = segment[first - start : last - start]
            is_there[first - address : last - address] = b"\1" * (last - first)
    if 0 in is_there:
        return None
    return bytes(data)


def without(segments: Iterable[Segment], holes: Iterable[range]) -> list[Segment]:
    """Return the segments with these ranges cut out of them."""
    remaining = list(segments)
    for hole in holes:
        pieces = []
        for start, data in remaining:
            pieces.append((start, data[: max(0, hole.start - start)]))
            pieces.append((max(start, hole.stop), data[max(0, hole.stop - start) :]))
        remaining = [(start, data) for start, data in pieces if data]
    return remaining


def outside(spans: Iterable[range], holes: Iterable[range]) -> list[range]:
    """Return what is left of some ranges when others are cut out of them."""
    remaining = list(spans)
    for hole in holes:
        pieces = []
        for each in remaining:
            if overlap(each, hole):
                pieces += [range(each.start, hole.start), range(hole.stop, each.stop)]
            else:
                pieces.append(each)
        remaining = [piece for piece in pieces if piece]
    return remaining
