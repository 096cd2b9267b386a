"""A job that only looks for a first failing world, and reaches no verdict."""

from __future__ import annotations

from ..check.options import Options
from ..result import CaseResult
from .job import Job
from .subject import Subject

_WORLDS = 100


class QuickLook(Job):
    """Tries a subject's saved worlds and its first few seeds or rows, until one fails. It writes nothing."""

    def __init__(self, subject: Subject, first_seed: int) -> None:
        super().__init__(subject, Options(first_seed=first_seed, fail_fast=True))
        self.numbers = self.numbers[:_WORLDS]
        self.is_followed = True

    def _check(self, window: int) -> CaseResult:
        self._run_saved(self.subject.saved_worlds)
        self._run_batches(window=1)  # more would start further workers, which takes longer than these worlds do
        return self._result_so_far(is_partial=True)
