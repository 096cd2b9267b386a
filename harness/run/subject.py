"""Defines what the runner checks. A hand-written case is one source of subjects, and others can be added."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from ..check.base import BaseComparison
from ..result import Against
from ..support.errors import InputError


class Subject(Protocol):
    """One port and one original, which together get one entry in the results.

    A subject is sent to a worker with every task, and a run may hold thousands. So it must be small and picklable,
    and must not hold a program or a machine. It must also be hashable: workers take two equal subjects for the same
    one, and open it only once. A frozen dataclass does all of this.
    """

    @property
    def name(self) -> str:
        """What reports call it."""

    @property
    def game(self) -> str:
        """The title of the game or program that it belongs to."""

    @property
    def against(self) -> Against:
        """The kind of original that it runs against."""

    @property
    def origin(self) -> str:
        """What that original is, in words."""

    @property
    def port_name(self) -> str:
        """The name of the file that holds the port, or "" for a port in Python."""

    @property
    def fingerprint(self) -> str:
        """Text that changes whenever either side does, and that is the same on every computer."""

    @property
    def worlds(self) -> int:
        """How many seeds to run if the user does not say. For a recording it is the number of rows, which all run."""

    @property
    def saved_worlds(self) -> Sequence[Path]:
        """The files of the worlds that run before any seed."""

    @property
    def replay_arguments(self) -> Sequence[str]:
        """The options with which `twinrun show` sets it up again."""

    def open(self) -> BaseComparison[Any]:
        """Set up both sides, or raise InputError. The caller closes the comparison."""


@dataclass(frozen=True)
class UnusableSubject:
    """Stands for something that was to be checked and cannot be, so that the results still account for it."""

    name: str
    reason: str
    game: str = ""
    against: Against = "original"
    origin: str = ""
    port_name: str = ""
    fingerprint: str = ""
    worlds: int = 0
    saved_worlds: tuple[Path, ...] = ()
    replay_arguments: tuple[str, ...] = ()

    def open(self) -> BaseComparison[Any]:
        """Refuse, with the reason."""
        raise InputError(self.reason)


def open_comparison(subject: Subject) -> BaseComparison[Any]:
    """Open a subject's comparison, and tell it how results are to name the port and replay a world."""
    comparison = subject.open()
    comparison.port_name = subject.port_name
    comparison.arguments = list(subject.replay_arguments)
    return comparison
