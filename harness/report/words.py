"""The wording that every reporter shares."""

from __future__ import annotations

import glob
import json
import re
from collections import Counter
from typing import Literal

from ..result import (
    CaseResult,
    Dead,
    Deadness,
    Finding,
    Missing,
    Results,
    Survivor,
    Unrun,
    is_bad_input,
    lost_functions,
)

Standing = Literal["equal", "pending", "mismatch", "inconclusive", "error"]
"""The word that a report gives a case. It is the verdict, but two kinds of inconclusive case have their own word."""

_SUMMARY_ORDER: tuple[Standing, ...] = ("equal", "pending", "mismatch", "inconclusive", "error")
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")

_REACH: dict[Deadness, str] = {
    "never": "no world at all can take it",
    "no wider": "no wider range of a number would reach it",
    "other inputs": "no number would reach it, but another pointer, kept value or hook might",
    "wider": "a wider range, or one precondition less, would reach it",
    "unknown": "a wider range might reach it",
}
_LONGEST_REASON = 80
_MOST_CALLEES = 4

UNRUN: dict[Unrun, str] = {
    "identical": "identical",
    "exempt": "exempt",
    "only original": "only in the original",
    "only rebuilt": "only in the rebuilt code",
}
PENDING = "no world of this shard failed; `twinrun merge` judges the coverage, and gives the verdict"


def tame(text: str) -> str:
    """Spell out each character that could steer a terminal or break a file. Text from a game or a port needs this."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def error_line(message: str) -> str:
    """Put a message into the one line with which the command refuses bad input."""
    return f"twinrun: {tame(' '.join(message.splitlines()))}"


def plural(count: int, noun: str) -> str:
    """Write a count with its noun, such as "1 world" or "2,000 worlds"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def standing(case: CaseResult) -> Standing:
    """Return the word for a case: "error" if it could not be run, "pending" if it awaits a merge, or its verdict."""
    if case["verdict"] == "inconclusive" and is_bad_input(case):
        return "error"
    if case["verdict"] == "inconclusive" and case.get("pending"):
        return "pending"
    return case["verdict"]


def summary(results: Results) -> str:
    """Sum up a run in one line."""
    counts = Counter(standing(case) for case in results["cases"])
    parts = []
    for word in _SUMMARY_ORDER:
        if counts[word]:
            parts.append(plural(counts[word], word) if word == "error" else f"{counts[word]:,} {word}")
    proved = sum(case.get("proved", False) for case in results["cases"])
    if proved:
        parts[0] += f" ({proved:,} proved)"
    if "sweep" in results:
        unrun = Counter(each["state"] for each in results["sweep"]["passed_over"])
        parts += [f"{unrun[state]:,} {text}" for state, text in UNRUN.items() if unrun[state]]
    text = ", ".join(parts) or "nothing ran"
    if "sweep" in results and "baseline" in results["sweep"]:
        worse = sum(case["change"]["is_worse"] for case in results["cases"]) + len(lost_functions(results))
        text += f"; {worse:,} worse than the baseline" if worse else "; none is worse than the baseline"
    if "shard" in results:
        number, count = results["shard"]
        merging = "joins the shards" if "sweep" in results else "gives the verdicts"
        text += f" (shard {number} of {count}: `twinrun merge` {merging})"
    if kept := sum("kept" in case for case in results["cases"]):
        text += f"; {kept:,} unchanged, and not run again"
    if results["partial"]:
        text += " (a partial run)"
    return text


def against(case: CaseResult) -> str:
    """Name the kind of original that a case ran against."""
    if case["against"] == "recording" and "the stand-in for" in case["origin"]:
        return "recording of a stand-in"
    return case["against"]


def origin(text: str) -> str:
    """Make a case's `origin` the start of a sentence."""
    if text.startswith("recorded from"):
        return f"Against what was {text}"
    return f"Against {text}"


def worlds(case: CaseResult) -> str:
    """Say how many worlds of each kind were run, and how many of them failed."""
    text = plural(case["worlds"], "world")
    counts = {"saved": case["saved"], "searched": case["searched"]}
    kinds = [kind for kind, count in counts.items() if count]
    if kinds and not case["worlds"]:  # a saved world can end a run before its first seed
        first = kinds.pop(0)
        text = plural(counts[first], f"{first} world")
    if case["failing"]:
        text = f"{case['failing']:,} failing in {text}"
    others = [f"{counts[kind]:,} {kind}" for kind in kinds]
    others += [f"{count:,} excluded by {name!r}" for name, count in case["excluded"].items()]
    if others:
        text += f" (and {', '.join(others)})"
    return text


def coverage(case: CaseResult) -> str:
    """Say how much of the original's code the worlds reached."""
    branches = case["branches"]
    if case["partial"]:
        return "interrupted"
    if not branches["total"]:
        return "not finished" if "error" in case else "no branches"
    text = f"{branches['reached']} of {branches['total']} branch directions"
    if branches.get("borrowed"):
        text += f" ({len(branches['borrowed'])} by its callees' cases)"
    if branches["exempted"]:
        text += f", {branches['exempted']} exempt"
    if branches.get("waived"):
        text += f", {branches['waived']} dead"
    return text


def rests_on(case: CaseResult) -> str:
    """Name the cases that a case rests on. If they are many, it names the last few, which are the nearest to it."""
    names = case.get("rests_on", [])
    if len(names) > _MOST_CALLEES:
        names = [*names[1 - _MOST_CALLEES :], f"{len(names) - _MOST_CALLEES + 1:,} more"]
    return f"rests on {' and '.join(names)}"


