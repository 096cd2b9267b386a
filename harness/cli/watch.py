"""Running again whenever a file is saved. It polls, which every system and every editor's way of saving can bear."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..project import PACKAGES, SETTINGS
from ..report.words import tame
from ..run.targets import program_of
from ..support.errors import InputError


def _stamps(folder: Path, port: Path | None) -> dict[Path, tuple[int, int]]:
    found = {}
    files = [file for package in PACKAGES for file in (folder / package).rglob("*")]
    for file in [*files, folder / SETTINGS, *([port] if port else [])]:
        with suppress(OSError):
            if file.is_file() and "__pycache__" not in file.parts:
                found[file] = file.stat().st_mtime_ns, file.stat().st_size
    return found


def watch_files(run: Callable[[], int], folder: Path, port: Path | None) -> int:
    while True:
        before = _stamps(folder, port)
        program_of.cache_clear()
        try:
            if run() == 130:
                return 130
        except InputError as error:
            print(f"twinrun: {tame(str(error))}")
        print("Watching for changes. Ctrl-C stops.", flush=True)
        while _stamps(folder, port) == before:
            time.sleep(0.2)
        time.sleep(0.1)  # for the rest of the save
