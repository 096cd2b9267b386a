"""The commands that run many worlds in worker processes: `diff` and `mutate`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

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
@click.option("--changed", is_flag=True, help="Keep the passes that nothing has changed for, and run the rest.")
@click.option("--for", "seconds", type=_duration, metavar="TIME", help="Run for this long in all, such as 10m.")
@click.option("--shard", type=options.shard, metavar="I/N", help="Run one part of the worlds, for `twinrun merge`.")
@options.together(options.scheduler, options.disassembly)
@click.option("--watch", is_flag=True, help="Run again whenever a case or a port is saved.")
@options.open_report
@options.project
def diff(*, disassembly: bool | None, watch: bool, open_report: bool, **asked: Any) -> int:
    """Run cases on random worlds, and compare port and original."""
    options.remove_earlier_reports(asked["reports"])  # before all else, since the run can be killed at any moment
    from ..report import ci
    from .session import Session

    request = Request(disassembly=not ci.running() if disassembly is None else disassembly, **asked)
    if request.seconds and request.worlds:
        raise InputError("give -n or --for, not both")
    if request.changed and request.shard:
        raise InputError("give --changed or --shard, not both: every shard has to run the same cases")
    if watch:
        from .diff_watch import Watcher

        return Watcher(request, open_report).watch()
    with Session(request) as session:
        session.load()
        session.run()
        return session.report(open_report)


@click.command(cls=options.Reporting, short_help="Plant small faults in the port.")
@click.argument("cases", nargs=-1)
@click.option("--file", "files", type=options.PATH, multiple=True, help="Only this file of the port.")
@options.together(options.worlds, options.original, options.floats, options.jobs, options.reports, options.project)
@options.effort
def mutate(*, files: tuple[Path, ...], **asked: Any) -> int:
    """Plant small faults in the port, and list those that `diff` would not catch."""
    remove_reports(asked["reports"])
    from .session import Session

    with Session(Request(**asked)) as session:
        session.load(keeps_results=False)
        session.run()
        session.mutate(files)
        return session.report()
