"""Stand-ins for the functions that turn numbers into bytes and back. What they cannot follow, they pin."""

from __future__ import annotations

import re
import struct
import sys
from typing import Any, Literal

from ....support.errors import DoesNotFit
from ....symbolic import Number, Symbolic, as_float, join_bytes, pin, signed, split_bytes, value_of
from ....world.scalars import Int, f32, f64
from ....world.symbolic.strings import SymbolicBytes, symbolic_bytes
from ....world.symbolic.values import from_word, to_word
from ....world.symbolic.views import SymbolicArray
from ....world.types import Scalar
from .containers import byte_numbers, pinned, within
from .followed import FollowedBytearray

ByteOrder = Literal["little", "big"]

_FORMAT = re.compile(r"([@=<>!]?)((?:\d*[bBhHiIlLqQfd])+)")
_ITEM = re.compile(r"(\d*)(\w)")
_ORDERS: dict[str, ByteOrder] = {"<": "little", ">": "big", "!": "big"}


def _layout(format: object) -> tuple[list[Scalar[Any]], ByteOrder] | None:
    """Return the types in a format of `struct`, and its byte order, if it has only numbers with no gap between them."""
    match = _FORMAT.fullmatch(format.replace(" ", "")) if isinstance(format, str) else None
    if match is None:
        return None
    prefix, items = match.groups()
    types: list[Scalar[Any]] = []
    for count, code in _ITEM.findall(items):
        type = {"f": f32, "d": f64}.get(code) or Int(struct.calcsize(prefix + code), code.islower())
        types += [type] * int(count or 1)
    if sum(type.size for type in types) != struct.calcsize(match[0]):
        return None
    return types, _ORDERS.get(prefix, sys.byteorder)


def pack(format: Any, /, *values: Any) -> Any:
    """Stand in for `struct.pack`."""
    layout = _layout(format)
    if layout and len(layout[0]) == len(values):
        types, order = layout
        try:
            words = [to_word(type, _as_packed(type, value)) for type, value in zip(types, values, strict=True)]
        except (DoesNotFit, TypeError, ValueError):
            pass  # The real function has the right error for it, or knows what to make of it.
        else:
            pieces = [split_bytes(word, type.size, order) for type, word in zip(types, words, strict=True)]
            return symbolic_bytes(piece for word in pieces for piece in word)
    return struct.pack(format, *map(pinned, values))


def _as_packed(type: Scalar[Any], value: Any) -> Any:
    if isinstance(type, Int) or isinstance(value, str | bytes):
        return value
    return as_float(value)


def unpack(format: Any, data: Any, /) -> tuple[Any, ...]:
    """Stand in for `struct.unpack`."""
    layout, data = _layout(format), _string(data)
    if not (layout and isinstance(data, SymbolicBytes) and len(data) == struct.calcsize(format)):
        return struct.unpack(format, pinned(data))
    types, order = layout
    values, offset = [], 0
    for type in types:
        values.append(from_word(type, join_bytes(data.cells[offset : offset + type.size], order)))
        offset += type.size
    return tuple(values)


def unpack_from(format: Any, /, buffer: Any, offset: Any = 0) -> tuple[Any, ...]:
    """Stand in for `struct.unpack_from`."""
    size, buffer = struct.calcsize(format), _string(buffer)
    if isinstance(buffer, SymbolicBytes) and 0 <= pin(offset) <= len(buffer) - size:
        return unpack(format, buffer[pin(offset) : pin(offset) + size])
    return struct.unpack_from(format, pinned(buffer), offset)


def pack_into(format: Any, buffer: Any, offset: Any, /, *values: Any) -> None:
    """Stand in for `struct.pack_into`."""
    size = struct.calcsize(format)
    if isinstance(buffer, FollowedBytearray) and 0 <= pin(offset) <= len(buffer) - size:
        buffer[pin(offset) : pin(offset) + size] = pack(format, *values)
    else:
        struct.pack_into(format, *map(pinned, (buffer, offset, *values)))


def _string(data: Any) -> Any:
    return data.string() if isinstance(data, FollowedBytearray) else data


def as_bytes(*arguments: Any, **options: Any) -> Any:
    """Stand in for `bytes`."""
    if len(arguments) == 1 and not options:
        (source,) = arguments
        if isinstance(source, SymbolicBytes | FollowedBytearray):
            return _string(source)
        if type(source) in (list, tuple, SymbolicArray) or hasattr(source, "__next__"):
            return symbolic_bytes(byte_numbers(source))
    return bytes(*map(pinned, arguments), **options)


def from_bytes(bytes: Any, byteorder: Any = "big", *, signed: Any = False) -> Any:
    """Stand in for `int.from_bytes`."""
    data = bytes if isinstance(bytes, int | str) else as_bytes(bytes)
    if not isinstance(data, SymbolicBytes) or byteorder not in ("little", "big") or not data:
        return int.from_bytes(pinned(data), byteorder, signed=bool(signed))
    return _integer(data.cells[: len(data)], byteorder, bool(signed))


def _integer(pieces: Any, order: ByteOrder, is_signed: bool) -> Number:
    word = join_bytes(pieces, order)
    return signed(word, 8 * len(pieces)) if is_signed else word


def to_bytes(value: Any, /, length: Any = 1, byteorder: Any = "big", *, signed: Any = False) -> Any:
    """Stand in for `int.to_bytes`."""
    size, is_signed = pinned(length), bool(signed)
    if not isinstance(value, Symbolic) or type(size) is not int or size < 1 or byteorder not in ("little", "big"):
        return int.to_bytes(pinned(value), size, byteorder, signed=is_signed)
    low = -(1 << 8 * size - 1) if is_signed else 0
    if not within(value, low, low + (1 << 8 * size)):
        return value_of(value).to_bytes(size, byteorder, signed=is_signed)  # It raises.
    return symbolic_bytes(split_bytes(value, size, byteorder))
