"""The commands that run many worlds: diff, mutate and merge."""

from __future__ import annotations

import re
import secrets
from pathlib import Path
from typing import Any

import click

from ..support.errors import InputError
from . import options


def _seed(text: str) -> int:
    return secrets.randbelow(1 << 40) if text.lower() == "random" else int(options.SEED(text))


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter(f"{text!r} is not I/N, with I from 1 to N")
    return int(match[1]), int(match[2])


def _duration(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smh])", text.lower())
    if not match or not float(match[1]):
        raise click.BadParameter(f"{text!r} is not a time such as 30s, 10m or 2h")
    return float(match[1]) * {"s": 1, "m": 60, "h": 3600}[match[2]]


@click.command()
@click.argument("cases", nargs=-1)
@options.together(options.worlds, options.original, options.port, options.floats, options.jobs, options.reports)
@click.option("--seed", type=_seed, default="0", metavar="FIRST|random", help="World k has seed FIRST + k.")
@click.option("--fail-fast", is_flag=True, help="Stop at the first mismatch, unshrunk.")
@click.option("--for", "seconds", type=_duration, metavar="TIME", help="Run for this long in all, such as 10m.")
@click.option("--shard", type=_shard, metavar="I/N", help="Run one part of the worlds, for `twinrun merge`.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster.")
@click.option("--disassembly/--no-disassembly", default=None, help="Show your game's code [default: unless in CI].")
@click.option("--watch", is_flag=True, help="Run again whenever a case or a port is saved.")
@click.option("--open", "opens", is_flag=True, help="Open the report in a browser.")
@options.project
def diff(watch: bool, opens: bool, disassembly: bool | None, **given: Any) -> int:
    """Run cases on random worlds, and compare port and original."""
    from ..report import ci
    from .session import Session
    from .watch import watch_files

    if given["seconds"] and given["worlds"]:
        raise InputError("give -n or --for, not both")

    def run() -> int:
        with Session(disassembly=not ci.running() if disassembly is None else disassembly, **given) as session:
            session.run()
            return session.report(opens)

    return (
        watch_files(run, options.project_folder(given["examples"], given["folder"]), given["port"]) if watch else run()
    )


@click.command(short_help="Plant small faults in the port.")
@click.argument("cases", nargs=-1)
@click.option("--file", "files", type=options.PATH, multiple=True, help="Only this file of the port.")
@options.together(options.worlds, options.original, options.floats, options.jobs, options.reports, options.project)
def mutate(files: tuple[Path, ...], **given: Any) -> int:
    """Plant small faults in the port, and list those that no world catches."""
    from .session import Session

    with Session(disassembly=False, keep=True, **given) as session:
        session.run()
        session.mutate(files)
        return session.report()


@click.command()
@click.argument("folders", nargs=-1, required=True, type=options.PATH)
@options.reports
def merge(folders: tuple[Path, ...], reports: Path) -> int:
    """Join the reports of shards, and judge their coverage."""
    import shutil

    from ..report import folder, terminal
    from ..run.merge import merge as merged
    from .session import publish

    results = merged([(path, folder.read_results(path)) for path in folders])
    for path in folders:
        if (path / "worlds").is_dir() and path.resolve() != reports.resolve():
            shutil.copytree(path / "worlds", reports / "worlds", dirs_exist_ok=True)
    out = terminal.console()
    for case in results["cases"]:
        terminal.show(out, terminal.case_parts(case))
    return publish(out, results, reports)
