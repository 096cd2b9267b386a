"""Takes parameters and results as symbolic values, as `bound_params` does with plain ones.

Each raw form has the shape of the ordinary one, with a list of numbers in the place of bytes.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from ...declare import params
from ...support.errors import DoesNotFit, Halt
from ...symbolic import Number, join_bytes, pin, value_of, wrap
from ...world.pointers import Foreign, Pointer, address_of
from ...world.symbolic.sources import declared_bits
from ...world.symbolic.strings import SymbolicText, symbolic_bytes
from ...world.symbolic.values import from_word, to_word
from ...world.types import Scalar, Type
from ...world.views import View
from ..bound_params import LOCAL, LONGEST_TEXT, Taken
from .memory import BYTE, TwinMemory
from .observation import ABSENT

Leaves = Iterator[tuple[str, Number]]


class GuestBytes(Protocol):
    """What a parameter needs of the machine code that passes it."""

    stack: range

    def read(self, address: Number, size: int) -> list[Number]:
        """Return some bytes, or raise Halt if there is no memory."""

    def read_text(self, address: Number, limit: int) -> list[Number]:
        """Return a C string without its NUL, having decided its length."""


class SymbolicParam(ABC):
    """A parameter or a result in one symbolic run. If the value is not wanted, it may be taken as None."""

    def __init__(self, memory: TwinMemory) -> None:
        self._memory = memory

    @abstractmethod
    def from_guest(self, word: Any, guest: GuestBytes, wants_value: bool) -> Taken:
        """Take the value from the word that it travels in, or from a struct's bytes."""

    @abstractmethod
    def from_port(self, value: Any, wants_value: bool) -> Taken:
        """Take the value from a Python object, or raise DoesNotFit."""

    @abstractmethod
    def leaves(self, path: str, raw: Any) -> Leaves:
        """Yield the path and the number of everything in a raw form that is compared."""

    def to_guest(self, value: Any) -> Any:
        """Turn a hook's answer into the word, or the bytes, that machine code is given."""
        return address_of(value)


class _Number(SymbolicParam):
    def __init__(self, type: Scalar[Any], memory: TwinMemory) -> None:
        super().__init__(memory)
        self._type = type

    def _taken(self, word: Number, wants_value: bool) -> Taken:
        return from_word(self._type, word) if wants_value else None, wrap(word, 8 * self._type.size)

    def from_guest(self, word: Any, guest: GuestBytes, wants_value: bool) -> Taken:
        return self._taken(word, wants_value)

    def from_port(self, value: Any, wants_value: bool) -> Taken:
        return self._taken(to_word(self._type, value), wants_value)

    def leaves(self, path: str, raw: Any) -> Leaves:
        yield path, raw

    def to_guest(self, value: Any) -> Any:
        return to_word(self._type, value)


class _Reference(SymbolicParam):
    def __init__(self, pointer: Pointer[Any], memory: TwinMemory) -> None:
        super().__init__(memory)
        self._pointer = pointer

    def from_address(self, address: Number, wants_value: bool) -> Taken:
        identity = self._memory.identity(address, self._pointer.target)
        return self._memory.symbolic.follow(self._pointer, address) if wants_value else None, identity

    def from_guest(self, word: Any, guest: GuestBytes, wants_value: bool) -> Taken:
        return self.from_address(word, wants_value)

    def from_port(self, value: Any, wants_value: bool) -> Taken:
        return self.from_address(address_of(value), wants_value)

    def leaves(self, path: str, raw: Any) -> Leaves:
        yield path, self._memory.to_original(raw)


class _Data(SymbolicParam):
    def __init__(self, type: Type[Any], memory: TwinMemory) -> None:
        super().__init__(memory)
        self._type = type

    def _from_bytes(self, data: Sequence[Number], wants_value: bool) -> Taken:
        value = self._memory.symbolic.decode(self._type, data) if wants_value else None
        return value, self._memory.fields_alone(self._type, data)

    def from_guest(self, word: Any, guest: GuestBytes, wants_value: bool) -> Taken:
        if not word:
            return None, None
        return self._from_bytes(guest.read(word, self._type.size), wants_value)

    def from_port(self, value: Any, wants_value: bool) -> Taken:
        if value is None:
            return None, None
        return self._from_bytes(self._memory.symbolic.encode(self._type, value), wants_value)

    def leaves(self, path: str, raw: Any) -> Leaves:
        if raw is None:
            yield f"{path} (is null)", 1
        else:
            yield from self._memory.leaves(path, self._type, raw)


