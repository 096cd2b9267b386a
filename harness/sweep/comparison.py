"""The comparison of one pair of functions, as the runner sees it."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ..check.base import CaselessComparison
from ..check.checker import Checker, try_numbers
from ..check.conclude import add_evidence, add_search, blank_result
from ..check.evidence import Evidence
from ..check.explain.explanation import Detail
from ..check.options import Options
from ..check.solve.outcome import Outcome
from ..check.totals import Group, Totals
from ..check.world_id import WorldId
from ..declare.pairs import Pair
from ..result import CaseResult, Exempt, judge
from . import saved
from .bench import Bench, signature_of
from .coverage import PairCoverage
from .findings import Failing, findings, smallest_failures
from .function import Function
from .judge import Judgement
from .sharing import doubts_of_sharing
from .side import ORIGINAL
from .suspects import is_unlikely_inlining, suspects
from .world import DemandWorld

_MOST_SECOND_LOOKS = 2
"""A callee that runs for real has callees of its own, which may be suspected in their turn."""
_LEAST_SEEDS_AGAIN = 40
_MOST_SPARE_WITNESSES = 24


class FunctionComparison(Bench, CaselessComparison[DemandWorld]):
    """Takes a pair of functions from their seeds to their verdict."""

    def __init__(self, link: Callable[[Sequence[str]], Function], run: Sequence[str], game: str, origin: str) -> None:
        """`link` gives the pair, with the callees that it is told running for real. `run` names those to start with."""
        started = time.process_time()
        super().__init__(link(run))
        self._link = link
        self._run = run
        self._game = game
        self._origin = origin
        self._setting_up = time.process_time() - started

    def try_saved(self, files: Sequence[Path]) -> Totals:
        started = time.process_time()
        totals = Totals()
        checker = Checker(self, totals)
        for file in files:
            try:
                totals.saved += checker.attempt(WorldId(file=file))
            except saved.UnknownKey as error:  # The function has changed since, which is no fault of the user's.
                totals.notes.append(f"A saved world was left out: {error}.")
        totals.seconds = time.process_time() - started
        return totals

    def conclude(self, totals: Totals, options: Options) -> CaseResult:
        started = time.process_time()
        result = self._conclude(totals, options, _MOST_SECOND_LOOKS)
        assert result is not None
        result["seconds"] = round(self._setting_up + totals.seconds + time.process_time() - started, 2)
        return result

    def _conclude(self, totals: Totals, options: Options, second_looks: int) -> CaseResult | None:
        """Return the result. In a second look, return None instead if the sides still differ."""
        detail = Detail(show_code=options.disassembly)
        evidence = self._evidence(totals, options, detail)
        if totals.mismatched and not second_looks:
            return None
        failures = smallest_failures(self, totals, options)
        if totals.mismatched:
            excused = self._look_again(failures, totals, options, second_looks)
            if excused or second_looks < _MOST_SECOND_LOOKS:
                return excused
        result = blank_result(self.function.name, self._game, totals, options)
        result["origin"] = self._origin
        result["port"] = self.port_name
        result["findings"] = findings(self, failures, options, detail)
        add_evidence(result, evidence)
        result["notes"] += (note for side in self.sides for note in side.machine.notes_on_inexact(side.program.where))
        if self.function.platform.float_models:
            result["floats"] = self.function.platform.float_models[0]
        result["verdict"] = judge(result, whole=options.shard is None)
        add_search(result, evidence, options)
        return result

    def _look_again(
        self, failures: list[Failing], totals: Totals, options: Options, second_looks: int
    ) -> CaseResult | None:
        """If each mismatch hangs on what a skipped callee might do, check again with those callees running for real."""
        mismatches = [each for each in failures if each.group.verdict == "mismatch"]
        found = [suspects(self, each.judgement) if each.judgement else [] for each in mismatches]
        callees = {callee.symbol: callee.name for each in found for callee in each if callee.symbol not in self._run}
        if not callees or not all(found):
            return None
        with closing(FunctionComparison(self._link, [*self._run, *callees], self._game, self._origin)) as again:
            again.arguments, again.port_name = self.arguments, self.port_name
            seeds = range(options.first_seed, options.first_seed + max(totals.worlds, _LEAST_SEEDS_AGAIN))
            # No world is saved, since it would be replayed with the callees skipped.
            options = replace(options, reports=None)
            result = again._conclude(try_numbers(again, seeds, fail_fast=True, keep=False), options, second_looks - 1)
        if result is not None and result["verdict"] != "equal" and any(map(self._needs_an_acquittal, mismatches)):
            return None
        if result is not None:
            names = ", ".join(callees.values())
            result["notes"].insert(0, f"The sides differ if {names} may do anything, so its real code was run instead.")
            for finding in result["findings"]:
                finding["replay"] = ""
        return result

    def _needs_an_acquittal(self, failing: Failing) -> bool:
        """Say whether a mismatch stands unless the second look ends in an equal verdict."""
        return failing.judgement is not None and is_unlikely_inlining(self, failing.judgement)

    def _examine_witnesses(self, totals: Totals, options: Options) -> list[Judgement]:
        """Give every check to the first world that took each edge. If it turns out impossible, it covers nothing.

        Coverage asks only about branches that have an edge. So each possible world keeps all the edges that it takes,
        and further seeds are examined for those that an impossible one was the first to take.
        """
        wanted, witnesses = set(totals.edges), totals.witnesses or [self.first_possible_seed()]
        seeds = (WorldId(seed=options.first_seed + number) for number in range(_MOST_SPARE_WITNESSES))
        totals.edges.clear()
        possible: list[Judgement] = []
        for world_id in dict.fromkeys([*witnesses, *seeds]):
            is_spare = world_id not in witnesses
            if is_spare and possible and wanted <= totals.edges.keys():
                break
            judgement = self.with_edges(self.judge.examine(self.world(world_id)))
            edges = self.edges(judgement.reached)
            if judgement.dropped or (is_spare and possible and all(edge in totals.edges for edge in edges)):
                continue
            for edge in edges:
                totals.edges.setdefault(edge, world_id)
            possible.append(judgement)
            signature = signature_of(judgement)
            if signature and signature not in totals.groups:
                totals.fail(signature, Group(judgement.verdict, world_id))
            if totals.mismatched:
                break
        return possible

    def _doubts_of_data(self) -> list[str]:
        pair = self.function.pair
        names = pair.unlike_data if isinstance(pair, Pair) else []
        return [
            f"{name} starts with other bytes in each build, and may be a constant: give it one name in both"
            for name in names
            if not self.function.is_ignored(name)
        ]

    def _evidence(self, totals: Totals, options: Options, detail: Detail) -> Evidence:
        witnesses = [] if totals.mismatched else self._examine_witnesses(totals, options)
        coverage = PairCoverage(self, totals.edges)
        outcome = Outcome()
        if options.effort and not totals.mismatched:
            from .solve.search import search  # It loads the solver and the lifter, which takes time.

            outcome = search(self, totals, coverage, witnesses, options)
        coverage.update()
        exemptions = [Exempt(what=each.ignore, why=each.why) for each in self.function.exemptions if each.ignore]
        evidence = Evidence(coverage.branches(outcome.tests, detail.show_code), exemptions + coverage.exemptions())
        evidence.search, evidence.is_proof = outcome.account, outcome.is_proof
        evidence.notes = [*self.function.unknown(), *(note for side in coverage.sides for note in side.notes())]
        if detail.show_code and evidence.branches["missing"] and not totals.mismatched:
            evidence.listing = coverage.sides[ORIGINAL].listing()
        evidence.doubts += self._doubts_of_data()
        if not totals.mismatched:
            evidence.doubts += doubts_of_sharing(self, witnesses)
        if not totals.observed and totals.excluded:
            reason = totals.excluded.most_common(1)[0][0]
            evidence.doubts.append(f"no world was found that a game could have: in most, {reason}")
        elif not witnesses and not totals.mismatched:
            evidence.doubts.append("no world was found that a game could have: a close look ruled out each one")
        return evidence
