"""Guessing the value of a choice at which a comparison's error, the distance from its goal, is 0."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import gcd

from ...world.pick import Choice


def solve(slope: int, change: int, modulus: int) -> int:
    """How many steps of `slope` make `change`, modulo `modulus`. 0 if none do."""
    common = gcd(slope, modulus)
    return (
        0 if change % common else change // common * pow(slope // common, -1, modulus // common) % (modulus // common)
    )


def exact_guesses(
    choice: Choice, other: int, error: int, other_error: int, pair: tuple[int, int], want: int
) -> Iterator[int]:
    """Values that are right if the comparison is linear in the choice, even with wrapping, or an exclusive or."""
    low, _, start = choice
    slope, leftover = divmod(other_error - error, other - start)
    if slope and not leftover:
        yield start - error // slope
        for bits in (32, 16, 8):
            grain = gcd(slope, 1 << bits)  # beside 0, the nearest that can be reached will do
            change = -error + (error % grain if want > 0 else -(-error % grain) if want < 0 else 0)
            if steps := solve(slope, change, 1 << bits):
                yield low + (start + steps - low) % ((1 << bits) // grain)
    yield start ^ pair[0] ^ pair[1] + want


def next_guess(errors: dict[int, int], step: int) -> int | None:
    """Between the best two neighbours whose errors have opposite signs, if there are any; else along the best two."""
    points = sorted(errors.items())
    for (x, e), (y, f) in sorted(pairwise(points), key=lambda pair: min(abs(pair[0][1]), abs(pair[1][1]))):
        if (e < 0) != (f < 0) and y - x > 1:
            return (x + y) // 2 if step % 2 else max(x + 1, min(y - 1, x - e * (y - x) // (f - e)))
    (x, e), *rest = sorted(points, key=lambda point: abs(point[1]))
    y, f = next((point for point in rest if point[1] != e), (x, e))
    return x - e * (y - x) // (f - e) if f != e and step < 6 else None


def solve_xor(words: Sequence[int], wanted: int) -> list[int] | None:
    """The positions of some words whose exclusive or is `wanted`, by elimination."""
    pivots: dict[int, tuple[int, int]] = {}  # by highest bit: a word, and a mask of those that make it

    def reduced(word: int, used: int) -> tuple[int, int]:
        while pivot := pivots.get(word.bit_length()):
            word, used = word ^ pivot[0], used ^ pivot[1]
        return word, used

    for n, word in enumerate(words):
        if (pivot := reduced(word, 1 << n))[0]:
            pivots[pivot[0].bit_length()] = pivot
    left, used = reduced(wanted, 0)
    return None if left else [n for n in range(len(words)) if used >> n & 1]
