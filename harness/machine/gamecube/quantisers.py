"""What a quantisation register (GQR) says about the numbers that the paired loads and stores move."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from ...numbers import signed
from ...numbers.gekko import QUANTISED_TYPES
from ...support.errors import Halt, HaltKind

_TYPES = {0: "float", **dict(enumerate(QUANTISED_TYPES, 4))}


class Quantiser(NamedTuple):
    """How numbers lie in memory."""

    type: str
    """It is "float", or a key of QUANTISED_TYPES."""
    scale: int
    """The number of an integer's bits that come after the point."""
    size: int
    is_signed: bool


@lru_cache(maxsize=256)
def quantiser(register: int, is_store: bool) -> Quantiser:
    """Return what a register holds for loads or for stores. Raise Halt if it names a type that does not exist."""
    half = register if is_store else register >> 16
    type = _TYPES.get(half & 7)
    if type is None:
        cause = f"uses a quantisation register with the reserved type {half & 7}, which is not modelled"
        raise Halt(cause, kind=HaltKind.BAD_ACCESS)
    if type == "float":
        return Quantiser(type, 0, 4, False)
    size, low, _ = QUANTISED_TYPES[type]
    return Quantiser(type, signed(half >> 8, 6), size, low < 0)
