"""Runs mypy on the files that Twinrun writes for a user."""

import subprocess
import sys

import pytest

from tests.support import ROOT, environment


def assert_passes_mypy(folder, *files):
    """Check files of a user's project with `mypy --strict`. Faults within Twinrun itself are left to `make lint`."""
    pytest.importorskip("mypy")
    cache = ROOT / ".mypy_cache/generated"
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", f"--cache-dir={cache}", *files]
    done = subprocess.run(command, cwd=folder, env=environment(MYPYPATH=str(ROOT)), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
