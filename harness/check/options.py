"""The settings of a run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..result import CaseResult


@dataclass(frozen=True)
class Options:
    """How a run checks each of its cases."""

    worlds: int | None = None
    """How many seeds run. It is None for each case's own number."""
    first_seed: int = 0
    fail_fast: bool = False
    """Whether to stop at the first mismatch, and leave it unshrunk."""
    reports: Path | None = None
    """Where worlds are saved and looked for. If it is None, nothing is written."""
    shard: tuple[int, int] | None = None
    """Which part of the worlds this run takes: its number, from 1, and the number of parts."""
    seconds: float | None = None
    """Run each case for this long, rather than for a number of worlds."""
    disassembly: bool = True
    """Whether the code of a user's game may be shown in the result. That of a stand-in always may."""
    effort: float = 1.0
    """Multiplies the budget of the search. With 0, there is no search."""
    search_seconds: float | None = None
    """How long the checks that follow the seeds may take before the search is cut short, in a timed run."""
    diagnose: bool = True
    """Whether to look for the faulty line and its fix."""
    callees: Sequence[CaseResult] = ()
    """The results of the cases that a case builds on. It is not equal without them."""
    keep: bool = False
    """Whether a recording is being made. The totals then list every world that was tried."""
