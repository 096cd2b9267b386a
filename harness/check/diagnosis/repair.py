"""Tries edits of a Python port on the specimens, the most promising first, until one brings them all into agreement."""

from __future__ import annotations

import ast
import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations, count

from ...numbers import s32
from .expression_edits import expression_edits
from .facts import Facts
from .modules import declares
from .number_edits import compared_with, interpolated, literal_at, number_edit
from .port_code import Unusable
from .probes import Site
from .python_sample import Outcome, PythonSample, gets_further, parting_of
from .source import Edit, SourceFile
from .specimens import Specimen, first_gap
from .statement_edits import StatementEdits

_EDITS_IN_A_ROUND = 24
_ROUNDS_BETWEEN_RESETS = 16
_MOST_BROKEN = 2
_FIRST_PASSING = 3
_MOST_GUESSES = 24
"""How many values of one number are worked out from what its other values did."""
_WORK_FOR_A_PROPOSAL = 6
_WORK_FOR_AN_ATTEMPT = 40
_WORK_FOR_A_RESET = 3000
_WORTH_OF_A_RIVAL = 0.3
"""Once an edit fits the specimens, others are still tried while they weigh at least this much beside it."""
_SHARE_FOR_RIVALS = 0.1
_MOST_PAIRED = 40
_WORTH_OF_HELPING = 4
_ENTRIES_WORTH_TRYING = 6
_WORD = 0xFFFF_FFFF
_AT_ONCE = 10
"""The urgency of an edit that is to be tried before any other."""
_IN_A_CASE = 0.15
"""What a line of a case's file weighs, if the port has files of its own."""


@dataclass
class Attempt:
    """What came of one edit."""

    edit: Edit
    site: Site
    weight: float
    """How likely the edit was to be the fix, before it was tried."""
    mended: list[Specimen] = field(default_factory=list)
    unmended: list[Specimen] = field(default_factory=list)
    kept: int = 0
    """How many passing specimens it was tried on, and left passing."""
    broke: list[Specimen] = field(default_factory=list)
    """The passing specimens that it made fail."""
    advances: bool = False
    """Whether it moves the divergence of a failing specimen to later."""
    flows: bool = False
    """Whether it changes the value that differs."""
    is_a_pair: bool = False
    is_refuted: bool = False
    """Whether it has fitted the specimens, and then failed elsewhere."""

    @property
    def broken(self) -> int:
        """How many passing specimens it made fail."""
        return len(self.broke)

    @property
    def fits(self) -> bool:
        """Whether every specimen agrees with it."""
        return bool(self.mended) and not (self.unmended or self.broken or self.is_refuted)


@dataclass(eq=False)
class _Queue:
    """The edits of one site that have not been tried."""

    site: Site
    suspicion: float
    edits: list[tuple[float, int, Edit, float]] | None = None
    """A heap, of each edit's urgency, its number, the edit, and the likelihood that it has as a fix."""
    interest: float = 1
    """It falls as the site's edits come to nothing, and rises if one helps."""
    guesses: int = 0

    @property
    def urgency(self) -> float:
        if self.edits is None:
            return self.suspicion * self.interest
        return -self.edits[0][0] * self.suspicion * self.interest if self.edits else 0


