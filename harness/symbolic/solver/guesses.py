"""Looks for a model by trying worlds. That beats the solver on floats, on divisions and wherever models are common."""

import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter

from .. import term as ops
from ..normal.comparisons import polarity
from ..normal.sums import parts
from ..term import Term, is_call, variables
from .answers import IMPOSSIBLE, UNKNOWN, Answer, Meter, Status
from .program import COMPILING_TICKS, Program

Values = list[int]

MOVE_TICKS = 6
"""What it costs to choose the next world."""
MOST_CONSTANTS = 64
PLAIN_MOVES = 16
"""The first moves are no bisections, which cost a run for each bit."""


class Guesser:
    """A walk from the hint towards a world that meets all conditions. It can be taken up again where it stopped.

    A move gives one variable another value, or finds by bisection where a comparison or a rounding steps. The walk
    takes a move unless more conditions fail after it. Its random numbers have a fixed seed.
    """

    def __init__(self, conditions: Sequence[Term], hint: Mapping[str, int], meter: Meter) -> None:
        self._meter = meter
        self._program = program = Program(conditions)
        meter.used += COMPILING_TICKS * len(program.terms)
        self._conditions = conditions
        self._condition_places = [program.places[condition] for condition in conditions]
        self._random = random.Random(0)
        self._moves = 0
        self._constants = _constants(program.terms)
        self._indexes = {variable: index for index, variable in enumerate(program.variables)}
        self._parts: dict[Term, tuple[list[int], list[Term]]] = {}
        self._values = [_within(variable, hint.get(variable.data[0], 0)) for variable in program.variables]
        self._failing = list(conditions)
        self._try(self._values)
        for condition in self._failing[:PLAIN_MOVES]:
            self._solve_for_addend(condition)

    def ticks_for(self, worlds: int) -> int:
        """Returns about what it would cost to guess that many worlds."""
        return worlds * (MOVE_TICKS + self._program.ticks)

    def ticks_to_try_all(self) -> int:
        """Returns what it would cost to try every world."""
        sizes = [variable.high - variable.low + 1 for variable in self._program.variables]
        return math.prod(sizes) * self._program.ticks

    def try_all(self) -> Answer:
        """Tries every world, so its answer is never unknown."""
        ranges = [range(variable.low, variable.high + 1) for variable in self._program.variables]
        run, verdicts = self._program.run, itemgetter(*self._condition_places, self._condition_places[0])
        for count, values in enumerate(itertools.product(*ranges)):
            if all(verdicts(run(values))):
                self._meter.used += count * self._program.ticks
                return self._answer(values)
        self._meter.used += self.ticks_to_try_all()
        return IMPOSSIBLE

    def walk(self, ticks: int) -> Answer:
        """Goes on for about that many ticks."""
        limit = self._meter.used + ticks
        while self._failing and self._meter.used < limit:
            self._meter.used += MOVE_TICKS
            indexes, steps = self._parts_of(self._random.choice(self._failing))
            index = self._random.choice(indexes)
            self._moves += 1
            if steps and self._moves > PLAIN_MOVES and self._random.random() < 0.25:
                self._bisect(index, self._random.choice(steps))
            else:
                self._try(self._with(self._values, index, self._candidate(index)))
        return UNKNOWN if self._failing else self._answer(self._values)

    def _answer(self, values: Sequence[int]) -> Answer:
        names = [variable.data[0] for variable in self._program.variables]
        return Answer(Status.FOUND, dict(zip(names, values, strict=True)))

    def _parts_of(self, condition: Term) -> tuple[list[int], list[Term]]:
        """Returns the indexes of the condition's variables, and its parts whose values go in steps."""
        if condition not in self._parts:
            order = ops.in_order([condition])
            self._meter.used += len(order)
            indexes = [self._indexes[variable] for variable in variables(condition).values()]
            self._parts[condition] = indexes, [part for part in order if _has_steps(part)]
        return self._parts[condition]

    def _run(self, values: Values) -> list[int]:
        self._meter.used += self._program.ticks
        return self._program.run(values)

    def _try(self, values: Values) -> None:
        results = self._run(values)
        pairs = zip(self._conditions, self._condition_places, strict=True)
        failing = [condition for condition, place in pairs if not results[place]]
        if len(failing) <= len(self._failing):
            self._values, self._failing = values, failing

    @staticmethod
    def _with(values: Values, index: int, value: int) -> Values:
        changed = values.copy()
        changed[index] = value
        return changed

    def _solve_for_addend(self, condition: Term) -> None:
        """If the condition compares a sum that has a variable as an addend, moves that one to the boundary."""
        comparison, holds = polarity(condition)
        if comparison.op not in (ops.AT_MOST, ops.EQUALS):
            return
        [subject] = comparison.operands
        target = comparison.data if holds else comparison.data + 1
        addends = [(atom, weight) for atom, weight in parts(subject)[1].items() if atom.op == ops.VARIABLE]
        for variable, weight in addends[:PLAIN_MOVES]:
            if condition not in self._failing:
                return
            index = self._indexes[variable]
            distance = target - self._run(self._values)[self._program.places[subject]]
            self._try(self._with(self._values, index, _within(variable, self._values[index] + distance // weight)))

    def _candidate(self, index: int) -> int:
        """Returns a value for a variable: any, a limit, a constant of the terms, or one near these or its own."""
        rng, variable = self._random, self._program.variables[index]
        kind = rng.randrange(8)
        if kind < 2:
            return rng.randint(variable.low, variable.high)
        if kind == 2:
            return _within(variable, rng.choice(self._constants) + rng.choice((0, 0, 1, -1)))
        if kind == 3:
            return _within(variable, rng.choice((variable.low, variable.high, 0, rng.choice(self._values))))
        if kind == 4:
            return _within(variable, rng.choice(self._constants) * rng.randint(1, 8))
        centre = rng.choice((variable.low, variable.high, 0, self._values[index], self._values[index]))
        distance = rng.getrandbits(rng.randint(1, (variable.high - variable.low).bit_length()))
        for value in rng.sample((centre + distance, centre - distance), 2):
            if variable.low <= value <= variable.high:
                return value
        return _within(variable, centre)

    def _bisect(self, index: int, step: Term) -> None:
        """Finds two neighbouring values of a variable between which the term steps, and tries both."""
        base = self._values
        is_comparison = step.op in (ops.AT_MOST, ops.EQUALS)
        place = self._program.places[step.operands[0] if is_comparison else step]

        def measure(value: int) -> int:
            return self._run(self._with(base, index, value))[place]

        below, above = base[index], self._candidate(index)
        at_below, at_above = measure(below), measure(above)
        if at_below > at_above:
            below, above, at_below, at_above = above, below, at_above, at_below
        if is_comparison:
            level = step.data - (step.op == ops.EQUALS and at_above <= step.data)
        else:
            level = self._random.randint(at_below, max(at_below, at_above - 1))
        if not at_below <= level < at_above:
            return
        while abs(above - below) > 1:
            middle = (below + above) // 2
            if measure(middle) <= level:
                below = middle
            else:
                above = middle
        for value in (below, above):
            self._try(self._with(base, index, value))


def _within(variable: Term, value: int) -> int:
    return max(variable.low, min(value, variable.high))


def _has_steps(term: Term) -> bool:
    if term.op in (ops.AT_MOST, ops.EQUALS, ops.QUOTIENT):
        return True
    is_ps2_conversion = is_call(term, "ps2") and term.data.parameters[0] == "to_int"
    return is_call(term, "to_int") or is_call(term, "divide") or is_ps2_conversion


def _constants(order: list[Term]) -> list[int]:
    found = dict.fromkeys([0, 1, 10, 100, *itertools.chain.from_iterable(map(_constants_of, reversed(order)))])
    return list(found)[:MOST_CONSTANTS]


def _constants_of(term: Term) -> Iterator[int]:
    if term.op in (ops.AT_MOST, ops.EQUALS, ops.QUOTIENT, ops.REMAINDER):
        yield term.data
    elif term.op == ops.SUM:
        yield -term.data[0]
        yield from map(abs, term.data[1])
    elif term.op != ops.SELECTION:
        yield from (operand.data for operand in term.operands if operand.op == ops.CONSTANT)
