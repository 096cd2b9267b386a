"""Making a recording."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from ..check.checker import Totals, try_numbers
from ..check.comparison import LiveComparison, ReplayComparison
from ..check.conclude import Options, conclude
from ..check.coverage import Coverage
from ..check.store import try_kept_and_seeds
from ..declare.case import Case
from ..declare.game import Program
from ..result import CaseResult
from ..sides import recording
from ..sides.on_state import original_side
from ..world.named_values import from_plain, to_plain


def free_name(case: Case, folder: Path) -> Path:
    """An earlier recording may be of a file that is no longer at hand, so it is never replaced unasked."""
    paths = (folder / f"{case.name}{f'.{n}' * (n > 1)}{recording.SUFFIX}" for n in count(1))
    return next(path for path in paths if not path.exists())


def _rows(comparison: LiveComparison, totals: Totals) -> Iterator[dict[str, Any]]:
    for source, _ in totals.kept or ():
        values = to_plain(comparison.bound_world, comparison.world(source))
        yield recording.row_of(
            source.seed, values, comparison.original.observe(from_plain(comparison.bound_world, values))
        )


def record(case: Case, program: Program, path: Path, options: Options, source: str) -> CaseResult:
    """The original is checked against itself, so that no fault of the port's can cut the recording short.
    Returns the port's result on the recording."""
    program = program.on(case.state.load(case.game.machine)) if case.state else program
    comparison = LiveComparison(case, program, lambda case, bound_world: original_side(case, program, bound_world))
    options = replace(options, keep=True, disassembly=False, fail_fast=True)
    seeds = range(options.first_seed, options.first_seed + (options.worlds or case.worlds))
    made, totals = conclude(comparison, try_kept_and_seeds(comparison, seeds, fail_fast=False, keep=True), options)
    for row in made["branches"]["missing"]:
        row["instruction"] = ""
    symbols = [field.where for field in case.world._fields.values() if isinstance(field.where, str)]
    header = {
        "case": case.name,
        "against": comparison.against,
        "origin": comparison.origin + f"; {source}" * bool(source),
        "floats": case.floats,
        "addresses": {symbol: program.address(symbol) for symbol in symbols},
        "branches": made["branches"],
        "exemptions": Coverage(comparison, totals.edges).exemptions(),
        "doubts": [finding["summary"] for finding in made["findings"]],
    } | ({"state": comparison.state} if comparison.state else {})
    rows = list(_rows(comparison, totals))
    recording.write(path, header, rows)
    replay = ReplayComparison(case, recording.Recording(path))
    replay.arguments = ["--recording", str(path)]
    result = conclude(replay, try_numbers(replay, range(len(rows)), fail_fast=False, keep=False), options)[0]
    recording.write(path, header | {"verdict": result["verdict"]}, rows)
    return result
