"""One run of `diff` or `mutate`, from the user's request to the reports."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..check.options import Options
from ..project import Project
from ..report import terminal
from ..result import FORMAT, Mutation, Results
from ..run.case_jobs import jobs_of
from ..run.cases import CaseChooser, CaseSubject
from ..run.job import Job
from ..run.keeping import Keeper
from ..run.pool import Pool
from ..run.quick_look import QuickLook
from ..run.subject import Subject
from ..support.errors import InputError
from ..support.files import WriteError
from . import options, status_update
from .progress import RunDisplay
from .publish import note, say
from .request import Request
from .sitting import Sitting


class Session(Sitting):
    """A run of a project's cases. It is a context manager, whose end is the end of its workers.

    Call `load` and `run`, then `mutate` if that is wanted, and then `report`.
    """

    def __init__(self, request: Request, workers: Pool | None = None, on_tick: Callable[[], None] = lambda: None):
        """`workers` are some that have been started already. `on_tick` is called often while any job runs."""
        super().__init__()
        self._request = request
        self._on_tick = on_tick
        self._has_workers = workers is not None
        if workers:
            self.use_workers(workers)
        self._jobs: list[Job] = []
        self._keeper: Keeper | None = None
        self._mutations: list[Mutation] = []
        self._known_to_fail: set[str] = set()
        """The cases whose first failing world has been printed."""

    def _choose(self, names: Sequence[str], follows_reads: bool) -> tuple[Project, CaseChooser, list[Subject]]:
        request = self._request
        root = options.project_folder(request.examples, request.folder)
        project = Project(root, may_be_broken=True, wanted=names, follows_reads=follows_reads)
        chooser = CaseChooser(project, floats=request.floats, port=request.port, reports=request.reports)
        return project, chooser, chooser.choose(names, request.original)

    def load(self, keeps_results: bool = True) -> None:
        """Load the cases that are asked for. If it `keeps_results`, the run will add them to the project's status."""
        request = self._request
        self.project, chooser, subjects = self._choose(request.cases, keeps_results)
        for text in chooser.notes:
            note(self.out, text)
        self._options = Options(
            worlds=request.worlds,
            first_seed=request.seed,
            fail_fast=request.fail_fast,
            reports=request.reports,
            effort=request.effort,
            shard=request.shard,
            seconds=self._seconds_for_each(subjects),
            disassembly=request.disassembly,
        )
        self._jobs = jobs_of(subjects, self._options)
        for job in self._jobs:
            job.is_followed = True
        if keeps_results:
            self._keeper = Keeper(self.project, self._jobs, request.reports)
            if request.changed:
                self._keeper.keep_passes()

    def _seconds_for_each(self, subjects: Sequence[Subject]) -> float | None:
        """Share out the time of a timed run among the subjects that can have any number of worlds."""
        if self._request.seconds is None:
            return None
        sharing = sum(subject.against != "recording" for subject in subjects)
        return self._request.seconds / max(1, sharing)

    def files_of_each_case(self) -> dict[str, set[str]]:
        """Return the files that each case is known to depend on."""
        return self._keeper.files_of_each_case() if self._keeper else {}

    def failing_cases(self) -> set[str]:
        """Name the cases that have been seen to fail."""
        failed = {job.subject.name for job in self._jobs if job.result and job.result["verdict"] != "equal"}
        return failed | self._known_to_fail

    def look_quickly_at(self, names: Sequence[str]) -> None:
        """Try the first worlds of some cases, and print the first that fails. This comes before `load`."""
        with suppress(InputError):  # the run itself will say what is wrong
            _, _, subjects = self._choose(names, follows_reads=False)
            first_of_each = {subject.name: subject for subject in reversed(subjects)}
            looks = [QuickLook(first_of_each[name], self._request.seed) for name in names if name in first_of_each]
            if looks:
                self._run(looks, shows_results=False)

    def run(self) -> None:
        """Check every subject, and print each result."""
        self._run(self._jobs, shows_results=True)

    def _run(self, jobs: Sequence[Job], shows_results: bool) -> None:
        request = self._request
        if not self._has_workers:
            self._has_workers = True
            self.start_workers(request.jobs, request.scheduler)
        by_subject: dict[object, Job] = {job.subject: job for job in jobs}
        self.workers.on_news = lambda subject, news: by_subject[subject].hear(news) if subject in by_subject else None
        has_news = request.scheduler is None
        with RunDisplay(self.out, jobs, self._known_to_fail, shows_results, has_news) as display:

            def on_tick() -> None:
                display.update()
                self._on_tick()

            self.run_jobs(jobs, on_tick)

    def mutate(self, files: Sequence[Path]) -> None:
        """Plant faults in these files of the port, or in all that the cases run, and print those that survive."""
        from ..run.mutate import mutate  # only this command needs it

        seconds: dict[CaseSubject, float] = {}
        for job in self._jobs:
            if not (isinstance(job.subject, CaseSubject) and job.result and job.result["verdict"] == "equal"):
                say(self.out, "No faults were planted: every case must be equal first.")
                return
            seconds[job.subject] = job.result["seconds"]
        quickest_first = sorted(seconds, key=seconds.__getitem__)
        # A mutant is tried on the callees' own cases too, so a caller may rest on their results as they are.
        callees = dict.fromkeys(callee for job in self._jobs for callee in job.callees)
        with_callees = replace(self._options, callees=[callee.result for callee in callees if callee.result])
        try:
            for mutation in mutate(quickest_first, with_callees, self.workers, files):
                self._mutations.append(mutation)
                terminal.show(self.out, terminal.mutation_parts(mutation))
        except KeyboardInterrupt:
            self.was_interrupted = True

    def report(self, open_report: bool = False) -> int:
        """Write the reports and print the summary. Return the exit status."""
        request = self._request
        cases = [job.result for job in self._jobs if job.result]
        is_partial = self.was_interrupted or len(cases) < len(self._jobs)
        results = Results(format=FORMAT, cases=cases, partial=is_partial, repeat=request.repeat_command())
        if request.shard:
            results["shard"] = request.shard
        if self._mutations:
            results["mutation"] = self._mutations
        if self._keeper:
            try:
                self._keeper.store()
                status_update.after_run(self.project, self._jobs, results, request.reports, request.disassembly)
            except WriteError as error:
                note(self.out, f"the status was not brought up to date, because {error}")
        self._say_how_to_repeat()
        return self.publish(results, request.reports, open_report)

    def _say_how_to_repeat(self) -> None:
        """Print the commands that run the same worlds again, where the command that was typed may not."""
        request = self._request
        for job in self._jobs:
            if job.seconds and job.issued:
                counted = replace(
                    request, cases=[job.subject.name], worlds=job.issued, seed=job.numbers.start, seconds=None
                )
                say(self.out, f"Repeat: {counted.repeat_command()}")
        if request.seed and not request.seconds:
            say(self.out, f"Repeat: {request.repeat_command()}")
