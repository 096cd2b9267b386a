"""The game's random number generator, and the types of the callees that ports are given."""

from collections.abc import Callable
from typing import Protocol

from harness.numbers import u32

Random = Callable[[], int]
PlaySound = Callable[[int], None]


class Seeded(Protocol):
    seed: int


def random(state: Seeded) -> int:
    """Return the next 16 random bits."""
    state.seed = u32(state.seed * 0x41C64E6D + 0x6073)
    return state.seed >> 16
