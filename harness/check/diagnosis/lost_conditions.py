"""Looks for a fix that adds a condition: a whole `if`, a test around a statement, or one more part of a test.

Such a fix has two halves. A *use* says what the condition decides, such as to return early, and `conditions.py` guesses
the condition. Two guesses that hold at the same turns of a world do the same there, so one trial rules many out.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from textwrap import indent

from .conditions import Condition, Conditions
from .facts import operand
from .probes import Site
from .python_sample import PythonSample
from .readings import Readings
from .repair import Attempt, Repair
from .source import Edit
from .specimens import Specimen
from .statement_edits import block_of, has_own_lines, lines_of, margin_of, quoted

_LEAST_FAILING = 3
"""With fewer failing worlds, a condition that only singles those out would seem to be a fix."""
_MOST_STATEMENTS = 24
_MOST_ADDITIONS = 16
_SHARE_FOR_GUESSING = 0.5
_INTEREST_AFTER_A_FAILURE = 0.7
_INTEREST_AFTER_A_NEAR_MISS = 2.0
_MOST_INTEREST = 8
_HOLDS, _FAILS = "\0holds", "\0fails"
"""In the text of a use, these stand for the condition and for its opposite."""
_BINDS_AS_AND = 2
_STEPS = ("+= 1", "-= 1", "*= 2", "//= 2")


@dataclass(eq=False)
class _Use:
    """An edit at a statement that still lacks its condition, and what its trials have shown."""

    site: Site
    form: Edit
    guesses: list[tuple[float, Condition]] = field(default_factory=list)
    interest: float = 1
    failures: list[tuple[Specimen, int]] = field(default_factory=list)
    """Each is a specimen that disagrees if the condition holds at just these turns."""

    def edit(self, condition: Condition) -> Edit:
        """Make the edit with a condition."""

        def filled(text: str) -> str:
            return text.replace(_HOLDS, condition.text).replace(_FAILS, condition.opposite)

        return self.form._replace(new=filled(self.form.new), words=filled(self.form.words))


class LostConditions:
    """The search for a condition that the port lacks."""

    def __init__(self, sample: PythonSample, repair: Repair) -> None:
        self._sample = sample
        self._repair = repair
        self._suspicion = {site: repair.suspicion_of(site) for site in sample.sites.all if self._may_lack_one(site)}
        self._statements = sorted(filter(self._suspicion.get, self._suspicion), key=lambda site: -self._suspicion[site])
        del self._statements[_MOST_STATEMENTS:]
        self._readings = Readings(sample, self._statements)
        self._uses: list[_Use] = []

    def _may_lack_one(self, site: Site) -> bool:
        failing = self._sample.failing
        if not (isinstance(site.node, ast.stmt) and site.is_watched) or len(failing) < _LEAST_FAILING:
            return False
        # A test in the case, around a port that has files of its own, would only hide the fault.
        return self._repair.weight_of(site) == 1 and all(site.number in each.places for each in failing)

    def search(self, limit: float) -> list[Attempt]:
        """Try edits until the work reaches a limit or one fits. Return those that fit, the likeliest first."""
        budget = self._sample.budget
        if not self._uses:
            self._guess(budget.used + _SHARE_FOR_GUESSING * (limit - budget.used))
        while budget.used < limit:
            use = max((each for each in self._uses if each.guesses), key=self._urgency, default=None)
            if use is None:
                break
            budget.used += len(self._uses) / 2
            condition = self._next_guess(use)
            attempt = self._try(use, condition) if condition else None
            if attempt and condition and attempt.fits:
                return [*self._plainer(use, condition), attempt]
        return []

    def _guess(self, limit: float) -> None:
        for site in self._statements:
            if self._sample.budget.used > limit:
                return
            guesses = Conditions(site, self._sample, self._repair.facts, self._readings).likeliest()
            self._uses += [_Use(site, form, list(guesses)) for form in self._forms(site)]

    def _urgency(self, use: _Use) -> float:
        return float(self._suspicion[use.site] ** 0.5 * use.form.likelihood * use.guesses[0][0] * use.interest)

    def _next_guess(self, use: _Use) -> Condition | None:
        """Take the next guess that would not do just what an earlier one did in a world in which that failed."""
        while use.guesses:
            _, condition = use.guesses.pop(0)
            self._sample.budget.used += 1 + len(use.failures)
            if all(condition.turns(self._readings.at(use.site, world)) != turns for world, turns in use.failures):
                return condition
        return None

    def _try(self, use: _Use, condition: Condition) -> Attempt | None:
        attempt = self._repair.try_edit(use.edit(condition), use.site)
        if attempt is None:
            return None
        for specimen in attempt.unmended[:1] + attempt.broke:
            if readings := self._readings.at(use.site, specimen):
                use.failures.append((specimen, condition.turns(readings)))
        is_near = attempt.mended and not attempt.unmended
        use.interest = min(
            _MOST_INTEREST, use.interest * (_INTEREST_AFTER_A_NEAR_MISS if is_near else _INTEREST_AFTER_A_FAILURE)
        )
        return attempt

    def _plainer(self, use: _Use, condition: Condition) -> list[Attempt]:
        """Return a fix with the same condition that a porter would sooner have meant, if there is one.

        That is one more part of a test that exists, or else the same new `if` on an earlier line.
        """
        if not use.form.words:
            return []
        others = [each for each in self._uses if each.site.function is use.site.function]
        others.sort(key=lambda each: each.form.start)
        parts = [each for each in others if not each.form.words and each.form.line <= use.form.line]
        earlier = [each for each in others if each.form.words == use.form.words and each.form.start < use.form.start]
        for other in parts[::-1] + earlier:
            attempt = self._try(other, condition)
            if attempt and attempt.fits:
                return [attempt]
        return []

    # The uses.

    def _forms(self, site: Site) -> Iterator[Edit]:
        node, file = site.node, site.file
        if isinstance(node, ast.If | ast.While):
            span = file.span(node.test)
            yield Edit(site.piece, *span, f"{operand(file, node.test, 1)} or {_HOLDS}", 1, node.lineno)
            yield Edit(site.piece, *span, f"{operand(file, node.test, _BINDS_AS_AND)} and {_FAILS}", 1, node.lineno)
        if not has_own_lines(file, node):
            return
        start, end = lines_of(file, node)
        margin = margin_of(file, node)
        step = "\t" if margin.endswith("\t") else "    "
        if not isinstance(node, ast.If | ast.Return):
            guarded = f"{margin}if {_FAILS}:\n{indent(file.text[start:end], step)}"
            yield Edit(site.piece, start, end, guarded, 0.8, node.lineno, f"putting `if {_FAILS}:` around")
        is_last = node is block_of(site)[-1] and not isinstance(node, ast.Return | ast.Break | ast.Continue)
        for body, likelihood in self._bodies(site).items():
            new = f"{margin}if {_HOLDS}:\n{margin}{step}{body}\n"
            words = f"adding `if {_HOLDS}: {quoted(body)[1:]}"
            yield Edit(site.piece, start, start, new, likelihood, node.lineno, f"{words} before")
            if is_last and file.text[:end].endswith("\n"):
                yield Edit(site.piece, end, end, new, likelihood / 2, node.end_lineno or node.lineno, f"{words} after")

    def _bodies(self, site: Site) -> dict[str, float]:
        """Guess what a lost `if` does before a statement, and say how likely each guess is."""
        divergence = self._sample.failing[0].divergence
        assert divergence
        readings = self._readings.at(site, self._sample.failing[0])
        integers = [term for term, value in readings[-1].items() if type(value) is int] if readings else []
        additions = self._repair.statement_edits.additions(site.piece.node, site.file)
        found = dict(list(additions.items())[:_MOST_ADDITIONS])
        values = ["0", "1", *(str(ours) for ours, _ in self._repair.facts.differing[:1])]
        differing = {path.rpartition(".")[2] for path in divergence.fields}
        for term in integers:
            if term.rpartition(".")[2] in differing or term in _assigned_in(site):
                found |= {f"{term} {step}": 0.1 for step in _STEPS} | {f"{term} = {each}": 0.15 for each in values}
        if _is_in_a_loop(site):
            found |= {"continue": 0.9, "break": 0.5}
        return found | _returns(site, [term for term in integers if term.isidentifier()], values)


def _assigned_in(site: Site) -> set[str]:
    """Return the variables to which a site's function gives values."""
    names = (node for node in ast.walk(site.piece.node) if isinstance(node, ast.Name))
    return {node.id for node in names if isinstance(node.ctx, ast.Store)}


def _returns(site: Site, variables: list[str], values: list[str]) -> dict[str, float]:
    """Guess how a site's function may return early."""
    assert site.function
    results = [node.value for node in ast.walk(site.function) if isinstance(node, ast.Return) and node.value]
    if not results:
        return {"return": 0.7}
    plain = [site.file.quote(each) for each in results if isinstance(each, ast.Constant | ast.Name)]
    likelihoods = dict.fromkeys(variables, 0.25) | dict.fromkeys(values, 0.4) | dict.fromkeys(plain, 0.6)
    return {f"return {result}": likelihood for result, likelihood in likelihoods.items()}


def _is_in_a_loop(site: Site) -> bool:
    around = site.parent
    return around is not None and (isinstance(around.node, ast.For | ast.While) or _is_in_a_loop(around))
