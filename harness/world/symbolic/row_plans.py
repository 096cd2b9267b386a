"""The plans that fill an array or a list, element by element."""

from __future__ import annotations

from functools import partial
from typing import Any

from ...symbolic import Number, Symbolic, choose, minimum, value_of
from ..arrays import Counted
from ..ranges import as_draw
from ..scalars import u32
from ..types import Type
from .generation import Place
from .guards import Guard
from .leaf_plans import Variable
from .picks import SymbolicPick
from .plan import Maker, Plan, Words
from .script import as_it_is
from .sources import Cell, Row


class Elements(Plan):
    """Fills from `least` to `most` leading elements of a row, each by the plan `each`."""

    def __init__(self, type: Type[Any], each: Plan, least: int, most: int) -> None:
        super().__init__(type)
        self._each = each
        self._least = least
        self._most = most

    def _count(self, maker: Maker, name: str) -> Number:
        if self._least == self._most:
            return self._most
        script = maker.script
        value = script.take(f"{name}.length", partial(script.integer, self._least, self._most), as_it_is)
        return maker.variables.make(f"{name}.length", value, self._least, self._most)

    def fill(self, maker: Maker, place: Place, name: str) -> None:
        self._fill_elements(maker, place, name, self._count(maker, name), maker.is_blank(self.type, place))

    def _fill_elements(self, maker: Maker, place: Place, name: str, count: Number, is_blank: bool) -> None:
        each = self._each
        if isinstance(each, Variable) and not each.type.padded and (is_blank or not isinstance(count, Symbolic)):
            self._fill_numbers(each, maker, place, name, count)
            return
        size = each.type.size
        filled = value_of(count)
        for n in range(filled):
            element = place.further(n * size)
            if n < self._least:
                each.fill(maker, element, f"{name}[{n}]")
                continue
            with maker.guarded(_has_element(name, count, n), element, size):
                each.fill(maker, element, f"{name}[{n}]")
        if isinstance(count, Symbolic):
            maker.guard(_has_element(name, count, filled), place.further(filled * size), (self._most - filled) * size)

    def _fill_numbers(self, each: Variable, maker: Maker, place: Place, name: str, count: Number) -> None:
        """Numbers need no guards. Those past the end are variables too, which count only if the row grows."""
        domain = each.domain
        size = each.type.size
        filled = value_of(count)
        spare_key = domain.nearest(0)
        default = spare_key if isinstance(count, Symbolic) else None
        for n in range(filled):
            each.draw(maker, place.further(n * size), f"{name}[{n}]", default)
        data = place.data(filled * size)
        first = maker.spot(place)
        variables = maker.variables

        def make_cell(n: int) -> Cell:
            own_data = data[n * size : (n + 1) * size] or domain.bytes_of(spare_key)
            cell = Cell(variables, f"{name}[{n}]", domain, first._replace(offset=first.offset + n * size), own_data)
            cell.counts_if = n < count
            return cell

        length = self._most if isinstance(count, Symbolic) else filled
        maker.layer_over(place.block).cover(Row(first, size, make_cell), length * size)

    def words(self, path: str, outer: tuple[object, ...]) -> Words:
        if (self._least, self._most * self._each.type.size) != (self._most, self.type.size):
            yield path, f"{self._lengths()} elements, and then zeros"
        yield from self._each.words(f"{path}[]", outer)

    def _lengths(self) -> str:
        return str(self._most) if self._least == self._most else f"{self._least} to {self._most}"


def _has_element(name: str, count: Number, n: int) -> Guard | None:
    """Return the guard that decides whether a row has an element."""
    if not isinstance(count, Symbolic):
        return None
    return Guard(f"{name}.length", lambda: bool(n < count))


class CountedElements(Elements):
    """The plan of `up_to`. Its greatest length, `most`, may be a range itself."""

    def __init__(self, type: Counted[Any], each: Plan, least: int, most: object, field: str) -> None:
        room = type.items.length
        self._draw_most = as_draw(most) if callable(most) else None
        super().__init__(type, each, least, min(most, room) if isinstance(most, int) else room)
        self._field = field

    def fill(self, maker: Maker, place: Place, name: str) -> None:
        is_blank = maker.is_blank(self.type, place)
        counts: list[Number] = []

        def draw_count(pick: SymbolicPick) -> None:
            assert self._draw_most
            counts.append(pick.count(self._least, minimum(self._draw_most(pick), self._most)))

        guard = None
        if self._draw_most:
            guard = maker.run(f"the range of {self._field}", name, maker.with_pick(f"{name}.length", draw_count))
        count = counts[0] if counts else self._count(maker, name)
        with maker.guarded(guard, place, self.type.size):
            self._store_length(maker, place, name, count, is_blank)
            self._fill_elements(maker, place.further(Counted.ITEMS_OFFSET), name, count, is_blank)

    def _store_length(self, maker: Maker, place: Place, name: str, count: Number, is_blank: bool) -> None:
        block, offset = maker.over(place)
        order = self.type.byte_order
        if is_blank:
            block.store(offset, u32.size, order, count)
            return

        def keep_unless_filled() -> None:
            block.store(offset, u32.size, order, choose(count, count, block.load(offset, u32.size, order)))

        maker.guard(maker.run(f"the range of {self._field}", name, keep_unless_filled), place, u32.size)

    def words(self, path: str, outer: tuple[object, ...]) -> Words:
        if self._draw_most:
            yield path, f"{self._lengths()} elements, as far as its `most` allows"
        else:
            yield path, f"{self._lengths()} elements"
        yield from self._each.words(f"{path}[]", outer)
