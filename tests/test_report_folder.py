"""The reports folder: it never shows an earlier run's verdict, and trouble with it hides nothing and loses nothing."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from xml.etree import ElementTree

import pytest

from harness.report.folder import read_results, write_reports
from harness.support import files

from .commands import RIGHT, WRONG, finish, halving, report_files, results, run, start, wait_for
from .support import ROOT, command, environment, refusal

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses signals and limits")


@pytest.fixture
def after_an_equal_run(tmp_path):
    assert run(halving(tmp_path), "diff", "-n", 5).returncode == 0
    assert report_files(tmp_path) == ["halve-stand-in.html", "index.html", "junit.xml", "results.json"]
    return tmp_path


@pytest.mark.parametrize(
    ("body", "arguments"),
    [
        ("return w.a +", ["diff"]),
        ("return w.a +", ["mutate"]),
        (RIGHT, ["mutate", "-n", 5, "--file", "port/absent.py"]),
        (RIGHT, ["diff", "absent"]),
        (RIGHT, ["diff", "--original", "absent.gba"]),
        (RIGHT, ["diff", "--port", "absent.so"]),
        (RIGHT, ["diff", "-n", 5, "--for", "1s"]),
        (RIGHT, ["diff", "-n", 0]),
        (RIGHT, ["merge", "absent"]),
    ],
    ids=str,
)
def test_a_run_that_ends_in_an_error_leaves_no_earlier_report(after_an_equal_run, body, arguments):
    folder = halving(after_an_equal_run, body)
    (folder / "reports/notes.html").write_text("<p>My own page</p>")
    saved = folder / "reports/worlds/other/mine.json"
    files.write_whole(saved, b"{}")
    refusal(run(folder, *arguments))
    assert report_files(folder) == ["notes.html"] and saved.exists()


def test_help_removes_nothing(after_an_equal_run):
    assert run(after_an_equal_run, "diff", "--reports", "reports", "--help").returncode == 0
    assert len(report_files(after_an_equal_run)) == 4


def heed_ctrl_c():
    """A shell starts background jobs with SIGINT ignored, and the command would inherit that from the tests."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def stopped_by(folder, signal_number):
    # The port marks its 2,000th call, by when the totals of some batches have come back.
    body = "calls_made.append(1)\n    if len(calls_made) == 2000: open('started', 'w').close()\n    "
    process = start(
        halving(folder, body + RIGHT + "\ncalls_made = []"), "diff", "-n", 10**9, "-j", 1, preexec_fn=heed_ctrl_c
    )
    wait_for(folder / "started", process)
    process.send_signal(signal_number)
    return finish(process)


@posix
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_run_that_is_asked_to_stop_leaves_a_partial_report(after_an_equal_run, name, status):
    folder = after_an_equal_run
    done = stopped_by(folder, getattr(signal, name))
    assert (done.stderr, done.returncode) == ("", status)
    (case,) = results(folder)["cases"]
    assert results(folder)["partial"] and case["verdict"] == "inconclusive" and case["worlds"] > 5
    assert "ended early" in (folder / "reports/index.html").read_text("utf-8")
    tests = ElementTree.parse(folder / "reports/junit.xml").iter("testcase")
    assert [test[0].tag for test in tests] == ["error", "error"]


@posix
def test_a_run_that_is_killed_leaves_no_report(after_an_equal_run):
    assert stopped_by(after_an_equal_run, signal.SIGKILL).returncode == -signal.SIGKILL
    assert report_files(after_an_equal_run) == []


@pytest.mark.parametrize(("body", "status", "summary"), [(WRONG, 1, "1 mismatch."), (RIGHT, 2, "1 equal (1 proved).")])
def test_reports_that_cannot_be_written_hide_no_mismatch(tmp_path, body, status, summary):
    (tmp_path / "reports").write_text("A file in the folder's place stops even root from writing there.")
    done = run(halving(tmp_path, body), "diff")
    assert done.returncode == status and done.stdout.endswith(summary + "\n")
    assert "results.json could not be written" in done.stderr and len(done.stderr.splitlines()) == 1
    assert ("floor against truncation" in done.stdout) == ("no worlds were saved" in done.stdout) == (status == 1)


@pytest.mark.skipif(not shutil.which("setpriv"), reason="needs setpriv, to stop root from writing where it likes")
def test_a_read_only_folder_is_said_to_hold_no_report_of_this_run(after_an_equal_run):
    folder = halving(after_an_equal_run, WRONG)
    for path in [folder / "reports", *(folder / "reports").iterdir()]:
        path.chmod(0o555)
    without_privilege = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    options = {"cwd": folder, "env": environment(PYTHONPATH=str(ROOT)), "capture_output": True, "text": True}
    done = subprocess.run([*without_privilege, *command("diff", "-j", 1, "--fail-fast")], **options)
    assert done.returncode == 1 and done.stdout.endswith("1 mismatch.\n")
    assert "Permission denied; what is in reports is not a whole report of this run" in done.stderr


@posix
def test_a_write_that_fails_halfway_names_its_file_and_leaves_nothing(tmp_path):
    import resource

    path = tmp_path / "large.json"
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(files.WriteError, match=r"large\.json could not be written: File too large"):
            files.write_whole(path, bytes(2 << 20))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("has_links", [True, False])
def test_writers_that_want_the_same_new_name_each_get_their_own(tmp_path, monkeypatch, has_links):
    def refuse_link(*_):
        raise PermissionError

    def write(number):
        return files.write_new((tmp_path / f"{n}.txt" for n in count()), str(number).encode())

    if not has_links:
        monkeypatch.setattr(files.os, "link", refuse_link)
    with ThreadPoolExecutor(8) as threads:
        paths = list(threads.map(write, range(40)))
    assert [path.read_text() for path in paths] == [str(number) for number in range(40)]
    assert len(list(tmp_path.iterdir())) == 40


@posix
def test_runs_that_end_together_leave_one_whole_report(tmp_path):
    stored = read_results(ROOT / "tests/formats/results-1.json")

    def write(number):
        cases = [stored["cases"][0] | {"name": f"run{number}_{n}"} for n in range(3)]
        write_reports(stored | {"cases": cases}, tmp_path / "reports")

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(write, range(6)))
    pages = [f"{case['name']}-stand-in.html" for case in results(tmp_path)["cases"]]
    assert report_files(tmp_path) == sorted([*pages, "index.html", "junit.xml", "results.json"])
    assert pages[0] in (tmp_path / "reports/index.html").read_text("utf-8")
