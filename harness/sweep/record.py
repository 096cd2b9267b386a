"""The record of one run: its *moments*, at each of which the outside can see what the function has done."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from ..declare.pairs import Callee
from ..machine.memory import PAGE
from ..platforms.base import Platform
from ..platforms.convention import Location, width
from ..sides.observation import Frame, Observation, Stop
from ..symbolic import Number, wrap
from .inputs import Input
from .operands import Operand
from .territory import ARENA, STACK, Leftovers
from .world import DemandWorld

_NOT_ZERO = re.compile(rb"[^\0]")
_WORD = 4
_MOST_METHODS = 128


class State(ABC):
    """The registers, the stack and the memory of one side at one moment. All numbers are unsigned."""

    platform: Platform
    stack_pointer: int

    @abstractmethod
    def register(self, name: str) -> Number:
        """Return a register that can hold an argument or a result."""

    @abstractmethod
    def number(self, address: int, size: int) -> Number:
        """Return the number in some bytes of the stack or of the world's memory."""

    @abstractmethod
    def stores_unlike(self, other: State) -> Iterator[tuple[int, int]]:
        """Yield the address and size of each number in the world's memory that may differ in the other side's state."""

    def take(self, operand: Operand) -> Number:
        """Return an argument or a result."""
        slot, size = operand.slot, width(operand.kind)
        if isinstance(slot, int):
            number = self.number(self.stack_pointer + slot, max(size, self.platform.convention.word))
        elif len(slot) == 1:
            number = self._word(slot[0])
            if form := self.platform.convention.float_form(slot[0], operand.kind):
                number = form.from_register(number)
        else:
            low, high = map(self._word, slot[::-1] if self.platform.byte_order == "big" else slot)
            number = wrap(low, 32) + (high << 32)
        return wrap(number, 8 * size)

    def _word(self, where: Location) -> Number:
        if isinstance(where, str):
            return self.register(where)
        return self.number(self.stack_pointer + where, self.platform.convention.word)


@dataclass
class PlainState(State):
    """A state as a machine had it."""

    platform: Platform
    world: DemandWorld
    registers: Mapping[str, int]
    stack_pointer: int
    stack: bytes
    """The bytes from the stack pointer up."""
    pages: Mapping[int, bytes]
    """The pages that have changed since the start."""
    first_pages: Mapping[int, bytes]

    def register(self, name: str) -> int:
        return self.registers[name]

    def number(self, address: int, size: int) -> int:
        if address in STACK:
            offset = max(0, address - self.stack_pointer)
            data = self.stack[offset : offset + size]
        elif address % PAGE + size <= PAGE:
            data = self._page(address & -PAGE)[address % PAGE : address % PAGE + size]
        else:
            data = bytes(self._page(each & -PAGE)[each % PAGE] for each in range(address, address + size))
        return int.from_bytes(data, self.platform.byte_order)

    def _page(self, page: int) -> bytes:
        return self.pages.get(page) or self.first_pages.get(page) or self.world.page(page)

    def stores_unlike(self, other: State) -> Iterator[tuple[int, int]]:
        assert isinstance(other, PlainState)
        for page in sorted(self.pages.keys() | other.pages.keys()):
            if self.pages.get(page) != other.pages.get(page):
                # The changes are compared, and not the bytes: constants in the page may differ between the sides.
                yield from ((word, _WORD) for word in _words_in(page, self._changes(page) ^ other._changes(page)))

    def changed_words(self) -> Iterator[int]:
        """Yield the address of each word of the world's memory that has changed since the start."""
        for page in sorted(self.pages):
            yield from _words_in(page, self._changes(page))

    def published_locals(self) -> Iterator[int]:
        """Yield the address of each word of the world's memory in which the function has put a pointer to its stack."""
        order = self.platform.byte_order
        upper_half = (self.stack_pointer >> 16).to_bytes(2, order)
        for page in sorted(page for page, data in self.pages.items() if upper_half in data):
            yield from (word for word in _words_in(page, self._changes(page)) if self.number(word, _WORD) in STACK)

    def _changes(self, page: int) -> int:
        if page not in self.pages:
            return 0
        return int.from_bytes(self.pages[page], "little") ^ int.from_bytes(self.first_pages[page], "little")


