"""Takes one subject from its saved worlds to its result.

The worlds go to the workers in batches. Their totals are added up in order, and a subject that ends early does so at
one certain world. So neither the size of the batches nor the number of workers changes a result.
"""

from __future__ import annotations

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from ..check.conclude import blank_result
from ..check.findings import bare_finding
from ..check.news import Failing, News, Stage, Unreached
from ..check.options import Options
from ..check.signature import Failure, Signature
from ..check.totals import MOST_SLOW, Group, Totals
from ..check.world_id import WorldId
from ..result import CaseResult, Finding, judge
from ..support.errors import InputError
from ..support.files import WriteError
from ..support.reads import Read
from . import tasks
from .deaths import Death, PortDied, await_task
from .subject import Subject

T = TypeVar("T")
_Batch = Future[tuple[Totals, list[Read]]]

BATCH_SECONDS = 0.25
"""How long a batch should take: long beside the millisecond that handing it over costs, and short for a user."""
FIRST_BATCH = 16
_MOST_GROWTH = 8
"""A batch is at most this many times larger than the one before."""
_SEEDS_OF_A_TIMED_SHARD = 1 << 40
_SECONDS_FOR_A_WHOLE_SEARCH = 60
"""A timed run keeps half of its time for the search, but no more than this for each unit of effort."""


