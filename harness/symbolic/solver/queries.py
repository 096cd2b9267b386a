"""The solver's front: it cuts a query into independent problems, and remembers their answers."""

from collections.abc import Mapping, Sequence

from .. import terms
from ..evaluation import Evaluation
from ..term import FALSE, Term, by_name, variables
from . import simplify
from .answers import IMPOSSIBLE, TICKS, UNKNOWN, Answer, Meter, Model, Status
from .cases import cases_of
from .problem import Problem

DEFAULT_BUDGET = 2000
"""The units of work for one query. A unit takes very roughly a millisecond."""
CONDITIONS_PER_TICK = 2


class Solver:
    """Finds worlds that meet conditions, or shows that there are none.

    Its answers depend only on the queries that it has been asked, in their order: never on time, on load or on other
    solvers. It keeps their terms alive, so make one for each case.
    """

    def __init__(self) -> None:
        self._ticks = 0
        self._variables: dict[Term, dict[str, Term]] = {}
        self._settled: dict[frozenset[Term], Answer] = {}
        self._given_up: dict[frozenset[Term], int] = {}
        """The greatest budget that was not enough."""
        self._hint: Model = {}
        self._world = Evaluation(self._hint)

    @property
    def work(self) -> int:
        """The units of work of all queries so far."""
        return self._ticks // TICKS

    def solve(self, conditions: Sequence[Term], hint: Mapping[str, int], budget: int = DEFAULT_BUDGET) -> Answer:
        """Looks for values that meet all the conditions. A model is the hint with changes, and has been evaluated.

        The hint should meet most conditions. Those that share no variable with one that fails then cost nothing.
        """
        meter = Meter(budget * TICKS)
        if hint != self._hint:
            self._hint = dict(hint)
            self._world = Evaluation(self._hint)
        answer = self._solve(simplify.flattened(conditions), meter)
        before = self.work
        self._ticks += meter.used
        return answer._replace(work=self.work - before)

    def values(
        self, term: Term, conditions: Sequence[Term], hint: Mapping[str, int], limit: int, budget: int = DEFAULT_BUDGET
    ) -> tuple[list[Model], bool]:
        """Returns up to `limit` models that each give the term another value, and whether it can have no other."""
        models: list[Model] = []
        others = list(conditions)
        start = self.work
        while True:
            answer = self.solve(others, hint, budget - (self.work - start))
            if answer.status is not Status.FOUND or len(models) == limit:
                return models, answer.status is Status.IMPOSSIBLE
            models.append(answer.model)
            others.append(terms.excluding(term, [Evaluation(answer.model)(term)]))

    def _solve(self, conditions: list[Term], meter: Meter) -> Answer:
        if FALSE in conditions:
            return IMPOSSIBLE
        evaluated = len(self._world.known)
        failing = [condition for condition in conditions if not self._world(condition)]
        meter.used += 2 * (len(self._world.known) - evaluated) + len(conditions) // CONDITIONS_PER_TICK
        model = dict(self._hint)
        status = Status.FOUND
        while failing:
            group = self._connected(failing[:1], conditions)
            members = set(group)
            failing = [condition for condition in failing if condition not in members]
            answer = self._solve_group(group, meter)
            if answer.status is Status.IMPOSSIBLE:
                return IMPOSSIBLE
            if answer.status is Status.UNKNOWN:
                status = Status.UNKNOWN
            model.update(answer.model)
        if status is Status.UNKNOWN:
            return UNKNOWN
        for condition in conditions:
            for name, variable in self._variables_of(condition).items():
                model[name] = max(variable.low, min(model.get(name, 0), variable.high))
        return Answer(Status.FOUND, model)

    def _variables_of(self, condition: Term) -> dict[str, Term]:
        if condition not in self._variables:
            self._variables[condition] = variables(condition)
        return self._variables[condition]

    def _connected(self, seeds: list[Term], conditions: list[Term]) -> list[Term]:
        """Returns the conditions that share variables with the seeds, directly or through others, in their order."""
        names = {name for seed in seeds for name in self._variables_of(seed)}
        outside = conditions
        while True:
            known = len(names)
            remaining = []
            for condition in outside:
                if names.isdisjoint(self._variables_of(condition)):
                    remaining.append(condition)
                else:
                    names.update(self._variables[condition])
            outside = remaining
            if len(names) == known:
                left_out = set(outside)
                return [condition for condition in conditions if condition not in left_out]

    def _solve_group(self, group: list[Term], meter: Meter) -> Answer:
        """Solves conditions that hang together. Each case of those that fail makes one problem."""
        goals = [condition for condition in group if not self._world(condition)]
        facts = [condition for condition in group if self._world(condition)]
        cases = cases_of(goals, meter)
        return self._first_model([(case, self._connected(case, facts)) for case in cases], meter)

    def _first_model(self, cases: list[tuple[list[Term], list[Term]]], meter: Meter) -> Answer:
        """Works on each case of goals and facts in turn, stage by stage, until one has a model or none is left."""
        open_cases = {}
        is_complete = True
        for goals, facts in cases:
            key = frozenset([*goals, *facts])
            if key in self._settled:
                if self._settled[key].status is Status.FOUND:
                    return self._settled[key]
            elif self._given_up.get(key, -1) >= meter.limit:
                is_complete = False
            else:
                problem = Problem(goals, facts, self._own_values([*goals, *facts]), meter)
                open_cases[key] = problem, problem.attempts()
        while open_cases:
            for key, (problem, attempts) in list(open_cases.items()):
                problem.share = len(open_cases)
                answer = next(attempts, None) if meter.left else None
                if answer is None:
                    del open_cases[key]
                    self._given_up[key] = meter.limit
                    is_complete = False
                elif answer.status is not Status.UNKNOWN:
                    del open_cases[key]
                    self._settled[key] = answer
                    if answer.status is Status.FOUND:
                        return answer
        return IMPOSSIBLE if is_complete else UNKNOWN

    def _own_values(self, conditions: list[Term]) -> Model:
        """Returns the hint's values for the variables of these conditions alone."""
        own = by_name(variable for condition in conditions for variable in self._variables_of(condition).values())
        return {name: self._world(variable) for name, variable in own.items()}
