"""How a game's files are recognised and loaded."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from .image import Image


@dataclass(frozen=True)
class Loaded:
    image: Image
    known_dump: bool
    """Whether the file's hash is that of the release as it shipped."""


class Release(ABC):
    @abstractmethod
    def load(self, path: Path, title: str, machine: str) -> Loaded:
        """Raises WrongKind for a file that has nothing to do with this game, else InputError."""
