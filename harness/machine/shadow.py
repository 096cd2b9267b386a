"""A machine that runs a translation of the original's code, kept in a shadow region.

Unicorn never sees the original's instructions, so its CPU need not be the console's. The guest's
registers live in a state page that Python reads directly. Shadow code leaves Unicorn by halting, with the
number of a Python function to run; an access that is not to plain memory faults, and the bus makes it.
"""

from __future__ import annotations

import ctypes
import mmap
import struct
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import unicorn
from unicorn import unicorn_const as uc

from ..errors import Halt
from ..junk import Junk
from .base import OUT_OF_BUDGET, RETURN, Edge, Machine, Setup, Tracer
from .convention import Kind, Slot
from .memory import PAGE, pages
from .platforms import Platform

# The host area, as offsets. Guest addresses cannot reach it. The state page starts with the registers.
# The parts are staggered so that their busiest pages do not share a slot of Unicorn's TLB.
HOST_START = 0x8009_0000
REGISTER_FILE = 0x800
TARGET, EXIT, BUDGET, LOWEST_STACK, LEFT, RIGHT, TRACE_STEPS, TRACE_COMPARES = range(0xF00, 0xF20, 4)
EDGES = 0x1000  # a byte for each edge
DIRECTORY = 0x11_0000  # a word for each 64 KiB of guest addresses: the offset of its table from TABLES
TABLES = 0x20_0000  # a word for each guest address: the offset of its translation from CODE, or 0
TABLE_SIZE = 0x4_0000
CODE = 0x204_0000  # starts with the stub that asks for a translation
HOST_SIZE = 0x400_0000

_CODE_WRITES = 20
"""Code that is rewritten this often is no longer linked directly, as undoing the links would cost more."""

DONE = -1
Exit = Callable[[], int | None]
"""Python's part of some shadow code. Returns where to go on in the shadow, None for next, or DONE."""


