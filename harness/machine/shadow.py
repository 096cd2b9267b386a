"""A machine that runs a translation of the original's code, kept in a shadow region.

Unicorn never sees the original's instructions, so its CPU need not be the console's. Whenever Python runs, the
guest's registers are in a state page that it reads directly. An access that is not to plain memory faults, and
the bus makes it.
"""

from __future__ import annotations

import struct
from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

import unicorn
from unicorn import unicorn_const as uc

from ..numbers import s32
from ..platforms.base import Platform
from ..platforms.convention import Kind, Slot, width
from ..support.errors import Halt
from ..support.junk import Junk
from . import area, mappings
from .area import BUDGET, EDGES, LOWEST_STACK, REASON, REGISTER_FILE, TARGET
from .base import RETURN, Edge, Machine, PreparedCall, Setup, Tracer, out_of_budget
from .engine import Engine
from .exits import FAILED, FINISHED, Exits
from .memory import PAGE, pages
from .preserved import Preserved
from .translations import Translations

if TYPE_CHECKING:
    from .translator import Translator


class ShadowMachine(Machine):
    HOST: ClassVar[int]
    """The address of the host area."""
    HOST_PC: ClassVar[int]
    HOST_NOP: ClassVar[int]
    LAYOUT: ClassVar[Mapping[str, tuple[int, int]]]
    """The offset and size of each register in the state page."""

    def __init__(self, platform: Platform, setup: Setup, cpu: unicorn.Uc) -> None:
        super().__init__(platform, setup)
        self._area = mappings.allocate(area.SIZE)
        self.state = memoryview(self._area)
        self.words = self.state.cast("I")
        views = {4: self.words, 8: self.state.cast("Q")}
        self._cells = {
            name: (views[min(size, 8)], offset // min(size, 8), (1 << 8 * min(size, 8)) - 1)
            for name, (offset, size) in self.LAYOUT.items()
        }
        self._link_word = self.LAYOUT[setup.convention.link][0] // 4
        self._traps = {RETURN}
        self._edges: dict[Edge, int] = {}
        self._size_marks()
        self.engine = Engine(cpu, self._fill_tlb)
        self.engine.map(0, area.SIZE, self._area)
        self.engine.map(area.SIZE, len(self.memory.buffer), self.memory.buffer)
        self.translations = Translations(self)
        self.exits = Exits(self)
        stubs = self.translations.start_over()
        self.exits.connect(stubs)
        self._start = self.engine.runner(stubs.start)

    # What a CPU supplies.

    @abstractmethod
    def translator(self, origin: int) -> Translator[Any]:
        """A writer of shadow code that is to be put at `origin`."""

    @abstractmethod
    def branch(self, source: int, target: int) -> int:
        """The host instruction at `source` that jumps to `target`, both in the shadow."""

    @abstractmethod
    def _initial_registers(self, junk: Junk) -> None:
        """Fill in the register file, which is zeroed."""

    @abstractmethod
    def _load(self, address: int, size: int) -> int: ...

    @abstractmethod
    def _store(self, address: int, size: int, value: int) -> None: ...

    # Registers.

    def get(self, register: str) -> int:
        view, index, _ = self._cells[register]
        return view[index]

    def set(self, register: str, value: int) -> None:
        view, index, mask = self._cells[register]
        view[index] = value & mask

    def slot_reader(self, slot: Slot, kind: Kind) -> Callable[[], int]:
        if isinstance(slot, int) or len(slot) != 1 or isinstance(slot[0], int) or width(kind) != 4:
            return super().slot_reader(slot, kind)
        words, index = self.words, self.LAYOUT[slot[0]][0] // 4
        return lambda: words[index]

    def slot_writer(self, slot: Slot, kind: Kind) -> Callable[[int], None]:
        if isinstance(slot, int) or len(slot) != 1 or isinstance(slot[0], int):
            return super().slot_writer(slot, kind)
        view, index, mask = self._cells[slot[0]]

        def put(value: int) -> None:
            view[index] = value & mask

        def put_extended(value: int) -> None:
            view[index] = (value if -0x8000_0000 <= value < 0x8000_0000 else s32(value)) & mask

        return put_extended if kind == "int" and view.itemsize == 8 else put

    @property
    def return_address(self) -> int:
        return self.words[self._link_word]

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
        self._per_world[:] = self._zeros
        if len(memory.dirty) > 400:  # a wild run would otherwise slow every later one
            memory.dirty.clear()
            self.engine.flush_tlb()

    def close(self) -> None:
        self.engine.close()
        mappings.release(self._area)
        super().close()

    def _caller(self, plan: PreparedCall) -> Callable[..., list[str]]:
        places = {name: range(offset, offset + min(size, 8)) for name, (offset, size) in self.LAYOUT.items()}
        preserved = Preserved({name: places[name] for name in plan.preserved})
        memory, words, exits, returns, start = self.memory, self.words, self.exits, self._awaited, self._start
        state, per_call, snapshot = self._area, self.state[: area.CALL_END], preserved.snapshot
        writers = plan.argument_writers
        budget, stack_end = self.setup.budget, plan.stack_end
        reason, budget_left, lowest_stack = REASON // 4, BUDGET // 4, LOWEST_STACK // 4
        # An exit takes as long as hundreds of instructions, so a loop through Python has a limit of its own.
        most_exits = 1 << 62 if self.setup.traceable else max(budget // 20, 500_000)
        prepared = lru_cache(maxsize=4)(lambda junk: self._prepare(plan))

        def call(*arguments: int) -> list[str]:
            per_call[:] = prepared(memory.junk)
            n = 0
            for put in writers:  # quicker than zip or enumerate
                put(arguments[n])
                n += 1  # noqa: SIM113
            if returns:
                returns.clear()
            exits.left = most_exits
            before = snapshot(state)
            try:
                error = start()
                if error or words[reason] != FINISHED:
                    exits.attend(error)
            finally:
                self.spent += budget - words[budget_left] & 0xFFFF_FFFF
            self.stack_used = range(words[lowest_stack], stack_end)
            after = snapshot(state)
            return [] if after == before else preserved.changed(before, after)

        return call

    def _prepare(self, plan: PreparedCall) -> bytes:
        """What the state page starts with in each call under the present junk, but for the arguments."""
        self.state[:REGISTER_FILE] = bytes(REGISTER_FILE)
        self._initial_registers(self.memory.junk)
        entry = plan.entry
        plan.set_registers()
        self.words[TARGET // 4], self.words[BUDGET // 4], self.words[REASON // 4] = entry, self.setup.budget, FAILED
        return self._area[: area.CALL_END]

    # Edges.

    def reached(self) -> int:
        return int.from_bytes(self._area[self._marks], "little")

    def edges(self, mask: int) -> list[Edge]:
        flags = mask.to_bytes(len(self._edges), "little")
        return [edge for edge, flag in zip(self._edges, flags, strict=True) if flag]

    def edge(self, site: int, direction: int) -> int:
        """The host offset of an edge's flag."""
        if (site, direction) not in self._edges:
            if EDGES + len(self._edges) >= area.SEEN_JUMPS:
                raise Halt("has more branches than can be counted", site)
            self._edges[site, direction] = len(self._edges)
            self._size_marks()
        return EDGES + self._edges[site, direction]

    def _size_marks(self) -> None:
        self._marks = slice(EDGES, EDGES + len(self._edges))
        self._per_world = self.state[area.DEVICES : self._marks.stop]
        self._zeros = bytes(len(self._per_world))

    def note_jump(self) -> None:
        """Mark the edge of a computed jump, and let shadow code do so next time."""
        site, target = self.site, self.words[TARGET // 4]
        self.translations.link_target()
        edge = self.edge(site, target)
        self.state[edge] = 1
        slot = (site ^ target) >> 1 & (1 << area.SEEN_BITS) - 1
        struct.pack_into("<3I", self.state, area.SEEN_JUMPS + 16 * slot, site, target, edge)

    # Hooks and tracing.

    def _trap(self, address: int, by_return: bool) -> None:
        self._traps.add(self.platform.fold(address))
        if by_return:
            self.translations.forget_start(address)
        else:
            self.translations.forget_around(address)

    def is_trapped(self, address: int) -> bool:
        return self.platform.fold(address & ~1) in self._traps

    def trace(self, tracer: Tracer) -> None:
        if tracer.access or self.tracer.access:
            self.engine.flush_tlb()
        super().trace(tracer)
        self.words[area.TRACE_STEPS // 4] = bool(tracer.step)
        self.words[area.TRACE_COMPARES // 4] = bool(tracer.compare)

    def watch(self, address: int, size: int, callback: Callable[[], None]) -> None:
        super().watch(address, size, callback)
        self.engine.flush_tlb()

    def stepped(self) -> None:
        if self.tracer.step:
            self.tracer.step()

    # For the Python definitions of instructions.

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
            raise out_of_budget()
        self.words[BUDGET // 4] -= instructions

    # The TLB, through which dirty pages are found and special accesses sent to the bus.

    def _fill_tlb(self, page: int, access: int) -> tuple[int, int] | None:
        if page >= self.HOST:
            at = page - self.HOST
            return at, uc.UC_PROT_READ | (uc.UC_PROT_EXEC if at >= area.CODE else uc.UC_PROT_WRITE)
        page = self.platform.fold(page)
        region, offset = self.platform.region(page), self.memory.offset(page)
        if region is None or offset is None or not region.direct:
            return None
        if self.tracer.access and (not self.tracer.image_only or self.memory.in_image(page, PAGE)):
            return None
        if access != uc.UC_MEM_WRITE:
            return area.SIZE + offset, uc.UC_PROT_READ
        watched = any(page in pages(bytes_.start, len(bytes_)) for bytes_, _ in self._watches)
        if region.direct != "rw" or watched or page in self.memory.code_pages:
            return None
        self.memory.dirty.add(page)
        return area.SIZE + offset, uc.UC_PROT_READ | uc.UC_PROT_WRITE
