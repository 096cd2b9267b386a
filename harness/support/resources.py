"""Tells whether the computer has run out of something, so that a port is not blamed for it."""

from __future__ import annotations

import ctypes
import mmap
import signal
import sys
from contextlib import suppress
from pathlib import Path

_ENOUGH_MEMORY = 128 << 20
"""With this much to spare, a process can start a thread and run any ordinary port."""

_M_ARENA_MAX = -8
"""The number of a setting in the GNU C library's malloc.h."""

_SIGNALS_FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGXCPU")


def memory_is_short() -> bool:
    """Say whether this process is close to the most memory that it can have."""
    try:
        mmap.mmap(-1, _ENOUGH_MEMORY).close()
    except (OSError, MemoryError):
        return True
    return False


def memory_limit() -> int | None:
    """Return the limit in bytes that `ulimit -v` or `ulimit -d` has put on each process, if there is one."""
    if sys.platform == "win32":
        return None
    import resource

    limits = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=None)


def peak_memory() -> int:
    """Return the most bytes of memory that this process has held. On Windows it is 0."""
    if sys.platform == "win32":
        return 0
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def share_one_heap() -> None:
    """Make this process's threads share one heap, if its memory is limited.

    The GNU C library otherwise reserves 64 MiB of addresses for each thread. On a computer with many cores, the
    threads that look after the workers would use up the limit by themselves.
    """
    if sys.platform == "linux" and memory_limit() is not None:
        with suppress(AttributeError):  # other C libraries have neither this function nor the need for it
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def out_of_memory_message() -> str:
    """Return the line that tells the user that Twinrun has run out of memory, and what to do about it."""
    limit = memory_limit()
    if limit is None:
        return "Twinrun ran out of memory: close other programs, or use fewer --jobs"
    return f"Twinrun ran out of memory: raise the limit of {limit >> 20:,} MiB for each process (see `ulimit -a`)"


def kills_for_lack_of_memory() -> int:
    """Count the processes that the system has killed to free memory. Only Linux tells, so elsewhere it is 0."""
    with suppress(OSError, ValueError):
        for line in Path("/proc/vmstat").read_text().splitlines():
            name, _, count = line.partition(" ")
            if name == "oom_kill":
                return int(count)
    return 0


def signal_name(status: int) -> str | None:
    """Return the name of the signal that ended a process with this exit status, if a signal did."""
    try:
        return signal.Signals(-status).name
    except ValueError:
        return None


def was_killed(status: int) -> bool:
    """Say whether an exit status is that of a process which the system or a person ended, as opposed to a crash."""
    return signal_name(status) in _SIGNALS_FROM_OUTSIDE
