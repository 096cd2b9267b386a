"""What the user has asked of `diff` or `mutate`, as plain data."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of one run. Each field is the option of the same name, which docs/commands.md describes."""

    cases: Sequence[str]
    examples: bool
    folder: Path
    """The value of `--project`."""
    original: Path | None
    floats: str | None
    worlds: int | None
    jobs: int | None
    reports: Path
    disassembly: bool = False
    port: Path | None = None
    seed: int = 0
    fail_fast: bool = False
    effort: float = 1.0
    seconds: float | None = None
    """The value of `--for`."""
    shard: tuple[int, int] | None = None
    scheduler: str | None = None
    changed: bool = False

    def repeat_command(self) -> str:
        """Return the command that runs the same worlds on the same sides. It is the same for all shards of a run."""
        words = ["twinrun", "diff", *self.cases]
        if self.worlds:
            words += ["-n", str(self.worlds)]
        if self.seconds:
            words += ["--for", f"{self.seconds:.10g}s"]
        if self.seed:
            words += ["--seed", str(self.seed)]
        if self.effort != 1:
            words += ["--effort", f"{self.effort:.10g}"]
        if self.original:
            words += ["--original", str(self.original)]
        if self.port:
            words += ["--port", str(self.port)]
        if self.floats:
            words += ["--floats", self.floats]
        if self.examples:
            words.append("--examples")
        elif self.folder != Path("."):
            words += ["--project", str(self.folder)]
        return shlex.join(words)
