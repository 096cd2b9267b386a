"""One traced run of a routine, on a world built from the model."""

from __future__ import annotations

import random
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from ..declare.game import Program
from ..machine.base import Setup, Tracer
from ..machine.create import create_machine
from ..platforms.convention import Kind
from ..support.errors import Halt
from ..support.junk import ZEROS, Junk
from .model import SMALL, TEXT_SIZE, Model, Shape, Slot

Route = tuple[Slot, ...]
"""The pointers that lead to a slot, and the slot."""

BUDGET = 30_000
_STACK_ARGUMENTS = 8
_DEEPEST = 5
_MOST_OBJECTS = 12
_MARGIN = 0x100


@dataclass(frozen=True)
class Inputs:
    seed: int
    """Decides a small value for each slot."""
    wild: Mapping[Route, int] = field(default_factory=dict)
    """The slots that have some other value. For a pointer, that is null."""
    shift: int = 0
    """Moves every object, which tells its fields from globals that lie among the objects."""
    letters: int = 0
    """Fills whatever might be a string with this many letters."""
    alphabet: bytes = b"A"
    """Each object gets one of these."""

    def with_value(self, route: Route, value: int | None) -> Inputs:
        wild = {other: kept for other, kept in self.wild.items() if other != route}
        return replace(self, wild=wild if value is None else wild | {route: value})


class Access(NamedTuple):
    site: int
    address: int
    size: int
    value: int
    store: bool
    caller: int
    """In a callee that calls no other, where it was called from: one accessor serves many variables."""

    @property
    def origin(self) -> tuple[int, int, int]:
        return self.site, self.caller, self.size


class Object(NamedTuple):
    shape: Shape
    route: Route
    address: int


@dataclass
class Trial:
    inputs: Inputs
    values: dict[Route, int] = field(default_factory=dict)
    objects: list[Object] = field(default_factory=list)
    accesses: list[Access] = field(default_factory=list)
    """Those outside the routine's own stack frames."""
    compares: set[tuple[int, int, int]] = field(default_factory=set)
    edges: int = 0
    halt: Halt | None = None
    result: int = 0
    long_result: int = 0
    float_result: int = 0
    clobbered: list[str] = field(default_factory=list)


