"""A pool of worker processes. They are spawned and not forked, so that every system behaves alike.

The standard library's pools treat one dead worker as the end of all work. Here it costs one task, whose future
raises `WorkerDied` with what is known of the death.
"""

from __future__ import annotations

import faulthandler
import gc
import multiprocessing
import signal
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ..check.news import News
from ..sides.watchdog import WATCHDOG
from ..support import resources
from ..support.errors import InputError
from .deaths import Death, WorkerDied
from .tasks import WORKER

T = TypeVar("T")

_SPAWN = multiprocessing.get_context("spawn")
_NO_WORLD = -1
_SECONDS_BEFORE_HELPING = 0.02
"""How long an idle worker waits for a task of its own before it opens a subject that another worker has open."""
_SECONDS_TO_EXIT = 5


@dataclass(frozen=True, eq=False)
class _Task:
    """A call that waits for a worker."""

    future: Future[Any]
    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    @property
    def subject(self) -> object:
        """What the task is about, which is its first argument."""
        return self.arguments[0]


def _serve(connection: Any, world_number: Any, in_port: Any, log: str) -> None:
    """Run in a worker process: carry out each task that arrives, until the parent has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the parent ends its workers
    resources.share_one_heap()
    WORKER.on_world = partial(setattr, world_number, "value")
    WORKER.on_news = connection.send
    WATCHDOG.in_port = memoryview(in_port).cast("B")
    gc.freeze()  # what has been imported stays for good, so the collection after each subject can pass it over
    with open(log, "w") as log_file, suppress(EOFError, ConnectionError):
        faulthandler.enable(log_file, all_threads=False)
        WATCHDOG.exit_when_stuck(log_file)
        while True:
            function, arguments = connection.recv()
            try:
                succeeded, value = True, function(*arguments)
            except Exception as error:
                succeeded, value = False, error
            if WORKER.is_bloated:
                WORKER.close_all()
            connection.send((succeeded, value, WORKER.is_bloated))


class _Worker:
    """One worker process, as the parent sees it."""

    def __init__(self, log: Path) -> None:
        log.unlink(missing_ok=True)
        self._log = log
        self.is_bloated = False
        """Whether it has asked to be replaced."""
        # These two are in shared memory, so they can still be read after a death that leaves no traceback.
        self._world_number = _SPAWN.RawValue("q", _NO_WORLD)
        self._in_port = _SPAWN.RawArray("B", 1)
        self._connection, theirs = _SPAWN.Pipe()
        arguments = (theirs, self._world_number, self._in_port, str(log))
        self._process = _SPAWN.Process(target=_serve, args=arguments, daemon=True)
        self._process.start()
        theirs.close()

    def run(self, task: _Task, on_news: Callable[[News], None]) -> Any:
        """Return what the task returns, or raise what it raises. After `WorkerDied`, the worker is of no more use."""
        self._world_number.value = _NO_WORLD
        kills_before = resources.kills_for_lack_of_memory()
        try:
            self._connection.send((task.function, task.arguments))
            while isinstance(reply := self._connection.recv(), News):
                on_news(reply)
            succeeded, value, self.is_bloated = reply
        except (EOFError, OSError):
            raise WorkerDied(self._death(kills_before)) from None
        if not succeeded:
            raise value
        return value

    def _death(self, kills_before: int) -> Death:
        self._process.join(_SECONDS_TO_EXIT)
        self.kill()
        self.join()
        status = self._process.exitcode or 0
        number = self._world_number.value
        # A worker creates its log before it runs anything of the user's.
        has_started = self._log.exists()
        return Death(
            status,
            in_port=bool(self._in_port[0]),
            number=None if number == _NO_WORLD else number,
            log=self._log.read_text(errors="replace") if has_started else "",
            lacked_memory=resources.was_killed(status) and resources.kills_for_lack_of_memory() > kills_before,
            has_started=has_started,
        )

    def kill(self) -> None:
        """End the process at once."""
        self._process.kill()

    def join(self) -> None:
        """Wait until the process has ended."""
        self._process.join()


class Pool(Executor):
    """Runs tasks in up to `size` processes, each of which is started when it is first needed.

    A task's first argument is its subject. Opening a subject costs time and memory, so a worker keeps to the subject
    of its last task while it can. Each worker is looked after by one thread of this process.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.on_news: Callable[[object, News], None] = lambda subject, news: None
        """Is given each piece of news that a task tells, with its subject. Any thread may call it."""
        self._logs = tempfile.TemporaryDirectory(prefix="twinrun-", ignore_cleanup_errors=True)
        self._changed = threading.Condition()
        """Guards the four fields below, and is notified when a task arrives or the pool closes."""
        self._waiting: list[_Task] = []
        self._workers: dict[int, _Worker] = {}
        self._last_subjects: dict[int, object] = {}
        self._closed = False
        self._threads: list[threading.Thread] = []
        resources.share_one_heap()
        for slot in range(size):
            thread = threading.Thread(target=self._look_after, args=(slot,), daemon=True)
            try:
                thread.start()
            except RuntimeError:
                self.shutdown()
                raise InputError(f"the system has no room for {size:,} workers: use fewer --jobs") from None
            self._threads.append(thread)

    def submit(self, function: Callable[..., T], /, *arguments: Any, **_: Any) -> Future[T]:
        """Queue a call of a function that a worker can import, with arguments that can be pickled."""
        future: Future[T] = Future()
        with self._changed:
            if self._closed:
                raise CancelledError
            self._waiting.append(_Task(future, function, arguments))
            self._changed.notify_all()
        return future

    def _look_after(self, slot: int) -> None:
        """Feed one worker with tasks until the pool closes, and replace it whenever it dies."""
        while task := self._take(slot):
            if not task.future.set_running_or_notify_cancel():
                continue
            try:
                task.future.set_result(self._worker(slot).run(task, partial(self.on_news, task.subject)))
            except WorkerDied as died:
                with self._changed:
                    del self._workers[slot]
                task.future.set_exception(CancelledError() if self._closed else died)
            except Exception as error:
                task.future.set_exception(error)

    def _take(self, slot: int) -> _Task | None:
        """Wait for the next task of one worker. Return None once the pool has closed."""
        with self._changed:
            while True:
                self._changed.wait_for(lambda: self._closed or self._waiting)
                self._changed.wait_for(lambda: self._closed or self._own_task(slot), _SECONDS_BEFORE_HELPING)
                if self._closed:
                    return None
                if self._waiting:
                    task = self._own_task(slot) or self._waiting[0]
                    self._waiting.remove(task)
                    self._last_subjects[slot] = task.subject
                    return task

    def _own_task(self, slot: int) -> _Task | None:
        """Find a task of the subject that this worker has open, or else of one that no worker has."""
        for task in self._waiting:
            if task.subject == self._last_subjects.get(slot):
                return task
        if self._workers and slot not in self._workers:
            return None  # a worker that is running already, if one is idle, will be quicker than a new one
        for task in self._waiting:
            if task.subject not in self._last_subjects.values():
                return task
        return None

    def _worker(self, slot: int) -> _Worker:
        with self._changed:
            if self._closed:
                raise CancelledError
            if slot in self._workers and self._workers[slot].is_bloated:
                bloated = self._workers.pop(slot)
                bloated.kill()
                bloated.join()
            if slot not in self._workers:
                try:
                    self._workers[slot] = _Worker(Path(self._logs.name, str(slot)))
                except OSError as error:
                    raise InputError(f"a worker process could not be started: {error.strerror}") from None
            return self._workers[slot]

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """End the workers at once, whatever the arguments. Each task that has not finished is cancelled."""
        with self._changed:
            self._closed = True
            for worker in self._workers.values():
                worker.kill()
            for task in self._waiting:
                task.future.cancel()
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()
        for worker in self._workers.values():
            worker.join()
        self._logs.cleanup()
