"""The `merge` command, which joins the reports of shards."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from pathlib import Path

import click

from ..report.stale import holds_results, remove_reports
from ..result import Results
from ..support import files
from . import options

_DEPTH_OF_A_WORLD = 3
"""A saved world is worlds/CASE/FILE in its folder of reports."""


@click.command()
@click.argument("folders", nargs=-1, required=True, type=options.PATH)
@options.reports
def merge(folders: tuple[Path, ...], reports: Path) -> int:
    """Join the reports of shards, and give each case its verdict."""
    # The results of a shard that is merged into its own folder stay until the merge replaces them, so none are lost.
    is_also_input = any(holds_results(reports, path) for path in folders)
    remove_reports(reports, keep_results=is_also_input)

    from ..report import folder, sweep_terminal, terminal
    from ..run.merge import merge as merge_results
    from .publish import note, publish
    from .status_update import after_merge

    if is_also_input and "shard" not in (own := folder.read_results(reports)):
        remove_reports(reports)
        merge_results([(reports, own)])  # this refuses it, and says why
    results = merge_results([(path, folder.read_results(path)) for path in folders])
    out = terminal.console()
    try:
        _replay_from_copies(results, _copy_saved_worlds(folders, reports))
    except files.WriteError as error:
        note(out, f"the shards' saved worlds were not copied, because {error}")
    if "sweep" in results:
        terminal.show(out, sweep_terminal.sweep_parts(results))
    else:
        width = max((len(case["name"]) for case in results["cases"]), default=0)
        for case in results["cases"]:
            terminal.show(out, terminal.case_parts(case, width))
        try:
            after_merge(results, folders, reports)
        except files.WriteError as error:
            note(out, f"the status was not brought up to date, because {error}")
    return publish(out, results, reports)


def _copy_saved_worlds(folders: Sequence[Path], reports: Path) -> list[Path]:
    """Copy each world that is not in `reports` yet, and list them all. One that is there may have been edited."""
    copies = []
    for folder in folders:
        for file in folder.glob("worlds/*/*.json"):
            copy = reports / file.relative_to(folder)
            if not copy.exists():
                files.write_whole(copy, files.read(file))
            copies.append(copy)
    return copies


def _replay_from_copies(results: Results, copies: Sequence[Path]) -> None:
    """Make the replay commands name the copies of the worlds, since a shard's own folder is on another computer."""
    by_ending = {copy.parts[-_DEPTH_OF_A_WORLD:]: str(copy) for copy in copies}
    for case in results["cases"]:
        for finding in case["findings"]:
            with files.parsing(f"the replay command of {case['name']}"):
                words = shlex.split(finding["replay"])
            finding["replay"] = shlex.join(by_ending.get(Path(word).parts[-_DEPTH_OF_A_WORLD:], word) for word in words)
