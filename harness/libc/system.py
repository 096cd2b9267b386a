"""One thread, and a clock that stands still."""

from .process import Address, Long, Process, provides

NOW = 1_000_000_000


@provides("pthread_mutex_lock", "pthread_mutex_unlock")
def lock(c: Process, mutex: Address) -> int:
    return 0


@provides()
def time(c: Process, to: Address) -> Long:
    if to:
        c.write(to, NOW.to_bytes(c.signed_word.size, "little"))
    return NOW


@provides()
def gettimeofday(c: Process, to: Address, zone: Address) -> int:
    if to:
        c.write(to, NOW.to_bytes(2 * c.signed_word.size, "little"))
    return 0
