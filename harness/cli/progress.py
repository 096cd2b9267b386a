"""Shows a run as it goes: each result as soon as it is ready, and how far the rest has come."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from ..report import terminal, words
from ..report.words import plural, tame
from ..run.job import Job
from .publish import note, say

_SECONDS_BETWEEN_LINES = 30
"""How often a line of progress is printed when the output is no terminal, and so cannot show a bar."""
_SECONDS_TO_A_SOON_LINE = 2
"""Once the user waits for a search, a line comes after this long, and each further one after twice as long."""
_WORK_OF_A_BRIEF_SEARCH = 500
_SECONDS_OF_A_BRIEF_SEARCH = 1.5
_MOST_UNREACHED = 6


class _Display:
    """The terminal's view of some jobs. Use it as a context manager, and call `update` often while they run."""

    def __init__(self, out: Console, jobs: Sequence[Job], total: int | None) -> None:
        self._out = out
        self._jobs = jobs
        self._shown = 0
        """How many jobs, from the first, have been shown."""
        self._notes: set[str] = set()
        self._last_line = time.monotonic()
        self._pause: float = _SECONDS_BETWEEN_LINES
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

    def _expect_lines_soon(self) -> None:
        self._last_line, self._pause = time.monotonic(), _SECONDS_TO_A_SOON_LINE

    def _move_bar(self, done: int, label: str, line: str) -> None:
        """Move the bar. Where there can be none, print the line now and then."""
        self._progress.update(self._bar, completed=done, description=tame(label))
        if self._progress.disable and label and time.monotonic() > self._last_line + self._pause:
            self._last_line = time.monotonic()
            self._pause = min(2 * self._pause, _SECONDS_BETWEEN_LINES)
            say(self._out, f"... {line}")


class RunDisplay(_Display):
    """Shows a run of cases: each result in turn, what is known of a case before that, and a bar that counts worlds."""

    def __init__(
        self, out: Console, jobs: Sequence[Job], known_to_fail: set[str], shows_results: bool, has_news: bool
    ) -> None:
        """The first failing world is printed for each case that is not in `known_to_fail`, which then gets its name.

        `has_news` says whether the workers tell of it at once.
        """
        is_timed = any(job.seconds for job in jobs)
        super().__init__(out, jobs, None if is_timed else sum(len(job.numbers) for job in jobs))
        self._name_width = max(len(job.subject.name) for job in jobs)
        self._known_to_fail = known_to_fail
        self._shows_results = shows_results
        self._has_news = has_news
        self._unreached_since: dict[Job, float] = {}
        self._known_to_miss: set[Job] = set()

    def update(self) -> None:
        """Print the results that are ready, in the order of the jobs, and the news of the rest. Move the bar."""
        self._show_finished()
        for job in self._jobs[self._shown :]:
            if job.started:
                self._show_first_failure(job)
                self._show_unreached(job)
        running = [job for job in self._jobs if job.started and not job.result]
        names = ", ".join(f"{job.subject.name} ({job.stage.text})".removesuffix(" ()") for job in running)
        done = sum(job.worlds_done for job in self._jobs if job.started)
        self._move_bar(done, names, f"{done:,} worlds so far in all; running {names}")

    def _show_first_failure(self, job: Job) -> None:
        finding = job.first_failure if self._has_news else job.failure_so_far()
        if finding and job.subject.name not in self._known_to_fail:
            self._known_to_fail.add(job.subject.name)
            terminal.show(self._out, terminal.first_failure_parts(job.subject.name, finding))

    def _show_unreached(self, job: Job) -> None:
        """The search often reaches them all in a moment. A case that passes should then still take one line."""
        if job.unreached is None or job.result or job in self._known_to_miss:
            return
        waited = time.monotonic() - self._unreached_since.setdefault(job, time.monotonic())
        if job.stage.work < _WORK_OF_A_BRIEF_SEARCH and waited < _SECONDS_OF_A_BRIEF_SEARCH:
            return
        self._known_to_miss.add(job)
        missing = job.unreached.missing
        count = plural(len(missing), "branch direction")
        say(self._out, f"... {job.subject.name}: every seed agrees, but none has reached {count}. The search goes on.")
        for row in missing[:_MOST_UNREACHED]:
            say(self._out, f"...   {words.missing(row)}")
        if len(missing) > _MOST_UNREACHED:
            say(self._out, f"...   (and {len(missing) - _MOST_UNREACHED:,} more)")
        self._expect_lines_soon()

    def _show(self, job: Job) -> None:
        if not self._shows_results:
            self._show_first_failure(job)
        elif job.result and "kept" not in job.result:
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
