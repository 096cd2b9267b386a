"""Runs a command again whenever a file is saved. It polls, which works on every system and with every editor."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import click

from ..report.words import error_line
from ..run.outcome import INTERRUPTED, TERMINATED
from ..support.errors import InputError

_SECONDS_BETWEEN_LOOKS = 0.2


def watch_files(run: Callable[[], int], files: Callable[[], Iterable[Path]], on_change: Callable[[], None]) -> int:
    """Call `run` now and after each change to the files that `files` lists, until the user stops it."""
    before = _stamps(files)
    while True:
        try:
            status = run()
            if status in (INTERRUPTED, TERMINATED):
                return status
        except InputError as error:
            click.echo(error_line(str(error)))
        click.echo("Watching for changes. Ctrl-C stops.")
        while (now := _stamps(files)) == before:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        on_change()
        while now != before:  # an editor or a compiler may still be writing
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            before, now = now, _stamps(files)


def _stamps(files: Callable[[], Iterable[Path]]) -> dict[Path, tuple[int, int]]:
    """Return the time and the size of each file that is watched."""
    stamps = {}
    for file in files():
        with suppress(OSError):  # an editor may remove a file for a moment as it saves
            if file.is_file():
                status = file.stat()
                stamps[file] = status.st_mtime_ns, status.st_size
    return stamps
