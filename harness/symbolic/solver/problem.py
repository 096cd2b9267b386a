"""One set of conditions that must all hold, and the ways to settle it, from the cheapest to the dearest."""

from collections.abc import Iterator, Mapping

from .. import terms
from ..evaluation import Evaluation
from ..floats.ps2_terms import OPAQUE
from ..term import CALL, FALSE, Term, in_order, is_call
from . import backend, simplify
from .answers import IMPOSSIBLE, TICKS, UNKNOWN, Answer, Meter, Status
from .guesses import Guesser
from .matching import look_alikes
from .polynomials import without_identities
from .smtlib import Script

SIMPLIFYING_TICKS = 10
WRITING_TICKS = 15
"""What it costs to simplify one term, and to write it as SMT-LIB."""
FIRST_GUESSES = 1 * TICKS
FEW_WORLDS = 4 * TICKS
"""If trying every world costs no more than this, nothing else is tried."""
FIRST_SOLVING = 40 * TICKS
MATCHING = 100 * TICKS
"""What the solver may use to show that one pair of terms is equal."""
_GUESSED_BEST = ("ieee", "divide", "left_over", "to_int", "isqrt", OPAQUE)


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

        guesser = Guesser(self._conditions, self._hint, self._meter)
        if guesser.ticks_to_try_all() <= FEW_WORLDS:
            yield self._verified(guesser.try_all())
        yield self._verified(guesser.walk(FIRST_GUESSES))
        parts = in_order(self._conditions)
        yield self._solve(self._conditions, self._allowance(FIRST_SOLVING), exact=False)

        guessing = self._allowance() // (3 if any(_is_guessed_best(part) for part in parts) else 30)
        yield self._verified(guesser.walk(guessing // 8))
        if self._match(world):
            yield IMPOSSIBLE if FALSE in self._conditions else UNKNOWN
        if guesser.ticks_to_try_all() <= self._allowance() // 2:
            yield self._verified(guesser.try_all())
        yield self._verified(guesser.walk(guessing))
        yield self._solve(self._conditions, self._allowance(), exact=True)

    def _allowance(self, most: int | None = None) -> int:
        fair = self._meter.left // self.share
        return fair if most is None else min(most, self._meter.left)

    def _simplify(self) -> None:
        self._meter.used += SIMPLIFYING_TICKS * len(in_order(self._goals)) + len(self._facts)
        goals = without_identities(simplify.given(self._goals, self._facts))
        conditions = simplify.flattened([*self._facts, *goals])
        self._conditions, ranges = simplify.narrowed(conditions)
        if ranges:
            self._meter.used += SIMPLIFYING_TICKS * len(in_order(conditions))
        for name, (low, high) in ranges.items():
            self._hint[name] = max(low, min(self._hint.get(name, 0), high))

    def _verified(self, answer: Answer) -> Answer:
        """Completes a model from the hint, and keeps it only if it meets the conditions as they were stated."""
        if answer.status is not Status.FOUND:
            return answer
        model = self._hint | answer.model
        evaluation = Evaluation(model)
        holds = all(map(evaluation, reversed(self._stated)))
        self._meter.used += 2 * len(evaluation.known)
        return Answer(Status.FOUND, model) if holds else UNKNOWN

    def _solve(self, conditions: list[Term], ticks: int, exact: bool) -> Answer:
        return self._verified(self._check(conditions, ticks, exact))

    def _check(self, conditions: list[Term], ticks: int, exact: bool) -> Answer:
        if ticks <= backend.START_TICKS:
            return UNKNOWN
        script = Script(conditions, exact)
        self._meter.used += WRITING_TICKS * script.text.count("\n")
        return backend.check(script, self._meter, ticks)

    def _match(self, world: Evaluation) -> bool:
        """Makes one term of each two that the facts show to have equal operands. It says whether there were any."""
        goals = simplify.given(self._goals, self._facts)
        tried = set()
        is_changed = False
        limit = self._meter.used + self._allowance() // 3
        while self._meter.used < limit:
            candidates = look_alikes([*self._facts, *goals], world)
            candidate = next((each for each in candidates if each[0] not in tried), None)
            if candidate is None:
                break
            (term, twin), operands = candidate
            tried.add((term, twin))
            simpler = terms.substitute_all(goals, {term: twin})
            self._meter.used += SIMPLIFYING_TICKS * len(in_order(goals))
            if simpler != goals and self._are_equal(operands):
                goals, is_changed = simplify.given(simpler, self._facts), True
        if is_changed:
            self._goals = goals
            self._simplify()
        return is_changed

    def _are_equal(self, pairs: list[tuple[Term, Term]]) -> bool:
        differs = terms.any_of(terms.differ(a, b) for a, b in pairs)
        goals = without_identities(simplify.given([differs], self._facts))
        conditions, _ = simplify.narrowed([*self._facts, *goals])
        if FALSE in conditions:
            return True
        return self._check(conditions, self._allowance(MATCHING), exact=False).status is Status.IMPOSSIBLE


def _is_guessed_best(term: Term) -> bool:
    return term.op == CALL and any(is_call(term, name) for name in _GUESSED_BEST)
