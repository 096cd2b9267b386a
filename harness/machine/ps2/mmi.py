"""Python definitions for the multimedia instructions, which work on lanes of the 128-bit registers.

The last letter of most names gives the width of a lane: a byte, a halfword or a word. Lane 0 is the lowest.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from ...numbers import s32, signed, u32
from ..mips.decode import MipsInstruction
from ..mips.integer import divide, hi_lo, set_hi_lo
from .state import HI, LO, SA, Definition, EeCpu


def split(value: int, bits: int, is_signed: bool = True) -> list[int]:
    """Returns the lanes of a 128-bit value, lowest first."""
    lanes = [(value >> shift) & ((1 << bits) - 1) for shift in range(0, 128, bits)]
    return [signed(lane, bits) for lane in lanes] if is_signed else lanes


def join(lanes: Iterable[int], bits: int) -> int:
    """Returns the value that has these lanes, each wrapped to its width."""
    return sum((lane & ((1 << bits) - 1)) << (bits * n) for n, lane in enumerate(lanes))


def saturate(value: int, bits: int, is_signed: bool = True) -> int:
    """Returns the nearest number that a lane can hold."""
    least = -(1 << (bits - 1)) if is_signed else 0
    return max(least, min(value, least + (1 << bits) - 1))


def _lanewise(
    bits: int, combine: Callable[[int, int], int], is_signed: bool = True, saturating: bool = False
) -> Definition:
    """Defines an instruction that combines each lane of rs with the same lane of rt."""

    def run(cpu: EeCpu, op: MipsInstruction) -> None:
        lanes = list(map(combine, split(cpu.quad(op.rs), bits, is_signed), split(cpu.quad(op.rt), bits, is_signed)))
        if saturating:
            lanes = [saturate(lane, bits, is_signed) for lane in lanes]
        cpu.set_quad(op.rd, join(lanes, bits))

    return run


def _shuffle(bits: int, order: Iterable[int]) -> Definition:
    """Defines an instruction that picks lanes by number. The lanes of rt come first, and then those of rs."""
    numbers = list(order)

    def run(cpu: EeCpu, op: MipsInstruction) -> None:
        lanes = split(cpu.quad(op.rt), bits) + split(cpu.quad(op.rs), bits)
        cpu.set_quad(op.rd, join((lanes[n] for n in numbers), bits))

    return run


def _interleaved(first: Iterable[int], second: Iterable[int]) -> list[int]:
    return [n for pair in zip(first, second, strict=True) for n in pair]


def _shift(bits: int, shift: Callable[[int, int], int], is_signed: bool, cpu: EeCpu, op: MipsInstruction) -> None:
    lanes = split(cpu.quad(op.rt), bits, is_signed)
    cpu.set_quad(op.rd, join((shift(lane, op.sa % bits) for lane in lanes), bits))


def _add_and_subtract(cpu: EeCpu, op: MipsInstruction) -> None:
    """The low four halfwords are subtracted, and the high four added."""
    pairs = list(zip(split(cpu.quad(op.rs), 16), split(cpu.quad(op.rt), 16), strict=True))
    cpu.set_quad(op.rd, join([a - b for a, b in pairs[:4]] + [a + b for a, b in pairs[4:]], 16))


def _leading_sign_bits(cpu: EeCpu, op: MipsInstruction) -> None:
    """Counts, in each of the low two words, the bits after the sign that are equal to it."""
    words = split(cpu.quad(op.rs), 32)[:2]
    cpu.set_double(op.rd, join((31 - max(word, ~word).bit_length() for word in words), 32))


def _funnel_shift(cpu: EeCpu, op: MipsInstruction) -> None:
    both = cpu.quad(op.rs) << 128 | cpu.quad(op.rt)
    cpu.set_quad(op.rd, both >> (8 * (cpu.words[SA // 4] & 15)))


# A colour has either a byte for each of red, green, blue and alpha, or 5, 5, 5 and 1 bits.


def _expand_colour(_: int, colour: int) -> int:
    return (colour & 0x1F) << 3 | (colour & 0x3E0) << 6 | (colour & 0x7C00) << 9 | (colour & 0x8000) << 16


def _pack_colour(_: int, colour: int) -> int:
    return colour >> 3 & 0x1F | colour >> 6 & 0x3E0 | colour >> 9 & 0x7C00 | colour >> 16 & 0x8000


# Multiplies and divides. The word forms use one pipeline for each half.


def _word_pairs(cpu: EeCpu, op: MipsInstruction, is_signed: bool) -> list[tuple[int, int]]:
    """Returns the low word of rs and of rt, for each half."""
    first = split(cpu.quad(op.rs), 32, is_signed)[::2]
    second = split(cpu.quad(op.rt), 32, is_signed)[::2]
    return list(zip(first, second, strict=True))


def _multiply_words(combine: Callable[[int, int], int], is_signed: bool = True) -> Definition:
    """`combine` takes what HI and LO hold and the product, and gives what they are to hold."""

    def run(cpu: EeCpu, op: MipsInstruction) -> None:
        totals = []
        for pipeline, (a, b) in enumerate(_word_pairs(cpu, op, is_signed)):
            total = combine(hi_lo(cpu, pipeline), a * b)
            set_hi_lo(cpu, pipeline, total >> 32, total)
            totals.append(total)
        cpu.set_quad(op.rd, join(totals, 64))

    return run


def _divide_words(is_signed: bool, cpu: EeCpu, op: MipsInstruction) -> None:
    for pipeline, pair in enumerate(_word_pairs(cpu, op, is_signed)):
        quotient, remainder = divide(*pair)
        set_hi_lo(cpu, pipeline, remainder, quotient)


def _divide_by_halfword(cpu: EeCpu, op: MipsInstruction) -> None:
    results = [divide(word, split(cpu.quad(op.rt), 16)[0]) for word in split(cpu.quad(op.rs), 32)]
    cpu.set_quad_at(LO, join((quotient for quotient, _ in results), 32))
    cpu.set_quad_at(HI, join((remainder for _, remainder in results), 32))


_SLOTS = [base // 4 + n for half in (0, 2) for base in (LO, HI) for n in (half, half + 1)]
"""The eight words of LO and HI, in the order of the halfword lanes whose products they hold."""


def _multiply_halfwords(combine: Callable[[Sequence[int], Sequence[int], int], int]) -> Definition:
    """`combine` takes the eight slots as they were, the eight products and a slot's number, and gives its value."""

    def run(cpu: EeCpu, op: MipsInstruction) -> None:
        products = list(map(operator.mul, split(cpu.quad(op.rs), 16), split(cpu.quad(op.rt), 16)))
        before = [cpu.words[slot] for slot in _SLOTS]
        results = [combine(before, products, n) for n in range(8)]
        for slot, result in zip(_SLOTS, results, strict=True):
            cpu.words[slot] = u32(result)
        cpu.set_quad(op.rd, join(results[::2], 32))

    return run


