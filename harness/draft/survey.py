"""Finds rules under which a routine returns in every world, and runs that show all that it touches under them."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from ..machine.base import Edge
from ..support.errors import HaltKind
from ..sweep.inputs import Input, Source
from ..sweep.record import Record
from ..sweep.shape import Use
from ..sweep.territory import ARENA, slot_of, slot_pointer
from .handed import size_locals
from .model import SMALL, Origin
from .narrowing import Narrower
from .runner import Runner
from .runs import Run, inputs_of
from .side import CaseSide
from .troubles import Kind, Trouble, TroubleFinder
from .variants import Variants, uses_of_indexes
from .walks import Walks
from .worlds import Recipe

_MOST_PASSES = 5
_MOST_RERUNS = 48
"""How often one recipe is run again after the rules have changed."""
_FILLS = (1, SMALL, 0)
_LARGE_FILLS = (-1, 0x7FFF_FFFF_7FFF_7F7F, 0x8000_0000_8000_8080)
_TAME_SEEDS = 4
_WILD_SEEDS = 24
_ALWAYS_KEPT = 12
"""So many runs are kept even if they show no new place, since the result's type is told from their values."""


class Survey:
    """Goes through its recipes again and again, until a whole pass changes no rule. It always finds the same."""

    def __init__(self, side: CaseSide, most_effort: int) -> None:
        """Once `Runner.effort` has passed `most_effort`, it looks for nothing new."""
        self._most_effort = most_effort
        self.runner = runner = Runner(side)
        self.rules = runner.rules
        self._side = side
        self._finder = TroubleFinder(runner)
        self._walks = Walks(runner)
        self._narrower = Narrower(runner, self._finder, self._walks)
        self._variants = Variants(runner)
        self.runs: list[Run] = []
        """Runs with no trouble, which together have taken each edge and touched each place that was found."""
        self.stopped: dict[tuple[Kind, int], Run] = {}
        """A run for each fatal trouble that no input is to blame for."""
        self.ends_of_stopped: dict[Run, int] = {}
        """For each of those, the step of its trouble."""
        self.turning: list[Recipe] = []
        """The recipes that have taken a new edge by giving some inputs values of their own."""
        self._reached = 0
        self._edges: set[Edge] = set()
        self._places: set[tuple[Origin, Input | int, int]] = set()
        self._fresh: deque[Run] = deque()

    def run(self) -> None:
        """Make the survey."""
        for fill in _FILLS:
            self._visit(Recipe(fill=fill))
            if self.runs and not (self.rules.memory or any(each.record.inputs for each in self.runs)):
                return  # The routine has no inputs, so all its runs are alike.
        for number in range(1, _MOST_PASSES + 1):
            is_last = number == _MOST_PASSES or self.runner.effort > self._most_effort
            if self.runner.effort > self._most_effort:
                indexes = (self.rules.of(input) for run in self.runs for input, _ in uses_of_indexes(run))
                self._narrower.give_up_on(each for each in indexes if each not in self._variants.tried)
            version = self.rules.version
            self._make_a_pass(looks_further=not is_last)
            if is_last or (self.rules.version == version and self.runner.effort <= self._most_effort):
                return

    def _make_a_pass(self, looks_further: bool) -> None:
        earlier = [each.recipe for each in (*self.runs, *self.stopped.values())]
        self.runs, self.stopped, self._places, self._edges, self._reached = [], {}, set(), set(), 0
        self._fresh.clear()
        self._finder.forget_runs()
        self._variants.forget_indexes()
        for recipe in earlier:
            self._visit(recipe)
        for recipe, must_watch in self._further_recipes(looks_further):
            if self.runner.effort > self._most_effort * (1 if looks_further else 2):
                return
            record = self.runner.glance(recipe)
            # A run that is longer than any so far may have gone over more elements.
            is_longest = record.spent > max((each.record.spent for each in self.runs), default=0)
            if must_watch or record.stop or record.reached & ~self._reached or is_longest:
                self._visit(recipe, record)

    def _further_recipes(self, looks_further: bool) -> Iterator[tuple[Recipe, bool]]:
        """Yield recipes, each with whether it must be watched even if it takes no new edge."""
        seeds = [Recipe(seed) for seed in range(_TAME_SEEDS)] + [Recipe(is_tame=False, fill=n) for n in _LARGE_FILLS]
        seeds += [Recipe(seed, is_tame=False) for seed in range(_WILD_SEEDS)]
        for number, seed in enumerate(seeds if looks_further else seeds[:1]):
            yield seed, self._wants_a_sample(number)
            while self._fresh:
                run = self._fresh.popleft()
                yield from self._variants.with_indexes_moved(run)
                if looks_further:
                    yield from self._variants.with_branches_turned(run, self._edges)

    def _wants_a_sample(self, number: int) -> bool:
        if self.runner.effort > self._most_effort // 2:
            return False
        return len(self.runs) < _ALWAYS_KEPT or (bool(self._variants.indexes) and number % 2 == 0)

    # One recipe.

    def _visit(self, recipe: Recipe, record: Record | None = None) -> None:
        """Run a recipe until it has nothing more to teach, and keep the run if it has no trouble."""
        for _ in range(_MOST_RERUNS):
            run, record = self.runner.watch(recipe, record), None
            if run.log.new_callee:
                self._skip(*run.log.new_callee)
                continue
            trouble = self._finder.first(run)
            if recipe.forced and trouble and trouble.kind is not Kind.UNSEEN:
                return  # The value that was tried is rightly ruled out.
            has_learnt = self._learn(run, trouble)
            if trouble and trouble.kind is Kind.STOP and self._is_excluded(run):
                if has_learnt:
                    continue
                return
            if not recipe.forced and not recipe.copies and (stretched := self._walks.stretch(run)):
                self._visit(stretched)
            elif trouble is None and not has_learnt:
                self._keep(run)
                return
            elif trouble and not has_learnt and not self._deal_with(run, trouble):
                return
            if self.runner.effort > 3 * self._most_effort:
                return

    def _skip(self, site: int, target: int) -> None:
        callee = self._side.function.planner.met(site, target)
        if callee:
            self._side.skip(callee)

    def _learn(self, run: Run, trouble: Trouble | None) -> bool:
        """Give rules to the inputs that a run has read before its trouble. Return whether its world has changed."""
        rules = self.rules
        end = trouble.step if trouble else len(run.sites)
        has_changed = size_locals(self._side, run)
        for touch in run.log.touches:
            if touch.step >= end:
                break
            if touch.input and not (touch.is_store or touch.length):
                has_changed |= rules.adopt(touch.input, touch.origin)
                self._note_float(touch.input, touch.origin)
        # What has been copied in a block is an input only once the routine looks at it.
        used = [each for touch in run.log.touches if touch.step <= end for each in inputs_of(touch.taint)]
        used += [each for test in run.log.tests if test.step <= end for each in test.inputs]
        for input in dict.fromkeys([*used, *inputs_of(trouble.taint if trouble else None)]):
            has_changed |= rules.adopt(rules.plain(input))
        for input in map(rules.plain, run.log.floats):
            if rules.of(input).use is Use.NUMBER:
                rules.of(input).use = rules.shape.role(input).use = Use.FLOAT
                has_changed = True
        for input in run.log.tested:
            rules.of(input).is_tested |= rules.of(input).is_pointer
        return has_changed or (trouble is None and self._note_stored_pointers(run))

    def _is_excluded(self, run: Run) -> bool:
        """Say whether the case will exclude a run's world by itself, since a float with no range has made it trap."""
        stop = run.record.stop
        if stop is None or stop.kind is not HaltKind.FLOAT_TRAP:
            return False
        return any(rule.use is Use.FLOAT and rule.values is None for rule in map(self.rules.of, run.values))

    def _note_float(self, input: Input, origin: Origin) -> None:
        rule, access = self.rules.of(input), self._side.instruction(origin.site).access
        if access and access.is_float and access.size == input.size in (4, 8) and rule.use is Use.NUMBER:
            rule.use = self.rules.shape.role(input).use = Use.FLOAT

    def _note_stored_pointers(self, run: Run) -> bool:
        """Take a number that the routine reads for a pointer, if it also stores an object's address there."""
        has_changed = False
        for touch in run.log.touches:
            input, value = touch.input, touch.value
            is_pointer = value in ARENA and value == slot_pointer(slot_of(value))
            if touch.is_store and is_pointer and input in self.rules.memory and input and input.source is Source.MEMORY:
                rule = self.rules.of(input)
                if rule.use is Use.NUMBER and rule.values is None and not (rule.is_declared or rule.is_surely_number):
                    self.rules.set_use(rule, Use.POINTER)
                    has_changed = True
        return has_changed

    def _deal_with(self, run: Run, trouble: Trouble) -> bool:
        """Return whether it is worth running the recipe again."""
        if trouble.kind is Kind.UNSEEN:
            tamed = self.runner.watch(self._narrower.tamed(run, trouble))
            if self._finder.first(tamed, is_probe=True) is None:
                self._finder.accept(tamed)
            self._finder.tolerate(run, trouble)
            return True
        if (trouble.kind, trouble.site) in self.stopped and trouble.kind is Kind.ENDLESS:
            return False
        if self._narrower.mend(run, trouble) or (run.record.stop and self._walks.give_an_end(run)):
            return True
        if trouble.kind is Kind.LONG and run.record.spent > self._most_effort // 2:
            trouble = trouble._replace(kind=Kind.ENDLESS)
        if trouble.is_fatal:
            self._note_stop(run, trouble)
            return False
        self._finder.tolerate(run, trouble)
        return True

    def _note_stop(self, run: Run, trouble: Trouble) -> None:
        if self.stopped.setdefault((trouble.kind, trouble.site), run) is run:
            self.ends_of_stopped[run] = trouble.step
        if run.record.reached & ~self._reached:
            self._add_edges(run)
            self._fresh.append(run)

    def _add_edges(self, run: Run) -> None:
        self._edges.update(self._side.machine.edges(run.record.reached & ~self._reached))
        self._reached |= run.record.reached

    def _keep(self, run: Run) -> None:
        is_new = bool(run.record.reached & ~self._reached) or not self.runs
        if run.recipe.forced:
            if not is_new:
                return
            for rule, value in run.recipe.forced.items():
                rule.values = None if rule.values is None else rule.values | {value}
            run.recipe = replace(run.recipe.with_rules(run.recipe.forced), forced={})
        places = {(each.origin, each.input or each.address, each.length) for each in run.log.touches}
        places |= {(Origin(each.site, 0, each.size), each.address, 0) for each in run.log.stack_touches}
        places |= {(Origin(each.site, 0, 0), 0, 0) for each in run.log.tests if each.left == each.right}
        is_longest = all(run.record.spent > each.record.spent for each in self.runs)
        if is_new or is_longest or not places <= self._places or len(self.runs) < _ALWAYS_KEPT:
            self.runs.append(run)
            self._places |= places
            self._finder.accept(run)
        if is_new:
            self.turning.append(run.recipe)
            self._add_edges(run)
            self._fresh.append(run)