class Repair:
    """The search for a fix of the failure in one specimen, which is called the lead."""

    def __init__(self, sample: PythonSample, lead: Specimen, suspicion: dict[int, float]) -> None:
        """`suspicion` weighs each place that the failing worlds come to."""
        self._sample = sample
        self._budget = sample.budget
        self._lead = lead
        self.facts = Facts(sample, [lead, *(each for each in sample.failing if each is not lead)])
        self.statement_edits = StatementEdits(self.facts)
        self._suspicion = suspicion
        self._has_a_port_file = any(not sample.sites.all[place].file.is_case for place in lead.places)
        self._queues = [_Queue(site, weight) for site in sample.sites.all if (weight := self.suspicion_of(site))]
        self._numbers = count()
        self._proposed: set[tuple[str, int, int, str]] = set()
        self._tried: set[tuple[str, int, int, str]] = set()
        self._rounds = count(1)
        self.attempts: list[Attempt] = []
        # The lead has been shrunk, and so many edits mend it by chance. Another world is a better first test.
        alike = [each for each in sample.failing if each.signature == lead.signature and each is not lead]
        self._first = min(
            (each for each in alike if each.work < 3 * lead.work), key=lambda each: each.work, default=lead
        )

    def weight_of(self, site: Site) -> float:
        """Say what a site counts for, by the file that it is in."""
        return _IN_A_CASE if site.file.is_case and self._has_a_port_file else 1

    def suspicion_of(self, site: Site, depth: int = 0) -> float:
        """Weigh a site. One that runs at import weighs as much as the sites that read what it makes."""
        if site.anchor:
            has_run = site.anchor.number in self._lead.places
            return self._suspicion.get(site.anchor.number, 0) * self.weight_of(site) * has_run
        if depth > 3 or not self._may_be_edited(site):
            return 0
        node = site.piece.node
        if isinstance(node, ast.FunctionDef):  # It is the default of a parameter.
            readers: Iterable[Site] = self._sample.sites.of_piece[site.piece]
            return max((self.suspicion_of(each) for each in readers if each.anchor), default=0)
        weight = max((self.suspicion_of(each, depth + 1) for each in self.facts.readers(site)), default=0)
        if isinstance(node, ast.ClassDef):  # Its values are also read through `__init__`, which leaves no notes.
            weight = max(weight, 0.15)
        value = literal_at(site)
        if value is not None and site.parent is not site.statement and value not in self.facts.seen:
            # It is an entry of a table, and the failing frame has not read it.
            weight *= min(0.4, _ENTRIES_WORTH_TRYING / len(self._sample.sites.of_piece[site.piece]))
        return weight

    def _may_be_edited(self, site: Site) -> bool:
        return isinstance(site.node, ast.expr) and not site.piece.class_name and not declares(site.piece)

    # The search.

    def search(self, limit: float) -> list[Attempt]:
        """Try edits until the work reaches a limit or some fit. Return those that fit, the likeliest first."""
        fitting: list[Attempt] = []
        while self._budget.used < limit:
            least = _WORTH_OF_A_RIVAL * max((each.weight for each in fitting), default=0)
            queues = heapq.nlargest(_EDITS_IN_A_ROUND, self._queues, key=lambda queue: queue.urgency)
            if not queues or queues[0].urgency <= least:
                break
            self._budget.used += len(self._queues) / 2
            floor = max(least, queues[0].urgency / 2)
            for queue in queues:
                attempt = self._try_next(queue) if queue.urgency > floor and self._budget.used < limit else None
                if attempt and attempt.fits:
                    fitting.append(attempt)
                    limit = min(limit, self._budget.limit_after(_SHARE_FOR_RIVALS))
            if next(self._rounds) % _ROUNDS_BETWEEN_RESETS == 0:
                self._sample.code.reset()
                self._budget.used += _WORK_FOR_A_RESET
        return self._likeliest_first(fitting)

    def _likeliest_first(self, fitting: list[Attempt]) -> list[Attempt]:
        """Order the edits that fit. If several values of one number do, the one that the original has comes first.

        Rounding can hide the difference between them in nearly every world, so that no confirmation tells them apart.
        """
        held = [
            each
            for each in fitting
            if self._is_an_operand(each.site)
            and ast.literal_eval(each.edit.new) & _WORD in self.facts.constants_of_the_original
        ]
        settled = {each.site for each in held}
        return sorted(fitting, key=lambda each: (each.site in settled and each not in held, -each.weight))

    def _is_an_operand(self, site: Site) -> bool:
        """Say whether a site spells out an integer that is computed with, and not compared.

        The original tells less of one that is compared, since a compiler turns `x >= 10` into `x > 9` as it pleases.
        """
        return isinstance(literal_at(site), int) and not compared_with(site, self.facts)

    def search_pairs(self, file: SourceFile, line: int, limit: float) -> list[Attempt]:
        """Try two of a line's edits together, until the work reaches a limit. Return the first pair that fits."""

        def promise(attempt: Attempt) -> float:
            helps = attempt.advances or (attempt.mended and not attempt.broken)
            return attempt.edit.likelihood * (_WORTH_OF_HELPING if helps else 1)

        singles = [each for each in self.attempts if each.site.file is file and each.edit.line == line]
        singles = heapq.nlargest(_MOST_PAIRED, (each for each in singles if not each.edit.words), key=promise)
        pairs = combinations(sorted(singles, key=lambda each: each.edit.start), 2)
        for first, second in sorted(pairs, key=lambda pair: -promise(pair[0]) * promise(pair[1])):
            a, b = first.edit, second.edit
            if self._budget.used > limit:
                break
            if a.end > b.start or (a.needs and b.needs and a.needs != b.needs):
                continue
            both = a._replace(end=b.end, new=a.new + file.text[a.end : b.start] + b.new, needs=a.needs or b.needs)
            attempt = Attempt(both, first.site, 0, is_a_pair=True)
            if self._run(attempt) and attempt.fits:
                return [attempt]
        return []

    def try_edit(self, edit: Edit, site: Site) -> Attempt | None:
        """Try an edit that another search proposes. Return None if it has been tried before, or does not load."""
        attempt = Attempt(edit, site, edit.likelihood)
        return attempt if self._run(attempt) else None

    def _try_next(self, queue: _Queue) -> Attempt | None:
        if queue.edits is None:
            queue.edits = []
            for edit in self._edits_of(queue.site):
                self._propose(queue, edit, edit.likelihood)
            return None
        _, _, edit, likelihood = heapq.heappop(queue.edits)
        attempt = Attempt(edit, queue.site, likelihood * queue.suspicion**0.5 * self.weight_of(queue.site))
        last = self._run(attempt)
        if last is None:
            return None
        self.attempts.append(attempt)
        self._learn(queue, attempt, *last)
        return attempt

    def _edits_of(self, site: Site) -> Iterator[Edit]:
        if isinstance(site.node, ast.stmt):
            return self.statement_edits.at(site) if site.is_watched else iter(())
        return expression_edits(site, self.facts)

    def _propose(self, queue: _Queue, edit: Edit, urgency: float) -> None:
        self._budget.used += _WORK_FOR_A_PROPOSAL
        key = edit.piece.file.path, edit.start, edit.end, edit.new
        is_hastened = urgency > edit.likelihood and key not in self._tried
        if edit.new != edit.old and (key not in self._proposed or is_hastened):
            self._proposed.add(key)
            assert queue.edits is not None
            heapq.heappush(queue.edits, (-urgency, next(self._numbers), edit, edit.likelihood))

    def _run(self, attempt: Attempt) -> tuple[Specimen, Outcome] | None:
        """Try an edit on as many specimens as are worth it. Return the first failing one that it does not mend."""
        edit, code = attempt.edit, self._sample.code
        key = edit.piece.file.path, edit.start, edit.end, edit.new
        if key in self._tried:
            return None
        self._tried.add(key)
        try:
            with code.edited(edit):
                return self._run_specimens(attempt)
        except Unusable:
            return None
        finally:
            self._budget.used += _WORK_FOR_AN_ATTEMPT + code.work
            code.work = 0

    def _run_specimens(self, attempt: Attempt) -> tuple[Specimen, Outcome]:
        sample, first = self._sample, self._first
        anchor = attempt.site.anchor
        if anchor and anchor.number not in first.places:
            first = self._lead
        outcome = sample.try_on(first)
        self._count(attempt, first, outcome)
        last = first, outcome
        if not outcome.agrees:
            return last
        passing = [each for each in sample.passing if anchor is None or anchor.number in each.places]
        failing = [each for each in sample.failing if each is not first]
        for specimen in [*passing[:_FIRST_PASSING], *failing, *passing[_FIRST_PASSING:]]:
            outcome = sample.try_on(specimen)
            self._count(attempt, specimen, outcome)
            if specimen.divergence and not outcome.agrees and last[1].agrees:
                last = specimen, outcome
            if not specimen.divergence and not outcome.agrees:
                sample.passing.remove(specimen)  # What has refuted one edit is likely to refute the next.
                sample.passing.insert(0, specimen)
            if attempt.broken >= _MOST_BROKEN:
                break
        return last

    def _count(self, attempt: Attempt, specimen: Specimen, outcome: Outcome) -> None:
        if specimen.divergence is None and outcome.agrees:
            attempt.kept += 1
        elif specimen.divergence is None:
            attempt.broke.append(specimen)
        elif outcome.agrees:
            attempt.mended.append(specimen)
        else:
            attempt.unmended.append(specimen)
            attempt.advances |= gets_further(outcome, specimen)
            is_at_the_same_point = outcome.parting is not None and outcome.parting[:2] == parting_of(specimen)[:2]
            attempt.flows |= is_at_the_same_point and outcome.gap != first_gap(specimen.divergence)

    def retry(self, attempt: Attempt, specimen: Specimen) -> None:
        """Try an edit that has fitted so far on a new specimen."""
        with self._sample.code.edited(attempt.edit):
            outcome = self._sample.try_on(specimen)
        self._count(attempt, specimen, outcome)
        queue = next(each for each in self._queues if each.site is attempt.site)
        self._learn(queue, attempt, specimen, outcome)

    def _learn(self, queue: _Queue, attempt: Attempt, specimen: Specimen, outcome: Outcome) -> None:
        """Let what an edit did steer the search."""
        helps = bool(attempt.mended and attempt.broken < _MOST_BROKEN) or attempt.advances
        if attempt.fits:
            queue.interest = min(queue.interest, 1)
            self._propose_the_originals_number(queue, attempt)
        elif helps and queue.interest < 2:
            queue.interest = 2.5
            for other in self._queues:
                if other.site.statement is queue.site.statement:
                    other.interest = max(other.interest, 1.5)
        elif not isinstance(queue.site.node, ast.stmt):
            queue.interest *= 0.97 if helps or attempt.flows else 0.88
        if literal_at(queue.site) is not None and not (attempt.fits or attempt.is_a_pair):
            self._guess_again(queue, attempt, specimen, outcome)

    def _propose_the_originals_number(self, queue: _Queue, attempt: Attempt) -> None:
        """Once a value of a number fits, have the nearest that the original holds tried next."""
        held = self.facts.constants_of_the_original
        if held and self._is_an_operand(queue.site) and not attempt.is_a_pair:
            tried = ast.literal_eval(attempt.edit.new)
            nearest = min(sorted(map(s32, held)), key=lambda value: abs(value - tried))
            self._propose(queue, number_edit(queue.site, nearest, 0.3, self.facts), _AT_ONCE)

    def _guess_again(self, queue: _Queue, attempt: Attempt, specimen: Specimen, outcome: Outcome) -> None:
        """Work out further values for a number from what one value did."""
        old, tried = literal_at(queue.site), ast.literal_eval(attempt.edit.new)
        values = []
        old_gap = first_gap(specimen.divergence) if specimen.divergence else None
        if old_gap and outcome.gap and attempt.flows:
            values += interpolated(old, tried, old_gap, outcome.gap)
        if attempt.mended and isinstance(old, int):
            step = 1 if tried > old else -1
            # If it has broken a passing world, it has gone too far.
            nearer = [tried - step, (old + tried) // 2]
            further = [tried + step, tried + 2 * step, 2 * tried - old, round(tried + 5 * step, -1)]
            values += nearer if attempt.broken else further
        for value in values:
            if queue.guesses < _MOST_GUESSES and value != old:
                queue.guesses += 1
                self._propose(queue, number_edit(queue.site, value, 0.3, self.facts), 1)
