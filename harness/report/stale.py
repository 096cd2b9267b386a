"""Removes the reports of an earlier run, so that nobody takes them for those of a later one.

A run does this first of all, so this module imports nothing that is slow to load.
"""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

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
    for pattern, mark in _MARKS.items():
        if keep_results and pattern == RESULTS:
            continue
        with suppress(OSError):
            for file in folder.glob(pattern):
                _remove_if_marked(file, mark)


def _remove_if_marked(file: Path, mark: bytes) -> None:
    with suppress(OSError):
        if not file.is_file():
            return
        with file.open("rb") as opened:
            start = opened.read(_MARK_WITHIN)
        if mark not in start:
            return
        try:
            file.unlink()
        except PermissionError:
            os.truncate(file, 0)  # a file in a read-only folder may still be writable
