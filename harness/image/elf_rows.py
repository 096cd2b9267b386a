"""The rows of an ELF's symbol table, which an NSO shares. They are unpacked here because pyelftools is slow."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import NamedTuple

from ..platforms.base import Platform
from .symbols import Symbol, SymbolKind

OBJECT, FUNCTION, SECTION, FILE, INDIRECT_FUNCTION = 1, 2, 3, 4, 10
KINDS: dict[int, SymbolKind] = {OBJECT: "data", FUNCTION: "code"}
_LOCAL, _WEAK = 0, 2
_LONGEST_NAME = 512


class SymbolRow(NamedTuple):
    """One symbol, as the file has it."""

    name: int
    """Where its name is in the string table."""
    value: int
    size: int
    type: int
    binding: int
    section: int
    """The number of its section. It is 0 if the file does not define the symbol."""

    @property
    def is_local(self) -> bool:
        """Whether it is private to its object file."""
        return self.binding == _LOCAL

    @property
    def is_weak(self) -> bool:
        """Whether another object's definition takes its place."""
        return self.binding == _WEAK

    def symbol(self, name: str, shift: int, platform: Platform, overlay: str = "", file: str = "") -> Symbol:
        """Return the symbol, in a module that has moved by `shift`."""
        is_function = self.type == FUNCTION
        mode = self.value & platform.mode_bits if is_function else 0
        kind = KINDS.get(self.type, "")
        return Symbol(
            name, self.value + shift, self.size, overlay, is_function, mode, kind, file, is_static=self.is_local
        )


def layout(platform: Platform, narrow: str, wide: str) -> struct.Struct:
    """Return a row's layout in the platform's byte order, from its formats in 32-bit and 64-bit files."""
    order = {"little": "<", "big": ">"}[platform.byte_order]
    return struct.Struct(order + {4: narrow, 8: wide}[platform.pointer_size])


def symbol_layout(platform: Platform) -> struct.Struct:
    """Return the layout of a symbol's row."""
    return layout(platform, "IIIBBH", "IBBHQQ")


def symbol_rows(table: bytes | bytearray, platform: Platform) -> Iterator[SymbolRow]:
    """Yield the rows of a symbol table."""
    for row in symbol_layout(platform).iter_unpack(table):
        if platform.pointer_size == 4:
            name, value, size, info, _, section = row
        else:
            name, info, _, section, value, size = row
        yield SymbolRow(name, value, size, info & 15, info >> 4, section)


def string_at(data: bytes | bytearray, offset: int) -> str:
    """Return the name that starts at an offset."""
    return data[offset : offset + _LONGEST_NAME].partition(b"\0")[0].decode("utf-8", "replace")
