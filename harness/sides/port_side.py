"""What a Python port and a native port have in common. The hooks of both are served by Python code."""

from __future__ import annotations

import errno
import traceback
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from ..declare.case import Case
from ..declare.params import is_struct
from ..declare.routine import Port, Routine
from ..support.errors import DoesNotFit, HaltKind
from ..support.misfit import misfit_behind
from ..support.resources import memory_is_short
from ..support.user_code import is_users, line_name
from ..world.block import Block
from ..world.image import WorldImage
from ..world.world import BoundWorld
from .bound_params import BoundParam, Taken
from .freed import USES_FREED_BLOCK, UsedAfterFree
from .live import LiveSide
from .observation import Stop
from .port_hooks import PortHooks
from .run import Run
from .run_memory import RunMemory
from .stores import Stores
from .watchdog import WATCHDOG, NeverEnded

MOST_EVENTS = 250_000
"""A port that makes more events than this in one frame is taken never to end."""
_LONGEST_CAUSE = 300
_TRACEBACK_LINES = 12


class PortSide(LiveSide):
    """A side that is no machine code. Whatever its port raises becomes the observation's stop."""

    def __init__(self, case: Case, bound_world: BoundWorld[Any], world_memory: RunMemory) -> None:
        super().__init__(case, bound_world, world_memory)
        self.patience: float | None = case.patience
        """The seconds that the port has for each frame. With None, it is never stopped."""
        self.calls = PortHooks(self, self._find_site).calls
        self._play = self._player()

    @abstractmethod
    def _find_site(self) -> Any:
        """From a hook's function: return where the port called it, or raise NeverEnded past MOST_EVENTS."""

    @abstractmethod
    def _entry(self, routine: Routine, port: Port) -> Callable[[], Any]:
        """Return a function that runs the port of a routine, and returns its result as a Python value."""

    def _caller(self, routine: Routine, port: Port, result: BoundParam | None) -> Callable[[], Taken]:
        run_port = self._entry(routine, port)
        take_result = result.from_port() if result else take_nothing

        def call() -> Taken:
            if self.patience:
                WATCHDOG.arm(self.patience)
            try:
                value = run_port()
            finally:
                WATCHDOG.watched = None
            try:
                return take_result(value)
            except DoesNotFit as error:
                raise DoesNotFit(f"the result: {error}") from None

        blocks = dict(zip(self.bound_world.fields, self.world_memory.fields, strict=True))
        copies = [blocks[name] for name in struct_arguments(routine, self.bound_world)]
        return _restoring(copies, call) if copies else call

    def _take_stores(self) -> Stores:
        # In a large world this is slow, and it is not the port's own time.
        return WATCHDOG.off_the_clock(super()._take_stores)

    def observe(self, world: WorldImage, thorough: bool = False) -> Run:
        if not WATCHDOG.is_running:
            WATCHDOG.start()
        run = self._start_run(world, thorough)
        try:
            self._play(run)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            WATCHDOG.watched = None
            _raise_if_not_the_ports_fault(error)
            run.end_with(self._stop(error))
        run.pairing = self.world_memory.pairing
        return run

    def _stop(self, error: BaseException) -> Stop:
        """Describe what the port raised, with the user's own part of the traceback."""
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users(frame.filename)]
        sites = [line_name(frame.filename, frame.lineno) for frame in frames]
        lines = [f"{site} in {frame.name}\n    {frame.line}" for site, frame in zip(sites, frames, strict=True)]
        shown = "\n".join(lines[-_TRACEBACK_LINES:])
        site = sites[-1] if sites else ""
        if isinstance(error, NeverEnded):
            return Stop("never ends", site, traceback=shown, slow=True, kind=HaltKind.OUT_OF_BUDGET)
        if isinstance(error, UsedAfterFree):
            return Stop(USES_FREED_BLOCK, site, traceback=shown, kind=HaltKind.USE_AFTER_FREE)
        cause = f"raises {type(error).__name__}: {error}"[:_LONGEST_CAUSE] + self.bound_world.null_hint(error)
        return Stop(cause, site, traceback=shown, misfit=misfit_behind(error))


def struct_arguments(routine: Routine, bound_world: BoundWorld[Any]) -> list[str]:
    """Return the names of the fields that a routine takes as structs by value."""
    return [
        name
        for name, field in bound_world.fields.items()
        if name in routine.arguments and is_struct(field.type) and not bound_world.addresses[name]
    ]


def take_nothing(value: object) -> Taken:
    """Take the result of a port whose routine has none."""
    if value is not None:
        raise DoesNotFit(f"{value!r:.80} comes back, and the case has returns=None")
    return None, None


def _restoring(arguments: list[Block], call: Callable[[], Taken]) -> Callable[[], Taken]:
    """Wrap a call so that the port may change structs that it takes by value, as C code may change its own copies."""

    def call_and_restore() -> Taken:
        saved = [bytes(block.data) for block in arguments]
        taken = call()
        for block, data in zip(arguments, saved, strict=True):
            block.data[:] = data
        return taken

    return call_and_restore


def _raise_if_not_the_ports_fault(error: BaseException) -> None:
    """Raise MemoryError if the process ran out of memory, unless it is clear that the port's own code took it all.

    That is clear if the port's own line failed, and there is plenty to spare once its variables are dropped.
    """
    is_lack_of_memory = isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
    if not is_lack_of_memory:
        return
    traceback.clear_frames(error.__traceback__)
    *_, (innermost, _) = traceback.walk_tb(error.__traceback__)
    if memory_is_short() or not is_users(innermost.f_code.co_filename):
        raise MemoryError from error
