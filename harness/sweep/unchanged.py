"""Keeps results from one run of `--watch` to the next, for the functions that a build has not touched."""

from __future__ import annotations

from collections.abc import Iterable

from ..declare.pairs import PairKey
from ..result import CaseResult
from .plan import Plan


class EarlierResults:
    """The results of the last run, each with a digest of the code that it is about. They are never stored."""

    def __init__(self) -> None:
        self._results: dict[str, tuple[str | None, CaseResult]] = {}
        self._digests: dict[str, str | None] = {}

    def divide(self, plan: Plan, keys: Iterable[PairKey]) -> tuple[list[PairKey], list[CaseResult]]:
        """Divide some functions into those that must run, and the results of the others."""
        to_run, kept = [], []
        for key in keys:
            digest = self._digests[key.name] = plan.digest(key)
            earlier, result = self._results.get(key.name, (None, None))
            if result is not None and digest is not None and digest == earlier:
                kept.append(result)
            else:
                to_run.append(key)
        return to_run, kept

    def keep(self, results: Iterable[CaseResult]) -> None:
        """Remember the results of the last `divide`. A mismatch is always run again, since it shows source lines."""
        self._results = {
            each["name"]: (self._digests[each["name"]], each)
            for each in results
            if each["verdict"] != "mismatch" and not each["partial"] and "error" not in each
        }
