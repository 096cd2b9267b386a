"""Keeps in memory those vector registers of VU0 that a world declares, as lasting registers.

Most code uses VU0 for scratch values, so a register that no world declares is not compared, and costs nothing. One that
is declared is loaded before each instruction that uses it, and stored after each that sets it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Protocol

from ...platforms.instruction import Instruction
from ...symbolic import Number
from ..lift.meaning import Effect, State
from ..mips.host import MipsHost
from ..shadow.machine import ShadowMachine

_LANES = range(0, 16, 4)
"""The offset of each lane in its register."""


class LastingVectors:
    """The declared registers of one machine."""

    def __init__(self, machine: ShadowMachine) -> None:
        self._machine = machine
        self._addresses: dict[str, int] = {}

    def declare(self, address: int, size: int) -> None:
        """Note each register that has any of these bytes. No code may have been translated yet."""
        for each in self._machine.platform.built_in.names:
            if each.register and address < each.address + each.size and each.address < address + size:
                self._addresses[each.register] = each.address

    def _among(self, registers: frozenset[str]) -> list[str]:
        return sorted(registers & self._addresses.keys())

    @contextmanager
    def around(self, host: MipsHost) -> Iterator[None]:
        """Write shadow code for the loads and the stores of the instruction that is translated in the context."""
        if not self._addresses:
            yield
            return
        instruction = self._machine.instruction(host.site)
        # An instruction may set only some lanes, so what it writes is loaded too.
        for register in self._among(instruction.reads | instruction.writes):
            host.python(partial(self._load, register))
        yield
        for register in self._among(instruction.writes):
            host.python(partial(self._store, register))

    def _load(self, register: str) -> None:
        machine = self._machine
        for lane in _LANES:
            address = self._addresses[register] + lane
            value = machine.words[(machine.LAYOUT[register][0] + lane) // 4] = machine.memory.read_number(address, 4)
            machine.accessed(address, 4, value, False)

    def _store(self, register: str) -> None:
        machine = self._machine
        for lane in _LANES:
            address, value = self._addresses[register] + lane, machine.words[(machine.LAYOUT[register][0] + lane) // 4]
            machine.memory.write(address, value.to_bytes(4, "little"))
            machine.accessed(address, 4, value, True)

    def effect(self, instruction: Instruction, plain: Effect) -> Effect:
        """Return an instruction's effect for the solver, with the same loads and stores."""
        loaded = self._cells(instruction.reads | instruction.writes)
        stored = self._cells(instruction.writes)
        if not loaded:
            return plain

        def with_memory(state: State) -> Number | None:
            for cell, address in loaded:
                state.set(cell, state.load(address, 4))
            target = plain(state)
            for cell, address in stored:
                state.store(address, 4, state.get(cell))
            return target

        return with_memory

    def _cells(self, registers: frozenset[str]) -> list[tuple[str, int]]:
        """List the cell and the address of each lane of those of these registers that are declared."""
        return [
            (f"{register}+{lane}" if lane else register, self._addresses[register] + lane)
            for register in self._among(registers)
            for lane in _LANES
        ]


class KeepsVectors(Protocol):
    """The machine, as its translator knows it."""

    lasting: LastingVectors
