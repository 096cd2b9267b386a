"""Ranges that the cases share."""

from harness import at, flags, ints, one_of, set_bits

ANY_S16, ANY_S32 = ints(-(2**15), 2**15 - 1), ints(-(2**31), 2**31 - 1)
MEMBER = ints(0, 7)
MODE = one_of(2, 3, ANY_S16, weights=(5, 3, 1))


def mostly(usual: object, rare: object, odds: int = 8) -> object:
    return one_of(usual, rare, weights=(odds, 1))


def game_flags(chances: dict[int, float]) -> set[int]:
    """The game's flags, of which these may be set."""
    return at(0x02000040, flags(4096), set_bits(chances))
