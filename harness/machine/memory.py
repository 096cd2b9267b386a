"""Guest memory: one buffer, filled a page at a time on first use, that knows what was written."""

from __future__ import annotations

import mmap
from collections.abc import Callable, Iterator, Sequence

from ..errors import Halt
from ..junk import USUAL, Junk
from .platforms import Platform

PAGE = 0x1000

Segment = tuple[int, bytes]


def pages(address: int, size: int) -> range:
    return range(address & -PAGE, address + size, PAGE)


class Memory:
    """A page is pristine when it holds the image's bytes, and junk wherever the image has none."""

    def __init__(self, platform: Platform, segments: Sequence[Segment]) -> None:
        self.platform = platform
        self.junk = USUAL
        self.dirty: set[int] = set()
        """Pages that may differ from pristine. It outlives a world, as the guest's right to write does."""
        self.code_pages: set[int] = set()
        self.on_code_write: Callable[[int, int], None] = lambda address, size: None
        self._segments = [(platform.fold(start), data) for start, data in segments]
        self._shifts: dict[int, int] = {}
        size = 0
        for region in platform.regions:
            self._shifts[region.start] = size - region.start
            size += -(-region.size // PAGE) * PAGE
        self.buffer = mmap.mmap(-1, size)
        self._view = memoryview(self.buffer)
        self._live: dict[int, tuple[int, bytes]] = {}  # page: its offset in the buffer, its pristine bytes
        self._spans: dict[tuple[int, int], tuple[memoryview, range]] = {}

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
        data = bytearray(self.junk.at(page, PAGE))
        for start, segment in self._segments:
            first, end = max(page, start), min(page + PAGE, start + len(segment))
            if first < end:
                data[first - page : end - page] = segment[first - start : end - start]
        self._live[page] = offset, bytes(data)
        self.buffer[offset : offset + PAGE] = data

    def _span(self, address: int, size: int) -> tuple[memoryview, range]:
        span = self._spans.get((address, size))
        if span is None:
            folded = self.platform.fold(address)
            offset = self.offset(folded, size)
            if offset is None:
                raise Halt(f"there is no memory at {address:#010x}")
            if len(self._spans) > 50_000:
                self._spans.clear()
            span = self._spans[address, size] = self._view[offset : offset + size], pages(folded, size)
        return span

    def read(self, address: int, size: int) -> bytes:
        return self._span(address, size)[0].tobytes()

    def write(self, address: int, data: bytes | bytearray) -> memoryview:
        """Store `data`, and return a live view of where it went."""
        view, touched = self._span(address, len(data))
        if not self.code_pages.isdisjoint(touched):
            self.on_code_write(self.platform.fold(address), len(data))
        self.dirty.update(touched)
        view[:] = data
        return view

    def pristine(self, address: int, size: int) -> bytes:
        start = self.platform.fold(address) % PAGE
        touched = self._span(address, size)[1]
        if len(touched) == 1:
            return self._live[touched[0]][1][start : start + size]
        return b"".join([self._live[page][1] for page in touched])[start : start + size]

    def restore(self, address: int, size: int) -> None:
        if size > 0:
            self.write(address, self.pristine(address, size))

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
        for page in self.changed_pages():
            if page in self.code_pages:
                self.on_code_write(page, PAGE)
            offset, pristine = self._live[page]
            self.buffer[offset : offset + PAGE] = pristine
        if junk is not self.junk:
            self.junk = junk
            for page, (offset, _) in self._live.items():
                self._fill(page, offset)
