"""Makes a caller's result rest on those of its callees. It needs only results, so a merge of shards can do it too."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...result import Branches, Callee, CaseResult, Missing, judge

_MOST_NAMED = 3


def rest_on_callees(result: CaseResult, others: Sequence[CaseResult], whole: bool = True) -> None:
    """Add a doubt for each callee that is not equal among `others`, and borrow directions from those that are.

    A shard is not `whole`. Its callees need only be pending, and it borrows nothing.
    """
    lenders: dict[str, CaseResult] = {}
    for name in result.get("rests_on", []):
        results = [other for other in others if other["name"] == name]
        failed = [each for each in results if each["verdict"] != "equal" and (whole or not each.get("pending"))]
        alike = [each for each in results if _is_of_the_same_original(result, each)]
        if failed:
            doubt = f"it rests on the case {name}, which is not equal against the {failed[0]['against']}"
        elif alike:
            lenders[name] = max(alike, key=lambda each: each["branches"]["reached"])
            continue
        elif result["against"] == "recording":
            doubt = f"it rests on the case {name}, which has no recording of the same original. Record that case too"
        else:
            doubt = f"it rests on the case {name}, which has not run against the same {result['against']}"
        if doubt not in result["doubts"]:
            result["doubts"].append(doubt)
    if whole and lenders and result["branches"]["missing"]:
        _borrow(result, lenders)


def rest_merged_cases(merged: Sequence[CaseResult], shards: Sequence[Sequence[CaseResult]]) -> None:
    """Judge the merged cases that have callees again. `shards` has the cases of each shard, in the same order."""
    by_name: defaultdict[str, list[CaseResult]] = defaultdict(list)
    for result, *parts in zip(merged, *shards, strict=True):
        rests_on = next((part["rests_on"] for part in parts if "rests_on" in part), None)
        if rests_on:
            result["rests_on"] = rests_on
            result["branches"]["callees"] = [_merged_callee(name, parts) for name in rests_on]
            rest_on_callees(result, [other for name in rests_on for other in by_name[name]])
            result["verdict"] = judge(result)
        by_name[result["name"]].append(result)


def _merged_callee(name: str, parts: Sequence[CaseResult]) -> Callee:
    callees = [each for part in parts for each in part["branches"].get("callees", []) if each["case"] == name]
    return Callee(
        case=name,
        directions=list(dict.fromkeys(direction for each in callees for direction in each["directions"])),
        objections=list(dict.fromkeys(objection for each in callees for objection in each["objections"])),
    )


def _is_of_the_same_original(caller: CaseResult, callee: CaseResult) -> bool:
    """A recording may also rest on the original that it was made from."""

    def original(result: CaseResult) -> str:
        # What follows a semicolon names a save state, or says where the file came from.
        return result["origin"].removeprefix("recorded from ").partition(";")[0]

    return caller["against"] in (callee["against"], "recording") and original(caller) == original(callee)


def _name(row: Missing) -> str:
    return f"{row['where']} {row['direction']}"


def _borrow(result: CaseResult, lenders: dict[str, CaseResult]) -> None:
    branches = result["branches"]
    if "callees" not in branches and result["against"] == "recording":
        result["notes"].append("It was recorded before it built on other cases. Record it again to have theirs count.")
    refused: set[str] = set()
    offered: defaultdict[str, list[CaseResult]] = defaultdict(list)
    for callee in branches.get("callees", []):
        lender = lenders.get(callee["case"])
        directions = set(callee["directions"]).intersection(map(_name, branches["missing"]))
        objections = [*callee["objections"], *_gaps(result, lender)] if lender else []
        if lender and not objections:
            for direction in directions:
                offered[direction].append(lender)
            continue
        refused |= directions
        if directions and objections:
            reasons = "; and ".join(objections[:_MOST_NAMED])
            result["doubts"].append(f"the case {callee['case']} does not cover its routine's branches here: {reasons}")
    for row in list(branches["missing"]):
        if _name(row) not in refused and any(_settle(result, row, lender) for lender in offered[_name(row)]):
            branches["missing"].remove(row)
    _tidy(result)


def _gaps(caller: CaseResult, callee: CaseResult) -> Iterator[str]:
    """Yield what the callee's case has not tested, and the caller may come to by way of a borrowed direction."""
    if caller["floats"] != callee["floats"]:
        yield f"that case has the float model {callee['floats']}"
    for dead in callee["branches"].get("dead", []):
        # A branch that the caller has run is the caller's to cover in both directions.
        has_run = any(name.startswith(dead["where"] + " ") for name in caller["branches"]["taken"])
        if dead["reach"] != "never" and not has_run:
            yield f"its ranges leave {dead['where']} {dead['direction']} untested"


def _settle(result: CaseResult, row: Missing, lender: CaseResult) -> bool:
    """Account for a missing direction as a callee's case has done, if it has. Return whether it has."""
    branches, theirs, name = result["branches"], lender["branches"], _name(row)
    if name in theirs["taken"] or name in theirs.get("borrowed", []):
        branches["reached"] += 1
        branches.setdefault("borrowed", []).append(name)
        return True
    for exemption in lender["exemptions"]:
        if exemption["what"] == name:
            branches["exempted"] += 1
            result["exemptions"].append(exemption)
            return True
    for dead in theirs.get("dead", []):
        if (dead["where"], dead["direction"], dead["reach"]) == (row["where"], row["direction"], "never"):
            branches["waived"] = branches.get("waived", 0) + 1
            branches.setdefault("dead", []).append(dead)
            return True
    return False


def _tidy(result: CaseResult) -> None:
    branches: Branches = result["branches"]
    if not branches["missing"]:  # the total has counted the code behind the missing directions
        branches["total"] = branches["reached"] + branches["exempted"] + branches.get("waived", 0)
    lacking = {row["where"] for row in branches["missing"]}
    for line in result["listing"]:
        if line["state"] == "partial" and line["where"] not in lacking:
            line["state"] = "exempt"
