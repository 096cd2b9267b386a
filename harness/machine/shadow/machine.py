"""A machine that runs shadow code.

Whenever Python runs, the guest's registers are in the state page (see `area`), where it reads them directly. Shadow
code reaches plain memory by itself. Any other access faults, and the machine's *bus* then makes it in Python.
"""

from __future__ import annotations

import struct
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import ClassVar

import unicorn
from unicorn import unicorn_const as uc

from ...numbers import s32
from ...platforms.base import Platform
from ...platforms.convention import Kind, Slot, width
from ...support.errors import Halt
from ...support.junk import Junk
from .. import mappings
from ..base import MOST_DIRTY_PAGES, RETURN, Edge, Machine, PreparedCall, Setup, Tracer, out_of_budget
from ..engine import Engine
from ..memory import PAGE, pages
from ..slots import only_register
from . import area
from .area import BUDGET, EDGES, LOWEST_STACK, REASON, REGISTER_FILE, TARGET
from .exits import FAILED, FINISHED, UNLISTED_RETURN, UNTRANSLATED, Exits, Stubs
from .preserved import Preserved
from .translations import Translations

_MOST_EXITS = 500_000
"""The least limit for one call. An exit takes as long as hundreds of instructions, so the budget is not enough."""
_NO_LIMIT = 1 << 62


