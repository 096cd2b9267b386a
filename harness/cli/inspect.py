"""The commands that work in this process: list, show and record."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..support.errors import InputError
from . import options


@click.command("list")
@options.project
def list_cases(examples: bool, folder: Path) -> int:
    """The cases, and what each can run against."""
    from ..report.words import tame
    from ..sides.recording import recordings_of

    cases = options.load_project(examples, folder).cases.values()
    width = max(len(case.name) for case in cases)
    for game in dict.fromkeys(case.game for case in cases):
        click.echo(tame(game.title))
        for case in (case for case in cases if case.game is game):
            kinds = {"original": not case.stand_in_only, "recording": recordings_of(case), "stand-in": game.stand_in}
            against = ", ".join(kind for kind, available in kinds.items() if available)
            click.echo(tame(f"  {case.name:{width}}  {against:29}  {case.summary}").rstrip())
    return 0


def _setting(text: str) -> tuple[str, Any]:
    path, equals, value = text.partition("=")
    if not equals:
        raise click.BadParameter(f"{text!r} is not PATH=VALUE")
    try:
        return path.strip(), int(value, 16) if value.strip(" -").lower().startswith("0x") else json.loads(value)
    except (ValueError, RecursionError):
        return path.strip(), value.strip()


@click.command()
@click.argument("case")
@click.option("--seed", type=options.SEED, help="The world with this seed.")
@click.option("--world", type=options.PATH, help="A saved world.")
@click.option("--recording", type=options.PATH, help="Run against a recording; --row picks its world.")
@click.option("--row", type=click.IntRange(0), help="The recording's world with this number, from 0.")
@options.together(options.original, options.port, options.floats)
@click.option("--set", "settings", type=_setting, multiple=True, metavar="PATH=VALUE", help="Change a field first.")
@click.option("--save", type=options.PATH, help="Write the world to a file.")
@click.option("--trace", is_flag=True, help="List the original's instructions around the divergence.")
@click.option("--pdb", "debug", is_flag=True, help="Stop the port in pdb at the divergence.")
@options.project
def show(case: str, recording: Path | None, settings: tuple[tuple[str, Any], ...], **given: Any) -> int:
    """One world, in full."""
    from ..check.comparison import WorldId
    from ..check.explain.explanation import Detail, Explanation
    from ..report import terminal
    from ..report.words import tame
    from ..run import targets
    from ..world.named_values import to_plain, with_values
    from ..world.saved import SavedWorld

    source = WorldId(seed=given["seed"], file=given["world"], row=given["row"])
    if sum(part is not None for part in source) != 1 or (recording is None) != (source.row is None):
        raise InputError("name one world: --seed N, --world FILE, or --recording FILE with --row N")
    if recording and (settings or given["original"]):
        raise InputError("a recording knows only its own worlds, so it takes no --set or --original")
    project = options.load_project(given["examples"], given["folder"])
    if recording:
        target = targets.Target(project.root, case, "recording", recording)
    elif (target := targets.choose(project, [case], given["original"])[0][0]).against == "recording":
        raise InputError(f"the case {case} has only recordings here: pass --original, or --recording with --row")
    comparison = targets.build_comparison(project, replace(target, floats=given["floats"], port=given["port"]))
    with comparison.case_code():
        world = with_values(comparison.bound_world, comparison.world(source), dict(settings))
        if given["save"]:
            saved = SavedWorld(case, to_plain(comparison.bound_world, world), state=comparison.state)
            saved.write(given["save"], "Saved by `twinrun show`.")
        if reason := comparison.excluded_by(world):
            click.echo(tame(f"INCONCLUSIVE  {case}  this world is excluded by {reason!r}"))
            return 3
        trial = comparison.trial(world, comparison.observe(source, world), thorough=True)
        explanation = Explanation(
            comparison, world, trial, Detail(trace=given["trace"], rows=400, frames=3, fields=2000)
        )
        finding = explanation.finding()
        finding["label"] = source.label + " with changes" * bool(settings)
        terminal.show(terminal.console(), terminal.world_parts(case, comparison.origin, finding))
        if given["debug"]:
            explanation.debug()
    return {"equal": 0, "mismatch": 1, "inconclusive": 3}[trial.verdict]


@click.command(short_help="Save what your original does, for CI.")
@click.argument("cases", nargs=-1, required=True)
@options.together(options.original, options.worlds, options.floats)
@click.option("--seed", type=options.SEED, default=0, help="The first seed.")
@click.option("--source", default="", help='Where the original came from, such as "a dump of my cartridge".')
@click.option(
    "--output", type=options.PATH, help="The file to write [default: a new one in recordings/ beside the case]."
)
@options.project
def record(cases: tuple[str, ...], original: Path | None, output: Path | None, **given: Any) -> int:
    """Save what your original does, for `diff` to check where the game cannot go."""
    from ..check.conclude import Options
    from ..report import terminal
    from ..report.words import tame
    from ..run import record as recorder
    from ..run import targets

    project, out = options.load_project(given["examples"], given["folder"]), terminal.console()
    if output and len(cases) > 1:
        raise InputError("--output takes one case")
    for case in project.select(cases):
        path = original or project.originals.get(case.game.name)
        if path is None:
            raise InputError(f"name the original of {case.game.title} with --original")
        targets.against_original(project, [case.name], path)
        beside = case.folder / "recordings" if case.folder and not given["examples"] else Path()
        file = output or recorder.free_name(case, beside)
        chosen, settings = replace(case, floats=given["floats"] or case.floats), Options(given["worlds"], given["seed"])
        result = recorder.record(chosen, targets.program_of(case.game, path), file, settings, given["source"])
        terminal.show(out, terminal.case_parts(result))
        out.print(tame(f"Recorded {result['worlds']:,} worlds in {file}"), soft_wrap=True)
    return 0
