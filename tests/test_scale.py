"""Many workers, workers that die, shards and clusters."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.check.conclude import Options
from harness.project import Project
from harness.run import runner, tasks
from harness.run.merge import merge
from harness.run.targets import choose

from .machines import halves
from .support import ROOT, SAMPLES, command, environment, refusal, sample_project, twinrun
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


@pytest.mark.parametrize("ends_early", [False, True])
def test_the_size_of_batches_changes_nothing(tmp_path, monkeypatch, ends_early):
    body = """
class One(World):
    n = given(s32, lambda pick: int(pick.chance({odds})))

@case(GAME, One, Routine("spin", "n", returns=s32), budget=1000, worlds=300)
def spin(w, calls):
    return 1
"""
    project = Project(sample_project(tmp_path, body.format(odds=0.05 * ends_early)))
    (target,), outcomes = choose(project, (), None)[0], []
    for first in (1, 7, 30, 300):
        monkeypatch.setattr(runner, "FIRST_BATCH", first)
        with ThreadPoolExecutor(1) as executor:
            result = runner.Job(project, target, Options()).run(executor, window=2)
        outcomes.append((result["worlds"], result["failing_seeds"]))
    tasks.forget()
    worlds, seeds = outcomes[0]
    assert outcomes == [outcomes[0]] * 4 and seeds == list(range(worlds)) and (worlds < 300) == ends_early


def test_a_direction_is_not_reached_by_its_namesake(tmp_path):
    run(halving(tmp_path), "diff", "--shard", "1/1")
    shard = results(tmp_path)
    row = {"where": "helper+0x4", "direction": "taken", "code": "0", "instruction": "", "tests": []}
    shard["cases"][0]["branches"] |= {"taken": ["helper+0x4 taken"], "missing": [row]}
    assert merge([(tmp_path, shard)])["cases"][0]["verdict"] == "inconclusive"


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
    run(tmp_path, "diff", "--shard", "2/2", "--for", "0.1s", "--reports", "timed")
    (tmp_path / "odd.json").write_text((tmp_path / "b/results.json").read_text().replace('"floats": ""', '"floats": 1'))
    for n, mark in ((1, b"ORIGINAL"), (2, b"MODIFIED")):
        (tmp_path / "game.elf").write_bytes((SAMPLES / "gba.elf").read_bytes().replace(b"STAND-IN", mark))
        run(tmp_path, "diff", "--shard", f"{n}/2", "--original", "game.elf", "--reports", f"rom{n}")
    run(halving(tmp_path, RIGHT + " + 0"), "diff", "--shard", "2/2", "--reports", "edited")
    cases = {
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
    for folders, message in cases.items():
        assert message in refusal(run(tmp_path, "merge", *folders.split()))


def test_a_worker_that_dies_costs_only_its_world(tmp_path):
    halving(tmp_path)
    fatal = run(tmp_path, "show", "halve", "--seed", 77).stdout.split("a = ")[1].split()[0]
    done = run(halving(tmp_path, f"import ctypes\n    if w.a == {fatal}: ctypes.string_at(8)\n    {RIGHT}"), "diff")
    (case,) = results(tmp_path)["cases"]
    assert (done.returncode, case["worlds"], case["failing_seeds"]) == (1, 200, [77])
    assert "ends its process (Segmentation fault)" in done.stdout and "cases/sample.py:11" in done.stdout


def test_a_worker_that_cannot_start_is_no_fault_of_the_port(tmp_path):
    halving(tmp_path)
    (site := tmp_path / "site").mkdir()
    (site / "sitecustomize.py").write_text("import os, sys\nif '--multiprocessing-fork' in sys.argv: os._exit(1)\n")
    done = twinrun("diff", cwd=tmp_path, PYTHONPATH=os.pathsep.join([str(site), str(ROOT)]))
    assert "a worker process could not be started" in refusal(done)


def test_a_saved_world_that_kills_its_worker_is_named_and_the_rest_run(tmp_path):
    halving(tmp_path, f"import os\n    if w.a == 123456: os._exit(1)\n    {RIGHT}")
    (kept := tmp_path / "cases/worlds/halve").mkdir(parents=True)
    for name, a in (("fatal", 123456), ("fine", 1)):
        (kept / f"{name}.json").write_text(json.dumps({"format": 1, "case": "halve", "values": {"a": a}}))
    assert run(tmp_path, "diff", "--jobs", 1).returncode == 1
    (case,) = results(tmp_path)["cases"]
    assert (case["saved"], case["worlds"], [each["label"] for each in case["findings"]]) == (2, 200, ["fatal.json"])


def test_a_port_that_blocks_outside_python_does_not_hang_the_run(tmp_path):
    done = run(halving(tmp_path, "import time\n    time.sleep(10**6)", ", patience=0.1"), "diff", "--jobs", 1)
    assert done.returncode == 1 and "never ends" in done.stdout and "cases/sample.py:11" in done.stdout


def test_a_timed_run_with_a_random_seed_says_how_to_repeat_it(tmp_path):
    done = run(halving(tmp_path, "return w.a // 2"), "diff", "--for", "1s", "--seed", "random", "--shard", "2/3")
    (repeat,) = (line for line in done.stdout.splitlines() if line.startswith("Repeat: "))
    run(tmp_path, *repeat.split()[2:], "--reports", "again")
    assert essence(tmp_path, "reports") == essence(tmp_path, "again")


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """Its workers do not start in the project's folder."""
    distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(**options, local_directory=tmp_path / "dask") as local,
        distributed.Client(local) as client,
    ):
        yield client


def test_a_dask_cluster_survives_the_loss_of_a_worker(tmp_path, cluster):
    halving(tmp_path, "open('started', 'w').close()\n    return w.a // 2")
    run(tmp_path, "diff", "-n", 6000, "--reports", "local")
    (tmp_path / "started").unlink()
    victim = min(cluster.run(os.getpid).values())
    process = subprocess.Popen(
        command("diff", "-n", 6000, "--scheduler", cluster.scheduler.address),
        cwd=tmp_path,
        env=environment(),
        stdout=subprocess.DEVNULL,
    )
    while not (tmp_path / "started").exists() and process.poll() is None:
        time.sleep(0.02)
    os.kill(victim, 9 if sys.platform != "win32" else 15)
    assert process.poll() is None
    assert process.wait(timeout=200) == 1
    assert essence(tmp_path, "reports") == essence(tmp_path, "local")


def test_dask_workers_keep_nothing_of_an_earlier_run(tmp_path, cluster):
    halving(tmp_path)
    game, statuses = (SAMPLES / "gba.elf").read_bytes(), []
    for data in (game, game.replace(halves(0x1818, 0x1040), halves(0x1818, 0x1080))):  # halve's shift
        (tmp_path / "game.elf").write_bytes(data)
        done = run(tmp_path, "diff", "--original", "game.elf", "--scheduler", cluster.scheduler.address)
        statuses.append(done.returncode)
    assert statuses == [0, 1]
