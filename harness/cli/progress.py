"""Shows a run as it goes: each result as soon as it is ready, and how far the rest has come."""

from __future__ import annotations

import time
from collections.abc import Sequence
from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from ..report import terminal
from ..report.words import tame
from ..run.job import Job
from .publish import note, say

_SECONDS_BETWEEN_LINES = 30
"""How often a line of progress is printed when the output is no terminal, and so cannot show a bar."""


class RunDisplay:
    """The terminal's view of some jobs. Use it as a context manager, and call `update` often while they run."""

    def __init__(self, out: Console, jobs: Sequence[Job]) -> None:
        self._out = out
        self._jobs = jobs
        self._name_width = max(len(job.subject.name) for job in jobs)
        self._printed = 0
        """How many jobs, from the first, have been printed."""
        self._notes: set[str] = set()
        self._last_line = time.monotonic()
        columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        self._progress = Progress(*columns, console=out, transient=True, disable=not out.is_terminal)
        is_timed = any(job.seconds for job in jobs)
        self._bar = self._progress.add_task("", total=None if is_timed else sum(len(job.numbers) for job in jobs))

    def __enter__(self) -> RunDisplay:
        self._progress.start()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        """Remove the bar, and print the results that were waiting for an earlier job."""
        if not self._progress.disable:
            self._progress.stop()
        for job in self._jobs[self._printed :]:
            self._print(job)

    def update(self) -> None:
        """Print the results that are ready, in the order of the jobs, and move the bar."""
        while self._printed < len(self._jobs) and self._jobs[self._printed].result:
            self._printed += 1
            self._print(self._jobs[self._printed - 1])
        running = ", ".join(job.subject.name for job in self._jobs if job.started and not job.result)
        done = sum(job.worlds_done for job in self._jobs if job.started)
        self._progress.update(self._bar, completed=done, description=tame(running))
        if self._progress.disable and running and time.monotonic() > self._last_line + _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say(self._out, f"... {done:,} worlds so far in all; running {running}")

    def _print(self, job: Job) -> None:
        if job.result:
            terminal.show(self._out, terminal.case_parts(job.result, self._name_width))
        for mishap in job.mishaps:
            if mishap not in self._notes:
                self._notes.add(mishap)
                note(self._out, mishap)
