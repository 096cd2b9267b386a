"""Removes the reports of an earlier run, so that nobody takes them for those of a later one.

A run does this first of all, so this module imports nothing that is slow to load.
"""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from ..support import files
from ..support.errors import InputError

INDEX = "index.html"
RESULTS = "results.json"
JUNIT = "junit.xml"

PAGE_MARK = '<meta name="generator" content="Twinrun">'
_MARKS = {"*.html": PAGE_MARK.encode(), RESULTS: b'"format": ', JUNIT: b' name="twinrun"'}
"""For each kind of report, what its first bytes contain. The folder may also have files that are not ours."""
_MARK_WITHIN = 400


def remove_reports(folder: Path, keep_results: bool = False) -> None:
    """Remove Twinrun's pages, results and JUnit file from a folder. Saved worlds and all other files stay.

    This never fails. If the folder cannot be changed, the run learns so when it writes its own reports.
    """
    for file in reports_in(folder):
        if keep_results and file.name == RESULTS:
            continue
        with suppress(OSError):
            try:
                file.unlink()
            except PermissionError:
                os.truncate(file, 0)  # a file in a read-only folder may still be writable


def reports_in(folder: Path) -> list[Path]:
    """List Twinrun's pages, results and JUnit file in a folder."""
    found: list[Path] = []
    for pattern, mark in _MARKS.items():
        with suppress(OSError):
            found += [file for file in folder.glob(pattern) if _has_mark(file, mark)]
    return found


def _has_mark(file: Path, mark: bytes) -> bool:
    try:
        return mark in files.head(file, _MARK_WITHIN)
    except (InputError, OSError):  # another run has just removed it, or it is not ours to read
        return False


def holds_results(folder: Path, results: Path) -> bool:
    """Say whether some results, named by their file or by their folder, are the ones in this folder of reports."""
    own = (folder / RESULTS).resolve()
    return own in (results.resolve(), (results / RESULTS).resolve())
