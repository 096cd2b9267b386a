"""The terminal report of a sweep. It is a few screens long at most, however many functions there are."""

from __future__ import annotations

from collections.abc import Sequence

from rich.text import Text

from ..result import Results
from . import functions, words
from .functions import Function
from .terminal import Parts, badge, case_parts, plain, ruled_out_parts

_MOST_IN_FULL = 3
_MOST_LINES = 20
"""How many functions of one verdict get a line. Those that are equal get none unless they all can."""
_MOST_NAMES = 12
_WIDEST_NAME = 32
_LONGEST_REMARK = 110


def sweep_parts(results: Results) -> Parts:
    """Report on a sweep. What needs attention comes last, where the user's eye is when the command ends."""
    rows = functions.listed(results)
    is_brief = len(results["cases"]) > _MOST_IN_FULL
    width = min(_WIDEST_NAME, max((len(case["name"]) for case in results["cases"]), default=0))
    equal = [row for row in rows if row.case and not row.needs_attention]
    if len(equal) <= _MOST_LINES:
        for row in equal:
            yield from _equal_parts(row, width)
    for state, label in words.UNRUN.items():
        yield from _names_parts(label.capitalize(), [row for row in rows if row.state == state and not row.is_worse])

    failing = [row for row in rows if row.needs_attention]
    if "baseline" in results["sweep"]:
        for verdict in ("inconclusive", "mismatch"):
            known = [row for row in failing if row.state == verdict and not row.is_worse]
            yield from _names_parts(f"{verdict.capitalize()}, but no worse than the baseline", known)
        failing = [row for row in failing if row.is_worse]
    yield from _failing_parts(failing, width, is_brief)
    shares = [f"{share.part:.1%} {share.state}" for share in functions.shares(rows) if share.part]
    if shares:
        yield plain(f"By bytes: {', '.join(shares)}.")


def _equal_parts(row: Function, width: int) -> Parts:
    """The function's page says what a proof rests on. Only the user's own exemptions are worth a mention here."""
    assert row.case
    facts = [words.worlds(row.case), words.coverage(row.case)]
    if row.state == "proved":
        facts.append("proved")
    if row.case["exemptions"]:
        facts.append(words.plural(len(row.case["exemptions"]), "exemption"))
    yield Text.assemble(badge("equal"), plain(f"  {row.name:{width}}  {', '.join(facts)}"))
    yield from ruled_out_parts(row.case)


def _failing_parts(rows: Sequence[Function], width: int, is_brief: bool) -> Parts:
    """Report on a few functions in full, and give some more a line each. A brief report has only mismatches in full."""
    in_full = [row for row in rows if row.case and (row.state == "mismatch" or not is_brief)][:_MOST_IN_FULL]
    shown = {row.name for row in in_full}
    others = [row for row in rows if row.name not in shown]
    yield from _lines_parts([row for row in others if row.state != "mismatch"], width)
    for row in in_full:
        assert row.case
        yield from case_parts(row.case, most_findings=1 if is_brief else _MOST_IN_FULL)
    yield from _lines_parts([row for row in others if row.state == "mismatch"], width)


def _lines_parts(rows: Sequence[Function], width: int) -> Parts:
    for row in rows[:_MOST_LINES]:
        remark = row.remark or f"it is now {row.state}"
        if len(remark) > _LONGEST_REMARK:
            remark = remark[: _LONGEST_REMARK - len(" ...")] + " ..."
        if row.change:
            remark += f" ({row.change})"
        verdict = row.case["verdict"] if row.case else "inconclusive"
        yield Text.assemble(badge(verdict), plain(f"  {row.name:{width}}  {remark}"))
        if row.case and verdict == "mismatch":
            yield plain(f"  Replay  {row.case['findings'][0]['replay']}", "dim")
    if len(rows) > _MOST_LINES:
        yield plain(f"(and {len(rows) - _MOST_LINES:,} more, which the report lists)", "dim")


def _names_parts(label: str, rows: Sequence[Function]) -> Parts:
    if not rows:
        return
    names = [f"{row.name} ({row.remark})" if row.state == "exempt" else row.name for row in rows[:_MOST_NAMES]]
    more = f" and {len(rows) - _MOST_NAMES:,} more" if len(rows) > _MOST_NAMES else ""
    yield plain(f"{label}: {', '.join(names)}{more}", "dim")
