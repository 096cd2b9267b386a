"""The side that runs a port written in Python."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache, partial
from types import CodeType
from typing import Any

from ..declare.case import Case
from ..declare.params import Taken
from ..declare.routine import Port, Routine
from ..support.errors import DoesNotFit
from ..support.misfit import misfit_behind
from ..support.user_code import is_users, line_name
from ..world.image import WorldImage
from ..world.memory import WorldMemory
from ..world.world import BoundWorld
from .live import LiveSide
from .observation import Stop, Watched
from .run import Run
from .watch_python import PythonWatcher, constants_in_python, debug_at
from .watchdog import WATCHDOG, NeverEnded

_MOST_EVENTS = 250_000


def _name_site(site: tuple[CodeType, int]) -> str:
    code, offset = site
    return line_name(code.co_filename, next(line for start, end, line in code.co_lines() if start <= offset < end))


class PythonSide(LiveSide):
    def __init__(self, case: Case, bound_world: BoundWorld[Any], world_memory: WorldMemory | None = None) -> None:
        super().__init__(case, bound_world, world_memory or WorldMemory(bound_world.outline))
        self.patience: float | None = case.patience
        self.name_site = cache(_name_site)
        self.calls = case.calls_class(self.world, {hook.name: hook.bind(self) for hook in case.hooks})
        self._play = self._player()

    def caller(self) -> tuple[CodeType, int]:
        """From a hook: where the port called it."""
        if len(self.run.events) > _MOST_EVENTS:
            raise NeverEnded
        frame = sys._getframe(2)
        return frame.f_code, frame.f_lasti

    def _caller(self, routine: Routine, port: Port) -> Callable[[], Taken]:
        world, calls, take = self.world, self.calls, routine.result and routine.result.from_port(self)

        def call() -> Taken:
            if self.patience:
                WATCHDOG.arm(self.patience)
            try:
                value = port(world, calls)
            finally:
                WATCHDOG.watched = None
            try:
                if take:
                    return take(value)
                if value is not None:
                    raise DoesNotFit(f"{value!r:.80} comes back, and the case has returns=None")
            except DoesNotFit as error:
                raise DoesNotFit(f"the result: {error}") from None
            return None, None

        return call

    def _stop(self, error: BaseException) -> Stop:
        return _stop(error)

    def observe(self, world: WorldImage, thorough: bool = False) -> Run:
        run = self.run = Run(self, world)
        self.world_memory.load(world)
        try:
            self._play(run)
        except (KeyboardInterrupt, MemoryError):
            raise
        except BaseException as error:
            WATCHDOG.watched = None
            run.end_with(self._stop(error))
        return run

    def with_new_views(self) -> AbstractContextManager[None]:
        return self.world_memory.arena_elsewhere()

    def watch(self, world: WorldImage, frame_index: int, registers: bool = False) -> Watched:
        patience = self.patience
        self.patience = patience and 10 * patience
        try:
            return PythonWatcher(self).watch(world, frame_index)
        finally:
            self.patience = patience

    def compared_constants(self, worlds: Sequence[WorldImage]) -> list[int]:
        return constants_in_python(self, worlds)

    def with_draws_replaced(self, world: WorldImage, frame_index: int, replace: Callable[[int, Any], Any]) -> Run:
        true_draws = {hook.name: getattr(self.calls, hook.name) for hook in self.case.hooks if hook.is_draw}
        count = 0

        def draw(true_draw: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
            nonlocal count
            value = true_draw(*arguments, **keywords)
            if len(self.run.frames) != frame_index:
                return value
            count += 1
            return replace(count - 1, value)

        vars(self.calls).update({name: partial(draw, true_draw) for name, true_draw in true_draws.items()})
        try:
            return self.observe(world)
        finally:
            vars(self.calls).update(true_draws)

    def debug(self, world: WorldImage, frame_index: int, step: int) -> None:
        self.patience = None
        debug_at(self, world, frame_index, step)


def _stop(error: BaseException) -> Stop:
    frames = [
        (frame.f_code, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_users(frame.f_code.co_filename)
    ]
    slow = isinstance(error, NeverEnded)
    cause = "never ends" if slow else f"raises {type(error).__name__}: {error}"[:300]
    summary = traceback.StackSummary.from_list(
        [traceback.FrameSummary(code.co_filename, line, code.co_name) for code, line in frames[-12:]]
    )
    lines = [f"{line_name(frame.filename, frame.lineno)} in {frame.name}\n    {frame.line}" for frame in summary]
    site = line_name(frames[-1][0].co_filename, frames[-1][1]) if frames else ""
    return Stop(cause, site, traceback="\n".join(lines), slow=slow, misfit=misfit_behind(error))
