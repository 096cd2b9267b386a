"""The state of a machine that is being followed."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...platforms.instruction import Instruction
from ...symbolic import Number, Path, Symbolic, Term, choose, current_path, decide, pin, select, signed, terms, value_of
from ..base import Machine
from .contents import Contents, Load, put
from .junk import JunkVariables
from .meaning import Held, LeftToMachine, Semantics, State
from .tables import Extent, Tables

_MOST_STORE_CHOICES = 64
"""A store to one of more entries than this is pinned to its address."""
_WORD = 4


Locate = Callable[[Symbolic, int, bool], Number]
"""Is given each symbolic address, the size of the access, and whether that is a store. It returns the address to use.

A world whose objects move with their pointers returns a plain one, and so spares the pointer from being pinned.
"""


def _on_path(path: Path, load: Load, address: int, size: int) -> Number | None:
    """Ask the world for a number. What it decides meanwhile must outlast an attempt to merge, as the number does."""
    with path:
        return load(address, size)


class TrackedState(State):
    """Cells and memory as numbers, one instruction ahead of the machine.

    What a meaning sets lies in `written` and `contents.pending` until `commit`, so that it can be dropped.
    """

    def __init__(self, semantics: Semantics[Machine], load: Load, extent: Extent | None) -> None:
        self.semantics = semantics
        self._machine = machine = semantics.machine
        self._fold = machine.platform.fold
        self.variables = JunkVariables()
        self.contents = Contents(machine.memory, partial(_on_path, current_path(), load), self.variables)
        self._tables = Tables(machine, extent)
        self.cells: dict[str, Held] = {}
        """The cells that have been read or set. The others hold junk, which the machine still has."""
        self.spoilt: set[str] = set()
        """The cells that hold something else than their first junk, if they are not in `cells`."""
        self.written = {}
        self.touched: set[int] = set()
        """The bytes that the machine may load or store as it catches up."""
        self.assumed: dict[Term, int] = {}
        """The conditions that are taken to hold, or not to, while one side of a merged branch is run."""
        self.path = current_path()
        self._decided: dict[Term, int] = {}
        self._decisions_seen = 0
        self.locate: Locate | None = None
        self._address_bits = ~machine.platform.mode_bits

    # Cells.

    def held(self, cell: str) -> Held:
        held = self.written.get(cell)
        if held is None:
            held = self.cells.get(cell)
            if held is None:
                held = self.cells[cell] = self._first(cell)
        return held

    def _first(self, name: str) -> Number:
        cell = self.semantics.cells[name]
        value = self.semantics.read(name)
        bits = cell.bits if name in self.spoilt else self.semantics.junk_bits(name)
        if not bits:
            return self.from_machine(name)
        value &= (1 << bits) - 1
        if name in self.spoilt:
            number = self.variables.leftover(bits, value)
        else:
            number = self.variables.at(cell.register, cell.shift, bits, value)
        return signed(number, bits) if cell.is_signed else number

    def from_machine(self, name: str) -> int:
        """Return the plain number that the machine has in a cell."""
        cell = self.semantics.cells[name]
        value = self.semantics.read(name)
        return value_of(signed(value, cell.bits)) if cell.is_signed else value

    def spoil(self, name: str) -> None:
        """Say that a cell may hold anything."""
        self.cells.pop(name, None)
        self.spoilt.add(name)

    def drop_passing(self) -> None:
        """Take the passing cells from the machine, once a routine that was not followed has returned."""
        for name in self.semantics.passing:
            self.cells[name] = self.from_machine(name)

    def junk(self, register: str, bits: int) -> Number:
        value = self._machine.memory.junk.named(register, bits // 8)
        return self.variables.at(register, 0, bits, value)

    def unfollowed(self, cell: str) -> Number:
        if self.assumed:
            raise LeftToMachine("a value that the machine has yet to compute")
        return self.variables.leftover(self.semantics.cells[cell].bits, self.semantics.read(cell))

    def commit(self) -> None:
        """Make what has been set part of the state."""
        self.cells.update(self.written)
        self.written = {}
        if self.contents.pending:
            self.contents.commit()

    def drop(self) -> None:
        """Forget what has been set since the last `commit`."""
        self.written = {}
        self.contents.pending = {}
        self.touched.clear()

    def pin_code(self, instruction: Instruction) -> None:
        """Pin the bytes of an instruction that the world or the run may have put there."""
        address = self._fold(instruction.pointer & self._address_bits)
        if not self._machine.memory.is_steady(address, instruction.size):
            pin(self.contents.read(address, instruction.size))

    # Conditions.

    def known(self, condition: Number) -> Number:
        if type(condition) is not Symbolic:
            return condition
        if condition.term in self.assumed:
            return self.assumed[condition.term]
        return self.decided().get(condition.term, condition)

    def decided(self) -> dict[Term, int]:
        """Return 1 for each condition that the path has, and 0 for its opposite."""
        decisions = self.path.decisions
        while self._decisions_seen < len(decisions):
            condition = decisions[self._decisions_seen].condition
            self._decided[condition] = 1
            self._decided[terms.negate(condition)] = 0
            self._decisions_seen += 1
        return self._decided

    # Memory.

    def load(self, address: Number, size: int) -> Number:
        if self.locate and type(address) is Symbolic:
            address = self.locate(address, size, False)
        if type(address) is Symbolic:
            entries = self._entries(address, size, is_store=False)
            if entries:
                self.touched.update(range(address.value, address.value + size))
                items = self.contents.read_each(entries, size)
                return select(items, (address - entries.start) // entries.step)
        return self.contents.read(self._plain(pin(address), size, is_store=False), size)

    def store(self, address: Number, size: int, number: Number) -> None:
        if self.locate and type(address) is Symbolic:
            address = self.locate(address, size, True)
        if type(address) is Symbolic:
            entries = self._entries(address, size, is_store=True)
            if entries:
                decide((entries[0] <= address) & (address <= entries[-1]))
                if self._can_store_to_each(entries, size):
                    self._store_to_each(entries, address, size, number)
                    return
        put(self.contents.pending, self._plain(pin(address), size, is_store=True), size, number)

    def _can_store_to_each(self, entries: range, size: int) -> bool:
        if len(entries) > _MOST_STORE_CHOICES or entries.step < size:
            return False
        return all(self._may_store_unseen(each, size) for each in entries)

    def _store_to_each(self, entries: range, address: Symbolic, size: int, number: Number) -> None:
        self.touched.update(range(address.value, address.value + size))
        for each in entries:
            put(self.contents.pending, each, size, choose(address == each, number, self.contents.read(each, size)))

    def _entries(self, address: Symbolic, size: int, is_store: bool) -> range | None:
        """Return the table that an address leads into, if all of it is plain memory."""
        # Even a CPU that allows misaligned accesses has some instructions that do not.
        unit = size if self.semantics.needs_alignment else min(size & -size, _WORD)
        is_aligned = decide(address % unit == 0)
        entries = self._tables.entries(address, size)
        if not entries or (self.semantics.needs_alignment and not is_aligned):
            return None
        if self.semantics.is_register(entries[0]):
            return None
        span = entries[-1] + size - entries[0]
        if self._fold(entries[0]) != entries[0] or not self.semantics.is_plain(entries[0], span, is_store):
            return None
        return entries

    def _plain(self, address: int, size: int, is_store: bool) -> int:
        """Return an address without its mirror, or raise LeftToMachine if the access is no plain one."""
        if self.semantics.needs_alignment and address % size:
            raise LeftToMachine("a misaligned access")
        address = self._fold(address)
        if not self.semantics.is_plain(address, size, is_store) or self._reads_back(address, size, is_store):
            raise LeftToMachine("an access to a device", copies=is_store)
        if self.assumed and not self._may_access_unseen(address, size, is_store):
            raise LeftToMachine("an access that the machine has to see")
        self.touched.update(range(address, address + size))
        return address

    def _reads_back(self, address: int, size: int, is_store: bool) -> bool:
        """Say whether a load is from a hardware register that the run has written, which may not keep all bits."""
        stored, pending = self.contents.stored, self.contents.pending
        if is_store or not self.semantics.is_register(address):
            return False
        region = self._machine.platform.region(address)
        if region is not None and region.is_latch:
            return False
        return any(each in stored or each in pending for each in range(address, address + size))

    def _may_access_unseen(self, address: int, size: int, is_store: bool) -> bool:
        """Say whether an access can be part of merged code, which the machine may not run in this world."""
        if is_store:
            return self._may_store_unseen(address, size)
        if self.semantics.is_register(address):
            return False
        return self._is_owned(address, size) or self._machine.memory.in_image(address)

    def _may_store_unseen(self, address: int, size: int) -> bool:
        is_special = self._machine.is_watched(address, size) or self.semantics.is_register(address)
        return not is_special and self._is_owned(address, size)

    def _is_owned(self, address: int, size: int) -> bool:
        """Say whether these bytes are in a field of the world or on the stack, where an access is nothing unusual."""
        return address in self._machine.setup.stack or self.contents.is_declared(address, size)
