"""The `record` command."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

from ..support.errors import InputError
from . import options


@click.command(short_help="Save what your original does, for CI.")
@click.argument("cases", nargs=-1, required=True)
@options.together(options.original, options.worlds, options.floats)
@click.option("--seed", type=options.SEED, default=0, help="The first seed.")
@click.option("--source", default="", help='Where the original came from, such as "a dump of my cartridge".')
@click.option(
    "--output", type=options.PATH, help="The file to write [default: a new one in recordings/ beside the case]."
)
@options.project
def record(
    *,
    cases: tuple[str, ...],
    original: Path | None,
    worlds: int | None,
    floats: str | None,
    seed: int,
    source: str,
    output: Path | None,
    examples: bool,
    folder: Path,
) -> int:
    """Save what your original does, for `diff` to check where the game cannot go."""
    from ..check.options import Options
    from ..report import terminal
    from ..run import record as recorder
    from ..run.cases import CaseChooser
    from .publish import say

    project = options.load_project(examples, folder)
    out = terminal.console()
    if output and len(cases) > 1:
        raise InputError("--output takes one case")
    for case in project.select(cases):
        path = original or project.originals.get(case.game.name)
        if path is None:
            raise InputError(f"name the original of {case.game.title} with --original")
        CaseChooser(project).against_original([case.name], path)  # this refuses a file that the case cannot run on
        # The bundled cases lie inside the installed package, which is no place for a user's files.
        recordings = case.folder / "recordings" if case.folder and not examples else Path()
        result, file = recorder.record(
            replace(case, floats=floats or case.floats),
            project.program(case.game, path),
            output,
            recordings,
            Options(worlds=worlds, first_seed=seed),
            source,
        )
        terminal.show(out, terminal.case_parts(result))
        say(out, f"Recorded {result['worlds']:,} worlds in {file}")
    return 0
