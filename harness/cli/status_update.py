"""Adds what a run or a merge has found to the project's status, and leaves the other cases' results as they are."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..declare.game import Game
from ..project import Project
from ..project.sources import Sources
from ..report import ci
from ..report.stale import INDEX
from ..report.status import FOLDER
from ..result import Results, StatusLink
from ..run.cases import CaseSubject
from ..run.catalogue import QUICK_TO_READ, Catalogue, read_catalogue, update, write_catalogue
from ..run.job import Job
from ..run.keeping import store_merged
from ..run.ledger import Ledger
from ..run.status import status_of, write_page
from ..run.subject import UnusableSubject


def after_run(project: Project, jobs: Sequence[Job], results: Results, reports: Path, disassembly: bool) -> None:
    """Write the status page once the ledger has a run's results, and link them to it. This may raise WriteError."""
    ledger = Ledger(reports)
    catalogue = read_catalogue(ledger)
    paths: dict[Game, Path | None] = {case.game: None for case in project.cases.values()}
    for subject in sorted((job.subject for job in jobs), key=lambda subject: subject.against == "original"):
        if isinstance(subject, CaseSubject) and subject.against != "recording":
            paths[project.cases[subject.name].game] = subject.path
    update(catalogue, project, paths, QUICK_TO_READ if project.is_whole else 0)
    errors = {job.subject.name: job.subject.reason for job in jobs if isinstance(job.subject, UnusableSubject)}
    for name in catalogue["cases"].keys() & {job.subject.name for job in jobs}:
        catalogue["cases"][name]["error"] = errors.get(name, "")
    _publish(ledger, catalogue, project.sources, results, disassembly)


def after_merge(results: Results, shards: Sequence[Path], reports: Path) -> None:
    """Do the same for a merge, if the shards' folders have their ledgers. The project need not be at hand."""
    catalogue = read_catalogue(Ledger(shards[0]))
    if not catalogue["cases"]:
        return
    store_merged(results, shards, reports)
    ledger = Ledger(reports)
    merged = read_catalogue(ledger)
    merged["games"] |= catalogue["games"]
    merged["cases"] |= catalogue["cases"]
    merged["modules"] |= catalogue["modules"]
    merged["broken_files"] = catalogue["broken_files"]
    is_here = all(Path(file).is_file() for file in merged["modules"])
    _publish(ledger, merged, Sources(Path.cwd()) if is_here else None, results, disassembly=not ci.running())


def _publish(
    ledger: Ledger, catalogue: Catalogue, sources: Sources | None, results: Results, disassembly: bool
) -> None:
    entries = ledger.entries()
    if not disassembly:
        ledger.remove_code(entries)
    write_catalogue(ledger, catalogue)
    write_page(ledger, status_of(ledger, entries, catalogue, sources))
    others = {entry["name"] for entry in entries}.intersection(catalogue["cases"])
    others.difference_update(case["name"] for case in results["cases"])
    results["status"] = StatusLink(page=f"{FOLDER}/{INDEX}", other_cases=len(others))
