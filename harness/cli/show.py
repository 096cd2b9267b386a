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
    from ..check.comparison import Comparison
    from ..check.trial import Trial
    from ..check.world_id import WorldId
    from ..project import Project
    from ..result import Finding
    from ..run.cases import CaseChooser
    from ..run.subject import Subject
    from ..world.image import WorldImage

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
@click.option(
    "--set",
    "settings",
    type=_setting,
    multiple=True,
    metavar="PATH=VALUE",
    help="Change a field first; with no world named, the others are 0.",
)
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
    from ..world.named_values import to_plain
    from ..world.saved import SavedWorld

    ways_named = sum(way is not None for way in (seed, world_file, row))
    if ways_named not in ((0, 1) if settings else (1,)) or (recording is None) != (row is None):
        raise InputError("name one world: --seed N, --world FILE, or --recording FILE with --row N")
    if recording and (settings or original):
        raise InputError("a recording knows only its own worlds, so it takes no --set or --original")
    world_id = WorldId(seed=seed, file=world_file, row=row)
    project = options.load_project(examples, folder, [case])
    subject = _subject(project, CaseChooser(project, floats=floats, port=port), case, original, recording)

    with closing(open_comparison(subject)) as comparison, comparison.case_code():
        assert isinstance(comparison, Comparison)
        world = _world(comparison, world_id, dict(settings))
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
        finding["label"] = world_id.label if ways_named else "as given"
        if settings and ways_named:
            finding["label"] += " with changes"
        if trial.verdict == "mismatch" and not debug:
            _diagnose(comparison, None if settings else world_id, world, trial, finding)
        terminal.show(terminal.console(), terminal.world_parts(case, comparison.origin, finding))
        if debug:
            explanation.debug()
    return outcome.STATUS_OF_VERDICT[trial.verdict]


def _world(comparison: Comparison, world_id: WorldId, settings: dict[str, Any]) -> WorldImage:
    """Make the world that is named, with some fields changed. If none is named, all the other fields are 0."""
    from ..world.named_values import from_plain, with_values

    if all(way is None for way in world_id):
        return from_plain(comparison.bound_world, settings)
    world = comparison.world(world_id)
    return with_values(comparison.bound_world, world, settings) if settings else world


def _diagnose(
    comparison: Comparison, world_id: WorldId | None, world: WorldImage, trial: Trial, finding: Finding
) -> None:
    """Name the faulty line, as `diff` does. A world that has no id gets one by being saved for a moment."""
    import tempfile

    from ..check.diagnosis.diagnose import Inquiry, diagnose
    from ..check.options import Options
    from ..check.totals import Group, Totals
    from ..check.world_id import WorldId
    from ..world.named_values import to_plain
    from ..world.saved import SavedWorld

    with tempfile.TemporaryDirectory(prefix="twinrun-") as folder:
        if world_id is None:
            world_id = WorldId(file=Path(folder, "world.json"))
            saved = SavedWorld(comparison.case.name, to_plain(comparison.bound_world, world), state=comparison.state)
            saved.write(Path(folder, "world.json"), "")
        totals = Totals()
        assert trial.signature
        totals.fail(trial.signature, Group(trial.verdict, world_id, stop=trial.stop))
        diagnose(Inquiry(comparison, totals, Options(), True, world_id, finding))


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
