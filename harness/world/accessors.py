"""The property through which a field of a struct or a world is read and written."""

from __future__ import annotations

import struct
from typing import Any

from ..compiled import Function
from ..errors import DoesNotFit
from .types import Type


def field_property(name: str, type: Type[Any], block: str, offset: str, number: int, kept_in: str = "") -> property:
    """`block` and `offset` are expressions of `self` and `number`. A view is kept in the dict `kept_in`, if given."""

    def blame(error: Exception, value: object) -> DoesNotFit:
        return DoesNotFit(f"{name}: {error if isinstance(error, DoesNotFit) else type.misfit(value)}")

    read = Function("self", number=number)
    if type.is_view and kept_in:
        read.add(f"view = {kept_in}.get({read.name(name)})", "if view is None:")
        read.add(f"    view = {kept_in}[{read.name(name)}] = {read.name(type.get)}({block}, {offset})", "return view")
    else:
        read.add(*type.reading(read, block, offset))
    write = Function("self, value", number=number, blame=blame, misfits=(DoesNotFit, struct.error))
    write.add(f"try: {type.storing(write, block, offset, 'value')}")
    write.add("except misfits as error: raise blame(error, value) from None")
    return property(read.define(), write.define())
