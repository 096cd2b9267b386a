"""Makes a recording."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from ..check.checker import Checker, try_numbers
from ..check.conclude import conclude, declared_doubts, declared_exemptions
from ..check.live import LiveComparison, program_for
from ..check.options import Options
from ..check.recording.decisions import untried_decisions
from ..check.recording.declarations import declarations
from ..check.recording.evidence import recorded_worlds
from ..check.recording.replay import ReplayComparison
from ..check.sharing import SEEDS_FOR_SHARING, shared_worlds
from ..check.store import try_kept_and_seeds
from ..check.totals import Totals
from ..check.world_id import WorldId
from ..declare.case import Case
from ..declare.program import Program
from ..result import CaseResult
from ..sides import recording
from ..sides.observation import Side
from ..sides.on_state import original_side
from ..support import files
from ..world.free_floats import AVOIDED
from ..world.image import WorldImage
from ..world.named_values import from_plain, to_plain
from ..world.world import BoundWorld


def record(
    case: Case, program: Program, output: Path | None, folder: Path, options: Options, source: str
) -> tuple[CaseResult, Path]:
    """Record a case, and return the port's result on the recording, and the recording's file.

    Without an `output`, the file gets the first free name in `folder`. An earlier recording may be of a file that is
    no longer at hand, so it is never replaced unasked. `source` says where the original came from.
    """
    header, rows = _observe(case, program, replace(options, disassembly=False, fail_fast=True, keep=True), source)
    unwritten = recording.Recording(Path(case.name), recording.as_text(header, rows))
    with closing(ReplayComparison(case, unwritten)) as replay, replay.case_code():
        untried = untried_decisions(replay.port, lambda: recorded_worlds(replay))
    header["untried"] = sorted(each.key for each in untried)
    data = recording.packed(recording.as_text(header, rows))
    if output:
        files.write_whole(output, data)
    path = output or files.write_new(_names(case, folder), data)
    with closing(ReplayComparison(case, recording.Recording(path))) as replay:
        replay.arguments = ["--recording", str(path)]
        totals = try_numbers(replay, range(len(replay.recording)), fail_fast=False, keep=False)
        return conclude(replay, totals, replace(options, fail_fast=True))[0], path


def _names(case: Case, folder: Path) -> Iterator[Path]:
    yield folder / f"{case.name}{recording.SUFFIX}"
    for number in count(2):
        yield folder / f"{case.name}.{number}{recording.SUFFIX}"


def _observe(case: Case, program: Program, options: Options, source: str) -> tuple[recording.Header, list[str]]:
    """Run the original, and return the header and the rows.

    The original is checked against itself, so that no fault of the port's can cut the recording short.
    """

    def itself(case: Case, bound_world: BoundWorld[Any]) -> Side:
        return original_side(case, program_for(case, program), bound_world)

    seeds = range(options.first_seed, options.first_seed + (options.worlds or case.worlds))
    with closing(LiveComparison(case, program, itself)) as comparison, comparison.case_code():
        totals = try_kept_and_seeds(comparison, seeds, fail_fast=False, keep=True)
        result, _ = conclude(comparison, totals, options)
        checker = Checker(comparison, totals)
        for world_id in _worlds_for_the_port(case, program, totals, options):
            checker.attempt(world_id)
        rows = [_row(comparison, world_id.seed, comparison.world(world_id)) for world_id in totals.tried or ()]
        header = _header(comparison, result, source)
        header["seeds"] = seeds.start, seeds.stop
        if totals.slow:  # the run may have been given up before its last seed
            del header["seeds"]
        if totals.excluded[AVOIDED]:
            unrecorded = sorted(set(seeds) - {world_id.seed for world_id in totals.tried or ()})
            worlds = ((seed, comparison.world(comparison.world_id(seed))) for seed in unrecorded)
            header["trapping"] = [seed for seed, world in worlds if comparison.excluded_by(world) == AVOIDED]
        header["shared"] = []
        for shared in shared_worlds(comparison, totals.sample(options.first_seed, SEEDS_FOR_SHARING)):
            if not comparison.original.observe(shared.shared).stop:
                header["shared"].append((shared.pointer, shared.other))
                rows += [_row(comparison, None, shared.shared), _row(comparison, None, shared.apart)]
        header["rows"] = len(rows)
    return header, rows


def _worlds_for_the_port(case: Case, program: Program, totals: Totals, options: Options) -> list[WorldId]:
    """Search with the real port too. The recording must hold the worlds that take a branch which only the port has,
    and any in which the port fails."""
    if totals.groups:
        return []
    searched = Totals(worlds=totals.worlds, edges=dict(totals.edges), tried=[])
    with closing(LiveComparison(case, program)) as comparison:
        conclude(comparison, searched, options)
    known = set(totals.tried or ())
    found = [*(searched.tried or ()), *(group.world_id for group in searched.groups.values())]
    return [world_id for world_id in dict.fromkeys(found) if world_id not in known]


def _row(comparison: LiveComparison, seed: int | None, world: WorldImage) -> str:
    """A replay makes its world from the named values, so the original is observed in just that world."""
    values = to_plain(comparison.bound_world, world)
    observation = comparison.original.observe(from_plain(comparison.bound_world, values), thorough=True)
    return recording.row_text(seed, values, observation)


def _header(comparison: LiveComparison, result: CaseResult, source: str) -> recording.Header:
    case = comparison.case
    symbols = [field.where for field in case.world._fields.values() if isinstance(field.where, str)]
    for missing in result["branches"]["missing"]:
        missing["instruction"] = ""  # a recording holds no code, not even a stand-in's
    own = declared_exemptions(comparison)
    guesses = declared_doubts(case)
    header = recording.Header(
        case=case.name,
        against="stand-in" if comparison.program.stand_in else "original",
        origin=f"{comparison.origin}; {source}" if source else comparison.origin,
        floats=case.floats,
        addresses={symbol: comparison.program.address(symbol) for symbol in symbols},
        rows=0,
        branches=result["branches"],
        # What the case itself declares is taken from the case as it is at each replay.
        exemptions=[exemption for exemption in result["exemptions"] if exemption not in own],
        doubts=[finding["summary"] for finding in result["findings"]]
        + [d for d in result["doubts"] if d not in guesses],
        declared=declarations(case, comparison.against),
    )
    if comparison.state:
        header["state"] = comparison.state
    return header
