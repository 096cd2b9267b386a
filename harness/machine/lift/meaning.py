"""What a CPU has to supply so that its code can be followed, and what its meanings work on.

A *cell* is a register, or a part of one that has a life of its own, such as a flag.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from ...platforms.instruction import Instruction
from ...symbolic import Number, choose
from ..base import Machine

M = TypeVar("M", bound=Machine, covariant=True)


class Cell(NamedTuple):
    """Some bits of a register."""

    register: str
    """Its name in `Machine.REGISTERS`. A cell that is in none of those starts without junk."""
    shift: int
    bits: int
    is_signed: bool = False
    """Whether its numbers are kept signed."""


class Lazy:
    """A number that is worked out only if it is used. Most flags never are. Working it out must decide nothing."""

    __slots__ = ("_compute", "_number")

    def __init__(self, compute: Callable[[], Number]) -> None:
        self._compute: Callable[[], Number] | None = compute
        self._number: Number = 0

    def force(self) -> Number:
        """Return the number."""
        if self._compute is not None:
            self._number = self._compute()
            self._compute = None
        return self._number


Held = Number | Lazy
"""What a cell holds."""


def forced(held: Held) -> Number:
    """Return the number that a cell holds."""
    if type(held) is Lazy:
        return held.force()
    return held  # type: ignore[return-value]


def either(condition: Number, if_so: Held, if_not: Held) -> Held:
    """Choose between two contents of a cell, without working out a lazy one."""
    if if_so is if_not:
        return if_so
    if isinstance(if_so, Lazy) or isinstance(if_not, Lazy):
        return Lazy(lambda: choose(condition, forced(if_so), forced(if_not)))
    return choose(condition, if_so, if_not)


class LeftToMachine(Exception):
    """Raised by a meaning that cannot say what its instruction does. Its inputs are pinned, and the machine runs it."""

    def __init__(
        self,
        what: str,
        reads: Iterable[str] | None = None,
        writes: Iterable[str] | None = None,
        spoils: Iterable[str] = (),
        copies: bool = False,
        is_flaw: bool = False,
    ) -> None:
        super().__init__(what)
        self.what = what
        self.reads = reads
        """The cells to pin. By default, they are those of the registers that the `Instruction` reads."""
        self.writes = writes
        """The cells to take from the machine afterwards, with a like default."""
        self.spoils = spoils
        """The cells that may hold anything afterwards."""
        self.copies = copies
        """Whether what the machine loads meanwhile is only stored again, in the same order, as in a DMA transfer."""
        self.is_flaw = is_flaw
        """Whether pinning is not enough, because the inputs or the effects are not all known."""


class State(ABC):
    """The cells and the memory that a meaning reads and writes."""

    written: dict[str, Held]
    """The cells that have been set since the state was last brought up to date."""

    @abstractmethod
    def held(self, cell: str) -> Held:
        """Return what a cell holds, which may be lazy."""

    def get(self, cell: str) -> Number:
        """Return the number in a cell."""
        held = self.held(cell)
        if type(held) is Lazy:
            return held.force()
        return held  # type: ignore[return-value]

    def set(self, cell: str, held: Held) -> None:
        """Set a cell. The number must be within the cell's range."""
        self.written[cell] = held

    @abstractmethod
    def load(self, address: Number, size: int) -> Number:
        """Return the unsigned number at an address."""

    @abstractmethod
    def store(self, address: Number, size: int, number: Number) -> None:
        """Store a number, which must be unsigned and fit in `size` bytes."""

    @abstractmethod
    def junk(self, register: str, bits: int) -> Number:
        """Return the low bits of the junk that a register starts with."""

    def unfollowed(self, cell: str) -> Number:
        """Return what the machine has in a cell that no meaning keeps up to date, as a number that may be anything."""
        raise LeftToMachine("a use of a value that is not followed", is_flaw=True)

    def known(self, condition: Number) -> Number:
        """Return 0 or 1 if this condition is settled already, and otherwise the condition itself."""
        return condition


