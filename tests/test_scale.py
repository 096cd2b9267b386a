"""Many workers, workers that die, shards and clusters."""

import os
import subprocess
import sys
import time

import pytest

from .support import ROOT, command, environment, refusal, sample_project
from .test_command import RIGHT, halving, results, run

GUARD = """
class Kinds(World):
    kind = given(s32, one_of(1000, 1001, 1002, 1003, 1004, 1005, 1006, 0))

@case(GAME, Kinds, Routine("dispatch", "kind", returns=s32), hooks=[Call("notify", returns=s32, answer=1)], worlds=40)
def dispatch(w, calls):
    return (2, 2, -2, 5, 2, 65, -1)[w.kind - 1000] * calls.notify() if w.kind else 0
"""


def essence(folder, reports):
    return [
        {key: case[key] for key in ("verdict", "worlds", "failing", "failing_seeds", "branches")}
        for case in results(folder, reports)["cases"]
    ]


@pytest.mark.parametrize("body", [RIGHT, "return w.a // 2"])
def test_jobs_and_shards_change_nothing(tmp_path, body):
    halving(tmp_path, body)
    status = run(tmp_path, "diff", "-n", 500, "--jobs", 1, "--reports", "one").returncode
    run(tmp_path, "diff", "-n", 500, "--jobs", 3, "--reports", "three")
    for n in (1, 2, 3):
        assert run(tmp_path, "diff", "-n", 500, "--shard", f"{n}/3", "--reports", f"s{n}").returncode == status
    assert run(tmp_path, "merge", "s3", "s1", "s2", "--reports", "merged").returncode == status
    assert essence(tmp_path, "one") == essence(tmp_path, "three") == essence(tmp_path, "merged")


def test_only_the_merge_judges_coverage(tmp_path):
    sample_project(tmp_path, GUARD.replace("1003, ", ""))
    assert [run(tmp_path, "diff", "--shard", f"{n}/2", "--reports", f"s{n}").returncode for n in (1, 2)] == [0, 0]
    merged = run(tmp_path, "merge", "s1", "s2")
    assert merged.returncode == 3 and "never went to dispatch+" in merged.stdout


def test_merge_refuses_shards_that_do_not_make_one_run(tmp_path):
    halving(tmp_path)
    for arguments in (["1/2", "a"], ["2/2", "b"], ["2/2", "longer", "-n", 300]):
        run(tmp_path, "diff", "--shard", arguments[0], "--reports", *arguments[1:])
    run(tmp_path, "diff", "--reports", "whole")
    run(halving(tmp_path, RIGHT + " + 0"), "diff", "--shard", "2/2", "--reports", "edited")
    cases = {
        "a": "2 of 2 is missing",
        "a b a": "given twice",
        "a longer": "different runs",
        "a edited": "different code",
        "a whole": "not the result of a shard",
        "a absent": "no such file",
    }
    for folders, message in cases.items():
        assert message in refusal(run(tmp_path, "merge", *folders.split()))


def test_a_worker_that_dies_costs_only_its_world(tmp_path):
    halving(tmp_path)
    fatal = run(tmp_path, "show", "halve", "--seed", 77).stdout.split("a = ")[1].split()[0]
    done = run(halving(tmp_path, f"import ctypes\n    if w.a == {fatal}: ctypes.string_at(8)\n    {RIGHT}"), "diff")
    (case,) = results(tmp_path)["cases"]
    assert (done.returncode, case["worlds"], case["failing_seeds"]) == (1, 200, [77])
    assert "ends its process (Segmentation fault)" in done.stdout and "cases/sample.py:11" in done.stdout


def test_a_port_that_blocks_outside_python_does_not_hang_the_run(tmp_path):
    done = run(halving(tmp_path, "import time\n    time.sleep(10**6)", ", patience=0.1"), "diff", "--jobs", 1)
    assert done.returncode == 1 and "never ends" in done.stdout and "cases/sample.py:11" in done.stdout


def test_a_timed_run_with_a_random_seed_says_how_to_repeat_it(tmp_path):
    done = run(halving(tmp_path, "return w.a // 2"), "diff", "--for", "1s", "--seed", "random")
    (repeat,) = (line for line in done.stdout.splitlines() if line.startswith("Repeat: "))
    run(tmp_path, *repeat.split()[2:], "--reports", "again")
    assert essence(tmp_path, "reports") == essence(tmp_path, "again")


def test_a_dask_cluster_survives_the_loss_of_a_worker(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")
    halving(tmp_path, "open('started', 'w').close()\n    return w.a // 2")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    run(tmp_path, "diff", "-n", 6000, "--reports", "local")
    (tmp_path / "started").unlink()
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(**options, local_directory=tmp_path / "dask") as cluster,
        distributed.Client(cluster) as client,
    ):
        victim = min(client.run(os.getpid).values())
        process = subprocess.Popen(
            command("diff", "-n", 6000, "--scheduler", cluster.scheduler_address),
            env=environment(),
            stdout=subprocess.DEVNULL,
        )
        while not (tmp_path / "started").exists() and process.poll() is None:
            time.sleep(0.02)
        os.kill(victim, 9 if sys.platform != "win32" else 15)
        assert process.poll() is None
        assert process.wait(timeout=200) == 1
    assert essence(tmp_path, "reports") == essence(tmp_path, "local")
