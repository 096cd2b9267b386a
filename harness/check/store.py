"""The worlds that run before any seed: those that Twinrun saved, and those that a user keeps with a case."""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path

from ..declare.case import Case
from ..world.named_values import to_plain
from ..world.saved import SavedWorld, digest
from .checker import Checker, try_numbers
from .live import LiveComparison
from .totals import MOST_SLOW, Totals
from .world_id import WorldId


def saved_worlds(case: Case, reports: Path | None) -> list[Path]:
    """List the files of a case's worlds: first those beside the case, then those in the reports."""
    folders = [folder / "worlds" / case.name for folder in (case.folder, reports) if folder]
    return [file for folder in dict.fromkeys(folders) for file in sorted(folder.glob("*.json"))]


def save(comparison: LiveComparison, world_id: WorldId, reports: Path, kind: str, note: str) -> Path:
    """Save a world among the reports, and return its file.

    The file's name comes from the values, so saving a world again adds nothing. A file of that name which the user
    has edited is left as it is.
    """
    values = to_plain(comparison.bound_world, comparison.world(world_id))
    tape = comparison.tape(world_id)
    choices = [choice.value for choice in tape.choices] if tape else None
    path = reports / "worlds" / comparison.case.name / f"{kind}-{digest(values)}.json"
    while path.exists():
        earlier = SavedWorld.read(path)
        if earlier.values == values and earlier.state == comparison.state:
            break
        path = path.with_stem(path.stem + "+")
    SavedWorld(comparison.case.name, values, choices, comparison.state).write(path, note)
    return path


def id_if_current(comparison: LiveComparison, file: Path) -> WorldId | None:
    """Name the world in a file, or return None if it is out of date.

    A world that Twinrun saved runs only while the case can still generate it: outside the case's ranges it would
    prove nothing. One that the user has edited, or keeps beside the case, always runs.
    """
    saved = SavedWorld.read(file)
    if saved.choices is None:
        return WorldId(file=file)
    generated = WorldId(choices=tuple(saved.choices), file=file)
    if (
        saved.state == comparison.state
        and to_plain(comparison.bound_world, comparison.world(generated)) == saved.values
    ):
        return generated
    folder = comparison.case.folder
    if folder and file.is_relative_to(folder / "worlds"):
        return WorldId(file=file)
    return None


def try_saved(comparison: LiveComparison, files: Sequence[Path], keep: bool) -> Totals:
    """Try the worlds in these files, each with every check."""
    started = time.process_time()
    totals = Totals(tried=[] if keep else None)
    checker = Checker(comparison, totals)
    out_of_date = 0
    with comparison.case_code():
        for file in files:
            world_id = id_if_current(comparison, file)
            if world_id is None:
                out_of_date += 1
            elif totals.slow < MOST_SLOW and checker.attempt(world_id):
                totals.saved += 1
    if out_of_date:
        totals.notes.append(f"Saved worlds left out, as the case no longer generates them: {out_of_date:,}.")
    totals.seconds = time.process_time() - started
    return totals


def try_kept_and_seeds(comparison: LiveComparison, seeds: range, fail_fast: bool, keep: bool) -> Totals:
    """Try the worlds beside the case and then these seeds, all in this process."""
    totals = try_saved(comparison, saved_worlds(comparison.case, None), keep)
    totals.add(try_numbers(comparison, seeds, fail_fast, keep))
    return totals
