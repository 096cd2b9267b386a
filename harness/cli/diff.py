"""The commands that run many worlds in worker processes: `diff` and `mutate`."""

from __future__ import annotations

import re
from pathlib import Path

import click

from ..report.stale import remove_reports
from ..support.errors import InputError
from . import options
from .request import Request

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600}


def _duration(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smh])", text.lower())
    if not match or not float(match[1]):
        raise click.BadParameter(f"{text!r} is not a time such as 30s, 10m or 2h")
    return float(match[1]) * _SECONDS_IN[match[2]]


@click.command(cls=options.Reporting)
@click.argument("cases", nargs=-1)
@options.together(options.worlds, options.original, options.port, options.floats, options.jobs, options.reports)
@click.option("--seed", type=options.first_seed, default="0", metavar="FIRST|random", help="World k has seed FIRST+k.")
@options.fail_fast
@options.effort
@click.option("--for", "seconds", type=_duration, metavar="TIME", help="Run for this long in all, such as 10m.")
@click.option("--shard", type=options.shard, metavar="I/N", help="Run one part of the worlds, for `twinrun merge`.")
@options.together(options.scheduler, options.disassembly)
@click.option("--watch", is_flag=True, help="Run again whenever a case or a port is saved.")
@options.open_report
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
        return watch_files(run, request.watched_files, lambda: remove_reports(reports))
    return run()


@click.command(cls=options.Reporting, short_help="Plant small faults in the port.")
@click.argument("cases", nargs=-1)
@click.option("--file", "files", type=options.PATH, multiple=True, help="Only this file of the port.")
@options.together(options.worlds, options.original, options.floats, options.jobs, options.reports, options.project)
@options.effort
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