class ShadowMachine(Machine):
    HOST: ClassVar[int]
    """The address of the host area."""
    HOST_PC: ClassVar[int]
    HOST_NOP: ClassVar[int]
    LAYOUT: ClassVar[Mapping[str, tuple[int, int]]]
    """The offset and size of each register in the state page."""

    def __init__(self, platform: Platform, setup: Setup, engine: unicorn.Uc) -> None:
        super().__init__(platform, setup)
        self.engine = engine
        self._host = mmap.mmap(-1, HOST_SIZE)
        self.state = memoryview(self._host)
        self.words = self.state.cast("I")
        views = {4: self.words, 8: self.state.cast("Q")}
        self._cells = {
            name: (views[min(size, 8)], offset // min(size, 8), (1 << 8 * min(size, 8)) - 1)
            for name, (offset, size) in self.LAYOUT.items()
        }
        self._preserved_cells = [self._cells[name] for name in ("sp", *setup.convention.preserved)]
        self._junk_registers: tuple[Junk | None, bytes] = None, b""
        self.traps = {RETURN}
        self._edges: dict[Edge, int] = {}
        self._is_code = mmap.mmap(-1, len(self.memory.buffer))
        self._live: dict[int, tuple[int, int]] = {}  # guest address: its shadow address, its size
        self._jumps: dict[int, list[int]] = {}  # guest address: the places in the shadow that jump to it
        self._known: dict[int, tuple[int, bytes]] = {}  # guest address: its shadow address, its bytes
        self._new_jumps: list[tuple[int, int]] = []
        self._shortcuts: set[int] = set()
        self._code_writes = 0
        self.memory.on_code_write = self._code_written
        engine.ctl_set_tlb_mode(uc.UC_TLB_VIRTUAL)
        engine.ctl_exits_enabled(True)  # with none set, Unicorn looks for no address to stop at
        for start, buffer in ((0, self._host), (HOST_SIZE, self.memory.buffer)):
            pointer = ctypes.addressof(ctypes.c_char.from_buffer(buffer))
            engine.mem_map_ptr(start, len(buffer), uc.UC_PROT_ALL, pointer)
        engine.hook_add(uc.UC_HOOK_TLB_FILL, self._fill_tlb)
        self._clean_context = engine.context_save()
        self._start_over()

    # What a CPU supplies.

    @abstractmethod
    def _prelude(self, origin: int) -> tuple[list[int], int]:
        """The code at CODE: the stub for a missing translation first. Also returns where a call starts."""

    @abstractmethod
    def _translate(self, address: int, origin: int) -> tuple[list[int], int]:
        """Shadow code to be put at `origin`, and how many bytes of the original it stands for."""

    @abstractmethod
    def _branch(self, source: int, target: int) -> int:
        """The host instruction at `source` that jumps to `target`, both in the shadow."""

    @abstractmethod
    def _initial_registers(self, junk: Junk) -> None: ...

    @abstractmethod
    def _load(self, address: int, size: int) -> int: ...

    @abstractmethod
    def _store(self, address: int, size: int, value: int) -> None: ...

    # The Machine interface.

    def reader(self, register: str, mask: int) -> Callable[[], int]:
        view, index, _ = self._cells[register]
        return lambda: view[index] & mask

    def putter(self, slot: Slot, kind: Kind) -> Callable[[int], None]:
        if kind != "int" or isinstance(slot, int) or len(slot) != 1:
            return super().putter(slot, kind)
        view, index, mask = self._cells[slot[0]]

        def put(value: int) -> None:
            view[index] = (value + 0x8000_0000 & 0xFFFF_FFFF) - 0x8000_0000 & mask

        return put

    def get(self, register: str) -> int:
        view, index, _ = self._cells[register]
        return view[index]

    def set(self, register: str, value: int) -> None:
        view, index, mask = self._cells[register]
        view[index] = value & mask

    @property
    def lowest_stack(self) -> int:
        return self.words[LOWEST_STACK // 4]

    def begin(self, junk: Junk) -> None:
        super().begin(junk)
        self.state[EDGES : EDGES + len(self._edges)] = bytes(len(self._edges))
        if len(self.memory.dirty) > 400:  # a wild run would otherwise slow every later one
            self.memory.dirty.clear()
            self._flush_tlb()

    def reached(self) -> int:
        return int.from_bytes(self.state[EDGES : EDGES + len(self._edges)], "little")

    def edges(self, mask: int) -> list[Edge]:
        flags = mask.to_bytes(len(self._edges), "little")
        return [edge for edge, flag in zip(self._edges, flags, strict=True) if flag]

    def trace(self, tracer: Tracer) -> None:
        if tracer.access or self.tracer.access:
            self._flush_tlb()
        super().trace(tracer)
        self.words[TRACE_STEPS // 4], self.words[TRACE_COMPARES // 4] = bool(tracer.step), bool(tracer.compare)

    def watch(self, address: int, size: int, callback: Callable[[], None]) -> None:
        super().watch(address, size, callback)
        self._flush_tlb()

    def _preserved(self) -> Sequence[int]:
        return [view[index] for view, index, _ in self._preserved_cells]

    def _clear_registers(self) -> None:
        junk, registers = self._junk_registers
        if junk is not self.memory.junk:
            self._initial_registers(self.memory.junk)
            registers = bytes(self.state[:REGISTER_FILE])
            self._junk_registers = self.memory.junk, registers
        self.state[:REGISTER_FILE] = registers

    def _trap(self, address: int, by_return: bool) -> None:
        fold = self.platform.fold
        if by_return and fold(address) in self.traps:
            return
        self.traps.add(fold(address))
        if by_return:  # which comes through the tables, to the start of a block
            for start in (address, address | 1):
                self._known.pop(start, None)
                if self._live.pop(start, None):
                    self.words[self._table_index(start)] = 0
            return
        self._unlink()
        self._known = {
            start: (shadow, source)
            for start, (shadow, source) in self._known.items()
            if not 0 <= fold(address) - fold(start & ~1) < len(source)
        }

    def _run(self, entry: int) -> None:
        words, start = self.words, self.engine.emu_start
        words[TARGET // 4], words[BUDGET // 4] = entry, self.setup.budget
        words[LOWEST_STACK // 4] = self.get("sp")
        shadow = self._entry
        # An exit takes as long as hundreds of instructions, so a loop through Python has a limit of its own.
        most_exits = 1 << 62 if self.setup.traceable else max(self.setup.budget // 20, 500_000)
        try:
            for _ in range(most_exits):
                try:
                    start(shadow, 0)
                    action, following, self.site = self.exits[words[EXIT // 4]]
                except unicorn.UcError:
                    pc = self.engine.reg_read(self.HOST_PC)
                    (action, self.site), following = self.faults[pc], pc + 4
                shadow = action() or following
                if shadow == DONE:
                    return
            raise Halt(OUT_OF_BUDGET)
        except Halt as halt:
            halt.address = self.site if halt.address is None else halt.address
            self.engine.context_restore(self._clean_context)
            raise
        finally:
            self.spent += (self.setup.budget - words[BUDGET // 4]) & 0xFFFF_FFFF

    # For shadow code and the Python definitions of instructions.

    def load(self, address: int, size: int) -> int:
        value = self._load(address, size)
        self.accessed(address, size, value, False)
        return value

    def store(self, address: int, size: int, value: int) -> None:
        value &= (1 << 8 * size) - 1
        self._store(address, size, value)
        self.accessed(address, size, value, True)

    def spend(self, instructions: int) -> None:
        if instructions > self.words[BUDGET // 4]:
            raise Halt(OUT_OF_BUDGET)
        self.words[BUDGET // 4] -= instructions

    def edge(self, site: int, direction: int) -> int:
        """The host offset of an edge's flag."""
        if len(self._edges) >= DIRECTORY - EDGES:
            raise Halt("has more branches than can be counted", site)
        return EDGES + self._edges.setdefault((site, direction), len(self._edges))

    def stepped(self) -> None:
        if self.tracer.step:
            self.tracer.step()

    def compared(self, a: int, b: int) -> None:
        if self.tracer.compare:
            self.tracer.compare(a, b)

    def jump_computed(self) -> int:
        target = self.words[TARGET // 4]
        shadow = self.shadow_of(target)
        self.state[self.edge(self.site, target)] = 1
        return shadow

    def trapped(self) -> int | None:
        address = self.site & ~1
        if self.arrive(address):
            self.spend(1)
            return self.shadow_of(self.return_address)
        return DONE if address == RETURN else None

    def translate_again(self) -> int:
        """Go on past a hook that had no code under it when it was translated."""
        self._known.pop(self.site)
        self._unlink()
        self.check_code(self.site & ~1, 2)
        return self.shadow_of(self.site)

    def shadow_of(self, address: int) -> int:
        live = self._live.get(address)
        return live[0] if live else self._link(address)

    # The store of translations.

    def _start_over(self) -> None:
        self._unlink()
        self.state[DIRECTORY : DIRECTORY + TABLE_SIZE] = bytes(TABLE_SIZE)
        self._next_table = TABLE_SIZE  # the first stays empty, for addresses that have none
        self._known = {}
        self.exits: list[tuple[Exit, int, int]] = [(lambda: self.shadow_of(self.words[TARGET // 4]), 0, 0)]
        self.faults: dict[int, tuple[Exit, int]] = {}
        self._free = CODE
        self._jumps.clear()
        self._targets: dict[int, list[tuple[int, int]]] = {}  # a block in the shadow: its jumps, and their targets
        code, self._entry = self._prelude(self.HOST + CODE)
        self._append(code)

    def _append(self, code: list[int]) -> None:
        struct.pack_into(f"<{len(code)}I", self._host, self._free, *code)
        self._free += 4 * len(code)

    def _link(self, address: int) -> int:
        """Make jumps to `address` find a translation of the bytes that are there now."""
        if self._free > HOST_SIZE - 0x4_0000 or TABLES + self._next_table >= CODE:
            self._start_over()
            self.engine.ctl_flush_tb()
        start = address & ~1
        shadow, source = self._known.get(address, (0, b""))
        if not shadow or (source and self.memory.read(start, len(source)) != source):
            shadow = self.HOST + self._free
            self._targets[shadow] = self._new_jumps = []
            code, size = self._translate(address, shadow)
            self._append(code)
            source = self.memory.read(start, size) if size else b""
            self._known[address] = shadow, source
        if source:
            self._mark(start, b"\1" * len(source))
            new = set(pages(self.platform.fold(start), len(source))) - self.memory.code_pages
            self.memory.code_pages |= new
            if new & self.memory.dirty:
                self._flush_tlb()
        directory = DIRECTORY // 4 + (address >> 16)
        if not self.words[directory]:
            self.words[directory] = self._next_table
            self._next_table += TABLE_SIZE
        self.words[self._table_index(address)] = shadow - self.HOST - CODE
        self._live[address] = shadow, len(source)
        if self._code_writes < _CODE_WRITES:
            for place, target in self._targets[shadow]:
                self._jumps.setdefault(target, []).append(place)
            for target in {address, *(target for _, target in self._targets[shadow])} & self._live.keys():
                for place in self._jumps.pop(target, ()):
                    self._shortcuts.add(place)
                    self._patch(place, self._branch(place, self._live[target][0]))
        return shadow

    def jumps_to(self, place: int, address: int) -> None:
        """The nop at `place` may become a branch straight to the translation of `address`."""
        self._new_jumps.append((place, address))

    def _patch(self, place: int, word: int) -> None:
        self.words[(place - self.HOST) // 4] = word
        self.engine.ctl_remove_cache(place, place + 4)

    def _table_index(self, address: int) -> int:
        return (TABLES + self.words[DIRECTORY // 4 + (address >> 16)]) // 4 + (address & 0xFFFF)

    def _mark(self, address: int, marks: bytes) -> None:
        offset = self.memory.offset(self.platform.fold(address), len(marks))
        if offset is not None:
            self._is_code[offset : offset + len(marks)] = marks

    def _unlink(self) -> None:
        for address, (_, size) in self._live.items():
            self.words[self._table_index(address)] = 0
            self._mark(address & ~1, bytes(size))
        self._live.clear()
        self._jumps.clear()
        while self._shortcuts:
            self._patch(self._shortcuts.pop(), self.HOST_NOP)

    def _code_written(self, address: int, size: int) -> None:
        offset = self.memory.offset(address)
        if offset is not None and self._is_code.find(b"\1", offset, offset + size) >= 0:
            self._code_writes += 1
            self._unlink()

    # The TLB, through which dirty pages are found and special accesses sent to the bus.

    def _flush_tlb(self) -> None:
        self.engine.ctl(uc.UC_CTL_TLB_FLUSH, uc.UC_CTL_IO_WRITE)

    def _fill_tlb(self, engine: unicorn.Uc, page: int, access: int, entry: Any, data: None) -> bool:
        if page >= self.HOST:
            entry.paddr = page - self.HOST
            entry.perms = uc.UC_PROT_READ | (uc.UC_PROT_EXEC if entry.paddr >= CODE else uc.UC_PROT_WRITE)
            return True
        page = self.platform.fold(page)
        region, offset = self.platform.region(page), self.memory.offset(page)
        if region is None or offset is None or not region.direct:
            return False
        if self.tracer.access and (not self.tracer.image_only or self.memory.in_image(page, PAGE)):
            return False
        entry.paddr, entry.perms = HOST_SIZE + offset, uc.UC_PROT_READ
        if access == uc.UC_MEM_WRITE:
            watched = any(page in pages(bytes_.start, len(bytes_)) for bytes_, _ in self._watches)
            if region.direct != "rw" or watched or page in self.memory.code_pages:
                return False
            self.memory.dirty.add(page)
            entry.perms |= uc.UC_PROT_WRITE
        return True
