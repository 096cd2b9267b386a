"""A stand-in for the values of an `enum.IntFlag`, which Python would pin at each `Status(x)` and `x | Status.ILL`."""

from __future__ import annotations

import enum
import operator
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from ....symbolic import Number, Symbolic, number, pin, term_of, value_of


@lru_cache(maxsize=256)
def is_followed_flag(cls: type) -> bool:
    """Say whether a class is an IntFlag that takes any bits, and does with them what Python's own does."""
    if not issubclass(cls, enum.IntFlag) or getattr(cls, "_boundary_", None) is not enum.KEEP:
        return False
    members = [getattr(each, "__func__", each) for base in cls.__mro__ for each in vars(base).values()]
    functions = [each for each in members if hasattr(each, "__code__") and each.__name__.startswith("_")]
    return all(function.__module__ == "enum" for function in functions)


def as_flag(cls: type, bits: Number) -> Any:
    """Return `cls(bits)`. Python gives negative numbers another meaning, so they are pinned."""
    if isinstance(bits, Symbolic) and bits >= 0:
        return SymbolicFlag(cls, bits)
    return cls(pin(bits))


def bitwise_operand(value: Any) -> Any:
    """Return an operand of `&`, `|` or `^`, in a form that leaves a symbolic one beside it unpinned."""
    kind: Any = type(value)
    if type(kind) is enum.EnumType and is_followed_flag(kind):
        return SymbolicFlag(kind, int(value))
    return value


def _bitwise(operation: Callable[[Any, Any], Any], is_reflected: bool = False) -> Callable[[SymbolicFlag, Any], Any]:
    def method(self: SymbolicFlag, other: Any) -> Any:
        kind: type = other.__class__
        if kind not in (int, self.flag_class):  # Python's rules then depend on the order and the classes.
            other = other.real() if type(other) is SymbolicFlag else pin(other)
            return operation(other, self.real()) if is_reflected else operation(self.real(), other)
        return as_flag(self.flag_class, operation(self.bits(), +other))

    return method


class SymbolicFlag(Symbolic):
    """A symbolic integer that passes for a value of a flag class. Whatever asks for its name or its members pins it."""

    __slots__ = ("flag_class",)

    def __init__(self, flag_class: type, bits: Number) -> None:
        self.flag_class = flag_class
        self.value = int(value_of(bits))
        self.term = term_of(bits)

    def bits(self) -> Number:
        """Return it as a mere integer."""
        return number(self.value, self.term)

    def real(self) -> Any:
        """Pin it, and return the real flag."""
        return self.flag_class(pin(self.bits()))

    __and__, __rand__ = _bitwise(operator.and_), _bitwise(operator.and_, is_reflected=True)
    __or__, __ror__ = _bitwise(operator.or_), _bitwise(operator.or_, is_reflected=True)
    __xor__, __rxor__ = _bitwise(operator.xor), _bitwise(operator.xor, is_reflected=True)

    def has(self, other: Any) -> Any:
        """Return `other in self`, with no decision."""
        if not isinstance(other, self.flag_class):
            return other in self.real()
        wanted: Any = other
        return self.bits() & +wanted == +wanted

    def __contains__(self, other: Any) -> bool:
        return bool(self.has(other))

    def __invert__(self) -> Any:
        return ~self.real()

    def __iter__(self) -> Iterator[Any]:
        yield from self.real()

    def __len__(self) -> int:
        return len(self.real())

    def __repr__(self) -> str:
        return repr(self.real())

    def __str__(self) -> str:
        return str(self.real())

    def __getattr__(self, name: str) -> Any:
        return self.bits() if name == "_value_" else getattr(self.real(), name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self.flag_class
