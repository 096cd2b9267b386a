"""Worker processes. They are spawned, not forked, so that every system behaves alike.

The standard pools treat one dead worker as the end of all work. Here it costs one task, which learns the
world that it died on and the worker's last traceback.
"""

from __future__ import annotations

import faulthandler
import multiprocessing
import queue
import signal
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ..support.errors import InputError

T = TypeVar("T")

_NO_WORLD = -1


class WorkerDied(Exception):
    def __init__(self, number: int | None, last_words: str) -> None:
        super().__init__(number, last_words)
        self.number, self.last_words = number, last_words


def _serve(connection: Any, world: Any, log: str) -> None:
    from ..sides.watchdog import WATCHDOG
    from . import tasks

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    tasks.on_world = partial(setattr, world, "value")
    with open(log, "w") as last_words, suppress(EOFError, BrokenPipeError):
        faulthandler.enable(last_words, all_threads=False)
        WATCHDOG.exit_when_stuck(last_words)
        while True:
            function, arguments = connection.recv()
            try:
                reply = True, function(*arguments)
            except Exception as error:
                reply = False, error
            connection.send(reply)


def _death(world: int, log: Path) -> Exception:
    """A worker makes its log before it runs anything of the user's."""
    if not log.exists():
        return InputError("a worker process could not be started")
    return WorkerDied(None if world == _NO_WORLD else world, log.read_text(errors="replace"))


class Pool(Executor):
    def __init__(self, size: int) -> None:
        self._context = multiprocessing.get_context("spawn")
        self._queue: queue.SimpleQueue[tuple[Future[Any], Any] | None] = queue.SimpleQueue()
        self._logs = tempfile.TemporaryDirectory(prefix="twinrun-", ignore_cleanup_errors=True)
        self._processes: dict[int, Any] = {}
        self._closed = False
        self._lock = threading.Lock()
        self._threads = [threading.Thread(target=self._manage, args=(n,), daemon=True) for n in range(size)]
        for thread in self._threads:
            thread.start()

    def submit(self, function: Callable[..., T], /, *arguments: Any, **_: Any) -> Future[T]:
        future: Future[T] = Future()
        with self._lock:
            if self._closed:
                raise CancelledError
            self._queue.put((future, (function, arguments)))
        return future

    def _manage(self, slot: int) -> None:
        world, log = self._context.RawValue("q", _NO_WORLD), Path(self._logs.name, str(slot))
        connection = None
        while item := self._queue.get():
            future, task = item
            if not future.set_running_or_notify_cancel():
                continue
            try:
                connection = connection or self._start(slot, world, log)
                world.value = _NO_WORLD
                connection.send(task)
                succeeded, value = connection.recv()
            except (EOFError, OSError):
                connection = None
                succeeded, value = False, CancelledError() if self._closed else _death(world.value, log)
            except Exception as error:
                succeeded, value = False, error
            (future.set_result if succeeded else future.set_exception)(value)

    def _start(self, slot: int, world: Any, log: Path) -> Any:
        with self._lock:
            if self._closed:
                raise EOFError
            log.unlink(missing_ok=True)
            ours, theirs = self._context.Pipe()
            self._processes[slot] = self._context.Process(target=_serve, args=(theirs, world, str(log)), daemon=True)
            self._processes[slot].start()
            theirs.close()
            return ours

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Ends the workers at once: a task that has not finished is cancelled."""
        with self._lock:
            self._closed = True
            for process in self._processes.values():
                process.kill()
            for _ in self._threads:
                self._queue.put(None)
        for thread in self._threads:
            thread.join()
        for process in self._processes.values():
            process.join()
        self._logs.cleanup()
