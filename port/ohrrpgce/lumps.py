"""An .rpg file: named lumps, end to end."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from .errors import Damaged, TooLarge

MOST_LUMPS = 100_000

_NAME = re.compile(rb"([^\0-\x1f/\\]{1,50})\0")
_LENGTH = struct.Struct("<HH")  # the high word comes first


class Lump(NamedTuple):
    """One file inside an .rpg, and where its data lies."""

    name: bytes
    start: int
    end: int


def each(game: bytes) -> Iterator[Lump]:
    """Yield the lumps in order, and raise `Damaged` where the bytes are none."""
    at = 0
    for _ in range(MOST_LUMPS + 1):
        if at == len(game):
            return
        name = _NAME.match(game, at)
        if name is None:
            raise Damaged(f"there is no lump's name at byte {at}")
        start = name.end() + _LENGTH.size
        high, low = _LENGTH.unpack_from(game, name.end()) if start <= len(game) else (0, 0)
        at = start + (high << 16 | low)
        if at > len(game):
            raise Damaged(f"it ends inside the lump {name[1].decode('latin-1')!r}")
        yield Lump(name[1], start, at)
    raise TooLarge(f"it has more lumps than the limit of {MOST_LUMPS:,}")


def find(game: bytes, name: bytes) -> Lump | None:
    """Return the lump with a name, in any case of letters."""
    found = [lump for lump in each(game) if lump.name.lower() == name.lower()]
    if len(found) > 1:
        raise Damaged(f"it has {len(found)} lumps named {name.decode()}")
    return found[0] if found else None


def replace(game: bytes, name: bytes, data: bytes) -> bytes:
    """Return the game with one lump's data replaced, and every other byte as it was. A new lump goes last."""
    lump = find(game, name)
    sized = _LENGTH.pack(*divmod(len(data), 1 << 16)) + data
    if lump is None:
        return game + name.upper() + b"\0" + sized
    return game[: lump.start - _LENGTH.size] + sized + game[lump.end :]
