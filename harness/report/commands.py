"""Rewrites the commands in a report, so that they still work once it has been moved to another folder or computer."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..result import Finding, Results

_LONGEST_SETTINGS = 400
_DEPTH_OF_A_WORLD = 3
"""A saved world is worlds/CASE/FILE in its folder of reports."""


class Command(NamedTuple):
    """A command on a page."""

    before: str
    world: str = ""
    """The word that names a saved world in the report's own folder. The page's script updates it after a move."""
    after: str = ""
    world_from_page: str = ""
    """That world's path from the page."""


def _with_paths(command: str, change: Callable[[Path], str]) -> str:
    """Change each absolute path in a command."""
    try:
        words = shlex.split(command)
    except ValueError:  # It comes from a damaged file.
        return command
    changed = [change(Path(word)) if os.path.isabs(word) else word for word in words]
    return command if changed == words else shlex.join(changed)


def _inside_here(path: Path) -> str:
    return path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else str(path)


def _from_here(path: Path) -> str:
    with suppress(ValueError):  # On Windows, it may be on another drive.
        return Path(os.path.relpath(path)).as_posix()
    return str(path)


def with_short_paths(results: Results) -> Results:
    """Return results whose commands name what is inside the working directory from there."""
    shortened = results.copy()
    shortened["repeat"] = _with_paths(results["repeat"], _inside_here)
    shortened["cases"] = [case.copy() for case in results["cases"]]
    for case in shortened["cases"]:
        case["findings"] = [finding.copy() for finding in case["findings"]]
        for finding in case["findings"]:
            finding["replay"] = _with_paths(finding["replay"], _inside_here)
    return shortened


def portable(command: str) -> Command:
    """Return a command that has no absolute path."""
    return Command(_with_paths(command, _from_here))


def replay(finding: Finding, folder: Path | None) -> Command:
    """Return the command that shows a finding's world. `folder` is that of the report, if the page lies in it.

    A small world is spelt out, so that the command needs no file at all.
    """
    command = portable(finding["replay"])
    words = []
    with suppress(ValueError):
        words = shlex.split(command.before)
    if "--world" not in words[:-1]:
        return command
    index = words.index("--world")
    settings = shlex.join(word for pair in finding["world"].items() for word in ("--set", _setting(*pair)))
    before, after = shlex.join(words[:index]), "".join(f" {shlex.quote(word)}" for word in words[index + 2 :])
    is_whole = words[1] == "show" and finding["world"] and not finding["more_fields"]
    if is_whole and len(settings) <= _LONGEST_SETTINGS and settings.isprintable():
        return Command(f"{before} {settings}{after}")
    ending = Path(*Path(words[index + 1]).parts[-_DEPTH_OF_A_WORLD:])
    if folder is None or not (folder / ending).is_file():
        return command
    return Command(f"{before} --world ", shlex.quote(words[index + 1]), after, ending.as_posix())


def _setting(path: str, value: object) -> str:
    """Write a value as `show --set` reads it: as JSON, unless it is text that cannot be taken for JSON."""
    if isinstance(value, str) and re.fullmatch(r"new|&[\w&.\[\]]+|-?[\d.]+f", value):
        return f"{path}={value}"
    return f"{path}={json.dumps(value, separators=(',', ':'))}"
