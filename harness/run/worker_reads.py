"""What the user's code has read in a worker since its project was loaded."""

from __future__ import annotations

from ..support.reads import Read, Reads
from .subject import Subject


class WorkerReads(Reads):
    """A module may keep what it has read for any later subject. So each subject is told of all the reads."""

    def __init__(self) -> None:
        super().__init__()
        self._told: dict[Subject, int] = {}

    def clear(self) -> None:
        """Begin anew. Do this only as the project's modules are about to be loaded again."""
        super().clear()
        self._told.clear()

    def new_to(self, subject: Subject) -> list[Read]:
        """Return the reads that a subject has not been told of yet."""
        told = self._told.get(subject, 0)
        self._told[subject] = len(self.all)
        return self.all[told:]


WORKER_READS = WorkerReads()
