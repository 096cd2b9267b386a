"""Reads a user's YAML within limits, whatever its nesting and its aliases would come to."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from . import files
from .errors import InputError

LARGEST = 8 << 20
DEEPEST = 32


def read_yaml(path: Path) -> Any:
    """Return the one document in a file, as plain data, or refuse it in one line."""
    import yaml  # It is slow to import, and few commands read YAML.

    data = files.read(path, LARGEST)
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    with files.parsing(path):
        text = data.decode(json.detect_encoding(data), "replace")
        try:
            _check_shape(yaml.parse(text, loader), path)
            return yaml.load(text, loader)
        except yaml.MarkedYAMLError as error:
            line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
            raise InputError(f"{path} is not valid YAML{line}: {error.problem}") from None


def _check_shape(events: Any, path: Path) -> None:
    """Refuse what would overflow the parser's stack, and aliases of aliases, which can multiply without end."""
    import yaml

    is_anchored: list[bool] = []  # for each list or mapping that is open
    for event in events:
        if isinstance(event, yaml.CollectionStartEvent):
            is_anchored.append(event.anchor is not None)
            if len(is_anchored) > DEEPEST:
                raise InputError(f"{path} is nested more deeply than the limit of {DEEPEST}")
        elif isinstance(event, yaml.CollectionEndEvent):
            is_anchored.pop()
        elif isinstance(event, yaml.AliasEvent) and any(is_anchored):
            raise InputError(f"{path} has an alias inside an anchor: write it out")
