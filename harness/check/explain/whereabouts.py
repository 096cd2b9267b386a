"""Finds where in its code each side was when the two parted, by running the failing frame again under watch."""

from __future__ import annotations

import linecache
from functools import cached_property
from pathlib import Path

from ...result import Source
from ...sides.observation import Frame, Moment, Watched
from ...support.user_code import examples
from ...world.image import WorldImage
from ..comparison import Comparison
from ..trial import Trial
from .summary import failing_frame

_CALLERS_SHOWN = 3
_LINES_BEFORE, _LINES_AFTER = 25, 20
_LONGEST_LINE = 200


class Whereabouts:
    """Each side is watched at most once, and only if something is asked about it."""

    def __init__(self, comparison: Comparison, world: WorldImage, trial: Trial, with_registers: bool) -> None:
        self._comparison = comparison
        self._world = world
        self._trial = trial
        self._divergence = trial.divergence
        self._with_registers = with_registers

    @cached_property
    def original(self) -> Watched | None:
        """What the original did, if it can be watched and there is a reason to."""
        if not self._with_registers and (self._divergence is None or self._trial.original.stop):
            return None
        return self._comparison.original.watch(self._world, failing_frame(self._trial), self._with_registers)

    @cached_property
    def port(self) -> Watched | None:
        """What the port did, if it can be watched. One that never ends is not run again."""
        if self._trial.port is None or self._trial.is_slow:
            return None
        return self._comparison.port.watch(self._world, failing_frame(self._trial))

    def add_callers(self, original: Frame, port: Frame) -> None:
        """Extend the site of each event with the routines that it was called from."""
        for frame, watched in ((original, self.original), (port, self.port)):
            if watched is None:
                continue
            for event in frame.events:
                if event.position < len(watched.events):
                    event.site = _with_callers(event.site, watched, watched.events[event.position])

    def writers(self, place: range | None) -> tuple[str, str]:
        """Return the places in the original and in the port that last wrote to these addresses."""
        original = self.original.writer(place) if self.original else None
        port = self.port.writer(place) if self.port else None
        return main_site(original), main_site(port)

    def original_step(self) -> int:
        """Return the number of the original's instruction at the divergence."""
        watched, divergence = self.original, self._divergence
        assert watched is not None
        if divergence:
            event = divergence.events[0]
            if event and event.position < len(watched.events):
                return watched.events[event.position].step
            writer = watched.writer(self._first_place())
            if writer and divergence.event_index is None:
                return writer.step
        return len(watched.steps) - 1

    def port_moment(self) -> Moment | None:
        """Return the moment at which the port parted from the original, or else its last."""
        watched, divergence = self.port, self._divergence
        if watched is None:
            return None
        if divergence is None or self._trial.stop:
            return watched.last
        if divergence.event_index is None:
            return watched.writer(self._first_place()) or watched.last
        ours, event = divergence.events
        if divergence.event_index and ours and ours.is_draw and not (event and event.name == ours.name):
            # If the original draws again where the port does not, the fault is near the port's draw before.
            previous = divergence.port.events[divergence.event_index - 1]
            if previous.name == ours.name:
                event = previous
        if event and event.position < len(watched.events):
            return watched.events[event.position]
        return watched.last

    def port_line(self) -> str:
        """Name the line, or the instruction, at which the port parted from the original."""
        if self._trial.port is not None and self._trial.port.stop:
            return self._trial.port.stop.site
        if self._divergence is None:
            return ""
        event = self._divergence.events[1]
        if event and self.port and self.port.is_machine_code:
            return event.site.partition(" < ")[0]
        return main_site(self.port_moment())

    def _first_place(self) -> range | None:
        """Return the addresses of the first field that differs."""
        divergence = self._divergence
        if divergence is None or not divergence.fields:
            return None
        path = divergence.fields[0]
        return divergence.original.places.get(path) or divergence.port.places.get(path)


def _with_callers(site: str, watched: Watched, moment: Moment) -> str:
    callers = moment.sites if watched.is_machine_code else [main_site(moment)]
    innermost_by_routine: dict[str, str] = {}
    for each in filter(None, [site, *callers]):
        innermost_by_routine.setdefault(each.partition("+")[0], each)
    return " < ".join(list(innermost_by_routine.values())[:_CALLERS_SHOWN])


def _file_of(site: str) -> str:
    return site.rpartition(":")[0]


def main_site(moment: Moment | None) -> str:
    """Return the innermost line in the port's own file, as opposed to its case and to the helpers that it imports."""
    if moment is None or not moment.sites:
        return ""
    sites = [site for site in moment.sites if "cases" not in Path(_file_of(site)).parts[:-1]] or moment.sites
    own_file = _file_of(sites[-1])
    return next(site for site in sites if _file_of(site) == own_file)


def source_around(site: str) -> Source | None:
    """Return the lines of source around a site such as "port/walk.py:12", if its file can be found."""
    name, _, digits = site.rpartition(":")
    file = next((path for path in (Path(name), examples() / name) if path.is_file()), None)
    if file is None or not digits.isdigit():
        return None
    number = int(digits)
    linecache.checkcache(str(file))
    lines = linecache.getlines(str(file))
    if not 1 <= number <= len(lines):  # a native port's source may have changed since its build
        return None
    first = max(1, number - _LINES_BEFORE)
    near = [line.rstrip()[:_LONGEST_LINE] for line in lines[first - 1 : number + _LINES_AFTER]]
    return Source(file=name, first=first, lines=near, marked=number)
