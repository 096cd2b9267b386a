"""One set of conditions that must all hold, and the ways to settle it, from the cheapest to the dearest."""

from collections.abc import Callable, Iterator, Mapping

from .. import terms
from ..evaluation import Evaluation, evaluate
from ..floats.ps2_terms import OPAQUE
from ..term import CALL, EQUALS, FALSE, Term, in_order, variables
from . import backend, simplify
from .answers import IMPOSSIBLE, TICKS, UNKNOWN, Answer, Meter, Status
from .guesses import Guesser
from .inversion import invert
from .matching import look_alikes
from .meeting import meetings
from .polynomials import without_identities
from .refutation import necessary_goals
from .smtlib import Script

WRITING_TICKS = 4
"""What it costs to write one line of SMT-LIB."""
FIRST_GUESSES = 100
"""How many worlds are tried before anything else."""
FEW_WORLDS = 4 * TICKS
"""If trying every world costs no more than this, nothing else is tried."""
MORE_GUESSES = 8 * TICKS
"""What is spent on guesses before the solver is first asked, if the conditions are of a kind that is guessed well."""
FIRST_SOLVING = 40 * TICKS
"""What the solver may use before terms are matched, and before the PS2's floats are spelt out."""
SOLVING_PER_GUESSING = {True: 2, False: 30}
"""The solver's work for each tick of guessing, by whether the conditions have operations that are guessed well."""
MATCHING = 100 * TICKS
"""What the solver may use to show that one pair of terms is equal."""
_GUESSED_WELL = ("ieee", "divide", "left_over", "to_int", "isqrt", OPAQUE)


