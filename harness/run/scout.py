"""Tries a native port's seeds quickly, in a copy of the worker that has the library loaded into it.

A comparison keeps a native port in a child process, and each frame and each hook is then an exchange of messages.
A *scout* is a forked process that runs both sides itself, and so exchanges one message for a whole batch of seeds.

The scout is believed only when it says that a whole batch is equal. After anything else, such as a mismatch, a crash,
a hang or printed text, it is dismissed, and the comparison itself tries the batch. So every failure is still found,
counted and explained in the usual way.
"""

from __future__ import annotations

import ctypes
import faulthandler
import mmap
import os
import signal
import sys
import tempfile
import warnings
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain
from multiprocessing import Pipe
from pickle import UnpicklingError
from typing import IO, Any, NoReturn

from ..check.base import BaseComparison
from ..check.checker import try_numbers
from ..check.live import LiveComparison
from ..check.news import heard_by
from ..check.options import Options
from ..check.totals import Totals
from ..sides.native.loaded_side import LoadedSide, can_be_loaded
from ..sides.native.side import NativeSide
from .worker_reads import WORKER_READS

SECONDS_BEFORE_A_SCOUT = 0.25
"""The processor time that equal worlds must have taken before a scout is sent. Starting one costs about as much."""

_LOOKS_IN_A_PATIENCE = 3
"""A scout that is in one world at two looks in a row is dismissed, which is well within the case's patience."""
_PR_SET_PDEATHSIG = 1
_FIRST_FREE_DESCRIPTOR = 3


class Scouting:
    """Tries the seeds of one comparison, with a scout for as long as that is quicker and finds nothing."""

    def __init__(self, comparison: LiveComparison) -> None:
        self._comparison = comparison
        self._scout: _Scout | None = None
        self._is_over = False
        self._seconds = 0.0
        self._scouted: list[range] = []
        """The batches that the scout has found equal."""

    @classmethod
    def of(cls, comparison: BaseComparison[Any]) -> Scouting | None:
        """Return the scouting of a comparison, or None if it can have none."""
        if sys.platform != "linux" or not isinstance(comparison, LiveComparison):
            return None  # Other systems cannot fork a process that has threads.
        if isinstance(comparison.port, NativeSide) and can_be_loaded(comparison.case):
            return cls(comparison)
        return None

    def try_numbers(self, numbers: range, options: Options, on_world: Callable[[int], None]) -> Totals:
        """Do what `checker.try_numbers` does."""
        try_here = partial(try_numbers, self._comparison, fail_fast=options.fail_fast, on_world=on_world)
        if self._is_over or self._seconds < SECONDS_BEFORE_A_SCOUT:
            totals = try_here(numbers, keep=options.keep)
            self._seconds += totals.seconds
            self._is_over |= totals.failing > 0
            return totals
        if scouted := self._ask_scout(numbers, options.keep):
            self._scouted.append(numbers)
            return scouted
        self.close()
        totals = try_here(numbers, keep=options.keep)
        if self._scouted and not totals.failing:
            # What the scout met may need all that went before, as when a port fills a table of its own.
            again = try_here(chain(*self._scouted, numbers), keep=False)
            totals.groups, totals.failing_seeds = again.groups, again.failing_seeds
            totals.failing, totals.slow = again.failing, again.slow
        return totals

    def _ask_scout(self, numbers: range, keep: bool) -> Totals | None:
        with suppress(OSError, EOFError, UnpicklingError):  # It could not be started, or it has ended or is damaged.
            self._scout = self._scout or _Scout(self._comparison)
            return self._scout.try_numbers(numbers, keep)
        return None

    def close(self) -> None:
        """Dismiss the scout for good."""
        self._is_over = True
        if self._scout:
            self._scout.dismiss()
            self._scout = None


class _Scout:
    """The forked process, as its parent sees it."""

    def __init__(self, comparison: LiveComparison) -> None:
        self._patience = comparison.case.patience
        self._world_number = memoryview(mmap.mmap(-1, mmap.PAGESIZE)).cast("Q")
        self._connection, theirs = Pipe()
        with theirs, tempfile.TemporaryFile() as log, warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # A scout that waits for a lost thread is dismissed.
            process_id = os.fork()
            if not process_id:
                _live_as_scout(comparison, theirs, log, partial(self._world_number.__setitem__, 0))
        self.dismiss = weakref.finalize(self, _kill, process_id, self._connection)
        """Ends the process."""

    def try_numbers(self, numbers: range, keep: bool) -> Totals | None:
        """Return the totals of these seeds if all are equal, and else None. Raise EOFError if the process ends."""
        self._connection.send((numbers, keep))
        last_seen = None
        while not self._connection.poll(self._patience / _LOOKS_IN_A_PATIENCE):
            if self._world_number[0] == last_seen:
                return None
            last_seen = self._world_number[0]
        totals: Totals = self._connection.recv()
        return totals


def _kill(process_id: int, connection: Any) -> None:
    connection.close()
    os.kill(process_id, signal.SIGKILL)
    os.waitpid(process_id, 0)


# Inside the scout.


def _live_as_scout(
    parents: LiveComparison, connection: Any, log: IO[bytes], on_world: Callable[[int], None]
) -> NoReturn:
    """Try batches until one is not wholly in order, and then end the process without a word."""
    try:
        libc = ctypes.CDLL(None)
        _leave_parent(libc, log.fileno(), connection.fileno())
        reads = len(WORKER_READS.all)
        assert isinstance(parents.port, NativeSide)
        # The parent's machine is in shared memory, so it must be left alone.
        make_port = partial(LoadedSide, library=parents.port.library)
        comparison = LiveComparison(parents.case, parents.given_program, make_port)
        with heard_by(_ignore, _ignore):
            while _floats_are_as_usual():
                numbers, keep = connection.recv()
                totals = try_numbers(comparison, numbers, fail_fast=True, keep=keep, on_world=on_world)
                libc.fflush(None)
                # The parent has to show what is printed, and to note what the case's own code reads.
                has_news = os.fstat(1).st_size or len(WORKER_READS.all) > reads
                if totals.failing or has_news or not _floats_are_as_usual():
                    break
                connection.send(totals)
    finally:
        os._exit(0)


def _leave_parent(libc: ctypes.CDLL, log: int, connection: int) -> None:
    """Let go of the parent's files, send all output to the log, and see to it that the scout ends with its parent."""
    import resource  # Windows lacks it.

    libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.disable()
    os.environ["RUST_BACKTRACE"] = "0"
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(log, 1)
    os.dup2(log, 2)
    sys.stdout = sys.stderr = open(1, "w", buffering=1, closefd=False)  # noqa: SIM115
    os.closerange(_FIRST_FREE_DESCRIPTOR, connection)
    os.closerange(connection + 1, os.sysconf("SC_OPEN_MAX"))


def _floats_are_as_usual() -> bool:
    """Say whether the CPU still rounds to nearest and keeps denormals.

    A library can change that, as one that is built with -ffast-math does. It would change the worlds and the original.
    """
    least, step = sys.float_info.min, sys.float_info.epsilon
    return least / 2 * 2 == least and 1 + step / 4 == 1 and 1 + step * 0.75 > 1


def _ignore(news: object) -> None:
    """Drop some news, which only the parent may tell."""
