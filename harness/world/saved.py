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
LARGEST = 16 << 20


def digest(values: Mapping[str, Plain]) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:10]


@dataclass(frozen=True)
class SavedWorld:
    case: str
    values: dict[str, Plain]
    choices: Sequence[int] | None = None
    """What generated it. None if it has been edited since, or was never generated."""
    state: str = ""
    """The hash of the state that it lies on."""

    def write(self, path: Path, note: str) -> None:
        fields = ",\n".join(f"    {json.dumps(path)}: {json.dumps(value)}" for path, value in self.values.items())
        head = {"format": FORMAT, "case": self.case, "note": note} | ({"state": self.state} if self.state else {})
        tail = {} if self.choices is None else {"generated": {"digest": digest(self.values), "choices": self.choices}}
        lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in (head | tail).items()]
        lines.insert(len(head), f'  "values": {{\n{fields}\n  }}')
        files.write_whole(path, ("{\n" + ",\n".join(lines) + "\n}\n").encode())

    @staticmethod
    def read(path: Path) -> SavedWorld:
        try:
            stored = json.loads(files.read(path, LARGEST), object_pairs_hook=_without_repeats)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not a saved world: {error}") from None
        if not (isinstance(stored, dict) and isinstance(stored.get("values"), dict) and "format" in stored):
            raise InputError(f'{path} is not a saved world: it needs "format" and "values"')
        if stored["format"] != FORMAT:
            raise InputError(f"{path} has format {stored['format']!r:.20}, and this Twinrun reads up to {FORMAT}")
        generated = stored.get("generated")
        choices = generated.get("choices") if isinstance(generated, dict) else None
        intact = isinstance(choices, list) and all(isinstance(choice, int) for choice in choices)
        intact = intact and isinstance(generated, dict) and generated.get("digest") == digest(stored["values"])
        state = str(stored.get("state", ""))
        return SavedWorld(str(stored.get("case")), stored["values"], choices if intact else None, state)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise ValueError(f"{key} is given two values")
    return found
