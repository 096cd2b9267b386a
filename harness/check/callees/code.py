"""Finds which of a case's missing directions are in its callees, and what speaks against borrowing them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ...declare.case import Case
from ...declare.exemptions import Ignore
from ...declare.program import Program
from ...result import Callee
from ...support.errors import InputError
from ..coverage.coverage import Coverage
from ..live import LiveComparison
from ..world_id import WorldId
from .inputs import inputs_outside_ranges


def describe_callees(
    comparison: LiveComparison, coverage: Coverage, sample: Sequence[WorldId], is_shard: bool
) -> list[Callee]:
    """Describe each callee that the case builds on. The worlds of `sample` show what it is passed."""
    program = comparison.program
    entries = {
        callee: entry
        for callee in comparison.case.foundations
        if (entry := _entry(program, callee.routine.where)) is not None
    }
    starts = {program.platform.code_address(entry) for entry in entries.values()}
    # A helper that the routine also calls by itself gets inputs that no callee's case speaks for.
    own = coverage.reachable_from(coverage.entries, lambda pointer: program.platform.code_address(pointer) in starts)
    missing = [edge for edge in coverage.missing() if edge[0] not in own]
    described = []
    for callee, entry in entries.items():
        inside = coverage.reachable_from([entry]) if missing else set()
        names = [coverage.name(edge) for edge in missing if edge[0] in inside]
        objections: list[str] = []
        # What one shard has seen speaks against the directions that another lacks.
        if names or is_shard:
            objections += _unchecked_by(callee, comparison, coverage, starts)
            objections += inputs_outside_ranges(comparison, callee, sample)
        directions = [f"{name.where} {name.direction}" for name in names]
        described.append(Callee(case=callee.name, directions=directions, objections=objections))
    return described


def _entry(program: Program, where: str | int) -> int | None:
    with suppress(InputError):  # its overlay is not loaded, so it has not run
        return program.entry(where)
    return None


def _unchecked_by(callee: Case, comparison: LiveComparison, coverage: Coverage, checked: set[int]) -> Iterator[str]:
    """Yield what a callee's case leaves unchecked and the caller's does not. `checked` has the other callees."""
    code_address = comparison.program.platform.code_address
    has_run = set(map(code_address, coverage.code_that_ran()))
    for hook in callee.hooks:
        entry = _entry(comparison.program, hook.routine) if hook.skips else None
        if entry is None or coverage.libraries.covering(entry):
            continue
        if not any(code_address(entry) in known for known in (coverage.skipped, checked, has_run)):
            yield f"that case skips {hook.label}, which this one neither skips nor runs"
    reasons = {each.why for each in comparison.ignores}
    for each in callee.exempt:
        if isinstance(each, Ignore) and each.against in (None, comparison.against) and each.why not in reasons:
            yield f"that case ignores {each.what}, and this one ignores nothing for the same reason"
