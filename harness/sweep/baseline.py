"""Compares a sweep with an earlier one, so that CI fails only on what got worse."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Literal

from ..report.folder import read_results
from ..result import CaseResult, Change, PassedOver, Results, Unrun, Verdict
from ..support.errors import InputError

_State = Verdict | Unrun | Literal["absent"]
_RIGHT = ("equal", "identical")


class Baseline:
    """What an earlier sweep said of each function."""

    def __init__(self, path: Path) -> None:
        """Read a results file or a folder of reports, or refuse one that is not of a whole sweep."""
        results = read_results(path)
        if "sweep" not in results:
            raise InputError(f"{path} is not the result of a sweep, so it cannot be a baseline")
        if "shard" in results:
            raise InputError(f"{path} is only one shard: make the baseline with `twinrun merge`")
        if results["partial"]:
            raise InputError(f"{path} is of a sweep that ended early, so it cannot be a baseline")
        self._path = path
        functions = _states(results)
        places = Counter(_place(function) for function, _ in functions)
        self._by_name = {function["name"]: state for function, state in functions}
        self._by_place = {_place(function): state for function, state in functions if places[_place(function)] == 1}

    def mark(self, results: Results) -> None:
        """Note in a sweep's results how each function has changed."""
        results["sweep"]["baseline"] = str(self._path)
        for function, state in _states(results):
            # A name gains its unit when a namesake appears, and a function may move to another unit.
            was = self._by_place.get(_place(function)) or self._by_name.get(function["name"], "absent")
            function["change"] = Change(was=was, is_worse=_is_worse(was, state))


def _states(results: Results) -> list[tuple[CaseResult | PassedOver, _State]]:
    unrun = results["sweep"]["passed_over"]
    return [*((case, case["verdict"]) for case in results["cases"]), *((each, each["state"]) for each in unrun)]


def _place(function: CaseResult | PassedOver) -> tuple[str, str]:
    return function.get("unit", ""), function.get("symbol", "")


def _is_worse(was: _State, now: _State) -> bool:
    """A function is worse if it has become a mismatch, or if it was right and can no longer be shown to be."""
    if now == "mismatch":
        return was != "mismatch"
    return was in _RIGHT and now not in (*_RIGHT, "exempt")