class _Struct(_Data):
    def _with_junk_as_padding(self, data: Sequence[Number]) -> list[Number]:
        pieces = list(data)
        for offset, mask in enumerate(declared_bits(self._type)):
            if mask != BYTE:
                pieces[offset] = (pieces[offset] & mask) + (self._memory.junk_at(offset) & BYTE - mask)
        return pieces

    def from_guest(self, word: Any, guest: GuestBytes, wants_value: bool) -> Taken:
        return self._from_bytes(self._with_junk_as_padding(word), wants_value)

    def from_port(self, value: Any, wants_value: bool) -> Taken:
        return self._from_bytes(self.to_guest(value), wants_value)

    def to_guest(self, value: Any) -> Any:
        if value is None:
            raise self._type.misfit(value)
        return self._with_junk_as_padding(self._memory.symbolic.encode(self._type, value))


class _Pointed(SymbolicParam):
    def __init__(self, pointer: Pointer[Any], memory: TwinMemory) -> None:
        super().__init__(memory)
        self._target = pointer.target
        self._reference = _Reference(pointer, memory)
        self._data = _Data(pointer.target, memory)

    def _from_address(self, address: Number) -> Taken:
        memory, size = self._memory, self._target.size
        view, identity = self._reference.from_address(address, wants_value=True)
        if not isinstance(view, View):
            return view, (identity, None)
        allocations = memory.concrete.allocations
        start = pin(address)
        if allocations and allocations.touches_freed(start, size):
            return view, (identity, None)
        return view, (identity, memory.fields_alone(self._target, memory.symbolic.load_bytes(start, size)))

    def from_guest(self, word: Any, guest: GuestBytes, wants_value: bool) -> Taken:
        if (word >= guest.stack.start) & (word < guest.stack.stop):
            value, fields = self._data.from_guest(word, guest, wants_value)
            return value, (LOCAL, fields)
        return self._from_address(word)

    def from_port(self, value: Any, wants_value: bool) -> Taken:
        in_memory = isinstance(value, View) and value._block.address
        if in_memory or value is None or isinstance(value, Foreign):
            return self._from_address(address_of(value))
        local, fields = self._data.from_port(value, wants_value)
        return local, (LOCAL, fields)

    def leaves(self, path: str, raw: Any) -> Leaves:
        identity, fields = raw
        yield path, LOCAL if value_of(identity) == LOCAL else self._memory.to_original(identity)
        if fields is not None:
            yield from self._data.leaves(path, fields)


class _Text(SymbolicParam):
    def __init__(self, offset_in_object: int | None, memory: TwinMemory) -> None:
        super().__init__(memory)
        self._offset_in_object = offset_in_object

    def _taken(self, pieces: list[Number], wants_value: bool) -> Taken:
        return symbolic_bytes(pieces).decode("utf-8", "surrogateescape") if wants_value else None, pieces

    def from_guest(self, word: Any, guest: GuestBytes, wants_value: bool) -> Taken:
        platform = self._memory.platform
        if self._offset_in_object is not None and word:
            word = join_bytes(guest.read(word + self._offset_in_object, platform.pointer_size), platform.byte_order)
        if not word:
            return None, None
        return self._taken(guest.read_text(word, LONGEST_TEXT), wants_value)

    def from_port(self, value: Any, wants_value: bool) -> Taken:
        if value is None:
            return None, None
        if isinstance(value, SymbolicText):
            value = value.data
        elif isinstance(value, str):
            value = value.encode("utf-8", "surrogateescape")
        if not isinstance(value, bytes):
            raise DoesNotFit(f"{value!r:.80} is not text")
        return self._taken([piece for piece in value], wants_value)  # noqa: C416 (`list` would pin the length)

    def leaves(self, path: str, raw: Any) -> Leaves:
        yield f"{path} (length)", ABSENT if raw is None else len(raw)
        for position, piece in enumerate(raw or ()):
            yield f"{path}[{position}]", piece


def symbolic_param(param: params.Param, memory: TwinMemory) -> SymbolicParam:
    """Bind a result, or a parameter that the caller passes, to the memory of one run."""
    platform = memory.platform
    match param:
        case params.Number():
            return _Number(param.type.bound(platform), memory)
        case params.ByValue():
            return _Struct(param.type.bound(platform), memory)
        case params.ref():
            return _Reference(param.pointer.bound(platform), memory)
        case params.Pointed():
            return _Pointed(param.pointer.bound(platform), memory)
        case params.data():
            return _Data(param.type.bound(platform), memory)
        case params.text_at():
            return _Text(param.offset, memory)
        case params.Text():
            return _Text(None, memory)
    raise Halt(f"passes a {type(param).__name__}, which cannot be followed")