Effect = Callable[[State], Number | None]
"""Does what an instruction does. It returns the code pointer that it jumps to, or None to go on."""


@dataclass(frozen=True)
class Meaning:
    """What one instruction does."""

    instruction: Instruction
    effect: Effect
    condition: Callable[[State], Number] | None = None
    """Gives 1 if the effect is to happen, and otherwise 0. That is also the direction, if the instruction has two."""
    otherwise: Effect | None = None
    """What happens if the condition does not hold."""
    selects: bool = False
    """Whether the effect happens either way and heeds the condition by itself, as in a conditional select."""
    unseen_if_skipped: bool = False
    """Whether the machine may pass the instruction without telling the tracer, if its condition does not hold."""
    refusal: str = ""
    """Why the effect is always left to the machine, if it is."""


def no_effect(state: State) -> None:
    """Serve as the effect of an instruction that does nothing."""


def leaving(problem: LeftToMachine) -> Effect:
    """Return the effect of an instruction that is always left to the machine."""

    def effect(state: State) -> None:
        raise problem.with_traceback(None)

    return effect


def refusing(instruction: Instruction, problem: LeftToMachine) -> Meaning:
    """Return the meaning of an instruction that is always left to the machine."""
    return Meaning(instruction, leaving(problem), refusal=problem.what)


class Semantics(ABC, Generic[M]):
    """The cells of one machine's CPU, and the meanings of its instructions."""

    cells: Mapping[str, Cell]
    """The cells by name. A register's lowest cell has the name of the register, if it has a whole number of bytes."""
    needs_alignment = False
    """Whether an access does something unusual unless its address is a multiple of its size."""
    passing: tuple[str, ...] = ()
    """The cells that only hand something from one instruction to the next, and that a routine's return makes void."""

    def __init__(self, machine: M) -> None:
        self.machine = machine

    @abstractmethod
    def lift(self, pointer: int) -> Meaning:
        """Return the meaning of the instruction that memory now holds at a code pointer."""

    def forget(self) -> None:
        """Drop what lifting one instruction has taught it about others."""

    def follow_skip(self, state: State) -> None:
        """Do to a state what the machine has done in returning from a routine that a hook has skipped."""

    def read(self, name: str) -> int:
        """Return the unsigned bits that the machine has in a cell."""
        cell = self.cells[name]
        return self.machine.get(cell.register) >> cell.shift & (1 << cell.bits) - 1

    def junk_bits(self, name: str) -> int:
        """Return how many low bits of a cell start as junk. A signed cell has their sign above them."""
        cell = self.cells[name]
        return cell.bits if cell.register in self.machine.REGISTERS else 0

    def passed_bits(self, name: str) -> int:
        """Return how many low bits of a cell `Machine.get` and `set` deal in. A signed cell has their sign above."""
        return self.cells[name].bits

    def is_plain(self, address: int, size: int, is_store: bool) -> bool:
        """Say whether an aligned access does no more than to move these bytes. The address is in no mirror."""
        region = self.machine.platform.region(address, size)
        return region is not None and (region.is_latch or ("w" if is_store else "r") in region.direct)

    def is_register(self, address: int) -> bool:
        """Say whether an address is a hardware register's, even if `is_plain` accepts an access to it."""
        return any(address in each for each in self.machine.platform.hardware)

    def cells_read(self, instruction: Instruction) -> list[str]:
        """List the cells that an instruction's effect may depend on, or may leave as they are."""
        return self.cells_of(instruction.reads)

    def cells_written(self, instruction: Instruction) -> list[str]:
        """List the cells that an instruction sets."""
        return self.cells_of(instruction.writes)

    def cells_of(self, registers: Iterable[str]) -> list[str]:
        """List the cells that make up these registers, in an order that is always the same."""
        return [name for register in sorted(registers) for name in self._cells_by_register.get(register, ())]

    @cached_property
    def _cells_by_register(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, cell in self.cells.items():
            found.setdefault(cell.register, []).append(name)
        return found
