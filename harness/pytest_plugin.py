"""`pytest --twinrun` collects a project's cases as tests: one for each case and what it runs against."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from .support.errors import InputError

if TYPE_CHECKING:
    from .project import Project
    from .run.targets import Target


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("twinrun")
    group.addoption("--twinrun", action="store_true", help="also run the cases in cases/")
    group.addoption("--twinrun-original", type=Path, metavar="PATH", help="run them against this original")
    group.addoption("--twinrun-worlds", type=int, metavar="N", help="how many worlds")
    parser.addini("twinrun", "also run the cases in cases/", type="bool", default=False)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, config: pytest.Config, items: list[pytest.Item]) -> None:
    """First, so that -k and the like apply to the cases too."""
    named = any((config.invocation_params.dir / arg).resolve() == config.rootpath / "cases" for arg in config.args)
    if named or config.getini("twinrun") or config.getoption("--twinrun") or config.getoption("--twinrun-original"):
        try:
            cases = Cases.from_parent(session, name="cases", nodeid="cases", path=config.rootpath / "cases")
            items += cases.collect()
        except InputError as error:
            raise pytest.UsageError(f"twinrun: {error}") from None


class Cases(pytest.Collector):
    def collect(self) -> Iterator[CaseItem]:
        from .project import Project
        from .run.targets import choose

        project = Project(self.config.rootpath)
        targets, notes = choose(project, (), self.config.getoption("--twinrun-original"))
        for note in notes:
            self.warn(pytest.PytestWarning(f"twinrun: {note}"))
        for target in targets:
            against = target.path.name if target.against == "recording" else target.against
            yield CaseItem.from_parent(self, name=f"{target.case}[{against}]", project=project, target=target)


class CaseItem(pytest.Item):
    def __init__(self, *, project: Project, target: Target, **node: Any) -> None:
        super().__init__(**node)
        self._project, self._target = project, target

    def runtest(self) -> None:
        """An inconclusive case fails: a skip would pass for success."""
        from .check.conclude import Options
        from .report import ci, terminal
        from .run.pool import Pool
        from .run.runner import Job

        worlds, reports = self.config.getoption("--twinrun-worlds"), self._project.root / "reports"
        options = Options(worlds, reports=reports, disassembly=not ci.running())
        try:
            with Pool(1) as pool:
                result = Job(self._project, self._target, options).run(pool, window=2)
        except InputError as error:
            raise pytest.fail.Exception(f"twinrun: {error}", pytrace=False) from None
        if result["verdict"] != "equal":
            pytest.fail(terminal.as_text(terminal.case_parts(result)), pytrace=False)

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, self.name
