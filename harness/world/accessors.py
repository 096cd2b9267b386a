"""The property through which a field of a struct or a world is read and written."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any

from ..support.errors import DoesNotFit
from ..support.generated_source import Function
from .types import Type


def struct_field(name: str, type: Type[Any], offset: int) -> property:
    read, block, at = Function("self", number=offset), "self._block", "self._offset + number"
    if type.is_view:
        read.add(f"view = self._inner.get({read.name(name)})", "if view is None:")
        read.add(f"    view = self._inner[{read.name(name)}] = {read.name(type.get)}({block}, {at})", "return view")
    else:
        read.add(*type.reading(read, block, at))
    return property(read.define(), _writer(name, type, block, at, offset))


def world_field(name: str, type: Type[Any], index: int) -> property:
    read, block = Function("self", number=index), "self._blocks[number]"
    read.add(*type.reading(read, block, "0"))
    return property(read.define(), _writer(name, type, block, "0", index))


def _writer(name: str, type: Type[Any], block: str, at: str, number: int) -> Callable[[Any, Any], None]:
    """The number goes in by name, so that fields of one type share a text, which is compiled once."""

    def blame(error: Exception, value: object) -> DoesNotFit:
        return DoesNotFit(f"{name}: {error if isinstance(error, DoesNotFit) else type.misfit(value)}")

    write = Function("self, value", number=number, blame=blame, misfits=(DoesNotFit, struct.error))
    write.add(f"try: {type.storing(write, block, at, 'value')}")
    write.add("except misfits as error: raise blame(error, value) from None")
    return write.define()
