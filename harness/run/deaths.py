"""Works out why a worker process died, and whether the port is to blame."""

from __future__ import annotations

import re
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import TypeVar

from ..sides.observation import Stop
from ..support import resources
from ..support.errors import InputError
from ..support.user_code import is_users, line_name

T = TypeVar("T")


@dataclass(frozen=True)
class Death:
    """What is known of the end of a worker process."""

    status: int
    """Its exit status, which is negative if a signal ended it."""
    in_port: bool
    """Whether it was running a port in Python at the time."""
    number: int | None = None
    """The seed or row that it was working on, if it was working on one."""
    log: str = ""
    """What Python's faulthandler wrote, if the worker crashed or was stuck."""
    lacked_memory: bool = False
    """Whether the system killed it to free memory."""
    has_started: bool = True
    """Whether it got as far as waiting for a task."""

    @property
    def is_ports_doing(self) -> bool:
        """Whether the port surely did it: by exiting, by crashing, or by blocking until it was stopped."""
        return self.in_port and not resources.was_killed(self.status) and "MemoryError" not in self.log

    def repeats(self, earlier: Death) -> bool:
        """Say whether a new worker was killed at the same place in the port, as happens if the port kills itself."""
        return self.in_port and resources.was_killed(self.status) and not self.lacked_memory and self == earlier

    @property
    def was_stuck(self) -> bool:
        """Whether the worker was ended because it had not moved for too long."""
        # The line need not be the first: on Windows, the access violations that Unicorn handles are logged too.
        return re.search(r"^Timeout \(", self.log, re.MULTILINE) is not None

    def as_stop(self) -> Stop:
        """Describe the death as the port's way of ending."""
        frames = self._users_frames()
        site = frames[-1][0] if frames else ""
        traceback = "\n".join(f"{place} in {function}" for place, function in frames)
        if self.was_stuck:
            return Stop("never ends", site, traceback=traceback, slow=True)
        errors = re.findall("Fatal Python error: (.*)", self.log)
        how = errors[-1] if errors else resources.signal_name(self.status)
        cause = f"ends its process ({how})" if how else "ends its process"
        return Stop(cause, site, traceback=traceback)

    def explanation(self) -> str:
        """Describe a death that is not the port's doing, in one line."""
        if self.lacked_memory or "MemoryError" in self.log:
            return resources.out_of_memory_message()
        signal = resources.signal_name(self.status)
        if resources.was_killed(self.status):
            return f"a worker process was killed ({signal}), as the system may do when it is short of memory"
        if not self.has_started:
            text = "a worker process could not be started"
        elif self.was_stuck:
            text = "a worker process was stuck outside the port's code"
        elif signal:
            text = f"a worker process crashed ({signal}) outside the port's code"
        else:
            text = f"a worker process ended with status {self.status} outside the port's code"
        frames = self._users_frames()
        if frames:
            text += f", at {frames[-1][0]}"
        limit = resources.memory_limit()
        if limit is not None:
            text += f"; its memory is limited to {limit >> 20:,} MiB, which may be too little (see `ulimit -a`)"
        return text

    def _users_frames(self) -> list[tuple[str, str]]:
        """Return the place and function of each of the user's frames in the last traceback, outermost first."""
        # From Python 3.14 on, a trace of the C stack may follow each traceback, under a similar heading.
        traceback = re.split(r"(?<!C stack trace )\(most recent call first\):", self.log)[-1]
        frames = re.findall(r'File "(.*)", line (\d+) in (.*)', traceback)
        return [(line_name(file, int(line)), function) for file, line, function in reversed(frames) if is_users(file)]


class WorkerDied(Exception):
    """The worker that was running a task has died."""

    def __init__(self, death: Death) -> None:
        super().__init__(death)
        self.death = death


class PortDied(Exception):
    """A port has ended, crashed or blocked the process that ran it. That is a mismatch."""

    def __init__(self, death: Death) -> None:
        super().__init__(death)
        self.death = death


def await_task(
    future: Future[T], submit_again: Callable[[], Future[T]], on_note: Callable[[str], None] = lambda note: None
) -> T:
    """Return a task's value, and settle whose fault it is if its worker dies.

    This raises `PortDied` if the port is to blame. Otherwise the task gets a second try. If that works, `on_note` is
    told what had happened, and if it does not, InputError says so.
    """
    try:
        return _value_unless_port_died(future)
    except WorkerDied as died:
        first_death: Death | None = died.death
        trouble = died.death.explanation()
    except MemoryError:
        first_death = None
        trouble = resources.out_of_memory_message()

    try:
        value = _value_unless_port_died(submit_again())
    except WorkerDied as died:
        if first_death and died.death.repeats(first_death):
            raise PortDied(died.death) from None
        raise InputError(died.death.explanation()) from None
    except MemoryError:
        raise InputError(resources.out_of_memory_message()) from None
    on_note(f"some worlds were run again, because {trouble}")
    return value


def _value_unless_port_died(future: Future[T]) -> T:
    try:
        return future.result()
    except WorkerDied as died:
        if died.death.is_ports_doing:
            raise PortDied(died.death) from None
        raise
