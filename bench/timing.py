"""What the benchmarks of speed share: a clock, the bundled cases and a way to print a table."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from harness.check.live import LiveComparison
from harness.declare.case import Case
from harness.declare.program import open_program
from harness.project import Project
from harness.sides.ports import port_maker

ROOT = Path(__file__).parent.parent

Costs = dict[str, float]
"""The CPU seconds that each part of some work takes for one world, or for one of whatever is counted."""


def cpu_time() -> float:
    """Return the CPU time of this process, and of those of its children that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


@contextmanager
def timed(costs: Costs, part: str, count: int) -> Iterator[None]:
    """Add the time that the block takes to a part's cost, shared among this many worlds or other things."""
    started = cpu_time()
    yield
    costs[part] = costs.get(part, 0) + (cpu_time() - started) / count


@cache
def bundled_case(name: str) -> Case:
    """Return one of the cases in cases/."""
    return Project(ROOT, wanted=[name]).cases[name]


def comparison_of(name: str, original: Path | None = None, port: Path | None = None) -> LiveComparison:
    """Set a bundled case up against an original, or else its stand-in. `port` is as the option of that name."""
    case = bundled_case(name)
    assert case.game.stand_in
    program = open_program(case.game, original or case.game.stand_in)
    return LiveComparison(case, program, port_maker(port, program))


def print_table(title: str, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a Markdown table, whose first column has names and whose others have figures."""
    print(f"{title}\n\n| " + " | ".join(["", *heads]) + " |\n|---" + "|--:" * len(heads) + "|")
    for cells in rows:
        print("| " + " | ".join(cells) + " |")
    print(flush=True)
