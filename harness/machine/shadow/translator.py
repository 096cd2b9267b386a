"""The part of translating a block that is the same for every CPU."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Generic, NoReturn, TypeVar

from ...numbers import u32
from ...support.errors import Halt, HaltKind
from ..base import RETURN, bad_jump
from .area import TARGET, TRACE_STEPS
from .exits import FINISHED, Action, Stubs
from .machine import ShadowMachine

M = TypeVar("M", bound=ShadowMachine)

_LONGEST_BLOCK = 32
"""The most guest instructions in one block."""
_LONGEST_RUN = 96
"""The number of host instructions after which a jump is due. Unicorn crashes on a straight run of about 360."""


def _halt(cause: str, kind: HaltKind, target: int | None) -> NoReturn:
    raise Halt(cause, kind=kind, target=target)


class Translator(ABC, Generic[M]):
    """Writes the shadow code of one block, which is a straight run of the original up to its first jump.

    A subclass says how the host does each basic thing, and translates the guest's instructions.
    """

    def __init__(self, machine: M, origin: int) -> None:
        self.machine = machine
        self.origin = origin
        """The host address at which the code will be put."""
        self.code: list[int] = []
        self.site = 0
        """The code pointer to the instruction that is being translated."""
        self.end = 0
        """The address at which the original's bytes end, as far as they have been read."""
        self._start = 0
        self._last_break = 0

    @property
    def here(self) -> int:
        """The host address of the next instruction to be written."""
        return self.origin + 4 * len(self.code)

    def block(self, pointer: int) -> tuple[list[int], int]:
        """Translate the block at `pointer`. Return its code, and how many bytes of the original that stands for."""
        machine = self.machine
        address = machine.platform.code_address(pointer)
        self.site = self._start = pointer
        self.end = address
        if serve_returns := machine.return_traps.get(address):
            self.python(serve_returns)
        if address == RETURN:
            self.leave_for(FINISHED)
            return self.code, 0
        if handler := machine.hooks.get(machine.platform.fold(address)):
            self._hook(handler)
        try:
            self.fetch(pointer)
        except Halt:
            if not machine.is_trapped(pointer):
                raise
            self.leave(self._pass_empty_trap)
            return self.code, 0
        set_cost = self.spend()
        set_cost(self._instructions(pointer))
        return self.code, self.end - address

    def _instructions(self, pointer: int) -> int:
        """Translate instructions until the block has to end. Return how many there were."""
        count = 0
        while True:
            self.begin_instruction(pointer)
            following = self.instruction(pointer)
            count += 1
            if following is None:
                return count
            pointer = following
            if count == _LONGEST_BLOCK or not self._can_go_on_at(pointer):
                self.jump(pointer)
                return count

    def _hook(self, handler: Action) -> None:
        """Call `handler`, and return from the routine if it says so."""
        callbacks = self.machine.exits.callbacks
        number = len(callbacks)
        self.count_hook()
        self.python(handler)
        skip = self.here
        set_cost = self.spend()
        set_cost(1)
        self.return_to_caller()
        callbacks[number] = handler, self.site, u32(skip), u32(self.here)

    def _pass_empty_trap(self) -> None:
        """At run time, go on past a trap that had no code under it when it was translated, if it has some now."""
        self.machine.translations.forget(self._start)
        self.fetch(self._start)
        self.machine.words[TARGET // 4] = self._start

    def _can_go_on_at(self, pointer: int) -> bool:
        platform = self.machine.platform
        crosses_mirrors = platform.fold(pointer) - platform.fold(self._start) != pointer - self._start
        if crosses_mirrors or self.machine.is_trapped(pointer):
            return False
        try:
            self.machine.check_code(platform.code_address(pointer), platform.shortest_instruction)
        except Halt:
            return False
        return True

    # Services for the subclass.

    def begin_instruction(self, pointer: int) -> None:
        """Start on the shadow code of one guest instruction."""
        self.site = pointer
        self.break_long_run()
        self.when_tracing(TRACE_STEPS, self.machine.report_step)

    def when_tracing(self, switch: int, action: Action) -> None:
        """Call `action` if the word at offset `switch` of the state page is 1. Only a traceable machine ever does."""
        if self.machine.setup.traceable:
            with self.skipped_unless(switch):
                self.python(action)

    def break_long_run(self) -> None:
        """Write a jump to the next host instruction, if one is due."""
        if len(self.code) - self._last_break > _LONGEST_RUN:
            self.break_run()
            self._last_break = len(self.code)

    def read_code(self, address: int, size: int) -> int:
        """Read `size` bytes of guest code as a number, and make them part of the block."""
        if address % size:
            raise bad_jump(f"jumped to the misaligned address {address:#010x}", address)
        self.machine.check_code(address, size)
        self.end = max(self.end, address + size)
        return self.machine.memory.read_number(address, size)

    def _add_callback(self, action: Action, following: int) -> None:
        self.machine.exits.callbacks.append((action, self.site, u32(following), u32(following)))

    def python(self, action: Action) -> None:
        """Run `action`, and go on."""
        self.call_back(len(self.machine.exits.callbacks))
        self._add_callback(action, self.here)

    def leave(self, action: Action) -> None:
        """Leave Unicorn to run `action`, and go on at TARGET, which starts as the target of the jump in hand."""
        self.leave_for(self.machine.exits.add_reason(action, self.site))

    def refuse(self, cause: str, kind: HaltKind = HaltKind.OTHER, target: int | None = None) -> None:
        """Halt, if this code is ever reached."""
        self.python(partial(_halt, cause, kind, target))

    def on_fault(self, action: Action, place: int) -> None:
        """If the host instruction at `place` faults, run `action` instead of it."""
        exits = self.machine.exits
        exits.faults[place] = len(exits.callbacks)
        self._add_callback(action, place + 4)

    def bus_store(self, address: int, size: int, value: int, site: int) -> None:
        """At run time, make a store that has faulted. What is left of this block would not see it change the block."""
        self.machine.store(address, size, value)
        platform = self.machine.platform
        if platform.fold(platform.code_address(site)) < platform.fold(address) <= platform.fold(self.end - 1):
            raise Halt("rewrites the instructions just ahead of it, which is not modelled")

    # What the guest's CPU supplies.

    @abstractmethod
    def fetch(self, pointer: int) -> int:
        """Read the instruction at `pointer` with `read_code`, and return its word."""

    @abstractmethod
    def instruction(self, pointer: int) -> int | None:
        """Translate one instruction. Return the code pointer to the next, or None if every path has jumped."""

    # What the host's CPU supplies. Each method writes shadow code that does what it says.

    @abstractmethod
    def jump(self, pointer: int) -> None:
        """Jump to a guest's code pointer that is known now."""

    @abstractmethod
    def return_to_caller(self) -> None:
        """Return from a routine that a hook has skipped."""

    @abstractmethod
    def count_hook(self) -> None:
        """Add 1 to HOOKS_MET."""

    @abstractmethod
    def call_back(self, number: int) -> None:
        """Make the callback with this number."""

    @abstractmethod
    def leave_for(self, reason: int) -> None:
        """Leave Unicorn, with this number in REASON."""

    @abstractmethod
    def prelude(self) -> tuple[list[int], Stubs]:
        """Write and return the code at CODE, which starts with the two stubs that `area` describes."""

    @abstractmethod
    def skipped_unless(self, switch: int) -> AbstractContextManager[None]:
        """Run the code that is written inside the context only if this word of the state page is 1."""

    @abstractmethod
    def break_run(self) -> None:
        """Jump to the next host instruction."""

    @abstractmethod
    def spend(self) -> Callable[[int], None]:
        """Take from the budget, and halt if it is spent. Return a function that sets the amount later."""
