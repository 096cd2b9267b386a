"""The checks that follow the seeds when the original is machine code: the search, coverage, file data and sharing."""

from __future__ import annotations

import math
import time
from contextlib import closing
from dataclasses import replace
from itertools import chain

from ..result import Exempt, Searched
from . import file_data, news, store
from .callees.ports import object_to_copies
from .coverage.coverage import Coverage
from .coverage.covered import code_of_case
from .evidence import Evidence
from .explain.explanation import Detail
from .large_worlds import compare_fields_at_calls
from .live import LiveComparison
from .omissions import SEEDS_FOR_OMISSIONS, add_omissions
from .options import Options
from .sharing import SEEDS_FOR_SHARING, shared_worlds, sharing_findings
from .signature import Failure
from .solve.budget import OUT_OF_TIME
from .solve.outcome import Outcome
from .totals import Group, Totals
from .world_id import WorldId

_SEEDS_IN_OTHER_FLOATS = 20


def live_evidence(comparison: LiveComparison, totals: Totals, options: Options, detail: Detail) -> Evidence:
    """Run the checks in turn. Once a world has failed, the costly ones are left out: they could add nothing."""
    deadline = math.inf if options.search_seconds is None else time.monotonic() + options.search_seconds
    coverage = Coverage(code_of_case(comparison.original, comparison.world), totals.edges)
    _try_witnesses_thoroughly(comparison, totals, options)
    compare_fields_at_calls(comparison, totals, options.first_seed)
    outcome = Outcome()
    is_clean = bool(totals.worlds) and not totals.groups
    if is_clean and options.effort:
        if news.is_heard() and not options.shard and coverage.missing():
            news.tell(news.Unreached(coverage.branches({}, detail.show_code)["missing"]))
        outcome = _search(comparison, totals, coverage, options, deadline)
    coverage.update()
    branches = coverage.branches(outcome.tests, detail.show_code)
    evidence = Evidence(branches, coverage.exemptions(), notes=coverage.notes())
    evidence.search, evidence.is_proof = outcome.account, outcome.is_proof
    if detail.show_code:
        evidence.listing = coverage.listing()
    if is_clean:
        # A proof takes the file's bytes as constants, so none of its paths may go unchecked.
        sample = totals.sample(options.first_seed) + (outcome.sample if outcome.is_proof else [])
        used = file_data.file_data_used(comparison, sample, coverage.libraries.covering)
        evidence.image_reads = file_data.describe_constants(comparison, used)
        evidence.exemptions += [Exempt(what=f"changes to {each.label}", why=each.why) for each in used.exemptions]
        evidence.doubts = file_data.doubts_about_variables(comparison, used)
        add_omissions(evidence, comparison, sample + totals.sample(options.first_seed, SEEDS_FOR_OMISSIONS))
    if is_clean and not totals.groups:
        worlds = shared_worlds(comparison, totals.sample(options.first_seed, SEEDS_FOR_SHARING))
        # The seeds come first, since a seed can be replayed without a saved world.
        evidence.findings = sharing_findings(comparison, chain(worlds, outcome.shared), detail, options.reports)
    if comparison.case.builds_on:
        _add_callees(evidence, comparison, coverage, totals, options)
    evidence.notes += _notes_on_other_floats(comparison, totals)
    evidence.notes += comparison.original.machine.notes_on_inexact(comparison.program.where)
    return evidence


def _try_witnesses_thoroughly(comparison: LiveComparison, totals: Totals, options: Options) -> None:
    """Give every check to the first world that took each edge. A worker cannot know which worlds those will be."""
    first_seed = [WorldId(seed=options.first_seed)] if totals.worlds else []
    for world_id in dict.fromkeys(totals.witnesses + first_seed):
        if totals.groups:
            return
        world = comparison.world(world_id)
        if comparison.excluded_by(world):
            continue
        trial = comparison.try_world(world)
        if trial.signature:
            totals.fail(trial.signature, Group(trial.verdict, world_id, 1, trial.stop))
            news.tell_of_mismatch(totals)


def _search(
    comparison: LiveComparison, totals: Totals, coverage: Coverage, options: Options, deadline: float
) -> Outcome:
    """Look for rare worlds, and save those that reach a new direction."""
    if time.monotonic() >= deadline:
        return Outcome(Searched(paths=0, work=0, not_proved=[OUT_OF_TIME]))
    from .solve.search import search  # it loads the solver and the lifter, which takes time

    outcome = search(comparison, totals, coverage, options, deadline)
    if options.reports:
        for world_id in outcome.found:
            store.save(comparison, world_id, options.reports, "found", "Reaches a branch direction that no seed did.")
    return outcome


def _add_callees(
    evidence: Evidence, comparison: LiveComparison, coverage: Coverage, totals: Totals, options: Options
) -> None:
    """Add what is needed to decide which missing directions the cases of the callees cover."""
    from .callees.code import describe_callees  # it loads the formulas of ranges, which takes time
    from .callees.inputs import SEEDS_FOR_INPUTS

    callees = evidence.branches["callees"] = []
    if not totals.groups:
        sample = totals.sample(options.first_seed, SEEDS_FOR_INPUTS)
        callees += describe_callees(comparison, coverage, sample, is_shard=options.shard is not None)
        worlds = (world for world in map(comparison.world, sample) if comparison.excluded_by(world) is None)
        object_to_copies(comparison, callees, worlds)


def _notes_on_other_floats(comparison: LiveComparison, totals: Totals) -> list[str]:
    """Say how many failures go away under each other float model, which hints at a wrong order of operands."""
    case = comparison.case
    models = case.game.platform.float_models
    failing = [
        group.world_id
        for signature, group in totals.groups.items()
        if group.verdict == "mismatch" and not group.stop and signature.failure is not Failure.WORKER_DIED
    ]
    if not models or case.floats != models[0] or not failing or comparison.port_name or totals.slow:
        return []
    seeds = [WorldId(seed=seed) for seed in totals.failing_seeds[:_SEEDS_IN_OTHER_FLOATS]]
    failing = list(dict.fromkeys(failing + seeds))
    notes = []
    for model in models[1:]:
        with closing(LiveComparison(replace(case, floats=model), comparison.given_program)) as other:
            worlds = map(other.world, failing)
            gone = sum(other.compare(world, other.original.observe(world)).verdict == "equal" for world in worlds)
        note = f"With --floats {model}, {gone} of {len(failing)} failing worlds tried are equal"
        if gone and case.game.platform.has_soft_floats:
            note += ": the last bit of a float differs, so try the operands the other way round"
        notes.append(note + ".")
    return notes
