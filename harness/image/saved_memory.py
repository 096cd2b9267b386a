"""The RAM in a save state, and the interface of a format of states."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..support.errors import InputError
from . import segments
from .image import Image
from .segments import Segment


@dataclass(frozen=True)
class SavedMemory:
    """The memory that a case's worlds lie on. A format's subclass also knows which game it was saved with."""

    segments: Sequence[Segment]
    other_build: bool = False
    """Whether the user allows that it was saved with another build of the same game."""

    @cached_property
    def hash(self) -> str:
        """The hash of the memory alone, so that it does not change with the container."""
        total = hashlib.sha256()
        for start, data in sorted(self.segments):
            total.update(b"%d %d " % (start, len(data)))
            total.update(data)
        return total.hexdigest()[:16]

    def read(self, address: int, size: int) -> bytes | None:
        """Return the bytes at an address, or None unless all are there."""
        return segments.read(self.segments, address, size)

    def check_game(self, image: Image, title: str) -> None:
        """Refuse the program if the state says that it was saved with another. A raw dump says nothing."""


def other_build_error(title: str, evidence: str) -> InputError:
    """Return the refusal of a state that has the right game's code, but was saved with other bytes."""
    return InputError(
        f"the state was saved with another revision, build or patch than {title}: {evidence}. Save it again with "
        "this one; or, if the two keep their variables in the same places, write State(..., other_build=True)"
    )


@dataclass(frozen=True)
class StateFormat:
    """One emulator's format of save states."""

    emulator: str
    description: str
    """What a file that `recognises` accepts is, for the message that refuses it on another machine."""
    machine: str
    recognises: Callable[[bytes], bool]
    """Takes the first bytes of a file."""
    load: Callable[[Path], SavedMemory]
    dump_in_order: Callable[[bytes], bytes] = bytes
    """Takes a raw dump of a whole RAM, which this emulator may write in a byte order of its own, and mends it."""
