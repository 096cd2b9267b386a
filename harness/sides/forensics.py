"""Running the frame that differs once more, watched, to learn where each side did what it did."""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from ..machine.base import Tracer
from ..support.user_code import is_users, line_name
from ..world.image import WorldImage
from .original import OriginalSide
from .python import PythonSide
from .run import Run

_MOST_STEPS = 300_000


@dataclass
class Moment:
    step: int
    sites: list[str]
    """Innermost first."""


@dataclass
class Watched:
    """What one side did in one frame."""

    events: list[Moment] = field(default_factory=list)
    writes: dict[int, Moment] = field(default_factory=dict)
    """The last to each byte, by the address that both sides know it by."""
    last: Moment | None = None

    def writer(self, place: range | None) -> Moment | None:
        return max((self.writes[at] for at in place or () if at in self.writes), key=lambda m: m.step, default=None)


@dataclass
class WatchedCode(Watched):
    steps: list[tuple[int, tuple[int, ...]]] = field(default_factory=list)
    """Each instruction, and if asked for, the registers before it."""
    decisions: list[tuple[int, int, int, str]] = field(default_factory=list)
    """Each comparison's step, its two values, and the field that one was loaded from."""


def watch_code(side: OriginalSide, world: WorldImage, index: int, registers: bool) -> WatchedCode:
    """The side must be traceable."""
    machine, where, watched = side.machine, side.program.where, WatchedCode()
    returns: list[int] = []
    stores: dict[int, tuple[int, int]] = {}
    loads: deque[tuple[int, int, int]] = deque(maxlen=8)
    sources: list[int | None] = []

    def step() -> None:
        site, link = machine.site, machine.return_address
        if site in returns:
            del returns[returns.index(site) :]
        elif link != site and link not in returns and any(link - machine.CALL_SIZE == s for s, _ in watched.steps[-2:]):
            returns.append(link)
        if len(watched.steps) < _MOST_STEPS:
            watched.steps.append((site, tuple(map(machine.get, machine.REGISTERS)) if registers else ()))

    def access(address: int, size: int, value: int, store: bool) -> None:
        if store:
            stores.update(dict.fromkeys(range(address, address + size), (len(watched.steps) - 1, machine.site)))
        elif side.world_memory.find(address, 1):
            loads.append((address, size, value))

    def compare(a: int, b: int) -> None:
        matching = (at for at, size, value in reversed(loads) if (a - value) % (1 << 8 * size) == 0)
        sources.append(next(matching, None))
        watched.decisions.append((len(watched.steps) - 1, a, b, ""))

    def event() -> None:
        if len(side.run.frames) == index:
            callers = [where(link - machine.CALL_SIZE) for link in reversed(returns) if link != machine.return_address]
            watched.events.append(Moment(len(watched.steps) - 1, callers))

    def switch() -> None:
        machine.trace(Tracer(step, compare, access) if len(side.run.frames) == index else Tracer())

    side.before_each_call.append(switch)
    side.on_event = event
    try:
        run = side.observe(world)
    finally:
        side.before_each_call.remove(switch)
        side.on_event = None
    watched.writes = {run.known_as(at): Moment(n, [where(site)]) for at, (n, site) in stores.items()}
    watched.decisions = [
        (n, a, b, (at and run.names.field(run.known_as(at))) or "")
        for (n, a, b, _), at in zip(watched.decisions, sources, strict=True)
    ]
    return watched


def _stack(frame: FrameType | None) -> list[str]:
    sites = []
    while frame and frame.f_code is not PythonSide.observe.__code__:
        if is_users(frame.f_code.co_filename):
            sites.append(line_name(frame.f_code.co_filename, frame.f_lineno))
        frame = frame.f_back
    return sites


def _each_line(side: PythonSide, world: WorldImage, index: int, on_line: Callable[[FrameType, str], None]) -> Run:
    """Run the port, calling back before each of its lines in one frame, and as each function returns."""

    def local(frame: FrameType, kind: str, argument: object) -> Any:
        if kind in ("line", "return"):
            on_line(frame, kind)
        return frame.f_trace

    def trace(frame: FrameType, kind: str, argument: object) -> Any:
        return local if is_users(frame.f_code.co_filename) and len(side.run.frames) == index else None

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        return side.observe(world)
    finally:
        sys.settrace(previous)


def watch_port(side: PythonSide, world: WorldImage, index: int) -> Watched:
    watched, step, running = Watched(), 0, Moment(0, [])
    before: list[bytes] = []
    changes: dict[int, Moment] = {}

    def on_line(frame: FrameType, kind: str) -> None:
        nonlocal step, running
        for n, (address, data) in enumerate(side.world_memory.objects()):
            if n == len(before):
                before.append(bytes(data))
            elif bytes(data) != before[n]:
                differing = int.from_bytes(data, "little") ^ int.from_bytes(before[n], "little")
                before[n] = bytes(data)
                while differing:
                    offset = (differing.bit_length() - 1) // 8
                    changes[address + offset] = running
                    differing &= (1 << 8 * offset) - 1
        if kind == "line":
            step += 1
            running = Moment(step, _stack(frame))
            lines[frame] = running
            if (
                len(running.sites) > 1 or watched.last is None or len(watched.last.sites) == 1
            ):  # the port's own, not its case's
                watched.last = running
        else:
            lines.pop(frame, None)
            running = lines.get(frame.f_back, running)

    def event() -> None:
        if len(side.run.frames) == index:
            watched.events.append(Moment(running.step, _stack(sys._getframe())))

    lines: dict[FrameType | None, Moment] = {}
    patience = side.patience
    side.on_event, side.patience = event, patience and 10 * patience
    try:
        run = _each_line(side, world, index, on_line)
    finally:
        side.on_event, side.patience = None, patience
    watched.writes = {run.known_as(address): moment for address, moment in changes.items()}
    return watched


def debug_port(side: PythonSide, world: WorldImage, index: int, step: int) -> None:
    """Stop in pdb before the line that `watch_port` counted as `step`."""
    import pdb

    count = 0

    def on_line(frame: FrameType, kind: str) -> None:
        nonlocal count
        count += kind == "line"
        if count == step and kind == "line":
            debugger = pdb.Pdb(nosigint=True)
            debugger.set_trace(frame)
            if sys.version_info < (3, 13):  # which would otherwise stop only at the next line
                debugger.trace_dispatch(frame, "line", None)

    side.patience = None
    _each_line(side, world, index, on_line)
