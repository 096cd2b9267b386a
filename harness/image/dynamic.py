"""Links a module by its dynamic table, as a system's loader does. ELF and NSO files share the format."""

from __future__ import annotations

from collections.abc import Iterator

from ..platforms.base import Platform
from ..support.errors import InputError
from .elf_rows import INDIRECT_FUNCTION, OBJECT, SymbolRow, layout, string_at, symbol_layout, symbol_rows
from .sections import Section
from .symbols import Symbol

MOST_ROWS = 2_000_000
"""The most relocations that a module may have, and the most symbols."""

_MOST_TAGS = 4096
_PLTRELSZ, _STRTAB, _SYMTAB, _RELA, _RELASZ, _REL, _RELSZ, _PLTREL, _JMPREL = 2, 5, 6, 7, 8, 17, 18, 20, 23
_PACKED = {36, 0x6000_000F, 0x6000_0011, 0x6FFF_E000}  # RELR, and Android's forms
_ROUTINE_ROOM, _OBJECT_ROOM = 0x10, 0x400


class Module:
    """A module that is being linked. `relocate` changes its memory in place."""

    def __init__(self, memory: bytearray, start: int, shift: int, dynamic: int, platform: Platform, what: object):
        """Take the module as it is loaded at `start`, which is `shift` bytes from where it was linked.

        `dynamic` is the linked address of its dynamic table, and `what` names it in messages.
        """
        self._memory = memory
        self._linked_start = start - shift
        self._shift = shift
        self._platform = platform
        self._what = what
        self._import_room = platform.imports
        self.imports: dict[str, Symbol] = {}
        """What it takes from other modules, each bound to an address that has nothing at it."""
        self._slots: list[int] = []
        self._relocated: set[int] = set()
        self._tags: dict[int, int] = {}
        entry = layout(platform, "II", "QQ")
        for index in range(_MOST_TAGS):
            tag, value = entry.unpack(self._read(dynamic + index * entry.size, entry.size))
            if not tag:
                break
            self._tags[tag] = value

    def _offset(self, address: int, size: int) -> int:
        if not 0 <= address - self._linked_start <= len(self._memory) - size:
            raise InputError(f"{self._what} is damaged: its dynamic tables refer to {address:#x}, outside it")
        return address - self._linked_start

    def _read(self, address: int, size: int) -> bytearray:
        offset = self._offset(address, size)
        return self._memory[offset : offset + size]

    def _check_count(self, count: int) -> None:
        if count > MOST_ROWS:
            raise InputError(f"{self._what} has more than {MOST_ROWS:,} relocations or symbols")

    def _symbol(self, index: int) -> tuple[Symbol, SymbolRow]:
        size = symbol_layout(self._platform).size
        (row,) = symbol_rows(self._read(self._tags[_SYMTAB] + index * size, size), self._platform)
        name = string_at(self._memory, self._offset(self._tags[_STRTAB] + row.name, 1))
        return row.symbol(name, self._shift, self._platform), row

    def exports(self) -> list[Symbol]:
        """Return what it defines. This is for a module with no section headers, whose symbols end at its strings."""
        if _STRTAB not in self._tags or _SYMTAB not in self._tags:
            return []
        count = (self._tags[_STRTAB] - self._tags[_SYMTAB]) // symbol_layout(self._platform).size
        self._check_count(count)
        return [symbol for symbol, row in map(self._symbol, range(1, count)) if row.section and symbol.name]

    def _resolve(self, index: int) -> int:
        """Return a symbol's address. An indirect function is an import: only a running system could choose its body."""
        if index == 0:
            return 0
        symbol, row = self._symbol(index)
        if row.section and row.type != INDIRECT_FUNCTION:
            return symbol.address
        return self._import(symbol.name, _OBJECT_ROOM if row.type == OBJECT else _ROUTINE_ROOM)

    def _import(self, name: str, size: int) -> int:
        if name not in self.imports:
            if size > len(self._import_room):
                raise InputError(f"{self._what} has more imports than there is room for")
            self.imports[name] = Symbol(name, self._import_room.start, size)
            self._import_room = self._import_room[size:]
        return self.imports[name].address

    def _relocations(self) -> Iterator[tuple[int, int, int | None]]:
        """Yield each relocation's address, its word of symbol and type, and its addend if the table has one."""
        tags = self._tags
        if not _PACKED.isdisjoint(tags):
            raise InputError(f"{self._what} has packed relocations, which are not supported")
        usual_form = {4: _REL, 8: _RELA}[self._platform.pointer_size]
        tables = (_REL, _RELSZ, _REL), (_RELA, _RELASZ, _RELA), (_JMPREL, _PLTRELSZ, tags.get(_PLTREL, usual_form))
        for table, size, form in tables:
            if table not in tags or not tags.get(size):
                continue
            row = layout(self._platform, "IIi", "QQq") if form == _RELA else layout(self._platform, "II", "QQ")
            self._check_count(tags[size] // row.size)
            for address, info, *addend in row.iter_unpack(self._read(tags[table], tags[size])):
                yield address, info, addend[0] if addend else None

    def relocate(self) -> None:
        """Apply every relocation, or refuse the module for one of an unknown type."""
        types, size, order = self._platform.relocations, self._platform.pointer_size, self._platform.byte_order
        known = types.relative | types.absolute | types.slots | types.indirect
        type_bits = {4: 8, 8: 32}[size]
        for address, info, addend in self._relocations():
            index, type = divmod(info, 1 << type_bits)
            if type in types.ignored:
                continue
            if type not in known:
                raise InputError(f"{self._what} has a relocation of type {type}, which is not supported")
            offset = self._offset(address, size)
            self._relocated.add(address)
            if type in types.slots:
                self._slots.append(address)
                addend = addend or 0
            elif addend is None:
                addend = int.from_bytes(self._memory[offset : offset + size], order)
            if type in types.indirect:
                value = self._import(f"ifunc_{addend:x}", _ROUTINE_ROOM)
            elif type in types.relative:
                value = addend + self._shift
            else:
                value = addend + self._resolve(index)
            self._memory[offset : offset + size] = (value % (1 << 8 * size)).to_bytes(size, order)

    def offset_table(self) -> list[Section]:
        """Return the parts of the global offset table, as the relocations show them. Call `relocate` first.

        This is for a module with no section headers. Relocated words between two slots are taken for slots too.
        """
        size = self._platform.pointer_size
        runs: list[range] = []
        for slot in sorted(self._slots):
            if runs and all(word in self._relocated for word in range(runs[-1].stop, slot, size)):
                runs[-1] = range(runs[-1].start, slot + size)
            else:
                runs.append(range(slot, slot + size))
        return [Section(".got", range(run.start + self._shift, run.stop + self._shift), "constant") for run in runs]
