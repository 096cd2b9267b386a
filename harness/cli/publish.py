"""Ends a run: writes its reports, prints its summary, and gives its exit status."""

from __future__ import annotations

from pathlib import Path

import click
from rich.console import Console

from ..report import ci, words
from ..report.folder import write_reports
from ..report.stale import INDEX, reports_in
from ..report.words import tame
from ..result import Results, is_bad_input
from ..run.outcome import exit_status
from ..support.files import WriteError


def say(out: Console, line: str) -> None:
    """Print one line, which is never wrapped."""
    out.print(tame(line), soft_wrap=True)


def note(out: Console, text: str) -> None:
    """Tell the user something that is no part of a result."""
    say(out, f"Note: {text}.")


def publish(out: Console, results: Results, reports: Path) -> int:
    """Write the reports and print the summary. Return the exit status."""
    if ci.on_github():
        for command in ci.annotation_commands(results):
            click.echo(command)
    failure = ""
    summary = f"{words.summary(results)}."
    try:
        write_reports(results, reports)
        summary += f" Report: {reports / INDEX}"
    except WriteError as error:
        failure = str(error)
        if reports_in(reports):
            failure += f"; what is in {reports} is not a whole report of this run"
    try:
        ci.append_step_summary(results)
    except WriteError as error:
        note(out, str(error))
    say(out, summary)

    # As with any other bad input, one line on standard error says what is to be mended.
    problems = [_errors_in_one_line(results), failure]
    if any(problems):
        click.echo(words.error_line("; and ".join(filter(None, problems))), err=True)
    return exit_status(results, was_reported=not failure)


def _errors_in_one_line(results: Results) -> str:
    errors = list(dict.fromkeys(case["error"] for case in results["cases"] if is_bad_input(case)))
    if len(errors) > 1:
        return f"{errors[0]} (and {words.plural(len(errors) - 1, 'more error')})"
    return "".join(errors)
