"""What release 0.3.0 stored of a sweep still serves."""

from harness.report import html
from harness.report.folder import read_results

from .commands import run
from .support import ROOT
from .sweeps import BUILDS, QUICK, copy_of_builds

RESULTS = ROOT / "tests/formats/sweep-results-1.json"
WORLD = ROOT / "tests/formats/sweep-world-1.json"


def test_its_results_are_a_baseline_and_give_pages(tmp_path):
    done = run(copy_of_builds(tmp_path), "sweep", *BUILDS, *QUICK, "--only", "brake", "--baseline", RESULTS)
    assert done.returncode == 0 and "none is worse than the baseline" in done.stdout
    assert "speed" in dict(html.pages(read_results(RESULTS)))["brake-original.html"]


def test_its_saved_world_still_fails(tmp_path):
    done = run(copy_of_builds(tmp_path), "sweep", *BUILDS, "--only", "brake", "--world", WORLD)
    assert done.returncode == 1 and "p->speed" in done.stdout
