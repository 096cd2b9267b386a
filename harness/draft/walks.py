"""Deals with *walks*: loops over a row of elements, which may go on for as long as the elements let them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ..sweep.inputs import Input
from .model import TEXT_SIZE, Origin
from .runner import Runner
from .runs import Run
from .worlds import Recipe

_LONG_ROW = 300
"""A loop that goes over more elements than this is taken to have no end of its own."""
_MOST_END_VALUES = 6


class Walks:
    """Finds how far each walk can go, and gives an end to those that have none."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._rules = runner.rules
        self._stretched: set[Origin] = set()

    def stretch(self, run: Run) -> Recipe | None:
        """Return a recipe in which the new walks of a run go as far as they can, if it has any."""
        tested = {input for test in run.log.tests for input in test.inputs}
        walks = {
            origin: walk
            for origin, walk in run.walks.items()
            if walk[0] in tested or self._rules.of(walk[0]).is_pointer
        }
        if self._stretched.issuperset(walks):
            return None
        self._stretched.update(walks)

        def recipe_for(length: int) -> Recipe:
            copies = {each: walk[0] for walk in walks.values() for each in _row(walk, length)[1:]}
            return replace(run.recipe, copies=copies)

        long, longer = (self._runner.glance(recipe_for(length)) for length in (_LONG_ROW, 2 * _LONG_ROW))
        if long.spent == longer.spent and not long.stop:
            return recipe_for(_LONG_ROW)
        recipe = recipe_for(2 * TEXT_SIZE)
        self.give_an_end(self._runner.watch(recipe))
        return recipe

    def shorten(self, run: Run, is_good: Callable[[Recipe], bool]) -> bool:
        """Find a walk that goes wrong only by its length, as one that fills a buffer does, and end it sooner."""
        for origin, walk in run.walks.items():
            lengths = range(min(len(walk), TEXT_SIZE) - 2, 0, -1)
            for value in self._end_values(run, walk[0]) if lengths else ():
                if not is_good(run.recipe.with_input(walk[1], value)):
                    continue
                last = next(walk[n] for n in lengths if n == 1 or is_good(run.recipe.with_input(walk[n], value)))
                self._rules.adopt(last, origin)
                self._rules.ends[last] = value
                self._rules.version += 1
                return True
        return False

    def _end_values(self, run: Run, element: Input) -> list[int]:
        """List the values that might end a walk at an element. There are none if nothing depends on it."""
        compared = [test.right for test in run.log.tests if element in test.inputs]
        values = [0, -1, *compared, *(each >> shift for each in compared for shift in (16, 24))] if compared else []
        return list(dict.fromkeys(each % (1 << 8 * element.size) for each in values))[:_MOST_END_VALUES]

    def give_an_end(self, run: Run) -> bool:
        """Find a long walk that some value of an element ends, and let one element always hold that value."""
        for origin, walk in run.walks.items():
            if len(walk) <= TEXT_SIZE + 1:
                continue
            stride = walk[1].offset - walk[0].offset
            last = next((each for each in walk if each.offset // stride == TEXT_SIZE - 1), walk[TEXT_SIZE - 1])
            if last in self._rules.ends:
                continue
            for value in self._end_values(run, last):
                self._rules.adopt(last, origin)
                self._rules.ends[last] = value
                probe = self._runner.watch(run.recipe)
                if last in probe.values and len(probe.walks.get(origin, ())) <= TEXT_SIZE + 1:
                    self._rules.version += 1
                    return True
                del self._rules.ends[last]
        return False


def _row(walk: list[Input], length: int) -> list[Input]:
    first, stride = walk[0], walk[1].offset - walk[0].offset
    return [first._replace(offset=first.offset + n * stride) for n in range(length)]
