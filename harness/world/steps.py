"""Compiles the steps that generate a layout into one Python function.

A plain Pick's arithmetic is written out in it, with the bounds as constants. A Tape is asked for each choice.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import floor
from typing import TYPE_CHECKING, Any, NamedTuple

from ..compiled import Function, indented
from .pick import NARROW, WIDE, Pick
from .values import chance, floats, ints, one_of

if TYPE_CHECKING:
    from .stage import Block

Fill = Callable[["Block", int, Pick], None]
MOST_STEPS = 64
"""A part with more steps is called rather than written out, and a `one_of` with more options too."""


class Number(NamedTuple):
    """A field whose range is `floats`, or passes `can_write_out`."""

    pack_into: Callable[..., None]
    values: object


class Flag(NamedTuple):
    """A bit that is set if a number from 0 to 1 reaches a threshold."""

    bit: int
    threshold: float


Step = tuple[int, Fill | Number | Flag]
"""An offset, and what fills the bytes there."""


def can_write_out(values: object, low: int, high: int) -> bool:
    """Whether a range is made of few enough known parts, which give only integers from `low` to `high`."""
    parts = [values]
    for part in parts:  # which grows
        if isinstance(part, one_of):
            parts += part.options
            fits = len(parts) <= MOST_STEPS
        elif isinstance(part, ints):
            fits = type(part.low) is type(part.high) is int and low <= part.low and part.high <= high
        else:
            fits = isinstance(part, chance) or (type(part) is int and low <= part <= high)
        if not fits:
            return False
    return True


def shifted(offset: int, steps: Sequence[Step]) -> list[Step]:
    """The steps of a part, as steps of the whole."""
    if len(steps) > MOST_STEPS:
        return [(offset, compile_steps(steps))]
    return [(offset + at, step) for at, step in steps]


def compile_steps(steps: Sequence[Step]) -> Fill:
    if len(steps) == 1 and steps[0][0] == 0 and callable(steps[0][1]):
        return steps[0][1]
    fill = _Fill("block, offset, pick", Pick=Pick, floor=floor)
    fill.add("data = block.data", "if type(pick) is Pick:", "    random, bits = pick._random, pick._bits")
    fill.add(*indented(fill.statement(at, step, fill.written_out) for at, step in steps), "else:")
    fill.add(*indented(fill.statement(at, step, fill.asked) for at, step in steps))
    return fill.define()


class _Fill(Function):
    def statement(self, offset: int, step: Fill | Number | Flag, draw: Callable[[Any], str]) -> str:
        at = f"offset + {offset:d}" if offset else "offset"
        if isinstance(step, Number):
            return f"{self.name(step.pack_into)}(data, {at}, {draw(step.values)})"
        if isinstance(step, Flag):
            return f"if {draw(step)}: data[{at}] |= {step.bit:d}"
        return f"{self.name(step)}(block, {at}, pick)"

    def asked(self, values: Any) -> str:
        if isinstance(values, Flag):
            return f"pick.reaches({self.name(values.threshold)})"
        if isinstance(values, ints):
            return f"pick.integer({values.low:d}, {values.high:d})"
        if isinstance(values, floats):
            return f"pick.real({self.name(values.low)}, {self.name(values.high)})"
        if isinstance(values, chance):
            return f"pick.chance({self.name(values.probability)})"
        if not isinstance(values, one_of):
            return f"{values:d}"
        first = f"pick.index({self.name(values.totals)})"
        return _branch(first, [*map(str, range(1, len(values.options) + 1))], [*map(self.asked, values.options)])

    def written_out(self, values: Any) -> str:
        if isinstance(values, Flag):
            return f"random() >= {self.name(values.threshold)}"
        if isinstance(values, one_of):
            totals = [*map(self.name, values.totals)]
            return _branch(f"random() * {totals[-1]}", totals, [*map(self.written_out, values.options)])
        if not isinstance(values, ints):
            return self.asked(values)
        low, high, span = values.low, values.high, values.high - values.low
        if span < NARROW:
            return f"({low} + floor(random() * {span + 1}.0))"
        even = f"{low} + bits({span.bit_length() + 32}) % {span + 1}"
        return _branch(
            "random()", ["0.5" if span > WIDE else "0.125", "1.0"], [f"pick._favoured({low}, {high}, roll)", even]
        )


def _branch(roll: str, limits: Sequence[str], options: Sequence[str]) -> str:
    """The first option whose limit the roll is below. Nested ones can share the name, as only one is evaluated."""
    tests = [f"(roll := {roll}) < {limits[0]}", *(f"roll < {limit}" for limit in limits[1:-1])]
    return "(" + "".join(f"{a} if {test} else " for a, test in zip(options, tests, strict=False)) + f"{options[-1]})"
