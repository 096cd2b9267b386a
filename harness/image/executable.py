"""The release of a game that may come in any format."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path

from ..support import files
from .loaders import load_any
from .release import Loaded, Release


@dataclass(frozen=True)
class Executable(Release):
    """A release that is known by its file's hash alone: an ELF, an NSO, a ROM, a disc, or raw code."""

    sha256: str = ""
    base: int | None = None
    """Where the file goes, if it is raw code."""
    only_known: bool = False
    """Whether to refuse any other file but a stand-in. Use it for cases whose addresses fit just this one."""
    other_forms: tuple[str, ...] = ()
    """The hashes of the same program stored otherwise, such as decompressed."""

    def load(self, path: Path, title: str, machine: str) -> Loaded:
        """Load a program of any format."""
        image = load_any(path, machine, self.base)
        known = bool(self.sha256) and file_hash(path) in (self.sha256, *self.other_forms)
        if self.only_known and not known and not image.is_stand_in:
            raise files.WrongKind(f"{path} is not {title}, whose SHA-256 is {self.sha256}")
        return Loaded(image, known)


def file_hash(path: Path) -> str:
    """Return a file's SHA-256. It is empty for a folder, and for a disc that is too large to hash on every run."""
    if not path.is_file() or path.stat().st_size > files.LARGEST_FILE:
        return ""
    return hashlib.sha256(path.read_bytes()).hexdigest()
