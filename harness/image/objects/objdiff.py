"""The units of an `objdiff.json`, as objdiff's `config.schema.json` defines them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...support import files
from ...support.errors import InputError
from .members import MOST_OBJECTS, Member

FILE_NAME = "objdiff.json"
_LARGEST = 64 << 20


def read_objdiff(path: Path) -> tuple[list[Member], list[Member]]:
    """Return a project's original objects ("targets") and its rebuilt ones ("bases"). `path` may be its folder."""
    if path.is_dir():
        path = path / FILE_NAME
    try:
        project = json.loads(files.read(path, _LARGEST))
    except (ValueError, RecursionError) as error:
        if path.suffix != ".json":
            raise InputError(
                f"{path} is {files.describe(path)}: give the rebuilt code too, or an {FILE_NAME}"
            ) from None
        raise InputError(f"{path} is not valid JSON ({error})") from None
    units = project.get("units", project.get("objects")) if isinstance(project, dict) else None
    if not isinstance(units, list) or not units or not all(isinstance(unit, dict) for unit in units):
        raise InputError(f'{path} has no list of "units"')
    if len(units) > MOST_OBJECTS:
        raise InputError(f"{path} has more than the limit of {MOST_OBJECTS:,} units")
    originals, rebuilts = [], []
    for unit in units:
        target, base = (_object_path(path, project, unit, side) for side in ("target", "base"))
        name = _text(path, unit, "name") or _text(path, unit, "path") or (target or base or path).name
        if target is not None:
            originals.append(Member(name, target))
        # A unit with only a `path` does not say whether its source has been written yet.
        if base is not None and (base.is_file() or unit.get("base_path")):
            rebuilts.append(Member(name, base, renames=_renames(path, unit)))
    for member in (*originals, *rebuilts):
        if not member.path.is_file():
            raise InputError(f"{member.path}, of the unit {member.name}, is missing: build the project first")
    if not originals or not rebuilts:
        raise InputError(f"{path} names no {'base' if originals else 'target'} object that exists")
    return originals, rebuilts


def _text(path: Path, table: Mapping[str, Any], key: str) -> str:
    value = table.get(key) or ""
    if not isinstance(value, str) or "\0" in value:
        raise InputError(f'in {path}, "{key}" must be a string')
    return value


def _object_path(path: Path, project: Mapping[str, Any], unit: Mapping[str, Any], side: str) -> Path | None:
    if own := _text(path, unit, f"{side}_path"):
        return files.beside(path.parent, own)
    folder, inner = _text(path, project, f"{side}_dir"), _text(path, unit, "path")
    if folder and inner:
        return files.beside(path.parent, f"{folder}/{inner}")
    return None


def _renames(path: Path, unit: Mapping[str, Any]) -> dict[str, str]:
    mappings = unit.get("symbol_mappings") or {}
    if not isinstance(mappings, dict):
        raise InputError(f'in {path}, "symbol_mappings" must map names to names')
    return {_text(path, mappings, target): target for target in mappings if mappings[target]}
