"""Makes the recipes that are worth trying after a run: those that turn a branch, or move an index to its ends."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..machine.base import NOT_TAKEN, TAKEN, Edge
from ..sweep.inputs import Input, Source
from .model import SMALL
from .rules import Rule
from .runner import Runner
from .runs import Run, Test, inputs_of
from .worlds import Recipe

_MOST_ATTEMPTS = 3
_MOST_INPUTS = 4
_SHIFTS = (8, 16, 24)
_EXTREMES = (0, 1, 2, 3, SMALL, -1, 0x7F, 0x80, 0x7FFF, 0x7FFF_FFFF, 0x4321_4321)
_LONGEST_SWITCH = 64
_FEW_EXTREMES = (0, SMALL, -1, 0x7FFF_7F7F)
_SHORT_RUN, _LONG_RUN = 300, 2000
_REACH_OF_A_COMPARISON = 4
"""How many instructions after a comparison its branch may come."""


class Variants:
    """Remembers what has been tried, so that each branch and each index costs only so much."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._rules = runner.rules
        self._attempts: Counter[int] = Counter()
        self._moved: set[tuple[Rule, int]] = set()
        self.indexes: set[Rule] = set()
        """The numbers that addresses are made from, or that loops count up to."""
        self.tried: set[Rule] = set()
        """Those that have been moved to their extremes."""

    def forget_indexes(self) -> None:
        """Let each index be moved again, as its rule may have changed."""
        self._moved.clear()

    # Indexes.

    def with_indexes_moved(self, run: Run) -> Iterator[tuple[Recipe, bool]]:
        """Yield recipes for the indexes that a run is the first to use, each with whether it must be watched."""
        uses = uses_of_indexes(run)
        new: dict[Rule, tuple[Input, bool]] = {}
        for (input, site), is_into_table in uses.items():
            rule = self._rules.of(input)
            if not rule.is_pointer and (rule, site) not in self._moved:
                self._moved.add((rule, site))
                new[rule] = self._rules.plain(input), is_into_table or (rule in new and new[rule][1])
        self.indexes.update(new)
        for rule, (input, is_into_table) in new.items():
            yield from self._with_index_moved(run, rule, input, is_into_table)
            self.tried.add(rule)
        used = [rule for rule in dict.fromkeys(self._rules.of(input) for input, _ in uses) if not rule.is_pointer]
        for value in (0, SMALL, -1) if new and len(used) > 1 else ():
            yield run.recipe.with_rules(dict.fromkeys(used, value)), True

    def _with_index_moved(
        self, run: Run, rule: Rule, input: Input, is_into_table: bool
    ) -> Iterator[tuple[Recipe, bool]]:
        modulus = 1 << 8 * rule.size
        values = [each % modulus for each in _EXTREMES]
        if rule.values is not None:
            allowed = sorted(rule.values)
            values = [*allowed[:3], *allowed[-2:], *(each for each in allowed if each - 1 not in rule.values)]
            values += [max(each for each in allowed if each <= max(SMALL, allowed[0]))]
        if len(run.sites) > _LONG_RUN:
            values = [each % modulus for each in _FEW_EXTREMES]
        for value in dict.fromkeys(values):
            yield run.recipe.with_rules({rule: value}), True
        if not is_into_table:
            return
        # What a table holds, be it the targets of a `switch` or further indexes, follows no order.
        here = run.values.get(input, 0)
        near = [each % modulus for each in range(here - _LONGEST_SWITCH, here + _LONGEST_SWITCH)]
        for value in sorted(rule.values or {*range(SMALL + 1), *near}):
            yield run.recipe.with_rules({rule: value}), value <= SMALL and len(run.sites) < _SHORT_RUN

    # Branches.

    def with_branches_turned(self, run: Run, edges: set[Edge]) -> Iterator[tuple[Recipe, bool]]:
        """Yield recipes in which a run's comparisons may come out otherwise. `edges` grows as they are tried."""
        firsts = {test.site: test for test in reversed(run.log.tests)}
        for test in sorted(firsts.values()):
            branch = self._branch_after(run, test)
            is_first = not self._attempts[test.site]
            if not (is_first or _is_open(branch, edges)) or self._attempts[test.site] >= _MOST_ATTEMPTS:
                continue
            self._attempts[test.site] += 1
            for input in test.inputs[:_MOST_INPUTS]:
                for number, recipe in enumerate(self._turning(run, test, input)):
                    # The values next to a bound are tried in any case, since they take an index to its end.
                    is_bound = is_first and number < 3 and (branch is None or self._rules.of(input) in self.indexes)
                    if is_bound or _is_open(branch, edges):
                        yield recipe, is_bound

    def _branch_after(self, run: Run, test: Test) -> int | None:
        sites = run.sites[test.step : test.step + _REACH_OF_A_COMPARISON]
        return next((each for each in sites if self._runner.side.instruction(each).conditional), None)

    def _turning(self, run: Run, test: Test, input: Input) -> Iterator[Recipe]:
        rule, value = self._rules.of(input), run.values.get(input, 0)
        if rule.is_pointer:
            yield run.recipe.with_input(input, int(not value))
            return
        gap = test.right - test.left
        if (test.right - value) % (1 << 8 * input.size) == 0:
            gap = -gap
        values = [value + gap, value + gap + 1, value + gap - 1, 0, -1, value - gap, value - gap + 1, value - gap - 1]
        values += [value ^ test.left ^ test.right, 1 << 8 * rule.size - 1, (1 << 8 * rule.size - 1) - 1, 1]
        values += [value + (gap >> shift) + more for shift in _SHIFTS for more in (0, 1) if gap % (1 << shift) == 0]
        values += [value + (gap + more << shift) for shift in _SHIFTS for more in (0, 1) if shift < 8 * rule.size]
        values = list(dict.fromkeys(each % (1 << 8 * rule.size) for each in values))
        for each in values:
            if rule.values is None or each in rule.values:
                yield run.recipe.with_input(input, each)
            elif each not in rule.refused:
                yield run.recipe.forcing({rule: each})
        if input.source is not Source.ARGUMENT:  # A loop may end only if all that it looks at agrees.
            for each in (value, *values[:5]):
                yield run.recipe.with_rules({rule: each})


def uses_of_indexes(run: Run) -> dict[tuple[Input, int], bool]:
    """Return each input that an address or a loop depends on, with that site, and whether it indexes constants."""
    uses = {(each, touch.origin.site): not touch.input for touch in run.log.touches for each in inputs_of(touch.taint)}
    uses |= {(each, touch.site): False for touch in run.log.stack_touches for each in inputs_of(touch.taint)}
    times = Counter((input, test.site) for test in run.log.tests for input in test.inputs)
    return uses | {use: False for use, count in times.items() if count > 1}


def _is_open(branch: int | None, edges: set[Edge]) -> bool:
    return branch is not None and not {(branch, TAKEN), (branch, NOT_TAKEN)} <= edges
