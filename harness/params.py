"""How an argument or result is taken from either side, and what of it is compared.

A number or `ptr(T)` can be used as it is: a pointer is compared by what it points at, and by the fields
there at that moment. The classes here say otherwise.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from typing import TYPE_CHECKING, Any, Self

from .errors import DoesNotFit, InputError
from .machine.convention import Kind
from .world.arrays import quoted
from .world.plain import Names
from .world.pointers import Foreign, Pointer, address_of
from .world.scalars import Int
from .world.stage import Block
from .world.types import Plain, Scalar, Type, as_type
from .world.views import View

if TYPE_CHECKING:
    from .sides.live import LiveSide
    from .sides.original import OriginalSide

Taken = tuple[Any, Any]
"""A value as Python code sees it, and its raw form for the log."""

_LOCAL = -1
_LONGEST_TEXT = 1 << 16


class Param(ABC):
    kind: Kind | None = None
    """How it travels. None for a pointer, whose width is the machine's."""
    from_caller = True
    """Whether the port passes it, and an answer receives it."""
    written: Type[Any] | None = None
    """What an answer stores through it."""
    makes_value = True
    """If not, the value that it takes may be None."""

    def raw_only(self) -> Self:
        """The same, for where only the log has a use for it."""
        quicker = copy(self)
        quicker.makes_value = False
        return quicker

    @abstractmethod
    def from_guest(self, side: OriginalSide, word: int) -> Taken: ...

    @abstractmethod
    def from_port(self, side: LiveSide, value: Any) -> Taken: ...

    @abstractmethod
    def describe(self, name: str, raw: Any, names: Names) -> Iterator[tuple[str, Plain]]: ...

    def to_word(self, value: Any) -> int:
        return address_of(value)


class Number(Param):
    def __init__(self, type: Scalar[Any]) -> None:
        self.type, self.kind, self._mask = type, type.kind, type.mask

    def from_guest(self, side: OriginalSide, word: int) -> Taken:
        return self.type.from_word(word), word & self._mask

    def from_port(self, side: LiveSide, value: Any) -> Taken:
        word = self.type.to_word(value)
        return self.type.from_word(word), word & self._mask

    def describe(self, name: str, raw: int, names: Names) -> Iterator[tuple[str, Plain]]:
        yield name, self.type.plain_word(raw)

    def to_word(self, value: Any) -> int:
        return self.type.to_word(value)


class _Integer(Number):
    """The same, quicker."""

    def __init__(self, type: Int) -> None:
        super().__init__(type)
        self._low, self._high = type.low, type.high

    def from_guest(self, side: OriginalSide, word: int) -> Taken:
        raw = word & self._mask
        return raw if raw <= self._high else raw - self._mask - 1, raw

    def from_port(self, side: LiveSide, value: Any) -> Taken:
        if type(value) is int and self._low <= value <= self._high:
            return value, value & self._mask
        return super().from_port(side, value)


class ref(Param):
    """A pointer that is compared by what it points at, but not by the fields there."""

    def __init__(self, target: Any) -> None:
        self.pointer: Pointer[Any] = target if isinstance(target, Pointer) else Pointer(target, 4)

    def from_guest(self, side: LiveSide, word: int) -> Taken:
        pointer, allocations = self.pointer, side.run.allocations
        value = pointer.follow(side.stage, word) if self.makes_value else None
        return value, allocations.identity(word, pointer.target) if allocations else word

    def from_port(self, side: LiveSide, value: Any) -> Taken:
        return ref.from_guest(self, side, address_of(value))

    def describe(self, name: str, raw: Any, names: Names) -> Iterator[tuple[str, Plain]]:
        yield name, names.pointer(raw)


class data(Param):
    """A pointer that is compared by the fields behind it alone. The port passes a value."""

    def __init__(self, type: Any) -> None:
        self.type: Type[Any] = as_type(type)

    def from_guest(self, side: OriginalSide, word: int) -> Taken:
        if not word:
            return None, None
        type = self.type
        fields = side.read(word, type.size)
        return type.decode(side.stage, fields) if self.makes_value else None, side.run.declared(type, fields)

    def from_port(self, side: LiveSide, value: Any) -> Taken:
        if value is None:
            return None, None
        type = self.type
        block = Block(side.stage, 0, bytearray(type.blank))
        type.set(block, 0, value)
        fields = bytes(block.data)
        return type.decode(side.stage, fields) if self.makes_value else None, side.run.declared(type, fields)

    def describe(self, name: str, raw: bytes | None, names: Names) -> Iterator[tuple[str, Plain]]:
        return iter([(name, None)]) if raw is None else names.leaves(name, self.type, raw)


