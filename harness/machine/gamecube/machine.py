"""The GameCube and the Wii as a machine: its registers, and the loop that runs its blocks and serves its hooks."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

from ...numbers import s32, s64
from ...numbers.gekko_bits import SIGN, narrow, widen
from ...numbers.gekko_operations import bits_of, float_of
from ...platforms.base import Platform
from ...platforms.convention import Kind, Slot
from ...platforms.instruction import Instruction
from ...support.errors import Halt
from ...support.junk import Junk
from ..base import MOST_DIRTY_PAGES, RETURN, TAKEN, Edge, Machine, PreparedCall, Setup, Tracer, out_of_budget
from ..slots import only_register
from . import flow, registers
from .blocks import LONGEST_BLOCK, Block, Blocks
from .bus import Bus
from .cpu import WORD
from .decode import Op, decode
from .describe import describe
from .floats import COMPARED_HALVES
from .fpu import Fpu
from .integer import COMPARISONS, rotation_mask
from .registers import FIRST_FLOAT, FLOATS, GENERAL, INDEXES, LOWEST_STACK, PARTS, SECOND_HALVES, STATUS

_MOST_HOOKS = 500_000
"""The limit for one call. A hook takes as long as many instructions, so the budget alone would be too slow."""
_LINK, _STACK_POINTER = INDEXES["lr"], INDEXES["sp"]
_LOW_CELLS = {
    register: [(INDEXES[cell], part) for cell, part in PARTS.items() if part.register == register and part.shift < 64]
    for register in registers.REGISTERS
}
"""The index and the place of each cell in the low 64 bits of a register."""
_WHOLE_WORDS = {name: INDEXES[name] for name in (*GENERAL, "lr", "ctr")}
_NO_BLOCKS: dict[int, Block] = {}


class _EdgeBits(dict[int | Edge, int]):
    """Gives each mark of an edge its own bit. A mark is an `Edge`, or a branch's code pointer plus its direction."""

    def __missing__(self, mark: int | Edge) -> int:
        bit = self[mark] = 1 << len(self)
        return bit


