"""A sweep's settings file, which holds headers, signatures, and exemptions with their reasons."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ..signatures.declared import Declared
from ..support import files
from ..support.errors import InputError
from .function import Exemption

FILE_NAME = "twinrun-sweep.toml"
_LARGEST = 4 << 20
_KEYS = ("headers", "include", "defines", "dialect", "signatures", "run", "exempt")
_KEYS_OF_A_RULE = ("function", "ignore", "unreached", "skip", "why")


@dataclass(frozen=True)
class Rule:
    """One `[[exempt]]` table."""

    functions: tuple[str, ...]
    """The functions that it is for, as `--only` takes them. With none, it is for all."""
    exemptions: tuple[Exemption, ...]
    skips: bool
    """Whether those functions are not to be run at all."""
    why: str


@dataclass(frozen=True)
class Settings:
    """What a settings file says. A sweep needs none of it."""

    file: Path | None = None
    declared: Declared = field(default_factory=Declared)
    run: tuple[str, ...] = ()
    """The callees that are to run for real."""
    rules: tuple[Rule, ...] = ()


def read_settings(path: Path) -> Settings:
    """Read a settings file, or refuse it. Its paths start at its own folder."""
    try:
        table = tomllib.loads(files.read(path, _LARGEST).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not in UTF-8, as TOML must be: save it so") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    try:
        _check_keys(table, _KEYS)
        return Settings(path, _declared(table, path.parent), _texts(table, "run"), _rules(table))
    except InputError as error:
        raise InputError(f"in {path}, {error}") from None


def _check_keys(table: Mapping[str, Any], known: Sequence[str]) -> None:
    for key in table:
        if key in known:
            continue
        if key in _KEYS:
            raise InputError(f"{key} must come before the first [[exempt]]")
        near = get_close_matches(key.lower(), known, 1)
        hint = f"did you mean {near[0]}?" if near else f"choose from {', '.join(known)}"
        raise InputError(f"{key!r:.60} is no setting: {hint}")


def _texts(table: Mapping[str, Any], key: str) -> tuple[str, ...]:
    """Read a list of strings. One string stands for a list of one."""
    value = table.get(key, [])
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) and each.strip() and "\0" not in each for each in values):
        raise InputError(f"{key} must be a string or a list of strings, and none may be empty")
    return tuple(each.strip() for each in values)


def _declared(table: Mapping[str, Any], folder: Path) -> Declared:
    headers, include = (tuple(files.beside(folder, text) for text in _texts(table, key)) for key in _KEYS[:2])
    for header in headers:
        if not header.is_file():
            raise InputError(f"the header {header} does not exist")
    for inner in include:
        if not inner.is_dir():
            raise InputError(f"include names {inner}, which is no folder")
    defines = table.get("defines", {})
    if not isinstance(defines, dict) or not all(type(value) in (int, str) for value in defines.values()):
        raise InputError('defines must be a table of numbers and strings, such as { VERSION = 2, REGION = "US" }')
    dialect = table.get("dialect", "")
    if not isinstance(dialect, str):
        raise InputError("dialect must be a string")
    macros = tuple((name, str(value)) for name, value in defines.items())
    return Declared(headers, include, macros, dialect, _texts(table, "signatures"))


def _rules(table: Mapping[str, Any]) -> tuple[Rule, ...]:
    entries = table.get("exempt", [])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InputError("each exemption must be a table under the heading [[exempt]]")
    rules = []
    for number, entry in enumerate(entries, 1):
        try:
            rules.append(_rule(entry))
        except InputError as error:
            raise InputError(f"exemption {number}: {error}") from None
    return tuple(rules)


def _rule(entry: Mapping[str, Any]) -> Rule:
    _check_keys(entry, _KEYS_OF_A_RULE)
    why, skips = entry.get("why"), entry.get("skip", False)
    if not isinstance(why, str) or not why.strip():
        raise InputError('it needs a reason, such as why = "only the debug build counts frames"')
    if not isinstance(skips, bool):
        raise InputError("skip must be true or false")
    why = " ".join(why.split())
    exemptions = [Exemption(why, ignore=pattern) for pattern in _texts(entry, "ignore")]
    exemptions += [Exemption(why, unreached=pattern) for pattern in _texts(entry, "unreached")]
    if skips == bool(exemptions):
        raise InputError("it needs either skip = true, or else ignore or unreached")
    functions = _texts(entry, "function")
    if not functions and (skips or "function" in entry):
        raise InputError('it must name its functions, as in function = "DrawMenu"')
    return Rule(functions, tuple(exemptions), skips, why)