def _pair_sum(before: Sequence[int], products: Sequence[int], slot: int) -> int:
    """An even slot gets the sum of two products. The console leaves the upper product in the odd slot beside it."""
    if slot % 2:
        return products[slot]
    return products[slot + 1] + products[slot]


def _pair_difference(before: Sequence[int], products: Sequence[int], slot: int) -> int:
    """As `_pair_sum`, but the odd slot is left with the upper product inverted."""
    if slot % 2:
        return ~products[slot]
    return products[slot + 1] - products[slot]


def _from_hi_lo(bits: int, pick: Callable[[list[int]], Iterable[int]]) -> Definition:
    """Defines an instruction that makes the lanes of rd from the eight slots."""
    return lambda cpu, op: cpu.set_quad(op.rd, join(pick([s32(cpu.words[slot]) for slot in _SLOTS]), bits))


def _to_hi_lo(cpu: EeCpu, op: MipsInstruction) -> None:
    for slot, word in zip(_SLOTS[::2], split(cpu.quad(op.rs), 32, False), strict=True):
        cpu.words[slot] = word


def _of_every_width(letter: str, bits: int) -> dict[str, Definition]:
    count = 128 // bits
    rt_lanes = range(count)
    rs_lanes = range(count, 2 * count)
    half = count // 2
    definitions = {
        f"pceq{letter}": _lanewise(bits, lambda a, b: -1 if a == b else 0),
        f"pcgt{letter}": _lanewise(bits, lambda a, b: -1 if a > b else 0),
        f"ppac{letter}": _shuffle(bits, range(0, 2 * count, 2)),
        f"pextl{letter}": _shuffle(bits, _interleaved(rt_lanes[:half], rs_lanes[:half])),
        f"pextu{letter}": _shuffle(bits, _interleaved(rt_lanes[half:], rs_lanes[half:])),
    }
    for name, combine in (("add", operator.add), ("sub", operator.sub)):
        definitions[f"p{name}{letter}"] = _lanewise(bits, combine)
        definitions[f"p{name}s{letter}"] = _lanewise(bits, combine, saturating=True)
        definitions[f"p{name}u{letter}"] = _lanewise(bits, combine, is_signed=False, saturating=True)
    return definitions


def _of_halfwords_and_words(letter: str, bits: int) -> dict[str, Definition]:
    return {
        f"pabs{letter}": _lanewise(bits, lambda _, lane: abs(lane), saturating=True),
        f"pmax{letter}": _lanewise(bits, max),
        f"pmin{letter}": _lanewise(bits, min),
        f"psll{letter}": partial(_shift, bits, operator.lshift, False),
        f"psrl{letter}": partial(_shift, bits, operator.rshift, False),
        f"psra{letter}": partial(_shift, bits, operator.rshift, True),
    }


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
    "pmultw": _multiply_words(lambda _, product: product),
    "pmultuw": _multiply_words(lambda _, product: product, is_signed=False),
    "pmaddw": _multiply_words(operator.add),
    "pmadduw": _multiply_words(operator.add, is_signed=False),
    "pmsubw": _multiply_words(operator.sub),
    "pdivw": partial(_divide_words, True),
    "pdivuw": partial(_divide_words, False),
    "pdivbw": _divide_by_halfword,
    "pmulth": _multiply_halfwords(lambda before, products, n: products[n]),
    "pmaddh": _multiply_halfwords(lambda before, products, n: before[n] + products[n]),
    "pmsubh": _multiply_halfwords(lambda before, products, n: before[n] - products[n]),
    "phmadh": _multiply_halfwords(_pair_sum),
    "phmsbh": _multiply_halfwords(_pair_difference),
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
    **_of_every_width("b", 8),
    **_of_every_width("h", 16),
    **_of_every_width("w", 32),
    **_of_halfwords_and_words("h", 16),
    **_of_halfwords_and_words("w", 32),
}
