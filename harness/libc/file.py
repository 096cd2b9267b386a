"""A field that holds a file."""

from __future__ import annotations

from typing import Any

from ..world.generator import Step
from ..world.memory import Block
from ..world.scalars import u32
from ..world.types import Plain, Type

_PREFIX = "hex:"


class file(Type[bytes | None]):
    """Up to `most` bytes, or None where there is no such file. It is compared whole."""

    def __init__(self, most: int) -> None:
        super().__init__(f"file({most})", 4 + most)  # its length plus one, so that a zero field is no file

    def get(self, block: Block, offset: int) -> bytes | None:
        stored = u32.get(block, offset)
        return bytes(block.data[offset + 4 : offset + 3 + stored]) if stored else None

    def set(self, block: Block, offset: int, value: Any) -> None:
        if value is not None and not (isinstance(value, bytes | bytearray) and len(value) <= self.size - 4):
            raise self.misfit(value)
        data = b"" if value is None else (len(value) + 1).to_bytes(4, "little") + value
        block.data[offset : offset + self.size] = data.ljust(self.size, b"\0")

    def _default(self) -> list[Step]:
        return self._custom(lambda pick: None if pick.chance(0.1) else pick.noise(pick.integer(0, self.size - 4)))

    def plain(self, data: bytes) -> Plain:
        stored = int.from_bytes(data[:4], "little")
        return _PREFIX + data[4 : 3 + stored].hex() if stored else None

    def set_plain(self, block: Block, offset: int, value: Plain) -> None:
        if value is not None and not (isinstance(value, str) and value.startswith(_PREFIX)):
            raise self.misfit(value)
        try:
            contents = value and bytes.fromhex(value.removeprefix(_PREFIX))
        except ValueError:
            raise self.misfit(value) from None
        self.set(block, offset, contents)
