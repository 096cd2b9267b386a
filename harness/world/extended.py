"""The type `f80`: a number with all the 80 bits of the x87, the float unit of x86 CPUs."""

from __future__ import annotations

from typing import Any

from ..numbers.x87 import X87Extended, pattern
from .block import Block
from .pick import Pick
from .scalars import f64
from .steps import Step
from .types import Plain, Scalar

_RAW_PREFIX = "f80:"
_EVERYDAY = 1000
_SPARE_BITS = 11
"""How many more bits its mantissa has than a double's."""


class Extended(Scalar[X87Extended]):
    """A `long double` of GCC, or a result that is left unrounded in st0. A port sees it as an `X87Extended`.

    In files it is a string: a decimal if it is a double, and otherwise its bits, as in "f80:3fff8000000000000001".
    """

    kind = "extended"

    def __init__(self) -> None:
        super().__init__("f80", 10)

    def from_word(self, word: int) -> X87Extended:
        return X87Extended.from_bits(word)

    def to_word(self, value: Any) -> int:
        try:
            return pattern(value)
        except TypeError:
            raise self.misfit(value) from None

    def _default(self) -> list[Step]:
        def fill(block: Block, offset: int, pick: Pick) -> None:
            word = pattern(pick.real(-_EVERYDAY, _EVERYDAY))
            spare = pick.uniform(0, (1 << _SPARE_BITS) - 1)
            block.data[offset : offset + self.size] = self.bytes_of(word | spare)

        return [Step(0, fill)]

    def plain(self, data: bytes) -> Plain:
        word = self.word_in(data)
        value = float(self.from_word(word))
        if value - value == 0 and pattern(value) == word:  # The difference of an infinity or a NaN is a NaN.
            return repr(value)
        return f"{_RAW_PREFIX}{word:020x}"

    def set_plain(self, block: Block, offset: int, value: Plain) -> None:
        text = str(value)
        digits = text.removeprefix(_RAW_PREFIX)
        if digits == text:
            word = pattern(f64.from_word(f64.parse(value)))
        elif len(digits) == 2 * self.size and not digits.strip("0123456789abcdef"):
            word = int(digits, 16)
        else:
            raise self.misfit(value)
        block.data[offset : offset + self.size] = self.bytes_of(word)


f80 = Extended()
