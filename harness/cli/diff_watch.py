"""Runs `diff` again whenever a file is saved.

A save is to give its first failing world within a second. So a run that is still going is given up, a worker has been
started beforehand, and the cases that the save concerns get a quick look before the whole run begins.
"""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

import click

from ..platforms.registry import PLATFORMS
from ..project import PACKAGES, SETTINGS
from ..report.words import error_line
from ..run import tasks
from ..run.outcome import INTERRUPTED, TERMINATED
from ..run.pool import Pool
from ..support.errors import InputError
from ..support.excerpts import statements_in
from . import options
from .request import Request
from .session import Session
from .watch import WatchedFiles

_SECONDS_BEFORE_A_SPARE_WORKER = 1.0
"""A spare worker is started only once a run has had the processor to itself for this long."""
_MOST_CASES_FOR_A_QUICK_LOOK = 20
_MODULES_OF_A_WORKER = ("harness.api", "harness.run.cases", "elftools.elf.elffile")


class _Saved(Exception):
    """A file has been saved, so the run that is going is out of date."""


class Watcher:
    """Runs one request again and again."""

    def __init__(self, request: Request, open_report: bool) -> None:
        self._request = request
        self._open_report = open_report
        root = options.project_folder(request.examples, request.folder).resolve()
        others = [file for file in (root / SETTINGS, request.port, request.original) if file]
        self._files = WatchedFiles(lambda: others, [root / package for package in PACKAGES])
        self._last: Session | None = None
        """The latest run that got as far as loading the project."""
        self._files_of: dict[str, set[str]] = {}
        self._spare: Pool | None = None
        self._started = 0.0

    def watch(self) -> int:
        """Run now and after each save, until the user stops it. Return the exit status."""
        changed: set[str] = set()
        try:
            while True:
                with suppress(_Saved):
                    status = self._run(changed)
                    if status in (INTERRUPTED, TERMINATED):
                        return status
                    self._start_spare()
                    self._files.wait()
                options.remove_earlier_reports(self._request.reports)
                changed = self._files.take_changes()
        finally:
            if self._spare:
                self._spare.shutdown()

    def _run(self, changed: set[str]) -> int | None:
        self._started = time.monotonic()
        workers, self._spare = self._spare, None
        try:
            with Session(self._request, workers, self._on_tick) as session:
                if concerned := self._concerned_by(changed):
                    session.look_quickly_at(concerned)
                if not session.was_interrupted:
                    session.load()
                    self._last = session
                    self._watch_inputs(session)
                    session.run()
                status = session.report(self._open_report)
                self._watch_inputs(session)
                return status
        except InputError as error:
            click.echo(error_line(str(error)))
            return None

    def _watch_inputs(self, session: Session) -> None:
        self._files_of = session.files_of_each_case()
        self._files.add(set().union(*self._files_of.values()))

    def _on_tick(self) -> None:
        if self._files.have_changed():
            click.echo("A file has been saved, so this run starts again.")
            raise _Saved
        if time.monotonic() > self._started + _SECONDS_BEFORE_A_SPARE_WORKER:
            self._start_spare()

    def _start_spare(self) -> None:
        """Have a worker ready for the next run. It is a new process, so it keeps nothing of an earlier port."""
        if self._spare or self._request.scheduler:
            return
        cases = self._last.project.cases.values() if self._last else ()
        machines = {PLATFORMS[case.game.machine].implementation.partition(":")[0] for case in cases}
        self._spare = Pool(self._request.jobs or options.cores())
        self._spare.submit(tasks.warm_up, (*_MODULES_OF_A_WORKER, *machines))

    def _concerned_by(self, changed: set[str]) -> list[str]:
        """Name the cases that depend on some files, if the run has others too. The likeliest to fail come first."""
        last = self._last
        if last is None or len(self._files_of) < 2:
            return []
        edited = {name for file in changed for name in _edited_in(file, last.project.sources.text(file))}
        failing = last.failing_cases()

        def rank(name: str) -> tuple[bool, bool]:
            return edited.isdisjoint([name, *last.project.cases[name].port.__code__.co_names]), name not in failing

        concerned = [name for name, files in self._files_of.items() if not files.isdisjoint(changed)]
        return sorted(concerned, key=rank)[:_MOST_CASES_FOR_A_QUICK_LOOK]


def _edited_in(file: str, before: str) -> set[str]:
    """Return the names whose definitions in a module are not as they were."""
    if not file.endswith(".py"):
        return set()
    with suppress(OSError):
        old = {statement.text for statement in statements_in(before)}
        now = statements_in(Path(file).read_text("utf-8", errors="replace"))
        return {statement.name for statement in now if statement.text not in old}
    return set()