class _Pointed(ref):
    """What a plain `ptr(T)` stands for. A caller's local variable has no identity, only its fields."""

    def __init__(self, pointer: Pointer[Any]) -> None:
        super().__init__(pointer)
        self._data = data(pointer.target)

    def raw_only(self) -> Self:
        return self  # its fields are found through its value

    def _with_fields(self, side: LiveSide, view: Any, identity: int) -> Taken:
        if view is None or isinstance(view, Foreign):
            return view, (identity, None)
        type = self._data.type
        return view, (
            identity,
            side.run.declared(type, bytes(view._block.data[view._offset : view._offset + type.size])),
        )

    def from_guest(self, side: OriginalSide, word: int) -> Taken:  # type: ignore[override]
        if word not in side.machine.setup.stack:
            return self._with_fields(side, *ref.from_guest(self, side, word))
        value, raw = self._data.from_guest(side, word)
        return value, (_LOCAL, raw)

    def from_port(self, side: LiveSide, value: Any) -> Taken:
        if value is None or isinstance(value, (View, Foreign)):
            return self._with_fields(side, *ref.from_port(self, side, value))
        value, raw = self._data.from_port(side, value)
        return value, (_LOCAL, raw)

    def describe(self, name: str, raw: Any, names: Names) -> Iterator[tuple[str, Plain]]:
        identity, fields = raw
        yield name, "&(a local)" if identity == _LOCAL else names.pointer(identity)
        if fields is not None:
            yield from self._data.describe(name, fields, names)


class inout(data):
    """As `data`, and the answer then stores a value through it. The port gets that value as a result."""

    def __init__(self, type: Any) -> None:
        super().__init__(type)
        self.written = self.type


class _Unseen(Param):
    from_caller = False

    def from_guest(self, side: OriginalSide, word: int) -> Taken:
        return None, None

    def from_port(self, side: LiveSide, value: Any) -> Taken:
        return None, None

    def describe(self, name: str, raw: None, names: Names) -> Iterator[tuple[str, Plain]]:
        return iter(())


class out(_Unseen):
    """A pointer that the answer stores a value through. The port passes none, and gets it as a result."""

    def __init__(self, type: Any) -> None:
        self.written = as_type(type)


class _Text(Param):
    def from_guest(self, side: OriginalSide, word: int) -> Taken:
        return self.from_port(side, side.read_text(word, _LONGEST_TEXT) if word else None)

    def from_port(self, side: LiveSide, value: Any) -> Taken:
        if value is not None and not isinstance(value, (str, bytes)):
            raise DoesNotFit(f"{value!r:.80} is not text")
        raw = value.encode("utf-8", "surrogateescape") if isinstance(value, str) else value
        return None if raw is None else raw.decode("utf-8", "surrogateescape"), raw

    def describe(self, name: str, raw: bytes | None, names: Names) -> Iterator[tuple[str, Plain]]:
        yield name, None if raw is None else quoted(raw)


class text_at(_Text):
    """A pointer to a string object, which has a pointer to its C string at `offset`."""

    def __init__(self, offset: int, pointer_size: int = 4) -> None:
        self.offset, self.pointer_size = offset, pointer_size

    def from_guest(self, side: OriginalSide, word: int) -> Taken:
        inner = word and int.from_bytes(side.read(word + self.offset, self.pointer_size), "little")
        return super().from_guest(side, inner)


text: Param = _Text()
"""A pointer to a C string, which Python code sees as a `str`."""
unused: Param = _Unseen()
"""An integer argument that is not compared. The port leaves it out."""


def as_param(declared: object) -> Param:
    if isinstance(declared, Param):
        return declared
    if isinstance(declared, Scalar):
        return _Integer(declared) if isinstance(declared, Int) else Number(declared)
    if isinstance(declared, Pointer):
        return _Pointed(declared)
    raise InputError(f"{declared!r} cannot travel in a register: use a number type, ptr(...) or data(...)")


def as_result(declared: object) -> Param | None:
    if declared is None:
        return None
    return ref(declared) if isinstance(declared, Pointer) else as_param(declared)
