"""Writing a run's reports, and reading its results back."""

from __future__ import annotations

import json
import os
from pathlib import Path

from ..result import FORMAT, Results
from ..support import files
from ..support.errors import InputError
from ..support.json_shapes import shape
from . import ci, html

RESULTS = "results.json"


def write_reports(results: Results, folder: Path) -> None:
    pages = html.pages(results)
    for old in folder.glob("*.html"):  # an earlier run's page would show a verdict that no longer holds
        if old.name not in pages and html.MARK.encode() in files.head(old, 400):
            old.unlink()
    for name, page in pages.items():
        files.write_whole(folder / name, page.encode())
    files.write_whole(folder / RESULTS, json.dumps(results).encode() + b"\n")
    files.write_whole(folder / "junit.xml", ci.junit(results))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as file:
            file.write(ci.step_summary(results))


def read_results(folder: Path) -> Results:
    path = folder if folder.is_file() else folder / RESULTS
    with files.parsing(path):
        results: Results = json.loads(files.read(path))
        if results["format"] != FORMAT:
            raise InputError(f"{path} has format {results['format']!r:.20}, and this Twinrun reads up to {FORMAT}")
        if not shape(Results)(results):
            raise ValueError("it lacks something, or has it in another form")
    return results
