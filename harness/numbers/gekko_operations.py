"""Gekko's float operations by the names of their instructions, each in an exact form and perhaps a quick one.

The exact form works on bit patterns in any mode. The quick form works on Python's floats in the usual mode. It gives
None unless it is sure of its result, and that the operation raises no flag but those for rounding.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from . import gekko_bits, gekko_estimates
from .gekko_bits import DOUBLE, SINGLE, Outcome, Precision

_pack_double, _unpack_double = struct.Struct("<d").pack, struct.Struct("<d").unpack
_LEAST_SINGLE, _LARGEST_SINGLE = 2.0**-126, 2.0**128 - 2.0**104
_LEAST_DOUBLE = 2.0**-1022
_SPLITTER = 2.0**29 + 1
"""With `s = x * _SPLITTER`, `s - (s - x)` is a nearest number of 24 bits to x. This is Veltkamp's method."""
_pack_single, _unpack_single = struct.Struct("<f").pack, struct.Struct("<f").unpack


def bits_of(value: float) -> int:
    """Returns the 64 bits of a Python float."""
    return int.from_bytes(_pack_double(value), "little")


def float_of(bits: int) -> float:
    """Returns the Python float that has these 64 bits."""
    value: float = _unpack_double(bits.to_bytes(8, "little"))[0]
    return value


def _to_single(exact: float) -> float | None:
    if _LEAST_SINGLE < abs(exact) < _LARGEST_SINGLE:
        rounded: float = _unpack_single(_pack_single(exact))[0]
        return rounded
    return exact if exact == 0 else None


def _are_short(a: float, b: float) -> bool:
    """Says whether both have at most 24 bits, and a product that a double holds exactly."""
    first, second = a * _SPLITTER, b * _SPLITTER
    if first - (first - a) != a or second - (second - b) != b:
        return False
    return abs(a * b) > _LEAST_SINGLE or a == 0 or b == 0


def _add_singles(a: float, b: float) -> float | None:
    total = a + b
    single = _to_single(total)
    if single is None or (total - a == b and total - b == a):
        return single
    # The sum has been rounded twice. That misleads only if it is now half way between two singles.
    mirrored = total + (total - single)
    return None if _to_single(mirrored) in (mirrored, None) else single


def _multiply_singles(a: float, c: float) -> float | None:
    return _to_single(a * c) if _are_short(a, c) else None


def _divide_singles(a: float, b: float) -> float | None:
    return _to_single(a / b) if b and _are_short(a, b) and (a / b or not a) else None


def _fuse_singles(addend_sign: float, sign: float, a: float, c: float, b: float) -> float | None:
    total = _add_singles(a * c, addend_sign * b) if _are_short(a, c) else None
    return None if total is None else sign * total


def _to_double(nearest: float, may_be_zero: bool) -> float | None:
    return nearest if _LEAST_DOUBLE < abs(nearest) < math.inf or (may_be_zero and nearest == 0) else None


def _never(*operands: float) -> None:
    """Serves as the quick form of an operation that has none."""


class Operation(NamedTuple):
    """What one instruction computes. Its operands come in the order in which assembly writes them."""

    exact: Callable[..., Outcome]
    """Takes the mode, and the bits of each operand."""
    quick: Callable[..., float | None]
    precision: Precision | None
    """That of the result, or None if the result is an integer."""


def _both(
    name: str, quick_single: Callable[..., float | None], quick_double: Callable[..., float | None] = _never
) -> dict[str, Operation]:
    exact = getattr(gekko_bits, name)
    return {
        f"f{name}s": Operation(partial(exact, SINGLE), quick_single, SINGLE),
        f"f{name}": Operation(partial(exact, DOUBLE), quick_double, DOUBLE),
    }


OPERATIONS = {
    **_both("add", _add_singles, lambda a, b: _to_double(a + b, True)),
    **_both("sub", lambda a, b: _add_singles(a, -b), lambda a, b: _to_double(a - b, True)),
    **_both("mul", _multiply_singles, lambda a, c: _to_double(a * c, a == 0 or c == 0)),
    **_both("div", _divide_singles, lambda a, b: _to_double(a / b, a == 0) if b else None),
    **_both("madd", partial(_fuse_singles, 1.0, 1.0)),
    **_both("msub", partial(_fuse_singles, -1.0, 1.0)),
    **_both("nmadd", partial(_fuse_singles, 1.0, -1.0)),
    **_both("nmsub", partial(_fuse_singles, -1.0, -1.0)),
    "frsp": Operation(partial(gekko_bits.round_to, SINGLE), _to_single, SINGLE),
    "fres": Operation(gekko_estimates.reciprocal, _never, SINGLE),
    "frsqrte": Operation(gekko_estimates.reciprocal_root, _never, DOUBLE),
    "fctiw": Operation(lambda mode, b: gekko_bits.to_integer(mode & gekko_bits.ROUNDING, b), _never, None),
    "fctiwz": Operation(lambda mode, b: gekko_bits.to_integer(gekko_bits.TOWARD_ZERO, b), _never, None),
}
