"""Gives each input of a seed's world its value, as a function of the seed and the input alone."""

from __future__ import annotations

import struct
from functools import cache
from typing import Literal

from ..machine.memory import PAGE
from .inputs import Input
from .shape import POINTERS, Role, Shape, Use

_MASK = (1 << 64) - 1
_TEMPERS = 4
_TINY, _SMALL = 0, 1
"""The tempers of worlds in which nearly all numbers are small, so that loops end and indexes fit."""
_FLOATING = 3
"""The temper of worlds in which unknown memory holds floats, if the code loads any. A table of sines needs that."""
_POOL_WORDS = 3 * PAGE // 4
_FLOATS = (0.0, 1.0, -1.0, 0.5, 2.0, -0.0, 10.0, 100.0, 1e-3, 1e9, -1e9, 3.0)
_EVERYDAY_ROLL = 4
_WILD_FLOATS = (0, 1, 4, 16)
"""Where floats trap: for each temper, how many floats of 16 may be special or any bits. The others are everyday."""
_BUSY_CALLEES_EVERY = 3
_STRAY_OFFSETS_EVERY = 8
"""In one of so many worlds, a short pointer leads anywhere, and not to its own object."""
_ALIGNMENT = 4
_CHANGED_EVERY = 3
"""A busy callee changes one in so many numbers."""
_INTEGERS = (Use.NUMBER, Use.INDEX)


def mix(number: int) -> int:
    """Return 64 well-stirred bits. It is the output function of SplitMix64."""
    number = (number + 0x9E37_79B9_7F4A_7C15) & _MASK
    number = (number ^ number >> 30) * 0xBF58_476D_1CE4_E5B9 & _MASK
    number = (number ^ number >> 27) * 0x94D0_49BB_1331_11EB & _MASK
    return number ^ number >> 31


def _any_number(bits: int, size: int) -> int:
    """Turn random bits into a number, favouring those at which code tends to change its ways."""
    roll, rest = bits & 15, bits >> 4
    length = 8 * size
    if roll < 3:
        return 0
    if roll < 6:
        return 1 + rest % 9
    if roll < 8:
        return -1 - rest % 3 * (rest >> 8 & 3)
    if roll < 10:
        return (1 << rest % length) - (rest >> 8 & 1)
    if roll < 13:
        magnitude = (rest >> 8) % (2 << rest % length)
        return -magnitude if roll == 12 else magnitude
    return mix(rest)


def _small_number(bits: int, temper: int) -> int:
    if temper == _TINY:
        return bits & 3
    return 0 if bits & 0x300 == 0 else bits % 20


def _float(bits: int, size: int) -> int:
    roll, rest = bits & 7, bits >> 3
    if roll == 0:
        return mix(rest)
    value = _FLOATS[rest % len(_FLOATS)]
    if roll > 2:
        value = ((rest & 0xFF_FFFF) / 0x80_0000 - 1) * 2.0 ** ((rest >> 24) % 20 - 4)
    return int.from_bytes(struct.pack(">f" if size == 4 else ">d", value))


@cache
def _pool(temper: int, order: Literal["little", "big"]) -> bytes:
    """Return words for the memory that a study has not seen used. Each page of a world is a slice of them."""
    words = []
    for number in range(_POOL_WORDS):
        bits = mix(number << 2 | temper)
        word = _small_number(bits, temper) if temper <= _SMALL and bits >> 62 else _any_number(bits, 4)
        if temper == _FLOATING:
            word = _float(bits | _EVERYDAY_ROLL, 4)
        words.append((word & 0xFFFF_FFFF).to_bytes(4, order))
    return b"".join(words)


class Draws:
    """The values of one seed."""

    def __init__(self, shape: Shape, seed: int) -> None:
        self._shape = shape
        self._key = mix(seed)
        self._temper = seed % _TEMPERS
        self._has_busy_callees = seed % _BUSY_CALLEES_EVERY == _BUSY_CALLEES_EVERY - 1
        """Whether skipped callees change memory in this world."""

    def value(self, input: Input) -> int:
        """Return an input's unsigned value."""
        return self._value(input, *self._shape.role_and_salt(input))

    def in_memory(self, turn: int) -> dict[Input, int]:
        """Return what the known inputs in memory start with at turn 0, or else what that turn's callee changes."""
        if turn and not self._has_busy_callees:
            return {}
        known = self._shape.in_memory(turn)
        chosen = [each for each in known if each[1].use not in POINTERS]
        if turn:
            chosen = [each for each in chosen if each[1].use is not Use.OFFSET and self._is_changed(each[2])]
        else:  # Pointers come last, so that a number which overlaps one does not spoil it.
            chosen += [each for each in known if each[1].use in POINTERS]
        return {each[0]: self._value(*each) for each in chosen}

    def _is_changed(self, salt: int) -> bool:
        return mix(self._key + salt) % _CHANGED_EVERY == 0

    def _value(self, input: Input, role: Role, salt: int) -> int:
        bits = mix(self._key ^ salt)
        use = role.use
        if use in _INTEGERS:
            return self._number(bits, input.size, use is Use.INDEX) % (1 << 8 * input.size)
        if use in POINTERS:
            return 0 if bits & 255 < role.nulls else self._shape.target(input, use)
        if use is Use.OFFSET:
            own = self._shape.offset(input)
            if own is not None and bits % _STRAY_OFFSETS_EVERY:
                return own
            return _any_number(bits >> 8, input.size) % (1 << 8 * input.size) & -_ALIGNMENT
        if use is Use.BOOL:
            return bits & 1
        if input.size in (4, 8):
            if self._shape.floats_trap and (bits >> 56) % 16 >= _WILD_FLOATS[self._temper]:
                bits |= _EVERYDAY_ROLL
            return _float(bits, input.size) % (1 << 8 * input.size)
        return self._number(bits, input.size, is_index=False) % (1 << 8 * input.size)

    def _number(self, bits: int, size: int, is_index: bool) -> int:
        roll, rest = bits & 31, bits >> 5
        constants = self._shape.constants
        if is_index and roll < 28:
            return _small_number(rest, self._temper)
        if roll < 6 and constants:
            return constants[(rest >> 2) % len(constants)] + (0, 0, 1, -1)[rest & 3]
        if roll < 8:  # Inputs are often compared with each other.
            return _any_number(self._key, 2) & 0x7F
        if self._temper <= _SMALL and roll < 29:
            return _small_number(rest, self._temper)
        return _any_number(rest, size)

    def page(self, page: int, order: Literal["little", "big"]) -> bytes:
        """Return what a page holds where no input is known to be."""
        pool = _pool(min(self._temper, _FLOATING if self._shape.has_floats else _SMALL + 1), order)
        start = mix(self._key ^ page) % (len(pool) - PAGE) & ~7
        return pool[start : start + PAGE]
