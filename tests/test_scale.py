"""Many workers, many cases, shards and clusters. None of them may change a result."""

import os
import sys
from xml.etree import ElementTree

import pytest

from harness.check import live_evidence
from harness.check.options import Options
from harness.check.solve.outcome import Outcome
from harness.project import Project
from harness.run import job
from harness.run.cases import CaseChooser
from harness.run.merge import merge

from .commands import RIGHT, WRONG, ThreadAsPool, finish, halving, report_files, results, run, start, wait_for
from .machines import halves
from .support import (
    ROOT,
    SAMPLES,
    refusal,
    sample_project,
    short_search,  # noqa: F401 (a fixture)
)
from .sweeps import BUILDS, QUICK, copy_of_builds

DISPATCH = """
class Kinds(World):
    kind = given(s32, one_of(1000, 1001, 1002, 1003, 1004, 1005, 1006, 0))

UNSEEN = unused("these tests are of coverage")
TELL = Call("notify", what=UNSEEN, how=UNSEEN, returns=s32, answer=1)

@case(GAME, Kinds, Routine("dispatch", "kind", returns=s32), hooks=[TELL], worlds=40)
def dispatch(w, calls):
    return (2, 2, -2, 5, 2, 65, -1)[w.kind - 1000] * calls.notify() if w.kind else 0
"""


def essence(folder, reports):
    return [
        {key: case[key] for key in ("verdict", "worlds", "failing", "failing_seeds", "branches")}
        for case in results(folder, reports)["cases"]
    ]


@pytest.mark.parametrize(("body", "status"), [(RIGHT, 0), (WRONG, 1)])
def test_jobs_and_shards_change_nothing(tmp_path, body, status):
    halving(tmp_path, body)
    assert run(tmp_path, "diff", "-n", 500, "--jobs", 1, "--reports", "one").returncode == status
    run(tmp_path, "diff", "-n", 500, "--jobs", 2, "--reports", "two", workers=True)
    for n in (1, 2, 3):
        assert run(tmp_path, "diff", "-n", 500, "--shard", f"{n}/3", "--reports", f"s{n}").returncode == status
    assert run(tmp_path, "merge", "s3", "s1", "s2", "--reports", "merged").returncode == status
    assert essence(tmp_path, "one") == essence(tmp_path, "two") == essence(tmp_path, "merged")


@pytest.mark.parametrize("ends_early", [False, True])
def test_the_size_of_batches_changes_nothing(tmp_path, monkeypatch, ends_early):
    body = """
class One(World):
    n = given(s32, lambda pick: int(pick.chance({odds})))

@case(GAME, One, Routine("spin", "n", returns=s32), budget=1000, worlds=300)
def spin(w, calls):
    return 1
"""
    (subject,) = CaseChooser(Project(sample_project(tmp_path, body.format(odds=0.05 * ends_early)))).choose()
    outcomes = []
    for first in (1, 7, 30, 300):
        monkeypatch.setattr(job, "FIRST_BATCH", first)
        with ThreadAsPool() as executor:
            result = job.Job(subject, Options()).run(executor, window=2)
        outcomes.append((result["worlds"], result["failing_seeds"]))
    worlds, seeds = outcomes[0]
    assert outcomes == [outcomes[0]] * 4 and seeds == list(range(worlds)) and (worlds < 300) == ends_early


def test_a_direction_is_not_reached_by_its_namesake(tmp_path):
    run(halving(tmp_path), "diff", "--shard", "1/1")
    shard = results(tmp_path)
    row = {"where": "helper+0x4", "direction": "taken", "code": "0", "instruction": "", "tests": []}
    shard["cases"][0]["branches"] |= {"taken": ["helper+0x4 taken"], "missing": [row]}
    assert merge([(tmp_path, shard)])["cases"][0]["verdict"] == "inconclusive"


def test_a_shard_succeeds_but_no_report_of_it_says_equal(tmp_path):
    sample_project(tmp_path, DISPATCH.replace("1003, ", ""))
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}
    done = run(tmp_path, "diff", "--shard", "1/1", **github)
    assert done.returncode == 0 and done.stdout.startswith("pending  dispatch") and "::error" not in done.stdout
    assert "equal" not in done.stdout + (tmp_path / "summary.md").read_text()
    (case,) = results(tmp_path)["cases"]
    assert (case["verdict"], case["pending"]) == ("inconclusive", True)
    assert ElementTree.parse(tmp_path / "reports/junit.xml").find(".//testcase/skipped") is not None
    for page in (tmp_path / "reports").glob("*.html"):
        text = page.read_text("utf-8")
        assert "equal" not in text.partition("<style>")[0] + text.partition("</style>")[2]


