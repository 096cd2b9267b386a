"""Workers that die. A port that ends its process is a mismatch, and no other death is ever the port's fault."""

import json
import sys
import threading
from dataclasses import replace
from unittest import mock

import pytest

from harness import cli
from harness.run import tasks
from harness.run.deaths import Death

from .commands import HALVE, RIGHT, halving, results, run
from .support import refusal, sample_project

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses signals")


def diff(folder, *arguments, **variables):
    done = run(folder, "diff", "--jobs", 1, *arguments, workers=True, **variables)
    return done, results(folder)["cases"][0]


@posix
@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ("ctypes.string_at(8)", "ends its process (Segmentation fault)"),
        ("os._exit(0)", "ends its process"),
        ("os.kill(os.getpid(), 9)", "ends its process (SIGKILL)"),
    ],
)
def test_a_port_that_ends_its_process_costs_only_that_world(tmp_path, action, cause):
    fatal = run(halving(tmp_path), "show", "halve", "--seed", 77).stdout.split("a = ")[1].split()[0]
    done, case = diff(halving(tmp_path, f"import ctypes, os\n    if w.a == {fatal}: {action}\n    {RIGHT}"))
    assert (done.returncode, case["worlds"], case["failing_seeds"]) == (1, 200, [77])
    assert cause in done.stdout and "--seed 77" in done.stdout
    assert "cases/sample.py:11" in done.stdout or "Segmentation" not in cause


def test_a_saved_world_that_ends_its_worker_is_named_and_the_rest_run(tmp_path):
    halving(tmp_path, f"import os\n    if w.a == 123456: os._exit(1)\n    {RIGHT}")
    folder = tmp_path / "cases/worlds/halve"
    folder.mkdir(parents=True)
    for name, a in (("fatal", 123456), ("fine", 1)):
        (folder / f"{name}.json").write_text(json.dumps({"format": 1, "case": "halve", "values": {"a": a}}))
    done, case = diff(tmp_path)
    assert (done.returncode, case["saved"], case["worlds"]) == (1, 2, 200)
    assert [finding["label"] for finding in case["findings"]] == ["fatal.json"]


def test_a_port_that_blocks_outside_python_does_not_hang_the_run(tmp_path):
    hurry = "from harness.sides import watchdog\nwatchdog._GRACE = 2\n"
    body = HALVE.format(body="import time\n    time.sleep(10**6)", options=", patience=0.1")
    done, _ = diff(sample_project(tmp_path, body + hurry), "-n", 1)
    assert done.returncode == 1 and "never ends" in done.stdout and "cases/sample.py:11" in done.stdout


@posix
def test_a_worker_that_is_killed_in_a_right_port_is_replaced(tmp_path):
    once = "if not os.path.exists('killed'): open('killed', 'w').close(); os.kill(os.getpid(), 9)"
    done, case = diff(halving(tmp_path, f"import os\n    {once}\n    {RIGHT}"))
    assert (done.returncode, case["worlds"]) == (0, 200) and "a worker process was killed (SIGKILL)" in done.stdout


@posix
@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("os.kill(os.getpid(), 9)", "was killed (SIGKILL)"),
        ("os._exit(1)", "ended with status 1 outside the port's code"),
        ("ctypes.string_at(8)", "crashed (SIGSEGV) outside the port's code, at cases/sample.py:8"),
    ],
)
def test_a_death_outside_the_port_is_an_error(tmp_path, action, message):
    body = HALVE.format(body=RIGHT, options=f", assume={{'fatal': lambda w: {action}}}") + "import ctypes, os\n"
    done, case = diff(sample_project(tmp_path, body), "-n", 1)
    assert message in refusal(done) and (case["verdict"], case["failing"]) == ("inconclusive", 0)


def test_a_worker_that_cannot_start_is_an_error(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(
        "import os, sys\nif '--multiprocessing-fork' in sys.argv: os._exit(1)\n"
    )
    done, _ = diff(halving(tmp_path), PYTHONPATH=str(tmp_path / "site"))
    assert "a worker process could not be started" in refusal(done)


@pytest.mark.skipif(sys.platform != "linux", reason="limits memory as Linux does")
@pytest.mark.parametrize("when", ["squeeze()", "ARMED = True"], ids=["before the machine is made", "in the port"])
def test_our_own_lack_of_memory_is_an_error(tmp_path, when):
    body = HALVE.format(body=f"ARMED and squeeze()\n    table = bytes(32 << 20)\n    {RIGHT}", options="")
    body += f"""
import multiprocessing, resource
ARMED = False
def squeeze():
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (8 << 20), resource.getrlimit(resource.RLIMIT_AS)[1]))
if multiprocessing.parent_process():
    {when}
"""
    done, case = diff(sample_project(tmp_path, body), "-n", 1)
    assert "ran out of memory" in refusal(done) and (case["verdict"], case["failing"]) == ("inconclusive", 0)


def test_a_port_that_asks_for_absurd_memory_is_a_mismatch(tmp_path):
    done = run(halving(tmp_path, "return len(bytes(1 << 60))"), "diff", "-n", 1)
    assert done.returncode == 1 and "raises MemoryError" in done.stdout


def test_no_error_of_a_port_counts_while_memory_is_short(tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "memory_is_short", lambda: True)
    done = run(halving(tmp_path, 'raise ImportError("failed to map segment from shared object")'), "diff", "-n", 1)
    assert "ran out of memory" in refusal(done)


@posix
def test_a_kill_for_lack_of_memory_is_not_the_ports_however_often_it_comes():
    killed = Death(status=-9, in_port=True, number=5)
    for_memory = replace(killed, lacked_memory=True)
    assert killed.repeats(killed) and not killed.repeats(replace(killed, number=6))
    assert not for_memory.repeats(for_memory) and "out of memory" in for_memory.explanation()


def test_a_stuck_worker_is_known_whatever_its_log_starts_with(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log = f"""Windows fatal exception: access violation

Stack (most recent call first):
  File "{tmp_path / "cases/earlier.py"}", line 3 in handled
Timeout (0:00:15)!
Thread 0x00001a2c (most recent call first):
  File "{tmp_path / "port/walk.py"}", line 12 in step
  File "{tmp_path / "cases/walk.py"}", line 30 in walk
"""
    stop = Death(status=1, in_port=True, log=log).as_stop()
    assert (stop.cause, stop.site, stop.slow) == ("never ends", "port/walk.py:12", True)
    assert stop.traceback == "cases/walk.py:30 in walk\nport/walk.py:12 in step"


@pytest.mark.parametrize(("is_short", "message"), [(True, "ran out of memory"), (False, "a fault in Twinrun itself")])
def test_a_failure_of_the_parent_does_not_exit_as_a_mismatch(tmp_path, monkeypatch, is_short, message):
    monkeypatch.setattr(cli, "memory_is_short", lambda: is_short)
    monkeypatch.setattr(threading.Thread, "start", mock.Mock(side_effect=RuntimeError("can't start new thread")))
    done = run(halving(tmp_path), "diff")
    assert done.returncode == 2 and message in done.stderr and ("Traceback" in done.stderr) != is_short
