"""Parameters and results, bound to one side's memory: how each is taken from machine code or from a port.

A value is taken in two forms. One is what Python code sees, such as a hook's answer. The other is its *raw* form,
which is cheap to log, and is equal on two sides only if they passed the same thing.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..declare import params
from ..platforms.convention import Aggregate, Kind
from ..support.errors import DoesNotFit
from ..world.arrays import quoted
from ..world.block import Block
from ..world.names import Names
from ..world.pointers import Foreign, Pointer, address_of
from ..world.scalars import Int
from ..world.types import Plain, Scalar, Type
from ..world.views import View
from .aggregates import aggregate_of
from .guest_memory import GuestMemory
from .run_memory import RunMemory

Taken = tuple[Any, Any]
"""A value as Python code sees it, and its raw form."""
Taker = Callable[[Any], Taken]

LOCAL = -1
"""The identity of any variable on the caller's stack."""
LONGEST_TEXT = 1 << 16


class Wanted(NamedTuple):
    """Which of the two forms of a value will be used. One that is not wanted may be taken as None, to save time."""

    value: bool = True
    raw: bool = True


BOTH = Wanted()
RAW_ONLY = Wanted(value=False)


class BoundParam(ABC):
    """A parameter or a result on one side."""

    def __init__(self, memory: RunMemory) -> None:
        self._memory = memory
        self.travels_as: Kind | Aggregate = memory.platform.pointer_kind
        """What the calling convention is to place."""

    @abstractmethod
    def from_guest(self, guest: GuestMemory, wanted: Wanted = BOTH) -> Taker:
        """Return a function that takes the value from the word that it travels in, or from a struct's bytes."""

    @abstractmethod
    def from_port(self, wanted: Wanted = BOTH) -> Taker:
        """Return a function that takes the value from a Python object. That function may raise DoesNotFit."""

    @abstractmethod
    def describe(self, name: str, raw: Any, names: Names) -> Iterator[tuple[str, Plain]]:
        """Yield the path and value of everything in a raw form that is compared."""

    def to_guest(self) -> Callable[[Any], Any]:
        """Return a function that turns a hook's answer into the word, or the bytes, that machine code is given."""
        return address_of

    def describe_result(self, raw: Any, names: Names) -> Plain:
        """Return a result as one plain value, or as a dictionary of its members if it has any."""
        members = dict(self.describe("", raw, names))
        if "" in members:
            return members[""]
        return {path.removeprefix("."): value for path, value in members.items()}


class _Number(BoundParam):
    def __init__(self, type: Scalar[Any], memory: RunMemory) -> None:
        super().__init__(memory)
        self._type = type
        self.travels_as = type.kind

    def from_guest(self, guest: GuestMemory, wanted: Wanted = BOTH) -> Taker:
        mask = self._type.mask
        from_word = self._type.from_word

        def take(word: int) -> Taken:
            return from_word(word), word & mask

        def take_unconverted(word: int) -> Taken:
            raw = word & mask
            return raw, raw

        is_unsigned = isinstance(self._type, Int) and not self._type.low
        return take_unconverted if is_unsigned or not wanted.value else take

    def from_port(self, wanted: Wanted = BOTH) -> Taker:
        number_type = self._type
        mask = number_type.mask

        def take(value: Any) -> Taken:
            word = number_type.to_word(value)
            return number_type.from_word(word), word & mask

        if not isinstance(number_type, Int):
            return take
        low, high = number_type.low, number_type.high

        def take_integer(value: Any) -> Taken:
            if type(value) is int and low <= value <= high:
                return value, value & mask
            return take(value)

        return take_integer

    def describe(self, name: str, raw: int, names: Names) -> Iterator[tuple[str, Plain]]:
        yield name, self._type.plain_word(raw)

    def to_guest(self) -> Callable[[Any], int]:
        return self._type.to_word