class ShadowMachine(Machine):
    """The shadow engine. A subclass supplies the guest's registers and bus, and writes the shadow code."""

    HOST: ClassVar[int]
    """The host address of the host area."""
    HOST_PC: ClassVar[int]
    """Unicorn's number for the host's program counter."""
    HOST_NOP: ClassVar[int]
    LAYOUT: ClassVar[Mapping[str, tuple[int, int]]]
    """The offset and size of each register in the state page."""

    def __init__(self, platform: Platform, setup: Setup, cpu: unicorn.Uc) -> None:
        super().__init__(platform, setup)
        self._area = mappings.allocate(area.SIZE)
        self.state = memoryview(self._area)
        """The host area, as bytes."""
        self.words = self.state.cast("I")
        """The host area, as words of 32 bits."""
        self.stubs: dict[str, int] = {}
        """The host addresses of the prelude's routines."""
        self._cells = self._find_cells()
        self._traps = {RETURN}
        self._edge_numbers: dict[Edge, int] = {}
        self._note_edge_count()
        self.engine = Engine(cpu, self._fill_tlb)
        self.engine.map(0, area.SIZE, self._area)
        self.engine.map(area.SIZE, len(self.memory.buffer), self.memory.buffer)
        reasons = {UNTRANSLATED: self._link_target, UNLISTED_RETURN: self._note_return}
        self.exits = Exits(self, self.engine, self.words, self.HOST_PC, reasons)
        self.translations = Translations(self, self.memory, self.engine, self.state, self.exits)
        stubs = self.translations.start_over()
        self.exits.connect(stubs)
        self._start = self.engine.runner(stubs.start)

    def close(self) -> None:
        self.engine.close()
        self.exits.clear()
        self.translations.close()
        mappings.release(self._area)
        super().close()

    # What a CPU supplies.

    @abstractmethod
    def write_prelude(self, origin: int) -> tuple[list[int], Stubs]:
        """Return the shadow code that all translations share, to be put at the host address `origin`."""

    @abstractmethod
    def write_block(self, origin: int, pointer: int) -> tuple[list[int], int]:
        """Return the shadow code for the block at `pointer`, and how many bytes of the original it stands for."""

    @abstractmethod
    def host_branch(self, source: int, target: int) -> int:
        """Return the host instruction that jumps from one host address to another."""

    @abstractmethod
    def _fill_registers(self, junk: Junk) -> None:
        """Put junk in the register file, which has been zeroed."""

    @abstractmethod
    def _load(self, address: int, size: int) -> int:
        """Read an unsigned value over the bus, or raise Halt."""

    @abstractmethod
    def _store(self, address: int, size: int, value: int) -> None:
        """Write an unsigned value over the bus, or raise Halt."""

    # Registers.

    def _find_cells(self) -> dict[str, tuple[memoryview, int, int]]:
        """For each register, find a view and an index that reach up to 64 bits of it, and the mask of those bits."""
        views = {4: self.words, 8: self.state.cast("Q")}
        cells = {}
        for name, (offset, whole_size) in self.LAYOUT.items():
            size = min(whole_size, 8)
            cells[name] = views[size], offset // size, (1 << 8 * size) - 1
        return cells

    def get(self, register: str) -> int:
        view, index, _ = self._cells[register]
        return view[index]

    def set(self, register: str, value: int) -> None:
        view, index, mask = self._cells[register]
        view[index] = value & mask

    def slot_reader(self, slot: Slot, kind: Kind) -> Callable[[], int]:
        register = only_register(slot)
        if register is None or width(kind) != 4:
            return super().slot_reader(slot, kind)
        words = self.words
        index = self.LAYOUT[register][0] // 4
        return lambda: words[index]

    def slot_writer(self, slot: Slot, kind: Kind) -> Callable[[int], None]:
        register = only_register(slot)
        if register is None:
            return super().slot_writer(slot, kind)
        view, index, mask = self._cells[register]

        def put(value: int) -> None:
            view[index] = value & mask

        def put_extended(value: int) -> None:
            if not -0x8000_0000 <= value < 0x8000_0000:
                value = s32(value)
            view[index] = value & mask

        return put_extended if kind == "int" and view.itemsize == 8 else put

    @property
    def return_address(self) -> int:
        return self.words[self.LAYOUT[self.setup.convention.link_register][0] // 4]

    @property
    def lowest_stack(self) -> int:
        return self.words[LOWEST_STACK // 4]

    @property
    def hooks_met(self) -> int:
        return self.words[area.HOOKS_MET // 4]

    # Calls.

    def begin(self, junk: Junk) -> None:
        memory = self.memory
        memory.reset(junk)
        self.spent = 0
        self._per_world[:] = self._per_world_zeros
        if len(memory.dirty) > MOST_DIRTY_PAGES:
            memory.dirty.clear()
            self.engine.flush_tlb()

    def forget_pages(self, unused: Iterable[int]) -> None:
        self.memory.forget(unused)
        self.engine.flush_tlb()

    def _caller(self, prepared: PreparedCall) -> Callable[..., list[str]]:
        # The function below runs for every world, so all that it needs is looked up here, once.
        memory, engine, exits, awaited = self.memory, self.engine, self.exits, self._awaited
        words, state, per_call = self.words, self._area, self.state[: area.CALL_END]
        reason, budget_left, lowest_stack = REASON // 4, BUDGET // 4, LOWEST_STACK // 4
        writers, stack_end = prepared.argument_writers, prepared.stack_end
        start = self._start
        budget = self.setup.budget
        most_exits = _NO_LIMIT if self.setup.traceable else max(budget // 20, _MOST_EXITS)
        preserved = Preserved({name: self._low_bytes(name) for name in prepared.preserved})
        snapshot = preserved.snapshot
        initial_state = lru_cache(maxsize=4)(lambda junk: self._initial_state(prepared, junk))

        def call(*arguments: int | bytes) -> list[str]:
            assert not engine.is_closed
            per_call[:] = initial_state(memory.junk)
            position = 0
            for write in writers:  # This is quicker than zip or enumerate.
                write(arguments[position])
                position += 1  # noqa: SIM113
            if awaited:
                awaited.clear()
            exits.allowed = most_exits
            before = snapshot(state)
            try:
                error = start()
                if error or words[reason] != FINISHED:
                    exits.attend(error)
            finally:
                self.spent += budget - words[budget_left] & 0xFFFF_FFFF
            self.stack_used = range(words[lowest_stack], stack_end)
            after = snapshot(state)
            if after == before:
                return []
            return preserved.changed(before, after)

        return call

    def _low_bytes(self, register: str) -> range:
        offset, size = self.LAYOUT[register]
        return range(offset, offset + min(size, 8))

    def _initial_state(self, prepared: PreparedCall, junk: Junk) -> bytes:
        """Return what the state page starts with in each call amid this junk, but for the arguments."""
        self.state[:REGISTER_FILE] = bytes(REGISTER_FILE)
        self._fill_registers(junk)
        prepared.set_registers()
        self.words[TARGET // 4] = prepared.entry
        self.words[BUDGET // 4] = self.setup.budget
        self.words[REASON // 4] = FAILED
        return self._area[: area.CALL_END]

    # Edges.

    def reached(self) -> int:
        return int.from_bytes(self._area[self._edge_flags], "little")

    def edges(self, mask: int) -> list[Edge]:
        flags = mask.to_bytes(len(self._edge_numbers), "little")
        return [edge for edge, flag in zip(self._edge_numbers, flags, strict=True) if flag]

    def edge_flag(self, site: int, way: int) -> int:
        """Return the offset in the host area of the byte that marks an edge as taken."""
        numbers = self._edge_numbers
        if (site, way) not in numbers:
            if EDGES + len(numbers) >= area.SEEN_JUMPS:
                raise Halt("has more branches than can be counted", site)
            numbers[site, way] = len(numbers)
            self._note_edge_count()
        return EDGES + numbers[site, way]

    def _note_edge_count(self) -> None:
        self._edge_flags = slice(EDGES, EDGES + len(self._edge_numbers))
        self._per_world = self.state[area.DEVICES : self._edge_flags.stop]
        self._per_world_zeros = bytes(len(self._per_world))

    # What shadow code leaves Unicorn for. Each goes on at TARGET.

    def _link_target(self) -> None:
        self.translations.link(self.words[TARGET // 4])

    def note_jump(self) -> None:
        """Mark the edge of the computed jump at `site`, and let shadow code do so by itself next time."""
        site, target = self.site, self.words[TARGET // 4]
        self.translations.link(target)
        flag = area.RETURN_SITE  # A jump to RETURN is no edge, so it marks a word whose value no longer matters.
        if self.platform.code_address(target) != RETURN:
            flag = self.edge_flag(site, target)
        self.state[flag] = 1
        slot = (site ^ target) >> 1 & (1 << area.SEEN_BITS) - 1
        struct.pack_into("3I", self.state, area.SEEN_JUMPS + 16 * slot, site, target, flag)

    def _note_return(self) -> None:
        """List the target of a return as a return address, or else mark the edge of what was a computed jump."""
        site, target = self.words[area.RETURN_SITE // 4], self.words[TARGET // 4]
        self.site = site
        self.translations.link(target)
        if self.is_return_address(target):
            self.translations.admit_returns(target)
        else:
            self.state[self.edge_flag(site, target)] = 1

    # Hooks and tracing.

    def _trap(self, address: int, by_return: bool) -> None:
        self._traps.add(self.platform.fold(address))
        if by_return:
            self.translations.forget_start(address)
        else:
            self.translations.forget_around(address)

    def is_trapped(self, pointer: int) -> bool:
        """Say whether this code has a hook, or is where an awaited call returns to."""
        return self.platform.fold(self.platform.code_address(pointer)) in self._traps

    def trace(self, tracer: Tracer) -> None:
        if tracer.access or self.tracer.access:
            self.engine.flush_tlb()
        super().trace(tracer)
        self.words[area.TRACE_STEPS // 4] = bool(tracer.step)
        self.words[area.TRACE_COMPARES // 4] = bool(tracer.compare)

    def watch(self, address: int, size: int, callback: Callable[[], None]) -> None:
        super().watch(address, size, callback)
        self.engine.flush_tlb()

    def report_step(self) -> None:
        """Tell the tracer that the instruction at `site` is about to run."""
        if self.tracer.step:
            self.tracer.step()

    # For the instructions and devices that are written in Python.

    def load(self, address: int, size: int) -> int:
        """Read an unsigned value as the guest does, so that the tracer sees it."""
        value = self._load(address, size)
        self.accessed(address, size, value, False)
        return value

    def store(self, address: int, size: int, value: int) -> None:
        """Write the low `size` bytes of a value as the guest does, so that the tracer and the watches see it."""
        value &= (1 << 8 * size) - 1
        self._store(address, size, value)
        self.accessed(address, size, value, True)

    def spend(self, instructions: int) -> None:
        """Take instructions from the budget, and halt if it has too few."""
        if instructions > self.words[BUDGET // 4]:
            raise out_of_budget()
        self.words[BUDGET // 4] -= instructions

    # The TLB, whose misses show which pages are written, and which sends an access to the bus by refusing it.

    def _fill_tlb(self, page: int, access: int) -> tuple[int, int] | None:
        if page >= self.HOST:
            offset = page - self.HOST
            return offset, uc.UC_PROT_READ | (uc.UC_PROT_EXEC if offset >= area.CODE else uc.UC_PROT_WRITE)
        return self._map_guest_page(self.platform.fold(page), access)

    def _map_guest_page(self, page: int, access: int) -> tuple[int, int] | None:
        region = self.platform.region(page)
        offset = self.memory.offset(page)
        if region is None or offset is None or not region.direct:
            return None
        if self.tracer.access and (not self.tracer.image_only or self.memory.in_image(page, PAGE)):
            return None
        if access != uc.UC_MEM_WRITE:
            return area.SIZE + offset, uc.UC_PROT_READ
        is_watched = any(page in pages(watched.start, len(watched)) for watched, _ in self._watches)
        if region.direct != "rw" or is_watched or page in self.memory.code_pages:
            return None
        self.memory.dirty.add(page)
        return area.SIZE + offset, uc.UC_PROT_READ | uc.UC_PROT_WRITE
