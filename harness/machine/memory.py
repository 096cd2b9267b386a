"""The memory of the guest, which is the emulated program.

It is one buffer, filled a page at a time on first use, and it knows which pages were written. A byte is *pristine*
when it holds what the image has there, or junk if the image has nothing. Every world starts from pristine memory.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from ..image.image import Segment
from ..platforms.base import Platform
from ..platforms.convention import round_up
from ..support.errors import Halt, HaltKind
from ..support.junk import USUAL, Junk
from . import mappings

PAGE = 0x1000
_MOST_CHANGES = 4096
_MOST_CACHED_SPANS = 20_000
_MOST_CACHED_JUNKS = 8
_starts_with = bytes.startswith


class Span:
    """Some bytes of guest memory, as two views: what they hold now, and what they hold when pristine."""

    __slots__ = ("address", "live", "pages", "pristine")

    def __init__(self, address: int, live: memoryview, pristine: memoryview) -> None:
        self.address = address
        self.live = live
        self.pristine = pristine
        self.pages = frozenset(pages(address, len(live)))


def pages(address: int, size: int) -> range:
    """Return the address of each page that these bytes touch."""
    return range(address & -PAGE, address + size, PAGE)


def changes(start: int, pristine: bytes, live: bytes | bytearray | memoryview) -> Iterable[tuple[int, int]]:
    """Return the address and value of each byte of `live`, which is at `start`, that differs from `pristine`."""
    if pristine.startswith(live):
        return ()
    return ((at, now) for at, (now, before) in enumerate(zip(live, pristine, strict=True), start) if now != before)


def _ignore(address: int, size: int) -> None:
    """Serve as `Memory.on_code_write` until a machine sets its own."""


def _ignore_page(page: int) -> None:
    """Serve as `Memory.on_first_use` until someone sets their own."""


class Memory:
    """All the regions of one machine. Hardware registers are plain bytes here; the machine's bus gives them meaning."""

    def __init__(self, platform: Platform, segments: Sequence[Segment]) -> None:
        self.platform = platform
        self.junk = USUAL
        self.dirty: set[int] = set()
        """The pages that may differ from pristine. It outlives a world, as does the guest's right to write to them."""
        self.code_pages: set[int] = set()
        """The pages from which code has run."""
        self.on_code_write: Callable[[int, int], None] = _ignore
        """Is told the address and size of each write by Python to one of `code_pages`."""
        self.on_first_use: Callable[[int], None] = _ignore_page
        """Is told of each page that has just been filled, and may then put other bytes in it."""
        self._segments = [(platform.fold(start), data) for start, data in (*segments, *platform.built_in.segments)]
        self._shifts: dict[int, int] = {}  # by a region's start: what to add to an address to get its offset
        size = 0
        for region in platform.regions:
            self._shifts[region.start] = size - region.start
            size += round_up(region.size, PAGE)
        self.buffer = mappings.allocate(size)
        self._pristine_buffer = mappings.allocate(size)
        self._view = memoryview(self.buffer)
        self._pristine_view = memoryview(self._pristine_buffer)
        self._filled: dict[int, tuple[int, bytes]] = {}  # by page: its offset in the buffer, and its pristine bytes
        self._pristine_page = lru_cache(maxsize=1024)(self._make_page)
        self._pages_without_junk: set[int] = set()
        self._spans: dict[tuple[int, int], Span] = {}
        self._aside: list[Span] = []
        self._aside_pages = frozenset[int]()
        self._is_pristine = False  # It was so when last compared, which spares `reset` the same search.
        self._compared_pages: set[int] = set()
        self._compared_parts: dict[Junk, tuple[list[bytes], list[memoryview]]] = {}

    def close(self) -> None:
        """Give the memory back. Nothing may be read or written afterwards, through a view either."""
        self.on_code_write = _ignore
        self.on_first_use = _ignore_page
        self._pristine_page.cache_clear()
        for cache in (self._filled, self._spans, self._aside, self._compared_parts):
            cache.clear()
        self._view.release()
        self._pristine_view.release()
        mappings.release(self.buffer)
        mappings.release(self._pristine_buffer)

    def offset(self, address: int, size: int = 1) -> int | None:
        """Fill the pages of these bytes, and return their offset in `buffer`; or None if no one region has them all."""
        region = self.platform.region(address, size)
        if region is None:
            return None
        shift = self._shifts[region.start]
        for page in pages(address, size):
            if page not in self._filled:
                self._fill(page, page + shift)
                self.on_first_use(page)
        return address + shift

    def forget(self, unused: Iterable[int]) -> None:
        """Make these pages be filled anew at their next use. Only `Machine.forget_pages` may call this."""
        for page in unused:
            self._filled.pop(page, None)
            self.dirty.discard(page)
        self._spans.clear()

    def _fill(self, page: int, offset: int) -> None:
        data = self._pristine_page(page, self.junk)
        self._filled[page] = offset, data
        self.buffer[offset : offset + PAGE] = data
        self._pristine_view[offset : offset + PAGE] = data

    def _make_page(self, page: int, junk: Junk) -> bytes:
        data = bytearray(junk.at(page, PAGE))
        for start, segment in self._segments:
            first = max(page, start)
            end = min(page + PAGE, start + len(segment))
            if first < end:
                data[first - page : end - page] = segment[first - start : end - start]
            if end - first == PAGE:
                self._pages_without_junk.add(page)
        return bytes(data)

    def span(self, address: int, size: int) -> Span:
        """Return the views of these bytes, which may be in a mirror. Raise Halt if there is no such memory."""
        span = self._spans.get((address, size))
        if span is None:
            folded = self.platform.fold(address)
            offset = self.offset(folded, size)
            if offset is None:
                raise Halt(f"there is no memory at {address:#010x}", kind=HaltKind.BAD_ACCESS, target=address)
            if len(self._spans) > _MOST_CACHED_SPANS:
                self._spans.clear()
            part = slice(offset, offset + size)
            span = self._spans[address, size] = Span(folded, self._view[part], self._pristine_view[part])
        return span

    def set_aside(self, places: Iterable[tuple[int, int]]) -> None:
        """Name the addresses and sizes that every world fills through their spans, so that they are never restored."""
        spans = [self.span(address, size) for address, size in places if size]
        self._aside = sorted(spans, key=lambda span: span.address)
        self._aside_pages = frozenset().union(*(span.pages for span in spans))

    def aside_may_change(self) -> None:
        """Say that the bytes set aside are about to be written, so that any code in them is read anew."""
        if not self.code_pages.isdisjoint(self._aside_pages):
            self._report_code_writes(self._aside)

    def is_steady(self, address: int, size: int) -> bool:
        """Say whether these bytes are in pages that no world has changed."""
        return all(page not in self.dirty and page not in self._aside_pages for page in pages(address, size))

    def window(self, addresses: range) -> memoryview:
        """Return a live view of a large range. Only the pages that were read or written through `Memory` are filled."""
        offset = self.offset(addresses.start)
        assert offset is not None
        return self._view[offset : offset + len(addresses)]

    def read(self, address: int, size: int) -> bytes:
        """Return a copy of these bytes."""
        span = self._spans.get((address, size)) or self.span(address, size)
        return span.live.tobytes()

    def read_number(self, address: int, size: int) -> int:
        """Return these bytes as an unsigned number, in the machine's byte order."""
        return int.from_bytes(self.read(address, size), self.platform.byte_order)

    def writable(self, address: int, size: int) -> memoryview:
        """Return a live view of bytes that the caller is about to change."""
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

    def _report_code_writes(self, spans: Iterable[Span]) -> None:
        for span in spans:
            if not self.code_pages.isdisjoint(span.pages):
                self.on_code_write(span.address, len(span.live))

    def pristine(self, address: int, size: int) -> memoryview:
        """Return a view of what these bytes hold when they are pristine."""
        return self.span(address, size).pristine

    def in_image(self, address: int, size: int = 1) -> bool:
        """Say whether the image has any of these bytes."""
        address = self.platform.fold(address)
        return any(-size < address - start < len(segment) for start, segment in self._segments)

    def has_in_image(self, address: int, size: int) -> bool:
        """Say whether one segment of the image has all of these bytes."""
        address = self.platform.fold(address)
        return any(0 <= address - start <= len(segment) - size for start, segment in self._segments)

    def _parts(self, page: int) -> Iterator[tuple[int, bytes, memoryview]]:
        """Yield the address, the pristine bytes and a live view of each part of a page that is not set aside."""
        offset, pristine = self._filled[page]
        gaps = [(span.address - page, len(span.live)) for span in self._aside if page in span.pages]
        start = 0
        for end, gap_size in (*gaps, (PAGE, 0)):
            if start < end:
                yield page + start, pristine[start:end], self._view[offset + start : offset + end]
            start = end + gap_size

    def changed_but_for(self, spans: Sequence[Span]) -> tuple[tuple[int, int], ...]:
        """Make these spans pristine, and return the address and value of the first few other bytes that are not."""
        for span in spans:
            span.live[:] = span.pristine
        if not self.code_pages.isdisjoint(self.dirty):
            self._report_code_writes(spans)
        parts = self._compared_parts.get(self.junk)
        if parts is None or self._compared_pages != self.dirty:
            parts = self._list_parts()
        pristine, live = parts
        if all(map(_starts_with, pristine, live)):  # This is the one way to compare that copies nothing.
            self._is_pristine = True
            return ()
        return tuple(islice(self._changes(), _MOST_CHANGES))

    def _list_parts(self) -> tuple[list[bytes], list[memoryview]]:
        """List and remember the pristine bytes and the live view of each part of the dirty pages."""
        if self._compared_pages != self.dirty or len(self._compared_parts) > _MOST_CACHED_JUNKS:
            self._compared_pages = set(self.dirty)
            self._compared_parts = {}
        parts = [part for page in self.dirty for part in self._parts(page)]
        # Parts that are all junk are compared with one page of it, which stays in the processor's cache.
        junk = self.junk.at(0, PAGE)
        pristine = [junk if junk.startswith(data) else data for _, data, _ in parts]
        self._compared_parts[self.junk] = pristine, [live for _, _, live in parts]
        return self._compared_parts[self.junk]

    def _changes(self) -> Iterator[tuple[int, int]]:
        for page in sorted(self.dirty):
            for part in self._parts(page):
                yield from changes(*part)

    def _restore_pages(self) -> None:
        for page in self.dirty:
            offset, pristine = self._filled[page]
            if self.buffer[offset : offset + PAGE] != pristine:
                if page in self.code_pages:
                    self.on_code_write(page, PAGE)
                self.buffer[offset : offset + PAGE] = pristine

    def reset(self, junk: Junk) -> None:
        """Make all memory pristine amid this junk, ready for a world to be put in."""
        if not self._is_pristine:
            self._restore_pages()
        self._is_pristine = False
        self.aside_may_change()
        if junk is not self.junk:
            self.junk = junk
            for page, (offset, _) in self._filled.items():
                if page not in self._pages_without_junk:
                    self._fill(page, offset)
