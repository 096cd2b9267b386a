"""The part of the runtime that merges short branches. `trials` says when that is safe."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from ....numbers import EeFloat, Float32
from ....symbolic import Symbolic, bounds, negate
from ....symbolic.integer import HIGHEST_POWER
from ....world.symbolic.views import SymbolicArray
from .choices import UNMERGED, merged, truth_of, type_of
from .trials import has_effect, tried

Way = Callable[[], Any]
"""Evaluates one way of a branch."""

NUMBERS = (int, bool, float, EeFloat, Float32)
_LONGEST_SHIFT_TRIED = 256
_IN_PLACE: dict[str, Callable[[Any, Any], Any]] = {
    **{"Add": operator.iadd, "Sub": operator.isub, "Mult": operator.imul, "Div": operator.itruediv},
    **{"FloorDiv": operator.ifloordiv, "Mod": operator.imod, "Pow": operator.ipow, "MatMult": operator.imatmul},
    **{"LShift": operator.ilshift, "RShift": operator.irshift},
    **{"BitAnd": operator.iand, "BitOr": operator.ior, "BitXor": operator.ixor},
}


class Branches:
    """Each method that takes a `Way` merges if it can, and otherwise does just what Python would."""

    def __init__(self) -> None:
        self._assigned: Any = None

    def choice(self, condition: Any, if_true: Way, if_false: Way) -> Any:
        """Return `if_true() if condition else if_false()`, where the condition is a truth."""
        value = tried(condition, lambda: merged(condition, if_true(), if_false()))
        if value is not UNMERGED:
            return value
        return if_true() if condition else if_false()

    def conjunction(self, left: Any, right: Way) -> Any:
        """Return `left and right()`."""
        return self.choice(truth_of(left), right, lambda: left)

    def disjunction(self, left: Any, right: Way) -> Any:
        """Return `left or right()`."""
        return self.choice(truth_of(left), lambda: left, right)

    def both(self, left: Any, right: Way) -> Any:
        """Return `left and right()`, where both are truths."""
        value = tried(left, lambda: left & right())
        if value is not UNMERGED:
            return value
        return right() if left else False

    def one_of(self, left: Any, right: Way) -> Any:
        """Return `left or right()`, where both are truths."""
        return negate(self.both(negate(left), lambda: negate(right())))

    def for_all(self, values: Any, test: Callable[[Any], Any]) -> Any:
        """Return `all(test(value) for value in values)`, where the test gives a truth."""
        can_read_on = type(values) in (list, tuple, range, bytes, SymbolicArray)
        if not can_read_on:
            has_effect()
        holds: Any = True
        for value in values:
            holds = self.both(holds, functools.partial(test, value))
            if not (can_read_on and isinstance(holds, Symbolic)) and not holds:
                return False
        return holds

    def assigns(self, guard: Any, new: Way, old: Way, may_be_unbound: bool) -> bool:
        """Work out what an assignment inside an `if` stores, and say whether to store it. `assigned` then gives it.

        If the assignment can be merged, it is made in every world, and stores the old value unless the guard holds.
        """

        def attempt() -> Any:
            value = new()
            try:
                return merged(guard, value, old())
            except NameError:
                if may_be_unbound:
                    return value
                raise

        value = tried(guard, attempt)
        if value is UNMERGED:
            if not guard:
                return False
            value = new()
        self._assigned = value
        return True

    def assigned(self) -> Any:
        """Return the value that `assigns` has just worked out."""
        value, self._assigned = self._assigned, None
        return value

    # Operators that need care in a trial.

    def count(self, count: Any) -> Any:
        """Return the count of a left shift. The test that guards a wild one must not be passed over."""
        if isinstance(count, int) and bounds(count)[1] > _LONGEST_SHIFT_TRIED:
            has_effect()
        return count

    def exponent(self, exponent: Any) -> Any:
        """Return the exponent of a power, with the same care."""
        if isinstance(exponent, int) and (isinstance(exponent, Symbolic) or exponent > HIGHEST_POWER):
            has_effect()
        return exponent

    def in_place(self, value: Any) -> Any:
        """Return the old value of a name that an operator such as `+=` is about to change."""
        if type_of(value) not in NUMBERS:
            has_effect()
        return value

    def updated(self, old: Any, name: str, operand: Any) -> Any:
        """Return what an operator such as `+=` makes of a value. `name` is that of the operator's syntax."""
        return _IN_PLACE[name](self.in_place(old), operand)
