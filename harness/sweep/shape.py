"""The *shape* of a function's worlds: which inputs it is known to have, and what it uses each of them for."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice

from ..header.model import CNumber, CPointer
from .function import Function
from .inputs import Input, Source
from .territory import SHORT_ROOM, SLOTS, STUBS, slot_pointer

_MOST_INPUTS = 200
_DEEPEST = 6
_MOST_CONSTANTS = 48
_OWN_SLOTS = 160
"""How many pointers get a slot that no other has. Later ones share the rest by their hashes."""
_OWN_STUBS = 12
"""How many pointers to functions get a stub that no other has. Later ones share stubs, which have no prototype."""
_NULLS = (48, 6, 0)
"""In how many worlds of 256 a pointer is null: at first, and after each time that a null one has been followed."""


class Use(Enum):
    """What an input is for."""

    NUMBER = auto()
    INDEX = auto()
    """A number that is added to an address, so that most large values are of no use."""
    OFFSET = auto()
    """A short pointer, which is added to the start of a memory."""
    BOOL = auto()
    FLOAT = auto()
    POINTER = auto()
    CODE = auto()
    """A pointer to a function."""


POINTERS = (Use.POINTER, Use.CODE)


@dataclass
class Role:
    """How one input is used. It holds for each of the input's turns."""

    use: Use
    is_declared: bool = False
    """Whether the use comes from a C type."""
    faults: int = 0
    """How often it was followed while it was null."""

    @property
    def nulls(self) -> int:
        """In how many worlds of 256 it is null, if it is a pointer."""
        return _NULLS[min(self.faults, len(_NULLS) - 1)]


class Shape:
    """What a study has learnt of a function's inputs. A seed's world depends on nothing else."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self.floats_trap = function.platform.floats_trap
        """Whether a wild float is likely to end its world."""
        self._roles: dict[Input, Role] = {}
        self._known: dict[Input, tuple[Role, int]] = {}
        self._slots: dict[Input, int] = {}
        self._stubs: dict[Input, int] = {}
        self._offsets: dict[Input, int] = {}
        self._rooms: set[int] = set()
        self.memory: dict[Input, None] = {}
        """The inputs in memory that have been used, in the order in which they were met."""
        self._in_memory: dict[int, list[tuple[Input, Role, int]]] = {}
        self.constants: list[int] = []
        """The numbers that the code has compared its inputs with."""
        self.has_floats = False
        """Whether the code is known to load floats, so that memory which it has not been seen to use may hold more."""
        self.is_final = False
        """Whether the study is over. From then on, nothing may change what a seed gives."""

    def role_and_salt(self, input: Input) -> tuple[Role, int]:
        """Return an input's role, and a hash of the input that is the same in every process."""
        known = self._known.get(input)
        if known is None:
            timeless = input.timeless
            if timeless not in self._roles:
                self._roles[timeless] = self._declared_role(input)
            known = self._known[input] = self._roles[timeless], _salt(input)
        return known

    def in_memory(self, turn: int) -> list[tuple[Input, Role, int]]:
        """List the known inputs in memory as they are at a turn, each with its role and its hash."""
        listed = self._in_memory.setdefault(turn, [])
        for input in islice(self.memory, len(listed), None) if len(listed) < len(self.memory) else ():
            at_turn = input._replace(turn=turn)
            listed.append((at_turn, *self.role_and_salt(at_turn)))
        return listed

    def role(self, input: Input) -> Role:
        """Return an input's role, which the study may change."""
        return self.role_and_salt(input)[0]

    def _declared_role(self, input: Input) -> Role:
        type = self._function.type_of(input)
        if isinstance(type, CPointer):
            return Role(Use.CODE if type.is_to_function else Use.POINTER, is_declared=True)
        if isinstance(type, CNumber):
            return Role({"bool": Use.BOOL, "float": Use.FLOAT}.get(type.kind, Use.NUMBER), is_declared=True)
        operand = self._function.operand_of(input)
        if operand is None or input.source is Source.OUTPUT:
            return Role(Use.NUMBER)
        if operand.is_pointer and input.size == self._function.platform.pointer_size:
            return Role(Use.POINTER)
        return Role(Use.FLOAT if operand.kind in ("float", "double") else Use.NUMBER)

    def target(self, input: Input, use: Use) -> int:
        """Return what a pointer holds when it is not null. Each has an object or a stub of its own, if it can."""
        salt = self.role_and_salt(input)[1]
        if use is Use.CODE:
            if not self.is_final and input.timeless not in self._stubs and len(self._stubs) < _OWN_STUBS:
                self._stubs[input.timeless] = stub = STUBS[len(self._stubs)]
                self._function.note_stub(stub, input)
            return self._stubs.get(input.timeless) or STUBS[_OWN_STUBS + salt % (len(STUBS) - _OWN_STUBS)]
        if not self.is_final and len(self._slots) < _OWN_SLOTS:
            self._slots.setdefault(input, len(self._slots) + 1)
        # The first slot and the last are left for the solver, which likes the ends of a range.
        return slot_pointer(self._slots.get(input) or _OWN_SLOTS + 1 + salt % (SLOTS - _OWN_SLOTS - 2))

    def add_short_pointer(self, input: Input, anchor: int) -> bool:
        """Note that an input points into the memory of `anchor`, and say whether that is new.

        Its object gets room away from the globals that the function uses, if there is any.
        """
        role, region = self.role(input), self._function.platform.region(anchor)
        if region is None or role.use is Use.OFFSET:
            return False
        role.use = Use.OFFSET
        start = region.start
        end = start + min(region.size, 1 << 8 * input.size)
        places = self._function.pair.places
        for room in range(start + SHORT_ROOM, end - SHORT_ROOM, SHORT_ROOM // 4):
            is_free = all(each.span.stop <= room or room + SHORT_ROOM <= each.span.start for each in places)
            if is_free and all(abs(room - each) >= SHORT_ROOM for each in self._rooms):
                self._rooms.add(room)
                self._offsets[input.timeless] = room - start
                break
        return True

    def offset(self, input: Input) -> int | None:
        """Return the value at which a short pointer leads to its own object, if there was room for one."""
        return self._offsets.get(input.timeless)

    def add_memory(self, input: Input) -> None:
        """Note that the code uses an input in memory, so that seeds give it a value of its own width."""
        if len(self.memory) < _MOST_INPUTS and input.depth <= _DEEPEST:
            self.memory.setdefault(input._replace(turn=0))

    def add_float(self, input: Input) -> None:
        """Note that an input is a float. Integers would not do for it: as floats, the usual ones are all nearly 0."""
        self.has_floats = True
        role = self.role(input)
        if role.use is Use.NUMBER and not role.is_declared:
            role.use = Use.FLOAT

    def add_constant(self, value: int) -> None:
        """Note a number that the code compares with."""
        if len(self.constants) < _MOST_CONSTANTS and value not in self.constants:
            self.constants.append(value)


def _salt(input: Input) -> int:
    base = _salt(input.base) if input.base else 0
    return zlib.crc32(f"{input.source:d} {input.size} {input.name} {base} {input.offset} {input.turn}".encode())
