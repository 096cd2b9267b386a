"""A table with an entry for each byte of a block, in which a long run of one entry costs little."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")

_PAGE = 128


class ByteTable(Generic[T]):
    """Maps offsets to entries, which are None until they are set.

    It is kept in pages. A page is a tuple, so tables can share it, and so can all the pages of a run.
    """

    __slots__ = ("_pages",)
    _EMPTY: tuple[None, ...] = (None,) * _PAGE

    def __init__(self) -> None:
        self._pages: dict[int, tuple[T | None, ...]] = {}

    def __getitem__(self, offset: int) -> T | None:
        return self._pages.get(offset // _PAGE, self._EMPTY)[offset % _PAGE]

    def stretch(self, offset: int, size: int) -> Sequence[T | None]:
        """Return the entries of some bytes."""
        number, start = divmod(offset, _PAGE)
        if start + size <= _PAGE:
            return self._pages.get(number, self._EMPTY)[start : start + size]
        return [self[each] for each in range(offset, offset + size)]

    def is_empty(self, offset: int, size: int) -> bool:
        """Say whether the entries of some bytes are all None."""
        pages = self._pages
        return not any(
            entry is not None
            for number, start, end in _pieces(offset, size)
            if number in pages
            for entry in pages[number][start:end]
        )

    def copy(self, offset: int, size: int) -> ByteTable[T]:
        """Return a table that has the present entries of at least these bytes."""
        table: ByteTable[T] = ByteTable()
        table._pages = {number: self._pages[number] for number, _, _ in _pieces(offset, size) if number in self._pages}
        return table

    def put(self, offset: int, entries: Sequence[T | None]) -> None:
        """Set the entries of some bytes."""
        for number, start, end in _pieces(offset, len(entries)):
            first = number * _PAGE + start - offset
            self._replace(number, start, tuple(entries[first : first + end - start]))

    def fill(self, offset: int, size: int, entry: T | None) -> None:
        """Give some bytes one entry."""
        run = (entry,) * min(size, _PAGE)
        for number, start, end in _pieces(offset, size):
            if entry is not None or number in self._pages:
                self._replace(number, start, run[: end - start])

    def _replace(self, number: int, start: int, entries: tuple[T | None, ...]) -> None:
        if len(entries) < _PAGE:
            page = self._pages.get(number, self._EMPTY)
            entries = page[:start] + entries + page[start + len(entries) :]
        self._pages[number] = entries


def _pieces(offset: int, size: int) -> Iterator[tuple[int, int, int]]:
    """Yield the number of each page that some bytes are in, with where they start and end there."""
    end = offset + size
    while offset < end:
        number, start = divmod(offset, _PAGE)
        length = min(_PAGE - start, end - offset)
        yield number, start, start + length
        offset += length
