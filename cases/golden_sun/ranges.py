"""Ranges that the cases share."""

from harness import at, flags, ints, one_of, set_bits

ANY_S16 = ints(-(2**15), 2**15 - 1)
ANY_S32 = ints(-(2**31), 2**31 - 1)
MEMBER = ints(0, 7)
MODE = one_of(2, 3, ANY_S16, weights=(5, 3, 1))
"""A scene's mode is 3 on the world map, and 2 elsewhere."""


def mostly(usual: object, rare: object, odds: int = 8) -> object:
    """Draw from `usual`, and once for every `odds` times of that from `rare`."""
    return one_of(usual, rare, weights=(odds, 1))


def game_flags(chances: dict[int, float]) -> set[int]:
    """Declare the game's 4,096 flags. Each of these is set with its chance, and the others are clear."""
    return at(0x02000040, flags(4096), set_bits(chances))
