"""The diagnosis of a port in Python: it looks for a fix, and ranks the lines by the evidence if there is none."""

from __future__ import annotations

import ast
from collections.abc import Callable
from contextlib import closing
from functools import partial

from ...result import Diagnosis
from ...sides.python import PythonSide
from .confirm import Confirmation, Confirmer
from .departures import departures
from .experiments import borrowed_values, is_assigned, lines_around_a_missing_store, overruled_conditions
from .fixes import fix_of, in_words
from .inquiry import Inquiry, reasons, shown, suspect
from .lost_conditions import LostConditions
from .port_code import PortCode, Unusable, functions_run
from .probes import Site
from .python_sample import PythonSample
from .ranking import Evidence, by_line, contrasts
from .repair import Attempt, Repair
from .specimens import Specimen
from .trails import Mark, Value

_MOST_LINES_SURVEYED = 60_000
_LONGEST_PATIENCE = 2.0
_PROBES_SLOW_BY = 10
_SHARE_FOR_EDITS = 0.5
_SHARE_FOR_CONDITIONS = 0.16
_SHARE_FOR_PAIRS = 0.06
_LINES_FOR_PAIRS = 3
_SHARE_FOR_AN_EXPERIMENT = 0.08
_MOST_CONFIRMATIONS = 8
_FEW_WORLDS = 4
_MOST_VALUES = 6
_LONGEST_EXPRESSION = 50
_MOST_RIVALS = 2
_LIKELY = 0.25
_WORTH_TELLING = 0.15
_WORTH_OF_AGREEING = 0.8


def diagnose_python(inquiry: Inquiry, port: PythonSide) -> None:
    """Name the faulty line of a finding. Afterwards, the port's code and data are as they were."""
    comparison = inquiry.comparison
    world = comparison.world(inquiry.world_id)
    with port.patience_of(min(_LONGEST_PATIENCE, _PROBES_SLOW_BY * comparison.case.patience)):
        run = functions_run(partial(port.observe, world), _MOST_LINES_SURVEYED)
        try:
            with closing(PortCode(comparison.case, run)) as code:
                sample = PythonSample(comparison, port, code, inquiry.budget(), hangs=inquiry.totals.slow > 0)
                code.open(sample.probes.names())
                _Diagnoser(inquiry, sample).diagnose()
        except Unusable as error:
            inquiry.give_up(f"the port could not be studied, because {error}")


