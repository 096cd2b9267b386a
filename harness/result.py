"""A run's result. It is plain data, which results.json holds and which reporters only draw.

A key that is added here must be `NotRequired`, so that stored results still open. docs/formats.md describes the file.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, NotRequired, TypedDict, TypeVar

FORMAT = 1

Verdict = Literal["equal", "mismatch", "inconclusive"]
Against = Literal["original", "recording", "stand-in"]
Unrun = Literal["identical", "exempt", "only original", "only rebuilt"]
"""Why a sweep has not run a function."""


class Lane(TypedDict):
    """One side's call or draw, as text."""

    text: str
    site: str
    is_draw: bool


class Row(TypedDict):
    """A line of the table that puts both sides' calls and draws beside each other."""

    number: int
    original: Lane | None
    port: Lane | None
    same: bool
    first: bool
    """Whether this is where the sides first part."""


class FieldRow(TypedDict):
    """A field's value before a frame and on each side, with the places in the code that last wrote it."""

    path: str
    before: str
    original: str
    port: str
    original_site: str
    port_site: str
    note: str


class FrameView(TypedDict):
    """As much of one frame as a report shows."""

    number: int
    rows: list[Row]
    events: int
    """How many rows there would be if none were left out."""
    fields: list[FieldRow]
    more_fields: int
    """How many fields were left out."""


class Source(TypedDict):
    """Some lines of the port's source."""

    file: str
    first: int
    """The number of the first of `lines`."""
    lines: list[str]
    marked: int
    """The number of the line that the finding points at."""


class Fix(TypedDict):
    """A small change to a Python port, with which no world that was tried is a mismatch."""

    change: str
    """The change in words, such as "`6` to `5` on line 86"."""
    diff: list[str]
    """The lines of a unified diff."""
    worlds: int
    """How many seeds or rows were run again on both sides with the change, and were equal."""
    untried: int
    """How many of the run's seeds or rows were not run again, or could not be compared."""
    others: int
    """How many shrunk, saved and searched worlds were equal with it too."""
    searched: int
    """How many more the solver then made for the changed port. With 0, the solver has not looked at it."""


class Suspect(TypedDict):
    """A line that may be at fault, though less likely than the finding's own."""

    line: str
    text: str
    """What the line says, if its file can be read."""
    change: NotRequired[str]
    """A change there that also mends the few worlds on which changes are first tried."""


class Diagnosis(TypedDict):
    """Why a finding's `port_line` is taken to be at fault."""

    basis: Literal["fix", "evidence", "surface"]
    """With "surface", nothing is known of the line but that the difference came to light there."""
    reasons: list[str]
    values: list[tuple[str, str]]
    """Expressions of the line, each with the value that it last had before the sides parted."""
    surfaced: str
    """The line at which the difference came to light."""
    others: list[Suspect]
    instruction: NotRequired[str]
    """The original's instruction that works on the same values as the line."""
    fix: NotRequired[Fix]


class Finding(TypedDict):
    """One cause of failure, with one world that shows it."""

    verdict: Verdict
    summary: str
    count: int
    """How many worlds failed for this cause."""
    seed: int | None
    label: str
    """Which world this is."""
    replay: str
    """The command that shows this world again."""
    world: dict[str, Any]
    """The world's fields that are not zero, by path."""
    more_fields: int
    """How many of them were left out."""
    frames: list[FrameView]
    """The last few frames, up to and including the one that differs."""
    many_frames: bool
    """Whether the case calls its routine more than once in a world."""
    cause: NotRequired[str]
    """The likely cause, or what to change in the case."""
    traceback: NotRequired[str]
    port_line: NotRequired[str]
    """The line that is most likely at fault, as FILE:LINE. In code without line numbers, it is an instruction."""
    diagnosis: NotRequired[Diagnosis]
    source: NotRequired[Source]
    decision: NotRequired[str]
    """The last comparison that the original made before the sides parted."""
    trace: NotRequired[list[str]]
    """The original's instructions around that point."""
    marks: NotRequired[dict[str, list[tuple[float, float, str]]]]
    """For each side, the points of the case's picture."""


