"""The tasks that a worker runs. Each takes its subject first, so that any worker can run any task."""

from __future__ import annotations

import errno
import gc
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from ..check import news
from ..check.base import BaseComparison, CaselessComparison
from ..check.checker import try_numbers
from ..check.comparison import Comparison
from ..check.conclude import conclude
from ..check.explain.explanation import Detail
from ..check.findings import first_finding
from ..check.live import LiveComparison
from ..check.options import Options
from ..check.store import try_saved
from ..check.totals import Totals
from ..check.world_id import WorldId
from ..result import CaseResult
from ..support.errors import InputError
from ..support.reads import Read, following
from ..support.resources import memory_is_short, peak_memory
from ..support.user_code import explain_error
from .scout import Scouting
from .subject import Subject, open_comparison
from .worker_reads import WORKER_READS

T = TypeVar("T")

_WORK_BETWEEN_WHOLE_COLLECTIONS = 30
"""After collecting all its garbage, a worker works this many times as long before it does so again."""
MOST_GROWTH = 150 << 20
"""A worker is replaced once it has held this many bytes more than it took to open its first subject."""


class WorkerState:
    """What one worker process keeps between tasks."""

    def __init__(self) -> None:
        self.on_world: Callable[[int], None] = lambda number: None
        """Is told each world's number before any work on it. A pool uses it to learn where a worker died."""
        self.on_news: Callable[[news.News], None] | None = None
        """Passes news on to the parent, if there is a way to."""
        self.most_open = 2
        """How many comparisons stay open. A pool's worker has one of its own, and may help with another."""
        self._open: dict[Subject, BaseComparison[Any]] = {}
        self.scoutings: dict[Subject, Scouting | None] = {}
        """For each open subject, what speeds up its seeds if its port is native."""
        self._next_whole_collection = 0.0
        self._known_to_fail: set[Subject] = set()
        self._first_peak = 0
        self.is_bloated = False
        """Whether a new process should take over. Freed memory stays in the heaps of Python and of the C libraries."""

    def telling_news(self, subject: Subject) -> AbstractContextManager[None]:
        """Return a context in which the news of a case goes to the parent, with the first world that fails."""
        on_news = self.on_news
        if on_news is None:
            return nullcontext()

        def on_mismatch(totals: Totals) -> None:
            comparison = self._open.get(subject)
            if subject in self._known_to_fail or not isinstance(comparison, Comparison) or memory_is_short():
                return
            if finding := first_finding(comparison, totals, Detail(show_code=False)):
                self._known_to_fail.add(subject)
                on_news(news.Failing(finding))

        return news.heard_by(on_news, on_mismatch)

    def comparison(self, subject: Subject) -> BaseComparison[Any]:
        """Return a subject's comparison. Opening one may close the one that has gone unused the longest."""
        comparison = self._open.pop(subject, None)
        if comparison is None:
            while len(self._open) >= self.most_open:
                self.close(next(iter(self._open)))
            comparison = open_comparison(subject)
            self._first_peak = self._first_peak or peak_memory()
            self.scoutings[subject] = Scouting.of(comparison)
        self._open[subject] = comparison
        return comparison

    def close(self, subject: Subject) -> None:
        """Release a subject's machines and processes, if it is open."""
        if scouting := self.scoutings.pop(subject, None):
            scouting.close()
        if subject in self._open:
            self._open.pop(subject).close()
            self._collect()
            self.is_bloated = peak_memory() > self._first_peak + MOST_GROWTH

    def _collect(self) -> None:
        """Free a closed comparison. It is full of cycles and of large buffers, which Python would leave to pile up.

        What outlives a subject, such as a sweep's builds, takes longer to walk than a small function does to check.
        So it is frozen, and the collector looks at it again only now and then.
        """
        started = time.process_time()
        is_whole = started >= self._next_whole_collection
        if is_whole:
            gc.unfreeze()
        gc.collect()
        if is_whole:
            ended = time.process_time()
            self._next_whole_collection = ended + (ended - started) * _WORK_BETWEEN_WHOLE_COLLECTIONS
        gc.freeze()

    def close_all(self) -> None:
        """Release every open subject."""
        for subject in list(self._open):
            self.close(subject)
        gc.unfreeze()  # memory may be short, or the process may go on to other work


WORKER = WorkerState()


@contextmanager
def plain_errors(subject: Subject) -> Iterator[None]:
    """Let only two errors out of a task: MemoryError for our own lack of memory, and InputError for all else."""
    try:
        yield
    except Exception as error:
        is_memory = isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
        # Libraries have errors of their own for it, such as "can't start new thread".
        if is_memory or memory_is_short():
            WORKER.close_all()
            raise MemoryError from None
        WORKER.close(subject)
        if isinstance(error, InputError):
            raise
        raise InputError(f"in the case {subject.name}, {explain_error(error)}") from None


def perform(subject: Subject, is_followed: bool, task: Callable[..., T], *arguments: object) -> tuple[T, list[Read]]:
    """Run one of the tasks below. If it `is_followed`, it tells its news, and what the user's code read is returned."""
    if not is_followed:
        return task(subject, *arguments), []
    with WORKER.telling_news(subject), following(WORKER_READS):
        value = task(subject, *arguments)
    return value, WORKER_READS.new_to(subject)


def warm_up(modules: Sequence[str]) -> None:
    """Import some modules, so that a later task does not have to."""
    for module in modules:
        import_module(module, "harness.machine")  # a platform names its machine from there


def _trust(totals: Totals) -> None:
    """Raise MemoryError if a side was stopped while memory is short, since any port can fail then."""
    if any(group.stop for group in totals.groups.values()) and memory_is_short():
        raise MemoryError


def run_saved(subject: Subject, files: Sequence[Path], options: Options) -> Totals:
    """Try the worlds in these files."""
    with plain_errors(subject):
        comparison = WORKER.comparison(subject)
        if isinstance(comparison, CaselessComparison):
            return comparison.try_saved(files)
        assert isinstance(comparison, LiveComparison), "a recording has no saved worlds"
        totals = try_saved(comparison, files, options.keep)
        _trust(totals)
        return totals


def run_numbers(subject: Subject, numbers: range, options: Options) -> Totals:
    """Try the worlds with these seeds, or these rows of a recording."""
    with plain_errors(subject):
        comparison = WORKER.comparison(subject)
        if scouting := WORKER.scoutings[subject]:
            totals = scouting.try_numbers(numbers, options, WORKER.on_world)
        else:
            totals = try_numbers(comparison, numbers, options.fail_fast, options.keep, WORKER.on_world)
        _trust(totals)
        return totals


def identify_world(subject: Subject, number: int) -> WorldId:
    """Say which world a seed or a row stands for, without running it."""
    with plain_errors(subject):
        return WORKER.comparison(subject).world_id(number)


def run_conclusion(subject: Subject, totals: Totals, options: Options) -> tuple[CaseResult, Totals | None]:
    """Do all that follows the seeds, such as the search and the shrinking, and close the subject.

    A timed run may go on afterwards, so for one the totals are returned too, with all that the search has added.
    """
    with plain_errors(subject):
        comparison = WORKER.comparison(subject)
        if isinstance(comparison, CaselessComparison):
            result = comparison.conclude(totals, options)
        else:
            assert isinstance(comparison, Comparison)
            result, totals = conclude(comparison, totals, options)
        _trust(totals)
        WORKER.close(subject)
        return result, totals if options.seconds else None
