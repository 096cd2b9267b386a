"""The worlds that run before any seed: those that Twinrun saved, and those that a user keeps with a case."""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path

from ..declare.case import Case
from ..world.named_values import to_plain
from ..world.saved import SavedWorld, digest
from .checker import MOST_SLOW, Checker, Totals, try_numbers
from .comparison import LiveComparison, WorldId


def saved_worlds(case: Case, reports: Path | None) -> list[Path]:
    folders = [folder / "worlds" / case.name for folder in (case.folder, reports) if folder]
    return [file for folder in dict.fromkeys(folders) for file in sorted(folder.glob("*.json"))]


def save(comparison: LiveComparison, world_id: WorldId, reports: Path, kind: str, note: str) -> Path:
    """The name comes from the values, so that saving a world again adds nothing and loses no edit."""
    values, tape = to_plain(comparison.bound_world, comparison.world(world_id)), comparison.tape(world_id)
    path = reports / "worlds" / comparison.case.name / f"{kind}-{digest(values)}.json"
    saved = SavedWorld(
        comparison.case.name, values, [choice.value for choice in tape.choices] if tape else None, comparison.state
    )
    while path.exists() and ((old := SavedWorld.read(path)).values, old.state) != (values, comparison.state):
        path = path.with_stem(path.stem + "+")
    saved.write(path, note)
    return path


def try_saved(comparison: LiveComparison, files: Sequence[Path], keep: bool) -> Totals:
    """A world that Twinrun saved runs only while the case can still generate it: outside the case's ranges
    it would prove nothing. One that the user has edited, or keeps with the case, always runs."""
    totals, started, stale = Totals(kept=[] if keep else None), time.process_time(), 0
    checker = Checker(comparison, totals)
    with comparison.case_code():
        for file in files:
            saved, world_id = SavedWorld.read(file), WorldId(file=file)
            if saved.choices is not None:
                generated = WorldId(choices=tuple(saved.choices), file=file)
                if (
                    saved.state == comparison.state
                    and to_plain(comparison.bound_world, comparison.world(generated)) == saved.values
                ):
                    world_id = generated
                elif not (comparison.case.folder and file.is_relative_to(comparison.case.folder / "worlds")):
                    stale += 1
                    continue
            if totals.slow < MOST_SLOW:
                totals.saved += checker.attempt(world_id, thorough=True)
    if stale:
        totals.notes.append(f"Saved worlds left out, as the case no longer generates them: {stale:,}.")
    totals.seconds = time.process_time() - started
    return totals


def try_kept_and_seeds(comparison: LiveComparison, seeds: range, fail_fast: bool, keep: bool) -> Totals:
    """A whole run in this process, with no folder of reports."""
    totals = try_saved(comparison, saved_worlds(comparison.case, None), keep)
    totals.add(try_numbers(comparison, seeds, fail_fast, keep))
    return totals
