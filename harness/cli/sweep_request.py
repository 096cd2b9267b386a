"""What the user has asked of `sweep`, as plain data."""

from __future__ import annotations

import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..declare.builds import Inputs
from ..support.errors import InputError
from ..sweep.settings import FILE_NAME, read_settings


@dataclass(frozen=True, kw_only=True)
class SweepRequest:
    """The options of one sweep. Each field is the option of the same name, which docs/sweep.md describes."""

    original: Path
    rebuilt: Path | None
    only: tuple[str, ...]
    run_identical: bool
    """The value of `--all`."""
    libraries: tuple[Path, ...]
    """The values of `--with`."""
    machine: str | None
    base: int | None
    symbols: tuple[Path, ...]
    settings: Path | None
    baseline: Path | None
    worlds: int | None
    first_seed: int
    effort: float
    fail_fast: bool
    jobs: int | None
    reports: Path
    shard: tuple[int, int] | None
    scheduler: str | None
    disassembly: bool | None
    open_report: bool
    watch: bool
    seed: int | None
    world_file: Path | None

    @property
    def inputs(self) -> Inputs:
        """The files that hold the code."""
        return Inputs(self.original, self.rebuilt, self.machine, self.symbols, self.libraries, self.base)

    def settings_file(self) -> Path | None:
        """Return the settings that are named, or else those beside objdiff.json or in the working directory."""
        if self.settings:
            return self.settings
        folders = [Path()]
        if self.rebuilt is None:
            folders.insert(0, self.original if self.original.is_dir() else self.original.parent)
        return next((folder / FILE_NAME for folder in folders if (folder / FILE_NAME).is_file()), None)

    def watched_files(self) -> list[Path]:
        """List the files that `--watch` looks at."""
        files = self.inputs.files()
        if settings := self.settings_file():
            files.append(settings)
            with suppress(InputError):  # the run says what is wrong with them
                files += read_settings(settings).declared.files()
        return files

    def build_arguments(self) -> list[str]:
        """Return the arguments that set the same builds up again."""
        words = [_not_an_option(path) for path in (self.original, self.rebuilt) if path]
        if self.machine:
            words += ["--machine", self.machine]
        if self.base is not None:
            words += ["--base", hex(self.base)]
        for path in self.symbols:
            words += ["--symbols", str(path)]
        for path in self.libraries:
            words += ["--with", str(path)]
        if settings := self.settings_file():
            words += ["--settings", str(settings)]
        return words

    def repeat_command(self) -> str:
        """Return the command that runs the same worlds of the same functions. It is the same for all shards."""
        words = ["twinrun", "sweep", *self.build_arguments()]
        for name in self.only:
            words += ["--only", name]
        if self.run_identical:
            words.append("--all")
        if self.worlds:
            words += ["-n", str(self.worlds)]
        if self.first_seed:
            words += ["--first-seed", str(self.first_seed)]
        if self.effort != 1:
            words += ["--effort", f"{self.effort:.10g}"]
        if self.baseline:
            words += ["--baseline", str(self.baseline)]
        return shlex.join(words)


def _not_an_option(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)
