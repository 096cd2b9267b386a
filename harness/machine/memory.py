"""Guest memory: one buffer, filled a page at a time on first use, that knows what was written."""

from __future__ import annotations

import mmap
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from ..platforms.base import Platform
from ..support.errors import Halt
from ..support.junk import USUAL, Junk

PAGE = 0x1000
_MOST_CHANGES = 4096
_starts_with = bytes.startswith

Segment = tuple[int, bytes]


class Span:
    """Some bytes of guest memory."""

    __slots__ = ("address", "live", "pages", "pristine")

    def __init__(self, address: int, live: memoryview, pristine: memoryview) -> None:
        self.address, self.live, self.pristine = address, live, pristine
        self.pages = frozenset(pages(address, len(live)))


def pages(address: int, size: int) -> range:
    return range(address & -PAGE, address + size, PAGE)


def changes(start: int, pristine: bytes, live: bytes | bytearray | memoryview) -> Iterable[tuple[int, int]]:
    """The address and value of each byte that is not pristine."""
    if pristine.startswith(live):
        return ()
    return ((at, now) for at, (now, before) in enumerate(zip(live, pristine, strict=True), start) if now != before)


class Memory:
    """A page is pristine when it holds the image's bytes, and junk wherever the image has none."""

    def __init__(self, platform: Platform, segments: Sequence[Segment]) -> None:
        self.platform = platform
        self.junk = USUAL
        self.dirty: set[int] = set()
        """Pages that may differ from pristine. It outlives a world, as the guest's right to write does."""
        self._is_pristine = False
        """Whether all was pristine when last compared, which spares `reset` the same search."""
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
        self._without_junk: set[int] = set()
        """Pages that the image fills."""
        self._aside: list[Span] = []
        self._aside_pages = frozenset[int]()
        self._checked: set[int] = set()
        self._compared: dict[Junk, tuple[list[bytes], list[memoryview]]] = {}  # for those pages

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
            if end - first == PAGE:
                self._without_junk.add(page)
        return bytes(data)

    def span(self, address: int, size: int) -> Span:
        span = self._spans.get((address, size))
        if span is None:
            folded = self.platform.fold(address)
            offset = self.offset(folded, size)
            if offset is None:
                raise Halt(f"there is no memory at {address:#010x}")
            if len(self._spans) > 20_000:
                self._spans.clear()
            part = slice(offset, offset + size)
            span = self._spans[address, size] = Span(folded, self._view[part], self._pristine[part])
        return span

    def set_aside(self, places: Iterable[tuple[int, int]]) -> None:
        """Every world fills these addresses and sizes anew through their spans, so they need not be pristine."""
        self._aside = sorted((self.span(*place) for place in places if place[1]), key=lambda span: span.address)
        self._aside_pages = frozenset().union(*(span.pages for span in self._aside))

    def aside_may_change(self) -> None:
        """Any code there is to be read anew."""
        if not self.code_pages.isdisjoint(self._aside_pages):
            self._tell_code(self._aside)

    def is_steady(self, address: int, size: int) -> bool:
        """Whether these bytes are in pages that no world has changed."""
        return all(page not in self.dirty and page not in self._aside_pages for page in pages(address, size))

    def window(self, addresses: range) -> memoryview:
        """A live view, of which only what has been read or written through `Memory` is filled."""
        offset = self.offset(addresses.start)
        assert offset is not None
        return self._view[offset : offset + len(addresses)]

    def read(self, address: int, size: int) -> bytes:
        return (self._spans.get((address, size)) or self.span(address, size)).live.tobytes()

    def writable(self, address: int, size: int) -> memoryview:
        """A live view of bytes that are about to change."""
        span = self._spans.get((address, size)) or self.span(address, size)
        if not self.code_pages.isdisjoint(span.pages):
            self.on_code_write(span.address, size)
        self.dirty |= span.pages
        self._is_pristine = False
        return span.live

    def write(self, address: int, data: bytes | bytearray | memoryview) -> memoryview:
        """Store `data`, and return a live view of where it went."""
        view = self.writable(address, len(data))
        view[:] = data
        return view

    def _tell_code(self, spans: Iterable[Span]) -> None:
        for span in spans:
            if not self.code_pages.isdisjoint(span.pages):
                self.on_code_write(span.address, len(span.live))

    def pristine(self, address: int, size: int) -> memoryview:
        return self.span(address, size).pristine

    def in_image(self, address: int, size: int = 1) -> bool:
        """Whether the image has any of these bytes."""
        address = self.platform.fold(address)
        return any(-size < address - start < len(segment) for start, segment in self._segments)

    def _parts(self, page: int) -> Iterator[tuple[int, bytes, memoryview]]:
        """The address, pristine bytes and live view of each part of a page that is not set aside."""
        (offset, pristine), start = self._live[page], 0
        taken = [(span.address - page, len(span.live)) for span in self._aside if page in span.pages]
        for end, size in (*taken, (PAGE, 0)):
            if start < end:
                yield page + start, pristine[start:end], self._view[offset + start : offset + end]
            start = end + size

    def changed_but_for(self, spans: Sequence[Span]) -> tuple[tuple[int, int], ...]:
        """Make these spans pristine, and return the address and value of the first few other bytes that are not."""
        for span in spans:
            span.live[:] = span.pristine
        if not self.code_pages.isdisjoint(self.dirty):
            self._tell_code(spans)
        pristine, live = (self._checked == self.dirty and self._compared.get(self.junk)) or self._compare()
        if all(map(_starts_with, pristine, live)):  # the one comparison that copies nothing
            self._is_pristine = True
            return ()
        return tuple(islice(self._changes(), _MOST_CHANGES))

    def _compare(self) -> tuple[list[bytes], list[memoryview]]:
        """Parts that are all junk are compared with one page of it, which stays in the processor's cache."""
        if self._checked != self.dirty or len(self._compared) > 8:
            self._checked, self._compared = set(self.dirty), {}
        parts, junk = [part for page in self.dirty for part in self._parts(page)], self.junk.at(0, PAGE)
        pristine = [junk if junk.startswith(data) else data for _, data, _ in parts]
        self._compared[self.junk] = compared = pristine, [live for _, _, live in parts]
        return compared

    def _changes(self) -> Iterator[tuple[int, int]]:
        for page in sorted(self.dirty):
            for part in self._parts(page):
                yield from changes(*part)

    def _restore_pages(self) -> None:
        for page in self.dirty:
            offset, pristine = self._live[page]
            if self.buffer[offset : offset + PAGE] != pristine:
                if page in self.code_pages:
                    self.on_code_write(page, PAGE)
                self.buffer[offset : offset + PAGE] = pristine

    def reset(self, junk: Junk) -> None:
        """Make all pristine, for a world to be put in."""
        if not self._is_pristine:
            self._restore_pages()
        self._is_pristine = False
        self.aside_may_change()
        if junk is not self.junk:
            self.junk = junk
            for page, (offset, _) in self._live.items():
                if page not in self._without_junk:
                    self._fill(page, offset)
