"""The `record` command."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

from ..result import CaseResult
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
    from ..check.alone import check_alone
    from ..check.options import Options
    from ..report import terminal
    from ..run import record as recorder
    from ..run.cases import CaseChooser
    from ..sides.recording import recordings_of
    from .publish import say

    project = options.load_project(examples, folder, cases)
    out = terminal.console()
    if output and len(cases) > 1:
        raise InputError("--output takes one case")
    named = project.select(cases)
    run_options = Options(worlds=worlds, first_seed=seed)
    results: dict[str, CaseResult] = {}
    for case in dict.fromkeys(each for caller in named for each in (*caller.foundations, caller)):
        path = original or project.originals.get(case.game.name)
        if path is None:
            raise InputError(f"name the original of {case.game.title} with --original")
        CaseChooser(project).against_original([case.name], path)  # this refuses a file that the case cannot run on
        program = project.program(case.game, path)
        # A caller's recording is equal only beside one of each callee, so a callee that has none is recorded too.
        if case not in named and (output or recordings_of(case)):
            results[case.name] = check_alone(replace(case, floats=floats or case.floats), program, run_options)
            continue
        # The bundled cases lie inside the installed package, which is no place for a user's files.
        recordings = case.folder / "recordings" if case.folder and not examples else Path()
        result, file = recorder.record(
            replace(case, floats=floats or case.floats),
            program,
            output,
            recordings,
            replace(run_options, callees=list(results.values())),
            source,
        )
        results[case.name] = result
        terminal.show(out, terminal.case_parts(result))
        say(out, f"Recorded {result['worlds']:,} worlds in {file}")
    return 0
