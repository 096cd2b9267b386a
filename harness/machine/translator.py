"""The part of translating a block that is the same for every CPU."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import ClassVar, Generic, NoReturn, TypeVar

from ..numbers import u32
from ..support.errors import Halt
from .area import TRACE_STEPS
from .base import OUT_OF_BUDGET, RETURN, out_of_budget
from .exits import FINISHED, UNTRANSLATED, Action, Stubs
from .shadow import ShadowMachine

M = TypeVar("M", bound=ShadowMachine)

LONGEST_BLOCK = 32
LONGEST_RUN = 96
"""Host instructions after which a jump is due: Unicorn crashes on a straight run of about 360."""


def halt(cause: str) -> NoReturn:
    raise out_of_budget() if cause == OUT_OF_BUDGET else Halt(cause)


class Translator(ABC, Generic[M]):
    """Writes the shadow code of one block: a straight run of the original, up to its first jump."""

    ALIGNMENT: ClassVar[int]

    def __init__(self, machine: M, origin: int) -> None:
        self.machine = machine
        self.origin = origin
        self.code: list[int] = []
        self.site = 0
        self.start = 0
        self.end = 0
        """The end of the original's bytes that the block stands for."""
        self._last_break = 0

    @property
    def here(self) -> int:
        return self.origin + 4 * len(self.code)

    def block(self, address: int) -> tuple[list[int], int]:
        """The shadow code, and how many bytes of the original it stands for."""
        machine = self.machine
        self.site = self.start = address
        self.end = address & ~1
        if serve := machine.return_traps.get(self.end):
            self.python(serve)
        if self.end == RETURN and not address % self.ALIGNMENT:
            self.leave_for(FINISHED)
            return self.code, 0
        if handler := machine.hooks.get(machine.platform.fold(self.end)):
            self._hook(handler)
        try:
            self.fetch(address)
        except Halt:
            if not machine.is_trapped(address) or address % self.ALIGNMENT:
                raise
            self.leave(machine.translations.translate_again)
            return self.code, 0
        set_cost, count = self.spend(), 0
        while True:
            self.begin_instruction(address)
            following = self.instruction(address)
            count += 1
            if following is None:
                break
            address = following
            if count == LONGEST_BLOCK or not self._can_continue(address):
                self.jump(address)
                break
        set_cost(count)
        return self.code, self.end - (self.start & ~1)

    def _hook(self, handler: Action) -> None:
        """Call `handler`, and return from the routine if it says so."""
        callbacks = self.machine.exits.callbacks
        number = len(callbacks)
        self.count_hook()
        self.python(handler)
        skip = self.here
        self.spend()(1)
        self.return_to_caller()
        callbacks[number] = handler, self.site, u32(skip), u32(self.here)

    def _can_continue(self, address: int) -> bool:
        fold = self.machine.platform.fold
        if self.machine.is_trapped(address) or fold(address) - fold(self.start) != address - self.start:
            return False
        try:
            self.machine.check_code(address & ~1, 2)
        except Halt:
            return False
        return True

    def begin_instruction(self, address: int) -> None:
        self.site = address
        self.break_long_run()
        self.when_tracing(TRACE_STEPS, self.machine.stepped)

    def when_tracing(self, switch: int, action: Action) -> None:
        if self.machine.setup.traceable:
            with self.skipped_unless(switch):
                self.python(action)

    def break_long_run(self) -> None:
        if len(self.code) - self._last_break > LONGEST_RUN:
            self.break_run()
            self._last_break = len(self.code)

    def read_code(self, address: int, size: int) -> int:
        if address % size:
            raise Halt(f"jumped to the misaligned address {address:#010x}", address)
        self.machine.check_code(address, size)
        self.end = max(self.end, address + size)
        return int.from_bytes(self.machine.memory.read(address, size), "little")

    def _add_callback(self, action: Action, following: int) -> None:
        self.machine.exits.callbacks.append((action, self.site, u32(following), u32(following)))

    def python(self, action: Action) -> None:
        """Run `action`, and go on."""
        self.call_back(len(self.machine.exits.callbacks))
        self._add_callback(action, self.here)

    def leave(self, action: Action) -> None:
        """Leave Unicorn to run `action`, and go on at TARGET, which starts as the target of the jump in hand."""
        reasons = self.machine.exits.reasons
        reason = UNTRANSLATED + len(reasons)
        reasons[reason] = action, self.site
        self.leave_for(reason)

    def refuse(self, cause: str) -> None:
        self.python(partial(halt, cause))

    def on_fault(self, action: Action, place: int) -> None:
        """If the host instruction at `place` faults, run `action` instead."""
        exits = self.machine.exits
        exits.faults[place] = len(exits.callbacks)
        self._add_callback(action, place + 4)

    def bus_store(self, address: int, size: int, value: int, site: int) -> None:
        """A store that faulted. What is left of this block would not see it change that block."""
        self.machine.store(address, size, value)
        fold = self.machine.platform.fold
        if fold(site & ~1) < fold(address) < fold(self.end - 1) + 1:
            raise Halt("rewrites the instructions just ahead of it, which is not modelled")

    @abstractmethod
    def fetch(self, address: int) -> int: ...

    @abstractmethod
    def instruction(self, address: int) -> int | None:
        """Translate one instruction. Returns the next one's address, or None if every path has jumped."""

    @abstractmethod
    def jump(self, address: int) -> None: ...

    @abstractmethod
    def return_to_caller(self) -> None: ...

    @abstractmethod
    def count_hook(self) -> None: ...

    @abstractmethod
    def call_back(self, number: int) -> None: ...

    @abstractmethod
    def leave_for(self, reason: int) -> None: ...

    @abstractmethod
    def prelude(self) -> tuple[list[int], Stubs]:
        """The code at CODE, which starts with the stub for a missing translation."""

    @abstractmethod
    def skipped_unless(self, switch: int) -> AbstractContextManager[None]:
        """Code that runs only if this word of the state page is 1."""

    @abstractmethod
    def break_run(self) -> None: ...

    @abstractmethod
    def spend(self) -> Callable[[int], None]:
        """Take from the budget, and stop if it is spent. Returns a function that sets the amount."""
