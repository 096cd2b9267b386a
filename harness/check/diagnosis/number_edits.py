"""Proposes other values for a number that the port spells out."""

from __future__ import annotations

import ast
import math
import struct
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from ...numbers import s32
from .facts import ATOM, SIGN, Facts, replacement
from .probes import Site
from .source import Edit

_MOST_FROM_THE_ORIGINAL = 6
_MOST_OPERANDS = 4
_NEARBY = 9
_LARGEST_EXACT = 1 << 62

_NEUTRAL: dict[type, int] = {
    **dict.fromkeys((ast.Add, ast.Sub, ast.BitOr, ast.BitXor, ast.LShift, ast.RShift), 0),
    **dict.fromkeys((ast.Mult, ast.FloorDiv, ast.Div), 1),
}
"""For each operator, the operand with which it does nothing. Nobody has meant to write that."""

Guess = tuple[Any, float]
"""A value, and how likely it is to be the one that was meant."""


def literal_at(site: Site) -> Any:
    """Return the number that a site spells out, with its sign, or None if it is no such site."""
    match site.node:
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value)) if type(value) in (int, float):
            return -value  # type: ignore[operator]
        case ast.Constant(value) if type(value) in (int, float):
            return None if site.parent and literal_at(site.parent) is not None else value
    return None


def _digits(value: Any) -> int:
    """Say how many digits it takes to tell a number, in the base in which it is roundest."""
    if isinstance(value, float):
        return len(f"{abs(value):e}".partition("e")[0].replace(".", "").rstrip("0"))
    size = abs(value)
    if size & (size - 1) == 0 or (size > _NEARBY and size & (size + 1) == 0):
        return 1
    return min(len(str(size).rstrip("0")), len(f"{size:x}".rstrip("0")) + (size < 0x100))


def number_edit(site: Site, value: Any, likelihood: float, facts: Facts) -> Edit:
    """Make the edit that gives a number another value, in the same spelling.

    A slip more often spoils a round number than makes one, and seldom makes a number that the original has.
    """
    old, spelling = literal_at(site), site.text.lstrip("-")
    likelihood *= 1.5 ** max(-1.5, min(1, _digits(old) - _digits(value)))
    operator = getattr(site.parent.node, "op", None) if site.parent else None
    if value == _NEUTRAL.get(type(operator)):
        likelihood *= 0.25
    if isinstance(value, int):
        has_new, has_old = (each & 0xFFFF_FFFF in facts.constants_of_the_original for each in (value, old))
        likelihood *= 1.25 ** (has_new - has_old)
    if isinstance(value, int) and spelling[:2].lower() == "0x":
        width = len(spelling) - 2 if spelling[2] == "0" else 0
        digits = f"{abs(value):0{width}{'x' if any(each in 'abcdef' for each in spelling[2:]) else 'X'}}"
        text = spelling[:2] + digits
    elif isinstance(value, int) and spelling[:2].lower() == "0b":
        text = f"0b{abs(value):0{len(spelling) - 2}b}"
    else:
        text = f"{abs(value):_}" if "_" in spelling else repr(abs(value))
    if value < 0:
        return replacement(site, f"-{text}", SIGN, likelihood)
    return replacement(site, text, ATOM, likelihood)


def number_edits(site: Site, facts: Facts) -> Iterator[Edit]:
    """Yield the edits of a site that spells out a number."""
    old = literal_at(site)
    if old is None:
        return
    guesses = [*_integer_slips(old, site.text)] if isinstance(old, int) else [*_float_slips(old)]
    guesses += [*_from_the_difference(old, facts), *from_the_original(old, facts), *_from_operands(site, old, facts)]
    best: dict[Any, float] = {}
    for value, likelihood in guesses:
        if math.isfinite(value) and value != old and (isinstance(old, float) or value == int(value)):
            best[type(old)(value)] = max(likelihood, best.get(value, 0))
    for value, likelihood in best.items():
        yield number_edit(site, value, likelihood, facts)


