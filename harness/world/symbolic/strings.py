"""Strings of bytes whose contents and length may be symbolic."""

from __future__ import annotations

import codecs
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

from ...symbolic import Number, Symbolic, all_of, any_of, choose, minimum, negate, pin, select, value_of

_ASCII_END = 0x80
_CASE_DISTANCE = ord("a") - ord("A")
_SUPERSETS_OF_ASCII = ("ascii", "utf-8", "iso8859-1", "cp1252")
"""The usual encodings in which each byte below `_ASCII_END` is the character of that number."""


def symbolic_bytes(cells: Iterable[Number], size: Number | None = None) -> bytes | SymbolicBytes:
    """Return the string of these bytes, or of the first `size` of them. It is plain if they all are."""
    if type(cells) is bytes and size is None:
        return cells
    listed: list[Any] = list(cells)
    if size is None:
        size = len(listed)
    if not isinstance(size, Symbolic):
        listed = listed[:size]
        if not any(isinstance(cell, Symbolic) for cell in listed):
            return bytes(listed)
    return SymbolicBytes(listed, size)


def c_string(cells: Iterable[Number]) -> bytes | SymbolicBytes:
    """Return the bytes before the first NUL. No byte is taken from `cells` after one that is surely a NUL."""
    taken = []
    for cell in cells:
        if not isinstance(cell, Symbolic) and cell == 0:
            break
        taken.append(cell)
    size: Number = len(taken)
    for position in reversed(range(len(taken))):
        size = choose(taken[position] == 0, position, size)
    return SymbolicBytes(taken, size, ends_at_nul=True) if isinstance(size, Symbolic) else symbolic_bytes(taken)


def _pinning(operation: Callable[[Any, Any], Any]) -> Callable[[SymbolicBytes, Any], Any]:
    return lambda self, other: operation(bytes(self), bytes(other) if type(other) is SymbolicBytes else other)


