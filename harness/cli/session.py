"""One run of `diff` or `mutate`, from the user's request to the reports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..check.options import Options
from ..project import Project
from ..report import terminal
from ..result import FORMAT, Mutation, Results
from ..run.cases import CaseChooser, CaseSubject
from ..run.job import Job
from ..run.mutate import mutate
from ..run.subject import Subject
from . import options
from .progress import RunDisplay
from .publish import note, say
from .request import Request
from .sitting import Sitting


class Session(Sitting):
    """A run of a project's cases. It is a context manager, whose end is the end of its workers.

    Call `run`, then `mutate` if that is wanted, and then `report`.
    """

    def __init__(self, request: Request) -> None:
        super().__init__()
        self._request = request
        self._mutations: list[Mutation] = []
        subjects = self._choose_subjects()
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
        self._jobs = [Job(subject, self._options) for subject in subjects]

    def _choose_subjects(self) -> list[Subject]:
        request = self._request
        project = Project(options.project_folder(request.examples, request.folder), may_be_broken=True)
        chooser = CaseChooser(project, floats=request.floats, port=request.port, reports=request.reports)
        subjects = chooser.choose(request.cases, request.original)
        for text in chooser.notes:
            note(self.out, text)
        return subjects

    def _seconds_for_each(self, subjects: Sequence[Subject]) -> float | None:
        """Share out the time of a timed run among the subjects that can have any number of worlds."""
        if self._request.seconds is None:
            return None
        sharing = sum(subject.against != "recording" for subject in subjects)
        return self._request.seconds / max(1, sharing)

    def run(self) -> None:
        """Check every subject, and print each result."""
        self.start_workers(self._request.jobs, self._request.scheduler)
        with RunDisplay(self.out, self._jobs) as display:
            self.run_jobs(self._jobs, display.update)

    def mutate(self, files: Sequence[Path]) -> None:
        """Plant faults in these files of the port, or in all that the cases run, and print those that survive."""
        seconds: dict[CaseSubject, float] = {}
        for job in self._jobs:
            if not (isinstance(job.subject, CaseSubject) and job.result and job.result["verdict"] == "equal"):
                say(self.out, "No faults were planted: every case must be equal first.")
                return
            seconds[job.subject] = job.result["seconds"]
        quickest_first = sorted(seconds, key=seconds.__getitem__)
        try:
            for mutation in mutate(quickest_first, self._options, self.workers, files):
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
