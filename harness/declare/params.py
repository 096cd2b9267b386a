"""How an argument or result is taken from either side, and what of it is compared.

A number or `ptr(T)` can be used as it is: a pointer is compared by what it points at, and by the fields
there at that moment. The classes here say otherwise.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from ..platforms.convention import Kind
from ..support.errors import DoesNotFit, InputError
from ..support.generated_source import specialised
from ..world.arrays import quoted
from ..world.memory import Block
from ..world.named_values import Names
from ..world.pointers import Foreign, Pointer, address_of
from ..world.scalars import Int
from ..world.types import Plain, Scalar, Type, as_type
from ..world.views import View

if TYPE_CHECKING:
    from ..sides.live import LiveSide
    from ..sides.original import OriginalSide

Taken = tuple[Any, Any]
"""A value as Python code sees it, and its raw form for the log."""
ValueReader = Callable[[Any], Taken]

_LOCAL = -1
_LONGEST_TEXT = 1 << 16


class Wanted(NamedTuple):
    """What is not wanted may be taken as None."""

    value: bool = True
    raw: bool = True


BOTH, RAW = Wanted(), Wanted(value=False)


class Param(ABC):
    kind: Kind | None = None
    """How it travels. None for a pointer, whose width is the machine's."""
    from_caller = True
    """Whether the port passes it, and an answer receives it."""
    written: Type[Any] | None = None
    """What an answer stores through it."""

    @abstractmethod
    def from_guest(self, side: OriginalSide, wanted: Wanted = BOTH) -> ValueReader:
        """What takes it from the word that it travels in."""

    @abstractmethod
    def from_port(self, side: LiveSide, wanted: Wanted = BOTH) -> ValueReader:
        """What takes it from a Python value."""

    @abstractmethod
    def describe(self, name: str, raw: Any, names: Names) -> Iterator[tuple[str, Plain]]: ...

    @property
    def to_word(self) -> Callable[[Any], int]:
        return address_of


class Number(Param):
    def __init__(self, type: Scalar[Any]) -> None:
        self.type, self.kind = type, type.kind

    def from_guest(self, side: OriginalSide, wanted: Wanted = BOTH) -> ValueReader:
        mask, from_word = self.type.mask, self.type.from_word
        if isinstance(self.type, Int) and not self.type.low:
            return lambda word: (raw := word & mask, raw)
        return lambda word: (from_word(word), word & mask)

    def from_port(self, side: LiveSide, wanted: Wanted = BOTH) -> ValueReader:
        mask, from_word, to_word = self.type.mask, self.type.from_word, self.type.to_word
        low, high = (self.type.low, self.type.high) if isinstance(self.type, Int) else (1, 0)

        def take(value: Any) -> Taken:
            if type(value) is int and low <= value <= high:
                return value, value & mask
            word = to_word(value)
            return from_word(word), word & mask

        return take

    def describe(self, name: str, raw: int, names: Names) -> Iterator[tuple[str, Plain]]:
        yield name, self.type.plain_word(raw)

    @property
    def to_word(self) -> Callable[[Any], int]:
        return self.type.to_word


class ref(Param):
    """A pointer that is compared by what it points at, but not by the fields there."""

    def __init__(self, target: Any) -> None:
        self.pointer: Pointer[Any] = target if isinstance(target, Pointer) else Pointer(target, 4)

    def _from_address(self, side: LiveSide, wanted: Wanted) -> ValueReader:
        follow, target, world_memory, follows = (
            self.pointer.follow,
            self.pointer.target,
            side.world_memory,
            wanted.value,
        )

        @specialised
        def take(address: int) -> Taken:
            allocations = side.run.allocations
            identity = allocations.identity(address, target) if allocations else address
            return follow(world_memory, address) if follows else None, identity

        return take

    def from_guest(self, side: OriginalSide, wanted: Wanted = BOTH) -> ValueReader:
        return self._from_address(side, wanted)

    def from_port(self, side: LiveSide, wanted: Wanted = BOTH) -> ValueReader:
        take = self._from_address(side, wanted)
        return lambda value: take(address_of(value))

    def describe(self, name: str, raw: Any, names: Names) -> Iterator[tuple[str, Plain]]:
        yield name, names.pointer(raw)


def _declared(side: LiveSide, type: Type[Any]) -> Callable[[Any], bytes]:
    """What gives the fields in some bytes, as they compare between sides."""
    mask, size, has_pointers = type.mask, type.size, bool(type.pointers)

    def fields(data: Any) -> bytes:
        if has_pointers and side.run.allocations:
            data = side.run.allocations.readdressed(type, data)
        return (int.from_bytes(data, "little") & mask).to_bytes(size, "little")

    return fields if type.padded or has_pointers else bytes


