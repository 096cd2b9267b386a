"""Writes the steps that generate a layout as one Python function, which saves several calls for each number.

The function serves a plain `Pick` only: it repeats that class's arithmetic, with the bounds as constants. Any other
source of choices, such as a `Tape`, runs the steps one by one. A test holds the two ways equal. For the field
`rate = at(2, u16, one_of(7, ints(0, 3)))`, the lines are:

    roll = random() * 2.0
    if roll < 1.0:
        value = 7
    else:
        value = floor(random() * 4.0)
    store_rate_5(data, offset + 2, value)
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import ceil, floor, isfinite

from ..support.generated_source import Function
from .block import Block
from .pick import FAVOURED_SHARE, LEAST_FRACTION, LIMIT_SHARE, NARROW, SPARE_BITS, WHOLE, WIDE, Pick
from .ranges import chance, floats, ints, one_of
from .steps import DrawnFlag, DrawnNumber, Fill, Step, one_by_one

MOST_STEPS = 64
"""A part with more steps gets a function of its own. A `one_of` with more options is not written out."""


def can_write_out(values: object, low: int, high: int) -> bool:
    """Say whether a range is made of few enough simple ranges, which give only integers from `low` to `high`."""
    parts = [values]
    for part in parts:  # The list grows meanwhile.
        if isinstance(part, one_of):
            parts += part.options
            fits = len(parts) <= MOST_STEPS and isfinite(part.totals[-1])
        elif isinstance(part, ints):
            fits = type(part.low) is int and type(part.high) is int and low <= part.low and part.high <= high
        else:
            fits = isinstance(part, chance) or (type(part) is int and low <= part <= high)
        if not fits:
            return False
    return True


def shifted(offset: int, steps: Sequence[Step], title: str) -> list[Step]:
    """Return the steps of a part that lies at `offset`, as steps of the whole. `title` names the part."""
    if len(steps) > MOST_STEPS:
        return [Step(offset, compile_steps(steps, title))]
    return [step._replace(offset=offset + step.offset) for step in steps]


def compile_steps(steps: Sequence[Step], title: str) -> Fill:
    """Return a function that does what the steps do. `title` names what they generate, for tracebacks."""
    if not any(step.drawn for step in steps):
        return one_by_one(steps)
    source = _Source("block, offset, pick", title, one_by_one(steps))
    source.add("data = block.data")
    for step in steps:
        source.add_step(step, f"offset + {step.offset:d}")
    return source.define()


def compile_fields(fields: Sequence[tuple[Block, Sequence[Step]]], title: str) -> Callable[[Pick], None]:
    """Return a function that generates a world's fields, each of which always lies in the same block."""
    fills = [(block, one_by_one(steps)) for block, steps in fields]

    def field_by_field(pick: Pick) -> None:
        for block, fill in fills:
            fill(block, 0, pick)

    source = _Source("pick", title, field_by_field)
    for block, steps in fields:
        source.add(f"block = {source.name(block, 'block')}", "data = block.data")
        for step in steps:
            source.add_step(step, f"{step.offset:d}")
    return source.define()


class _Source(Function):
    """The source of a generating function. The lines that draw a number leave it in the variable `value`."""

    def __init__(self, parameters: str, title: str, for_other_picks: Callable[..., None]) -> None:
        super().__init__(parameters, f"generate_{title}", Pick=Pick, floor=floor, one_by_one=for_other_picks)
        with self.under("if type(pick) is not Pick:"):
            self.add(f"return one_by_one({parameters})")
        self.add("random = pick._random", "bits = pick._bits")

    def add_step(self, step: Step, offset: str) -> None:
        """Add the lines of one step. `offset` is the expression for its place in `data`."""
        field_name = step.field.name if step.field else "part"
        if isinstance(step.drawn, DrawnFlag):
            with self.under(f"if random() >= {self.name(step.drawn.threshold, 'threshold')}:"):
                self.add(f"data[{offset}] |= {step.drawn.mask:d}")
            return
        if isinstance(step.drawn, DrawnNumber):
            self._add_draw(step.drawn.values)
            if step.drawn.codec.format.endswith("B"):
                self.add(f"data[{offset}] = value")
            else:
                self.add(f"{self.name(step.drawn.codec.pack_into, f'store_{field_name}')}(data, {offset}, value)")
            return
        call = f"{self.name(step.fill, f'fill_{field_name}')}(block, {offset}, pick)"
        if step.field is None:
            self.add(call)
            return
        with self.under("try:"):
            self.add(call)
        with self.under("except Exception as error:"):
            self.add(f"{self.name(step.field, f'field_{field_name}')}.blame(error)")

    def _add_draw(self, values: object) -> None:
        if isinstance(values, one_of):
            self._add_options(values)
        elif isinstance(values, ints):
            self._add_integer(values.low, values.high)
        elif isinstance(values, floats):
            self._add_real(values.low, values.high)
        elif isinstance(values, chance):
            self.add(f"value = pick.chance({self.name(values.probability, 'probability')})")
        else:
            self.add(f"value = {values:d}")

    def _add_options(self, values: one_of) -> None:
        """Repeat `Pick.index`, and draw from the option that it gives."""
        *earlier, last = values.options
        self.add(f"roll = random() * {values.totals[-1]!r}")
        if not earlier:
            self._add_draw(last)
            return
        keyword = "if"
        for option, total in zip(earlier, values.totals, strict=False):
            with self.under(f"{keyword} roll < {total!r}:"):
                self._add_draw(option)
            keyword = "elif"
        with self.under("else:"):
            self._add_draw(last)

    def _add_integer(self, low: int, high: int) -> None:
        """Repeat `Pick.integer`."""
        span = high - low
        start = f"{low:d} + " if low else ""
        if span < NARROW:
            self.add(f"value = {start}floor(random() * {span + 1:d}.0)")
            return
        self.add("roll = random()")
        with self.under(f"if roll < {FAVOURED_SHARE if span > WIDE else LIMIT_SHARE}:"):
            self.add(f"value = pick._favoured({low:d}, {high:d}, {span.bit_length()}, roll)")
        count_is_a_power_of_two = span & (span + 1) == 0
        remainder = f"& {span:d}" if count_is_a_power_of_two else f"% {span + 1:d}"
        with self.under("else:"):
            self.add(f"value = {start}(bits({span.bit_length() + SPARE_BITS}) {remainder})")

    def _add_real(self, low: float, high: float) -> None:
        """Repeat `Pick.real`, but leave a whole part at either end of the range to the Pick."""
        self._add_integer(floor(low), floor(high))
        span = WHOLE - 1 - LEAST_FRACTION
        with self.under(f"if {ceil(low):d} <= value <= {floor(high - 1):d}:"):
            self.add(f"fraction = {LEAST_FRACTION} + bits({span.bit_length() + SPARE_BITS}) % {span + 1}")
            self.add(f"value += fraction / {WHOLE}.0 if fraction > 0 else 0.0")
        with self.under("else:"):
            self.add(f"value = pick._add_fraction(value, {self.name(low, 'low')}, {self.name(high, 'high')})")
