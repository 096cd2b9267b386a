"""How this package computes with numbers that are formulas, which Twinrun's solver gives to a port.

The type of such a number has an `arithmetic`. Without it the results would be right too, but every test inside an
operation would split the port's path in two.
"""

from typing import Any, Protocol


class Arithmetic(Protocol):
    """Operations that take integers and formulas alike, and that branch only where plain ones raise an error."""

    ps2: Any
    """It has the MODELS and the functions of `softfloat`."""
    gekko: Any
    """It has the functions of `symbolic.gekko`, which are the GameCube's operations on the bits of doubles."""

    def choose(self, condition: bool, a: int, b: int) -> int:
        """Returns `a if condition else b`."""

    def clamp(self, value: int, low: int, high: int) -> int:
        """Returns the nearest integer that is within two plain limits."""

    def div(self, a: int, b: int) -> int:
        """Returns C's `a / b`."""

    def rem(self, a: int, b: int) -> int:
        """Returns C's `a % b`."""

    def single(self, value: float) -> int:
        """Returns the bits of the IEEE single that is nearest to an integer or a float."""

    def compute(self, operation: str, *patterns: int) -> int:
        """Returns the result of "add", "sub", "mul", "div", "sqrt", "fma", "max" or "min" on singles, as ARM does."""

    def compare(self, relation: str, a: int, b: int) -> bool:
        """Returns whether two singles are "less", "less_equal" or "equal"."""


def arithmetic_of(*values: object) -> Arithmetic | None:
    """Returns the arithmetic of the first value that is a formula, or None if all are plain."""
    for value in values:
        if type(value) is not int and type(value) is not float:
            arithmetic: Arithmetic | None = getattr(type(value), "arithmetic", None)
            if arithmetic is not None:
                return arithmetic
    return None


def either(condition: bool, if_so: int, if_not: int) -> int:
    """Returns one of two integers. If the condition is a formula, so is the result."""
    if type(condition) is not bool and (arithmetic := arithmetic_of(condition)):
        return arithmetic.choose(condition, if_so, if_not)
    return if_so if condition else if_not


def clamp(value: int, low: int, high: int) -> int:
    """Returns the nearest integer that is within two plain limits."""
    if type(value) is not int and (arithmetic := arithmetic_of(value)):
        return arithmetic.clamp(value, low, high)
    return max(low, min(value, high))
