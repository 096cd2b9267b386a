"""Stand-ins for the functions of Python's own that would lose a term, or tell a symbolic number from a plain one.

On plain values, each does just what the real function does.
"""

from __future__ import annotations

import enum
import math
import struct
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from ....symbolic import (
    Symbolic,
    SymbolicFloat,
    as_float,
    as_int,
    float_bits,
    float_from_bits,
    ieee,
    is_symbolic,
    isqrt,
    maximum,
    minimum,
    negate,
    pin,
    square_root,
)
from . import packing
from .c_numbers import C_TYPES, CNumber
from .choices import either, truth_of, type_of
from .containers import is_symbolic_key, length, pinned, position_among
from .flags import as_flag, is_followed_flag
from .kinds import Followed, present_value

_SIGN_OF_A_DOUBLE = 1 << 63


def _with_one_symbolic(real: Callable[..., Any], follow: Callable[[Any], Any]) -> Callable[..., Any]:
    """Make a stand-in that follows a call with one argument, and pins any other."""

    def stand_in(*arguments: Any, **options: Any) -> Any:
        if len(arguments) == 1 and not options and not isinstance(arguments[0], bytes | str):
            return follow(arguments[0])
        return real(*map(pinned, arguments), **options)

    return stand_in


def _extreme(real: Callable[..., Any], of_integers: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """Make the stand-in for `min` or `max`. Of equal values, they keep the first."""

    def stand_in(*arguments: Any, **options: Any) -> Any:
        if not arguments or "key" in options or (options and len(arguments) > 1):
            return real(*arguments, **options)
        values = [value for value in arguments[0]] if len(arguments) == 1 else arguments  # noqa: C416
        if not values:
            return real(values, **options)
        best, *others = values
        for value in others:
            if type_of(best) is int and type_of(value) is int:
                best = of_integers(best, value)
            else:
                best = either(value < best if real is min else value > best, value, best)
        return best

    return stand_in


def _sum(values: Any, /, start: Any = 0) -> Any:
    listed = [value for value in values]  # noqa: C416 (`list` would pin the length)
    if sys.version_info >= (3, 12) and any(isinstance(value, float) for value in (*listed, start)):
        return sum(pinned(listed), pinned(start))  # It compensates for rounding, but only among real floats.
    return sum(listed, start)


def _pow(base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None or isinstance(base, Symbolic):
        return pow(base, exp, mod)
    return pow(base, pinned(exp), pinned(mod))


def _isinstance(value: Any, classes: Any, /) -> bool:
    if isinstance(value, Followed):
        value = type_of(value)()
    return isinstance(present_value(value), classes)


def _on_floats(real: Callable[..., Any], follow: Callable[..., Any]) -> Callable[..., Any]:
    """Make the stand-in for a function of `math`, given what it does with floats of which one is symbolic."""

    def stand_in(*arguments: Any) -> Any:
        values = [pinned(value) if isinstance(value, str | bytes) else as_float(value) for value in arguments]
        if any(map(is_symbolic, values)) and all(isinstance(value, float) for value in values):
            return follow(*values)
        return real(*values)

    return stand_in


def _is_nan(value: SymbolicFloat) -> Any:
    return truth_of(ieee.is_nan(ieee.DOUBLE, value.bits))


def _copysign(magnitude: Any, sign: Any) -> Any:
    return float_from_bits(float_bits(abs(magnitude)) + (float_bits(sign) & _SIGN_OF_A_DOUBLE))


def _type(*arguments: Any) -> Any:
    return type_of(*arguments) if len(arguments) == 1 else type(*arguments)


def member_of(cls: enum.EnumType, *arguments: Any, **options: Any) -> Any:
    """Stand in for calling an enum. It decides which member a value is, and pins only one that is no member."""
    if len(arguments) == 1 and not options and is_symbolic_key(arguments[0]):
        if isinstance(arguments[0], Symbolic) and is_followed_flag(cls):
            return as_flag(cls, +arguments[0])
        members: list[Any] = list(cls.__members__.values())
        position = position_among([member.value for member in members], arguments[0])
        if position is not None and position >= 0:
            return members[pin(position)]
    return cls(*map(pinned, arguments), **options)


PURE: dict[Any, Callable[..., Any]] = {
    int: _with_one_symbolic(int, as_int),
    float: _with_one_symbolic(float, as_float),
    bool: lambda value=False, /: truth_of(value),
    len: length,
    min: _extreme(min, minimum),
    max: _extreme(max, maximum),
    sum: _sum,
    pow: _pow,
    isinstance: _isinstance,
    bytes: packing.as_bytes,
    int.from_bytes: packing.from_bytes,
    int.to_bytes: packing.to_bytes,
    int.bit_length: lambda value: value.bit_length(),
    int.bit_count: lambda value: value.bit_count(),
    struct.pack: packing.pack,
    struct.unpack: packing.unpack,
    struct.unpack_from: packing.unpack_from,
    math.isqrt: lambda value: isqrt(value) if isinstance(value, Symbolic) else math.isqrt(value),
    math.sqrt: _on_floats(math.sqrt, square_root),
    math.fabs: _on_floats(math.fabs, abs),
    math.copysign: _on_floats(math.copysign, _copysign),
    math.isnan: _on_floats(math.isnan, _is_nan),
    math.isinf: _on_floats(math.isinf, lambda value: abs(value) == math.inf),
    math.isfinite: _on_floats(math.isfinite, lambda value: negate(_is_nan(value) | (abs(value) == math.inf))),
    **{c_type: partial(CNumber, c_type) for c_type in C_TYPES},
    **{function: function for function in (abs, round, divmod, math.floor, math.ceil, math.trunc)},
}
"""The functions that have no effect, unless they are given an iterator, each with what is called in its place."""

UNPROVABLE: dict[Any, Callable[..., Any]] = {
    type: _type,
    hasattr: lambda value, name, /: hasattr(present_value(value), name),
    print: lambda *arguments, **options: None,
}
"""The functions that are obstacles to a proof, but whose stand-ins still help to find faults."""
