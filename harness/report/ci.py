"""The reports for CI systems: JUnit XML, and GitHub's step summary and annotations."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

from ..result import CaseResult, Finding, Results, has_a_fix, is_excused, lost_functions
from ..support import files
from . import diagnoses, functions, terminal, words
from .words import tame

_JUNIT_TAGS = {"mismatch": "failure", "inconclusive": "error", "error": "error", "pending": "skipped"}
"""An inconclusive case is no skip, since a skip passes for success. A pending one is judged by the merge's report."""

_MOST_ROWS_OF_A_SWEEP = 100
"""GitHub drops a job's summary that is larger than 1 MiB."""
_MOST_ANNOTATED_FUNCTIONS = 10
"""GitHub shows no more errors than this for one step."""

_ESCAPED_IN_MESSAGES = "%\r\n"
_ESCAPED_IN_PROPERTIES = "%\r\n:,"


def running() -> bool:
    """Say whether this is a CI job, whose reports and logs may be published."""
    return os.environ.get("CI", "").lower() not in ("", "0", "false")


def on_github() -> bool:
    """Say whether this is a job of GitHub Actions."""
    return os.environ.get("GITHUB_ACTIONS") == "true"


def junit(results: Results) -> bytes:
    """Return the contents of junit.xml. Only a case that is equal is a test that passed."""
    tests = [_junit_test(case) for case in results["cases"]]
    for function in lost_functions(results):
        lost = ElementTree.Element("testcase", classname=tame(function["unit"]), name=tame(function["name"]), time="0")
        ElementTree.SubElement(lost, "error", message=f"it is now {words.UNRUN[function['state']]}")
        tests.append(lost)
    if results["partial"]:
        # The cases that never began have no entry, and those that had ended may all have passed.
        whole_run = ElementTree.Element("testcase", classname="twinrun", name="the whole run", time="0")
        ElementTree.SubElement(whole_run, "error", message="the run ended early")
        tests.append(whole_run)
    counts = Counter(outcome.tag for test in tests for outcome in test)
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        suites,
        "testsuite",
        name="twinrun",
        tests=str(len(tests)),
        failures=str(counts["failure"]),
        errors=str(counts["error"]),
        skipped=str(counts["skipped"]),
    )
    suite.extend(tests)
    data: bytes = ElementTree.tostring(suites, encoding="utf-8", xml_declaration=True)
    return data


def _junit_test(case: CaseResult) -> ElementTree.Element:
    if "unit" in case:
        group, name = case["unit"], case["name"]
    else:
        group, name = case["game"], f"{case['name']} [{words.against(case)}]"
    test = ElementTree.Element("testcase", classname=tame(group), name=tame(name), time=str(case["seconds"]))
    tag = _JUNIT_TAGS.get(words.standing(case))
    if tag and is_excused(case):
        message = f"{case['verdict']}, but no worse than the baseline: {words.reason(case)}"
        ElementTree.SubElement(test, "skipped", message=tame(message))
    elif tag:
        outcome = ElementTree.SubElement(test, tag, message=tame(words.reason(case)))
        outcome.text = terminal.as_text(terminal.case_parts(case))
    if case.get("proved"):
        ElementTree.SubElement(ElementTree.SubElement(test, "properties"), "property", name="proved", value="true")
    if lines := words.search_in_full(case):
        ElementTree.SubElement(test, "system-out").text = "\n".join(map(tame, lines))
    return test


def step_summary(results: Results) -> str:
    """Return the run's table in Markdown, for the page of a job on GitHub."""
    if "sweep" in results:
        return _sweep_summary(results)
    lines = [
        f"### Twinrun: {words.summary(results)}",
        "",
        "| Verdict | Case | Against | Worlds | Coverage | |",
        "|---|---|---|---|---|---|",
    ]
    for case in results["cases"]:
        why = words.proof(case) if case["verdict"] == "equal" else words.reason(case)
        cells = [words.standing(case), case["name"], words.against(case), words.worlds(case), words.coverage(case), why]
        lines.append(_markdown_row(cells))
    return "\n".join(lines) + "\n"