class Missing(TypedDict):
    """A branch direction that no world reached. The first three keys are what `Unreached` takes."""

    where: str
    direction: str
    code: str
    instruction: str
    tests: list[str]
    """The fields that the branch tests."""


Deadness = Literal["never", "no wider", "other inputs", "wider", "unknown"]
"""What would reach a dead direction.

That is no world at all; no wider range of a number; no number, but perhaps a pointer, a kept value or a hook; a wider
range; or it is not known.
"""


class Dead(TypedDict):
    """A branch direction that the solver has waived, because no world of the case can take it."""

    where: str
    direction: str
    reach: Deadness
    tests: list[str]
    """The fields that the branch tests."""
    behind: int
    """How many directions lie in code that only this one leads to."""


class Callee(TypedDict):
    """A routine whose own case another case builds on."""

    case: str
    directions: list[str]
    """The directions that the caller's worlds have missed, and that only this callee leads to."""
    objections: list[str]
    """Why the callee's case cannot speak for those, such as an input that is outside its ranges."""


class Branches(TypedDict):
    """The coverage of the original, counted in branch directions."""

    reached: int
    total: int
    exempted: int
    missing: list[Missing]
    taken: list[str]
    """The name of each reached direction, so that shards can be merged."""
    waived: NotRequired[int]
    """How many directions are dead. They are in the total, and are neither reached, exempted nor missing."""
    dead: NotRequired[list[Dead]]
    callees: NotRequired[list[Callee]]
    borrowed: NotRequired[list[str]]
    """The directions that count as reached because a callee's own case has reached them. They are not in `taken`."""


class Line(TypedDict):
    """An instruction in the listing of the original. A partial one is a branch with a missing direction."""

    where: str
    text: str
    state: Literal["reached", "unreached", "partial", "exempt"]


class Exempt(TypedDict):
    """Something that was left unchecked, and the case's reason."""

    what: str
    why: str


class Premise(TypedDict):
    """Something that a proof takes for granted."""

    kind: Literal["range", "precondition", "hook", "summary", "sharing"]
    what: str


class Searched(TypedDict):
    """What came of the solver's search, besides its worlds."""

    paths: int
    """How many different paths were followed."""
    work: int
    premises: NotRequired[list[Premise]]
    """What the proof rests on, besides the exemptions. Only a proved case has it."""
    not_proved: NotRequired[list[str]]
    """Why the proof stopped."""
    unsettled: NotRequired[list[str]]
    """The questions that were still open then."""


class Change(TypedDict):
    """How a function of a sweep compares with the baseline."""

    was: Verdict | Unrun | Literal["absent"]
    is_worse: bool


class CaseResult(TypedDict):
    """What came of checking one case against one original."""

    name: str
    game: str
    against: Against
    origin: str
    """What the original was, in words."""
    port: str
    """The name of the port's file. It is empty for the case's own Python port."""
    verdict: Verdict
    worlds: int
    """How many seeds or rows ran. The next three keys count worlds that are not among these."""
    excluded: dict[str, int]
    saved: int
    searched: int
    first_seed: int
    seconds: float
    floats: str
    """The float model. It is empty on a machine that has no choice of them."""
    failing: int
    failing_seeds: list[int]
    branches: Branches
    doubts: list[str]
    """Why the case is inconclusive, besides its findings and missing branches."""
    findings: list[Finding]
    exemptions: list[Exempt]
    image_reads: list[str]
    """The data of the original's file that was read and is not declared, such as tables in ROM."""
    notes: list[str]
    listing: list[Line]
    observed: bool
    """Whether the original had any effect at all."""
    fingerprint: str
    """Changes with the case, the port and the original."""
    partial: bool
    """Whether the run was interrupted before this case had finished."""
    error: NotRequired[str]
    """Why the case could not be run. It is among the doubts too."""
    pending: NotRequired[bool]
    """Whether this is a shard in which nothing failed. It is inconclusive until `merge` has judged the coverage."""
    proved: NotRequired[bool]
    """Whether the sides are equal in every world of the case. It is there only if true, beside an equal verdict."""
    search: NotRequired[Searched]
    rests_on: NotRequired[list[str]]
    """The cases that it builds on, and those that they do. It is equal only if they all are."""
    kept: NotRequired[str]
    """When it was run, if `--changed` has kept it from an earlier run."""
    unit: NotRequired[str]
    """The object or the source file that a function is in. Only a sweep's results have this and the keys below."""
    symbol: NotRequired[str]
    size: NotRequired[int]
    """The bytes of the original's code."""
    change: NotRequired[Change]


