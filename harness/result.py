"""A run's result: plain data, which results.json holds and reporters only draw. See docs/formats.md."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, NotRequired, TypedDict

FORMAT = 1

Verdict = Literal["equal", "mismatch", "inconclusive"]
Against = Literal["original", "recording", "stand-in"]


class Lane(TypedDict):
    """One side's call or draw."""

    text: str
    site: str
    is_draw: bool


class Row(TypedDict):
    number: int
    original: Lane | None
    port: Lane | None
    same: bool
    first: bool
    """Whether this is the first divergence."""


class FieldRow(TypedDict):
    path: str
    before: str
    original: str
    port: str
    original_site: str
    port_site: str
    note: str


class FrameView(TypedDict):
    number: int
    rows: list[Row]
    events: int
    fields: list[FieldRow]
    more_fields: int


class Source(TypedDict):
    """Some lines of the port."""

    file: str
    first: int
    lines: list[str]
    marked: int


class Finding(TypedDict):
    """One cause of failure, with one world that shows it."""

    verdict: Verdict
    summary: str
    count: int
    seed: int | None
    label: str
    """Which world this is."""
    replay: str
    world: dict[str, Any]
    more_fields: int
    frames: list[FrameView]
    """Up to and including the one that differs."""
    many_frames: bool
    cause: NotRequired[str]
    traceback: NotRequired[str]
    port_line: NotRequired[str]
    source: NotRequired[Source]
    decision: NotRequired[str]
    trace: NotRequired[list[str]]
    marks: NotRequired[dict[str, list[tuple[float, float, str]]]]


class Missing(TypedDict):
    where: str
    direction: str
    code: str
    instruction: str
    tests: list[str]


class Branches(TypedDict):
    reached: int
    total: int
    exempted: int
    missing: list[Missing]
    taken: list[str]
    """Each reached direction, so that shards can be merged."""


class Line(TypedDict):
    where: str
    text: str
    state: Literal["reached", "unreached", "partial", "exempt"]


class Exempt(TypedDict):
    what: str
    why: str


class CaseResult(TypedDict):
    name: str
    game: str
    against: Against
    origin: str
    port: str
    verdict: Verdict
    worlds: int
    excluded: dict[str, int]
    saved: int
    searched: int
    first_seed: int
    seconds: float
    floats: str
    failing: int
    failing_seeds: list[int]
    branches: Branches
    doubts: list[str]
    """Why the case is inconclusive, beside its findings and missing branches."""
    findings: list[Finding]
    exemptions: list[Exempt]
    image_reads: list[str]
    notes: list[str]
    listing: list[Line]
    observed: bool
    """Whether the original had any effect at all."""
    fingerprint: str
    partial: bool


class Survivor(TypedDict):
    line: int
    change: str


class Mutation(TypedDict):
    file: str
    caught: int
    total: int
    survivors: list[Survivor]


class Results(TypedDict):
    format: int
    cases: list[CaseResult]
    partial: bool
    repeat: str
    shard: NotRequired[tuple[int, int]]
    mutation: NotRequired[list[Mutation]]


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    found = set(verdicts)
    return "mismatch" if "mismatch" in found else "inconclusive" if "inconclusive" in found else "equal"


def judge(result: CaseResult, whole: bool = True) -> Verdict:
    """A shard is not `whole`: what all worlds together must show is left to the merge."""
    unproven = whole and bool(result["branches"]["missing"] or not result["observed"])
    doubted = unproven or result["doubts"] or result["partial"] or result["failing"]
    return worst([*(finding["verdict"] for finding in result["findings"]), "inconclusive" if doubted else "equal"])


def exit_status(results: Results) -> int:
    verdict = worst(case["verdict"] for case in results["cases"])
    return 1 if verdict == "mismatch" else 3 if verdict == "inconclusive" or results["partial"] else 0