def world_numbers(subject: Subject, options: Options) -> range:
    """Return the seeds, or the rows of a recording, that this run or this shard of it is to try."""
    shard, shards = options.shard or (1, 1)
    if subject.against == "recording":
        numbers = range(subject.worlds)
    elif options.seconds:
        numbers = range(options.first_seed, options.first_seed + _SEEDS_OF_A_TIMED_SHARD * shards)
    else:
        numbers = range(options.first_seed, options.first_seed + (options.worlds or subject.worlds))
    return numbers[len(numbers) * (shard - 1) // shards : len(numbers) * shard // shards]


class Job:
    """The checking of one subject. `run` is called once, and other threads may read the fields meanwhile."""

    def __init__(self, subject: Subject, options: Options, smallest_batch: int = 1) -> None:
        """`smallest_batch` keeps a few worlds together, for a subject that is not worth opening in several workers."""
        self.subject = subject
        self.options = options
        self.numbers = world_numbers(subject, options)
        self.issued = 0
        """How many of the numbers, from the first, have been handed to workers."""
        self.seconds = None if subject.against == "recording" else options.seconds
        """How long to go on for, in a timed run. A recording always runs whole."""
        self.started = False
        self.result: CaseResult | None = None
        self.mishaps: list[str] = []
        """What went wrong on our side without changing the result, for the user to be told."""
        self.callees: Sequence[Job] = ()
        """The jobs of the cases that this one builds on. Each must have been started before this one."""
        self.is_followed = False
        """Whether its workers tell their news, and note what the user's code reads."""
        self.reads: list[Read] = []
        self.first_failure: Finding | None = None
        """The first mismatch that a worker has told of."""
        self.unreached: Unreached | None = None
        self.stage = Stage("")
        self._ended = threading.Event()
        self._totals = Totals()
        self._batch_size = FIRST_BATCH
        self._smallest_batch = smallest_batch

    @property
    def worlds_done(self) -> int:
        """How many of the numbers have been tried so far."""
        totals = self._totals
        if self.result:
            return self.result["worlds"] + sum(self.result["excluded"].values())
        return totals.worlds + sum(list(totals.excluded.values()))

    def hear(self, news: News) -> None:
        """Take in what a worker has told of the subject."""
        if isinstance(news, Failing):
            self.first_failure = self.first_failure or news.finding
        elif isinstance(news, Unreached):
            self.unreached = news
        else:
            self.stage = news

    def failure_so_far(self) -> Finding | None:
        """Return the little that the totals tell of their first mismatch, for when the workers cannot tell news."""
        groups = [item for item in list(self._totals.groups.items()) if item[1].verdict == "mismatch"]
        return self._bare_finding(*groups[0]) if groups else None

    def keep(self, result: CaseResult) -> None:
        """Take the result of an earlier run as this job's own. The job is then not to be run."""
        self.result = result
        self.numbers = range(0)
        self._ended.set()

    def run(self, executor: Executor, window: int) -> CaseResult:
        """Check the subject, with at most `window` batches under way at once.

        Whatever is wrong with the subject ends up in the result. If the executor is shut down meanwhile, this raises
        CancelledError, and `interrupt` gives the result so far.
        """
        self.started = True
        self._executor = executor
        try:
            try:
                result = self._check(window)
            except InputError as error:
                result = self._result_so_far(error=str(error))
            return self._finish(result)
        finally:
            self._ended.set()

    def _check(self, window: int) -> CaseResult:
        if self.seconds:
            return self._check_for(self.seconds, window)
        self._run_saved(self.subject.saved_worlds)
        self._run_batches(window)
        return self._conclude()[0]

    def _check_for(self, seconds: float, window: int) -> CaseResult:
        """Share some time between the seeds and the search. What the search leaves of its part goes to more seeds."""
        deadline = time.monotonic() + seconds
        self._run_saved(self.subject.saved_worlds)
        self._run_batches(window, deadline - min(seconds / 2, _SECONDS_FOR_A_WHOLE_SEARCH * self.options.effort))
        started = time.monotonic()
        result, searched = self._conclude(deadline)
        # New seeds may call for a second conclusion, so there must be time for that too.
        last_start = deadline - (time.monotonic() - started)
        if searched is None or result["failing"] or time.monotonic() >= last_start:
            return result
        seconds_before, known = self._totals.seconds, set(searched.edges)
        self._run_batches(window, last_start)
        if self._totals.groups or not known.issuperset(self._totals.edges):
            return self._conclude(deadline)[0]
        result["worlds"], result["excluded"] = self._totals.worlds, dict(self._totals.excluded)
        result["seconds"] = round(result["seconds"] + self._totals.seconds - seconds_before, 2)
        return result

    def interrupt(self) -> None:
        """Give a job that was cut short its result, marked as partial."""
        self._finish(self._result_so_far(is_partial=True))

    def _finish(self, result: CaseResult) -> CaseResult:
        result["fingerprint"] = self.subject.fingerprint
        if self.options.shard and result["verdict"] == "equal":
            # Nothing has failed here, but only all the shards together can show that the port is equal.
            result["verdict"] = "inconclusive"
            result["pending"] = True
        self.result = result
        self._totals = Totals()  # a run may have thousands of jobs, and totals hold a world for each edge
        return result

    # Running the worlds.

    @property
    def _ends_early(self) -> bool:
        return self._totals.slow >= MOST_SLOW or (self.options.fail_fast and self._totals.mismatched)

    def _start(self, task: Callable[..., T], *arguments: object) -> Future[tuple[T, list[Read]]]:
        return self._executor.submit(tasks.perform, self.subject, self.is_followed, task, *arguments)

    def _await(self, future: Future[tuple[T, list[Read]]], again: Callable[[], Future[tuple[T, list[Read]]]]) -> T:
        value, reads = await_task(future, again, self.mishaps.append)
        self.reads += reads
        return value

    def _call(self, task: Callable[..., T], *arguments: object) -> T:
        """Run a task for this subject, and wait for its value."""
        start = partial(self._start, task, *arguments)
        return self._await(start(), start)

    def _run_saved(self, files: Sequence[Path]) -> None:
        if not files or self._ends_early:
            return
        try:
            self._totals.add(self._call(tasks.run_saved, files, self.options))
        except PortDied as died:
            if len(files) == 1:
                self._totals.saved += 1
                self._blame_port(WorldId(file=files[0]), died.death)
            else:
                for file in files:  # one at a time, to learn which of them it was
                    self._run_saved([file])

    def _batches(self, window: int, deadline: float) -> Iterator[range]:
        """Yield the numbers in batches, each sized by how long the earlier ones took."""
        # A larger batch would leave workers idle in a short run.
        largest = max(FIRST_BATCH, len(self.numbers) // window)
        while self.issued < len(self.numbers):
            size = max(self._smallest_batch, min(self._batch_size, largest))
            batch = self.numbers[self.issued : self.issued + size]
            self.issued += len(batch)
            yield batch
            if time.monotonic() > deadline:
                return

    def _submit(self, batch: range) -> _Batch:
        return self._start(tasks.run_numbers, batch, self.options)

    def _run_batches(self, window: int, deadline: float = math.inf) -> None:
        batches = self._batches(window, deadline)
        under_way: deque[tuple[range, _Batch]] = deque()
        try:
            while not self._ends_early:
                for batch in islice(batches, window - len(under_way)):
                    under_way.append((batch, self._submit(batch)))
                if not under_way:
                    return
                self._add_batch(*under_way.popleft())
        finally:
            for _, future in under_way:
                future.cancel()

    def _add_batch(self, batch: range, future: _Batch) -> None:
        """Wait for a batch, and add what came of it to the totals."""
        try:
            later = self._await(future, partial(self._submit, batch))
        except PortDied as died:
            self._run_around(batch, died.death)
            return
        slow = self._totals.slow
        if slow and slow + later.slow >= MOST_SLOW and len(batch) > 1:
            # The subject ends somewhere in this batch. Its worker did not know of the earlier slow worlds.
            self._run_again(batch[: len(batch) // 2])
            self._run_again(batch[len(batch) // 2 :])
            return
        self._totals.add(later)
        growth = BATCH_SECONDS / max(later.seconds, BATCH_SECONDS / _MOST_GROWTH)
        self._batch_size = math.ceil(len(batch) * growth)

    def _run_around(self, batch: range, death: Death) -> None:
        """Count the world in which the port died as a mismatch, and run the rest of its batch again."""
        number = batch.start if death.number is None else death.number
        self._run_again(range(batch.start, number))
        if not self._ends_early:
            self._totals.worlds += 1
            self._blame_port(self._call(tasks.identify_world, number), death)
        self._run_again(range(number + 1, batch.stop))

    def _run_again(self, batch: range) -> None:
        if batch and not self._ends_early:
            self._add_batch(batch, self._submit(batch))

    def _blame_port(self, world_id: WorldId, death: Death) -> None:
        stop = death.as_stop()
        self._totals.fail(Signature(Failure.WORKER_DIED, where=stop.site), Group("mismatch", world_id, stop=stop))
        self._totals.slow += 1  # each death costs a new process, so a few of them end the subject

    # Making the result.

    def _callee_results(self) -> list[CaseResult]:
        results = []
        for callee in self.callees:
            callee._ended.wait()
            if callee.result is None:
                raise CancelledError
            results.append(callee.result.copy())
            results[-1]["listing"] = []  # it is most of what would be sent to the worker, which has no use for it
        return results

    def _conclude(self, deadline: float | None = None) -> tuple[CaseResult, Totals | None]:
        """Return the result, and in a timed run the totals as the search has left them."""
        options = replace(self.options, callees=self._callee_results())
        if deadline is not None:
            options = replace(options, search_seconds=deadline - time.monotonic())
        try:
            try:
                return self._call(tasks.run_conclusion, self._totals, options)
            except WriteError as error:
                self.mishaps.append(f"no worlds were saved, because {error}")
                return self._call(tasks.run_conclusion, self._totals, replace(options, reports=None))
        except PortDied as died:
            self._blame_port(WorldId(), died.death)
            return self._result_so_far(), None

    def _bare_finding(self, signature: Signature, group: Group) -> Finding:
        finding = bare_finding(signature, group)
        finding["replay"] = group.world_id.replay_command(self.subject.name, self.subject.replay_arguments)
        return finding

    def _result_so_far(self, error: str | None = None, is_partial: bool = False) -> CaseResult:
        """Return what is known without running anything more."""
        subject = self.subject
        result = blank_result(subject.name, subject.game, self._totals, self.options)
        result["against"] = subject.against
        result["origin"] = subject.origin
        result["port"] = subject.port_name
        for signature, group in sorted(self._totals.groups.items(), key=lambda item: item[1].verdict != "mismatch"):
            result["findings"].append(self._bare_finding(signature, group))
        result["partial"] = is_partial
        if error is not None:
            result["error"] = error
            result["doubts"].append(error)
        result["verdict"] = judge(result)
        return result
