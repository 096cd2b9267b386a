"""The diagnosis of a rebuilt or a native port. Neither can be edited, so its lines are ranked by their trails alone."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from pathlib import Path

from ...image.objects.debug import program_dwarf
from ...result import Diagnosis
from ...sides.native.lines import Followed, LineFollower, can_follow_here
from ...sides.native.side import NativeSide
from ...sides.rebuilt import RebuiltSide
from ...support.user_code import line_name
from ..comparison import Comparison
from ..world_id import WorldId
from .budget import Budget
from .departures import departures
from .inquiry import Inquiry
from .machine_trails import CodeProbe
from .ranking import by_line, contrasts
from .sample import Sample
from .specimens import Specimen, specimen_of
from .trails import Mark, Note, Stretch

_WORK_FOR_A_WORLD = 1500
_WORK_FOR_A_HIT = 25
_WORK_FOR_AN_EVENT = 250
_WORK_FOR_A_NEW_PROCESS = 60_000
_LARGER_SHARES = 3
"""No edits are tried, so the sample gets this many times its usual shares of the budget."""
_HITS_IN_A_LOOP = 1000
_WORD = 1 << 32
_LONG_WORD = 1 << 64


class _CompiledSample(Sample):
    """Specimens whose trails are of one frame each: the failing one, or else the last."""

    def __init__(self, comparison: Comparison, budget: Budget, trace: Callable[[Specimen], Stretch]) -> None:
        super().__init__(comparison, budget)
        self._trace = trace

    def _study(self, world_id: WorldId, thorough: bool) -> Specimen | None:
        port = self.comparison.port
        specimen = specimen_of(
            self.comparison, world_id, lambda world, _, closely: port.observe(world, closely), thorough
        )
        self.budget.used += _WORK_FOR_A_WORLD
        if specimen is None:
            return None
        stop = specimen.port.stop
        if stop and stop.slow and isinstance(port, NativeSide):
            self.budget.used += self.budget.whole  # It has taken seconds, and so may the next.
            return None
        specimen.keep([*(Stretch() for _ in range(specimen.last_frame)), self._trace(specimen)])
        specimen.trail.agreeing = [each for each in specimen.trail.agreeing if each.notes]
        return specimen


def _budget_of(inquiry: Inquiry) -> Budget:
    budget = inquiry.budget()
    budget.whole *= _LARGER_SHARES
    return budget


def _rank(inquiry: Inquiry, sample: Sample, line_of: Callable[[int], str], lead: Specimen) -> None:
    sample.fill(lead, inquiry.totals, inquiry.options.first_seed)
    found = {place: each for place, each in contrasts(sample.failing, sample.passing).items() if place in lead.places}
    departed = departures(sample.failing, sample.passing)
    lines = by_line(found, departed, line_of)
    if not lines:
        inquiry.give_up("")
        return
    line, diagnosis = inquiry.weigh(sample, lines)
    places = {place for place in lead.places if line_of(place) == line}
    inquiry.add_instruction(diagnosis, sample, places, compares=False)
    inquiry.name_line(line, diagnosis)


def diagnose_rebuilt(inquiry: Inquiry, port: RebuiltSide) -> None:
    """Name the faulty line of a rebuilt program, or the faulty instruction if it has no line numbers."""
    budget = _budget_of(inquiry)
    probe = CodeProbe(port, budget)
    program = port.program
    dwarf = program_dwarf(program.path)

    @cache
    def source_line(pointer: int) -> str:
        line = dwarf.line(program.platform.code_address(pointer)) if dwarf else None
        return line_name(str(_found_near(line[0], program.path)), line[1]) if line else ""

    sample = _CompiledSample(inquiry.comparison, budget, lambda each: probe.trace(each.world, each.last_frame)[0])
    lead = sample.add_lead(inquiry.world_id)
    if lead is None:
        inquiry.give_up("")
        return
    line_of = source_line if any(map(source_line, lead.places)) else program.where
    inquiry.surfaced = next(
        (line_of(place) for place in lead.places if program.where(place) == inquiry.surfaced and line_of(place)),
        inquiry.surfaced,
    )
    _rank(inquiry, sample, line_of, lead)


def _found_near(name: str, program: Path) -> Path:
    """Find a source file, which a program names from the folder in which it was compiled."""
    folders = [Path.cwd(), *program.resolve().parents]
    return next((folder / name for folder in folders if (folder / name).is_file()), Path(name))


def diagnose_native(inquiry: Inquiry, port: NativeSide) -> None:
    """Name the faulty line of a shared library."""
    if not can_follow_here():
        inquiry.give_up("a native port's lines are followed only on Linux, on x86-64 and AArch64")
        return
    with LineFollower(port) as follower:
        if not follower.lines:
            inquiry.give_up("the library has no line numbers: build it with -g")
        elif inquiry.totals.slow:
            _name_the_loop(inquiry, follower)
        else:
            _rank_native(inquiry, follower)


def _rank_native(inquiry: Inquiry, follower: LineFollower) -> None:
    budget = _budget_of(inquiry)
    following = dict(pairwise(sorted(follower.lines)))

    def trace(specimen: Specimen) -> Stretch:
        followed = follower.follow(specimen.world, specimen.last_frame)
        budget.used += _WORK_FOR_A_HIT * len(followed.hits) + _WORK_FOR_AN_EVENT * len(followed.events)
        budget.used += len(follower.lines) + (_WORK_FOR_A_NEW_PROCESS if specimen.port.stop else 0)
        return _stretch_of(followed, following)

    sample = _CompiledSample(inquiry.comparison, budget, trace)
    lead = sample.add_lead(inquiry.world_id)
    if lead is None or not lead.trail.last.notes:
        inquiry.give_up("")
        return
    if lead.port.stop or not inquiry.surfaced:
        inquiry.surfaced = follower.lines[lead.trail.last.notes[-1][0]]
    _rank(inquiry, sample, follower.lines.__getitem__, lead)


def _stretch_of(followed: Followed, following: dict[int, int]) -> Stretch:
    """Make notes of hits. What has changed in the registers by one hit is the work of the line before.

    `following` has the place after each. To go on to any other counts as a decision one way.
    """
    notes: list[Note] = []
    counts = [0]
    for number, hit in enumerate(followed.hits):
        if number and number not in followed.events:
            previous = followed.hits[number - 1]
            changed = (now for before, now in zip(previous.registers, hit.registers, strict=True) if now != before)
            # A wider value is an address in this computer, which the original cannot have.
            notes += [(previous.place, each % _WORD) for each in changed if not _WORD <= each < _LONG_WORD - _WORD]
            notes.append((previous.place, Mark.FALSE if following.get(previous.place) == hit.place else Mark.TRUE))
        notes.append((hit.place, None))
        counts.append(len(notes))
    return Stretch(notes, [counts[each] for each in followed.events])


def _name_the_loop(inquiry: Inquiry, follower: LineFollower) -> None:
    """Each world in which a native port never ends costs seconds, so only the one that is known is looked at."""
    world = inquiry.comparison.world(inquiry.world_id)
    frame = max(0, len(inquiry.finding["frames"]) - 1)
    hits = follower.follow(world, frame, never_ends=True).hits
    if not hits:
        inquiry.give_up("")
        return
    # A loop that is too tight for two breakpoints has only one hit.
    lines = [follower.lines[hit.place] for hit in hits[-_HITS_IN_A_LOOP if len(hits) > _HITS_IN_A_LOOP else -1 :]]
    # A loop's test is mostly on its first line.
    line = min(lines, key=lambda line: int(line.rpartition(":")[2]))
    reasons = ["the port was still going round this loop when it was stopped"]
    inquiry.name_line(line, Diagnosis(basis="surface", reasons=reasons, values=[], surfaced=line, others=[]))
