"""The tables of a relocatable ELF. They are unpacked here because pyelftools is too slow for thousands of objects."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ...platforms.base import Platform
from ...platforms.linking import Relocation
from ...platforms.registry import PLATFORMS
from ...support import files
from ...support.errors import InputError
from ..elf import MAGIC
from ..elf_rows import SymbolRow, layout, symbol_rows

WRITABLE, ALLOCATED, EXECUTABLE, STRINGS, THREAD_LOCAL = 1, 2, 4, 0x20, 0x400
NO_BYTES, ABSOLUTE = 8, 0xFFF1
HEADER_SIZE = 64
"""Enough bytes to hold the header of any ELF."""

_COMPRESSED = 0x800
_SYMBOL_TABLE, _WITH_ADDENDS, _WITHOUT_ADDENDS, _MIPS_REGISTERS = 2, 4, 9, 0x7000_0006
_ATTRIBUTES = 0x7000_0003
_RELOCATABLE = 1
_ZLIB = 1
_LONGEST_NAME = 4096


class SectionRow(NamedTuple):
    """One section's header."""

    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


def _byte_order(head: bytes) -> str:
    return ">" if head[5:6] == b"\2" else "<"


def is_object(head: bytes) -> bool:
    """Whether these are the first bytes of a relocatable ELF."""
    return head.startswith(MAGIC) and head[16:18] == struct.pack(_byte_order(head) + "H", _RELOCATABLE)


def platforms_for(head: bytes, what: object, machine: str | None = None) -> list[Platform]:
    """Return the machines that can run an object, consoles first. Refuse it if `machine`, or any, is not among them."""
    from elftools.elf.enums import ENUM_E_MACHINE

    with files.parsing(what):
        order = _byte_order(head)
        (number,) = struct.unpack_from(order + "H", head, 18)
    cpu = next((name for name, each in ENUM_E_MACHINE.items() if each == number), f"CPU number {number}")
    fitting = [
        each
        for each in PLATFORMS.values()
        if (each.elf_machine, each.byte_order == "big", each.pointer_size) == (cpu, order == ">", 4 * head[4])
        if machine in (None, each.name)
    ]
    if not fitting:
        kind = f"a {32 * head[4]}-bit {'big' if order == '>' else 'little'}-endian object for {cpu.removeprefix('EM_')}"
        raise InputError(f"{what} is {kind}, " + (f"not for {machine}" if machine else "which no machine here runs"))
    return fitting


class RefusedFlags(InputError):
    """Says that an object is for a model of the CPU, or a convention, that one machine lacks. Another may have it."""


class ElfObject:
    """A relocatable ELF for a known machine. Damage may raise any exception, so use it inside `files.parsing`."""

    def __init__(self, data: bytes, what: object, platform: Platform) -> None:
        self._data = data
        self._platform = platform
        platforms_for(data[:HEADER_SIZE], what, platform.name)
        header = layout(platform, "32xII6xHHH", "40xQI6xHHH")
        table, self.flags, row_size, count, names = header.unpack_from(data)
        for flag, reason in platform.refused_elf_flags.items():
            if self.flags & flag:
                raise RefusedFlags(f"{what} {reason}")
        if table and not count:
            raise InputError(f"{what} has more than the limit of 65,279 sections")
        row = layout(platform, "10I", "IIQQQQIIQQ")
        self.sections = [SectionRow(*row.unpack_from(data, table + index * row_size)) for index in range(count)]
        self._section_names = self.contents(names)
        self._relocation_tables: dict[int, list[int]] = {}
        for number, section in enumerate(self.sections):
            if section.type in (_WITH_ADDENDS, _WITHOUT_ADDENDS):
                self._relocation_tables.setdefault(section.info, []).append(number)

    def section_name(self, number: int) -> str:
        """Return the name of a section."""
        return _string(self._section_names, self.sections[number].name)

    def contents(self, number: int) -> bytes:
        """Return the bytes of a section, expanded if it is compressed. One that has none in the file gives none."""
        section = self.sections[number]
        if section.type == NO_BYTES:
            return b""
        if section.size and section.offset + section.size > len(self._data):
            raise ValueError(f"section {number} ends after the file")
        data = self._data[section.offset : section.offset + section.size]
        if not section.flags & _COMPRESSED:
            return data
        header = layout(self._platform, "I8x", "I20x")
        if header.unpack_from(data) != (_ZLIB,):
            raise ValueError(f"section {number} is compressed, and not by zlib")
        return zlib.decompressobj().decompress(data[header.size :], files.LARGEST_FILE)

    @cached_property
    def symbols(self) -> list[tuple[str, SymbolRow]]:
        """The name and the row of each symbol."""
        for number, section in enumerate(self.sections):
            if section.type == _SYMBOL_TABLE:
                names = self.contents(section.link)
                return [(_string(names, row.name), row) for row in symbol_rows(self.contents(number), self._platform)]
        return []

    def attributes(self) -> bytes:
        """Return the section in which the compiler has noted the model of the CPU, if there is one."""
        numbers = [number for number, section in enumerate(self.sections) if section.type == _ATTRIBUTES]
        return self.contents(numbers[0]) if numbers else b""

    def relocations(self, number: int) -> Iterator[Relocation]:
        """Yield the relocations of a section, in the file's order."""
        type_bits = {4: 8, 8: 32}[self._platform.pointer_size]
        for table in self._relocation_tables.get(number, ()):
            if self.sections[table].type == _WITH_ADDENDS:
                row = layout(self._platform, "IIi", "QQq")
            else:
                row = layout(self._platform, "II", "QQ")
            for offset, info, *addend in row.iter_unpack(self.contents(table)):
                symbol, type = divmod(info, 1 << type_bits)
                yield Relocation(offset, type, symbol, addend[0] if addend else None)

    @cached_property
    def global_pointer(self) -> int:
        """The value that a MIPS assembler has assumed for the global pointer, in its references to local data."""
        if self._platform.global_pointer is not None:
            for number, section in enumerate(self.sections):
                if section.type == _MIPS_REGISTERS:
                    return int.from_bytes(self.contents(number)[-4:], self._platform.byte_order, signed=True)
        return 0


def _string(table: bytes, offset: int) -> str:
    end = table.find(b"\0", offset, offset + _LONGEST_NAME)
    return table[offset : end if end >= 0 else offset + _LONGEST_NAME].decode("utf-8", "replace")
