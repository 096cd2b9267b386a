"""The type of a field that holds a file."""

from __future__ import annotations

from typing import Any

from ..world.block import Block
from ..world.fixed_array import Repeatable
from ..world.pick import Pick
from ..world.steps import Step
from ..world.types import Plain

_PLAIN_PREFIX = "hex:"
_HEADER_SIZE = 4
"""The field starts with the file's length plus one, so that a field of zeros is no file.

No game reads this, so it is little-endian on every machine.
"""
_CHANCE_OF_NO_FILE = 0.1


def _contents(field: bytes | bytearray | memoryview) -> bytes | None:
    length = int.from_bytes(field[:_HEADER_SIZE], "little") - 1
    if length < 0:
        return None
    return bytes(field[_HEADER_SIZE : _HEADER_SIZE + length])


class file(Repeatable[bytes | None]):
    """Up to `most` bytes, or None where there is no such file. It is compared whole."""

    def __init__(self, most: int) -> None:
        super().__init__(f"file({most})", _HEADER_SIZE + most)
        self._most = most

    def get(self, block: Block, offset: int) -> bytes | None:
        return _contents(block.data[offset : offset + self.size])

    def set(self, block: Block, offset: int, value: Any) -> None:
        if value is None:
            data = b""
        elif isinstance(value, bytes | bytearray) and len(value) <= self._most:
            data = (len(value) + 1).to_bytes(_HEADER_SIZE, "little") + value
        else:
            raise self.misfit(value)
        block.data[offset : offset + self.size] = data.ljust(self.size, b"\0")

    def _default(self) -> list[Step]:
        def any_file(pick: Pick) -> bytes | None:
            if pick.chance(_CHANCE_OF_NO_FILE):
                return None
            return pick.noise(pick.integer(0, self._most))

        return self._custom(any_file)

    def plain(self, data: bytes) -> Plain:
        contents = _contents(data)
        if contents is None:
            return None
        return _PLAIN_PREFIX + contents.hex()

    def set_plain(self, block: Block, offset: int, value: Plain) -> None:
        if value is None:
            self.set(block, offset, None)
            return
        if not (isinstance(value, str) and value.startswith(_PLAIN_PREFIX)):
            raise self.misfit(value)
        try:
            contents = bytes.fromhex(value.removeprefix(_PLAIN_PREFIX))
        except ValueError:
            raise self.misfit(value) from None
        self.set(block, offset, contents)
