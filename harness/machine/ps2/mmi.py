"""Python definitions for the multimedia instructions, which work on lanes of the 128-bit registers."""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from ...numbers import s32, signed, u32
from .decode import EeInstruction
from .integer import divide, hi_lo, set_hi_lo
from .state import HI, LO, SA, Cpu, Definition

SIZES = {"b": 8, "h": 16, "w": 32}


def split(value: int, bits: int, is_signed: bool = True) -> list[int]:
    """The lanes of a 128-bit value, lowest first."""
    lanes = [value >> shift & (1 << bits) - 1 for shift in range(0, 128, bits)]
    return [signed(lane, bits) for lane in lanes] if is_signed else lanes


def join(lanes: Iterable[int], bits: int) -> int:
    return sum((lane & (1 << bits) - 1) << bits * n for n, lane in enumerate(lanes))


def saturate(value: int, bits: int, is_signed: bool = True) -> int:
    least = -(1 << bits - 1) if is_signed else 0
    return max(least, min(value, least + (1 << bits) - 1))


def _lanewise(
    bits: int, combine: Callable[[int, int], int], is_signed: bool = True, saturating: bool = False
) -> Definition:
    def run(cpu: Cpu, op: EeInstruction) -> None:
        lanes: Iterable[int] = map(combine, *(split(cpu.quad(n), bits, is_signed) for n in (op.rs, op.rt)))
        if saturating:
            lanes = [saturate(lane, bits, is_signed) for lane in lanes]
        cpu.set_quad(op.rd, join(lanes, bits))

    return run


def _shuffle(bits: int, order: Iterable[int]) -> Definition:
    """Picks lanes by number, rt's being followed by rs's."""
    numbers = list(order)

    def run(cpu: Cpu, op: EeInstruction) -> None:
        lanes = split(cpu.quad(op.rt), bits) + split(cpu.quad(op.rs), bits)
        cpu.set_quad(op.rd, join((lanes[n] for n in numbers), bits))

    return run


def _interleaved(first: Iterable[int], second: Iterable[int]) -> list[int]:
    return [n for pair in zip(first, second, strict=True) for n in pair]


def _shift(bits: int, shift: Callable[[int, int], int], is_signed: bool, cpu: Cpu, op: EeInstruction) -> None:
    cpu.set_quad(op.rd, join((shift(lane, op.sa % bits) for lane in split(cpu.quad(op.rt), bits, is_signed)), bits))


def _add_and_subtract(cpu: Cpu, op: EeInstruction) -> None:
    pairs = zip(split(cpu.quad(op.rs), 16), split(cpu.quad(op.rt), 16), strict=True)
    cpu.set_quad(op.rd, join((a - b if n < 4 else a + b for n, (a, b) in enumerate(pairs)), 16))


def _leading_sign_bits(cpu: Cpu, op: EeInstruction) -> None:
    words = split(cpu.quad(op.rs), 32)[:2]
    cpu.set_double(op.rd, join((31 - max(word, ~word).bit_length() for word in words), 32))


