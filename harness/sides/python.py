"""The side that runs a port written in Python."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from types import CodeType
from typing import Any

from ..declare.case import Case
from ..declare.routine import Port, Routine
from ..support.user_code import line_name
from ..world.image import WorldImage
from ..world.world import BoundWorld
from .observation import Watched
from .port_side import MOST_EVENTS, PortSide
from .run import Run
from .run_memory import RunMemory
from .watch_python import PythonWatcher, debug_at
from .watchdog import WATCHDOG, NeverEnded

_WATCHING_SLOWS_BY = 10

PythonSite = tuple[CodeType, int]
"""A function and an offset in its bytecode. Finding the line number is slow, so that is put off until it is shown."""


def _name_site(site: PythonSite) -> str:
    code, offset = site
    line = next(line for start, end, line in code.co_lines() if start <= offset < end)
    return line_name(code.co_filename, line)


class PythonSide(PortSide):
    """Calls the case's function with views of the world, in this process."""

    def __init__(self, case: Case, bound_world: BoundWorld[Any]) -> None:
        super().__init__(case, bound_world, RunMemory(bound_world.outline))
        self.name_site = cache(_name_site)

    def _find_site(self) -> PythonSite:
        if len(self.run.events) > MOST_EVENTS:
            raise NeverEnded
        port_frame = sys._getframe(2)  # This method is 0, and the hook's function is 1.
        return port_frame.f_code, port_frame.f_lasti

    def _entry(self, routine: Routine, port: Port) -> Callable[[], Any]:
        world, calls = self.world, self.calls

        def run_port() -> Any:
            in_port = WATCHDOG.in_port
            in_port[0] = 1
            try:
                return port(world, calls)
            finally:
                in_port[0] = 0

        return run_port

    def with_new_views(self) -> AbstractContextManager[None]:
        return self.world_memory.arena_elsewhere()

    @contextmanager
    def patience_of(self, seconds: float | None) -> Iterator[None]:
        usual = self.patience
        self.patience = seconds
        try:
            yield
        finally:
            self.patience = usual

    def watch(self, world: WorldImage, frame_index: int, registers: bool = False) -> Watched:
        with self.patience_of(_WATCHING_SLOWS_BY * self.patience if self.patience else None):
            return PythonWatcher(self).watch(world, frame_index)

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
        with self.patience_of(None):
            debug_at(self, world, frame_index, step)
