"""Strings of bytes whose contents and length may be symbolic."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

from ...symbolic import Number, Symbolic, all_of, any_of, choose, minimum, negate, pin, select, value_of


def symbolic_bytes(cells: Iterable[Number], size: Number | None = None) -> bytes | SymbolicBytes:
    """Return the string of these bytes, or of the first `size` of them. It is plain if they all are."""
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

    def __contains__(self, part: Any) -> bool:
        if isinstance(part, int):
            if not 0 <= part <= 0xFF:
                raise ValueError("byte must be in range(0, 256)")
            part = SymbolicBytes([part])
        starts = range(len(self.cells) + 1)
        return bool(any_of(SymbolicBytes(self.cells[n:], self.size - n)._starts_with(part) for n in starts))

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