def _funnel_shift(cpu: Cpu, op: EeInstruction) -> None:
    cpu.set_quad(op.rd, (cpu.quad(op.rs) << 128 | cpu.quad(op.rt)) >> 8 * (cpu.words[SA // 4] & 15))


def _expand_colour(_: int, colour: int) -> int:
    return (colour & 0x1F) << 3 | (colour & 0x3E0) << 6 | (colour & 0x7C00) << 9 | (colour & 0x8000) << 16


def _pack_colour(_: int, colour: int) -> int:
    return colour >> 3 & 0x1F | colour >> 6 & 0x3E0 | colour >> 9 & 0x7C00 | colour >> 16 & 0x8000


# Multiplies and divides. The word forms use one pipeline for each half.


def _word_pairs(cpu: Cpu, op: EeInstruction, is_signed: bool) -> list[tuple[int, int]]:
    return list(zip(*(split(cpu.quad(n), 32, is_signed)[::2] for n in (op.rs, op.rt)), strict=True))


def _multiply_words(is_signed: bool, keep: int, sign: int, cpu: Cpu, op: EeInstruction) -> None:
    totals = [keep * hi_lo(cpu, n) + sign * a * b for n, (a, b) in enumerate(_word_pairs(cpu, op, is_signed))]
    for pipeline, total in enumerate(totals):
        set_hi_lo(cpu, pipeline, total >> 32, total)
    cpu.set_quad(op.rd, join(totals, 64))


def _divide_words(is_signed: bool, cpu: Cpu, op: EeInstruction) -> None:
    for pipeline, pair in enumerate(_word_pairs(cpu, op, is_signed)):
        quotient, remainder = divide(*pair)
        set_hi_lo(cpu, pipeline, remainder, quotient)


def _divide_by_halfword(cpu: Cpu, op: EeInstruction) -> None:
    results = [divide(word, split(cpu.quad(op.rt), 16)[0]) for word in split(cpu.quad(op.rs), 32)]
    cpu.set_quad_at(LO, join((quotient for quotient, _ in results), 32))
    cpu.set_quad_at(HI, join((remainder for _, remainder in results), 32))


_SLOTS = [base // 4 + n for half in (0, 2) for base in (LO, HI) for n in (half, half + 1)]
"""The eight words of LO and HI, in the order of the halfword lanes whose products they hold."""


def _multiply_halfwords(combine: Callable[[Sequence[int], Sequence[int], int], int]) -> Definition:
    def run(cpu: Cpu, op: EeInstruction) -> None:
        products = list(map(operator.mul, split(cpu.quad(op.rs), 16), split(cpu.quad(op.rt), 16)))
        before = [cpu.words[slot] for slot in _SLOTS]
        results = [combine(before, products, n) for n in range(8)]
        for slot, result in zip(_SLOTS, results, strict=True):
            cpu.words[slot] = u32(result)
        cpu.set_quad(op.rd, join(results[::2], 32))

    return run


def _from_hi_lo(bits: int, pick: Callable[[list[int]], Iterable[int]]) -> Definition:
    return lambda cpu, op: cpu.set_quad(op.rd, join(pick([s32(cpu.words[slot]) for slot in _SLOTS]), bits))


def _to_hi_lo(cpu: Cpu, op: EeInstruction) -> None:
    for slot, word in zip(_SLOTS[::2], split(cpu.quad(op.rs), 32, False), strict=True):
        cpu.words[slot] = word


DEFINITIONS: dict[str, Definition] = {
    "pand": _lanewise(64, operator.and_),
    "por": _lanewise(64, operator.or_),
    "pxor": _lanewise(64, operator.xor),
    "pnor": _lanewise(64, lambda a, b: ~(a | b)),
    "psllvw": _lanewise(64, lambda count, word: s32(word << count % 32)),
    "psrlvw": _lanewise(64, lambda count, word: s32(u32(word) >> count % 32)),
    "psravw": _lanewise(64, lambda count, word: s32(word) >> count % 32),
    "pext5": _lanewise(32, _expand_colour),
    "ppac5": _lanewise(32, _pack_colour),
    "padsbh": _add_and_subtract,
    "plzcw": _leading_sign_bits,
    "qfsrv": _funnel_shift,
    "pcpyld": _shuffle(64, (0, 2)),
    "pcpyud": _shuffle(64, (3, 1)),
    "pexew": _shuffle(32, (2, 1, 0, 3)),
    "pexcw": _shuffle(32, (0, 2, 1, 3)),
    "prot3w": _shuffle(32, (1, 2, 0, 3)),
    "pcpyh": _shuffle(16, (0, 0, 0, 0, 4, 4, 4, 4)),
    "pexeh": _shuffle(16, (2, 1, 0, 3, 6, 5, 4, 7)),
    "pexch": _shuffle(16, (0, 2, 1, 3, 4, 6, 5, 7)),
    "prevh": _shuffle(16, (3, 2, 1, 0, 7, 6, 5, 4)),
    "pinth": _shuffle(16, _interleaved(range(4), range(12, 16))),
    "pinteh": _shuffle(16, _interleaved(range(0, 8, 2), range(8, 16, 2))),
    "pmultw": partial(_multiply_words, True, 0, 1),
    "pmultuw": partial(_multiply_words, False, 0, 1),
    "pmaddw": partial(_multiply_words, True, 1, 1),
    "pmadduw": partial(_multiply_words, False, 1, 1),
    "pmsubw": partial(_multiply_words, True, 1, -1),
    "pdivw": partial(_divide_words, True),
    "pdivuw": partial(_divide_words, False),
    "pdivbw": _divide_by_halfword,
    "pmulth": _multiply_halfwords(lambda before, p, n: p[n]),
    "pmaddh": _multiply_halfwords(lambda before, p, n: before[n] + p[n]),
    "pmsubh": _multiply_halfwords(lambda before, p, n: before[n] - p[n]),
    "phmadh": _multiply_halfwords(lambda before, p, n: p[n] if n % 2 else p[n + 1] + p[n]),
    "phmsbh": _multiply_halfwords(lambda before, p, n: ~p[n] if n % 2 else p[n + 1] - p[n]),
    "pmfhi": lambda cpu, op: cpu.set_quad(op.rd, cpu.quad_at(HI)),
    "pmflo": lambda cpu, op: cpu.set_quad(op.rd, cpu.quad_at(LO)),
    "pmthi": lambda cpu, op: cpu.set_quad_at(HI, cpu.quad(op.rs)),
    "pmtlo": lambda cpu, op: cpu.set_quad_at(LO, cpu.quad(op.rs)),
    "pmfhl.lw": _from_hi_lo(32, lambda words: words[::2]),
    "pmfhl.uw": _from_hi_lo(32, lambda words: words[1::2]),
    "pmfhl.slw": _from_hi_lo(64, lambda words: [saturate(words[n + 2] << 32 | u32(words[n]), 32) for n in (0, 4)]),
    "pmfhl.lh": _from_hi_lo(16, lambda words: words),
    "pmfhl.sh": _from_hi_lo(16, lambda words: [saturate(word, 16) for word in words]),
    "pmthl.lw": _to_hi_lo,
}
for _size, _bits in SIZES.items():
    _count, _half = 128 // _bits, 64 // _bits
    for _name, _combine in (("add", operator.add), ("sub", operator.sub)):
        DEFINITIONS[f"p{_name}{_size}"] = _lanewise(_bits, _combine)
        DEFINITIONS[f"p{_name}s{_size}"] = _lanewise(_bits, _combine, saturating=True)
        DEFINITIONS[f"p{_name}u{_size}"] = _lanewise(_bits, _combine, is_signed=False, saturating=True)
    DEFINITIONS[f"pceq{_size}"] = _lanewise(_bits, lambda a, b: -(a == b))
    DEFINITIONS[f"pcgt{_size}"] = _lanewise(_bits, lambda a, b: -(a > b))
    DEFINITIONS[f"ppac{_size}"] = _shuffle(_bits, range(0, 2 * _count, 2))
    for _name, _first in (("l", 0), ("u", _half)):
        _lanes = range(_first, _first + _half)
        DEFINITIONS[f"pext{_name}{_size}"] = _shuffle(_bits, _interleaved(_lanes, (_count + n for n in _lanes)))
    if _size != "b":
        DEFINITIONS[f"pabs{_size}"] = _lanewise(_bits, lambda _, lane: abs(lane), saturating=True)
        DEFINITIONS[f"pmax{_size}"] = _lanewise(_bits, max)
        DEFINITIONS[f"pmin{_size}"] = _lanewise(_bits, min)
        DEFINITIONS[f"psll{_size}"] = partial(_shift, _bits, operator.lshift, False)
        DEFINITIONS[f"psrl{_size}"] = partial(_shift, _bits, operator.rshift, False)
        DEFINITIONS[f"psra{_size}"] = partial(_shift, _bits, operator.rshift, True)