class _Diagnoser:
    def __init__(self, inquiry: Inquiry, sample: PythonSample) -> None:
        self._inquiry = inquiry
        self._sample = sample
        self._budget = sample.budget
        self._sites = sample.sites.all
        lead = sample.add_lead(inquiry.world_id)
        if lead is None:
            raise Unusable("its failure does not show in a plain run of a few steps")
        self._lead = lead
        sample.fill(lead, inquiry.totals, inquiry.options.first_seed)
        self._has_a_port_file = any(not self._sites[place].file.is_case for place in lead.places)
        self._shared = self._places_of_both_sides()
        self._lines, suspicion = self._first_evidence()
        self._repair = Repair(sample, lead, suspicion)
        self._rivals: list[Attempt] = []
        self._nearest: dict[str, Attempt] = {}
        """For each line, its edit that came nearest to being a fix."""

    def _places_of_both_sides(self) -> set[int]:
        """Find the case's code that the original runs too, such as a hook's answer. The fault cannot be there."""
        sample, lead = self._sample, self._lead
        sample.code.close()
        run = functions_run(partial(sample.comparison.original.observe, lead.world), _MOST_LINES_SURVEYED)
        sample.code.reset()
        starts = {(code.co_filename, code.co_firstlineno, code.co_name) for code in run}

        def is_shared(site: Site) -> bool:
            function = site.function
            if function is None or not site.file.is_case:
                return False
            line = min(node.lineno for node in [function, *getattr(function, "decorator_list", ())])
            return (site.file.path, line, getattr(function, "name", "<lambda>")) in starts

        return {site.number for site in self._sites if is_shared(site)}

    def _line_of(self, place: int) -> str:
        site = self._sites[place]
        if place not in self._lead.places or place in self._shared:
            return ""
        return site.file.name_line(site.node.lineno)

    def _usual_match(self, place: int) -> float:
        """Guess how often the original has a site's value, where the port is right. Compilers fold much away."""
        site = self._sites[place]
        if site.file.is_case and self._has_a_port_file:  # It passes on every argument, used or not.
            return 0
        if isinstance(site.node, ast.Constant) or site.text.isupper():
            return 0.15
        is_whole = site.parent is None or not isinstance(site.parent.node, ast.BinOp | ast.UnaryOp)
        return 0.7 if is_whole else 0.45

    def _first_evidence(self) -> tuple[dict[str, Evidence], dict[int, float]]:
        """Weigh the lines and the places by the trails alone."""
        sample = self._sample
        found = contrasts(sample.failing, sample.passing)
        self._departed = departures(sample.failing, sample.passing, self._usual_match)
        lines = by_line(found, self._departed, self._line_of)
        self._inquiry.ranked(lines)
        for line in lines.keys() & lines_around_a_missing_store(sample):
            lines[line].beside = 1
        suspicion = {}
        for place, contrast in found.items():
            if line := self._line_of(place):
                evidence = lines[line]
                mean = (contrast.suspicion + evidence.contrast.suspicion) / 2
                suspicion[place] = mean * (
                    1 + 3 * evidence.departure + 2 * evidence.strayed + 0.3 * evidence.surfaced + evidence.beside
                )
        if self._lead.port.stop and not self._lead.port.stop.slow:
            self._suspect_unfinished(suspicion)
        return lines, suspicion

    def _suspect_unfinished(self, suspicion: dict[int, float]) -> None:
        """An expression that raises leaves no note, so those of a statement that has raised count as having run."""
        raised = {site.statement for site in self._sites if self._line_of(site.number) == self._inquiry.surfaced}
        for statement in sorted(raised, key=lambda each: each.number):
            for site in self._sample.sites.within(statement):
                if site.statement is statement and site.is_watched:
                    self._lead.places.add(site.number)
                    suspicion[site.number] = 2 * max(suspicion.get(site.number, 0), suspicion.get(statement.number, 0))

    def diagnose(self) -> None:
        limit = self._budget.limit_after(_SHARE_FOR_EDITS)
        found = self._find_fix(partial(self._repair.search, limit))
        if not found and not self._inquiry.first:
            self._budget.grow(_SHARE_FOR_CONDITIONS)
            limit = self._budget.limit_after(_SHARE_FOR_CONDITIONS)
            found = self._find_fix(partial(LostConditions(self._sample, self._repair).search, limit))
        if not found and self._lines:
            self._experiment()
            self._weigh_attempts()
            found = self._find_fix(self._search_pairs)
        if found:
            self._report_fix(*found)
        elif self._lines:
            self._report_evidence()
        else:
            self._inquiry.give_up("")

    # Looking for a fix.

    def _search_pairs(self) -> list[Attempt]:
        """Try two edits at once on each of the likeliest lines, with whatever budget is left."""
        edits = {each.edit.piece.file.name_line(each.edit.line): each.edit for each in self._repair.attempts}
        for line in [each for each in self._inquiry.ranked(self._lines) if each in edits][:_LINES_FOR_PAIRS]:
            limit = self._budget.limit_after(_SHARE_FOR_PAIRS)
            if fitting := self._repair.search_pairs(edits[line].piece.file, edits[line].line, limit):
                return fitting
        return []

    def _find_fix(self, search: Callable[[], list[Attempt]]) -> tuple[Attempt, Confirmation] | None:
        """Confirm the edits that a search gives, until one holds. A world that refutes one joins the specimens."""
        inquiry, sample = self._inquiry, self._sample
        confirmer = Confirmer(sample, inquiry.totals, inquiry.options)
        fitting: list[Attempt] = []
        for _ in range(_MOST_CONFIRMATIONS):
            fitting = fitting or search()
            # If one edit could mend all the worlds, then the first finding would have had it.
            if not fitting or inquiry.first or self._budget.left < 0:
                return None
            attempt = fitting.pop(0)
            confirmation = confirmer.confirm(attempt.edit)
            if not confirmation.is_refuted:
                self._rivals = fitting
                return attempt, confirmation
            world_id = confirmation.refuted_by
            specimen = sample.add(world_id, self._lead.thorough) if world_id and world_id not in sample.by_id else None
            for each in [attempt, *fitting] if specimen else ():
                assert specimen
                self._repair.retry(each, specimen)
            attempt.is_refuted = True
            fitting = [each for each in fitting if each.fits]
        return None

    def _report_fix(self, attempt: Attempt, confirmation: Confirmation) -> None:
        inquiry, edit = self._inquiry, attempt.edit
        line = edit.piece.file.name_line(edit.line)
        evidence = self._lines.get(line)
        diagnosis = Diagnosis(
            basis="fix",
            reasons=reasons(self._sample, evidence) if evidence else [],
            values=[],
            surfaced=inquiry.surfaced,
            others=[],
            fix=fix_of(edit, confirmation),
        )
        code = self._sample.code
        if code.modules.consequences(edit.piece, code.is_in_a_body(edit)).touches_declarations:
            diagnosis["reasons"].append(
                "the case's own declarations use this too, and the worlds were made without the fix"
            )
        rivals = {each.edit.piece.file.name_line(each.edit.line): each.edit for each in reversed(self._rivals)}
        for other in [each for each in reversed(rivals) if each != line and rivals[each].new != edit.new][
            :_MOST_RIVALS
        ]:
            diagnosis["others"].append(suspect(other) | {"change": in_words(rivals[other])})
        self._add_values(diagnosis, attempt.site)
        inquiry.name_line(line, diagnosis)

    # Without a fix.

    def _experiment(self) -> None:
        sample, budget = self._sample, self._budget
        ran = [site for site in self._sites if self._line_of(site.number) in self._lines]
        ran.sort(key=lambda site: -self._repair.suspicion_of(site))
        share = _SHARE_FOR_AN_EXPERIMENT * budget.whole
        conditions = [site for site in ran if site.is_condition]
        for site, worth in overruled_conditions(sample, conditions, budget.used + share).items():
            evidence = self._lines[self._line_of(site.number)]
            # Another condition often leads to the same end, such as an early return.
            worth *= 1 - _WORTH_OF_AGREEING * self._departed.agreement.get(site.number, 0)
            if worth > evidence.overruled:
                evidence.overruled, evidence.place = worth, site.number
        assigned = [site for site in ran if is_assigned(site)]
        for site, worth in borrowed_values(sample, assigned, budget.used + share).items():
            evidence = self._lines[self._line_of(site.number)]
            evidence.borrowed = max(evidence.borrowed, worth)

    def _nearness(self, attempt: Attempt) -> float:
        """Say from 0 to 1 how near an edit came to being a fix."""
        alike = [each for each in self._sample.failing if each.signature == self._lead.signature]
        shares = [
            len(attempt.mended) / len(self._sample.failing),
            sum(each in alike for each in attempt.mended) / len(alike),
        ]
        # To mend the only failing world is easy, and to leave few passing ones alone is too.
        support = (len(attempt.mended) + 0.5 * attempt.kept) / (len(attempt.mended) + 0.5 * attempt.kept + 3)
        return float(sum(shares) / 2 * support * 0.4**attempt.broken * min(1, attempt.edit.likelihood) ** 0.4)

    def _weigh_attempts(self) -> None:
        """Add what the edits did to the evidence."""
        lines, nearest = self._lines, self._nearest
        mended: dict[str, set[Specimen]] = {}
        for attempt in self._repair.attempts:
            line = attempt.edit.piece.file.name_line(attempt.edit.line)
            if line not in lines:  # It runs at import.
                lines[line] = Evidence()
                lines[line].contrast = lines[line].contrast._replace(
                    suspicion=min(1, self._repair.suspicion_of(attempt.site)) * 0.7
                )
            evidence = lines[line]
            evidence.weight = self._repair.weight_of(attempt.site)
            evidence.flows = max(evidence.flows, attempt.flows)
            evidence.advanced = max(evidence.advanced, attempt.advances * min(1, attempt.edit.likelihood))
            if attempt.mended and self._nearness(attempt) > evidence.mended:
                evidence.mended, nearest[line] = self._nearness(attempt), attempt
            if not attempt.broken and attempt.edit.likelihood >= _LIKELY:
                mended.setdefault(line, set()).update(attempt.mended)
                evidence.mended_together = len(mended[line]) / max(len(self._sample.failing), _FEW_WORLDS)
        for site in self._sites:
            if site.field == "targets" and isinstance(site.node, ast.Name) and site.function:
                evidence = lines.get(self._line_of(site.statement.number), Evidence())
                evidence.unused = max(evidence.unused, self._repair.facts.is_unused(site, site.node.id))
        for evidence in lines.values():
            if evidence.place >= 0:
                evidence.weight = self._repair.weight_of(self._sites[evidence.place])

    def _report_evidence(self) -> None:
        lines, nearest = self._lines, self._nearest
        line, diagnosis = self._inquiry.weigh(self._sample, lines)
        site = self._sites[lines[line].place] if lines[line].place >= 0 else None
        if line in nearest and not nearest[line].broken and lines[line].mended >= _WORTH_TELLING:
            attempt = nearest[line]
            site = attempt.site
            tried = len(attempt.mended) + len(attempt.unmended)
            partial_fix = (
                f"{in_words(attempt.edit)} mends {len(attempt.mended)} of {tried} failing worlds, but is no whole fix"
            )
            diagnosis["reasons"].insert(0, partial_fix)
        if site:
            self._add_values(diagnosis, site)
        self._inquiry.name_line(line, diagnosis)

    # What a diagnosis shows of a site.

    def _add_values(self, diagnosis: Diagnosis, site: Site) -> None:
        """Add the values around a site, and the original's instruction. A constant has those of where it is read."""
        if site.anchor is None:
            direct = list(self._repair.facts.readers(site))
            indirect = [
                each for reader in direct if reader.anchor is None for each in self._repair.facts.readers(reader)
            ]
            readers = [each for each in direct + indirect if each.number in self._lead.places]
            if not readers:
                return
            site = max(readers, key=self._repair.suspicion_of)
        sites = self._sample.sites
        last: dict[int, Value] = {
            place: value for place, value in self._lead.trail.last.notes if value is not None and value is not Mark.TIE
        }
        on_the_line = [each for each in sites.within(site.statement) if each.node.lineno == site.node.lineno]
        values = {}
        for each in on_the_line:
            is_worth_it = not isinstance(each.node, ast.Constant | ast.UnaryOp | ast.stmt) and "\n" not in each.text
            if is_worth_it and each.number in last and len(each.text) <= _LONGEST_EXPRESSION:
                values[each] = shown(last[each.number])
        # Names say most, and then what is made of the fewest of them.
        chosen = sorted({each.text: each for each in values}.values(), key=lambda each: len(list(ast.walk(each.node))))
        chosen = sorted(chosen[:_MOST_VALUES], key=lambda each: each.file.span(each.node)[::-1])
        diagnosis["values"] = [(each.text, values[each]) for each in chosen]
        is_a_leaf = isinstance(site.node, ast.Constant | ast.Name | ast.Attribute) and not site.is_condition
        focus = site.parent if is_a_leaf and site.parent else site
        near = [each for each in on_the_line if focus in (each, each.parent)]
        if isinstance(focus.node, ast.stmt):
            near = on_the_line
        compares = any(each.is_condition for each in near) or focus.text.startswith(("min(", "max("))
        self._inquiry.add_instruction(diagnosis, self._sample, {each.number for each in near}, compares)
