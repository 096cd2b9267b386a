"""The question that a diagnosis is asked, and the writing down of its answer. Both serve every kind of port."""

from __future__ import annotations

from dataclasses import dataclass

from ...result import Diagnosis, Finding, Suspect
from ..comparison import Comparison
from ..explain.whereabouts import source_around
from ..options import Options
from ..totals import Totals
from ..world_id import WorldId
from .budget import Budget
from .departures import strange_value
from .ranking import Evidence, matching_instruction
from .sample import Sample
from .specimens import Specimen
from .trails import Compared, Mark, Value

_BUDGET_OF_A_LATER_FINDING = 0.1
_WEIGHT_OF_THE_FIRST_FINDINGS_LINE = 2
"""One fault often shows in several ways, so a later finding leans to the line of the first."""
_WEIGHT_OF_AN_ERROR = 4
"""A line that raises is far more often at fault than one that stores a wrong value."""
_WEIGHT_OF_A_SURE_ERROR = 20
"""That is all the more so if it has never run without raising."""
_MOST_OTHERS = 2
_WORTH_OF_ANOTHER = 0.35
"""Another line is named if its score is at least this much of the best."""
_LEAST_TOLD = 0.3
_LARGEST_WITHOUT_HEX = 0xFFFF


@dataclass
class Inquiry:
    """A finding whose faulty line is wanted, with all that the run has learnt."""

    comparison: Comparison
    totals: Totals
    options: Options
    show_code: bool
    world_id: WorldId
    """The world that the finding shows."""
    finding: Finding
    first: Finding | None = None
    """The case's first finding, if this is a later one."""

    def __post_init__(self) -> None:
        self.surfaced = self.finding.get("port_line", "")
        """The line at which the difference came to light."""

    def budget(self) -> Budget:
        """Make the budget of the diagnosis."""
        return Budget(_BUDGET_OF_A_LATER_FINDING if self.first else 1)

    def ranked(self, lines: dict[str, Evidence]) -> list[str]:
        """Order the lines, the likeliest to be at fault first."""
        if self.surfaced in lines:
            evidence = lines[self.surfaced]
            evidence.surfaced = 1
            if "traceback" in self.finding:
                evidence.surfaced = _WEIGHT_OF_AN_ERROR if evidence.contrast.passing else _WEIGHT_OF_A_SURE_ERROR
        favoured = self.first.get("port_line") if self.first else None
        weights = {line: _WEIGHT_OF_THE_FIRST_FINDINGS_LINE if line == favoured else 1 for line in lines}
        return sorted(lines, key=lambda line: -lines[line].score * weights[line])

    def name_line(self, line: str, diagnosis: Diagnosis) -> None:
        """Make the finding point at a line."""
        finding = self.finding
        finding["diagnosis"] = diagnosis
        finding["port_line"] = line
        finding.pop("source", None)
        if source := source_around(line):
            finding["source"] = source

    def give_up(self, reason: str) -> None:
        """Leave the finding's line as it is, and say why no better one is known."""
        if self.surfaced:
            reasons = [reason] if reason else []
            blank = Diagnosis(basis="surface", reasons=reasons, values=[], surfaced=self.surfaced, others=[])
            self.name_line(self.surfaced, blank)

    def weigh(self, sample: Sample, lines: dict[str, Evidence]) -> tuple[str, Diagnosis]:
        """Choose the likeliest line, and begin its diagnosis. There must be some line to choose."""
        best, *rest = self.ranked(lines)
        is_telling = lines[best].is_telling
        if not is_telling and self.surfaced in lines and self.surfaced != best:
            best, rest = self.surfaced, [best, *(line for line in rest if line != self.surfaced)]
        others = [line for line in rest[:_MOST_OTHERS] if lines[line].score >= _WORTH_OF_ANOTHER * lines[best].score]
        diagnosis = Diagnosis(
            basis="surface" if best == self.surfaced and not is_telling else "evidence",
            reasons=reasons(sample, lines[best]),
            values=[],
            surfaced=self.surfaced,
            others=[suspect(line) for line in others],
        )
        return best, diagnosis

    def add_instruction(self, diagnosis: Diagnosis, sample: Sample, places: set[int], compares: bool) -> None:
        """Add the original's instruction that works on the values of some places in the port."""
        side = self.comparison.machine_code
        pointer = matching_instruction([*sample.failing, *sample.passing], places, compares)
        if side is None or pointer is None:
            return
        text = side.program.where(pointer)
        if self.show_code:
            text += f"  {side.traceable.machine.instruction(pointer).text}"
            values = sample.failing[0].trail.original
            if values and pointer in values.compared:
                left, right = values.compared[pointer][-1]
                text += f"  compared {left} with {right}"
        diagnosis["instruction"] = text


def suspect(line: str) -> Suspect:
    """Describe a line that may be at fault."""
    source = source_around(line)
    return Suspect(line=line, text=source["lines"][source["marked"] - source["first"]].strip() if source else "")


def shown(value: Value) -> str:
    """Write a value of the port's."""
    if isinstance(value, Mark):
        return str(value is Mark.TRUE)
    if isinstance(value, int) and abs(value) > _LARGEST_WITHOUT_HEX:
        return f"{value} ({value:#x})" if value.bit_length() <= 128 else f"a number of {value.bit_length():,} bits"
    if isinstance(value, float):
        return f"{value:.9g}"
    return f"{value!r:.60}"


def reasons(sample: Sample, evidence: Evidence) -> list[str]:
    """Put the evidence against a line into words."""
    found = []
    if evidence.overruled >= _LEAST_TOLD:
        found.append("a failing world agrees if a condition here goes the other way")
    if evidence.borrowed >= _LEAST_TOLD:
        found.append("a failing world agrees if this line gives one of the original's values")
    if max(evidence.strayed, evidence.sequel) >= _LEAST_TOLD:
        where = "here" if evidence.strayed >= evidence.sequel else "just before this line"
        found.append(f"{where}, the port first goes another way than the original")
    if evidence.unused:
        found.append("nothing reads the variable that it sets")
    if evidence.beside:
        found.append("near here the original makes a store that the port does not")
    if evidence.departure >= _LEAST_TOLD and (text := _departure(sample.failing, evidence.place)):
        found.append(text)
    contrast = evidence.contrast
    if contrast.failing - contrast.passing >= _LEAST_TOLD and sample.passing:
        deeds: dict[object, str] = {
            None: "run this",
            Mark.TIE: "compare equal values here",
            Mark.TRUE: "take a condition here one way",
            Mark.FALSE: "take a condition here one way",
        }
        deed = deeds.get(contrast.kind, f"have a value here that is {contrast.kind}")
        found.append(
            f"{contrast.failing:.0%} of the failing runs studied {deed}, and {contrast.passing:.0%} of the passing"
        )
    if evidence.flows and not found:
        found.append("what it computes flows into the value that differs")
    return found


def _departure(failing: list[Specimen], place: int) -> str:
    value = strange_value(failing[0].trail, place)
    if isinstance(value, Compared):
        return f"it compares {value.left} with {value.right}, and the original compares one of them with another"
    if value:
        return f"it gives {shown(value)}, a value that the original never has"
    return "it is the first to give a value that the original never has"
