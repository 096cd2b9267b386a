"""Makes names and text from a user's files safe to put in generated source."""

from __future__ import annotations

import keyword
import re
from collections.abc import Container

from .. import api
from ..platforms.convention import Convention
from ..world.structs import Struct
from ..world.world import World

_LONGEST_IDENTIFIER = 60

_CONVENTIONS = [name for name in api.__all__ if isinstance(getattr(api, name), Convention)]

HARNESS_NAMES = frozenset(
    {*_CONVENTIONS}
    | {"Calls", "Foreign", "Gte", "Library", "NOISE", "Routine", "Struct", "World"}
    | {"address_of", "array", "at", "case", "chars", "drawn", "given", "ints", "kept", "maybe", "ptr", "skipped"}
    | {"State", "data", "text", "floats", "inout", "one_of", "out", "ref", "unused"}
    | {"ee32", "f32", "f64", "s8", "s16", "s32", "s64", "u8", "u16", "u32", "u64"}
)
"""The names that a draft may import from `harness`."""
_USED_BY_DRAFTS = HARNESS_NAMES | {"bytes", "cast", "float", "int", "list", "object", "tuple", "range", "port"}
_NO_FILE_ON_WINDOWS = {"aux", "con", "nul", "prn"}

RESERVED_FOR_FUNCTIONS = frozenset(
    _USED_BY_DRAFTS | _NO_FILE_ON_WINDOWS | {"annotations", "calls", "dataclass", "game", "replace", "w", "world"}
)
"""A case or a hook of one of these names would hide something that the draft needs."""
RESERVED_FOR_FIELDS = frozenset(_USED_BY_DRAFTS | {"result", *dir(World)})
RESERVED_FOR_ARGUMENTS = RESERVED_FOR_FIELDS | {"calls", "world"}
RESERVED_FOR_PARAMETERS = frozenset(
    {"answer", "convention", "except_when", "name", "port", "reads_no_fields", "rest_unused", "returns", "routine"}
    | {"sees", "self", "turn", "unlogged"}
)
"""The options of a hook, and the names that its method uses."""
RESERVED_FOR_MEMBERS = frozenset(_USED_BY_DRAFTS | set(dir(Struct)))
RESERVED_FOR_CLASSES = frozenset(HARNESS_NAMES | {"Callees", "EeFloat", "Globals", "Protocol"})


def convention_name(convention: Convention | None) -> str | None:
    """Return the name under which `harness` exports a convention, if it does."""
    return next((name for name in _CONVENTIONS if getattr(api, name) == convention), None)


def literal(text: str) -> str:
    """Return text as a string in double quotes, which Python and TOML read alike."""

    def escaped(character: str) -> str:
        if character in '"\\':
            return "\\" + character
        return character if character.isprintable() else f"\\U{ord(character):08x}"

    return '"' + "".join(map(escaped, text)) + '"'


def place_literal(place: str | int) -> str:
    """Return a symbol or an address as source."""
    return literal(place) if isinstance(place, str) else f"{place:#010x}"


def prose(text: str) -> str:
    """Return text that cannot end the comment or the docstring that it is put in."""
    return "".join(each if each.isprintable() and each not in '"\\' else "?" for each in text)


def identifier(text: str, taken: Container[str] = (), otherwise: str = "unnamed") -> str:
    """Return text as an identifier in snake case, with a number after it if the name is taken."""
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[0-9])(?=[A-Z][a-z])", "_", text).lower())
    stem = "_".join(words)[:_LONGEST_IDENTIFIER] or otherwise
    if stem[0].isdigit():
        stem = f"{otherwise}_{stem}"
    name = stem
    number = 1
    while name in taken or keyword.iskeyword(name):
        number += 1
        name = f"{stem}_{number}"
    return name


def class_name(snake_case: str) -> str:
    """Return an identifier as the name of a class."""
    return "".join(word[:1].upper() + word[1:] for word in snake_case.split("_"))
