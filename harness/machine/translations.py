"""The store of translations: where each is, whether it is still true, and the direct jumps between them."""

from __future__ import annotations

import mmap
import struct
from typing import TYPE_CHECKING

from . import area
from .area import CODE, DIRECTORY, TABLE_SIZE, TABLES, TARGET
from .memory import pages

if TYPE_CHECKING:
    from .exits import Stubs
    from .shadow import ShadowMachine

_CODE_WRITES = 20
"""Code that is rewritten this often is no longer linked directly, as undoing the links would cost more."""
_LONGEST_TRANSLATION = 0x4_0000
_NONE_SEEN = bytes(DIRECTORY - area.SEEN_JUMPS)


class Translations:
    """A translation is known once it is made, and live while jumps can find it."""

    def __init__(self, machine: ShadowMachine) -> None:
        self._machine, self._memory, self._words = machine, machine.memory, machine.words
        self._fold = machine.platform.fold
        self._is_code = mmap.mmap(-1, len(machine.memory.buffer))
        self._known: dict[int, tuple[int, bytes]] = {}  # guest address: its shadow address, its bytes
        self._live: dict[int, tuple[int, int]] = {}  # guest address: its shadow address, its size
        self._targets: dict[int, list[tuple[int, int]]] = {}  # a block in the shadow: its jumps, and their targets
        self._new_jumps: list[tuple[int, int]] = []
        self._jumps: dict[int, list[int]] = {}  # guest address: the places in the shadow that wait to jump to it
        self._shortcuts: set[int] = set()
        self._code_writes = 0
        self._free, self._next_table = CODE, TABLE_SIZE
        machine.memory.on_code_write = self._code_written

    def start_over(self) -> Stubs:
        """Leave only the prelude, which is the same each time."""
        machine = self._machine
        self._unlink()
        self._known.clear()
        self._targets.clear()
        machine.exits.clear()
        machine.state[DIRECTORY : DIRECTORY + TABLE_SIZE] = bytes(TABLE_SIZE)
        self._free, self._next_table = CODE, TABLE_SIZE  # the first table stays empty, for addresses that have none
        code, stubs = machine.translator(machine.HOST + CODE).prelude()
        self._append(code)
        return stubs

    def link_target(self) -> None:
        """Make jumps to TARGET find a translation of the bytes that are there now."""
        address, machine = self._words[TARGET // 4], self._machine
        if address in self._live:
            return
        if self._free > area.SIZE - _LONGEST_TRANSLATION or TABLES + self._next_table >= CODE:
            self.start_over()
            machine.engine.uc.ctl_flush_tb()
        shadow, source = self._translation(address)
        if source:
            self._guard(address & ~1, len(source))
        directory = DIRECTORY // 4 + (address >> 16)
        if not self._words[directory]:
            self._words[directory] = self._next_table
            self._next_table += TABLE_SIZE
        self._words[self._table_index(address)] = shadow - machine.HOST - CODE
        self._live[address] = shadow, len(source)
        if self._code_writes < _CODE_WRITES:
            self._make_shortcuts(address, shadow)

    def jumps_to(self, place: int, address: int) -> None:
        """The nop at `place` may become a branch straight to the translation of `address`."""
        self._new_jumps.append((place, address))

    def translate_again(self) -> None:
        """Go on past a trap that had no code under it when it was translated."""
        site = self._machine.site
        self._known.pop(site, None)
        self._unlink()
        self._machine.check_code(site & ~1, 2)
        self._words[TARGET // 4] = site

    def forget_start(self, address: int) -> None:
        """Have the next jump to `address` that goes through the tables, as a return does, translate it anew."""
        for start in (address, address | 1):
            self._known.pop(start, None)
            if self._live.pop(start, None):
                self._words[self._table_index(start)] = 0

    def forget_around(self, address: int) -> None:
        """Forget every translation of the instruction at `address`."""
        self._unlink()
        self._known = {
            start: (shadow, source)
            for start, (shadow, source) in self._known.items()
            if not 0 <= self._fold(address) - self._fold(start & ~1) < max(len(source), 1)
        }

    def _translation(self, address: int) -> tuple[int, bytes]:
        start = address & ~1
        shadow, source = self._known.get(address, (0, b""))
        if not shadow or (source and self._memory.read(start, len(source)) != source):
            shadow = self._machine.HOST + self._free
            self._targets[shadow] = self._new_jumps = []
            code, size = self._machine.translator(shadow).block(address)
            self._append(code)
            source = self._memory.read(start, size) if size else b""
            self._known[address] = shadow, source
        return shadow, source

    def _append(self, code: list[int]) -> None:
        struct.pack_into(f"<{len(code)}I", self._machine.state, self._free, *code)
        self._free += 4 * len(code)

    def _table_index(self, address: int) -> int:
        return (TABLES + self._words[DIRECTORY // 4 + (address >> 16)]) // 4 + (address & 0xFFFF)

    # Direct jumps.

    def _make_shortcuts(self, address: int, shadow: int) -> None:
        for place, target in self._targets[shadow]:
            self._jumps.setdefault(target, []).append(place)
        for target in {address, *(target for _, target in self._targets[shadow])} & self._live.keys():
            for place in self._jumps.pop(target, ()):
                self._shortcuts.add(place)
                self._patch(place, self._machine.branch(place, self._live[target][0]))

    def _patch(self, place: int, word: int) -> None:
        self._words[(place - self._machine.HOST) // 4] = word
        self._machine.engine.discard(place, 4)

    def _unlink(self) -> None:
        for address, (_, size) in self._live.items():
            self._words[self._table_index(address)] = 0
            self._mark(address & ~1, bytes(size))
        self._live.clear()
        self._machine.state[area.SEEN_JUMPS : DIRECTORY] = _NONE_SEEN  # a jump to what is no longer code is no edge
        self._jumps.clear()
        while self._shortcuts:
            self._patch(self._shortcuts.pop(), self._machine.HOST_NOP)

    # Code that changes.

    def _guard(self, start: int, size: int) -> None:
        """See to it that a write to these bytes is noticed."""
        self._mark(start, b"\1" * size)
        new = set(pages(self._fold(start), size)) - self._memory.code_pages
        self._memory.code_pages |= new
        if new & self._memory.dirty:
            self._machine.engine.flush_tlb()

    def _mark(self, address: int, marks: bytes) -> None:
        offset = self._memory.offset(self._fold(address), len(marks))
        if offset is not None:
            self._is_code[offset : offset + len(marks)] = marks

    def _code_written(self, address: int, size: int) -> None:
        offset = self._memory.offset(address)
        if offset is not None and self._is_code.find(b"\1", offset, offset + size) >= 0:
            self._code_writes += 1
            self._unlink()
