"""Runs many jobs side by side on one executor."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Executor, ThreadPoolExecutor, wait
from contextlib import suppress

from .job import Job

_SECONDS_BETWEEN_TICKS = 0.05
_BATCHES_FOR_EACH_WORKER = 2
"""One batch runs while the next waits, so that a worker is never idle."""


def run_jobs(jobs: Sequence[Job], executor: Executor, workers: int, on_tick: Callable[[], None] = lambda: None) -> bool:
    """Run the jobs in order, until each has its result or a mismatch ends a run with `fail_fast`.

    `on_tick` is called often, in this thread. If Ctrl-C cuts the run short, the executor is shut down, each job that
    had begun gets a partial result, and False is returned.
    """
    waiting = deque(job for job in jobs if job.result is None)
    stopping = threading.Event()

    def take_jobs() -> None:
        while not stopping.is_set():
            try:
                job = waiting.popleft()
            except IndexError:
                return
            result = job.run(executor, _BATCHES_FOR_EACH_WORKER * workers)
            if result["verdict"] == "mismatch" and job.options.fail_fast:
                stopping.set()

    # A timed job needs all the workers for its share of the time, and "the first mismatch" needs an order.
    one_by_one = any(job.options.fail_fast or job.options.seconds for job in jobs)
    at_once = 1 if one_by_one else max(1, min(workers, len(jobs)))
    with ThreadPoolExecutor(at_once) as threads, suppress(KeyboardInterrupt, CancelledError):
        try:
            running = {threads.submit(take_jobs) for _ in range(at_once)}
            while running:
                ended, running = wait(running, _SECONDS_BETWEEN_TICKS, return_when=FIRST_EXCEPTION)
                for thread in ended:
                    thread.result()
                on_tick()
        except BaseException:
            stopping.set()
            executor.shutdown(wait=False, cancel_futures=True)
            raise
        return True
    for job in jobs:
        if job.started and job.result is None:
            job.interrupt()
    return False
