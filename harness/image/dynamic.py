"""Linking a module by its dynamic table, as a system's loader does. ELF and NSO files share the format."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any

from ..platforms.base import Platform
from ..support.errors import InputError
from .symbols import Symbol

MOST_ROWS = 2_000_000
"""Of relocations, and of symbols."""

_PLTRELSZ, _STRTAB, _SYMTAB, _RELA, _RELASZ, _REL, _RELSZ, _PLTREL, _JMPREL = 2, 5, 6, 7, 8, 17, 18, 20, 23
_PACKED = {36, 0x6000_000F, 0x6000_0011, 0x6FFF_E000}  # RELR, and Android's forms
_RELATIVE, _ABSOLUTE, _SLOTS, _INDIRECT = {23, 1027}, {2, 257}, {21, 22, 1025, 1026}, {160, 1032}
# A copy of another module's data is the world's to declare. No thread pointer is set, so thread-local data faults.
_LEFT_ALONE = {0, 20, 1024, 17, 18, 19, 1028, 1029, 1030, 1031}
_OBJECT_KIND, _FUNCTION_KIND, _INDIRECT_KIND = 1, 2, 10
_ROUTINE_ROOM, _OBJECT_ROOM = 0x10, 0x400


class Module:
    """`memory` is the module as loaded at `start`. `shift` is how far that is from where it was linked."""

    def __init__(self, memory: bytearray, start: int, shift: int, dynamic: int, platform: Platform, what: object):
        self._memory, self._origin, self._shift, self._what = memory, start - shift, shift, what
        self._wide = platform.pointer_size == 8
        self._room = platform.imports
        self.imports: dict[str, Symbol] = {}
        """What it takes from other modules, each bound to an address that has nothing at it."""
        self._tags: dict[int, int] = {}
        for n in range(4096):
            tag, value = self._unpack("<QQ" if self._wide else "<II", dynamic, n)
            if not tag:
                break
            self._tags[tag] = value

    def _offset(self, address: int, size: int) -> int:
        if not 0 <= address - self._origin <= len(self._memory) - size:
            raise InputError(f"{self._what} is damaged: its dynamic tables refer to {address:#x}, outside it")
        return address - self._origin

    def _unpack(self, layout: str, table: int, index: int) -> tuple[Any, ...]:
        size = struct.calcsize(layout)
        return struct.unpack_from(layout, self._memory, self._offset(table + index * size, size))

    def _symbol(self, index: int) -> tuple[Symbol, int, bool]:
        """With its kind, and whether the module defines it."""
        row = self._unpack("<IBBHQQ" if self._wide else "<IIIBBH", self._tags[_SYMTAB], index)
        name, value, size, info, _, section = (row[0], *row[4:], *row[1:4]) if self._wide else row
        at = self._offset(self._tags[_STRTAB] + name, 1)
        text = self._memory[at : at + 512].partition(b"\0")[0].decode("utf-8", "replace")
        return Symbol(text, value + self._shift, size, exact=info & 15 == _FUNCTION_KIND), info & 15, bool(section)

    def exports(self) -> list[Symbol]:
        """For a module with no section headers, whose symbol table reaches up to its strings."""
        count = (self._tags.get(_STRTAB, 0) - self._tags.get(_SYMTAB, 1 << 64)) // (24 if self._wide else 16)
        self._check_count(count)
        return [symbol for symbol, _, defined in map(self._symbol, range(1, count)) if defined and symbol.name]

    def _check_count(self, count: int) -> None:
        if count > MOST_ROWS:
            raise InputError(f"{self._what} has more than {MOST_ROWS:,} relocations or symbols")

    def _resolve(self, index: int) -> int:
        """An indirect function counts as an import: only a running system could choose its body."""
        symbol, kind, defined = self._symbol(index)
        if (defined and kind != _INDIRECT_KIND) or not index:
            return symbol.address if index else 0
        return self._import(symbol.name, _OBJECT_ROOM if kind == _OBJECT_KIND else _ROUTINE_ROOM)

    def _import(self, name: str, size: int) -> int:
        if name not in self.imports:
            if size > len(self._room):
                raise InputError(f"{self._what} has more imports than there is room for")
            self.imports[name], self._room = Symbol(name, self._room.start, size), self._room[size:]
        return self.imports[name].address

    def _relocations(self) -> Iterator[tuple[int, ...]]:
        tags = self._tags
        if not _PACKED.isdisjoint(tags):
            raise InputError(f"{self._what} has packed relocations, which are not supported")
        explicit = tags.get(_PLTREL, _RELA if self._wide else _REL) == _RELA
        for table, size, addends in ((_REL, _RELSZ, False), (_RELA, _RELASZ, True), (_JMPREL, _PLTRELSZ, explicit)):
            layout = ("<QQq" if self._wide else "<IIi")[: 3 + addends]
            if table in tags and tags.get(size):
                self._check_count(tags[size] // struct.calcsize(layout))
                at = self._offset(tags[table], tags[size])
                yield from struct.iter_unpack(layout, self._memory[at : at + tags[size]])

    def relocate(self) -> None:
        size, type_bits = (8, 32) if self._wide else (4, 8)
        for address, info, *given in self._relocations():
            index, kind = divmod(info, 1 << type_bits)
            if kind in _LEFT_ALONE:
                continue
            if not any(kind in kinds for kinds in (_RELATIVE, _ABSOLUTE, _SLOTS, _INDIRECT)):
                raise InputError(f"{self._what} has a relocation of type {kind}, which is not supported")
            at = self._offset(address, size)
            addend = (
                given[0] if given else 0 if kind in _SLOTS else int.from_bytes(self._memory[at : at + size], "little")
            )
            if kind in _INDIRECT:
                value = self._import(f"ifunc_{addend:x}", _ROUTINE_ROOM)
            else:
                value = addend + (self._shift if kind in _RELATIVE else self._resolve(index))
            self._memory[at : at + size] = (value % (1 << 8 * size)).to_bytes(size, "little")
