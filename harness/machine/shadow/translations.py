"""The store of translations: where each is, whether it is still true, and the direct jumps between them."""

from __future__ import annotations

import struct
from typing import ClassVar, NamedTuple, Protocol

from .. import mappings
from ..engine import Engine
from ..memory import Memory, pages
from . import area
from .area import CODE, DIRECTORY, RETURN_STUB, RETURNS, TABLE_SIZE, TABLES
from .exits import Exits, Stubs

_MOST_CODE_WRITES = 20
"""Once code has been rewritten this often, there are no more shortcuts, as undoing them would cost more."""
_LONGEST_TRANSLATION = 0x4_0000
_NO_SEEN_JUMPS = bytes(DIRECTORY - area.SEEN_JUMPS)


class CodeWriter(Protocol):
    """What the store needs from a CPU. Host instructions are words of 32 bits."""

    HOST: ClassVar[int]
    """The host address of the host area."""
    HOST_NOP: ClassVar[int]

    def write_prelude(self, origin: int) -> tuple[list[int], Stubs]:
        """Return the shadow code that all translations share, to be put at the host address `origin`."""

    def write_block(self, origin: int, pointer: int) -> tuple[list[int], int]:
        """Return the shadow code for the block at `pointer`, and how many bytes of the original it stands for."""

    def host_branch(self, source: int, target: int) -> int:
        """Return the host instruction that jumps from one host address to another."""


class _Translation(NamedTuple):
    """The host address of a block's shadow code, and the bytes that it was made from."""

    shadow: int
    source: bytes


