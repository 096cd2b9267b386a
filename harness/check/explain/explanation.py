"""From a world to a Finding: what differs, where each side did it, and the likely cause."""

from __future__ import annotations

import linecache
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

from ...result import Finding, FrameView, Source
from ...sides.forensics import Moment, Watched, WatchedCode, debug_port, watch_code, watch_port
from ...sides.native.side import NativeSide
from ...sides.observation import Frame, Observation
from ...sides.python import PythonSide
from ...sides.rebuilt import RebuiltSide
from ...support.errors import InputError
from ...support.user_code import examples
from ...world.image import WorldImage
from ...world.named_values import Names, to_plain, value_at
from .. import hidden
from ..comparison import HIDDEN, UNSTEADY, Comparison, LiveComparison, Trial
from ..divergence import RESULT
from .causes import likely_cause
from .timeline import frame_view, shown

TWO_ANSWERS = "the port gives two answers for one world: it keeps state, or depends on something outside the world"


@dataclass(frozen=True)
class Detail:
    """How much a Finding holds. The defaults keep a report small."""

    show_code: bool = True
    trace: bool = False
    rows: int = 120
    frames: int = 8
    fields: int = 300


class Explanation:
    def __init__(self, comparison: Comparison, world: WorldImage, trial: Trial, detail: Detail) -> None:
        self._comparison, self._trial, self._detail = comparison, trial, detail
        self._world = world.with_junk(trial.junk) if trial.junk and trial.port else world
        self._divergence = trial.divergence
        self._changes = cache(lambda index: trial.original.frame(index).changes)
        self._index = trial.divergence.index if trial.divergence else max(0, len(trial.original) - 1)

    def finding(self) -> Finding:
        trial, values = self._trial, to_plain(self._comparison.bound_world, self._world)
        finding = Finding(
            verdict=trial.verdict,
            summary=self._summary(),
            count=1,
            seed=None,
            label="",
            replay="",
            world=dict(list(values.items())[: self._detail.fields]),
            more_fields=max(0, len(values) - self._detail.fields),
            frames=self._frames(),
            many_frames=self._comparison.case.frames is not None,
        )
        if trial.stop and trial.stop.traceback:
            finding["traceback"] = trial.stop.traceback
        if cause := likely_cause(self._comparison, self._world, trial):
            finding["cause"] = cause
        if line := self._port_line():
            finding["port_line"] = line
            if source := _source(line):
                finding["source"] = source
        if self._detail.show_code and (decision := self._decision()):
            finding["decision"] = decision
        if self._detail.trace:
            finding["trace"] = self._trace()
        if (picture := self._comparison.case.picture) and trial.port:
            sides = {"original": trial.original, "port": trial.port}
            finding["marks"] = {name: list(picture(self._frame(side).events))[:400] for name, side in sides.items()}
        return finding

    def debug(self) -> None:
        if not isinstance(self._comparison.port, PythonSide) or isinstance(self._comparison.port, NativeSide):
            raise InputError("--pdb needs a port in Python")
        moment = self._port_moment() or (self._port and self._port.last)
        debug_port(self._comparison.port, self._world, self._index, moment.step if moment else 1)

    def _frame(self, observation: Observation, index: int | None = None) -> Frame:
        return self._comparison.comparer.frame(observation, self._index if index is None else index)

    def _summary(self) -> str:
        comparison, trial, divergence = self._comparison, self._trial, self._divergence
        frame = f"in frame {self._index}, " if comparison.case.frames else ""
        if trial.signature[:1] == (HIDDEN,):
            assert isinstance(comparison, LiveComparison) and trial.junk
            return "the original " + hidden.locate(comparison, self._world, trial.junk, self._detail.show_code)
        if trial.signature == (UNSTEADY,):
            return TWO_ANSWERS
        if stop := trial.stop:
            side = "original" if trial.original.stop else "port"
            return f"{frame}the {side} {stop.cause}" + (f", at {stop.site}" if stop.site else "")
        if divergence is None:
            return "the two sides agree"
        if divergence.signature == ("frames",):
            return f"{frame}one side has ended and the other goes on"
        if divergence.event is None:
            path = divergence.fields[0]
            if path in divergence.original.strays and path not in divergence.port.strays:
                return f"{frame}the original writes to {self._named(path)}, outside the declared fields"
            return f"{frame}{'the result' if path == RESULT else path} differs"
        (a, b), number = divergence.events, divergence.event + 1
        kinds = [("draws from " if event.is_draw else "calls ") + event.name if event else "" for event in (a, b)]
        if a and b and a.name == b.name:
            what = "its value" if a.arguments == b.arguments else "its arguments"
            return f"{frame}event {number}, {a.name}, differs in {what}"
        ours, theirs = (kind or "has finished" for kind in kinds)
        return f"{frame}at event {number} the original {ours}, and the port {theirs}"

    def _named(self, stray: str) -> str:
        if (
            isinstance(self._comparison, LiveComparison)
            and stray.startswith("0x")
            and self._comparison.program.routine(int(stray, 16))
        ):
            return f"{stray} ({self._comparison.program.where(int(stray, 16))})"
        return stray

    # Frames.

    def _before(self, index: int, path: str) -> str:
        for earlier in reversed(range(index)):
            if path in (changes := self._changes(earlier)):
                return shown(changes[path], True)
        try:
            return shown(value_at(self._comparison.bound_world, self._world, self._names, path), True)
        except InputError:
            return ""

    @cached_property
    def _names(self) -> Names:
        return Names(self._comparison.bound_world, self._world)

    def _frames(self) -> list[FrameView]:
        trial, views = self._trial, []
        for index in range(max(0, self._index + 1 - self._detail.frames), min(self._index + 1, len(trial.original))):
            last = index == self._index
            ours = self._frame(trial.original, index)
            theirs = self._frame(trial.port, index) if trial.port else Frame(None, [], {}, {})
            if last and self._divergence:
                self._add_callers(ours, theirs)
            finished = trial.port is not None and not (last and trial.stop)
            limit = self._detail.rows if last else self._detail.rows // 4
            view = frame_view(index, ours, theirs, partial(self._before, index), finished, limit)
            for row in view["rows"] if trial.port is None else ():
                row["same"], row["first"] = True, False
            for field in view["fields"] if last and self._divergence else ():
                place = ours.places.get(field["path"]) or theirs.places.get(field["path"])
                writers = [watched.writer(place) if watched else None for watched in (self._code, self._port)]
                field["original_site"], field["port_site"] = (_main_site(moment) for moment in writers)
            views.append(view)
        return views

    def _add_callers(self, ours: Frame, theirs: Frame) -> None:
        for frame, watched in ((ours, self._code), (theirs, self._port)):
            for event in frame.events if watched else ():
                if watched and event.position < len(watched.events):
                    moment = watched.events[event.position]
                    callers = moment.sites if isinstance(watched, WatchedCode) else [_main_site(moment)]
                    routines: dict[str, str] = {}  # each with its innermost site
                    for site in filter(None, [event.site, *callers]):
                        routines.setdefault(site.partition("+")[0], site)
                    event.site = " < ".join(list(routines.values())[:3])

    # Where each side was.

    @cached_property
    def _code(self) -> WatchedCode | None:
        slow = self._trial.original.stop and self._trial.original.stop.slow and not self._detail.trace
        if not isinstance(self._comparison, LiveComparison) or slow or not (self._divergence or self._detail.trace):
            return None
        return watch_code(self._comparison.traceable, self._world, self._index, self._detail.trace)

    @cached_property
    def _port(self) -> Watched | None:
        stop, side = self._trial.stop, self._comparison.port
        if self._trial.port is None or (stop and stop.slow):
            return None
        if isinstance(side, RebuiltSide):
            return watch_code(side.traceable, self._world, self._index, registers=False)
        if isinstance(side, NativeSide):  # which tells only where it called its hooks
            port = self._trial.port
            events = port.frame(self._index).events if self._index < len(port) else []
            return Watched([Moment(event.position, [event.site]) for event in events])
        return watch_port(side, self._world, self._index) if isinstance(side, PythonSide) else None

    def _first_place(self) -> range | None:
        divergence = self._divergence
        path = divergence.fields[0] if divergence and divergence.fields else ""
        return (divergence.original.places.get(path) or divergence.port.places.get(path)) if divergence else None

    def _port_moment(self) -> Moment | None:
        divergence, watched = self._divergence, self._port
        if divergence is None or watched is None:
            return None
        if divergence.event is None or self._trial.stop:
            return (not self._trial.stop and watched.writer(self._first_place())) or watched.last
        a, b = divergence.events
        previous = divergence.port.events[divergence.event - 1] if divergence.event else None
        redraw = a and previous and a.is_draw and a.name == previous.name and not (b and b.name == a.name)
        event = previous if redraw else b
        return watched.events[event.position] if event and event.position < len(watched.events) else watched.last

    def _port_line(self) -> str:
        stop = self._trial.port and self._trial.port.stop
        if stop:
            return stop.site
        event = self._divergence and self._divergence.events[1]
        if event and isinstance(self._port, WatchedCode):
            return event.site.partition(" < ")[0]
        return _main_site(self._port_moment())

    def _focus(self, code: WatchedCode) -> int:
        """The original's step at the divergence."""
        event = self._divergence and self._divergence.events[0]
        if event and event.position < len(code.events):
            return code.events[event.position].step
        writer = code.writer(self._first_place()) if self._divergence and self._divergence.event is None else None
        return writer.step if writer else len(code.steps) - 1

    def _decision(self) -> str:
        """The last comparison that the original made before it did what the port did not."""
        code, comparison = self._code, self._comparison
        if code is None or self._divergence is None or not isinstance(comparison, LiveComparison) or not code.steps:
            return ""
        machine, focus = comparison.original.machine, self._focus(code)
        routine = comparison.program.routine(code.steps[focus][0])
        made = [d for d in code.decisions if d[0] <= focus]
        made = [d for d in made if comparison.program.routine(code.steps[d[0]][0]) == routine] or made
        if not made:
            return ""
        if (
            len(made) > 1
            and made[-1][0] - made[-2][0] <= 2
            and not machine.flow(code.steps[made[-2][0]][0]).conditional
        ):
            made.pop()  # a branch on the outcome of the comparison before it
        step, a, b, field = made[-1]
        site = code.steps[step][0]
        instruction = machine.disassemble(site)[0]
        return f"{comparison.program.where(site)}  {instruction}  compared {a}{f' ({field})' * bool(field)} with {b}"

    def _trace(self) -> list[str]:
        code, comparison = self._code, self._comparison
        if code is None or not isinstance(comparison, LiveComparison):
            raise InputError("--trace needs machine code, and a recording has none")
        machine, focus, lines = comparison.original.machine, self._focus(code), []
        for n in range(max(0, focus - 30), min(focus + 8, len(code.steps))):
            (site, before), (_, after) = code.steps[n], code.steps[min(n + 1, len(code.steps) - 1)]
            changed = [
                f"{name}={new:#x}"
                for name, old, new in zip(machine.REGISTERS, before, after, strict=True)
                if old != new
            ]
            text = f"{comparison.program.where(site):34} {machine.disassemble(site)[0]:30} {' '.join(changed)}"
            lines.append(f"{'>' if n == focus else ' '} {text}".rstrip())
        return lines


def _main_site(moment: Moment | None) -> str:
    """The innermost line in the port's own file, as opposed to its case and to the helpers that it imports."""
    if moment is None or not moment.sites:
        return ""
    sites = [site for site in moment.sites if not site.startswith("cases/")] or moment.sites
    return next(site for site in sites if site.rpartition(":")[0] == sites[-1].rpartition(":")[0])


def _source(site: str) -> Source | None:
    name, _, number = site.rpartition(":")
    file = next((path for path in (Path(name), examples() / name) if path.is_file()), None)
    if file is None or not number.isdigit():
        return None
    linecache.checkcache(str(file))
    first = max(1, int(number) - 25)
    lines = [line.rstrip()[:200] for line in linecache.getlines(str(file))[first - 1 : int(number) + 20]]
    still_there = 0 <= int(number) - first < len(lines)  # a native port's source may have changed since its build
    return Source(file=name, first=first, lines=lines, marked=int(number)) if still_there else None
