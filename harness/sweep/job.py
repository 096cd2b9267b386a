"""The job that takes one function of a sweep to its result."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from ..check.options import Options
from ..result import CaseResult, Line
from ..run.job import Job
from .subject import DEFAULT_WORLDS, FunctionSubject

_MOST_LINES = 60
_LINES_AROUND = 5


class FunctionJob(Job):
    """A job whose result says where its function is, and is kept small, since a sweep holds thousands of them."""

    def __init__(self, subject: FunctionSubject, options: Options) -> None:
        # Opening a function costs about as much as its usual worlds do, so one worker runs them all.
        super().__init__(subject, options, smallest_batch=DEFAULT_WORLDS)
        self._key = subject.key

    def _finish(self, result: CaseResult) -> CaseResult:
        result["unit"], result["symbol"], result["size"] = self._key.unit, self._key.symbol, self._key.size
        result["listing"] = _around_missing(result["listing"])
        result["branches"]["taken"] = []  # They serve to merge a case's shards, and a function is in only one.
        if result["partial"] or "error" in result:
            # A job that never came to its conclusion has written the command that replays a case.
            command = ["twinrun", "sweep", *self.subject.replay_arguments, "--only", self.subject.name]
            for finding in result["findings"]:
                seed = [] if finding["seed"] is None else ["--seed", str(finding["seed"])]
                finding["replay"] = shlex.join(command + seed)
        return super()._finish(result)


def _around_missing(listing: Sequence[Line]) -> list[Line]:
    """Cut a long listing down to the code around its first branches that lack a direction."""
    if len(listing) <= _MOST_LINES:
        return list(listing)
    branches = [index for index, line in enumerate(listing) if line["state"] == "partial"]
    near = {index + step for index in branches for step in range(-_LINES_AROUND, _LINES_AROUND + 1)}
    return [line for index, line in enumerate(listing) if index in near][:_MOST_LINES]
