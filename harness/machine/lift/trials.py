"""Finds out which operation a routine is, by running it on seeded operands on a machine of its own."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from random import Random
from typing import NamedTuple

from ...platforms.convention import Kind, width
from ...support.errors import Halt
from ...support.junk import NOISE
from ..base import Machine
from ..create import create_machine
from ..memory import PAGE
from .operations import Operation

_TRIALS = 160
_BUDGET = 20_000
_FLOAT_EDGES = (0.0, 1.0, 0.5, 1.5, 2.5, 3.0, 0.1, 2.0**24, 2.0**31, 2.0**-126, 2.0**-140, 3e38, float("inf"))
_TINY_DOUBLES = (2.0**-1022, 2.0**-1060)


class Identity(NamedTuple):
    """What the trials have shown of a routine."""

    operation: Operation
    changed: frozenset[str]
    """The registers that it has changed in any of them."""


class _Changes:
    """Notes which registers the calls of a routine change."""

    def __init__(self, machine: Machine, entry: int) -> None:
        self._machine = machine
        self._before: dict[str, int] = {}
        self.registers: set[str] = set()
        machine.hook(entry, self._on_entry)

    def _on_entry(self) -> bool:
        self._before = self._before or {name: self._machine.get(name) for name in self._machine.REGISTERS}
        return False

    def note(self) -> None:
        """Look at the registers after a call."""
        self.registers.update(name for name, value in self._before.items() if self._machine.get(name) != value)
        self._before = {}


def identify(machine: Machine, entry: int, candidates: Sequence[Operation]) -> Identity | None:
    """Find the first operation that the routine agrees with in every trial. Its code is taken from `machine`."""
    with closing(create_machine(machine.platform, replace(machine.setup, traceable=False, budget=_BUDGET))) as spare:
        spare.begin(NOISE)
        _copy_loaded_code(machine, spare, entry)
        changes = _Changes(spare, entry)
        operation = next((each for each in candidates if _agrees(spare, entry, each, changes)), None)
        return Identity(operation, frozenset(changes.registers)) if operation else None


def _copy_loaded_code(machine: Machine, spare: Machine, entry: int) -> None:
    """Copy the pages around a routine that the world or the run has put in RAM."""
    address = machine.platform.fold(machine.platform.code_address(entry))
    for page in (address & -PAGE, (address & -PAGE) + PAGE):
        if machine.platform.region(page, PAGE) and not machine.memory.is_steady(page, PAGE):
            spare.place(page, machine.memory.read(page, PAGE))


def _agrees(machine: Machine, entry: int, operation: Operation, changes: _Changes) -> bool:
    convention = machine.setup.convention
    slots = convention.slots(operation.parameters)
    call = machine.caller(entry, list(zip(slots, operation.parameters, strict=True)))
    outputs = [(convention.result(operation.result), operation.compute)]
    if operation.extra:
        outputs.append((slots[1], operation.extra))
    mask = (1 << 8 * width(operation.result)) - 1
    random = Random(0)
    for _ in range(_TRIALS):
        arguments = [_operand(random, kind) for kind in operation.parameters]
        if not operation.applies(*arguments):
            continue
        try:
            if call(*arguments):
                return False
        except Halt:
            return False
        finally:
            changes.note()
        if any(machine.take(slot, operation.result) != compute(*arguments) & mask for slot, compute in outputs):
            return False
    return True


def _operand(random: Random, kind: Kind) -> int:
    """Return the bits of an operand, often one at an edge."""
    bits = 8 * width(kind)
    sign = random.choice((1, -1))
    if kind in ("int", "long"):
        length = random.choice((random.randint(1, bits), bits - 1, 1))
        magnitude = random.choice(
            ((1 << length) - 1, 1 << length, random.getrandbits(length), random.getrandbits(length))
        )
        return sign * magnitude % (1 << bits)
    edges = _FLOAT_EDGES if kind == "float" else _FLOAT_EDGES + _TINY_DOUBLES
    ordinary = random.random() * 2.0 ** random.randint(-12, 34)
    value = sign * random.choice((random.choice(edges), ordinary, ordinary))
    return int.from_bytes(struct.pack(">f" if kind == "float" else ">d", value), "big")
