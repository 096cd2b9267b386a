"""Reports for CI systems: JUnit XML, and GitHub's step summary and annotations."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from xml.etree import ElementTree

from ..result import CaseResult, Results
from . import terminal, words
from .words import tame

_IN_MESSAGE, _IN_PROPERTY = "%\r\n", "%\r\n:,"
"""What GitHub's workflow commands need escaped."""


def running() -> bool:
    """Whether this is a CI job, whose reports and logs may be published."""
    return os.environ.get("CI", "").lower() not in ("", "0", "false")


def junit(results: Results) -> bytes:
    """A mismatch is a failure and an inconclusive case is an error: neither may pass for a skip."""
    cases = results["cases"]
    tags = {"mismatch": "failure", "inconclusive": "error"}
    counts = {f"{tag}s": str(sum(case["verdict"] == verdict for case in cases)) for verdict, tag in tags.items()}
    suite = ElementTree.Element("testsuite", counts, name="twinrun", tests=str(len(cases)))
    for case in cases:
        name = tame(f"{case['name']} [{words.against(case)}]")
        test = ElementTree.SubElement(
            suite, "testcase", classname=tame(case["game"]), name=name, time=str(case["seconds"])
        )
        if case["verdict"] in tags:
            element = ElementTree.SubElement(test, tags[case["verdict"]], message=tame(words.reason(case)))
            element.text = terminal.as_text(terminal.case_parts(case))
    suites = ElementTree.Element("testsuites")
    suites.append(suite)
    data: bytes = ElementTree.tostring(suites, encoding="utf-8", xml_declaration=True)
    return data


def _markdown(text: str) -> str:
    return re.sub(r"[!-/:-@\[-`{-~]", lambda match: f"&#{ord(match[0])};", tame(text).replace("\n", " "))


def step_summary(results: Results) -> str:
    lines = [
        f"### Twinrun: {terminal.summary(results)}",
        "",
        "| Verdict | Case | Against | Worlds | Coverage | |",
        "|---" * 6 + "|",
    ]
    for case in results["cases"]:
        why = "" if case["verdict"] == "equal" else words.reason(case)
        cells = [case["verdict"], case["name"], words.against(case), words.worlds(case), words.coverage(case), why]
        lines.append("| " + " | ".join(map(_markdown, cells)) + " |")
    return "\n".join([*lines, ""])


def _escaped(text: str, special: str = _IN_MESSAGE) -> str:
    return "".join(f"%{ord(character):02X}" if character in special else character for character in tame(text))


def error_commands(case: CaseResult) -> Iterator[str]:
    if case["verdict"] == "equal":
        return
    title = _escaped(f"{case['name']}: {case['verdict']} against the {words.against(case)}", _IN_PROPERTY)
    for finding in case["findings"]:
        file, _, line = finding.get("port_line", "").rpartition(":")
        place = f"file={_escaped(file, _IN_PROPERTY)},line={line}," if file and line.isdigit() else ""
        message = "\n".join(filter(None, [words.headline(finding), finding.get("cause"), finding["replay"]]))
        yield f"::error {place}title={title}::{_escaped(message)}"
    if not case["findings"]:
        yield f"::error title={title}::{_escaped(words.reason(case))}"
