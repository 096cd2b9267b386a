"""The meanings of AArch64's scalar float arithmetic."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...symbolic import Number, ieee, wrap
from ..lift.meaning import Effect, State
from .flags import FLAGS, float_flags
from .floats import FORMATS, SIZES, constant, extreme, field, from_integer, negated_if, to_integer

_ZERO_REGISTER, _LINK_REGISTER = 31, 30
_ROUNDINGS = {"n": ieee.NEAREST, "p": ieee.UP, "m": ieee.DOWN, "z": ieee.TOWARD_ZERO, "a": ieee.AWAY}
_TO_INTEGER = {
    f"fcvt{letter}{sign}": (sign == "s", rounding) for letter, rounding in _ROUNDINGS.items() for sign in "su"
}
_WITH_ONE: dict[str, Callable[..., Number]] = {
    "fabs": ieee.absolute,
    "fneg": ieee.neg,
    "fsqrt": ieee.sqrt,
    **{
        f"frint{letter}": partial(ieee.round_to_integral, rounding=rounding)
        for letter, rounding in (_ROUNDINGS | {"x": ieee.NEAREST, "i": ieee.NEAREST}).items()
    },
}
_WITH_TWO: dict[str, Callable[..., Number]] = {
    "fadd": ieee.add,
    "fsub": ieee.sub,
    "fmul": ieee.mul,
    "fdiv": ieee.div,
    "fnmul": lambda f, a, b: ieee.neg(f, ieee.mul(f, a, b)),
    "fabd": lambda f, a, b: ieee.absolute(f, ieee.sub(f, a, b)),
    **dict.fromkeys(("fmax", "fmaxnm"), extreme(is_maximum=True)),
    **dict.fromkeys(("fmin", "fminnm"), extreme(is_maximum=False)),
}
_FUSED = {"fmadd": (False, False), "fmsub": (False, True), "fnmadd": (True, True), "fnmsub": (True, False)}
"""Whether each turns the sign of the addend, and of the product."""

# The groups of encodings, each as a mask and the bits under it.
_FLOAT_UNIT = 0x5E80_0000, 0x1E00_0000
_VECTOR_UNIT_ON_SCALARS = 0xDF20_0400, 0x5E20_0000
_ABSOLUTE_DIFFERENCE = 0xFFA0_FC00, 0x7EA0_D400
_CONSTANT = 0xFFA0_1FE0, 0x1E20_1000


def effects(name: str, word: int) -> tuple[Effect, Effect | None] | None:
    """Return an instruction's effect, and the one that it has if its condition fails; or None if it has none here."""
    groups = (_FLOAT_UNIT, _VECTOR_UNIT_ON_SCALARS, _ABSOLUTE_DIFFERENCE)
    is_of_halves = word & 0x5F38_0000 == 0x5E38_0000 and word & _ABSOLUTE_DIFFERENCE[0] != _ABSOLUTE_DIFFERENCE[1]
    if is_of_halves or not any(word & mask == bits for mask, bits in groups):
        return None
    instruction = _Instruction(name, word)
    if name in ("fccmp", "fccmpe"):
        return partial(instruction.compare, False), instruction.set_given_flags
    effect = instruction.effect()
    return (effect, None) if effect else None


def general_register(number: int) -> str:
    """Return the cell of x0 to x30."""
    return "lr" if number == _LINK_REGISTER else f"x{number}"


class _Instruction:
    """The fields of one instruction. Its result is d, and its operands are n, m and a."""

    def __init__(self, name: str, word: int) -> None:
        self._name = name
        self._word = word
        self._is_double = field(word, 22)
        self._format, self._bits = FORMATS[self._is_double], SIZES[self._is_double]
        self._d, self._n, self._a, self._m = (field(word, lowest, 5) for lowest in (0, 5, 10, 16))

    def effect(self) -> Effect | None:
        """Return the effect, or None if it has none here."""
        name, f = self._name, self._format
        if name in _WITH_ONE:
            return self._assigning(partial(_WITH_ONE[name], f), self._n)
        if name in _WITH_TWO:
            return self._assigning(partial(_WITH_TWO[name], f), self._n, self._m)
        if name in _FUSED:
            return self._assigning(self._fused, self._a, self._n, self._m)
        if name in ("fcmp", "fcmpe"):
            return partial(self.compare, bool(field(self._word, 3)))
        if name == "fcvt" and not field(self._word, 16):
            return self._assigning(partial(ieee.convert, f, FORMATS[field(self._word, 15)]), self._n)
        if self._word & _CONSTANT[0] == _CONSTANT[1]:
            return self._assigning(partial(constant, self._is_double, field(self._word, 13, 8)))
        if name in _TO_INTEGER or name in ("scvtf", "ucvtf"):
            return self._conversion()
        return None

    def _get(self, state: State, number: int) -> Number:
        return wrap(state.get(f"d{number}"), self._bits)

    def _set(self, state: State, number: Number) -> None:
        state.set(f"d{self._d}", number)
        state.set(f"d{self._d}+8", 0)

    def _assigning(self, compute: Callable[..., Number], *operands: int) -> Effect:
        return lambda state: self._set(state, compute(*[self._get(state, each) for each in operands]))

    def _fused(self, addend: Number, n: Number, m: Number) -> Number:
        f = self._format
        turns_addend, turns_product = _FUSED[self._name]
        return ieee.fma(f, negated_if(turns_addend, f, addend), negated_if(turns_product, f, n), m)

    def compare(self, with_zero: bool, state: State) -> None:
        """Set the flags from n and m."""
        flags = float_flags(self._format, self._get(state, self._n), 0 if with_zero else self._get(state, self._m))
        for cell, flag in zip(FLAGS, flags, strict=True):
            state.set(cell, flag)

    def set_given_flags(self, state: State) -> None:
        """Set the flags to the four bits that a conditional comparison has for that."""
        for number, cell in enumerate(FLAGS):
            state.set(cell, field(self._word, 3 - number))

    def _conversion(self) -> Effect:
        f, word = self._format, self._word
        in_vector_unit = field(word, 30)
        bits = self._bits if in_vector_unit else SIZES[field(word, 31)]
        fraction = 0 if field(word, 21) else 64 - field(word, 10, 6)

        def to_float(number: Number) -> Number:
            return from_integer(f, number, bits, self._name == "scvtf", fraction)

        def from_float(a: Number) -> Number:
            return wrap(to_integer(f, a, bits, *_TO_INTEGER[self._name], fraction), bits)

        def from_general(state: State) -> None:
            self._set(state, to_float(0 if self._n == _ZERO_REGISTER else state.get(general_register(self._n))))

        def to_general(state: State) -> None:
            if self._d != _ZERO_REGISTER:
                state.set(general_register(self._d), from_float(self._get(state, self._n)))

        if self._name in _TO_INTEGER:
            return self._assigning(from_float, self._n) if in_vector_unit else to_general
        return self._assigning(to_float, self._n) if in_vector_unit else from_general