def _integer_slips(old: int, spelling: str) -> Iterator[Guess]:
    yield from ((old + step, 1) for step in (1, -1))
    yield from ((old + step, 0.4) for step in (2, -2))
    yield from ((value, 0.4) for value in (old * 2, old // 2, -old))
    yield from ((value, 0.25) for value in (0, 1, old * 10, old // 10))
    yield from ((old + sign * step, 0.2) for step in (3, 4, 8, 10, 16) for sign in (1, -1))
    yield from ((old + step, 0.1) for step in range(-_NEARBY, _NEARBY + 1))
    yield from ((value, 0.06) for value in (-1, 8, 16, 32, 100, 255, 256, old + 100, old - 100))
    is_hex = "x" in spelling.lower()
    if is_hex or old & (old + 1) == 0:
        yield from ((value, 0.4) for value in (old * 2 + 1, old >> 4, old << 4, old << 4 | 0xF, old >> 8))
        yield from (((1 << bits) - 1, 0.15) for bits in (4, 7, 8, 12, 15, 16, 24, 31, 32))
        yield from ((old ^ 1 << bit, 0.12) for bit in range(old.bit_length() + 4))
    yield from (
        (1 << bit, 0.15 if is_hex else 0.05) for bit in range(max(0, old.bit_length() - 4), old.bit_length() + 4)
    )
    if is_hex and old > 0xFF:
        ends = combinations(range(0, old.bit_length() + 4, 4), 2)
        yield from (((1 << high) - (1 << low), 0.15) for low, high in ends if high >= old.bit_length())
    base = 16 if is_hex else 10
    digits = f"{abs(old):x}" if is_hex else str(abs(old))
    sign = -1 if old < 0 else 1
    for index in range(len(digits) if 1 < len(digits) <= 16 else 0):
        head, tail = digits[:index], digits[index + 1 :]
        yield sign * int(head + tail[:1] + digits[index] + tail[1:], base), 0.3
        yield from ((sign * int(f"{head}{digit:x}{tail}", base), 0.03) for digit in range(base))


def _float_slips(old: float) -> Iterator[Guess]:
    last_place = 10.0 ** -len(repr(old).partition(".")[2].rstrip("0"))
    for value in (old * 2, old / 2, -old, old + 1, old - 1, old + last_place, old - last_place):
        yield round(value, 12), 0.6
    for value in (old * 10, old / 10, 0, 1, old + 0.5, old - 0.5, old + 0.1, old - 0.1):
        yield round(value, 12), 0.25


def roundings(value: float) -> list[float]:
    """Return a number to fewer and fewer digits, the shortest first."""
    return list(dict.fromkeys(float(f"{value:.{digits}g}") for digits in (1, 2, 3, 4, 5, 7, 9)))


def _from_the_difference(old: Any, facts: Facts) -> Iterator[Guess]:
    """The number may be stored as it is, or be added to what is stored."""
    for ours, theirs in facts.differing[:3]:
        yield ours, 1.2 if theirs == old else 0.1
        if isinstance(ours, int) and isinstance(theirs, int):
            yield from ((value, 0.3) for value in (old + ours - theirs, old - ours + theirs))
            if isinstance(old, int):
                yield old ^ ours ^ theirs, 0.15


def from_the_original(old: Any, facts: Facts) -> Iterator[Guess]:
    """Yield guesses at a number. The right one is often in one of the original's registers, and nowhere in the port."""
    values: dict[Any, float] = {}
    for word in sorted(facts.lacking):
        likelihood = 0.7 if word in facts.constants_of_the_original else 0.25
        if isinstance(old, float):
            single = struct.unpack("<f", struct.pack("<I", word))[0]
            if math.isfinite(single) and 1e-9 < abs(single) < 1e12:
                same = (each for each in roundings(single) if struct.pack("<f", each) == struct.pack("<f", single))
                values[next(same, single)] = likelihood
        else:
            values[word if old >> 31 > 0 else s32(word)] = likelihood

    def distance(value: Any) -> float:
        ratio = abs(math.log2((abs(value) + 1) / (abs(old) + 1)))
        if isinstance(old, int) and abs(old) > 0xFFF:
            ratio = min(ratio + 1, sum(a != b for a, b in zip(f"{value:08x}", f"{old:08x}", strict=False)) / 3)
        return float(ratio - values[value] * 2)

    for rank, value in enumerate(sorted(values, key=distance)[:_MOST_FROM_THE_ORIGINAL]):
        yield value, values[value] / (1 + rank / 3)
        if isinstance(old, int) and rank < 3:  # A compiler turns `x > 9` into `x >= 10` as it pleases.
            yield from ((value + step, values[value] / 3) for step in (1, -1))


def compared_with(site: Site, facts: Facts) -> list[Any]:
    """Return the values that a site was compared with in the failing worlds, directly or through its name."""
    values: list[Any] = []
    for use in [site] if site.function else facts.readers(site):
        if use.is_in_a_pattern:
            values += facts.numbers_at(facts.sites.of_node[use.statement.node.subject])
        around = use.parent
        while around and not _compares(around.node) and isinstance(around.node, ast.Tuple | ast.List | ast.Set):
            around = around.parent
        if around and _compares(around.node):
            node = around.node
            others = [node.left, *node.comparators] if isinstance(node, ast.Compare) else node.args
            others = [part for each in others for part in getattr(each, "elts", [each])]
            values += [value for each in others for value in facts.numbers_at(facts.sites.of_node[each])]
    return list(dict.fromkeys(values))


def _compares(node: ast.AST) -> bool:
    is_a_clamp = isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("min", "max")
    return is_a_clamp or isinstance(node, ast.Compare)


def _from_operands(site: Site, old: Any, facts: Facts) -> Iterator[Guess]:
    """A wrong bound fails for the values between it and the right one, so the furthest of those is a good guess."""
    values = sorted((each for each in compared_with(site, facts) if each != old), key=lambda each: abs(each - old))
    for value in dict.fromkeys([*values[:_MOST_OPERANDS], *values[-2:]]):
        yield value, 0.35
        yield from ((value + step, 0.25) for step in (1, -1))


def interpolated(old: Any, tried: Any, old_gap: tuple[float, float], gap: tuple[float, float]) -> list[Any]:
    """Given what two values of a number made of the first difference, guess the value that makes it vanish."""
    before, now = old_gap[0] - old_gap[1], gap[0] - gap[1]
    if before == now or old_gap[0] != gap[0]:
        return []
    value = old + (tried - old) * before / (before - now)
    if not abs(value) < _LARGEST_EXACT:
        return []
    if isinstance(old, float):
        return roundings(value)
    guesses = [round(value)]
    if old_gap[0] and old_gap[1]:  # The number may be a divisor.
        guesses.append(round(old * old_gap[1] / old_gap[0]))
    return guesses