@pytest.mark.parametrize(("left_out", "verdict", "status"), [("1003, ", "inconclusive", 3), ("", "equal", 0)])
def test_only_the_merge_judges_coverage(tmp_path, left_out, verdict, status):
    sample_project(tmp_path, DISPATCH.replace(left_out, ""))
    for number in (1, 2):  # with no solver, which would waive the direction that is left out
        assert run(tmp_path, "diff", "--effort", 0, "--shard", f"{number}/2", "--reports", f"s{number}").returncode == 0
    merged = run(tmp_path, "merge", "s1", "s2")
    (case,) = results(tmp_path)["cases"]
    assert (merged.returncode, case["verdict"], "pending" in case) == (status, verdict, False)
    assert ("never went to dispatch+" in merged.stdout) == bool(left_out)


def test_a_shard_with_a_doubt_fails_by_itself(tmp_path):
    assert run(halving(tmp_path, RIGHT, ", guesses=['a is signed']"), "diff", "--shard", "1/2").returncode == 3


def test_merge_refuses_shards_that_do_not_make_one_run(tmp_path, monkeypatch):
    halving(tmp_path)
    monkeypatch.setattr(live_evidence, "_search", lambda *_: Outcome())  # it plays no part here, and takes long
    for arguments in (["1/2", "a"], ["2/2", "b"], ["2/2", "longer", "-n", 300]):
        run(tmp_path, "diff", "--shard", arguments[0], "--reports", *arguments[1:])
    run(tmp_path, "diff", "--reports", "whole")
    run(tmp_path, "diff", "--shard", "2/2", "--for", "0.1s", "--reports", "timed")
    (tmp_path / "odd.json").write_text((tmp_path / "b/results.json").read_text().replace('"floats": ""', '"floats": 1'))
    for n, mark in ((1, b"ORIGINAL"), (2, b"MODIFIED")):
        (tmp_path / "game.elf").write_bytes((SAMPLES / "gba.elf").read_bytes().replace(b"STAND-IN", mark))
        run(tmp_path, "diff", "--shard", f"{n}/2", "--original", "game.elf", "--reports", f"rom{n}")
    run(halving(tmp_path, RIGHT + " + 0"), "diff", "--shard", "2/2", "--reports", "edited")
    messages = {
        "a": "2 of 2 is missing",
        "a b a": "given twice",
        "a longer": "different runs",
        "a timed": "different runs",
        "rom1 rom2": "different code",
        "a odd.json": "damaged",
        "a edited": "different code",
        "a whole": "not the result of a shard",
        "a absent": "no such file",
    }
    for folders, message in messages.items():
        assert message in refusal(run(tmp_path, "merge", *folders.split()))


def test_merge_into_one_of_its_inputs(tmp_path):
    halving(tmp_path)
    for n in (1, 2):
        run(tmp_path, "diff", "--shard", f"{n}/2", "--reports", f"s{n}")
    assert "2 of 2 is missing" in refusal(run(tmp_path, "merge", "s1", "--reports", "s1"))
    assert report_files(tmp_path, "s1") == ["results.json"]  # the shard's work is not lost
    assert run(tmp_path, "merge", "s1", "s2", "--reports", "s1").returncode == 0
    assert essence(tmp_path, "s1")[0]["worlds"] == 200 and "index.html" in report_files(tmp_path, "s1")
    assert "not the result of a shard" in refusal(run(tmp_path, "merge", "s1", "s2", "--reports", "s1"))
    assert report_files(tmp_path, "s1") == []


def test_merge_gathers_saved_worlds_and_keeps_an_edited_one(tmp_path):
    run(halving(tmp_path, WRONG), "diff", "--shard", "1/1", "--reports", "shard")
    assert run(tmp_path, "merge", "shard").returncode == 1
    (saved,) = (tmp_path / "reports/worlds/halve").iterdir()
    saved.write_text("edited")
    assert run(tmp_path, "merge", "shard").returncode == 1 and saved.read_text() == "edited"


