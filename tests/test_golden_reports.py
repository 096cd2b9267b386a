"""Each report of some stored results is exactly its golden file. `python -m tests.golden_reports` rewrites those."""

import pytest

from .golden_reports import GOLDEN, reports_of


@pytest.mark.parametrize("run", ["mixed", "shard", "interrupted", "mutation"])
def test_reports_are_as_their_golden_files(run):
    reports = reports_of(GOLDEN / f"{run}.json")
    assert sorted(reports) == sorted(file.name for file in (GOLDEN / run).iterdir())
    for name, text in reports.items():
        assert text == (GOLDEN / run / name).read_text("utf-8"), name
