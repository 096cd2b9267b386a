"""Compiles the steps that generate a layout into one Python function.

A plain Pick's arithmetic is written out in it, with the bounds as constants. A Tape is asked for each choice.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import ceil, floor
from typing import TYPE_CHECKING, Any, NamedTuple

from ..support.generated_source import Function, indented
from .pick import FRACTIONS, NARROW, WIDE, Pick
from .ranges import chance, floats, ints, one_of

if TYPE_CHECKING:
    from .memory import Block

Fill = Callable[["Block", int, Pick], None]
_Draw = Callable[[Any], str]
"""Gives the expression for a range."""
MOST_STEPS = 64
"""A part with more steps is called rather than written out, and a `one_of` with more options too."""


class Number(NamedTuple):
    """A field whose range is `floats`, or passes `can_write_out`."""

    codec: struct.Struct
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
    fill = _Generator("block, offset, pick")
    fill.add("data = block.data")
    return fill.either_way(lambda draw: [fill.statement(f"offset + {at:d}", step, draw) for at, step in steps])


def compile_fields(fields: Sequence[tuple[Block, Sequence[Step]]]) -> Callable[[Pick], None]:
    """For the fields of a world, whose blocks are always the same."""
    fill = _Generator("pick")

    def body(draw: _Draw) -> Iterator[str]:
        for block, steps in fields:
            yield f"block, data = {fill.name(block)}, {fill.name(block.data)}"
            yield from (fill.statement(f"{at:d}", step, draw) for at, step in shifted(0, steps))

    return fill.either_way(body)


class _Generator(Function):
    def either_way(self, body: Callable[[_Draw], Iterable[str]]) -> Callable[..., None]:
        self.add(f"if type(pick) is {self.name(Pick)}:", "    random, bits = pick._random, pick._bits")
        self.add(*indented(body(self.written_out)), "else:", *indented(body(self.asked)))
        return self.define()

    def statement(self, at: str, step: Fill | Number | Flag, draw: _Draw) -> str:
        if isinstance(step, Number):
            value = draw(step.values)
            return (
                f"data[{at}] = {value}"
                if step.codec.format == "<B"
                else f"{self.name(step.codec.pack_into)}(data, {at}, {value})"
            )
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
        if isinstance(values, floats):
            return self._real(values.low, values.high)
        if not isinstance(values, ints):
            return self.asked(values)
        low, high, span = values.low, values.high, values.high - values.low
        start = f"{low} + " if low else ""
        if span < NARROW:
            return f"({start}{self.name(floor)}(random() * {span + 1}.0))"
        remainder = f"% {span + 1}" if span & span + 1 else f"& {span}"
        even = f"{start}(bits({span.bit_length() + 32}) {remainder})"
        favoured = f"pick._favoured({low}, {high}, {span.bit_length()}, roll)"
        return _branch("random()", ["0.5" if span > WIDE else "0.125", "1.0"], [favoured, even])

    def _real(self, low: float, high: float) -> str:
        whole, (least, most) = self.written_out(ints(floor(low), floor(high))), FRACTIONS
        part = f"{least} + bits({(most - least).bit_length() + 32}) % {most - least + 1}"
        return (
            f"(whole + (part / {most + 1}.0 if (part := {part}) > 0 else 0.0)"
            f" if {ceil(low)} <= (whole := {whole}) <= {floor(high - 1)}"
            f" else pick._real_from(whole, {self.name(low)}, {self.name(high)}))"
        )


def _branch(roll: str, limits: Sequence[str], options: Sequence[str]) -> str:
    """The first option whose limit the roll is below. Nested ones can share the name, as only one is evaluated."""
    if len(options) == 1:
        return f"({roll}, {options[0]})[1]"
    tests = [f"(roll := {roll}) < {limits[0]}", *(f"roll < {limit}" for limit in limits[1:-1])]
    return "(" + "".join(f"{a} if {test} else " for a, test in zip(options, tests, strict=False)) + f"{options[-1]})"
