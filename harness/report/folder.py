"""Writes a run's reports into a folder, and reads its results back."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..result import FORMAT, Results
from ..support import files
from ..support.errors import InputError
from ..support.json_shapes import shape
from . import ci, html
from .commands import with_short_paths
from .stale import JUNIT, RESULTS, remove_reports


def results_json(results: Results) -> bytes:
    """Return the contents of results.json."""
    return json.dumps(results).encode() + b"\n"


def write_reports(results: Results, folder: Path) -> None:
    """Write the results, the JUnit file and the pages, in place of any earlier ones. This may raise WriteError."""
    results = with_short_paths(results)
    with _one_writer(folder):
        files.write_whole(folder / RESULTS, results_json(results))
        remove_reports(folder, keep_results=True)  # another run may have written some since this one began
        files.write_whole(folder / JUNIT, ci.junit(results))
        for name, page in html.pages(results, folder):
            files.write_whole(folder / name, page.encode())


@contextmanager
def _one_writer(folder: Path) -> Iterator[None]:
    """Make runs that end together take turns, so that the folder holds one whole report and not parts of two."""
    with ExitStack() as stack:
        # Where a folder cannot be locked, each file is still written whole.
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def read_results(path: Path) -> Results:
    """Read a results file, or the one in a reports folder. A damaged file is refused."""
    if not path.is_file():
        path = path / RESULTS
    with files.parsing(path):
        results: Results = json.loads(files.read(path))
        if results["format"] != FORMAT:
            raise InputError(f"{path} has format {results['format']!r:.20}, and this Twinrun reads up to {FORMAT}")
        if not shape(Results)(results):
            raise ValueError("it lacks something, or has it in another form")
    return results
