"""Steps: what a type and a range come to when a world is generated.

Running the steps one by one, as `one_by_one` does, defines the world that some choices give. `generator` is only a
quicker way to the same bytes.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from .blame import FieldName
from .block import Block
from .pick import Pick

Fill = Callable[[Block, int, Pick], None]
"""A function that takes choices, and fills the bytes at an offset of a block. Those bytes start as zeros."""


class DrawnNumber(NamedTuple):
    """Describes a step that draws a number from a simple range, and stores it with a codec that it always fits."""

    codec: struct.Struct
    values: object


class DrawnFlag(NamedTuple):
    """Describes a step that sets bits of a byte if a number from 0 to 1 reaches a threshold."""

    mask: int
    threshold: float


class Step(NamedTuple):
    """Fills one part of an object."""

    offset: int
    fill: Fill
    drawn: DrawnNumber | DrawnFlag | None = None
    """What `fill` does, if that is simple enough for the generator to write out."""
    field: FieldName | None = None
    """The field to blame if `fill` fails."""


def of_field(field: FieldName, steps: Iterable[Step]) -> list[Step]:
    """Return the steps with a field to blame. Those that belong to a field further in stay with it."""
    return [step._replace(field=step.field or field) for step in steps]


def one_by_one(steps: Sequence[Step]) -> Fill:
    """Return the function that runs these steps in order."""
    if len(steps) == 1 and steps[0].offset == 0 and steps[0].field is None:
        return steps[0].fill
    plain_steps = [(step.offset, step.fill, step.field) for step in steps]

    def fill(block: Block, start: int, pick: Pick) -> None:
        for offset, fill_part, field in plain_steps:
            try:
                fill_part(block, start + offset, pick)
            except Exception as error:
                if field is None:
                    raise
                field.blame(error)

    return fill