class _Reference(BoundParam):
    """Its raw form is the identity of what it points at."""

    def __init__(self, pointer: Pointer[Any], memory: RunMemory) -> None:
        super().__init__(memory)
        self._pointer = pointer

    def from_address(self, wanted: Wanted) -> Taker:
        """Return a function that takes the value from its address."""
        memory = self._memory
        follow = self._pointer.follow
        target = self._pointer.target
        follows = wanted.value

        def take(address: int) -> Taken:
            pairing = memory.pairing
            identity = pairing.identity(address, target) if pairing else address
            if follows:
                return follow(memory, address), identity
            return None, identity

        return take

    def from_guest(self, guest: GuestMemory, wanted: Wanted = BOTH) -> Taker:
        return self.from_address(wanted)

    def from_port(self, wanted: Wanted = BOTH) -> Taker:
        take = self.from_address(wanted)
        return lambda value: take(address_of(value))

    def describe(self, name: str, raw: Any, names: Names) -> Iterator[tuple[str, Plain]]:
        yield name, names.pointer(raw)


class _Data(BoundParam):
    """Its raw form is the bytes of the fields behind it, or None for a null pointer."""

    def __init__(self, type: Type[Any], memory: RunMemory) -> None:
        super().__init__(memory)
        self._type = type

    def fields_alone(self) -> Callable[[Any], bytes]:
        """Return a function that gives a value's bytes with zeros for padding, and identities for pointers."""
        type, memory = self._type, self._memory
        mask = type.mask
        has_pointers = bool(type.pointers)
        if not (type.padded or has_pointers):
            return bytes

        def fields(data: Any) -> bytes:
            if has_pointers and memory.pairing:
                data = memory.pairing.with_identities(type, data)
            return (int.from_bytes(data, "little") & mask).to_bytes(type.size, "little")

        return fields

    def _converters(self, wanted: Wanted) -> tuple[Callable[[Any], Any] | None, Callable[[Any], bytes] | None]:
        """Return the functions that turn bytes into the value and into the raw form, where they are needed."""
        decode = self._type.decoder(self._memory) if wanted.value else None
        # Taking the raw form of a pointer reaches its block, which must happen even if the call is not logged.
        to_raw = self.fields_alone() if wanted.raw or self._type.pointers else None
        return decode, to_raw

    def from_guest(self, guest: GuestMemory, wanted: Wanted = BOTH) -> Taker:
        decode, to_raw = self._converters(wanted)
        read = guest.read
        size = self._type.size

        def take(address: int) -> Taken:
            if not address:
                return None, None
            data = read(address, size)
            return decode(data) if decode else None, to_raw(data) if to_raw else None

        return take

    def from_port(self, wanted: Wanted = BOTH) -> Taker:
        decode, to_raw = self._converters(wanted)
        blank = self._type.blank
        store = self._type.setter
        data = bytearray(blank)
        block = Block(self._memory, 0, data)

        def take(value: Any) -> Taken:
            if value is None:
                return None, None
            data[:] = blank
            store(block, 0, value)
            return decode(data) if decode else None, to_raw(data) if to_raw else None

        return take

    def describe(self, name: str, raw: bytes | None, names: Names) -> Iterator[tuple[str, Plain]]:
        if raw is None:
            yield name, None
        else:
            yield from names.leaves(name, self._type, raw)


class _Struct(_Data):
    """A struct that travels by value. Its raw form is the bytes of its fields."""

    def __init__(self, type: Type[Any], memory: RunMemory) -> None:
        super().__init__(type, memory)
        self.travels_as = aggregate_of(type)

    def _with_junk_as_padding(self, data: bytes) -> bytes:
        """Give a struct the run's junk as its padding, as the world's own structs have.

        Code that depends on the padding is then noticed, and copying the whole struct into the world changes none.
        """
        type = self._type
        if not type.padded:
            return data
        junk = int.from_bytes(self._memory.junk.at(0, type.size), "little")
        return (int.from_bytes(data, "little") & type.mask | junk & ~type.mask).to_bytes(type.size, "little")

    def _from_bytes(self, wanted: Wanted) -> Taker:
        decode, to_raw = self._converters(wanted)

        def take(data: bytes) -> Taken:
            value = decode(self._with_junk_as_padding(data)) if decode else None
            return value, to_raw(data) if to_raw else None

        return take

    def _encoded(self, value: Any) -> bytes:
        if value is None:
            raise self._type.misfit(value)
        block = Block(self._memory, 0, bytearray(self._type.blank))
        self._type.setter(block, 0, value)
        return self._with_junk_as_padding(bytes(block.data))

    def from_guest(self, guest: GuestMemory, wanted: Wanted = BOTH) -> Taker:
        return self._from_bytes(wanted)

    def from_port(self, wanted: Wanted = BOTH) -> Taker:
        take = self._from_bytes(wanted)
        return lambda value: take(self._encoded(value))

    def to_guest(self) -> Callable[[Any], bytes]:
        return self._encoded


