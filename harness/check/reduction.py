"""The two moves that make any failing input small: doing without runs of things, and lowering a number.

They know nothing of worlds. A case's shrinker uses them on a list of choices, and a sweep's on a function's inputs.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")

_SMALL_NUMBERS = (1, 2, 3)
_WIDTHS = (4, 8, 16, 32)


def without_runs(items: Sequence[T], does_without: Callable[[Sequence[T]], bool]) -> None:
    """Do without as many items as possible. `does_without` tries a run of them, and keeps the change if it works.

    A run that is needed is cut in two, so the number of tries grows with the items that are needed, and only with the
    logarithm of all. Long runs come first, so that most is gained if the caller's budget ends this early.
    """
    runs = [items] if items else []
    while runs:
        needed = [run for run in runs if not does_without(run) and len(run) > 1]
        runs = [half for run in needed for half in (run[len(run) // 2 :], run[: len(run) // 2])]


def lowered(size: int, accepts: Callable[[int], bool]) -> int:
    """Return a small number from 1 to `size` that will do, given that `size` will and 0 will not.

    `accepts` tries a number, and keeps it if it will do. It is only asked about numbers below the best so far.
    """
    for small in _SMALL_NUMBERS:
        if small >= size or accepts(small):
            return min(small, size)
    # What matters is often in the low bits alone, such as that the number is odd.
    for low_bits in dict.fromkeys(size % (1 << width) for width in _WIDTHS):
        if _SMALL_NUMBERS[-1] < low_bits < size and accepts(low_bits):
            size = low_bits
            break
    too_small = _SMALL_NUMBERS[-1]
    while size - too_small > 1:
        middle = (size + too_small) // 2
        if size > 4 * too_small:  # The order of magnitude is found first, which takes few tries.
            middle = 1 << (size.bit_length() + too_small.bit_length()) // 2 - 1
            middle = max(middle, too_small + 1)
        if accepts(middle):
            size = middle
        else:
            too_small = middle
    return size