def test_a_timed_run_with_a_random_seed_says_how_to_repeat_it(tmp_path):
    done = run(halving(tmp_path, WRONG), "diff", "--for", "0.2s", "--seed", "random", "--shard", "2/3")
    (repeat,) = (line for line in done.stdout.splitlines() if line.startswith("Repeat: "))
    run(tmp_path, *repeat.split()[2:], "--reports", "again")
    assert essence(tmp_path, "reports") == essence(tmp_path, "again")


def peak_memory(folder, count, jobs, *options):
    """Run so many small cases under `ulimit -v 4000000`. Return the peak of the largest process, in KiB."""
    import resource

    body = "class One(World):\n    a = given(s32, ints(0, 9))\n"
    for n in range(count):
        body += f'@case(GAME, One, Routine("halve", "a", returns=s32), worlds=2)\ndef c{n}(w, calls): return w.a // 2\n'
    limit = 4_000_000 << 10
    process = start(
        sample_project(folder, body),
        *("diff", "--jobs", jobs, *options),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)),
    )
    with process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)  # its figures include the workers that it has waited for
    assert status == 0 and f"{count} equal" in printed and "Note" not in printed, printed
    return usage.ru_maxrss


@pytest.mark.skipif(sys.platform != "linux", reason="limits and measures memory as Linux does")
def test_memory_does_not_grow_with_the_number_of_cases(tmp_path):
    few = peak_memory(tmp_path, 8, jobs=1)
    many = peak_memory(tmp_path, 48, jobs=2)
    assert (many - few) / 40 < 150  # KiB for each case, which is far less than one machine takes


@pytest.mark.skipif(sys.platform != "linux", reason="limits memory as Linux does")
def test_a_computer_with_many_cores_stays_within_the_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("MALLOC_ARENA_MAX", "512")  # the GNU C library's own choice with 64 cores
    peak_memory(tmp_path, 1, 64, "--effort", 0)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A Dask cluster, whose workers do not start in the project's folder."""
    distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
        "local_directory": tmp_path_factory.mktemp("dask"),
        "env": {"PYTHONPATH": str(ROOT)},
        "scheduler_kwargs": {"allowed_failures": 1},
    }
    with distributed.LocalCluster(**options) as local, distributed.Client(local, set_as_default=False) as client:
        yield client


def test_a_dask_cluster_survives_the_loss_of_a_worker(tmp_path, cluster):
    halving(tmp_path, "open('started', 'w').close()\n    " + WRONG)
    run(tmp_path, "diff", "-n", 3000, "--reports", "local")
    (tmp_path / "started").unlink()
    victim = min(cluster.run(os.getpid).values())
    process = start(tmp_path, "diff", "-n", 3000, "--scheduler", cluster.scheduler.address)
    wait_for(tmp_path / "started", process)
    os.kill(victim, 9 if sys.platform != "win32" else 15)
    assert process.poll() is None
    assert finish(process).returncode == 1
    assert essence(tmp_path, "reports") == essence(tmp_path, "local")


def test_a_sweep_on_dask_has_the_same_results(tmp_path, cluster):
    arguments = ["sweep", *BUILDS, *QUICK]
    run(copy_of_builds(tmp_path), *arguments, "--reports", "local")
    assert run(tmp_path, *arguments, "--scheduler", cluster.scheduler.address).returncode == 1
    local, remote = (results(tmp_path, folder)["cases"] for folder in ("local", "reports"))
    for key in ("name", "verdict", "failing_seeds", "branches"):
        assert [case[key] for case in local] == [case[key] for case in remote]


def test_dask_workers_keep_nothing_of_an_earlier_run(tmp_path, cluster):
    halving(tmp_path)
    game = (SAMPLES / "gba.elf").read_bytes()
    statuses = []
    for data in (game, game.replace(halves(0x1818, 0x1040), halves(0x1818, 0x1080))):  # halve's shift
        (tmp_path / "game.elf").write_bytes(data)
        done = run(
            tmp_path,
            "diff",
            "--original",
            "game.elf",
            "--effort",
            0,
            "--fail-fast",
            "--scheduler",
            cluster.scheduler.address,
        )
        statuses.append(done.returncode)
    assert statuses == [0, 1]


def test_a_port_that_ends_dask_workers_is_a_mismatch_with_its_seed(tmp_path, cluster):
    halving(tmp_path, "import os\n    os._exit(0)")
    done = run(tmp_path, "diff", "-n", 1, "--seed", 7, "--scheduler", cluster.scheduler.address)
    assert done.returncode == 1 and "ends its process" in done.stdout
    assert results(tmp_path)["cases"][0]["failing_seeds"] == [7]
