"""Worlds as files that people can read and edit."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..support import files
from ..support.errors import InputError
from .types import Plain

FORMAT = 1
LARGEST_FILE = 16 << 20


def digest(values: Mapping[str, Plain]) -> str:
    """Return a short hash of a world's named values, whatever their order."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:10]


@dataclass(frozen=True)
class SavedWorld:
    """The contents of a world's file."""

    case: str
    values: dict[str, Plain]
    choices: Sequence[int] | None = None
    """The choices that generated it. They are None if it has been edited since, or was never generated."""
    state: str = ""
    """The hash of the save state that it lies on, if any."""

    def write(self, path: Path, note: str) -> None:
        """Write the file, with a line for each value. `note` tells a reader why the world was saved."""
        members = {"format": json.dumps(FORMAT), "case": json.dumps(self.case), "note": json.dumps(note)}
        if self.state:
            members["state"] = json.dumps(self.state)
        value_lines = [f"    {json.dumps(name)}: {json.dumps(value)}" for name, value in self.values.items()]
        members["values"] = "{\n" + ",\n".join(value_lines) + "\n  }"
        if self.choices is not None:
            members["generated"] = json.dumps({"digest": digest(self.values), "choices": self.choices})
        lines = [f'  "{key}": {text}' for key, text in members.items()]
        files.write_whole(path, ("{\n" + ",\n".join(lines) + "\n}\n").encode())

    @staticmethod
    def read(path: Path) -> SavedWorld:
        """Read a file, or raise `InputError` if it is no saved world. Its values are checked when they are used."""
        try:
            stored = json.loads(files.read(path, LARGEST_FILE), object_pairs_hook=_without_repeats)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not a saved world: {error}") from None
        if not (isinstance(stored, dict) and isinstance(stored.get("values"), dict) and "format" in stored):
            raise InputError(f'{path} is not a saved world: it needs "format" and "values"')
        if stored["format"] != FORMAT:
            raise InputError(f"{path} has format {stored['format']!r:.20}, and this Twinrun reads up to {FORMAT}")
        return SavedWorld(str(stored.get("case")), stored["values"], _choices(stored), str(stored.get("state", "")))


def _choices(stored: dict[str, Any]) -> list[int] | None:
    """Return a file's choices, unless its values have been edited since they were generated."""
    generated = stored.get("generated")
    if not isinstance(generated, dict) or generated.get("digest") != digest(stored["values"]):
        return None
    choices = generated.get("choices")
    if isinstance(choices, list) and all(isinstance(choice, int) for choice in choices):
        return choices
    return None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise ValueError(f"{key} is given two values")
    return found
