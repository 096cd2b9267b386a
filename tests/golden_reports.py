"""Draws every report of the results that are stored in tests/golden/, to be compared with the files beside them.

After changing a reporter on purpose, run `python -m tests.golden_reports` to rewrite those files.
"""

import re
import shutil
from pathlib import Path

from harness.report import ci, html, terminal, words
from harness.report.folder import read_results, results_json

GOLDEN = Path(__file__).parent / "golden"


def reports_of(stored):
    """Return the text of each report of one results file, by the name of its golden file."""
    results = read_results(stored)
    parts = [part for case in results["cases"] for part in terminal.case_parts(case)]
    parts += [part for mutation in results.get("mutation", ()) for part in terminal.mutation_parts(mutation)]
    reports = {
        "terminal.txt": f"{terminal.as_text(parts)}\n{words.summary(results)}\n",
        "results.json": results_json(results).decode(),
        "junit.xml": ci.junit(results).decode() + "\n",
        "summary.md": ci.step_summary(results),
    }
    for case in results["cases"]:
        if case["findings"]:
            in_full = terminal.world_parts(case["name"], case["origin"], case["findings"][0])
            reports[f"show-{case['name']}.txt"] = terminal.as_text(in_full) + "\n"
    for name, page in html.pages(results):
        # The style and the script are the same in every page, and the tests in a browser check them.
        reports[name] = re.sub(r"(?s)<(style|script)>.*?</\1>", r"<\1>...</\1>", page) + "\n"
    return reports


def rewrite():
    for stored in GOLDEN.glob("*.json"):
        folder = stored.with_suffix("")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for name, text in reports_of(stored).items():
            (folder / name).write_bytes(text.encode())


if __name__ == "__main__":
    rewrite()
