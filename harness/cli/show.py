"""The `show` command, which runs one world in this process and prints all of it."""

from __future__ import annotations

import json
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..support.errors import InputError
from . import options

if TYPE_CHECKING:
    from ..project import Project
    from ..run.cases import CaseChooser
    from ..run.subject import Subject

_MOST_ROWS = 400
_MOST_FRAMES = 3
_MOST_FIELDS = 2000


def _setting(text: str) -> tuple[str, Any]:
    """Read PATH=VALUE. The value is a hexadecimal number, or JSON, or else text such as 1.5f."""
    path, equals, value = text.partition("=")
    if not equals:
        raise click.BadParameter(f"{text!r} is not PATH=VALUE")
    try:
        if value.strip(" -").lower().startswith("0x"):
            return path.strip(), int(value, 16)
        return path.strip(), json.loads(value)
    except (ValueError, RecursionError):
        return path.strip(), value.strip()


@click.command()
@click.argument("case")
@click.option("--seed", type=options.SEED, help="The world with this seed.")
@click.option("--world", "world_file", type=options.PATH, help="A saved world.")
@click.option("--recording", type=options.PATH, help="Run against a recording; --row picks its world.")
@click.option("--row", type=click.IntRange(0), help="The recording's world with this number, from 0.")
@options.together(options.original, options.port, options.floats)
@click.option("--set", "settings", type=_setting, multiple=True, metavar="PATH=VALUE", help="Change a field first.")
@click.option("--save", type=options.PATH, help="Write the world to a file.")
@click.option("--trace", is_flag=True, help="List the original's instructions around the divergence.")
@click.option("--pdb", "debug", is_flag=True, help="Stop the port in pdb at the divergence.")
@options.project
def show(
    *,
    case: str,
    seed: int | None,
    world_file: Path | None,
    recording: Path | None,
    row: int | None,
    original: Path | None,
    port: Path | None,
    floats: str | None,
    settings: tuple[tuple[str, Any], ...],
    save: Path | None,
    trace: bool,
    debug: bool,
    examples: bool,
    folder: Path,
) -> int:
    """Show one world, in full."""
    from ..check.comparison import Comparison
    from ..check.explain.explanation import Detail, Explanation
    from ..check.world_id import WorldId
    from ..report import terminal
    from ..report.words import tame
    from ..run import outcome
    from ..run.cases import CaseChooser
    from ..run.subject import open_comparison
    from ..world.named_values import to_plain, with_values
    from ..world.saved import SavedWorld

    ways_named = sum(way is not None for way in (seed, world_file, row))
    if ways_named != 1 or (recording is None) != (row is None):
        raise InputError("name one world: --seed N, --world FILE, or --recording FILE with --row N")
    if recording and (settings or original):
        raise InputError("a recording knows only its own worlds, so it takes no --set or --original")
    world_id = WorldId(seed=seed, file=world_file, row=row)
    project = options.load_project(examples, folder, [case])
    subject = _subject(project, CaseChooser(project, floats=floats, port=port), case, original, recording)

    with closing(open_comparison(subject)) as comparison, comparison.case_code():
        assert isinstance(comparison, Comparison)
        world = comparison.world(world_id)
        if settings:
            world = with_values(comparison.bound_world, world, dict(settings))
        if save:
            saved = SavedWorld(case, to_plain(comparison.bound_world, world), state=comparison.state)
            saved.write(save, "Saved by `twinrun show`.")
        precondition = comparison.excluded_by(world)
        if precondition is not None:
            click.echo(tame(f"INCONCLUSIVE  {case}  this world is excluded by {precondition!r}"))
            return outcome.INCONCLUSIVE
        trial = comparison.try_world(world)
        detail = Detail(trace=trace, rows=_MOST_ROWS, frames=_MOST_FRAMES, fields=_MOST_FIELDS)
        explanation = Explanation(comparison, world, trial, detail)
        finding = explanation.finding()
        finding["label"] = f"{world_id.label} with changes" if settings else world_id.label
        terminal.show(terminal.console(), terminal.world_parts(case, comparison.origin, finding))
        if debug:
            explanation.debug()
    return outcome.STATUS_OF_VERDICT[trial.verdict]


def _subject(
    project: Project, chooser: CaseChooser, name: str, original: Path | None, recording: Path | None
) -> Subject:
    """Choose what to run the case against: the file that is named, or else the first thing that `diff` would use."""
    (case,) = project.select([name])
    if recording:
        return chooser.against_recording(case, recording)
    subject = next(each for each in chooser.choose([name], original) if each.name == name)
    if subject.against == "recording":
        raise InputError(f"the case {name} has only recordings here: pass --original, or --recording with --row")
    return subject
