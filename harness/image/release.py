"""The interfaces through which a game's files are recognised and loaded."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .image import Image


@dataclass(frozen=True)
class Loaded:
    """A file that a release has accepted."""

    image: Image
    known_dump: bool
    """Whether the file's hash is that of the release as it shipped."""


class Release(ABC):
    """One edition of a game. It says which files are that edition, and loads them."""

    @abstractmethod
    def load(self, path: Path, title: str, machine: str) -> Loaded:
        """Load a file. Raise WrongKind if it has nothing to do with this game, and InputError for any other fault."""

    def complete(self, rebuilt: Image, path: Path) -> Image:
        """Return a rebuilt executable with what this release keeps in other files, which are sought beside `path`."""
        return rebuilt


@dataclass(frozen=True)
class Loader:
    """One format of program files."""

    load: Callable[[Path, str | None], Image]
    """Takes the file, and the machine if the user named one. It raises WrongKind for a file of another format."""
    magic: bytes = b""
    """What every such file starts with. A format that has nothing of the kind is tried on any file."""
    machine: str | None = None
    """The one machine that a format without magic is tried for."""
