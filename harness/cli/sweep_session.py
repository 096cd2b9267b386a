"""One run of `sweep`, from the user's request to the reports, and the replay of one of its worlds."""

from __future__ import annotations

from ..check.options import Options
from ..check.world_id import WorldId
from ..report import ci, sweep_terminal, terminal
from ..result import FORMAT, Results, Sweep, in_order
from ..run.outcome import STATUS_OF_VERDICT
from ..support.errors import InputError
from ..sweep.baseline import Baseline
from ..sweep.job import FunctionJob
from ..sweep.plan import Plan
from ..sweep.settings import Settings, read_settings
from ..sweep.subject import show_world
from ..sweep.unchanged import EarlierResults
from .progress import SweepDisplay
from .publish import note, say
from .sitting import Sitting
from .sweep_request import SweepRequest


class SweepSession(Sitting):
    """A sweep of two builds. It is a context manager, whose end is the end of its workers."""

    def __init__(self, request: SweepRequest, baseline: Baseline | None, earlier: EarlierResults | None) -> None:
        """`earlier` has the results of the last run of `--watch`, and takes in this run's."""
        super().__init__()
        self._request = request
        self._baseline = baseline
        self._earlier = earlier

    def run(self) -> int:
        """Check the functions, write the reports and print the summary. Return the exit status."""
        request = self._request
        if request.fail_fast and request.baseline:
            raise InputError("give --fail-fast or --baseline, not both: a known mismatch would end the sweep")
        plan = _plan(request)
        for text in plan.notes:
            note(self.out, text)
        keys, passed_over = plan.divide(request.only, request.run_identical, request.shard)
        keys, kept = self._earlier.divide(plan, keys) if self._earlier else (keys, [])
        if kept:
            note(self.out, f"{len(kept):,} of {len(kept) + len(keys):,} results are kept, as their code is unchanged")
        # A shard takes whole functions, so each job has all its worlds, and can end in a verdict and a proof.
        options = Options(
            worlds=request.worlds,
            first_seed=request.first_seed,
            fail_fast=request.fail_fast,
            reports=request.reports,
            effort=request.effort,
            disassembly=not ci.running() if request.disassembly is None else request.disassembly,
        )
        jobs = [FunctionJob(plan.subject(key, request.reports), options) for key in keys]
        self.start_workers(request.jobs, request.scheduler)
        with SweepDisplay(self.out, jobs) as display:
            self.run_jobs(jobs, display.update)

        cases = [job.result for job in jobs if job.result]
        if self._earlier:
            self._earlier.keep([*kept, *cases])
        results = Results(
            format=FORMAT,
            cases=in_order([*kept, *cases]),
            partial=self.was_interrupted or len(cases) < len(jobs),
            repeat=request.repeat_command(),
            sweep=Sweep(origin=plan.origin, fingerprint=plan.fingerprint, passed_over=in_order(passed_over)),
        )
        return self._report(results)

    def _report(self, results: Results) -> int:
        request = self._request
        if request.shard:
            results["shard"] = request.shard
        if self._baseline:
            self._baseline.mark(results)
        terminal.show(self.out, sweep_terminal.sweep_parts(results))
        if request.first_seed:
            say(self.out, f"Repeat: {results['repeat']}")
        return self.publish(results, request.reports, request.open_report)


def replay(request: SweepRequest) -> int:
    """Run one world of one function in this process, and print all of it. Return the exit status."""
    if request.seed is not None and request.world_file:
        raise InputError("name one world: --seed N or --world FILE")
    if not request.only:
        raise InputError("--seed and --world show one world of the function that --only names; see also --first-seed")
    plan = _plan(request)
    keys = plan.pairs(request.only)
    if len(keys) > 1:
        raise InputError(f"--only names {len(keys):,} functions, such as {keys[0].name} and {keys[1].name}: name one")
    finding = show_world(plan.subject(keys[0], None), WorldId(seed=request.seed, file=request.world_file))
    terminal.show(terminal.console(), terminal.world_parts(keys[0].name, plan.origin, finding))
    return STATUS_OF_VERDICT[finding["verdict"]]


def _plan(request: SweepRequest) -> Plan:
    file = request.settings_file()
    return Plan(request.inputs, read_settings(file) if file else Settings(), request.build_arguments())
