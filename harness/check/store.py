"""The worlds that run before any seed: those that Twinrun saved, and those that a user keeps with a case."""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path

from ..definition import Case
from ..world.plain import to_plain
from ..world.saved import SavedWorld, digest
from .rig import LiveRig, Source
from .tally import MOST_SLOW, Tally, Trier, try_numbers


def saved_worlds(case: Case, reports: Path | None) -> list[Path]:
    folders = [folder / "worlds" / case.name for folder in (case.folder, reports) if folder]
    return [file for folder in dict.fromkeys(folders) for file in sorted(folder.glob("*.json"))]


def save(rig: LiveRig, source: Source, reports: Path, kind: str, note: str) -> Path:
    """The name comes from the values, so that saving a world again adds nothing and loses no edit."""
    values, tape = to_plain(rig.plan, rig.world(source)), rig.tape(source)
    path = reports / "worlds" / rig.case.name / f"{kind}-{digest(values)}.json"
    saved = SavedWorld(rig.case.name, values, [choice.value for choice in tape.choices] if tape else None, rig.state)
    while path.exists() and ((old := SavedWorld.read(path)).values, old.state) != (values, rig.state):
        path = path.with_stem(path.stem + "+")
    saved.write(path, note)
    return path


def try_saved(rig: LiveRig, files: Sequence[Path], keep: bool) -> Tally:
    """A world that Twinrun saved runs only while the case can still generate it: outside the case's ranges
    it would prove nothing. One that the user has edited, or keeps with the case, always runs."""
    tally, started, stale = Tally(kept=[] if keep else None), time.process_time(), 0
    trier = Trier(rig, tally)
    with rig.case_code():
        for file in files:
            saved, source = SavedWorld.read(file), Source(file=file)
            if saved.choices is not None:
                generated = Source(choices=tuple(saved.choices), file=file)
                if saved.state == rig.state and to_plain(rig.plan, rig.world(generated)) == saved.values:
                    source = generated
                elif not (rig.case.folder and file.is_relative_to(rig.case.folder / "worlds")):
                    stale += 1
                    continue
            if tally.slow < MOST_SLOW:
                tally.saved += trier.attempt(source, thorough=True)
    if stale:
        tally.notes.append(f"Saved worlds left out, as the case no longer generates them: {stale:,}.")
    tally.seconds = time.process_time() - started
    return tally


def try_kept_and_seeds(rig: LiveRig, seeds: range, fail_fast: bool, keep: bool) -> Tally:
    """A whole run in this process, with no folder of reports."""
    tally = try_saved(rig, saved_worlds(rig.case, None), keep)
    tally.add(try_numbers(rig, seeds, fail_fast, keep))
    return tally