class Problem:
    """A query: `goals` fail in the world of the hint, and `facts` hold there."""

    def __init__(self, goals: list[Term], facts: list[Term], hint: Mapping[str, int], meter: Meter) -> None:
        self._hint = dict(hint)
        self._meter = meter
        self._stated = [*facts, *goals]
        self._goals, self._facts = goals, facts
        self._conditions: list[Term] = []
        self.share = 1
        """How many problems still share the meter. Its owner keeps this up to date."""

    def attempts(self) -> Iterator[Answer]:
        """Yields an answer after each stage, so that the cheap stages of several problems can all come first."""
        world = Evaluation(self._hint)
        self._simplify()
        if FALSE in self._conditions:
            yield IMPOSSIBLE
        yield self._verified(Answer(Status.FOUND, {}))

        yield self._inverted()
        guesser = Guesser(self._conditions, self._hint, self._meter)
        if guesser.ticks_to_try_all() <= FEW_WORLDS:
            yield self._verified(guesser.try_all())
        yield self._verified(guesser.walk(self._allowance(guesser.ticks_for(FIRST_GUESSES))))
        needed = necessary_goals(self._goals, self._facts, self._meter)
        if needed != self._goals:
            self._goals = needed
            self._simplify()
            yield IMPOSSIBLE if FALSE in self._conditions else self._inverted()
        yield self._met_in_the_middle()
        is_guessed_well = any(map(_is_guessed_well, in_order(self._conditions)))
        if is_guessed_well:
            yield self._verified(guesser.walk(self._allowance(MORE_GUESSES)))
        yield self._verified(self._check(self._conditions, self._allowance(FIRST_SOLVING), exact=False))

        self._match(world)
        if FALSE in self._conditions:
            yield IMPOSSIBLE
        if guesser.ticks_to_try_all() <= self._allowance() // 2:
            yield self._verified(guesser.try_all())
        yield self._race(guesser, SOLVING_PER_GUESSING[is_guessed_well])

    def _inverted(self) -> Answer:
        """Tries every state of a generator that gives the draw which the conditions ask for, if those are few."""
        inversion = invert(self._conditions, self._meter)
        if inversion is None:
            return UNKNOWN
        if FALSE in inversion.conditions:
            return IMPOSSIBLE
        model = dict(self._hint)
        new_names = variables(inversion.formula).keys()
        alone = [condition for condition in inversion.conditions if variables(condition).keys() == new_names]
        if alone:
            guesser = Guesser(alone, model, self._meter)
            if guesser.ticks_to_try_all() <= self._meter.left:
                answer = guesser.try_all()
                if answer.status is Status.IMPOSSIBLE:
                    return answer
                model |= answer.model
        if inversion.conditions:
            guesser = Guesser(inversion.conditions, model, self._meter)
            model |= guesser.walk(self._allowance(guesser.ticks_for(FIRST_GUESSES))).model
        model[inversion.name] = evaluate(inversion.formula, model)
        return self._verified(Answer(Status.FOUND, {name: model[name] for name in self._hint}))

    def _met_in_the_middle(self) -> Answer:
        """Looks for the inputs of a hash that a goal gives a value."""
        limit = self._meter.used + self._allowance() * 3 // 4
        world = Evaluation(self._hint)
        for goal in self._conditions:
            if goal.op != EQUALS or world(goal):
                continue
            for fixed in meetings(goal, self._meter, limit):
                conditions, ranges = simplify.narrowed(simplify.flattened([*self._conditions, *fixed]), self._meter)
                answer = self._check(conditions, self._allowance(FIRST_SOLVING), exact=False)
                if answer.status is Status.FOUND:
                    least = {name: low for name, (low, _) in ranges.items()}
                    return self._verified(Answer(Status.FOUND, least | answer.model))
        return UNKNOWN

    def _race(self, guesser: Guesser, ratio: int) -> Answer:
        """Lets the solver and the guesser take turns with all the work that is left to this problem."""
        ticks = self._allowance()
        end = self._meter.used + ticks

        def guess(solvers_ticks: int) -> bool:
            return guesser.walk(solvers_ticks // ratio).status is Status.FOUND

        answer = self._verified(self._check(self._conditions, ticks, exact=True, rival=guess))
        if answer.status is not Status.UNKNOWN:
            return answer
        return self._verified(guesser.walk((end - self._meter.used) // ratio))

    def _allowance(self, most: int | None = None) -> int:
        """Returns this problem's share of the work that is left, or else the given ticks if that many are left."""
        return self._meter.left // self.share if most is None else min(most, self._meter.left)

    def _simplify(self) -> None:
        self._goals = self._given_facts(self._goals)
        conditions = simplify.flattened([*self._facts, *self._goals])
        self._conditions, ranges = simplify.narrowed(conditions, self._meter)
        for name, (low, high) in ranges.items():
            self._hint[name] = max(low, min(self._hint.get(name, 0), high))

    def _given_facts(self, goals: list[Term]) -> list[Term]:
        return without_identities(simplify.given(goals, self._facts, self._meter), self._meter)

    def _verified(self, answer: Answer) -> Answer:
        """Completes a model from the hint, and keeps it only if it meets the conditions as they were stated."""
        if answer.status is not Status.FOUND:
            return answer
        model = self._hint | answer.model
        evaluation = Evaluation(model)
        holds = all(map(evaluation, reversed(self._stated)))
        self._meter.used += 2 * len(evaluation.known)
        return Answer(Status.FOUND, model) if holds else UNKNOWN

    def _check(
        self, conditions: list[Term], ticks: int, exact: bool, rival: Callable[[int], bool] | None = None
    ) -> Answer:
        if ticks <= backend.START_TICKS:
            return UNKNOWN
        script = Script(conditions, exact)
        self._meter.used += WRITING_TICKS * script.text.count("\n")
        return backend.check(script, self._meter, ticks, rival)

    def _match(self, world: Evaluation) -> None:
        """Makes one term of each two that the facts show to have equal operands."""
        goals = self._goals
        tried = set()
        is_changed = False
        limit = self._meter.used + self._allowance() // 3
        while self._meter.used < limit:
            candidates = look_alikes(simplify.parts_of([*self._facts, *goals], self._meter), world)
            candidate = next((each for each in candidates if each[0] not in tried), None)
            if candidate is None:
                break
            (term, twin), operands = candidate
            tried.add((term, twin))
            parts = simplify.parts_of(goals, self._meter)
            if term in parts and self._are_equal(operands):
                goals = self._given_facts(simplify.replaced(goals, {term: twin}, self._meter))
                is_changed = True
        if is_changed:
            self._goals = goals
            self._simplify()

    def _are_equal(self, pairs: list[tuple[Term, Term]]) -> bool:
        differs = terms.any_of(terms.differ(a, b) for a, b in pairs)
        goals = self._given_facts([differs])
        conditions, _ = simplify.narrowed([*self._facts, *goals], self._meter)
        if FALSE in conditions:
            return True
        return self._check(conditions, self._allowance(MATCHING), exact=False).status is Status.IMPOSSIBLE


def _is_guessed_well(term: Term) -> bool:
    return term.op == CALL and term.data.name in _GUESSED_WELL
