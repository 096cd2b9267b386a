"""Puts a finding together: what differs in one world, where each side did it, and the likely cause."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import islice

from ...result import Finding, FrameView
from ...sides.observation import Frame, Observation
from ...support.errors import InputError
from ...world.image import WorldImage
from ...world.named_values import to_plain, value_at
from ...world.names import Names
from ..comparison import Comparison
from ..divergence import NO_FRAME
from ..signature import Failure
from ..trial import Trial
from .causes import likely_cause
from .instructions import last_decision, trace_around
from .summary import failing_frame, summary
from .timeline import frame_view, shown_with_bits, view_at_a_call
from .whereabouts import Whereabouts, source_around

_MOST_MARKS = 400
_RECENT_FRAMES = 8
_LEAST_ROWS = 3


@dataclass(frozen=True)
class Detail:
    """How much a finding holds. The defaults keep a report small."""

    show_code: bool = True
    """Whether the original's instructions may be shown."""
    trace: bool = False
    """Whether to list the original's instructions around the divergence."""
    rows: int = 120
    """How many events, and how many fields, the failing frame shows. An earlier frame shows a quarter as many."""
    frames: int = 600
    """How many frames are shown, up to the failing one. The more there are, the less the early ones show."""
    fields: int = 300
    """How many of the world's own fields are shown."""


class Explanation:
    """Explains one trial. It runs the sides again as it needs to."""

    def __init__(self, comparison: Comparison, world: WorldImage, trial: Trial, detail: Detail) -> None:
        self._comparison = comparison
        self._trial = trial
        self._detail = detail
        self._world = world
        if trial.junk and trial.port is not None:
            self._world = world.with_junk(trial.junk)
        self._index = failing_frame(trial)
        self._whereabouts = Whereabouts(comparison, self._world, trial, with_registers=detail.trace)
        self._changes_in = cache(lambda index: trial.original.frame(index).changes)

    def finding(self) -> Finding:
        """Return the finding. It is for the caller to say which world this is, and how many failed alike."""
        comparison, trial = self._comparison, self._trial
        values = to_plain(comparison.bound_world, self._world)
        finding = Finding(
            verdict=trial.verdict,
            summary=summary(comparison, self._world, trial, self._detail.show_code),
            count=1,
            seed=None,
            label="",
            replay="",
            world=dict(islice(values.items(), self._detail.fields)),
            more_fields=max(0, len(values) - self._detail.fields),
            frames=self._frame_views(),
            many_frames=comparison.case.frames is not None,
        )
        if trial.stop and trial.stop.traceback:
            finding["traceback"] = trial.stop.traceback
        if cause := likely_cause(comparison, self._world, trial):
            finding["cause"] = cause
        if line := self._whereabouts.port_line():
            finding["port_line"] = line
            if source := source_around(line):
                finding["source"] = source
        self._add_instructions(finding)
        picture = comparison.case.picture
        if picture and trial.port is not None:
            finding["marks"] = {
                name: list(picture(self._frame(side, self._index).events))[:_MOST_MARKS]
                for name, side in (("original", trial.original), ("port", trial.port))
            }
        return finding

    def debug(self) -> None:
        """Run the port again, and stop it in the debugger where it parted from the original."""
        moment = self._whereabouts.port_moment()
        self._comparison.port.debug(self._world, self._index, moment.step if moment else 1)

    def _add_instructions(self, finding: Finding) -> None:
        side = self._comparison.machine_code
        if side is None and self._detail.trace:
            raise InputError("--trace needs machine code, and a recording has none")
        watched = self._whereabouts.original
        if side is None or watched is None:
            return
        step = self._whereabouts.original_step()
        if self._detail.show_code and self._trial.divergence and (decision := last_decision(side, watched, step)):
            finding["decision"] = decision
        if self._detail.trace:
            finding["trace"] = trace_around(side, watched, step)

    # Frames.

    def _frame(self, observation: Observation | None, index: int) -> Frame:
        if observation is None:
            return NO_FRAME
        return self._comparison.comparer.frame(observation, index)

    def _frame_views(self) -> list[FrameView]:
        first = max(0, self._index + 1 - self._detail.frames)
        end = min(self._index + 1, len(self._trial.original))
        views = [self._frame_view(index) for index in range(first, end)]
        if self._trial.port is None:  # the port never ran, so no row is a difference
            for view in views:
                for row in view["rows"]:
                    row["same"], row["first"] = True, False
        return views

    def _frame_view(self, index: int) -> FrameView:
        trial, divergence = self._trial, self._trial.divergence
        before = partial(self._value_before, index)
        if divergence is None or index != self._index:
            ours, theirs = self._frame(trial.original, index), self._frame(trial.port, index)
            return frame_view(index, ours, theirs, before, trial.port is not None, self._rows_of(index))
        ours, theirs = divergence.original, divergence.port
        self._whereabouts.add_callers(ours, theirs)
        if divergence.signature.failure is Failure.FIELD_AT_CALL:
            return view_at_a_call(divergence, before, self._detail.rows)
        view = frame_view(index, ours, theirs, before, trial.stop is None, self._detail.rows)
        for field in view["fields"]:
            place = ours.places.get(field["path"]) or theirs.places.get(field["path"])
            field["original_site"], field["port_site"] = self._whereabouts.writers(place)
        return view

    def _rows_of(self, index: int) -> int:
        rows = self._detail.rows
        if index == self._index:
            return rows
        if self._index - index < _RECENT_FRAMES:
            return rows // 4
        return max(_LEAST_ROWS, min(rows // 4, _RECENT_FRAMES * rows // self._index))

    def _value_before(self, index: int, path: str) -> str:
        """Write the value that a field had as a frame began. It is empty for what the world did not have."""
        for earlier in reversed(range(index)):
            changes = self._changes_in(earlier)
            if path in changes:
                return shown_with_bits(changes[path])
        try:
            return shown_with_bits(value_at(self._comparison.bound_world, self._world, self._names, path))
        except InputError:
            return ""

    @cached_property
    def _names(self) -> Names:
        return Names(self._comparison.bound_world, self._world)
