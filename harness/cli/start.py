"""The commands that write a project's files: `init` and `new`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import click

from . import options


def _print(lines: Iterable[str]) -> None:
    """Print lines that may hold names from a user's files, without letting those control the terminal."""
    from ..report.words import tame

    for line in lines:
        click.echo(tame(line))


@click.command()
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option("--original", type=options.PATH, required=True, help="Your own ROM, disc or executable.")
@options.program
def init(folder: Path, original: Path, machine: str | None, base: int | None, symbols: tuple[Path, ...]) -> int:
    """Make a project for your own game. It overwrites nothing."""
    from ..draft.scaffold import scaffold

    _print(scaffold(folder, original, machine, base, symbols))
    return 0


@click.command()
@click.argument("target")
@click.option("--name", help="The case's name [default: from the routine's].")
@click.option("--game", help="Which game, if the project has several.")
@click.option("--force", is_flag=True, help="Draft an existing case again. The old file is kept beside it.")
@click.option("--state", type=options.PATH, help="A save state to study the routine on, and to run the case on.")
@click.option("--overlay", "overlays", multiple=True, metavar="NAME", help="A further overlay to have in memory.")
@options.together(options.original, options.folder)
def new(
    target: str,
    name: str | None,
    game: str | None,
    force: bool,
    state: Path | None,
    overlays: tuple[str, ...],
    original: Path | None,
    folder: Path,
) -> int:
    """Study a routine, and write a case and an empty port. TARGET is a symbol or an address (odd for Thumb)."""
    from ..draft.new import add_case

    routine = options.number(target) if target[:1].isdigit() else target
    _print(add_case(folder, routine, name, game, original, force=force, state=state, overlays=overlays))
    return 0
