"""Gathers the constants of a Python port, for the parts of it that cannot be followed."""

from __future__ import annotations

import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum, EnumMeta
from itertools import chain, islice
from types import CodeType, FrameType, ModuleType

from ...sides.observation import Side
from ...support.user_code import is_users
from ...world.image import WorldImage
from .native_constants import Constants

_MOST_MEMBERS = 64
"""A larger container is a table, whose entries are no guards."""
_DEEPEST = 3
_LONGEST_TEXT = 32
_BASES = (10, 16, 2)


def constants_run_by(port: Side, worlds: Iterable[WorldImage]) -> Constants:
    """Return the literals of the user's functions that run in these worlds, and the constants that they name."""
    values: dict[CodeType, list[object]] = {}

    def on_event(frame: FrameType, event: str, argument: object) -> None:
        code = frame.f_code
        if event == "call" and code not in values and is_users(code.co_filename):
            values[code] = [*code.co_consts, *_named_by(code, frame)]

    usual = sys.getprofile()
    sys.setprofile(on_event)
    try:
        for world in worlds:
            port.observe(world)
    finally:
        sys.setprofile(usual)
    found = Constants()
    for value in chain.from_iterable(values.values()):
        _add(found, value, _DEEPEST)
    return found


def _named_by(code: CodeType, frame: FrameType) -> Iterator[object]:
    """Yield the globals that a function names, the attributes that it may take of them, and its closure's values."""
    for value in (frame.f_globals[name] for name in code.co_names if name in frame.f_globals):
        yield value
        if isinstance(value, ModuleType | type):
            yield from (vars(value)[name] for name in code.co_names if name in vars(value))
    yield from (frame.f_locals.get(name) for name in code.co_freevars)


def _add(found: Constants, value: object, depth: int) -> None:
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, int):
        found.numbers.append(int(value))
    elif isinstance(value, float):
        with suppress(OverflowError, ValueError):
            found.numbers.append(int(value))
            found.data.append(struct.pack("<f", value))
    elif isinstance(value, str | bytes) and len(value) <= _LONGEST_TEXT:
        text = value.encode(errors="replace") if isinstance(value, str) else value
        found.data.append(text)
        for base in _BASES:  # the port may compare a number that it has formatted
            with suppress(ValueError):
                found.numbers.append(int(text, base))
    elif depth:
        for member in islice(_members(value), _MOST_MEMBERS):
            _add(found, member, depth - 1)


def _members(value: object) -> Iterable[object]:
    if isinstance(value, CodeType):
        return value.co_consts
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)  # a set of strings has another order in each process
    if isinstance(value, tuple | list | dict | EnumMeta):
        return value
    return ()
