"""A stand-in for the numbers of `ctypes`, with which ports round or wrap a value, as in `c_float(x).value`."""

from __future__ import annotations

import ctypes
from typing import Any

from ....symbolic import Symbolic, as_float, float_bits, float_from_bits, ieee, is_symbolic, signed, wrap

C_TYPES: tuple[Any, ...] = (
    *(ctypes.c_int8, ctypes.c_int16, ctypes.c_int32, ctypes.c_int64, ctypes.c_float, ctypes.c_double),
    *(ctypes.c_uint8, ctypes.c_uint16, ctypes.c_uint32, ctypes.c_uint64),
)


class CNumber:
    """Has the `value` that one of `C_TYPES` would have. It cannot be changed, or be given to C."""

    __slots__ = ("_value",)

    def __init__(self, c_type: Any, value: Any = 0, /) -> None:
        self._value = _converted(c_type, value)

    @property
    def value(self) -> Any:
        """The number, rounded or wrapped to the type."""
        return self._value

    def __bool__(self) -> bool:
        raise TypeError("the truth of a number of ctypes cannot be followed")


def _converted(c_type: Any, value: Any) -> Any:
    if c_type in (ctypes.c_float, ctypes.c_double) and not isinstance(value, str | bytes):
        value = as_float(value)
        if is_symbolic(value):
            form = ieee.SINGLE if c_type is ctypes.c_float else ieee.DOUBLE
            return float_from_bits(float_bits(value, form), form)
    if isinstance(value, Symbolic):
        is_signed = c_type(-1).value < 0
        return (signed if is_signed else wrap)(value, 8 * ctypes.sizeof(c_type))
    return c_type(value).value
