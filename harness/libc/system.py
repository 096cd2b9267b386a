"""The functions on threads and time. There is one thread, and the clock stands still."""

from .process import Address, FunctionTable, Long, Process

FUNCTIONS = FunctionTable()
provides = FUNCTIONS.provides

NOW = 1_000_000_000
"""The time, in seconds since 1970."""


@provides("pthread_mutex_lock", "pthread_mutex_unlock")
def lock(c: Process, mutex: Address) -> int:
    """Succeed, since no other thread can hold the mutex."""
    return 0


@provides()
def time(c: Process, to: Address) -> Long:
    """Give the time in seconds."""
    if to:
        c.write_word(to, NOW)
    return NOW


@provides()
def gettimeofday(c: Process, to: Address, zone: Address) -> int:
    """Give the time in seconds and microseconds."""
    if to:
        c.write_word(to, NOW)
        c.write_word(to + c.signed_word.size, 0)
    return 0
