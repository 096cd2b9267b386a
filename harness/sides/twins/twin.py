"""The interface of a twin, and the check of each symbolic run against the ordinary one."""

from __future__ import annotations

from abc import ABC, abstractmethod

from ...support.user_code import explain_error
from ...symbolic import current_path, flaw
from ...world.symbolic.worlds import SymbolicWorld
from ..live import LiveSide
from ..observation import Stop
from ..run import RESULT, Run
from ..run_memory import RunMemory
from .observation import SymbolicObservation
from .run import SymbolicRun, as_plain
from .user.user_code import UserCode
from .work import Meter, OutOfWork

MOST_WORK = 5000
"""How much one run may cost, unless the caller says otherwise."""


class Twin(ABC):
    """Runs what one side runs, on symbolic worlds."""

    def __init__(self, side: LiveSide, user_code: UserCode, role: str) -> None:
        """`role` is "the original" or "the port"."""
        self._side = side
        self._user_code = user_code
        self._role = role
        self._concrete = RunMemory(side.bound_world.outline)

    @abstractmethod
    def _begin(self, world: SymbolicWorld, meter: Meter, summarise: bool) -> SymbolicRun:
        """Load a world, and return the run that is about to be played."""

    def follow(self, world: SymbolicWorld, summarise: bool = True, most_work: int = MOST_WORK) -> SymbolicObservation:
        """Run the case in a world, and record the decisions on the current path.

        What the code under test does wrong becomes the observation's `stop`. If the run cannot be trusted to say
        what the side does, the path gets a flaw. `summarise` lets machine code's known routines be replaced by terms.
        """
        with self._user_code.suspended():
            ordinary = self._side.observe(world.image, thorough=True)
        assert isinstance(ordinary, Run)
        if ordinary.stop and ordinary.stop.slow:
            flaw(f"{self._role} {ordinary.stop.cause}")
            return SymbolicObservation(stop=ordinary.stop)
        meter = Meter(current_path(), most_work)
        with self._user_code, self._user_code.metered(meter):
            run = self._begin(world, meter, summarise)
            error = self._play(run)
        observation = run.observation
        observation.work = meter.work
        if isinstance(error, OutOfWork):
            observation.is_cut_short = True
            flaw(f"{self._role} runs too long to be followed")
        elif ordinary.stop:
            observation.stop = ordinary.stop
            if not error:
                flaw(f"with symbolic numbers, {self._role} runs to its end, though it {ordinary.stop.cause}")
        elif error:
            observation.stop = Stop(f"cannot be followed: {explain_error(error)}")
            flaw(f"{self._role} {observation.stop.cause}")
        elif problem := _difference(run, ordinary):
            flaw(f"with symbolic numbers, {self._role} {problem}")
        return observation

    def _play(self, run: SymbolicRun) -> BaseException | None:
        """Play a run, and return what ended it early."""
        try:
            run.play()
        except (KeyboardInterrupt, MemoryError):
            raise
        except BaseException as error:
            run.end_early()
            return error
        return None

    def close(self) -> None:
        """Release the twin's machine and memory."""
        self._concrete.release()


def _difference(run: SymbolicRun, ordinary: Run) -> str | None:
    """Say how the values of a finished symbolic run differ from those of the ordinary run of the same world."""
    if len(run.played) != len(ordinary.frames):
        return "plays another number of frames"
    for played, (result, events, memory, _) in zip(run.played, ordinary.frames, strict=True):
        if as_plain(played.events) != as_plain([event[: RESULT + 1] for event in events]):
            return "makes other calls"
        if as_plain(played.result) != as_plain(result):
            return "has another result"
        if list(played.memory) != list(memory):
            return "stores other values"
    return None
