"""The meanings of the instructions of 32-bit ARM's float unit, the VFP, that SLEIGH gets wrong."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...platforms.convention import numbered
from ...symbolic import Number, ieee, signed, wrap
from ..lift.meaning import Cell, Effect, LeftToMachine, State, leaving
from .flags import FLAGS, float_flags
from .floats import FORMATS, SIZES, constant, field, from_integer, negated_if, to_integer

INTEGER_REGISTERS = (*numbered("r", 0, 12), "sp", "lr")
HALVES = tuple(f"d{n // 2}+4" if n % 2 else f"d{n // 2}" for n in range(64))
"""The cells of the float registers. The first 32 are s0 to s31."""
VFP_FLAG_CELLS = {f"fpscr {name}": Cell("fpscr", 31 - number, 1) for number, name in enumerate(FLAGS)}

_ARITHMETIC_MASK, _ARITHMETIC = 0x0F00_0E10, 0x0E00_0A00
_TRANSFER_MASK, _TRANSFER = 0x0E00_0E00, 0x0C00_0A00
_LANE_MOVE_MASK, _LANE_MOVE = 0x0F00_0F10, 0x0E00_0B10
_VFP_MASK, _VFP = 0x0C00_0E00, 0x0C00_0A00
_FLAGS_TO_CPU = 0x0EF1_FA10
_UNCONDITIONAL = 0xF


def effect(word: int) -> Effect | None:
    """Return the effect of an instruction, if it has one here. In Thumb code, its first halfword is on top."""
    if word >> 28 == _UNCONDITIONAL:
        return None
    if word & 0x0FFF_FFFF == _FLAGS_TO_CPU:
        return _copy_flags
    if word & _TRANSFER_MASK == _TRANSFER and field(word, 24) != field(word, 23) and field(word, 24) <= field(word, 21):
        return _list_transfer(word)
    if word & _LANE_MOVE_MASK == _LANE_MOVE and (field(word, 20) or not field(word, 23)):
        return _lane_move(word)
    if word & _ARITHMETIC_MASK != _ARITHMETIC:
        return None
    return _Instruction(word).effect()


def is_of_vfp(word: int) -> bool:
    """Say whether an instruction may be the VFP's. The others that use its registers are the vector unit's."""
    return word & _VFP_MASK == _VFP


def _copy_flags(state: State) -> None:
    for flag, source in zip(FLAGS, VFP_FLAG_CELLS, strict=True):
        state.set(flag, state.held(source))


class _Register:
    """One operand, as a single or as a double."""

    def __init__(self, word: int, four_bits_at: int, fifth_bit_at: int, is_double: int, later: int = 0) -> None:
        """`later` is how many registers to go on from the one that the word names."""
        four, fifth = field(word, four_bits_at, 4), field(word, fifth_bit_at)
        first = 2 * ((fifth << 4 | four) + later) if is_double else (four << 1 | fifth) + later
        self.exists = first < 32 << is_double
        self._cells = HALVES[first : first + 1 + is_double]

    def get(self, state: State) -> Number:
        low = state.get(self._cells[0])
        return low if len(self._cells) == 1 else low + (state.get(self._cells[1]) << 32)

    def set(self, state: State, number: Number) -> None:
        for n, cell in enumerate(self._cells):
            state.set(cell, wrap(number >> 32 * n, 32))


def _list_transfer(word: int) -> Effect:
    """Return the effect of vldm, vstm, vpush or vpop. A long list makes SLEIGH crash."""
    is_double, base, words = field(word, 8), field(word, 16, 4), field(word, 0, 8)
    size = 4 << is_double
    registers = [_Register(word, 12, 22, is_double, later) for later in range(words >> is_double)]
    if base >= len(INTEGER_REGISTERS) or not registers or not registers[-1].exists:
        return leaving(LeftToMachine("an unusual list of float registers", is_flaw=True))

    def effect(state: State) -> None:
        before = state.get(INTEGER_REGISTERS[base])
        after = wrap(before + (4 * words if field(word, 23) else -4 * words), 32)
        lowest = before if field(word, 23) else after
        for number, register in enumerate(registers):
            address = wrap(lowest + number * size, 32)
            if field(word, 20):
                register.set(state, state.load(address, size))
            else:
                state.store(address, size, register.get(state))
        if field(word, 21):
            state.set(INTEGER_REGISTERS[base], after)

    return effect


def _lane_move(word: int) -> Effect | None:
    """Return the effect of a vmov between an integer register and a part of a float register."""
    if field(word, 12, 4) >= len(INTEGER_REGISTERS):
        return None
    integer = INTEGER_REGISTERS[field(word, 12, 4)]
    half = HALVES[2 * (field(word, 7) << 4 | field(word, 16, 4)) + field(word, 21)]
    bits = 8 if field(word, 22) else 16 if field(word, 5) else 32
    shift = 8 * field(word, 5, 2) & -bits

    def to_integer_register(state: State) -> None:
        extend = wrap if field(word, 23) else signed
        state.set(integer, wrap(extend(state.get(half) >> shift, bits), 32))

    def from_integer_register(state: State) -> None:
        others = state.get(half) & ~((1 << bits) - 1 << shift) if bits < 32 else 0
        state.set(half, others + (wrap(state.get(integer), bits) << shift))

    return to_integer_register if field(word, 20) else from_integer_register


class _Instruction:
    """The fields of one instruction. Its result is d, and its operands are n and m."""

    def __init__(self, word: int) -> None:
        self._word = word
        self._is_double = field(word, 8)
        self._format = FORMATS[self._is_double]
        self._d_as = partial(_Register, word, 12, 22)
        self._m_as = partial(_Register, word, 0, 5)
        self._d, self._m = self._d_as(self._is_double), self._m_as(self._is_double)
        self._n = _Register(word, 16, 7, self._is_double)

    def effect(self) -> Effect | None:
        """Return the effect, or None if it has none here."""
        f, negates = self._format, field(self._word, 6)
        neg = partial(ieee.neg, f)
        turned = partial(negated_if, negates, f)
        group = field(self._word, 23) << 2 | field(self._word, 20, 2)
        with_two: dict[int, Callable[..., Number]] = {
            2: lambda n, m: turned(ieee.mul(f, n, m)),
            3: partial(ieee.sub if negates else ieee.add, f),
            4: partial(ieee.div, f),
        }
        with_three: dict[int, Callable[..., Number]] = {
            0: lambda d, n, m: ieee.add(f, d, turned(ieee.mul(f, n, m))),
            1: lambda d, n, m: ieee.add(f, neg(d), turned(ieee.mul(f, n, m))),
            5: lambda d, n, m: ieee.fma(f, neg(d), turned(n), m),
            6: lambda d, n, m: ieee.fma(f, d, turned(n), m),
        }
        if group in with_two:
            return _assigning(self._d, with_two[group], self._n, self._m)
        if group in with_three:
            return _assigning(self._d, with_three[group], self._d, self._n, self._m)
        if not negates:
            byte = field(self._word, 16, 4) << 4 | field(self._word, 0, 4)
            return _assigning(self._d, partial(constant, self._is_double, byte))
        return self._with_one_operand(field(self._word, 16, 4), field(self._word, 7))

    def _with_one_operand(self, kind: int, option: int) -> Effect | None:
        f = self._format
        if kind < 2:
            compute = (lambda format, a: a, ieee.absolute, ieee.neg, ieee.sqrt)[2 * kind + option]
            return _assigning(self._d, partial(compute, f), self._m)
        if kind in (4, 5):
            return partial(self._compare, kind == 5)
        if kind == 7 and option:
            other = 1 - self._is_double
            return _assigning(self._d_as(other), partial(ieee.convert, f, FORMATS[other]), self._m)
        if kind == 8:
            return _assigning(self._d, lambda m: from_integer(f, m, 32, bool(option)), self._m_as(0))
        if kind in (12, 13):
            rounding = ieee.TOWARD_ZERO if option else ieee.NEAREST
            return _assigning(self._d_as(0), lambda m: to_integer(f, m, 32, kind == 13, rounding), self._m)
        if kind in (10, 11, 14, 15) and option:
            return self._fixed_point(to_fixed=kind >= 14, is_signed=kind % 2 == 0)
        return None

    def _fixed_point(self, to_fixed: bool, is_signed: bool) -> Effect:
        f = self._format
        fraction = SIZES[0] - (field(self._word, 0, 4) << 1 | field(self._word, 5))
        if to_fixed:
            return _assigning(self._d, lambda d: to_integer(f, d, 32, is_signed, ieee.TOWARD_ZERO, fraction), self._d)
        return _assigning(self._d, lambda d: from_integer(f, d, 32, is_signed, fraction), self._d)

    def _compare(self, with_zero: bool, state: State) -> None:
        flags = float_flags(self._format, self._d.get(state), 0 if with_zero else self._m.get(state))
        for cell, flag in zip(VFP_FLAG_CELLS, flags, strict=True):
            state.set(cell, flag)


def _assigning(result: _Register, compute: Callable[..., Number], *operands: _Register) -> Effect:
    return lambda state: result.set(state, compute(*[operand.get(state) for operand in operands]))
