"""One run of `diff` or `mutate`: its jobs, its progress and its reports."""

from __future__ import annotations

import os
import shlex
import time
import webbrowser
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from ..check.conclude import Options
from ..report import ci, terminal
from ..report.folder import write_reports
from ..report.words import tame
from ..result import FORMAT, Mutation, Results, exit_status
from ..run import targets
from ..run.pool import Pool
from ..run.runner import Job, run_jobs
from . import options

_QUIET = 30
"""Seconds between lines of progress when there is no terminal."""


def _words(given: Mapping[str, object]) -> list[str]:
    return [str(word) for flag, value in given.items() if value is not None for word in (flag, value)]


class Session(ExitStack):
    def __init__(
        self,
        *,
        cases: Sequence[str],
        examples: bool,
        folder: Path,
        original: Path | None,
        floats: str | None,
        worlds: int | None,
        jobs: int | None,
        reports: Path,
        disassembly: bool,
        port: Path | None = None,
        seed: int = 0,
        fail_fast: bool = False,
        seconds: float | None = None,
        shard: tuple[int, int] | None = None,
        scheduler: str | None = None,
        keep: bool = False,
    ) -> None:
        super().__init__()
        self._out, self._reports, self._shard = terminal.console(), reports, shard
        project = options.load_project(examples, folder)
        chosen, notes = targets.choose(project, cases, original)
        if keep:  # a recording has no part in mutation, unless it is all that a case has
            live = {target.case for target in chosen if target.against != "recording"}
            chosen = [target for target in chosen if target.against != "recording" or target.case not in live]
        reports.mkdir(parents=True, exist_ok=True)
        share = seconds and seconds / max(1, sum(target.against != "recording" for target in chosen))
        settings = Options(worlds, seed, fail_fast, reports, shard, share, disassembly, keep)
        self._jobs = [Job(project, replace(target, floats=floats, port=port), settings) for target in chosen]
        self._workers, self._scheduler = jobs or options.cores(), scheduler
        self._timed, self._printed, self._whole = bool(seconds), 0, True
        self._mutation: list[Mutation] = []
        self._cases = list(cases)
        self._extent = _words({"-n": worlds, "--for": seconds and f"{seconds:.10g}s", "--seed": seed or None})
        self._flags = _words({"--original": original, "--port": port, "--floats": floats})
        self._flags += ["--examples"] if examples else ["--project", str(folder)] * (folder != Path("."))
        for note in notes:
            self._out.print(tame(f"Note: {note}."), soft_wrap=True)

    def _start(self) -> Executor:
        if self._scheduler is None:
            return self.enter_context(Pool(self._workers))
        from ..run.cluster import Cluster

        cluster = self.enter_context(Cluster(self._scheduler))
        self._workers = cluster.size
        return cluster

    def _print_finished(self, rest: bool = False) -> None:
        """In the order of the cases, whichever finishes first."""
        width = max(len(job.case.name) for job in self._jobs)
        for job in self._jobs[self._printed :]:
            if job.result is None and not rest:
                return
            self._printed += 1
            if job.result:
                terminal.show(self._out, terminal.case_parts(job.result, width))

    def run(self) -> None:
        self._executor = self._start()
        columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        total = None if self._timed else sum(len(job.numbers) for job in self._jobs)
        with Progress(*columns, console=self._out, transient=True, disable=not self._out.is_terminal) as progress:
            bar, spoken = progress.add_task("", total=total), time.monotonic()

            def tick() -> None:
                nonlocal spoken
                running = ", ".join(tame(job.case.name) for job in self._jobs if job.started and not job.result)
                done = sum(job.totals.worlds + job.totals.excluded.total() for job in self._jobs)
                progress.update(bar, completed=done, description=running)
                self._print_finished()
                if progress.disable and running and time.monotonic() > spoken + _QUIET:
                    spoken = time.monotonic()
                    self._out.print(f"... {done:,} worlds so far in all; running {running}")

            self._whole = run_jobs(self._jobs, self._executor, self._workers, tick)
        for job in self._jobs:
            if job.started and job.result is None:
                job.result = job.unfinished(partial=True)
        self._print_finished(rest=True)

    def mutate(self, files: Sequence[Path]) -> None:
        from ..run.mutate import mutate

        if any(job.result is None or job.result["verdict"] != "equal" for job in self._jobs):
            self._out.print("No faults were planted: every case must be equal first.")
            return
        try:
            for mutation in mutate(self._jobs, self._executor, files):
                self._mutation.append(mutation)
                terminal.show(self._out, terminal.mutation_parts(mutation))
        except KeyboardInterrupt:
            self._whole = False

    def report(self, opens: bool = False) -> int:
        cases = [job.result for job in self._jobs if job.result]
        repeat = shlex.join(["twinrun", "diff", *self._cases, *self._extent, *self._flags])
        results = Results(
            format=FORMAT, cases=cases, partial=not self._whole or len(cases) < len(self._jobs), repeat=repeat
        )
        if self._shard:
            results["shard"] = self._shard
        if self._mutation:
            results["mutation"] = self._mutation
        for job in self._jobs:
            if job.seconds and job.issued:
                extent = _words({"-n": job.issued, "--seed": job.numbers.start})
                command = ["twinrun", "diff", job.case.name, *extent, *self._flags]
                self._out.print(tame(f"Repeat: {shlex.join(command)}"), soft_wrap=True)
        if "--seed" in self._extent and not self._timed:
            self._out.print(tame(f"Repeat: {repeat}"), soft_wrap=True)
        status = publish(self._out, results, self._reports)
        if opens and self._out.is_terminal:
            webbrowser.open((self._reports / "index.html").resolve().as_uri())
        return status if self._whole else 130


def publish(out: Console, results: Results, reports: Path) -> int:
    write_reports(results, reports)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        print(*(line + "\n" for case in results["cases"] for line in ci.error_commands(case)), sep="", end="")
    out.print(tame(f"{terminal.summary(results)}. Report: {reports / 'index.html'}"), soft_wrap=True)
    return exit_status(results)
