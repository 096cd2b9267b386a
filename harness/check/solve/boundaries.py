"""Finds the comparisons in a term, and says what puts a world on the boundary of each.

Where the port cannot be followed, these worlds are what tells its `<` from the original's `<=`.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...symbolic import Term, terms
from ...symbolic.term import AT_MOST, EQUALS, in_order, is_call

_WIDENING = 64


class Boundary(NamedTuple):
    """Asks that a compared term lie from `start` to `start + reach`. A negative reach goes downwards."""

    subject: Term
    start: int
    direction: int
    """The way in which to look further if the start itself cannot be had: 1, -1, or 0 for neither."""
    reach: int = 0

    @property
    def condition(self) -> Term:
        """What a world on this boundary meets."""
        if not self.reach:
            return terms.equal(self.subject, terms.constant(self.start))
        low, high = sorted((self.start, self.start + self.reach))
        return terms.all_of(
            [terms.at_most(terms.constant(low), self.subject), terms.at_most(self.subject, terms.constant(high))]
        )

    def widened(self) -> Boundary | None:
        """Return the next best thing to ask for. A product or a rounded number may step over the boundary itself."""
        reach = self.reach * _WIDENING or self.direction * _WIDENING
        if not reach or abs(reach) * _WIDENING > self.subject.high - self.subject.low:
            return None
        return self._replace(reach=reach)


def boundaries_in(term: Term, seen: set[Term]) -> Iterator[tuple[tuple[int, int], Boundary]]:
    """Yield the boundaries of the comparisons in a term, leaving out the parts in `seen` and adding the rest to it.

    Each comes with the number of its comparison within the term, and its distance from where the outcome changes.
    """
    parts = in_order([term], seen)
    seen.update(parts)
    comparisons = [comparison for part in parts for comparison in _comparisons(part)]
    for number, (subject, bound, is_equation) in enumerate(comparisons):
        if is_equation:
            places = [(0, bound, 0), (-1, bound - 1, 0), (1, bound + 1, 0)]
        else:
            places = [(0, bound, -1), (1, bound + 1, 1), (-1, bound - 1, 0), (2, bound + 2, 0)]
        for offset, start, direction in places:
            if subject.low <= start <= subject.high:
                yield (number, offset), Boundary(subject, start, direction)


def _comparisons(part: Term) -> list[tuple[Term, int, bool]]:
    """List what a term's own operation compares: each subject, its bound, and whether they are tested for equality."""
    if part.op in (AT_MOST, EQUALS):
        return [(part.operands[0], part.data, part.op == EQUALS)]
    if is_call(part, "clamp"):
        low, high = part.data.parameters
        return [(part.operands[0], low - 1, False), (part.operands[0], high, False)]
    return []
