"""How a world is named, so that any process can make it again."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class WorldId(NamedTuple):
    """Says which world is meant: by its seed, by the choices that generate it, by a file, or by a recording's row."""

    seed: int | None = None
    choices: tuple[int, ...] | None = None
    file: Path | None = None
    row: int | None = None

    @property
    def label(self) -> str:
        """What reports call the world."""
        if self.row is not None and self.seed is not None:
            return f"row {self.row} (seed {self.seed})"
        if self.row is not None:
            return f"row {self.row}"
        if self.seed is not None:
            return f"seed {self.seed}"
        if self.file:
            return self.file.name
        return "a searched world"

    def replay_command(self, case_name: str, arguments: Sequence[str]) -> str:
        """Return the command that shows the world, with these further arguments.

        It is empty for a world of which only the choices are known.
        """
        if self.row is not None:
            which = ["--row", str(self.row)]
        elif self.seed is not None:
            which = ["--seed", str(self.seed)]
        elif self.file:
            which = ["--world", str(self.file)]
        else:
            return ""
        return shlex.join(["twinrun", "show", case_name, *which, *arguments])
