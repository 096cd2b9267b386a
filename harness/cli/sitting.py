"""What every command that runs jobs has in common: its workers, being interrupted, and its end."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from ..report import terminal
from ..report.stale import INDEX
from ..result import Results
from ..run import outcome
from ..run.cluster import Cluster
from ..run.job import Job
from ..run.pool import Pool
from ..run.runner import run_jobs
from . import options
from .publish import publish


class Sitting(ExitStack):
    """One run of some jobs. It is a context manager, whose end is the end of its workers."""

    def __init__(self) -> None:
        super().__init__()
        self.out = terminal.console()
        self.was_interrupted = False
        self._status_if_interrupted = outcome.INTERRUPTED

    def start_workers(self, count: int | None, scheduler: str | None) -> None:
        """Start this many local workers, or else use those of the Dask scheduler at an address."""
        self.use_workers(Pool(count or options.cores()) if scheduler is None else Cluster(scheduler))

    def use_workers(self, workers: Pool | Cluster) -> None:
        """Take over some workers, which end when this does."""
        self.workers = workers
        self.enter_context(workers)
        self._treat_sigterm_as_ctrl_c()

    def _treat_sigterm_as_ctrl_c(self) -> None:
        """CI ends a late job with SIGTERM. That too should end the workers and leave a partial report."""

        def on_sigterm(number: int, frame: object) -> None:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)  # `timeout` sends it twice, and the report is yet to write
            self._status_if_interrupted = outcome.TERMINATED
            raise KeyboardInterrupt

        if threading.current_thread() is threading.main_thread():
            self.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, on_sigterm))

    def run_jobs(self, jobs: Sequence[Job], on_tick: Callable[[], None]) -> None:
        """Run the jobs on the workers, until they have finished or the user interrupts them."""
        self.was_interrupted = not run_jobs(jobs, self.workers, self.workers.size, on_tick)

    def publish(self, results: Results, reports: Path, open_report: bool) -> int:
        """Write the reports and print the summary. Return the exit status."""
        status = publish(self.out, results, reports)
        index = reports / INDEX
        if open_report and self.out.is_terminal and index.exists():
            import webbrowser  # it is slow to load

            webbrowser.open(index.resolve().as_uri())
        return self._status_if_interrupted if self.was_interrupted else status
