"""The ways from shadow code to Python.

Most are callbacks: shadow code puts a number in EXIT and passes through one hooked stub, which goes on at
the address that Python leaves in RESUME. A faulting access is sent through the same stub. What may
flush Unicorn's own translations cannot run under it, so for that shadow code leaves, with a number in REASON.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from ..support.errors import Halt
from .area import EXIT, REASON, RESUME
from .base import out_of_budget

if TYPE_CHECKING:
    from .shadow import ShadowMachine

Action = Callable[[], bool | None]

FAILED, FINISHED, UNTRANSLATED = range(3)
"""The first reasons for leaving. REASON holds FAILED unless shadow code has given another."""


class Stubs(NamedTuple):
    """Addresses in the shadow."""

    start: int
    """Begins a call at TARGET."""
    go_on: int
    """Goes on at TARGET after leaving."""
    fault: int
    """Makes the callback that EXIT already names."""
    hooked: int
    """The instruction before which Unicorn calls Python."""


class Exits:
    def __init__(self, machine: ShadowMachine) -> None:
        self._machine = machine
        self.callbacks: list[tuple[Action, int, int, int]] = []
        """Each one's action and site, and the words for RESUME if the action returns True and if not."""
        self.faults: dict[int, int] = {}
        """The callback for each place in the shadow that may fault."""
        self.reasons: dict[int, tuple[Action, int]] = {}
        """The action and site of each reason for leaving, after which shadow code goes on at TARGET."""
        self.left = 0
        """How many more exits, of either kind, this call may take."""
        self._server = self._serve()
        next(self._server)

    def clear(self) -> None:
        self.callbacks.clear()
        self.faults.clear()
        self.reasons = {UNTRANSLATED: (self._machine.translations.link_target, 0)}

    def connect(self, stubs: Stubs) -> None:
        engine = self._machine.engine
        self._go_on, self._fault = engine.runner(stubs.go_on), engine.runner(stubs.fault)
        engine.call_at(stubs.hooked, self._server.__next__)

    def _serve(self) -> Iterator[None]:
        """A generator resumes inside its `try`, whereas an interrupt on the way into a function would be lost."""
        machine, words, callbacks = self._machine, self._machine.words, self.callbacks
        number, resume = EXIT // 4, RESUME // 4
        while True:
            try:
                while True:
                    yield
                    action, machine.site, if_true, if_not = callbacks[words[number]]
                    self.left = left = self.left - 1
                    if left < 0:
                        raise out_of_budget()
                    words[resume] = if_true if action() else if_not
            except GeneratorExit:
                raise
            except BaseException as failure:  # RESUME still leads out of Unicorn
                machine.engine.failure = failure
                yield

    def _fail(self) -> NoReturn:
        next(self._server)  # back into its `try`
        self._machine.engine.raise_failure()
        raise RuntimeError("a callback from shadow code did not finish")

    def attend(self, error: int) -> None:
        """Unicorn has stopped with this error number. See the call through to its end."""
        machine = self._machine
        engine, words = machine.engine, machine.words
        try:
            while error or words[REASON // 4] != FINISHED:
                if error:
                    engine.raise_failure()
                    words[EXIT // 4] = self.faults[engine.get(machine.HOST_PC)]
                    error = self._fault()
                    continue
                if words[REASON // 4] == FAILED:
                    self._fail()
                action, machine.site = self.reasons[words[REASON // 4]]
                words[REASON // 4] = FAILED
                action()
                self.left -= 1
                if self.left < 0:
                    raise out_of_budget()
                error = self._go_on()
        except Halt as halt:
            halt.address = machine.site if halt.address is None else halt.address
            raise