def _words_in(page: int, bits: int) -> list[int]:
    """List the words of a page in which any of these bits are. The lowest bits are those of its first byte."""
    found = _NOT_ZERO.finditer(bits.to_bytes(PAGE, "little"))
    return list(dict.fromkeys(page + each.start() & -_WORD for each in found))


class Happening(Enum):
    """What makes a moment."""

    CALL = auto()
    HARDWARE_STORE = auto()
    RETURN = auto()


class Output(NamedTuple):
    """A byte that a skipped callee has left on the stack."""

    byte: int
    input: Input
    """The word that it is part of."""
    is_sure: bool
    """Whether it is sure to be in the object that the callee was handed, and not in a neighbour."""


@dataclass
class Moment:
    """A call of a skipped function, a store to a hardware register, or the return."""

    happening: Happening
    name: str
    """The callee's name, or the register's address and width."""
    site: int | None
    """The code pointer to the instruction, if that is known."""
    plain: PlainState
    state: State
    """In a run that the solver follows, the same state with formulas. Otherwise it is `plain`."""
    outputs: Mapping[int, Output]
    """What earlier callees have left on the stack, by address."""
    padding: Sequence[int]
    """The words of the stack that hold a register only because it was pushed to make room."""
    callee: Callee | None = None
    target: int = 0
    """The code pointer that a call has reached."""
    float_flag: bool | None = None
    """Whether a call says that floats are in registers. It is None if the code does not set that flag for it."""
    stored: Number = 0
    """The value that a hardware register was given."""
    answers: dict[str, int] = field(default_factory=dict)

    def leaves_out(self, operand: Operand) -> bool:
        """Say whether a register that may be an argument of this call surely is none.

        That is so for a virtual method of the first argument on the stack, as COM's are.
        """
        plain, convention = self.plain, self.plain.platform.convention
        if self.callee or operand.mask or isinstance(operand.slot, int) or not convention.other_arguments:
            return False
        size = plain.platform.pointer_size
        this = plain.number(plain.stack_pointer + convention.home, size)
        table = plain.number(this, size) if this in ARENA else 0
        methods = range(table, min(table + _MOST_METHODS * size, ARENA.stop), size) if table in ARENA else ()
        return any(plain.number(each, size) == self.target for each in methods)

    def set_bytes(self, address: int, size: int, leftovers: Leftovers) -> bytearray:
        """Return a flag for each of these bytes of the stack, which is 1 if the byte has been given a value.

        A byte that a callee has left beyond the object that it was handed has not.
        """
        offset = address - self.plain.stack_pointer
        data = self.plain.stack[offset : offset + size]
        flags = bytearray(data.translate(leftovers.unlike_stack))
        if self.outputs:
            for index, byte in enumerate(data):
                output = self.outputs.get(address + index)
                if output is not None and output.byte == byte and not output.is_sure:
                    flags[index] = 0
        return flags


class Record(Observation):
    """All that one side did in one world. As an observation, it tells only whether the side did anything."""

    def __init__(self, world: DemandWorld, leftovers: Leftovers, arguments: range) -> None:
        self.world = world
        self.leftovers = leftovers
        self.arguments = arguments
        """The stack from its pointer at the entry to the end of the arguments. Above lies the caller's frame."""
        self.moments: list[Moment] = []
        self.inputs: dict[Input, int] = {}
        """The inputs that were handed to the function. Those that it read from memory by itself are not here."""
        self.unsure_outputs: set[tuple[int, str]] = set()
        """The index of each call that has written through what may be no argument, with that operand's name."""
        self.hardware_reads: Counter[int] = Counter()
        """How often each hardware register has been read, by its address."""
        self.stop: Stop | None = None
        self.impossible = ""
        """If the stop is one that a working game never comes to, which kind it is."""
        self.spent = 0
        """How many instructions ran."""
        self.has_quieted_nan = False
        """Whether a load has changed a signalling NaN."""

    def __len__(self) -> int:
        return 1

    def frame(self, index: int) -> Frame:
        # A function that only returns is checked as well as any other: its rebuilt form might have done more.
        return Frame(len(self.moments), [], {}, {})
