"""Runs a command again whenever a file is saved. It polls, which works on every system and with every editor."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

import click

from ..report.words import error_line
from ..run.outcome import INTERRUPTED, TERMINATED
from ..support.errors import InputError

_SECONDS_BETWEEN_LOOKS = 0.05
_RESTS_FOR_EACH_LOOK = 5
"""Where a look at all the files takes long, the next one waits this many times as long."""
_SECONDS_FOR_A_BUILD_TO_REST = 0.2

_Stamps = dict[str, tuple[int, int]]


def watch_files(run: Callable[[], int], files: Callable[[], Iterable[Path]], on_change: Callable[[], None]) -> int:
    """Call `run` now and after each change to the files that `files` lists, until the user stops it."""
    watched = WatchedFiles(files)
    while True:
        try:
            status = run()
            if status in (INTERRUPTED, TERMINATED):
                return status
        except InputError as error:
            click.echo(error_line(str(error)))
        watched.wait()
        on_change()
        watched.take_changes(_SECONDS_FOR_A_BUILD_TO_REST)


class WatchedFiles:
    """Some files, with their times and sizes when they were last taken to be up to date."""

    def __init__(self, listed: Callable[[], Iterable[Path]], folders: Iterable[Path] = ()) -> None:
        """Watch the files that `listed` gives at any time, and all that are in the folders."""
        self._listed = listed
        self._folders = list(map(str, folders))
        self._others: set[str] = set()
        self._stamps = self._look()
        self._next_look = 0.0

    def _look(self) -> _Stamps:
        files = self._others.union(map(os.path.abspath, self._listed()))
        for top in self._folders:
            for folder, folders, names in os.walk(top):
                folders[:] = [name for name in folders if name != "__pycache__"]
                # An editor keeps hidden files of its own, which change as the user types.
                files.update(folder + os.sep + name for name in names if not name.startswith((".", "#")))
        return _stamps_of(files)

    def add(self, files: Collection[str]) -> None:
        """Watch some more files, from now on."""
        new = set(files) - self._others
        self._others |= new
        self._stamps = _stamps_of(new) | self._stamps

    def have_changed(self) -> bool:
        """Say whether any file has changed. It is cheap to ask often."""
        started = time.monotonic()
        if started < self._next_look:
            return False
        now = self._look()
        self._next_look = started + (time.monotonic() - started) * _RESTS_FOR_EACH_LOOK
        return now != self._stamps

    def wait(self) -> None:
        """Tell the user, and wait until some file has changed."""
        click.echo("Watching for changes. Ctrl-C stops.")
        while not self.have_changed():
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    def take_changes(self, rest: float = _SECONDS_BETWEEN_LOOKS) -> set[str]:
        """Wait until the files have had `rest` seconds of peace. Return those that have changed since the last call."""
        earlier, now = self._stamps, self._look()
        while now != self._stamps:  # an editor or a compiler may still be writing
            time.sleep(rest)
            self._stamps, now = now, self._look()
        return {file for file, _ in earlier.items() ^ now.items()}


def _stamps_of(files: Collection[str]) -> _Stamps:
    stamps = {}
    for file in files:
        with suppress(OSError):  # an editor may remove a file for a moment as it saves
            status = os.stat(file)
            stamps[file] = status.st_mtime_ns, status.st_size
    return stamps
