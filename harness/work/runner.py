"""Running targets on an executor. Batches are fixed by the case and merged in order, so that the number
of workers changes nothing in a result."""

from __future__ import annotations

import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from itertools import count, islice

from ..check.conclude import DIED, Options, bare_finding, blank_result
from ..check.rig import Source
from ..check.store import saved_worlds
from ..check.tally import MOST_SLOW, Group, Tally
from ..project import Project
from ..result import CaseResult, judge
from ..sides.observation import Stop
from ..sides.python import is_users, line_name
from ..sides.recording import Recording
from . import tasks
from .pool import WorkerDied
from .targets import Target, program_of


class Job:
    """One target, from its saved worlds to its result."""

    def __init__(self, project: Project, target: Target, options: Options) -> None:
        self.project, self.target, self.options = project, target, options
        self.case = project.cases[target.case]
        self.tally = Tally()
        self.result: CaseResult | None = None
        self.started = False
        self.reach = 0
        """How many seeds, from the first, cover all that was run."""
        self._recording = Recording(target.path) if target.against == "recording" else None
        self._saved = [] if self._recording else saved_worlds(self.case, options.reports)
        first = 0 if self._recording else options.first_seed
        numbers = range(
            first, first + (len(self._recording) if self._recording else options.worlds or self.case.worlds)
        )
        shard, shards = options.shard or (1, 1)
        self._first, self._numbers = (
            first,
            numbers[len(numbers) * (shard - 1) // shards : len(numbers) * shard // shards],
        )
        self._size = max(1, min(self.case.worlds // 8, 1000))
        self.total = None if options.seconds and not self._recording else len(self._numbers)

    def _batches(self) -> Iterator[range]:
        numbers, size, (shard, shards) = self._numbers, self._size, self.options.shard or (1, 1)
        if self.options.seconds and not self._recording:
            deadline = time.monotonic() + self.options.seconds
            for start in islice(count(self._first, size), shard - 1, None, shards):
                self.reach = start + size - self._first
                yield range(start, start + size)
                if time.monotonic() > deadline:
                    return
        yield from (numbers[n : n + size] for n in range(0, len(numbers), size))

    @property
    def _over(self) -> bool:
        return self.tally.slow >= MOST_SLOW or (self.options.fail_fast and self.tally.mismatched)

    def run(self, executor: Executor, window: int) -> CaseResult:
        self.started, options = True, self.options
        try:
            if self._saved:
                self.tally.add(executor.submit(tasks.run_saved, self.target, self._saved, options).result())
            pending: deque[tuple[range, Future[Tally]]] = deque()
            batches = self._batches()
            while not self._over:
                for numbers in islice(batches, window - len(pending)):
                    pending.append((numbers, executor.submit(tasks.run_numbers, self.target, numbers, options)))
                if not pending:
                    break
                self._merge(executor, *pending.popleft())
            for _, future in pending:
                future.cancel()
            result, self.tally = executor.submit(tasks.run_conclusion, self.target, self.tally, options).result()
        except WorkerDied as death:
            self.tally.fail((DIED,), _killer(Source(), death))
            result = self.unfinished(partial=False)
        result["fingerprint"] = self.project.fingerprint
        self.result = result
        return result

    def _merge(self, executor: Executor, numbers: range, future: Future[Tally]) -> None:
        """A worker that dies costs only the world that it died on: the rest of its batch runs again."""
        try:
            self.tally.add(future.result())
            return
        except WorkerDied as error:
            death = error
        if death.number is None and len(numbers) > 1:  # which world is not known, so halve the batch
            self._redo(executor, numbers[: len(numbers) // 2])
            self._redo(executor, numbers[len(numbers) // 2 :])
            return
        death.number = numbers[0] if death.number is None else death.number
        before, after = range(numbers.start, death.number), range(death.number + 1, numbers.stop)
        self._redo(executor, before)
        source = (
            Source(self._recording[death.number].seed, row=death.number) if self._recording else Source(death.number)
        )
        group = _killer(source, death)
        self.tally.fail((DIED, group.stop.site if group.stop else ""), group)
        self.tally.worlds += 1
        self.tally.slow += 1
        self._redo(executor, after)

    def _redo(self, executor: Executor, numbers: range) -> None:
        if numbers and not self._over:
            self._merge(executor, numbers, executor.submit(tasks.run_numbers, self.target, numbers, self.options))

    def unfinished(self, partial: bool) -> CaseResult:
        """What is known without running anything more."""
        result = blank_result(self.case.name, self.case.game.title, self.tally, self.options)
        result["against"], result["partial"] = self.target.against, partial
        if self._recording:
            result["origin"] = f"recorded from {self._recording.header['origin']}"
        else:
            result["origin"] = program_of(self.case.game, self.target.path).image.origin
        for signature, group in self.tally.groups.items():
            summary = (
                f"the port {group.stop.cause}" if group.stop and group.verdict == "mismatch" else " ".join(signature)
            )
            result["findings"].append(bare_finding(group, summary))
        result["verdict"] = judge(result)
        return result


def _killer(source: Source, death: WorkerDied) -> Group:
    thread = death.last_words.rpartition("(most recent call first):")[2]
    frames = re.findall(r'File "(.*)", line (\d+) in (.*)', thread)
    lines = [f"{line_name(file, int(line))} in {name}" for file, line, name in reversed(frames) if is_users(file)]
    stuck = death.last_words.startswith("Timeout")
    cause = (
        "never ends"
        if stuck
        else "ends its process" + "".join(f" ({m})" for m in re.findall("Fatal Python error: (.*)", death.last_words))
    )
    stop = Stop(cause, lines[-1].rpartition(" in ")[0] if lines else "", traceback="\n".join(lines), slow=stuck)
    return Group("mismatch", source, stop=stop)


def run_jobs(jobs: Sequence[Job], executor: Executor, workers: int, on_tick: Callable[[], None]) -> bool:
    """Runs until all have results, a mismatch ends a fail-fast run, or Ctrl-C. False if cut short by Ctrl-C."""
    stopping = threading.Event()

    def run(job: Job) -> None:
        if not stopping.is_set() and job.run(executor, 2 * workers)["verdict"] == "mismatch" and job.options.fail_fast:
            stopping.set()

    one_by_one = any(job.options.fail_fast or job.options.seconds for job in jobs)
    threads = ThreadPoolExecutor(1 if one_by_one else workers)
    pending = {threads.submit(run, job) for job in jobs}
    try:
        while pending:
            done, pending = wait(pending, timeout=0.1, return_when="FIRST_COMPLETED")
            for future in done:
                future.result()
            on_tick()
    except (KeyboardInterrupt, CancelledError):
        return False
    finally:
        stopping.set()
        if pending:
            executor.shutdown(wait=False, cancel_futures=True)
        threads.shutdown()
    return True
