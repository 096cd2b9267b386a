"""What `harness.numbers` computes with when it meets a symbolic number. Importing this module installs it."""

from collections.abc import Callable

from . import gekko, ieee, ps2, terms
from .double import Real, SymbolicFloat, float_bits
from .ieee import SINGLE
from .integer import Number, Symbolic, number, term_of, value_of
from .operations import choose, div, rem


def _extreme(a: Number, b: Number, takes_first: Number) -> Number:
    """Returns one of two singles, or the NaN that any operation on them would give."""
    has_nan = ieee.is_nan(SINGLE, a) | ieee.is_nan(SINGLE, b)
    return choose(has_nan, ieee.add(SINGLE, a, b), choose(takes_first, a, b))


class SymbolicArithmetic:
    """The `numbers.formulas.Arithmetic` of symbolic numbers, which describes each method."""

    ps2 = ps2
    gekko = gekko
    choose = staticmethod(choose)
    div = staticmethod(div)
    rem = staticmethod(rem)

    def clamp(self, value: Number, low: int, high: int) -> Number:
        """Returns the nearest integer within two limits, as a term that knows them."""
        return number(max(low, min(value_of(value), high)), terms.clamp(term_of(value), low, high))

    def single(self, value: Real | Number) -> Number:
        """Returns the bits of the nearest single. An integer is rounded once, and not by way of a double."""
        if isinstance(value, Symbolic):
            return ieee.from_int(SINGLE, value)
        return float_bits(value, SINGLE)

    def compute(self, operation: str, *patterns: Number) -> Number:
        """Returns the result of an operation on singles."""
        if operation in ("max", "min"):
            first, second = (ieee.rank(SINGLE, pattern) for pattern in patterns)
            return _extreme(patterns[0], patterns[1], first >= second if operation == "max" else first <= second)
        function: Callable[..., Number] = getattr(ieee, operation)
        return function(SINGLE, *patterns)

    def compare(self, relation: str, a: Number, b: Number) -> Number:
        """Returns whether a relation holds between two singles."""
        function: Callable[..., Number] = getattr(ieee, relation)
        return function(SINGLE, a, b)


Symbolic.arithmetic = SymbolicFloat.arithmetic = SymbolicArithmetic()
