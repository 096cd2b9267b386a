"""Running targets on an executor. Batches are merged in order, and a case that ends early does so at one
certain world, so that neither their sizes nor the number of workers changes a result."""

from __future__ import annotations

import math
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ..check.checker import MOST_SLOW, Group, Totals
from ..check.comparison import WorldId
from ..check.conclude import DIED, Options, bare_finding, blank_result
from ..check.store import saved_worlds
from ..project import Project
from ..result import CaseResult, judge
from ..sides.observation import Stop
from ..sides.recording import Recording
from ..support.user_code import is_users, line_name
from . import tasks
from .pool import WorkerDied
from .targets import Target, fingerprint, program_of

BATCH_SECONDS = 0.25
"""Long beside the millisecond that handing a batch over costs, and short beside a user's patience."""
FIRST_BATCH = 16
_MOST_GROWTH = 8
_ENDLESS = 1 << 40
"""The seeds that each shard of a timed run has to itself."""


class Job:
    """One target, from its saved worlds to its result."""

    def __init__(self, project: Project, target: Target, options: Options) -> None:
        self.project, self.options = project, options
        self.target = replace(target, fingerprint=fingerprint(project, target))
        self.case = project.cases[target.case]
        self.totals = Totals()
        self.result: CaseResult | None = None
        self.started = False
        self._recording = Recording(target.path) if target.against == "recording" else None
        self._saved = [] if self._recording is not None else saved_worlds(self.case, options.reports)
        self.seconds = None if self._recording is not None else options.seconds
        shard, shards = options.shard or (1, 1)
        if self._recording is not None:
            every = range(len(self._recording))
        else:
            count = _ENDLESS * shards if self.seconds else options.worlds or self.case.worlds
            every = range(options.first_seed, options.first_seed + count)
        self.numbers = every[len(every) * (shard - 1) // shards : len(every) * shard // shards]
        """Its seeds, or its rows of a recording."""
        self.issued = 0
        """How many of them, from the first, have been handed out."""
        self._size = FIRST_BATCH

    def _batches(self, window: int) -> Iterator[range]:
        """None is so large that a short run would leave workers idle."""
        deadline, share = time.monotonic() + (self.seconds or math.inf), max(FIRST_BATCH, len(self.numbers) // window)
        while batch := self.numbers[self.issued :][: min(self._size, share)]:
            self.issued += len(batch)
            yield batch
            if time.monotonic() > deadline:
                return

    @property
    def _over(self) -> bool:
        return self.totals.slow >= MOST_SLOW or (self.options.fail_fast and self.totals.mismatched)

    def run(self, executor: Executor, window: int) -> CaseResult:
        self.started, options = True, self.options
        try:
            self._run_saved(executor, self._saved)
            pending: deque[tuple[range, Future[Totals]]] = deque()
            batches = self._batches(window)
            while not self._over:
                for numbers in islice(batches, window - len(pending)):
                    pending.append((numbers, executor.submit(tasks.run_numbers, self.target, numbers, options)))
                if not pending:
                    break
                self._merge(executor, *pending.popleft())
            for _, future in pending:
                future.cancel()
            result, self.totals = executor.submit(tasks.run_conclusion, self.target, self.totals, options).result()
        except WorkerDied as death:
            self._blame(WorldId(), death)
            result = self.unfinished(partial=False)
        result["fingerprint"] = self.target.fingerprint
        self.result = result
        return result

    def _run_saved(self, executor: Executor, files: Sequence[Path]) -> None:
        try:
            if files and not self._over:
                self.totals.add(executor.submit(tasks.run_saved, self.target, files, self.options).result())
        except WorkerDied as death:
            if len(files) > 1:
                for file in files:
                    self._run_saved(executor, [file])
            else:
                self.totals.saved += 1
                self._blame(WorldId(file=files[0]), death)

    def _merge(self, executor: Executor, numbers: range, future: Future[Totals]) -> None:
        try:
            later = future.result()
        except WorkerDied as death:
            self._recover(executor, numbers, death)
            return
        if self.totals.slow and self.totals.slow + later.slow >= MOST_SLOW and len(numbers) > 1:
            self._halve(executor, numbers)  # the case ends within it, and its worker could not know where
            return
        self.totals.add(later)
        growth = BATCH_SECONDS / max(later.seconds, BATCH_SECONDS / _MOST_GROWTH)
        self._size = math.ceil(len(numbers) * growth)

    def _recover(self, executor: Executor, numbers: range, death: WorkerDied) -> None:
        """A worker that dies costs only the world that it died on: the rest of its batch runs again."""
        if death.number is None and len(numbers) > 1:
            self._halve(executor, numbers)
            return
        number = numbers[0] if death.number is None else death.number
        self._redo(executor, range(numbers.start, number))
        if not self._over:
            self.totals.worlds += 1
            self._blame(
                WorldId(self._recording[number].seed, row=number) if self._recording else WorldId(number), death
            )
        self._redo(executor, range(number + 1, numbers.stop))

    def _blame(self, source: WorldId, death: WorkerDied) -> None:
        stop = _last_stop(death.last_words)
        self.totals.fail((DIED, stop.site), Group("mismatch", source, stop=stop))
        self.totals.slow += 1

    def _halve(self, executor: Executor, numbers: range) -> None:
        self._redo(executor, numbers[: len(numbers) // 2])
        self._redo(executor, numbers[len(numbers) // 2 :])

    def _redo(self, executor: Executor, numbers: range) -> None:
        if numbers and not self._over:
            self._merge(executor, numbers, executor.submit(tasks.run_numbers, self.target, numbers, self.options))

    def unfinished(self, partial: bool) -> CaseResult:
        """What is known without running anything more."""
        result = blank_result(self.case.name, self.case.game.title, self.totals, self.options)
        result["against"], result["partial"] = self.target.against, partial
        if self._recording is not None:
            result["origin"] = f"recorded from {self._recording.header['origin']}"
        else:
            result["origin"] = program_of(self.case.game, self.target.path).image.origin
        for signature, group in self.totals.groups.items():
            summary = (
                f"the port {group.stop.cause}" if group.stop and group.verdict == "mismatch" else " ".join(signature)
            )
            result["findings"].append(bare_finding(group, summary))
        result["verdict"] = judge(result)
        return result


def _last_stop(last_words: str) -> Stop:
    """From what faulthandler wrote as a worker died."""
    in_python = last_words.partition("C stack trace")[0]  # which follows from Python 3.14 on
    frames = re.findall(r'File "(.*)", line (\d+) in (.*)', in_python.rpartition("(most recent call first):")[2])
    lines = [f"{line_name(file, int(line))} in {name}" for file, line, name in reversed(frames) if is_users(file)]
    stuck, errors = last_words.startswith("Timeout"), re.findall("Fatal Python error: (.*)", last_words)
    cause = "never ends" if stuck else "ends its process" + "".join(f" ({error})" for error in errors)
    return Stop(cause, lines[-1].rpartition(" in ")[0] if lines else "", traceback="\n".join(lines), slow=stuck)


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
