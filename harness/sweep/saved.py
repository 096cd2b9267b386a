"""Frozen worlds as files that people can read and edit.

Each value has a key such as `unit->+0x1c:2`. A key is a chain of steps, joined by `->` wherever a pointer is followed.
The first step is an argument, a global with an offset, an address, or `callee.result#2` for the second call's result.
`@3` after a step in memory means the value that the third callee which may write leaves there. `:2` gives the size in
bytes, if that is not a pointer's.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from ..support.errors import InputError
from ..world.saved import SavedWorld, digest
from ..world.types import Plain
from .function import Function
from .inputs import Input, Source, in_memory

_ARROW = re.compile(r"->(?=[+-]0x)")
_STEP = re.compile(r"(?P<body>.*?)(?:@(?P<turn>\d{1,6}))?(?::(?P<size>\d{1,2}))?", re.DOTALL)
_OFFSET = r"[+-]0x[0-9a-fA-F]{1,16}"
_OF_CALL = re.compile(rf"(?P<name>.+)#(?P<turn>\d{{1,6}})(?P<offset>{_OFFSET})?")
_IN_GLOBAL = re.compile(rf"(?P<name>.+)(?P<offset>{_OFFSET})")
_ADDRESS = re.compile(r"0x[0-9a-fA-F]{1,16}")
_PLAIN_NAME = re.compile(r"[\w.$-]{1,80}")
_LARGEST_DECIMAL = 0xFFFF


def folder_of(reports: Path, name: str) -> Path:
    """Return the folder of a function's saved worlds. A C++ name may hold anything, so it may be replaced in part."""
    if not _PLAIN_NAME.fullmatch(name) or name.startswith("."):
        name = re.sub(r"\W+", "_", name)[:60] + "-" + hashlib.sha256(name.encode()).hexdigest()[:8]
    return reports / "worlds" / name


def saved_worlds(reports: Path | None, name: str) -> tuple[Path, ...]:
    """List the files of a function's saved worlds."""
    return tuple(sorted(folder_of(reports, name).glob("*.json"))) if reports else ()


def key_of(function: Function, input: Input) -> str:
    """Return the key that an input has in a file."""
    if input.source is Source.ARGUMENT:
        key = input.name
    elif input.source is Source.ANSWER:
        key = f"{input.name}#{input.turn}"
    elif input.source is Source.OUTPUT:
        key = f"{input.name}#{input.turn}{input.offset:+#x}"
    elif input.source is Source.HARDWARE:
        key = f"{input.offset:#010x}#{input.turn}"
    else:
        key = f"{key_of(function, input.base)}->{input.offset:+#x}" if input.base else _global(function, input.offset)
        if input.turn:
            key += f"@{input.turn}"
    if input.size != function.platform.pointer_size:
        key += f":{input.size}"
    return key


def _global(function: Function, address: int) -> str:
    place = function.pair.place(address)
    if place and place.name and _address_of(function, place.name) == place.span.start:
        return f"{place.name}+{address - place.span.start:#x}"
    return f"{address:#010x}"


def _address_of(function: Function, name: str) -> int | None:
    starts = {place.span.start for place in function.pair.places if place.name == name}
    starts = starts or {symbol.start for symbol in function.pair.original.program.image.symbols.named(name)}
    return starts.pop() if len(starts) == 1 else None


def _input_of(function: Function, key: str) -> Input | None:
    input: Input | None = None
    for step in _ARROW.split(key):
        found = _STEP.fullmatch(step)
        assert found
        body, turn = found["body"], int(found["turn"] or 0)
        size = int(found["size"] or function.platform.pointer_size)
        if input is None:
            input = _root(function, body, size, turn)
        else:
            input = in_memory(input, int(body, 16), size, turn) if re.fullmatch(_OFFSET, body) else None
        if input is None or not size:
            return None
    return input


def _root(function: Function, body: str, size: int, turn: int) -> Input | None:
    for operand in function.interface.arguments:
        if operand.name == body:
            return Input(Source.ARGUMENT, operand.size, body)
    if _ADDRESS.fullmatch(body):
        return in_memory(None, int(body, 16), size, turn)
    if found := _OF_CALL.fullmatch(body):
        name, number = found["name"], int(found["turn"])
        if _ADDRESS.fullmatch(name):
            return Input(Source.HARDWARE, size, offset=int(name, 16), turn=number)
        if found["offset"]:
            return Input(Source.OUTPUT, size, name, None, int(found["offset"], 16), number)
        return Input(Source.ANSWER, size, name, turn=number)
    found = _IN_GLOBAL.fullmatch(body)
    address = _address_of(function, found["name"] if found else body)
    if address is None:
        return None
    return in_memory(None, address + (int(found["offset"], 16) if found else 0), size, turn)


def _plain(value: int, size: int) -> Plain:
    negated = (1 << 8 * size) - value
    if negated <= _LARGEST_DECIMAL and negated < value:
        return -negated
    return value if value <= _LARGEST_DECIMAL else f"{value:#x}"


def save(function: Function, values: Mapping[Input, int], reports: Path, kind: str, note: str) -> Path:
    """Save a frozen world among the reports, and return its file. A file that the user has edited is left as it is."""
    plain = {key_of(function, input): _plain(value, input.size) for input, value in values.items()}
    path = folder_of(reports, function.name) / f"{kind}-{digest(plain)}.json"
    while path.exists() and SavedWorld.read(path).values != plain:
        path = path.with_stem(path.stem + "+")
    SavedWorld(function.name, plain).write(path, note)
    return path


class UnknownKey(InputError):
    """A saved world names an argument or a global that the function does not have, or no longer has."""


def load(function: Function, path: Path) -> dict[Input, int]:
    """Read the values of a saved world, or raise InputError."""
    values = {}
    for key, plain in SavedWorld.read(path).values.items():
        input = _input_of(function, key)
        if input is None:
            raise UnknownKey(f"{path}: {key:.80} is no argument of {function.name}, and no global that it uses")
        value = int(plain, 16) if isinstance(plain, str) and _ADDRESS.fullmatch(plain) else plain
        modulus = 1 << 8 * input.size
        if type(value) is not int or not -modulus // 2 <= value < modulus:
            raise InputError(f'{path}: {key} must be an integer of {input.size} bytes, such as 12 or "0x1f"')
        values[input] = value % modulus
    return values