class Translations:
    """Holds the translations, by their code pointers.

    A translation is *known* once it is made. It is *live* while the tables lead to it, which ends whenever any live
    code is written to. A *shortcut* is a host branch straight from one live translation to another.
    """

    def __init__(self, writer: CodeWriter, memory: Memory, engine: Engine, state: memoryview, exits: Exits) -> None:
        self._writer = writer
        self._memory = memory
        self._engine = engine
        self._state = state
        self._words = state.cast("I")
        self._exits = exits
        self._platform = memory.platform
        self._is_code = mappings.allocate(len(memory.buffer))  # 1 for each byte of guest memory that is live code
        self._known: dict[int, _Translation] = {}
        self._live: dict[int, _Translation] = {}
        self._jumps_in: dict[int, list[tuple[int, int]]] = {}  # by a block's host address: its jumps and their targets
        self._new_jumps: list[tuple[int, int]] = []
        self._waiting: dict[int, list[int]] = {}  # by code pointer: the host addresses that want a shortcut to it
        self._shortcuts: set[int] = set()
        self._code_writes = 0
        self._next_code = CODE
        self._next_table = TABLE_SIZE
        memory.on_code_write = self._code_written

    def close(self) -> None:
        """Give back the store's own memory."""
        mappings.release(self._is_code)

    def start_over(self) -> Stubs:
        """Forget all but the prelude, which is the same each time."""
        self._unlink()
        self._known.clear()
        self._jumps_in.clear()
        self._exits.clear()
        self._state[DIRECTORY : DIRECTORY + area.DIRECTORY_SIZE] = bytes(area.DIRECTORY_SIZE)
        self._next_code = CODE
        self._next_table = TABLE_SIZE  # The first table stays empty, for the addresses that have none.
        code, stubs = self._writer.write_prelude(self._writer.HOST + CODE)
        self._append(code)
        return stubs

    def link(self, pointer: int) -> None:
        """Make jumps to `pointer` find a translation of the bytes that are there now."""
        if pointer in self._live:
            return
        directory = DIRECTORY // 4 + (pointer >> 16)
        if self._next_code > area.SIZE - _LONGEST_TRANSLATION or TABLES + self._next_table + TABLE_SIZE > CODE:
            self.start_over()
            self._engine.uc.ctl_flush_tb()
        translation = self._translation(pointer)
        if translation.source:
            self._guard(self._platform.code_address(pointer), len(translation.source))
        if not self._words[directory]:
            self._words[directory] = self._next_table
            self._next_table += TABLE_SIZE
        self._words[self._table_index(pointer)] = translation.shadow - self._writer.HOST - CODE
        self._live[pointer] = translation
        if self._code_writes < _MOST_CODE_WRITES:
            self._make_shortcuts(pointer, translation.shadow)

    def admit_returns(self, pointer: int) -> None:
        """Let returns find the live translation of `pointer` without asking Python."""
        index = self._table_index(pointer)
        self._words[index + RETURNS // 4] = self._words[index] - RETURN_STUB

    def note_direct_jump(self, place: int, pointer: int) -> None:
        """Say that the nop at the host address `place`, now being written, may become a shortcut to `pointer`."""
        self._new_jumps.append((place, pointer))

    def forget(self, pointer: int) -> None:
        """Forget one translation, and everything that leads to it."""
        self._known.pop(pointer, None)
        self._unlink()

    def forget_start(self, address: int) -> None:
        """Have the next jump to `address` that goes through the tables, as a return does, translate it anew."""
        for pointer in {address, address | self._platform.mode_bits}:
            self._known.pop(pointer, None)
            if self._live.pop(pointer, None):
                self._clear_table_entries(pointer)

    def forget_around(self, address: int) -> None:
        """Forget every translation that holds the instruction at `address`."""
        self._unlink()
        fold, code_address = self._platform.fold, self._platform.code_address
        self._known = {
            pointer: translation
            for pointer, translation in self._known.items()
            if not 0 <= fold(address) - fold(code_address(pointer)) < max(len(translation.source), 1)
        }

    def _translation(self, pointer: int) -> _Translation:
        address = self._platform.code_address(pointer)
        known = self._known.get(pointer)
        if known and (not known.source or self._memory.read(address, len(known.source)) == known.source):
            return known
        shadow = self._writer.HOST + self._next_code
        self._jumps_in[shadow] = self._new_jumps = []
        code, size = self._writer.write_block(shadow, pointer)
        self._append(code)
        self._known[pointer] = _Translation(shadow, self._memory.read(address, size) if size else b"")
        return self._known[pointer]

    def _append(self, code: list[int]) -> None:
        struct.pack_into(f"{len(code)}I", self._state, self._next_code, *code)
        self._next_code += 4 * len(code)

    def _table_index(self, pointer: int) -> int:
        return (TABLES + self._words[DIRECTORY // 4 + (pointer >> 16)]) // 4 + (pointer & 0xFFFF)

    def _clear_table_entries(self, pointer: int) -> None:
        index = self._table_index(pointer)
        self._words[index] = self._words[index + RETURNS // 4] = 0

    # Shortcuts.

    def _make_shortcuts(self, pointer: int, shadow: int) -> None:
        """Make those that lead to and from a translation that has just become live."""
        targets = {pointer}
        for place, target in self._jumps_in[shadow]:
            self._waiting.setdefault(target, []).append(place)
            targets.add(target)
        for target in targets & self._live.keys():
            for place in self._waiting.pop(target, ()):
                self._shortcuts.add(place)
                self._patch(place, self._writer.host_branch(place, self._live[target].shadow))

    def _patch(self, place: int, word: int) -> None:
        self._words[(place - self._writer.HOST) // 4] = word
        self._engine.discard(place, 4)

    def _unlink(self) -> None:
        """Leave no translation live."""
        for pointer, translation in self._live.items():
            self._clear_table_entries(pointer)
            self._mark(self._platform.code_address(pointer), bytes(len(translation.source)))
        self._live.clear()
        self._state[area.SEEN_JUMPS : DIRECTORY] = _NO_SEEN_JUMPS  # A jump to what is no longer code is no edge.
        self._waiting.clear()
        while self._shortcuts:
            self._patch(self._shortcuts.pop(), self._writer.HOST_NOP)

    # Code that changes.

    def _guard(self, address: int, size: int) -> None:
        """See to it that a write to these bytes is noticed."""
        self._mark(address, b"\1" * size)
        new_pages = set(pages(self._platform.fold(address), size)) - self._memory.code_pages
        self._memory.code_pages |= new_pages
        if new_pages & self._memory.dirty:  # The guest may still have the right to write there by itself.
            self._engine.flush_tlb()

    def _mark(self, address: int, marks: bytes) -> None:
        offset = self._memory.offset(self._platform.fold(address), len(marks))
        if offset is not None:
            self._is_code[offset : offset + len(marks)] = marks

    def _code_written(self, address: int, size: int) -> None:
        offset = self._memory.offset(address)
        if offset is not None and self._is_code.find(b"\1", offset, offset + size) >= 0:
            self._code_writes += 1
            self._unlink()
