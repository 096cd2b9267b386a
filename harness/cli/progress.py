"""Shows a run as it goes: each result as soon as it is ready, and how far the rest has come."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from ..report import terminal
from ..report.words import tame
from ..run.job import Job
from .publish import note, say

_SECONDS_BETWEEN_LINES = 30
"""How often a line of progress is printed when the output is no terminal, and so cannot show a bar."""


class _Display:
    """The terminal's view of some jobs. Use it as a context manager, and call `update` often while they run."""

    def __init__(self, out: Console, jobs: Sequence[Job], total: int | None) -> None:
        self._out = out
        self._jobs = jobs
        self._shown = 0
        """How many jobs, from the first, have been shown."""
        self._notes: set[str] = set()
        self._last_line = time.monotonic()
        columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        self._progress = Progress(*columns, console=out, transient=True, disable=not out.is_terminal)
        self._bar = self._progress.add_task("", total=total)

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Remove the bar, and show the jobs that were waiting for an earlier one."""
        if not self._progress.disable:
            self._progress.stop()
        for job in self._jobs[self._shown :]:
            self._show(job)

    def _show_finished(self) -> None:
        while self._shown < len(self._jobs) and self._jobs[self._shown].result:
            self._shown += 1
            self._show(self._jobs[self._shown - 1])

    def _show(self, job: Job) -> None:
        for mishap in job.mishaps:
            if mishap not in self._notes:
                self._notes.add(mishap)
                note(self._out, mishap)

    def _move_bar(self, done: int, label: str, line: str) -> None:
        """Move the bar. Where there can be none, print the line now and then."""
        self._progress.update(self._bar, completed=done, description=tame(label))
        if self._progress.disable and label and time.monotonic() > self._last_line + _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say(self._out, f"... {line}")


class RunDisplay(_Display):
    """Shows a run of cases: each result in turn, and a bar that counts worlds."""

    def __init__(self, out: Console, jobs: Sequence[Job]) -> None:
        is_timed = any(job.seconds for job in jobs)
        super().__init__(out, jobs, None if is_timed else sum(len(job.numbers) for job in jobs))
        self._name_width = max(len(job.subject.name) for job in jobs)

    def update(self) -> None:
        """Print the results that are ready, in the order of the jobs, and move the bar."""
        self._show_finished()
        running = ", ".join(job.subject.name for job in self._jobs if job.started and not job.result)
        done = sum(job.worlds_done for job in self._jobs if job.started)
        self._move_bar(done, running, f"{done:,} worlds so far in all; running {running}")

    def _show(self, job: Job) -> None:
        if job.result:
            terminal.show(self._out, terminal.case_parts(job.result, self._name_width))
        super()._show(job)


class SweepDisplay(_Display):
    """Shows a sweep as a bar that counts functions. There may be thousands, so their results wait for the summary."""

    def __init__(self, out: Console, jobs: Sequence[Job]) -> None:
        super().__init__(out, jobs, len(jobs))

    def update(self) -> None:
        """Move the bar."""
        self._show_finished()
        verdicts = [job.result["verdict"] for job in self._jobs if job.result]
        label = f"{verdicts.count('mismatch'):,} mismatch"
        self._move_bar(len(verdicts), label, f"{len(verdicts):,} of {len(self._jobs):,} functions so far; {label}")
