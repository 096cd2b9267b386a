"""Lets `pytest --twinrun` run a project's cases as tests: one for each case and each thing that it runs against.

pytest loads this module in every session, so the rest of Twinrun is imported only once it is asked for.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from .support.errors import InputError

if TYPE_CHECKING:
    from .run.job import Job


def pytest_addoption(parser: pytest.Parser) -> None:
    """Declare the plugin's options and its setting."""
    group = parser.getgroup("twinrun")
    group.addoption("--twinrun", action="store_true", help="also run the cases in cases/")
    group.addoption("--twinrun-original", type=Path, metavar="PATH", help="run them against this original")
    group.addoption("--twinrun-worlds", type=int, metavar="N", help="how many worlds")
    parser.addini("twinrun", "also run the cases in cases/", type="bool", default=False)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, config: pytest.Config, items: list[pytest.Item]) -> None:
    """Add the cases to the tests. This runs before other plugins, so that `-k` and the like apply to them too."""
    if not _is_wanted(config):
        return
    try:
        collector = CaseCollector.from_parent(session, name="cases", nodeid="cases", path=config.rootpath / "cases")
        items += collector.collect()
    except InputError as error:
        raise pytest.UsageError(f"twinrun: {error}") from None


def _is_wanted(config: pytest.Config) -> bool:
    if config.getini("twinrun") or config.getoption("--twinrun") or config.getoption("--twinrun-original"):
        return True
    named_paths = [(config.invocation_params.dir / argument).resolve() for argument in config.args]
    return config.rootpath / "cases" in named_paths


class CaseCollector(pytest.Collector):
    """The `cases/` folder of the project in pytest's root folder."""

    def collect(self) -> Iterator[SubjectItem]:
        """Yield a test for each subject of the project."""
        from .check.options import Options
        from .project import Project
        from .report import ci
        from .run.case_jobs import jobs_of
        from .run.cases import CaseChooser, CaseSubject

        worlds = self.config.getoption("--twinrun-worlds")
        if worlds is not None and worlds < 1:
            raise InputError("--twinrun-worlds must be 1 or more")
        project = Project(self.config.rootpath, may_be_broken=True)
        options = Options(worlds=worlds, reports=project.root / "reports", disassembly=not ci.running())
        chooser = CaseChooser(project, reports=options.reports)
        subjects = chooser.choose(original=self.config.getoption("--twinrun-original"))
        for note in chooser.notes:
            self.warn(pytest.PytestWarning(f"twinrun: {note}"))
        for job in jobs_of(subjects, options):
            subject = job.subject
            against: str = subject.against
            if isinstance(subject, CaseSubject) and against == "recording":
                against = subject.path.name  # a case may have several
            yield SubjectItem.from_parent(self, name=f"{subject.name}[{against}]", job=job)


class SubjectItem(pytest.Item):
    """One subject as a test. It runs in a worker process, so that a port which crashes does not end pytest."""

    def __init__(self, *, job: Job, **node: Any) -> None:
        super().__init__(**node)
        self._job = job

    def runtest(self) -> None:
        """Fail unless the verdict is equal. An inconclusive subject is no skip, since a skip passes for success."""
        from .report import terminal
        from .run.pool import Pool

        job = self._job
        with Pool(1) as pool:
            for callee in job.callees:  # their own tests may have been deselected, or be in another process
                if not callee.started:
                    callee.run(pool, window=2)
            result = job.result or job.run(pool, window=2)
        for mishap in job.mishaps:
            self.warn(pytest.PytestWarning(f"twinrun: {mishap}"))
        if result["verdict"] != "equal":
            pytest.fail(terminal.as_text(terminal.case_parts(result)), pytrace=False)

    def reportinfo(self) -> tuple[Path, None, str]:
        """Tell pytest where the test is, and what to call it."""
        return self.path, None, self.name