class _Pointed(BoundParam):
    """Its raw form is the identity of what it points at, and the fields there or None."""

    def __init__(self, pointer: Pointer[Any], memory: RunMemory) -> None:
        super().__init__(memory)
        self._reference = _Reference(pointer, memory)
        self._data = _Data(pointer.target, memory)
        self._size = pointer.target.size

    def _from_address(self) -> Taker:
        memory, size = self._memory, self._size
        locate = self._reference.from_address(BOTH)
        fields_alone = self._data.fields_alone()

        def take(address: int) -> Taken:
            view, identity = locate(address)
            # Passing a dangling pointer on is no use of its block, which has no fields any more.
            is_freed = memory.allocations is not None and memory.allocations.touches_freed(address, size)
            if is_freed or not isinstance(view, View):
                return view, (identity, None)
            return view, (identity, fields_alone(view._block.data[view._offset : view._offset + size]))

        return take

    def from_guest(self, guest: GuestMemory, wanted: Wanted = BOTH) -> Taker:
        take_object = self._from_address()
        take_local = self._data.from_guest(guest, wanted)
        stack = guest.stack

        def take(address: int) -> Taken:
            if stack.start <= address < stack.stop:
                value, fields = take_local(address)
                return value, (LOCAL, fields)
            return take_object(address)

        return take

    def from_port(self, wanted: Wanted = BOTH) -> Taker:
        take_object = self._from_address()
        take_local = self._data.from_port(wanted)

        def take(value: Any) -> Taken:
            # A view with no address is a copy, or a struct that was passed by value: a local, as it is in C.
            in_memory = isinstance(value, View) and value._block.address
            if in_memory or value is None or isinstance(value, Foreign):
                return take_object(address_of(value))
            local, fields = take_local(value)
            return local, (LOCAL, fields)

        return take

    def describe(self, name: str, raw: Any, names: Names) -> Iterator[tuple[str, Plain]]:
        identity, fields = raw
        yield name, "&(a local)" if identity == LOCAL else names.pointer(identity)
        if fields is not None:
            yield from self._data.describe(name, fields, names)


def _take_text(value: Any) -> Taken:
    if value is None:
        return None, None
    if isinstance(value, str):
        if value.isascii():
            return value, value.encode()
        value = value.encode("utf-8", "surrogateescape")
    if not isinstance(value, bytes):
        raise DoesNotFit(f"{value!r:.80} is not text")
    return value.decode("utf-8", "surrogateescape"), value


class _Text(BoundParam):
    """Its raw form is the bytes of the string, or None for a null pointer."""

    def __init__(self, offset_in_object: int | None, memory: RunMemory) -> None:
        super().__init__(memory)
        self._offset_in_object = offset_in_object

    def from_guest(self, guest: GuestMemory, wanted: Wanted = BOTH) -> Taker:
        offset = self._offset_in_object
        platform = guest.platform

        def take(address: int) -> Taken:
            if address and offset is not None:
                address = int.from_bytes(guest.read(address + offset, platform.pointer_size), platform.byte_order)
            if not address:
                return None, None
            return _take_text(guest.read_text(address, LONGEST_TEXT))

        return take

    def from_port(self, wanted: Wanted = BOTH) -> Taker:
        return _take_text

    def describe(self, name: str, raw: bytes | None, names: Names) -> Iterator[tuple[str, Plain]]:
        yield name, None if raw is None else quoted(raw)


def bind_param(param: params.Param, memory: RunMemory) -> BoundParam:
    """Bind a result, or a parameter that the caller passes, to a side's memory and its platform."""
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
    raise TypeError(f"{type(param).__name__} is not passed by the caller")