def proof(case: CaseResult) -> str:
    """Say briefly that an equal case is proved and on what, or why it is not. For any other case this is empty."""
    if case["verdict"] != "equal" or "search" not in case:
        return ""
    if not case.get("proved"):
        reason = next(iter(case["search"].get("not_proved", [])), "the search has not finished")
        if len(reason) > _LONGEST_REASON:
            reason = reason[: _LONGEST_REASON - len(" ...")] + " ..."
        return f"not proved: {reason}"
    kinds = Counter(premise["kind"] for premise in case["search"].get("premises", []))
    given = [plural(kinds[kind], kind) for kind in ("precondition", "hook") if kinds[kind]]
    if kinds["summary"]:
        given.append(plural(kinds["summary"], "summarised routine"))
    if kinds["sharing"]:
        given.append("separate objects")
    if case["exemptions"]:
        given.append(plural(len(case["exemptions"]), "exemption"))
    if given:
        listed = " and ".join(filter(None, [", ".join(given[:-1]), given[-1]]))
        return f"proved within its ranges, given {listed}"
    return "proved within its ranges"


def premises(case: CaseResult) -> list[str]:
    """List all that a case's proof rests on."""
    lines = [f"{each['kind'].capitalize()}: {each['what']}" for each in case["search"].get("premises", [])]
    return lines + [f"Exempt: {each['what']} ({each['why']})" for each in case["exemptions"]]


def search_in_full(case: CaseResult) -> list[str]:
    """List the case's dead directions, and then what its proof rests on or why it has none."""
    lines = [f"Dead: {dead(row)}" for row in case["branches"].get("dead", [])]
    if case.get("proved") and "search" in case:
        lines.append(f"Proved equal on {plural(case['search']['paths'], 'path')}. The proof rests on:")
        lines += [f"  {premise}" for premise in premises(case)]
    elif "search" in case:
        lines += [f"Not proved: {reason}" for reason in case["search"].get("not_proved", [])]
        lines += [f"Unsettled: {question}" for question in case["search"].get("unsettled", [])]
    return lines


def dead(row: Dead) -> str:
    """Describe a direction that the solver has waived."""
    text = f"{row['where']} {row['direction']}"
    facts = [f"tests {', '.join(row['tests'])}"] if row["tests"] else []
    if row["behind"]:
        facts.append(f"{plural(row['behind'], 'more direction')} behind it")
    if facts:
        text += f" ({'; '.join(facts)})"
    return f"{text}: {_REACH[row['reach']]}"


def ruled_out(case: CaseResult) -> list[Dead]:
    """Return the dead directions that the game may well take, since only the case's own limits rule them out."""
    return [row for row in case["branches"].get("dead", []) if row["reach"] not in ("never", "no wider")]


def missing(row: Missing) -> str:
    """Describe a branch direction that no world reached."""
    direction = row["direction"]
    if direction.startswith("to "):
        parts = [f"{row['where']} never went {direction}"]
    elif direction == "not taken":
        parts = [f"{row['where']} always taken"]
    else:
        parts = [f"{row['where']} never {direction}"]
    if row["instruction"]:
        parts.append(row["instruction"])
    if row["tests"]:
        parts.append(f"tests {', '.join(row['tests'])}")
    return "  ".join(parts)


def exemption(row: Missing) -> str:
    """Write the exemption for a missing direction, as Python that can be pasted into the case."""
    where = json.dumps(row["where"], ensure_ascii=False)
    direction = json.dumps(row["direction"], ensure_ascii=False)
    return f'Unreached({where}, {direction}, code="{row["code"]}", why=""),'


def exemptions(case: CaseResult) -> list[str]:
    """Write the exemptions for a case's missing directions: in Python, or for a sweep in the TOML of its settings."""
    rows = case["branches"]["missing"]
    if "unit" not in case:
        return [exemption(row) for row in rows]
    # Directions are matched as patterns, in which a C++ name's own stars and brackets must stand for themselves.
    patterns = [glob.escape(f"{row['where']} {row['direction']}") for row in rows]
    function, unreached = (json.dumps(value, ensure_ascii=False) for value in (case["name"], patterns))
    return ["[[exempt]]", f"function = {function}", f"unreached = {unreached}", 'why = ""']


def survivor(mutant: Survivor) -> str:
    """Describe a planted fault that no world caught."""
    if mutant.get("proved"):
        return f"{mutant['change']}  (proved to change nothing within the ranges)"
    return mutant["change"]


def doubts(case: CaseResult) -> list[str]:
    """List why a case is not equal, apart from its findings, its missing directions and its error."""
    found = [doubt for doubt in case["doubts"] if doubt != case.get("error")]
    if case["partial"]:
        found.append("the run was interrupted before this case had finished")
    elif not (case["observed"] or case["findings"] or "error" in case) and standing(case) == "inconclusive":
        if case["worlds"]:
            found.append("the original had no result, call or write in any world, so there was nothing to compare")
        else:
            found.append("no world was run")
    return found


def headline(finding: Finding) -> str:
    """Make a finding's summary a heading. One that starts with the name of a field keeps that name's spelling."""
    return re.sub(r"^(?:the|in|at|event) (?!differs$)", lambda word: word[0].capitalize(), finding["summary"])


def reason(case: CaseResult) -> str:
    """Say in one line why a case is not equal."""
    if case["verdict"] == "inconclusive" and "error" in case:
        return case["error"]
    if standing(case) == "pending":
        return PENDING
    if case["findings"]:
        return headline(case["findings"][0])
    rows = case["branches"]["missing"]
    text = "; ".join([*doubts(case), *map(missing, rows[:1])])
    if len(rows) > 1:
        text += f" (and {len(rows) - 1} more)"
    return text
