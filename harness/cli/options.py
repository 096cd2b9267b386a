"""Options and value types that several commands share."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ..project import Project

PATH = click.Path(path_type=Path)
LAST_SEED = 1 << 62
SEED = click.IntRange(0, LAST_SEED)


def number(text: str) -> int:
    """Decimal, or hexadecimal with 0x."""
    try:
        return int(text, 16 if "x" in text.lower() else 10)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a number such as 4096 or 0x1000") from None


def together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def apply(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


folder = click.option("--project", "folder", type=PATH, default=".", help="The folder with cases/ and port/.")
project = together(click.option("--examples", is_flag=True, help="Use the bundled cases."), folder)
original = click.option("--original", type=PATH, help="Your own ROM, disc or executable.")
floats = click.option("--floats", type=click.Choice(["console", "truncate"]), help="The PS2's float model.")
port = click.option("--port", type=PATH, help="A native library or a rebuilt ELF, in place of the Python port.")
worlds = click.option(
    "-n", "--worlds", type=click.IntRange(1, LAST_SEED), help="How many worlds [default: each case's own]."
)
reports = click.option(
    "--reports", type=PATH, default="reports", show_default=True, help="Where reports and worlds go."
)
jobs = click.option(
    "-j", "--jobs", type=click.IntRange(1, 1024), help="How many processes [default: one for each core]."
)
program = together(
    click.option("--machine", type=click.Choice(["gba", "ps2", "arm", "aarch64"]), help="Needed for raw code."),
    click.option("--base", type=number, metavar="ADDR", help="Where raw code goes."),
    click.option("--symbols", type=PATH, multiple=True, help="An ELF, ld map, symbol_addrs.txt, .sym or Ghidra CSV."),
)


def project_folder(examples: bool, folder: Path) -> Path:
    from .. import project

    return project.examples() if examples else folder


def load_project(examples: bool, folder: Path) -> Project:
    from ..project import Project

    return Project(project_folder(examples, folder))


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
