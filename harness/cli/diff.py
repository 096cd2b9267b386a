"""The commands that run many worlds in worker processes: `diff` and `mutate`."""

from __future__ import annotations

import re
import secrets
from pathlib import Path

import click

from ..report.stale import remove_reports
from ..support.errors import InputError
from . import options
from .request import Request

_RANDOM_SEEDS = 1 << 40
_SECONDS_IN = {"s": 1, "m": 60, "h": 3600}


def _seed(text: str) -> int:
    if text.lower() == "random":
        return secrets.randbelow(_RANDOM_SEEDS)
    return int(options.SEED(text))


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter(f"{text!r} is not I/N, with I from 1 to N")
    return int(match[1]), int(match[2])


def _duration(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smh])", text.lower())
    if not match or not float(match[1]):
        raise click.BadParameter(f"{text!r} is not a time such as 30s, 10m or 2h")
    return float(match[1]) * _SECONDS_IN[match[2]]


def _effort(text: str) -> float:
    if not re.fullmatch(r"\d{1,6}(?:\.\d+)?", text):
        raise click.BadParameter(f"{text!r} is not a number such as 10 or 0.5")
    return float(text)


_effort_option = click.option(
    "--effort", type=_effort, default="1", metavar="N", help="Multiply the search's budget; 0 turns it off."
)


class _Reporting(click.Command):
    """A command that writes reports. Even if its options are refused, it leaves no earlier report to be read as its."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse as usual. If that fails after `--reports` has been settled, remove the reports there."""
        try:
            return super().parse_args(ctx, args)
        except click.UsageError:
            if isinstance(ctx.params.get("reports"), Path):
                remove_reports(ctx.params["reports"])
            raise


@click.command(cls=_Reporting)
@click.argument("cases", nargs=-1)
@options.together(options.worlds, options.original, options.port, options.floats, options.jobs, options.reports)
@click.option("--seed", type=_seed, default="0", metavar="FIRST|random", help="World k has seed FIRST + k.")
@click.option("--fail-fast", is_flag=True, help="Stop at the first mismatch, unshrunk.")
@_effort_option
@click.option("--for", "seconds", type=_duration, metavar="TIME", help="Run for this long in all, such as 10m.")
@click.option("--shard", type=_shard, metavar="I/N", help="Run one part of the worlds, for `twinrun merge`.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster.")
@click.option("--disassembly/--no-disassembly", default=None, help="Show your game's code [default: unless in CI].")
@click.option("--watch", is_flag=True, help="Run again whenever a case or a port is saved.")
@click.option("--open", "open_report", is_flag=True, help="Open the report in a browser.")
@options.project
def diff(
    *,
    cases: tuple[str, ...],
    worlds: int | None,
    original: Path | None,
    port: Path | None,
    floats: str | None,
    jobs: int | None,
    reports: Path,
    seed: int,
    fail_fast: bool,
    effort: float,
    seconds: float | None,
    shard: tuple[int, int] | None,
    scheduler: str | None,
    disassembly: bool | None,
    watch: bool,
    open_report: bool,
    examples: bool,
    folder: Path,
) -> int:
    """Run cases on random worlds, and compare port and original."""
    remove_reports(reports)  # before all else, since the run can be killed at any moment
    from ..report import ci
    from .session import Session
    from .watch import watch_files

    if seconds and worlds:
        raise InputError("give -n or --for, not both")
    request = Request(
        cases=cases,
        examples=examples,
        folder=folder,
        original=original,
        floats=floats,
        worlds=worlds,
        jobs=jobs,
        reports=reports,
        disassembly=not ci.running() if disassembly is None else disassembly,
        port=port,
        seed=seed,
        fail_fast=fail_fast,
        effort=effort,
        seconds=seconds,
        shard=shard,
        scheduler=scheduler,
    )

    def run() -> int:
        with Session(request) as session:
            session.run()
            return session.report(open_report)

    if watch:
        return watch_files(run, request)
    return run()


@click.command(cls=_Reporting, short_help="Plant small faults in the port.")
@click.argument("cases", nargs=-1)
@click.option("--file", "files", type=options.PATH, multiple=True, help="Only this file of the port.")
@options.together(options.worlds, options.original, options.floats, options.jobs, options.reports, options.project)
@_effort_option
def mutate(
    *,
    cases: tuple[str, ...],
    files: tuple[Path, ...],
    worlds: int | None,
    original: Path | None,
    floats: str | None,
    jobs: int | None,
    reports: Path,
    effort: float,
    examples: bool,
    folder: Path,
) -> int:
    """Plant small faults in the port, and list those that `diff` would not catch."""
    remove_reports(reports)
    from .session import Session

    request = Request(
        cases=cases,
        examples=examples,
        folder=folder,
        original=original,
        floats=floats,
        worlds=worlds,
        jobs=jobs,
        reports=reports,
        disassembly=False,
        effort=effort,
    )
    with Session(request) as session:
        session.run()
        session.mutate(files)
        return session.report()
