"""The `status` command."""

from __future__ import annotations

import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..report.words import tame
from ..support.files import WriteError
from . import options

if TYPE_CHECKING:
    from ..declare.game import Game
    from ..project import Project
    from ..run.catalogue import Catalogue, ListedGame


@click.command(short_help="Show where each function stands.")
@options.together(options.original, options.reports, options.project)
@click.option("--brief", is_flag=True, help="Leave out the functions that have no case.")
@click.option("--json", "as_json", is_flag=True, help="Print it all as JSON.")
@options.open_report
def status(
    *, original: Path | None, reports: Path, examples: bool, folder: Path, brief: bool, as_json: bool, open_report: bool
) -> int:
    """Show each function of the game with its latest verdict, and which to port next. No case is run."""
    import webbrowser

    from ..project import Project
    from ..report.status_terminal import game_lines
    from ..run.catalogue import read_catalogue, update, write_catalogue
    from ..run.ledger import Ledger
    from ..run.status import status_of, write_page

    root = options.project_folder(examples, folder)
    project = Project(root, may_be_empty=True, may_be_broken=True, follows_reads=True)
    ledger = Ledger(reports)
    catalogue = read_catalogue(ledger)
    update(catalogue, project, _programs(project, catalogue, original), math.inf, _say_why_it_waits)
    found = status_of(ledger, ledger.entries(), catalogue, project.sources)
    try:
        write_catalogue(ledger, catalogue)
        page = write_page(ledger, found)
        ending = f"Report: {page}"
        if open_report:
            webbrowser.open(page.resolve().as_uri())
    except WriteError as error:
        ending = f"Note: {error}."
    if as_json:
        click.echo(json.dumps(found))
    else:
        click.echo("\n\n".join([*("\n".join(game_lines(game, brief)) for game in found["games"]), tame(ending)]))
    project.refuse_if_broken()
    return 0


def _say_why_it_waits(game: ListedGame) -> None:
    if sys.stderr.isatty():
        click.echo(tame(f"Reading the calls of {game['title']}. The next time, they will be known."), err=True)


def _programs(project: Project, catalogue: Catalogue, original: Path | None) -> dict[Game, Path | None]:
    """Choose the file to read each game's functions from: the best original that is known, or else the stand-in."""
    from ..declare.program import open_original

    games = list(
        {game.name: game for game in (*project.games, *(case.game for case in project.cases.values()))}.values()
    )
    named = {program.game for program in open_original(games, original, project.program)} if original and games else ()
    paths: dict[Game, Path | None] = {}
    for game in games:
        listed = catalogue["games"].get(game.name)
        last_used = Path(listed["path"]) if listed and listed["is_original"] else None
        choices = [original if game in named else None, project.originals.get(game.name), last_used, game.stand_in]
        paths[game] = next((path for path in choices if path and path.exists()), None)
    return paths
