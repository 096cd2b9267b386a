"""The side that runs a shared library in a child process, where its crashes and hangs can do no harm."""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...declare.case import Case
from ...support.errors import HaltKind, InputError
from ...support.user_code import line_name
from ...world.image import WorldImage
from ...world.world import BoundWorld
from ..observation import Moment, Stop, Watched
from ..port_side import MOST_EVENTS
from ..run import Run
from ..watchdog import NeverEnded
from .library_side import LibrarySide
from .process import PortEnded, PortProcess

_WITH_HOOKS = 4
"""The port's process times the port alone. With its hooks, each an exchange of messages, it has this much longer."""

NativeSite = tuple[bytes, int]
"""A source file and a line."""
_NO_SITE: NativeSite = b"", 0


def _name_site(site: NativeSite) -> str:
    file, line = site
    return line_name(file.decode("utf-8", "replace"), line)


class NativeSide(LibrarySide):
    """Runs a library's entry points in a child process, which is started again after it crashes."""

    def __init__(self, case: Case, bound_world: BoundWorld[Any], library: Path) -> None:
        super().__init__(case, bound_world, library)
        self.patience = case.patience * _WITH_HOOKS
        self.name_site = _name_site
        self._site = _NO_SITE
        """Where the port made the call that is being answered, or else its last call in this frame."""
        self._ended_from_outside = False
        self.followed_frame: tuple[int, object] | None = None
        """While the port is being followed: the number of the frame, and the breakpoints to set in it."""
        self._start_process()

    def _open(self, setup: dict[str, Any], size: int) -> memoryview:
        self.process = PortProcess(setup, size)
        return self.process.memory

    def _start_process(self) -> None:
        try:
            self.process.start()
        except PortEnded as ended:
            last_line = ended.last_words.rpartition("\n")[2]
            reason = f"{ended.cause} ({last_line})" if last_line else ended.cause
            raise InputError(f"{self.library} cannot be loaded: {reason}") from None

    # The Side interface.

    def observe(self, world: WorldImage, thorough: bool = False) -> Run:
        self._start_process()
        self._ended_from_outside = False
        run = super().observe(world, thorough)
        if self._ended_from_outside:  # The system may have been short of memory, so the port gets a second chance.
            self._start_process()
            run = super().observe(world, thorough)
        return run

    def watch(self, world: WorldImage, frame_index: int, registers: bool = False) -> Watched:
        """A native port tells only where it called its hooks."""
        run = self.observe(world)
        events = run.frame(frame_index).events if frame_index < len(run) else []
        return Watched([Moment(event.position, [event.site]) for event in events])

    def close(self) -> None:
        super().close()
        self.process.close()

    # One frame.

    def _find_site(self) -> NativeSite:
        if len(self.run.events) > MOST_EVENTS:
            raise NeverEnded
        return self._site

    def _call_entry(self, number: int, unset_struct: bytes | None) -> Any:
        self._site = _NO_SITE
        breakpoints = None
        if self.followed_frame and self.followed_frame[0] == len(self.run.frames):
            breakpoints = self.followed_frame[1]
        try:
            word = self._converse(
                (number, self.world_memory.fixed_regions, self.world_memory.heap_news(), unset_struct, breakpoints)
            )
        except BaseException:
            self.process.stop()  # Nothing can unwind the port's stack.
            raise
        finally:
            printed = self.process.printed()
            if printed:
                print(printed, end="", file=sys.stderr, flush=True)
        self._site = _NO_SITE
        return word

    def _converse(self, start: object) -> Any:
        """Start a frame, answer the port's calls until it ends, and return its result as the child sent it."""
        message = self.process.exchange(start)
        while message[0] == "call":
            _, hook_number, self._site, words = message
            result, stores = self._answer(self.interface.hooks[hook_number], words)
            message = self.process.exchange((result, stores, self.world_memory.heap_news()))
        return message[1]

    def _stop(self, error: BaseException) -> Stop:
        if isinstance(error, PortEnded):
            self._ended_from_outside = error.from_outside
            slow = error.kind is HaltKind.OUT_OF_BUDGET
            return Stop(error.cause, traceback=error.last_words, slow=slow, kind=error.kind)
        site = "" if self._site == _NO_SITE else _name_site(self._site)
        return replace(super()._stop(error), site=site)