class SymbolicBytes:
    """Behaves as `bytes` does. What has no method of its own here pins the whole string, which is slow but exact."""

    __slots__ = ("_ends_at_nul", "cells", "size")

    def __init__(self, cells: Sequence[Number], size: Number | None = None, ends_at_nul: bool = False) -> None:
        self.cells = cells
        """As many bytes as the string can have. Those from `size` on are no part of it."""
        self.size = len(cells) if size is None else size
        self._ends_at_nul = ends_at_nul

    @property
    def value(self) -> bytes:
        """The string in the present world. Reading it records nothing."""
        return bytes(map(value_of, self.cells[: value_of(self.size)]))

    def __bytes__(self) -> bytes:
        return bytes(map(pin, self.cells[: len(self)]))

    def __buffer__(self, flags: int) -> memoryview:
        return memoryview(bytes(self))

    def __len__(self) -> int:
        if self._ends_at_nul:
            return sum(1 for _ in self)
        return pin(self.size)

    def _reaches(self, position: int) -> Number:
        """Return whether the string has a byte at a position, given that it has all the earlier ones."""
        if position >= len(self.cells):
            return False
        # This is the test that C code makes, so both sides come to the same decision.
        return self.cells[position] != 0 if self._ends_at_nul else position < self.size

    def __bool__(self) -> bool:
        return bool(self._reaches(0))

    def __iter__(self) -> Iterator[Number]:
        for position, cell in enumerate(self.cells):
            if not self._reaches(position):
                return
            yield cell

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            if index.start is None and index.step is None and type(index.stop) is int and index.stop >= 0:
                return symbolic_bytes(self.cells[: index.stop], minimum(self.size, index.stop))
            return symbolic_bytes(self.cells[: len(self)][index])
        if not isinstance(index, Symbolic):
            index = operator.index(index)
        if index < 0:
            index += self.size
        if index >= self.size:
            raise IndexError("index out of range")
        return select(self.cells, index)

    def _starts_with(self, prefix: Any) -> Number:
        if type(prefix) is SymbolicBytes:
            prefix = prefix.cells[: len(prefix)]
        elif not isinstance(prefix, bytes | bytearray):
            raise TypeError(f"a bytes-like object is required, not {type(prefix).__name__!r}")
        if len(prefix) > len(self.cells):
            return False
        pairs = list(zip(self.cells, prefix, strict=False))
        if self._ends_at_nul:
            return all_of((cell == wanted) & (wanted != 0) for cell, wanted in pairs)
        return all_of(cell == wanted for cell, wanted in pairs) & (self.size >= len(prefix))

    def startswith(self, prefix: Any, *bounds: Any) -> Number:
        """Return whether the string starts with a prefix, or with any of a tuple of them."""
        if bounds:
            return bytes(self).startswith(prefix, *bounds)
        return any_of(map(self._starts_with, prefix if isinstance(prefix, tuple) else [prefix]))

    def endswith(self, suffix: Any, *bounds: Any) -> Number:
        """Return whether the string ends with a suffix, or with any of a tuple of them."""
        if bounds:
            return bytes(self).endswith(suffix, *bounds)
        backwards = SymbolicBytes(self.cells[: len(self)][::-1])
        return any_of(backwards._starts_with(each[::-1]) for each in (suffix if type(suffix) is tuple else [suffix]))

    def __eq__(self, other: object) -> Any:
        if type(other) is SymbolicBytes:
            pairs = enumerate(zip(self.cells, other.cells, strict=False))
            return all_of((n >= self.size) | (a == b) for n, (a, b) in pairs) & (self.size == other.size)
        if isinstance(other, bytes | bytearray):
            return all_of([self._starts_with(other), negate(self._reaches(len(other)))])
        return NotImplemented

    def __ne__(self, other: object) -> Any:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else negate(equal)

    def _matches(self, part: Any) -> list[Number]:
        """Return, for each position, whether a string or a byte is found there."""
        if isinstance(part, int):
            if not 0 <= part <= 0xFF:
                raise ValueError("byte must be in range(0, 256)")
            part = SymbolicBytes([part])
        starts = range(len(self.cells) + 1)
        return [SymbolicBytes(self.cells[n:], self.size - n)._starts_with(part) for n in starts]

    def __contains__(self, part: Any) -> bool:
        return bool(any_of(self._matches(part)))

    def find(self, part: Any, *bounds: Any) -> Number:
        """Return the first position of a string or a byte, or -1."""
        if bounds:
            return bytes(self).find(part, *bounds)
        first: Number = -1
        for position, is_there in reversed(list(enumerate(self._matches(part)))):
            first = choose(is_there, position, first)
        return first

    def _with_letters_moved(self, first: str, last: str, distance: int) -> SymbolicBytes:
        cells = [choose((cell >= ord(first)) & (cell <= ord(last)), cell + distance, cell) for cell in self.cells]
        return SymbolicBytes(cells, self.size, self._ends_at_nul)

    def lower(self) -> SymbolicBytes:
        """Return the string with its capital letters made small."""
        return self._with_letters_moved("A", "Z", _CASE_DISTANCE)

    def upper(self) -> SymbolicBytes:
        """Return the string with its small letters made capital."""
        return self._with_letters_moved("a", "z", -_CASE_DISTANCE)

    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str | SymbolicText:
        """Return the text. It stays symbolic if it is all ASCII, which is a decision."""
        is_ascii = all_of((n >= self.size) | (cell < _ASCII_END) for n, cell in enumerate(self.cells))
        if codecs.lookup(encoding).name in _SUPERSETS_OF_ASCII and is_ascii:
            return SymbolicText(self)
        return bytes(self).decode(encoding, errors)

    def __add__(self, other: object) -> Any:
        if not isinstance(other, bytes | bytearray):
            return NotImplemented
        return symbolic_bytes([*self, *other])

    def __radd__(self, other: object) -> Any:
        if isinstance(other, bytearray):
            return other + bytes(self)
        if not isinstance(other, bytes):
            return NotImplemented
        return symbolic_bytes([*other, *self.cells], len(other) + self.size)

    __lt__ = _pinning(operator.lt)
    __le__ = _pinning(operator.le)
    __gt__ = _pinning(operator.gt)
    __ge__ = _pinning(operator.ge)
    __mul__ = __rmul__ = _pinning(operator.mul)
    __mod__ = _pinning(operator.mod)

    def __hash__(self) -> int:
        return hash(bytes(self))

    def __int__(self) -> int:
        return int(bytes(self))

    def __repr__(self) -> str:
        return repr(bytes(self))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or not hasattr(bytes, name):
            raise AttributeError(f"'bytes' object has no attribute '{name}'")
        return getattr(bytes(self), name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Makes `isinstance(x, bytes)` true, as it is for the plain string."""
        return bytes

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _encoded(text: Any) -> Any:
    """Return the bytes that ASCII bytes must be to spell a text, or each of a tuple of texts."""
    if isinstance(text, tuple):
        return tuple(map(_encoded, text))
    if type(text) is SymbolicText:
        return text.data
    if not isinstance(text, str):
        raise TypeError(f"must be str, not {type(text).__name__}")
    return text.encode("utf-8", "surrogatepass")


def _pinning_text(operation: Callable[[Any, Any], Any]) -> Callable[[SymbolicText, Any], Any]:
    return lambda self, other: operation(str(self), str(other) if type(other) is SymbolicText else other)


class SymbolicText:
    """Behaves as the `str` that some ASCII bytes spell. Comparisons are followed, and all else pins what it uses."""

    __slots__ = ("data",)

    def __init__(self, data: SymbolicBytes) -> None:
        self.data = data

    def __str__(self) -> str:
        return bytes(self.data).decode("ascii")

    def __len__(self) -> int:
        return len(self.data)

    def __bool__(self) -> bool:
        return bool(self.data)

    def __iter__(self) -> Iterator[str]:
        return (chr(pin(cell)) for cell in self.data)

    def __getitem__(self, index: Any) -> str | SymbolicText:
        part = self.data[index]
        if not isinstance(index, slice):
            return chr(part)
        return SymbolicText(part) if type(part) is SymbolicBytes else str(part, "ascii")

    def __eq__(self, other: object) -> Any:
        return self.data == _encoded(other) if isinstance(other, str) else NotImplemented

    def __ne__(self, other: object) -> Any:
        return self.data != _encoded(other) if isinstance(other, str) else NotImplemented

    def __contains__(self, part: Any) -> bool:
        return _encoded(part) in self.data

    def startswith(self, prefix: Any, *bounds: Any) -> Number:
        """Return whether the text starts with a prefix, or with any of a tuple of them."""
        return self.data.startswith(_encoded(prefix), *bounds)

    def endswith(self, suffix: Any, *bounds: Any) -> Number:
        """Return whether the text ends with a suffix, or with any of a tuple of them."""
        return self.data.endswith(_encoded(suffix), *bounds)

    def lower(self) -> SymbolicText:
        """Return the text with its capital letters made small."""
        return SymbolicText(self.data.lower())

    def upper(self) -> SymbolicText:
        """Return the text with its small letters made capital."""
        return SymbolicText(self.data.upper())

    __lt__ = _pinning_text(operator.lt)
    __le__ = _pinning_text(operator.le)
    __gt__ = _pinning_text(operator.gt)
    __ge__ = _pinning_text(operator.ge)
    __add__ = _pinning_text(operator.add)
    __radd__ = _pinning_text(lambda text, other: other + text)
    __mul__ = __rmul__ = _pinning_text(operator.mul)
    __mod__ = _pinning_text(operator.mod)
    __format__ = _pinning_text(format)

    def __hash__(self) -> int:
        return hash(str(self))

    def __int__(self) -> int:
        return int(str(self))

    def __repr__(self) -> str:
        return repr(str(self))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or not hasattr(str, name):
            raise AttributeError(f"'str' object has no attribute '{name}'")
        return getattr(str(self), name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Makes `isinstance(x, str)` true, as it is for the plain text."""
        return str
