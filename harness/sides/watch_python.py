"""Watching a Python port line by line, to learn where it did what it did."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from ..support.user_code import is_users, line_name
from ..world.image import WorldImage
from .live import LiveSide
from .observation import Moment, Watched

LineListener = Callable[[FrameType, str], None]
"""Takes a Python frame, and "line" before one of its lines runs or "return" as it ends."""


@contextmanager
def _tracing(tracer: Callable[[FrameType, str, Any], Any]) -> Iterator[None]:
    previous = sys.gettrace()
    sys.settrace(tracer)
    try:
        yield
    finally:
        sys.settrace(previous)


def _run_line_by_line(side: LiveSide, world: WorldImage, frame_index: int, listener: LineListener) -> None:
    """Run a world, and tell the listener of the user's own code in one frame."""

    def trace_lines(frame: FrameType, kind: str, argument: object) -> Any:
        if kind in ("line", "return"):
            listener(frame, kind)
        return frame.f_trace  # A debugger that the listener has started may have replaced this function.

    def trace_calls(frame: FrameType, kind: str, argument: object) -> Any:
        if is_users(frame.f_code.co_filename) and len(side.run.frames) == frame_index:
            return trace_lines
        return None

    with _tracing(trace_calls):
        side.observe(world)


def _port_stack(frame: FrameType | None) -> list[str]:
    """Return the user's lines that are active below `_run_line_by_line`, innermost first."""
    sites = []
    while frame and frame.f_code is not _run_line_by_line.__code__:
        if is_users(frame.f_code.co_filename):
            sites.append(line_name(frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    return sites


def _is_in_case_file(moment: Moment) -> bool:
    """Say whether a line is in the same file as the outermost function, which is the case's."""
    files = [site.rpartition(":")[0] for site in moment.sites]
    return files[:1] == files[-1:]


def _differing_offsets(before: bytes, now: bytes) -> Iterator[int]:
    # Whole numbers make this quick for a large object in which few bytes differ.
    differing = int.from_bytes(before, "little") ^ int.from_bytes(now, "little")
    while differing:
        offset = (differing.bit_length() - 1) // 8
        yield offset
        differing &= (1 << 8 * offset) - 1


class PythonWatcher:
    """Watches one frame of one world. It finds a write by comparing the world's memory after each line."""

    def __init__(self, side: LiveSide) -> None:
        self._side = side
        self._watched = Watched()
        self._lines_run = 0
        self._running = Moment(0, [])
        self._running_in: dict[FrameType | None, Moment] = {}
        """The line that each active Python frame is at."""
        self._contents: list[bytes] = []
        """The bytes of each of the world's objects, as they were after the last line."""
        self._writes: dict[int, Moment] = {}

    def watch(self, world: WorldImage, frame_index: int) -> Watched:
        """Run the world, and return what happened in the frame."""
        side = self._side

        def on_event() -> None:
            if len(side.run.frames) == frame_index:
                self._watched.events.append(Moment(self._running.step, _port_stack(sys._getframe())))

        side.on_event = on_event
        try:
            _run_line_by_line(side, world, frame_index, self._on_line)
        finally:
            side.on_event = None
        self._watched.writes = {side.run.known_as(address): moment for address, moment in self._writes.items()}
        return self._watched

    def _on_line(self, frame: FrameType, kind: str) -> None:
        self._note_writes()
        if kind == "return":
            self._running_in.pop(frame, None)
            self._running = self._running_in.get(frame.f_back, self._running)
            return
        self._lines_run += 1
        self._running = self._running_in[frame] = Moment(self._lines_run, _port_stack(frame))
        # A line of the port itself says more than a later one of the case, which only passes its result on.
        last = self._watched.last
        if last is None or _is_in_case_file(last) or not _is_in_case_file(self._running):
            self._watched.last = self._running

    def _note_writes(self) -> None:
        for number, (address, data) in enumerate(self._side.world_memory.objects()):
            now = bytes(data)
            if number == len(self._contents):
                self._contents.append(now)
            elif now != self._contents[number]:
                for offset in _differing_offsets(self._contents[number], now):
                    self._writes[address + offset] = self._running
                self._contents[number] = now


def debug_at(side: LiveSide, world: WorldImage, frame_index: int, step: int) -> None:
    """Run a world, and stop in pdb before the line that a `PythonWatcher` counts as `step`."""
    import pdb

    lines_run = 0

    def on_line(frame: FrameType, kind: str) -> None:
        nonlocal lines_run
        if kind != "line":
            return
        lines_run += 1
        if lines_run == step:
            debugger = pdb.Pdb(nosigint=True)
            debugger.set_trace(frame)
            if sys.version_info < (3, 13):  # These versions would otherwise stop only at the next line.
                debugger.trace_dispatch(frame, "line", None)

    _run_line_by_line(side, world, frame_index, on_line)