class Survivor(TypedDict):
    """A planted fault that no world caught."""

    line: int
    change: str
    proved: NotRequired[bool]
    """Whether each case that runs the change was proved with it, so that it changes nothing within their ranges."""


class Mutation(TypedDict):
    """What came of planting faults in one file of a port."""

    file: str
    caught: int
    total: int
    survivors: list[Survivor]


class PassedOver(TypedDict):
    """A function that a sweep has not run, and that so has no verdict."""

    name: str
    unit: str
    symbol: str
    size: int
    state: Unrun
    why: NotRequired[str]
    """The reason that the settings give for an exempt function."""
    change: NotRequired[Change]


class Sweep(TypedDict):
    """What a sweep has found besides its verdicts."""

    origin: str
    """What was compared, in words."""
    fingerprint: str
    """Changes with either build and with the settings."""
    passed_over: list[PassedOver]
    baseline: NotRequired[str]
    """The results that this sweep was compared with. Each function then has a `change`."""


class StatusLink(TypedDict):
    """Leads from the report of one run to the page that has the latest result of every case."""

    page: str
    other_cases: int
    """How many cases have a result there, and were no part of this run."""


class Results(TypedDict):
    """The whole of results.json."""

    format: int
    cases: list[CaseResult]
    partial: bool
    repeat: str
    """The command that runs the same again."""
    shard: NotRequired[tuple[int, int]]
    mutation: NotRequired[list[Mutation]]
    sweep: NotRequired[Sweep]
    status: NotRequired[StatusLink]


_Function = TypeVar("_Function", CaseResult, PassedOver)


def in_order(functions: Iterable[_Function]) -> list[_Function]:
    """Sort the functions of a sweep as results.json has them: by unit, and then by name."""
    return sorted(functions, key=lambda function: (function["unit"], function["name"]))


def has_a_fix(finding: Finding) -> bool:
    """Say whether a finding comes with a change that mends every world that was tried."""
    return "diagnosis" in finding and "fix" in finding["diagnosis"]


def is_bad_input(result: CaseResult) -> bool:
    """Say whether a case could not be run. A function of a sweep that cannot be run is merely inconclusive."""
    return "error" in result and "unit" not in result


def is_excused(result: CaseResult) -> bool:
    """Say whether a result cannot fail the run, because it is no worse than in the baseline."""
    return "change" in result and not result["change"]["is_worse"]


def lost_functions(results: Results) -> list[PassedOver]:
    """Return the functions that were right in the baseline, and that one of the builds now lacks."""
    passed_over = results["sweep"]["passed_over"] if "sweep" in results else []
    return [each for each in passed_over if "change" in each and each["change"]["is_worse"]]


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """Return the verdict of a whole that is made of parts with these verdicts."""
    found = set(verdicts)
    if "mismatch" in found:
        return "mismatch"
    if "inconclusive" in found:
        return "inconclusive"
    return "equal"


def judge(result: CaseResult, whole: bool = True) -> Verdict:
    """Work out a case's verdict from its evidence.

    A shard is not `whole`: what all worlds together must show, such as the coverage, is left to the merge.
    """
    verdicts = [finding["verdict"] for finding in result["findings"]]
    if result["doubts"] or result["partial"] or result["failing"]:
        verdicts.append("inconclusive")
    if whole and (result["branches"]["missing"] or not result["observed"]):
        verdicts.append("inconclusive")
    return worst(verdicts)
