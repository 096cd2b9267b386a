"""The `sweep` command, which checks every function of two builds."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from ..report.stale import holds_results, remove_reports
from . import options


def _remove_old_reports(params: Mapping[str, Any]) -> None:
    """Remove the last run's reports, but for results that are the baseline. A replay leaves them all."""
    if not _is_replay(params):
        baseline = params.get("baseline")
        is_baseline = isinstance(baseline, Path) and holds_results(params["reports"], baseline)
        remove_reports(params["reports"], keep_results=is_baseline)


def _is_replay(params: Mapping[str, Any]) -> bool:
    return isinstance(params.get("seed"), int) or isinstance(params.get("world_file"), Path)


class _Sweeping(options.Reporting):
    """The options that decide what may be removed are eager, so they are known even if another is refused."""

    def remove_old_reports(self, params: Mapping[str, Any]) -> None:
        """Remove what a sweep with these options would have replaced."""
        _remove_old_reports(params)


@click.command(cls=_Sweeping, short_help="Check every function of two builds, with no case to write.")
@click.argument("original", type=options.PATH)
@click.argument("rebuilt", type=options.PATH, required=False)
@click.option("--only", multiple=True, metavar="NAME", help="Only this function; * and ? are wildcards.")
@click.option("--all", "run_identical", is_flag=True, help="Also run the functions whose code is identical.")
@click.option("--with", "libraries", type=options.PATH, multiple=True, help="Code and data that neither build has.")
@options.program
@click.option("--settings", type=options.PATH, help="Signatures and exemptions [default: twinrun-sweep.toml].")
@click.option("--baseline", type=options.PATH, is_eager=True, help="Earlier results. Fail only on what got worse.")
@click.option("-n", "--worlds", type=click.IntRange(1, options.LAST_SEED), help="How many worlds for each function.")
@click.option("--first-seed", type=options.first_seed, default="0", metavar="N|random", help="Try other worlds.")
@options.together(options.effort, options.fail_fast, options.jobs, options.reports)
@click.option("--shard", type=options.shard, metavar="I/N", help="Run one part of the functions, for `twinrun merge`.")
@options.together(options.scheduler, options.disassembly, options.open_report)
@click.option("--watch", is_flag=True, help="Run again whenever a build or the settings change.")
@click.option("--seed", type=options.SEED, is_eager=True, help="Show this one world of the function that --only names.")
@click.option("--world", "world_file", type=options.PATH, is_eager=True, help="The same, for a saved world.")
def sweep(**params: Any) -> int:
    """Check each function of REBUILT against the one of the same name in ORIGINAL.

    Each may be a linked program, an object, an archive or a folder of objects. In place of both, you can give a
    project's objdiff.json.
    """
    _remove_old_reports(params)  # before all else, since the run can be killed at any moment
    from ..sweep.baseline import Baseline
    from ..sweep.unchanged import EarlierResults
    from .sweep_request import SweepRequest
    from .sweep_session import SweepSession, replay
    from .watch import watch_files

    request = SweepRequest(**params)
    if _is_replay(params):
        return replay(request)
    # It is read once, because each run of `--watch` may write its results over it.
    baseline = Baseline(request.baseline) if request.baseline else None
    earlier = EarlierResults() if request.watch else None

    def run() -> int:
        with SweepSession(request, baseline, earlier) as session:
            return session.run()

    if request.watch:
        return watch_files(run, request.watched_files, lambda: _remove_old_reports(params))
    return run()
