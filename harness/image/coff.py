"""The tables of COFF, the format of Windows' objects. Its programs have the same sections, and may have the symbols."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import NamedTuple

from .sections import Content

I386 = 0x14C
OTHER_CPUS = {0x8664: "x86-64", 0xAA64: "ARM64", 0x1C0: "ARM", 0x1C2: "ARM", 0x1C4: "ARM", 0x1F2: "PowerPC (Xbox 360)"}
HAS_CODE, IS_BLANK, IS_EXECUTABLE, IS_WRITABLE = 0x20, 0x80, 0x2000_0000, 0x8000_0000
EXTERNAL, STATIC, LABEL, WEAK = 2, 3, 6, 105
"""The classes of symbol that name a place."""
ABSOLUTE = -1
"""The section number of a symbol that is only a number."""

HEADER = struct.Struct("<HHIIIHH")
"""The CPU, the number of sections, a time, the place and the number of the symbols, and two more fields."""
_SECTION = struct.Struct("<8s6IHHI")
_SYMBOL, _LARGE_SYMBOL = struct.Struct("<8sIhHBB"), struct.Struct("<8sIiHBB")
_FUNCTION_TYPE = 0x20
_LONGEST_NAME = 4096
_BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"


class CoffSection(NamedTuple):
    """One section's header."""

    name: str
    size_in_memory: int
    address: int
    """In a program, its distance from the base."""
    size: int
    offset: int
    relocations: int
    """Where its relocations are in the file."""
    relocation_count: int
    flags: int

    @property
    def content(self) -> Content:
        """What its bytes are."""
        if self.flags & (HAS_CODE | IS_EXECUTABLE):
            return "mixed" if self.flags & IS_WRITABLE else "code"
        return "variable" if self.flags & IS_WRITABLE else "constant"


class CoffSymbol(NamedTuple):
    """One symbol, as the file has it."""

    number: int
    """What relocations call it."""
    name: str
    value: int
    section: int
    """Sections count from 1. It is 0 if the file does not define the symbol."""
    is_function: bool
    kind: int
    more: bytes
    """The further rows that belong to it."""

    @property
    def is_of_section(self) -> bool:
        """Whether it stands for its section as a whole."""
        return self.kind == STATIC and self.name.startswith(".") and not self.is_function


class CoffTables:
    """The sections and the symbols of one file. Damage may raise any exception, so use it inside `files.parsing`."""

    def __init__(self, data: bytes, sections: range, symbols: range, has_large_rows: bool = False) -> None:
        """Each range starts where its table does, and is as long as that has rows."""
        self._data = data
        self._row = _LARGE_SYMBOL if has_large_rows else _SYMBOL
        self._symbols = symbols
        self._strings = symbols.start + len(symbols) * self._row.size
        if self._strings > len(data):
            raise ValueError("its symbols end after the file")
        self.sections = [self._section(sections.start + n * _SECTION.size) for n in range(len(sections))]

    def _string(self, offset: int) -> str:
        start = self._strings + offset
        return self._data[start : start + _LONGEST_NAME].partition(b"\0")[0].decode(errors="replace")

    def _section(self, offset: int) -> CoffSection:
        short_name, in_memory, address, size, start, relocations, _, count, _, flags = _SECTION.unpack_from(
            self._data, offset
        )
        name = short_name.rstrip(b"\0").decode(errors="replace")
        if name.startswith("//") and self._symbols.start:
            name = self._string(sum(_BASE64.index(digit) << 6 * n for n, digit in enumerate(name[:1:-1])))
        elif name.startswith("/") and name[1:].isdecimal() and self._symbols.start:
            name = self._string(int(name[1:]))
        return CoffSection(name, in_memory, address, size, start, relocations, count, flags)

    def contents(self, section: CoffSection, most: int | None = None) -> bytes:
        """Return the bytes that the file has for a section, or the first `most` of them."""
        size = 0 if not section.offset else min(section.size, section.size if most is None else most)
        if section.offset + size > len(self._data):
            raise ValueError(f"its section {section.name} ends after the file")
        return self._data[section.offset : section.offset + size]

    def symbols(self) -> Iterator[CoffSymbol]:
        """Yield the symbols that name a place."""
        number, size = 0, self._row.size
        while number < len(self._symbols):
            start = self._symbols.start + number * size
            short_name, value, section, type, kind, more_rows = self._row.unpack_from(self._data, start)
            if kind in (EXTERNAL, STATIC, LABEL, WEAK):
                name = short_name.partition(b"\0")[0].decode(errors="replace")
                if not any(short_name[:4]):
                    name = self._string(int.from_bytes(short_name[4:], "little"))
                more = self._data[start + size : start + size * (1 + more_rows)]
                yield CoffSymbol(number, name, value, section, type & 0x30 == _FUNCTION_TYPE, kind, more)
            number += 1 + more_rows
