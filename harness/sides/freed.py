"""Makes every use of a freed block by Python code fail at once, at the line that uses it."""

from __future__ import annotations

from typing import Any, NoReturn

from ..world.block import Block
from ..world.types import Type

USES_FREED_BLOCK = "uses a block after freeing it"
"""The cause of the stop, where it is not known whether the block was read or written."""


class UsedAfterFree(BaseException):
    """Python code read or wrote a freed block. It is not an Exception, so that a port's own handlers let it pass."""


class _FreedBytes:
    """Stands in for the memoryview that a view of a freed block held."""

    def _refuse(self, *arguments: object) -> NoReturn:
        raise UsedAfterFree

    __getitem__ = __setitem__ = __iter__ = __len__ = __getattr__ = __buffer__ = _refuse


class _FreedBlock(Block):
    """What a block becomes once it is freed. Pointers to it can still be kept, compared and passed on."""

    __slots__ = ()

    @property
    def data(self) -> NoReturn:  # type: ignore[override]
        raise UsedAfterFree

    def view(self, type: Type[Any], offset: int) -> Any:
        """Follow a dangling pointer. That is no use of the block yet, though making a view may touch its bytes."""
        stand_in = Block(self.world_memory, self.address, bytearray(offset + type.size))
        view = stand_in.view(type, offset)
        revoke(stand_in)
        return self.views.setdefault((offset, type), view)


def revoke(block: Block) -> None:
    """Make the block, and each view that has been made of it, raise UsedAfterFree when its bytes are touched."""
    block.__class__ = _FreedBlock
    for view in block.views.values():
        # For speed, some views keep a memoryview of their own instead of going through their block.
        for cls in type(view).__mro__:
            for slot in vars(cls).get("__slots__", ()):
                held = getattr(view, slot, None)
                if isinstance(held, memoryview):
                    setattr(view, slot, _FreedBytes())
                    held.release()  # A loop that is already under way has it too, and now raises ValueError.
