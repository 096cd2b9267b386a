"""The engine's generator: FreeBASIC's Mersenne Twister, which has a seeding of its own."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from harness.numbers import s32, u32

WORDS = 624


@dataclass
class Twister:
    """The generator's state: its words, and the position of the next one to use."""

    words: list[int] = field(default_factory=list)
    position: int = WORDS

    @staticmethod
    def seeded(seed: int) -> "Twister":
        """Return a new generator for a seed."""
        words = [u32(seed)]
        while len(words) < WORDS:
            words.append(u32(words[-1] * 1664525 + 1013904223))
        return Twister(words)

    def _twist(self) -> None:
        words = self.words
        for n in range(WORDS):
            joined = (words[n] & 0x80000000) | (words[(n + 1) % WORDS] & 0x7FFFFFFF)
            words[n] = words[(n + 397) % WORDS] ^ (joined >> 1)
            if joined & 1:
                words[n] ^= 0x9908B0DF
        self.position = 0

    def rando(self) -> float:
        """Draw a number from 0 up to, but not including, 1."""
        if self.position >= WORDS:
            self._twist()
        word = self.words[self.position]
        self.position += 1
        word ^= word >> 11
        word ^= (word << 7) & 0x9D2C5680
        word ^= (word << 15) & 0xEFC60000
        return (word ^ (word >> 18)) / 2**32


def randint(rando: Callable[[], float], limit: int) -> int:
    """Draw an integer below a limit. It draws even if the limit is 0 or less."""
    return math.floor(rando() * limit)


def spread(rando: Callable[[], float], value: int, percent: int) -> int:
    """Draw a value, give or take a percentage. This is the engine's RANGE."""
    reach = round(value / 100 * percent)
    return s32(value + randint(rando, s32(2 * reach)) - reach)
