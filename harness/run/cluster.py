"""A Dask cluster in place of local workers. Its workers need Twinrun, and the project and any original
at the same paths as here."""

from __future__ import annotations

import os
import pickle
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import chdir, suppress
from functools import lru_cache
from typing import Any, TypeVar

from ..support.errors import InputError
from . import tasks
from .pool import WorkerDied

T = TypeVar("T")

_ALONE = threading.Lock()


@lru_cache(maxsize=1)
def _begin(run: uuid.UUID) -> None:
    """Takes effect once for each run."""
    tasks.forget()


def _run(task: bytes) -> Any:
    """The task is pickled, or Dask would take its tuples apart. A machine serves one thread, so a worker's
    threads take turns: give a cluster processes instead."""
    run, folder, function, arguments = pickle.loads(task)
    with _ALONE, chdir(folder if os.path.isdir(folder) else "."):  # where the command's relative paths start
        _begin(run)
        return function(*arguments)


class Cluster(Executor):
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask: install Twinrun with its `dask` extra") from None
        try:
            self._client: Any = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"there is no Dask scheduler at {address}: {error}") from None
        self._run = uuid.uuid4()
        self._pending: set[Future[Any]] = set()
        self.size = max(1, len(self._client.nthreads()))

    def submit(self, function: Callable[..., T], /, *arguments: Any, **_: Any) -> Future[T]:
        from distributed import KilledWorker

        future: Future[T] = Future()
        remote = self._client.submit(_run, pickle.dumps((self._run, os.getcwd(), function, arguments)), pure=False)

        def finish(_: object) -> None:
            self._pending.discard(future)
            with suppress(Exception):  # it has been cancelled
                try:
                    future.set_result(remote.result())
                except KilledWorker:  # Dask has tried it on several workers already
                    future.set_exception(WorkerDied(None, ""))
                except BaseException as error:
                    future.set_exception(error)

        self._pending.add(future)
        remote.add_done_callback(finish)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        for future in list(self._pending):
            future.cancel()
        self._client.close()