def _sweep_summary(results: Results) -> str:
    """A sweep's table has only the functions that need attention."""
    lines = [f"### Twinrun: {words.summary(results)}"]
    rows = [row for row in functions.listed(results) if row.needs_attention]
    if rows:
        lines += ["", "| Verdict | Function | Unit | Baseline | |", "|---|---|---|---|---|"]
    for row in rows[:_MOST_ROWS_OF_A_SWEEP]:
        lines.append(_markdown_row([row.state, row.name, row.unit, row.change, row.remark]))
    if len(rows) > _MOST_ROWS_OF_A_SWEEP:
        lines += ["", f"The report lists {len(rows) - _MOST_ROWS_OF_A_SWEEP:,} more."]
    return "\n".join(lines) + "\n"


def _markdown_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(map(_plain_markdown, cells)) + " |"


def append_step_summary(results: Results) -> None:
    """Add the run's table to the job's summary, if GitHub has named a file for that. This may raise WriteError."""
    name = os.environ.get("GITHUB_STEP_SUMMARY")
    if name:
        with files.writing(Path(name)), open(name, "a", encoding="utf-8") as file:
            file.write(step_summary(results))


def _plain_markdown(text: str) -> str:
    """Write all ASCII punctuation as character references, so that none of it acts as markup."""
    return re.sub(r"[!-/:-@\[-`{-~]", lambda match: f"&#{ord(match[0])};", tame(text).replace("\n", " "))


def annotation_commands(results: Results) -> Iterator[str]:
    """Yield the lines that make GitHub annotate whatever fails a run."""
    cases = results["cases"]
    if "sweep" in results:
        failing = [case for case in cases if case["verdict"] != "equal" and not is_excused(case)]
        cases = sorted(failing, key=lambda case: case["verdict"] != "mismatch")[:_MOST_ANNOTATED_FUNCTIONS]
    for case in cases:
        yield from error_commands(case)


def error_commands(case: CaseResult) -> Iterator[str]:
    """Yield the lines that make GitHub annotate a case's failures, each on the port's line if that is known."""
    standing = words.standing(case)
    if standing in ("equal", "pending"):
        return
    title = _escaped(f"{case['name']}: {standing} against the {words.against(case)}", _ESCAPED_IN_PROPERTIES)
    for finding in case["findings"]:
        lines = [words.headline(finding), finding.get("cause"), finding["replay"]]
        if has_a_fix(finding):
            lines.insert(1, diagnoses.fix(finding["diagnosis"]["fix"]))
        message = _escaped("\n".join(filter(None, lines)), _ESCAPED_IN_MESSAGES)
        yield f"::error {_place(finding)}title={title}::{message}"
    if standing == "error" or not case["findings"]:
        yield f"::error title={title}::{_escaped(words.reason(case), _ESCAPED_IN_MESSAGES)}"


def _place(finding: Finding) -> str:
    """Return the properties that put an annotation on the port's line, or "" if the finding has no such line."""
    file, _, line = finding.get("port_line", "").rpartition(":")
    if not file or not line.isdigit():
        return ""
    return f"file={_escaped(_within_repository(file), _ESCAPED_IN_PROPERTIES)},line={line},"


def _within_repository(file: str) -> str:
    """GitHub wants a path from the top of the repository, and results have it from the working directory."""
    path = Path(file).resolve()
    checkouts = [folder for folder in path.parents if (folder / ".git").exists()]
    workspace = os.environ.get("GITHUB_WORKSPACE")
    if workspace and path.is_relative_to(Path(workspace).resolve()):
        # The repository may be checked out into a folder of the workspace, and may have submodules of its own.
        top = Path(workspace).resolve()
        inside = [folder for folder in checkouts if folder.is_relative_to(top)]
        return path.relative_to(inside[-1] if inside else top).as_posix()
    if checkouts:
        return path.relative_to(checkouts[0]).as_posix()
    return file


def _escaped(text: str, special: str) -> str:
    return "".join(f"%{ord(character):02X}" if character in special else character for character in tame(text))
