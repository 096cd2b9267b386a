"""Runs tasks on a Dask cluster, in place of a local pool.

The cluster's workers need Twinrun, and every file that a subject names, at the same paths as on this computer.
"""

from __future__ import annotations

import os
import pickle
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future, InvalidStateError
from contextlib import chdir, suppress
from functools import lru_cache, partial
from typing import Any, TypeVar

from ..check.news import News
from ..support.errors import InputError
from .pool import Pool
from .tasks import WORKER

T = TypeVar("T")

_SECONDS_TO_CONNECT = 10
_MOST_OPEN = 8
"""Dask does not keep a worker to one subject, so its workers keep more comparisons open than a pool's do."""
_ONE_TASK_AT_A_TIME = threading.Lock()
"""A machine serves one thread, so the threads of a Dask worker take turns. Give a cluster processes instead."""


@lru_cache(maxsize=1)
def _begin_run(run_id: uuid.UUID) -> None:
    """Make a worker forget the subjects of earlier runs. The cache makes this happen once for each run."""
    WORKER.close_all()
    WORKER.most_open = _MOST_OPEN


def _run_task(pickled: bytes) -> Any:
    """Run one task on a Dask worker. The task comes pickled, because Dask would take its tuples apart."""
    run_id, folder, function, arguments = pickle.loads(pickled)
    if not os.path.isdir(folder):
        folder = "."
    with _ONE_TASK_AT_A_TIME, chdir(folder):  # the command's relative paths start there
        _begin_run(run_id)
        return function(*arguments)


class Cluster(Executor):
    """Hands tasks to the Dask scheduler at an address. It can be used wherever a `Pool` can."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask: install Twinrun with its `dask` extra") from None
        try:
            self._client: Any = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"there is no Dask scheduler at {address}: {error}") from None
        self.size = max(1, len(self._client.nthreads()))
        """How many workers the cluster has."""
        self.on_news: Callable[[object, News], None] = lambda subject, news: None
        """It is never called, since a cluster's workers answer only when a task has ended."""
        self._run_id = uuid.uuid4()
        self._pending: set[Future[Any]] = set()
        self._local = Pool(1)

    def submit(self, function: Callable[..., T], /, *arguments: Any, **_: Any) -> Future[T]:
        """Queue a call of a function that a worker can import, with arguments that can be pickled."""
        from distributed import KilledWorker

        future: Future[T] = Future()
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        pickled = pickle.dumps((self._run_id, os.getcwd(), function, arguments))
        remote = self._client.submit(_run_task, pickled, pure=False)

        def finish(_: object) -> None:
            if remote.status == "error" and isinstance(remote.exception(), KilledWorker):
                # Dask has lost several workers to this task, and cannot say why. A local worker can.
                with suppress(CancelledError):
                    self._local.submit(function, *arguments).add_done_callback(partial(_pass_on, future))
            else:
                _pass_on(future, remote)

        remote.add_done_callback(finish)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Cancel each task that has not finished, and leave the cluster, which goes on running."""
        for future in list(self._pending):
            future.cancel()
        self._local.shutdown()
        self._client.close()


def _pass_on(future: Future[T], finished: Future[T]) -> None:
    """Give `future` the value or the exception of another, unless it has been cancelled meanwhile."""
    with suppress(InvalidStateError):
        try:
            value = finished.result()
        except BaseException as error:
            future.set_exception(error)
        else:
            future.set_result(value)
