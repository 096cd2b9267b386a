"""Runs `diff` again whenever a file is saved. It polls, which works on every system and with every editor."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click

from ..project import PACKAGES, SETTINGS
from ..report.stale import remove_reports
from ..report.words import error_line
from ..run.outcome import INTERRUPTED, TERMINATED
from ..support.errors import InputError
from . import options
from .request import Request

_SECONDS_BETWEEN_LOOKS = 0.2
_SECONDS_TO_FINISH_SAVING = 0.1


def watch_files(run: Callable[[], int], request: Request) -> int:
    """Call `run` now and after each change to the project or the port, until the user stops it."""
    while True:
        before = _stamps(request)
        try:
            status = run()
            if status in (INTERRUPTED, TERMINATED):
                return status
        except InputError as error:
            click.echo(error_line(str(error)))
        click.echo("Watching for changes. Ctrl-C stops.")
        while _stamps(request) == before:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        remove_reports(request.reports)
        time.sleep(_SECONDS_TO_FINISH_SAVING)


def _stamps(request: Request) -> dict[Path, tuple[int, int]]:
    """Return the time and the size of each file that is watched."""
    folder = options.project_folder(request.examples, request.folder)
    files = [folder / SETTINGS]
    for package in PACKAGES:
        files += (folder / package).rglob("*")
    if request.port:
        files.append(request.port)
    stamps = {}
    for file in files:
        with suppress(OSError):  # an editor may remove a file for a moment as it saves
            if file.is_file() and "__pycache__" not in file.parts:
                status = file.stat()
                stamps[file] = status.st_mtime_ns, status.st_size
    return stamps
