"""The wording that every reporter shares."""

from __future__ import annotations

import json
import re

from ..result import CaseResult, Finding, Missing

_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def tame(text: str) -> str:
    """Text from a game or a port, with whatever could steer a terminal or break a file spelled out."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def against(case: CaseResult) -> str:
    recorded_stand_in = case["against"] == "recording" and "the stand-in for" in case["origin"]
    return "recording of a stand-in" if recorded_stand_in else case["against"]


def origin(text: str) -> str:
    return f"Against {'what was ' * text.startswith('recorded from')}{text}"


def worlds(case: CaseResult) -> str:
    extra = [f"{case[kind]:,} {kind}" for kind in ("saved", "searched") if case[kind]]
    extra += [f"{count:,} excluded by {name!r}" for name, count in case["excluded"].items()]
    return plural(case["worlds"], "world") + (f" (and {', '.join(extra)})" if extra else "")


def coverage(case: CaseResult) -> str:
    branches = case["branches"]
    exempt = f", {branches['exempted']} exempt" if branches["exempted"] else ""
    if case["partial"]:
        return "interrupted"
    return (
        f"{branches['reached']} of {branches['total']} branch directions{exempt}"
        if branches["total"]
        else "no branches"
    )


def missing(row: Missing) -> str:
    never = f"never went {row['direction']}" if row["direction"].startswith("to ") else f"never {row['direction']}"
    never = never.replace("never not taken", "always taken")
    return (
        f"{row['where']} {never}"
        + f"  {row['instruction']}" * bool(row["instruction"])
        + (f"  tests {', '.join(row['tests'])}" if row["tests"] else "")
    )


def exemption(row: Missing) -> str:
    where, direction = (json.dumps(text, ensure_ascii=False) for text in (row["where"], row["direction"]))
    return f'Unreached({where}, {direction}, code="{row["code"]}", why=""),'


def doubts(case: CaseResult) -> list[str]:
    """Why a case is not equal, beside its findings and missing branches."""
    found = list(case["doubts"])
    if case["partial"]:
        found.append("the run was interrupted before this case had finished")
    elif not case["observed"] and not case["findings"]:
        found.append(
            "the original had no result, call or write in any world, so there was nothing to compare"
            if case["worlds"]
            else "no world was run"
        )
    return found


def headline(finding: Finding) -> str:
    """A summary that starts with a field's name keeps its spelling."""
    return re.sub(r"^(?:the|in|at|event) (?!differs$)", lambda word: word[0].capitalize(), finding["summary"])


def reason(case: CaseResult) -> str:
    """One line on why a case is not equal."""
    if case["findings"]:
        return headline(case["findings"][0])
    rows = case["branches"]["missing"]
    return "; ".join([*doubts(case), *map(missing, rows[:1])]) + f" (and {len(rows) - 1} more)" * (len(rows) > 1)