class GameCube(Machine):
    """Runs Gekko's code, compiled to Python."""

    CALL_SIZE = 4
    REGISTERS = registers.REGISTERS

    def __init__(self, platform: Platform, setup: Setup) -> None:
        super().__init__(platform, setup)
        self.cells: list[Any] = [0] * FIRST_FLOAT + [0.0] * (LOWEST_STACK - FIRST_FLOAT) + [0]
        self._bus = Bus(self, self._rewrites_ahead)
        self._fpu = Fpu(self, self._bus.write_control)
        self._marks: set[int | Edge] = set()
        self._edge_bits = _EdgeBits()
        self._traps = {RETURN}
        self._return_addresses = {RETURN}
        self._hooks_met = 0
        self._code_pages = 0
        names = {
            "R": self.cells,
            "mark": self._marks.add,
            "return_addresses": self._return_addresses,
            "note_return": self._note_return,
            "note_jump": self._note_jump,
        }
        self._blocks = Blocks(self, names | self._bus.functions() | self._fpu.functions(), self._is_trapped)

    def close(self) -> None:
        self._blocks.close()
        self._bus.close_pages()
        super().close()

    # Registers.

    def get(self, register: str) -> int:
        if register in _WHOLE_WORDS:
            word: int = self.cells[_WHOLE_WORDS[register]]
            return word
        if register == STATUS:
            return self._fpu.status
        return sum(self.cell(index) << part.shift for index, part in _LOW_CELLS[register])

    def set(self, register: str, value: int) -> None:
        if register == STATUS:
            self._fpu.write_status(self.site, WORD, value)
        for index, part in _LOW_CELLS[register]:
            self._set_cell(index, value >> part.shift & (1 << part.bits) - 1)

    def cell(self, index: int) -> int:
        """Return the unsigned bits of the cell that has this index."""
        return int(self.cells[index]) if index < FIRST_FLOAT else bits_of(self.cells[index])

    def _set_cell(self, index: int, value: int) -> None:
        self.cells[index] = value if index < FIRST_FLOAT else float_of(value)

    def slot_reader(self, slot: Slot, kind: Kind) -> Callable[[], int]:
        cells, index = self.cells, _WHOLE_WORDS.get(only_register(slot) or "")
        if index is None:
            return super().slot_reader(slot, kind)
        return lambda: cells[index]

    def slot_writer(self, slot: Slot, kind: Kind) -> Callable[[int], None]:
        cells, index = self.cells, _WHOLE_WORDS.get(only_register(slot) or "")
        if index is None:
            return super().slot_writer(slot, kind)

        def put(value: int) -> None:
            cells[index] = value & WORD

        return put

    @property
    def lowest_stack(self) -> int:
        lowest: int = self.cells[LOWEST_STACK]
        return lowest

    # Worlds.

    def begin(self, junk: Junk) -> None:
        self.memory.reset(junk)
        self.spent = self._hooks_met = 0
        self._marks.clear()
        if len(self.memory.dirty) > MOST_DIRTY_PAGES:
            self.memory.dirty.clear()
            self._bus.close_pages()

    def forget_pages(self, unused: Iterable[int]) -> None:
        self.memory.forget(unused)
        self._bus.close_pages()

    @property
    def hooks_met(self) -> int:
        return self._hooks_met

    @property
    def effort(self) -> int:
        return self.spent // 3 + 50 * self._hooks_met

    def reached(self) -> int:
        return sum(map(self._edge_bits.__getitem__, self._marks))

    def edges(self, mask: int) -> list[Edge]:
        marks = (mark for mark, bit in self._edge_bits.items() if mask & bit)
        return [(mark & ~TAKEN, mark & TAKEN) if isinstance(mark, int) else mark for mark in marks]

    # Calls.

    def _caller(self, prepared: PreparedCall) -> Callable[..., list[str]]:
        cells, memory, writers = self.cells, self.memory, prepared.argument_writers
        first_state = lru_cache(maxsize=4)(lambda junk: self._first_state(prepared, junk))
        kept = [(name, index) for name in prepared.preserved for index, _ in _LOW_CELLS[name]]
        preserved = itemgetter(*(index for _, index in kept), _STACK_POINTER)
        # As Python floats, two zeros would be equal and two NaNs would not, so their bits are compared.
        layout = struct.Struct("<" + "".join("Q" if index < FIRST_FLOAT else "d" for _, index in kept) + "Q")

        def call(*arguments: int | bytes) -> list[str]:
            cells[:], flags = first_state(memory.junk)
            self._fpu.start(flags)
            self._awaited.clear()
            for write, value in zip(writers, arguments, strict=True):
                write(value)
            before = layout.pack(*preserved(cells))
            self._run(prepared.entry)
            self.stack_used = range(cells[LOWEST_STACK], prepared.stack_end)
            after = layout.pack(*preserved(cells))
            return [] if after == before else _changed([name for name, _ in kept], before, after)

        return call

    def _first_state(self, prepared: PreparedCall, junk: Junk) -> tuple[list[Any], int]:
        """Return the cells and the float unit's flags that each call starts with amid this junk."""
        for index, (register, shift, bits) in enumerate(PARTS.values()):
            value = junk.named(register, (shift + bits + 7) // 8) >> shift & (1 << bits) - 1
            self._set_cell(index, value if register else 0)
        self.cells[INDEXES["msr"]] = registers.USUAL_MSR
        prepared.set_registers()
        self.cells[LOWEST_STACK] = self.cells[_STACK_POINTER]
        return list(self.cells), junk.named(STATUS, 4)

    def _run(self, pointer: int) -> None:
        """Run blocks and serve traps in turn, until the routine has returned."""
        is_stepped = self.tracer.step or self.tracer.compare
        ready = (_NO_BLOCKS if is_stepped else self._blocks.ready).get
        left = budget = self.setup.budget
        most_hooks = self._hooks_met + _MOST_HOOKS
        try:
            while True:
                block = ready(pointer)
                if block is None:
                    if pointer == RETURN and not self._awaited:
                        return
                    block = self._enter(pointer, bool(is_stepped))
                    if block is None:
                        return
                    if self._hooks_met > most_hooks:
                        raise out_of_budget(pointer)
                run, cost = block
                left -= cost
                if left < 0:
                    raise out_of_budget(pointer)
                pointer = run()
        except Halt as halt:
            if halt.address is None:
                halt.address = self.site
            raise
        finally:
            self.spent += budget - left

    def _enter(self, pointer: int, is_stepped: bool) -> Block | None:
        """Serve what waits at a code pointer, and return what is to run there. At RETURN, that is None."""
        self.site = pointer
        folded = self.platform.fold(pointer)
        if folded in self._traps:
            if serve_returns := self.return_traps.get(pointer):
                serve_returns()
            if pointer == RETURN:
                return None
            if handler := self.hooks.get(folded):
                self._hooks_met += 1
                if handler():
                    return self._return_from_routine, 1
        block = self._blocks.at(pointer, 1 if is_stepped else LONGEST_BLOCK)
        if len(self.memory.code_pages) != self._code_pages:  # Code may still have the right to write to a new one.
            self._code_pages = len(self.memory.code_pages)
            self._bus.close_pages()
        if is_stepped:
            return lambda: self._step(pointer, block[0]), 1
        if folded not in self._traps:
            self._blocks.ready[pointer] = block
        return block

    def _return_from_routine(self) -> int:
        link: int = self.cells[_LINK]
        return link & ~3

    def _note_jump(self, site: int, target: int) -> None:
        if target != RETURN:
            if target not in self._blocks.ready and not self._is_trapped(target):
                self.check_code(target, 4)
            self._marks.add((site, target))

    def _note_return(self, site: int, target: int) -> None:
        if self.is_return_address(target):
            self._return_addresses.add(target)
        else:
            self._note_jump(site, target)

    def _rewrites_ahead(self, site: int, address: int, size: int) -> bool:
        address, site = self.platform.fold(address), self.platform.fold(site)
        return site + 4 < address + size <= site + 4 * LONGEST_BLOCK and self._blocks.holds(address, size)

    # Hooks and tracing.

    def _is_trapped(self, pointer: int) -> bool:
        return self.platform.fold(pointer) in self._traps

    def _trap(self, address: int, by_return: bool) -> None:
        self._traps.add(self.platform.fold(address))
        if by_return:  # A call ends its block, so no block runs on into this address.
            self._blocks.ready.pop(address, None)
        else:
            self._blocks.forget()

    def trace(self, tracer: Tracer) -> None:
        if tracer.access or self.tracer.access:
            self._bus.close_pages()
        super().trace(tracer)

    def watch(self, address: int, size: int, callback: Callable[[], None]) -> None:
        super().watch(address, size, callback)
        self._bus.close_pages()

    def _step(self, pointer: int, run: Callable[[], int]) -> int:
        """Run one instruction, and tell the tracer of it."""
        self.site = pointer
        if self.tracer.step:
            self.tracer.step()
        compare = self.tracer.compare
        if compare is None:
            return run()
        op = decode(self.memory.read_number(pointer, 4))
        if values := self._compared(op):
            compare(*values)
        following = run()
        if op.records and (results := self.instruction(pointer).writes.intersection(GENERAL)):
            compare(s32(self.get(min(results))), 0)
        return following

    def _compared(self, op: Op) -> tuple[int, int] | None:
        """Return the two signed values that an instruction is about to compare. Floats are given by their order."""
        cells = self.cells
        if op.name in COMPARISONS:
            constant = {"cmpi": op.immediate, "cmpli": op.unsigned}.get(op.name)
            return s32(cells[op.a]), s32(cells[op.b]) if constant is None else constant
        if op.name in COMPARED_HALVES:
            halves = SECOND_HALVES if COMPARED_HALVES[op.name] else FLOATS
            return _ranks(self.cell(INDEXES[halves[op.a]]), self.cell(INDEXES[halves[op.b]]))
        if op.name == "fsel":
            return _ranks(self.get(FLOATS[op.a]), 0)
        if op.name in flow.BRANCHES and flow.counts(op):
            return s32(self.get("ctr")), 1
        return None

    # Instructions.

    def instruction(self, pointer: int) -> Instruction:
        return describe(self.memory.read_number(pointer, 4), pointer)

    def range_check(self, pointer: int) -> tuple[int, int] | None:
        op = decode(self.memory.read_number(pointer, 4))
        if op.name == "cmpli":  # Compilers follow it with a branch that lets the limit itself in.
            return self.cells[op.a], op.unsigned + 1
        mask = op.unsigned if op.name == "andi." else 0
        if op.name == "rlwinm" and not rotation_mask(op) & (1 << op.b) - 1:  # It may also scale the index.
            mask = rotation_mask(op) >> op.b
        is_bound = 0 < mask <= 0xFFFF and mask & mask + 1 == 0
        return (self.cells[op.d] & mask, mask + 1) if is_bound else None


def _changed(names: Sequence[str], before: bytes, after: bytes) -> list[str]:
    """Name the registers that differ between two snapshots, which have 8 bytes for each name."""
    differs = (name for n, name in enumerate(names) if before[8 * n : 8 * n + 8] != after[8 * n : 8 * n + 8])
    return list(dict.fromkeys(differs))


def _ranks(a: int, b: int) -> tuple[int, int]:
    """Return integers that are in the order of two doubles. If both are singles, neighbouring ones are 1 apart."""
    if widen(narrow(a)) == a and widen(narrow(b)) == b:
        sizes = narrow(a & ~SIGN), narrow(b & ~SIGN)
    else:
        sizes = a & ~SIGN, b & ~SIGN
    return -sizes[0] if s64(a) < 0 else sizes[0], -sizes[1] if s64(b) < 0 else sizes[1]
