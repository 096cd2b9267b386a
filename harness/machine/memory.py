"""Guest memory: one buffer, filled a page at a time on first use, that knows what was written."""

from __future__ import annotations

import mmap
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from ..errors import Halt
from ..junk import USUAL, Junk
from .platforms import Platform

PAGE = 0x1000

Segment = tuple[int, bytes]
Span = tuple[memoryview, frozenset[int]]
"""Some bytes of the buffer, and the pages that they are in."""


def pages(address: int, size: int) -> range:
    return range(address & -PAGE, address + size, PAGE)


class Memory:
    """A page is pristine when it holds the image's bytes, and junk wherever the image has none."""

    def __init__(self, platform: Platform, segments: Sequence[Segment]) -> None:
        self.platform = platform
        self.junk = USUAL
        self.dirty: set[int] = set()
        """Pages that may differ from pristine. It outlives a world, as the guest's right to write does."""
        self.is_pristine = False
        """Set it after finding no changed page, to spare `reset` the same search. Nothing may write meanwhile."""
        self.code_pages: set[int] = set()
        self.on_code_write: Callable[[int, int], None] = lambda address, size: None
        self._segments = [(platform.fold(start), data) for start, data in segments]
        self._shifts: dict[int, int] = {}
        size = 0
        for region in platform.regions:
            self._shifts[region.start] = size - region.start
            size += -(-region.size // PAGE) * PAGE
        self.buffer = mmap.mmap(-1, size)
        self._view, self._pristine = memoryview(self.buffer), memoryview(mmap.mmap(-1, size))
        self._live: dict[int, tuple[int, bytes]] = {}  # page: its offset in the buffer, its pristine bytes
        self._pristine_page = lru_cache(maxsize=1024)(self._make_page)
        self._spans: dict[tuple[int, int], Span] = {}
        self._pairs: dict[tuple[int, int], tuple[memoryview, memoryview]] = {}

    def offset(self, address: int, size: int = 1) -> int | None:
        """Where these bytes are in the buffer, or None if they are not all in one region."""
        region = self.platform.region(address, size)
        if region is None:
            return None
        shift = self._shifts[region.start]
        for page in pages(address, size):
            if page not in self._live:
                self._fill(page, page + shift)
        return address + shift

    def _fill(self, page: int, offset: int) -> None:
        data = self._pristine_page(page, self.junk)
        self._live[page] = offset, data
        self.buffer[offset : offset + PAGE] = self._pristine[offset : offset + PAGE] = data

    def _make_page(self, page: int, junk: Junk) -> bytes:
        data = bytearray(junk.at(page, PAGE))
        for start, segment in self._segments:
            first, end = max(page, start), min(page + PAGE, start + len(segment))
            if first < end:
                data[first - page : end - page] = segment[first - start : end - start]
        return bytes(data)

    def _span(self, address: int, size: int) -> Span:
        span = self._spans.get((address, size))
        if span is None:
            folded = self.platform.fold(address)
            offset = self.offset(folded, size)
            if offset is None:
                raise Halt(f"there is no memory at {address:#010x}")
            if len(self._spans) > 20_000:
                self._spans.clear()
            span = self._spans[address, size] = self._view[offset : offset + size], frozenset(pages(folded, size))
        return span

    def read(self, address: int, size: int) -> bytes:
        return self._span(address, size)[0].tobytes()

    def write(self, address: int, data: bytes | bytearray | memoryview) -> memoryview:
        """Store `data`, and return a live view of where it went."""
        view, touched = self._spans.get((address, len(data))) or self._span(address, len(data))
        if not self.code_pages.isdisjoint(touched):
            self.on_code_write(self.platform.fold(address), len(data))
        self.dirty |= touched
        self.is_pristine = False
        view[:] = data
        return view

    def pristine(self, address: int, size: int) -> memoryview:
        offset = self.offset(self.platform.fold(address), size) or 0
        return self._pristine[offset : offset + size]

    def restore(self, places: Iterable[tuple[int, int]]) -> None:
        """Make these addresses and sizes, which have been written to, pristine again."""
        any_code = not self.code_pages.isdisjoint(self.dirty)
        for place in places:
            pair = self._pairs.get(place)
            if pair is None:
                if len(self._pairs) > 20_000:
                    self._pairs.clear()
                pair = self._pairs[place] = self._span(*place)[0], self.pristine(*place)
            pair[0][:] = pair[1]
            if any_code:
                self.on_code_write(self.platform.fold(place[0]), place[1])

    def in_image(self, address: int, size: int = 1) -> bool:
        """Whether the image has any of these bytes."""
        address = self.platform.fold(address)
        return any(-size < address - start < len(segment) for start, segment in self._segments)

    def changed_pages(self) -> list[int]:
        buffer, live = self.buffer, self._live
        return [page for page in self.dirty if buffer[(at := live[page][0]) : at + PAGE] != live[page][1]]

    def changes(self, page: int) -> Iterator[tuple[int, int]]:
        """The address and value of each byte of `page` that is not pristine."""
        offset, pristine = self._live[page]
        for n, (now, before) in enumerate(zip(self.buffer[offset : offset + PAGE], pristine, strict=True)):
            if now != before:
                yield page + n, now

    def reset(self, junk: Junk) -> None:
        """Make every page pristine."""
        for page in () if self.is_pristine else self.changed_pages():
            if page in self.code_pages:
                self.on_code_write(page, PAGE)
            offset, pristine = self._live[page]
            self.buffer[offset : offset + PAGE] = pristine
        self.is_pristine = False
        if junk is not self.junk:
            self.junk = junk
            for page, (offset, _) in self._live.items():
                self._fill(page, offset)
