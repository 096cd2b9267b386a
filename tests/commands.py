"""Runs the `twinrun` command for the tests of the command line. Starting a process is slow, so most runs start none."""

import io
import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from unittest import mock

from harness import cli
from harness.cli import sitting
from harness.run.tasks import WORKER

from .support import ROOT, command, environment, sample_project

HALVE = """
class One(World):
    a = given(s32)

@case(GAME, One, Routine("halve", "a", returns=s32), worlds=200{options})
def halve(w, calls):
    {body}
"""
RIGHT = "return int(w.a / 2)"
WRONG = "return w.a // 2"


def halving(folder, body=RIGHT, options=""):
    """Write a project with one case, whose port has this body. The body starts on line 10 of cases/sample.py."""
    return sample_project(folder, HALVE.format(body=body, options=options))


class ThreadAsPool(ThreadPoolExecutor):
    """Runs a pool's tasks on one thread of this process."""

    def __init__(self, size=1):
        super().__init__(1)
        self.size = size

    def shutdown(self, wait=True, *, cancel_futures=False):
        super().shutdown(cancel_futures=True)
        WORKER.close_all()


def run(folder, *arguments, workers=False, **variables):
    """Run the command in this process, with these environment variables. With `workers`, its workers are real."""
    out, err = io.StringIO(), io.StringIO()
    with ExitStack() as stack:
        stack.enter_context(chdir(folder))
        stack.enter_context(mock.patch.dict(os.environ, environment(**variables), clear=True))
        stack.enter_context(redirect_stdout(out))
        stack.enter_context(redirect_stderr(err))
        if not workers:
            stack.enter_context(mock.patch.object(sitting, "Pool", ThreadAsPool))
        status = cli.run([str(argument) for argument in arguments])
    return subprocess.CompletedProcess(arguments, status, out.getvalue(), err.getvalue())


def start(folder, *arguments, **options):
    """Start the command as a process of its own, for a test that sends it a signal or sets it a limit."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(command(*arguments), cwd=folder, env=environment(PYTHONPATH=str(ROOT)), **pipes, **options)


def finish(process):
    """Wait for a process from `start`, and return what `run` would."""
    try:
        out, err = process.communicate(timeout=300)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def wait_for(file, process):
    """Wait until the process, or its port, has made a file."""
    while not file.exists():
        assert process.poll() is None, process.communicate()
        time.sleep(0.02)


def results(folder, reports="reports"):
    return json.loads((folder / reports / "results.json").read_text())


def report_files(folder, reports="reports"):
    return sorted(file.name for file in (folder / reports).iterdir() if file.is_file())
