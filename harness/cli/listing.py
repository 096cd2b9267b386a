"""The `list` command."""

from __future__ import annotations

from pathlib import Path

import click

from . import options

_WIDEST_KINDS = len("original, recording, stand-in")


@click.command("list")
@options.project
def list_cases(examples: bool, folder: Path) -> int:
    """List the cases, and what each can run against."""
    from ..project import Project
    from ..report.words import tame
    from ..sides.recording import recordings_of

    project = Project(options.project_folder(examples, folder), may_be_broken=True)
    cases = project.cases.values()
    name_width = max(len(case.name) for case in cases)
    for game in dict.fromkeys(case.game for case in cases):
        click.echo(tame(game.title))
        for case in cases:
            if case.game is not game:
                continue
            kinds = []
            if not case.stand_in_only:
                kinds.append("original")
            if recordings_of(case):
                kinds.append("recording")
            if game.stand_in:
                kinds.append("stand-in")
            click.echo(tame(f"  {case.name:{name_width}}  {', '.join(kinds):{_WIDEST_KINDS}}  {case.summary}").rstrip())
    project.refuse_if_broken()
    return 0