class data(Param):
    """A pointer that is compared by the fields behind it alone. The port passes a value."""

    def __init__(self, type: Any) -> None:
        self.type: Type[Any] = as_type(type)

    def _takers(self, side: LiveSide, wanted: Wanted) -> tuple[Any, Any]:
        """What gives its value and what gives its raw form, or None. Its pointers always pair their blocks."""
        declared = _declared(side, self.type) if wanted.raw or self.type.pointers else None
        return self.type.decoder(side.world_memory) if wanted.value else None, declared

    def from_guest(self, side: OriginalSide, wanted: Wanted = BOTH) -> ValueReader:
        (decode, declared), read, size = self._takers(side, wanted), side.read, self.type.size

        @specialised
        def take(address: int) -> Taken:
            if not address:
                return None, None
            fields = read(address, size)
            return decode and decode(fields), declared and declared(fields)

        return take

    def from_port(self, side: LiveSide, wanted: Wanted = BOTH) -> ValueReader:
        (decode, declared), blank, store = self._takers(side, wanted), self.type.blank, self.type.setter
        block = Block(side.world_memory, 0, bytearray(blank))

        @specialised
        def take(value: Any) -> Taken:
            if value is None:
                return None, None
            block.data[:] = blank
            store(block, 0, value)
            return decode and decode(block.data), declared and declared(block.data)

        return take

    def describe(self, name: str, raw: bytes | None, names: Names) -> Iterator[tuple[str, Plain]]:
        return iter([(name, None)]) if raw is None else names.leaves(name, self.type, raw)


class _Pointed(ref):
    """What a plain `ptr(T)` stands for. A caller's local variable has no identity, only its fields."""

    def __init__(self, pointer: Pointer[Any]) -> None:
        super().__init__(pointer)
        self._data = data(pointer.target)

    def _from_address(self, side: LiveSide, wanted: Wanted) -> ValueReader:
        locate, declared, size = (
            super()._from_address(side, BOTH),
            _declared(side, self._data.type),
            self._data.type.size,
        )

        @specialised
        def take(address: int) -> Taken:
            view, identity = locate(address)
            if not isinstance(view, View):
                return view, (identity, None)
            return view, (identity, declared(view._block.data[view._offset : view._offset + size]))

        return take

    def from_guest(self, side: OriginalSide, wanted: Wanted = BOTH) -> ValueReader:
        placed, local, stack = super().from_guest(side), self._data.from_guest(side, wanted), side.machine.setup.stack
        return lambda address: _as_local(*local(address)) if stack.start <= address < stack.stop else placed(address)

    def from_port(self, side: LiveSide, wanted: Wanted = BOTH) -> ValueReader:
        placed, local = super().from_port(side), self._data.from_port(side, wanted)
        return lambda value: (
            placed(value) if value is None or isinstance(value, (View, Foreign)) else _as_local(*local(value))
        )

    def describe(self, name: str, raw: Any, names: Names) -> Iterator[tuple[str, Plain]]:
        identity, fields = raw
        yield name, "&(a local)" if identity == _LOCAL else names.pointer(identity)
        if fields is not None:
            yield from self._data.describe(name, fields, names)


def _as_local(value: Any, fields: bytes) -> Taken:
    return value, (_LOCAL, fields)


class inout(data):
    """As `data`, and the answer then stores a value through it. The port gets that value as a result."""

    def __init__(self, type: Any) -> None:
        super().__init__(type)
        self.written = self.type


class _Unseen(Param):
    from_caller = False

    def from_guest(self, side: OriginalSide, wanted: Wanted = BOTH) -> ValueReader:
        return self.from_port(side)

    def from_port(self, side: LiveSide, wanted: Wanted = BOTH) -> ValueReader:
        return lambda value: (None, None)

    def describe(self, name: str, raw: None, names: Names) -> Iterator[tuple[str, Plain]]:
        return iter(())


class out(_Unseen):
    """A pointer that the answer stores a value through. The port passes none, and gets it as a result."""

    def __init__(self, type: Any) -> None:
        self.written = as_type(type)


def _text(value: Any) -> Taken:
    if isinstance(value, str):
        value = value.encode("utf-8", "surrogateescape")
    if isinstance(value, bytes):
        return value.decode("utf-8", "surrogateescape"), value
    if value is not None:
        raise DoesNotFit(f"{value!r:.80} is not text")
    return None, None


class _Text(Param):
    def from_guest(self, side: OriginalSide, wanted: Wanted = BOTH) -> ValueReader:
        return lambda address: _text(side.read_text(address, _LONGEST_TEXT) if address else None)

    def from_port(self, side: LiveSide, wanted: Wanted = BOTH) -> ValueReader:
        return _text

    def describe(self, name: str, raw: bytes | None, names: Names) -> Iterator[tuple[str, Plain]]:
        yield name, None if raw is None else quoted(raw)


class text_at(_Text):
    """A pointer to a string object, which has a pointer to its C string at `offset`."""

    def __init__(self, offset: int, pointer_size: int = 4) -> None:
        self.offset, self.pointer_size = offset, pointer_size

    def from_guest(self, side: OriginalSide, wanted: Wanted = BOTH) -> ValueReader:
        take = super().from_guest(side)
        return lambda address: take(
            address and int.from_bytes(side.read(address + self.offset, self.pointer_size), "little")
        )


text: Param = _Text()
"""A pointer to a C string, which Python code sees as a `str`."""
unused: Param = _Unseen()
"""An integer argument that is not compared. The port leaves it out."""


def as_param(declared: object) -> Param:
    if isinstance(declared, Param):
        return declared
    if isinstance(declared, Scalar):
        return Number(declared)
    if isinstance(declared, Pointer):
        return _Pointed(declared)
    raise InputError(f"{declared!r} cannot travel in a register: use a number type, ptr(...) or data(...)")


def as_result(declared: object) -> Param | None:
    if declared is None:
        return None
    return ref(declared) if isinstance(declared, Pointer) else as_param(declared)