class Bench:
    def __init__(self, program: Program, entry: int) -> None:
        game, image = program.game, program.image
        self.program, self.entry, self.platform = program, entry, game.platform
        self.convention = convention = game.convention or self.platform.convention
        self.stack, self.arena = game.stack or self.platform.stack, game.arena or self.platform.arena
        self.machine = create_machine(
            self.platform, Setup(image.segments, convention, self.stack, image.registers, BUDGET, traceable=True)
        )
        self.machine.refuse_imports(image.imports)
        self.shares_register = convention.results[0] == convention.integers[0]
        """Whether the result comes back where the first argument went."""
        self.word = self.platform.pointer_size
        self.kind: Kind = "int" if self.word == 4 else "long"
        self.float_kind: Kind = "double" if convention.doubles_as_floats else "float"
        self.model = Model(
            [Slot(n, self.word) for n in range(len(convention.integers) + _STACK_ARGUMENTS)],
            [Slot(n, 8 if convention.doubles_as_floats else 4, floating=True) for n in range(len(convention.floats))],
        )
        self._kinds = [self.kind] * len(self.model.integers) + [self.float_kind] * len(self.model.floats)
        self._places = convention.slots(self._kinds)
        self._window = min(0x10000, len(self.arena) // _MOST_OBJECTS & -0x100)
        self._caller = lru_cache(4096)(self._call_before)
        self.effort = 0
        """Roughly the microseconds spent, but the same on every run."""

    def _call_before(self, link: int) -> int:
        """The link register may also hold any other value."""
        machine, site = self.machine, link - self.machine.CALL_SIZE
        try:
            return site if machine.memory.in_image(site & ~1) and machine.flow(site).target is not None else 0
        except Halt:
            return 0

    def object_at(self, trial: Trial, address: int) -> Object | None:
        n = (address - self.arena.start) // self._window
        return trial.objects[n] if 0 <= n < len(trial.objects) else None

    def _small(self, inputs: Inputs, route: Route) -> int:
        mixed = hash((inputs.seed, *(slot.offset for slot in route))) >> 8
        usual = (0, 0, 1, SMALL)[mixed & 3] if mixed & 4 else (mixed >> 3) % (SMALL + 1)
        value = min(route[-1].most, max(route[-1].least, (1, SMALL, 0)[inputs.seed] if inputs.seed < 3 else usual))
        if route[-1].is_rng_state:
            return mixed * 0x9E3779B97F4A7C15 >> 32
        if route[-1].floating:
            return int.from_bytes(struct.pack("<f" if route[-1].size == 4 else "<d", value), "little")
        return value

    def _value(self, trial: Trial, route: Route) -> int:
        slot, inputs = route[-1], trial.inputs
        if slot.target is None:
            value = inputs.wild[route] if route in inputs.wild else self._small(inputs, route)
        elif route in inputs.wild or len(route) > _DEEPEST or len(trial.objects) == _MOST_OBJECTS:
            value = 0
        else:
            value = self.arena.start + len(trial.objects) * self._window + _MARGIN + inputs.shift
            trial.objects.append(Object(slot.target, route, value))
        trial.values[route] = value = value & (1 << 8 * slot.size) - 1
        return value

    def _fill(self, trial: Trial, shape: Shape, route: Route, address: int) -> None:
        inputs, slots = trial.inputs, shape.slots.values()
        if route and inputs.letters and not any(slot.target for slot in slots):
            letter = inputs.alphabet[(address - self.arena.start) // self._window % len(inputs.alphabet) :][:1]
            self.machine.place(address, letter * inputs.letters + b"\0" + letter * 4 * TEXT_SIZE)
        elif shape.text:
            pick = random.Random(inputs.seed)
            length = TEXT_SIZE - 1 if inputs.seed == 1 else pick.randrange(TEXT_SIZE)
            self.machine.place(address, bytes(pick.choices(b"\1\t -+019AZaz\xff", k=length)) + b"\0")
        else:
            for slot in sorted((slot for slot in slots if slot.read), key=lambda slot: slot.target is not None):
                data = self._value(trial, (*route, slot)).to_bytes(slot.size, "little")
                self.machine.place(address + slot.offset, data)

    def run(self, inputs: Inputs, junk: Junk = ZEROS, step: Callable[[], None] | None = None) -> Trial:
        machine, trial, accesses = self.machine, Trial(inputs), list[Access]()
        machine.begin(junk)
        values = [self._value(trial, (slot,)) for slot in self.model.arguments]
        self._fill(trial, self.model.globals, (), 0)
        for each in trial.objects:  # which grows meanwhile
            self._fill(trial, *each)

        def access(address: int, size: int, value: int, store: bool) -> None:
            accesses.append(Access(machine.site, address, size, value, store, self._caller(machine.return_address)))

        machine.trace(
            Tracer(
                step=step,
                compare=lambda a, b: trial.compares.add((machine.site, a, b)),
                access=access,
            )
        )
        try:
            trial.clobbered = machine.call(self.entry, zip(self._places, self._kinds, values, strict=True))
            trial.result = machine.take(self.convention.result(self.kind), self.kind)
            trial.long_result = machine.take(self.convention.result("long"), "long")
            if self.convention.float_result:
                trial.float_result = machine.take(self.convention.result(self.float_kind), self.float_kind)
        except Halt as halt:
            trial.halt = halt
        frames = range(max(self.stack.start, machine.lowest_stack - _MARGIN), self.stack.stop)
        trial.accesses = [each for each in accesses if each.address not in frames]
        trial.edges = machine.reached()
        self.effort += 300 + machine.spent + 12 * (len(accesses) + len(trial.compares)) + 4 * len(trial.values)
        return trial
