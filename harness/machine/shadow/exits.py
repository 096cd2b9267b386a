"""The two ways from shadow code to Python.

Most exits are *callbacks*. Shadow code puts a number in EXIT and passes through one hooked stub, and then goes on at
the address that Python has left in RESUME. An access that faults is sent through the same stub.

An action that may make Unicorn drop its compiled code cannot run under Unicorn. For that, shadow code *leaves*: it
puts a number in REASON and stops the CPU. Python starts it again at TARGET.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, NoReturn

from ...support.errors import Halt
from ..base import Machine, out_of_budget
from ..engine import Engine
from .area import EXIT, REASON, RESUME

Action = Callable[[], bool | None]
"""What Python does at an exit."""

# The reasons for leaving that every machine has.
FAILED = 0
"""A callback has raised an exception. REASON holds this unless shadow code has given another."""
FINISHED = 1
UNTRANSLATED = 2
UNLISTED_RETURN = 3


class Stubs(NamedTuple):
    """The host addresses of the pieces of shadow code that Python has to know."""

    start: int
    """Begins a call at TARGET."""
    go_on: int
    """Goes on at TARGET after leaving."""
    fault: int
    """Makes the callback that EXIT already names."""
    hooked: int
    """The instruction before which Unicorn calls Python."""


class Exits:
    """Holds the numbered exits of one machine, and serves them."""

    def __init__(
        self, machine: Machine, engine: Engine, words: memoryview, host_pc: int, fixed_reasons: Mapping[int, Action]
    ) -> None:
        """`words` is the host area, and `host_pc` is Unicorn's number for the program counter."""
        self._machine = machine
        self._engine = engine
        self._words = words
        self._host_pc = host_pc
        self._fixed_reasons = fixed_reasons
        self.callbacks: list[tuple[Action, int, int, int]] = []
        """Each one's action and site, and the values for RESUME if the action returns True and if it does not."""
        self.faults: dict[int, int] = {}
        """The number of the callback for each host address that may fault."""
        self._reasons: dict[int, tuple[Action, int]] = {}
        self.allowed = 0
        """How many more exits, of either kind, this call may take."""
        self._server = self._serve()
        next(self._server)

    def clear(self) -> None:
        """Forget the exits of all translations."""
        self.callbacks.clear()
        self.faults.clear()
        self._reasons = {reason: (action, 0) for reason, action in self._fixed_reasons.items()}

    def add_reason(self, action: Action, site: int) -> int:
        """Return a new reason for leaving, for which `action` is run on behalf of the instruction at `site`."""
        reason = UNTRANSLATED + len(self._reasons)
        self._reasons[reason] = action, site
        return reason

    def connect(self, stubs: Stubs) -> None:
        """Hook the stub that callbacks pass through."""
        self._go_on = self._engine.runner(stubs.go_on)
        self._fault = self._engine.runner(stubs.fault)
        self._engine.call_at(stubs.hooked, self._server.__next__)

    def _serve(self) -> Iterator[None]:
        """Serve one callback each time that it is resumed.

        It is a generator because that resumes inside its `try`. A Ctrl-C on the way into a function would be lost.
        """
        machine, words, callbacks = self._machine, self._words, self.callbacks
        number, resume = EXIT // 4, RESUME // 4
        while True:
            try:
                while True:
                    yield
                    action, machine.site, if_true, if_not = callbacks[words[number]]
                    self.allowed -= 1
                    if self.allowed < 0:
                        raise out_of_budget()
                    words[resume] = if_true if action() else if_not
            except GeneratorExit:
                raise
            except BaseException as failure:  # RESUME still leads out of Unicorn.
                self._engine.failure = failure
                yield

    def _raise_failure(self) -> NoReturn:
        next(self._server)  # This takes it back into its `try`.
        self._engine.raise_failure()
        raise RuntimeError("a callback from shadow code did not finish")

    def attend(self, error: int) -> None:
        """See a call through to its end, after Unicorn has stopped with this error number or for some reason."""
        try:
            while error or self._words[REASON // 4] != FINISHED:
                error = self._after_fault() if error else self._after_leaving()
        except Halt as halt:
            if halt.address is None:
                halt.address = self._machine.site
            raise

    def _after_fault(self) -> int:
        self._engine.raise_failure()
        self._words[EXIT // 4] = self.faults[self._engine.get(self._host_pc)]
        return self._fault()

    def _after_leaving(self) -> int:
        reason = self._words[REASON // 4]
        if reason == FAILED:
            self._raise_failure()
        action, self._machine.site = self._reasons[reason]
        self._words[REASON // 4] = FAILED
        action()
        self.allowed -= 1
        if self.allowed < 0:
            raise out_of_budget()
        return self._go_on()
