"""The options and value types that several commands share."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..report.stale import INDEX, remove_reports
from ..report.status import FOLDER

if TYPE_CHECKING:
    from ..project import Project

Decorator = Callable[[Any], Any]

PATH = click.Path(path_type=Path)
LAST_SEED = 1 << 62
SEED = click.IntRange(0, LAST_SEED)
_MOST_JOBS = 1024
_RANDOM_SEEDS = 1 << 40


def number(text: str) -> int:
    """Read a number that is decimal, or hexadecimal with 0x."""
    try:
        return int(text, 16 if "x" in text.lower() else 10)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a number such as 4096 or 0x1000") from None


def first_seed(text: str) -> int:
    """Read a seed, or choose one for the word "random"."""
    if text.lower() == "random":
        return int.from_bytes(os.urandom(8)) % _RANDOM_SEEDS
    return int(SEED(text))


def shard(text: str) -> tuple[int, int]:
    """Read I/N, which names one of N parts of a run."""
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter(f"{text!r} is not I/N, with I from 1 to N")
    return int(match[1]), int(match[2])


def _effort(text: str) -> float:
    if not re.fullmatch(r"\d{1,6}(?:\.\d+)?", text):
        raise click.BadParameter(f"{text!r} is not a number such as 10 or 0.5")
    return float(text)


class Reporting(click.Command):
    """A command that writes reports. Even if its options are refused, it leaves no earlier report to be read as its."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse as usual. If that fails after `--reports` has been settled, remove the reports there."""
        try:
            return super().parse_args(ctx, args)
        except click.UsageError:
            if isinstance(ctx.params.get("reports"), Path):
                self.remove_old_reports(ctx.params)
            raise

    def remove_old_reports(self, params: Mapping[str, Any]) -> None:
        """Remove the earlier reports, given the options that have been read so far."""
        remove_earlier_reports(params["reports"])


def remove_earlier_reports(reports: Path) -> None:
    """Remove the last run's report, and the status page. The latest result of each case stays for the next page."""
    remove_reports(reports)
    with suppress(OSError):
        (reports / FOLDER / INDEX).unlink()


def together(*options: Decorator) -> Decorator:
    """Make one decorator of several options. The help lists them in this order."""

    def apply(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


class _LateChoice(click.Choice[str]):
    """A choice whose values are looked up only when it is used or shown, so that other commands start quickly."""

    def __init__(self, find_choices: Callable[[], Iterable[str]]) -> None:
        self._find_choices = find_choices
        self.case_sensitive = True

    @property
    def choices(self) -> Sequence[str]:  # type: ignore[override]
        """The values to choose from."""
        return tuple(self._find_choices())


def _machines() -> Iterable[str]:
    from ..platforms.registry import PLATFORMS

    return PLATFORMS


def _float_models() -> Iterable[str]:
    from ..platforms.registry import PLATFORMS

    return dict.fromkeys(model for platform in PLATFORMS.values() for model in platform.float_models)


folder = click.option("--project", "folder", type=PATH, default=".", help="The folder with cases/ and port/.")
project = together(click.option("--examples", is_flag=True, help="Use the bundled cases."), folder)
original = click.option("--original", type=PATH, help="Your own ROM, disc or executable.")
floats = click.option("--floats", type=_LateChoice(_float_models), help="The float model, if the machine has several.")
port = click.option("--port", type=PATH, help="A native library or a rebuilt ELF, in place of the Python port.")
worlds = click.option(
    "-n", "--worlds", type=click.IntRange(1, LAST_SEED), help="How many worlds [default: each case's own]."
)
# It is read before the other options, so that the old reports can be removed even if one of those is refused.
reports = click.option(
    "--reports", type=PATH, default="reports", show_default=True, is_eager=True, help="Where reports and worlds go."
)
jobs = click.option(
    "-j", "--jobs", type=click.IntRange(1, _MOST_JOBS), help="How many processes [default: one for each core]."
)
effort = click.option(
    "--effort", type=_effort, default="1", metavar="N", help="Multiply the search's budget; 0 turns it off."
)
fail_fast = click.option("--fail-fast", is_flag=True, help="Stop at the first mismatch, unshrunk.")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster.")
disassembly = click.option(
    "--disassembly/--no-disassembly", default=None, help="Show your game's code [default: unless in CI]."
)
open_report = click.option("--open", "open_report", is_flag=True, help="Open the report in a browser.")
program = together(
    click.option("--machine", type=_LateChoice(_machines), help="Needed for raw code."),
    click.option("--base", type=number, metavar="ADDR", help="Where raw code goes."),
    click.option("--symbols", type=PATH, multiple=True, help="An ELF, ld map, symbol_addrs.txt, .sym or Ghidra CSV."),
)


def project_folder(examples: bool, folder: Path) -> Path:
    """Return the folder that `--examples` and `--project` name between them."""
    from ..support import user_code

    return user_code.examples() if examples else folder


def load_project(examples: bool, folder: Path, wanted: Sequence[str] = ()) -> Project:
    """Load the project that `--examples` and `--project` name between them, or as much as some cases need."""
    from ..project import Project

    return Project(project_folder(examples, folder), wanted=wanted)


def cores() -> int:
    """Count the cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
