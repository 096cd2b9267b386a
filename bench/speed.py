"""`make bench`: Twinrun beside two baselines and the port alone, in CPU time on one core."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import click

from harness.check.checker import try_numbers
from harness.check.conclude import conclude
from harness.check.live import LiveComparison
from harness.check.options import Options
from harness.declare.case import Case
from harness.declare.program import open_program
from harness.project import Project
from harness.sides.original import OriginalSide

from . import baselines

World = TypeVar("World")
Costs = dict[str, float]
"""Seconds for one world: for each of PARTS, and for "all"."""

ROOT = Path(__file__).parent.parent
PARTS = ("generation", "original", "port")
_WORLDS_FOR_THE_PARTS = 5000
_WORLDS_AT_ONCE = 50


@contextmanager
def timed(costs: Costs, part: str, worlds: int) -> Iterator[None]:
    """Add the time that the block takes to a part's cost, shared among this many worlds."""
    started = time.process_time()
    yield
    costs[part] += (time.process_time() - started) / worlds


def part_by_part(
    generate: Callable[[int], World], parts: Mapping[str, Callable[[World], object]], worlds: int
) -> Costs:
    """Time the generating of worlds, and each of the other parts, in a pass of their own."""
    costs: Costs = defaultdict(float)
    for first in range(0, worlds, _WORLDS_AT_ONCE):
        with timed(costs, "generation", worlds):
            made = [generate(seed) for seed in range(first, first + _WORLDS_AT_ONCE)]
        for part, run in parts.items():
            with timed(costs, part, worlds):
                for world in made:
                    run(world)
    return costs


def baseline(harness: baselines.Careful, worlds: int) -> Costs:
    """Time a baseline world by world, as a script runs."""
    parts = {"original": harness.run, "port": baselines.run_port}
    costs = part_by_part(baselines.generate, parts, min(worlds, _WORLDS_FOR_THE_PARTS))
    with timed(costs, "all", worlds):
        for walk in map(baselines.generate, range(worlds)):
            if harness.run(walk) != baselines.run_port(walk):
                raise click.ClickException("a baseline finds the port unequal")
    return costs


def twinrun(comparison: LiveComparison, worlds: int) -> Costs:
    """Time the whole of `diff` for one case, with its search and its coverage."""
    costs: Costs = defaultdict(float)
    with tempfile.TemporaryDirectory() as reports, timed(costs, "all", worlds):
        totals = try_numbers(comparison, range(worlds), fail_fast=False, keep=False)
        result, _ = conclude(comparison, totals, Options(reports=Path(reports)))
    if result["verdict"] != "equal":
        raise click.ClickException(f"{comparison.case.name} is not equal")
    parts = {"original": comparison.original.observe, "port": comparison.port.observe}
    return costs | part_by_part(lambda seed: comparison.world(comparison.world_id(seed)), parts, _WORLDS_FOR_THE_PARTS)


def tiers(comparison: LiveComparison) -> Costs:
    """Time the original's side on each of the PS2's tiers, after other worlds have had its code translated."""
    costs: Costs = defaultdict(float)
    count = comparison.case.worlds
    worlds = [comparison.world(comparison.world_id(seed)) for seed in range(count + count // 4)]
    for tier in ("guest", "Python"):
        side = OriginalSide(comparison.case, comparison.program, comparison.bound_world, python_tier=tier == "Python")
        for part, some in (("warming up", worlds[count:]), (tier, worlds[:count])):
            with timed(costs, part, len(some)):
                for world in some:
                    side.observe(world)
    return costs


def wall_time(*arguments: str) -> float:
    """Return the least wall time of five runs of the command."""
    times = []
    for _ in range(5):
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "harness", *arguments], check=True, capture_output=True, cwd=ROOT)
        times.append(time.perf_counter() - started)
    return min(times)


def print_table(rows: dict[str, Costs]) -> None:
    """Print the costs as a Markdown table."""
    naive = rows["Naive harness"]["all"]
    careful = rows["Careful script"]["all"]
    heads = ["", "Worlds a second", "Against naive", "Against careful"]
    heads += [f"µs: {part}" for part in (*PARTS, "the rest")]
    print("| " + " | ".join(heads) + " |\n|---" + "|--:" * (len(heads) - 1) + "|")
    for name, costs in rows.items():
        whole = costs["all"]
        parts = [costs.get(part, 0) for part in PARTS]
        cells = [f"{1 / whole:,.0f}", f"{naive / whole:,.1f}", f"{careful / whole:.2f}"]
        cells += [f"{max(0, cost) * 1e6:,.0f}" for cost in (*parts, whole - sum(parts))]
        print("| " + " | ".join([name, *cells]) + " |")


def comparison_of(case: Case, original: Path | None = None) -> LiveComparison:
    """Set a bundled case up against an original, or else its stand-in."""
    assert case.game.stand_in
    return LiveComparison(case, open_program(case.game, original or case.game.stand_in))


@click.command()
@click.option("--original", type=click.Path(exists=True, path_type=Path), help="Golden Sun [default: its stand-in].")
def main(original: Path | None) -> None:
    """Time Twinrun beside two baselines. This takes a few minutes."""
    cases = Project(ROOT).cases
    encounters = comparison_of(cases["select_enemy_group"], original)
    rows = {
        "Naive harness": baseline(baselines.Naive(encounters.program), 500),
        "Careful script": baseline(baselines.Careful(encounters.program), 50_000),
        "Twinrun, `select_enemy_group`": twinrun(encounters, 1_000_000),
        "Twinrun, `set_food` (stand-in)": twinrun(comparison_of(cases["set_food"]), 100_000),
    }
    rows["The port alone"] = dict.fromkeys(("port", "all"), rows["Careful script"]["port"])
    print(f"The encounter routine, against {encounters.origin}:\n")
    print_table(rows)
    symbol = tiers(comparison_of(cases["gim_symbol"]))
    ratio = symbol["Python"] / symbol["guest"]
    milliseconds = symbol["guest"] * 1e3
    print(f"\ngim_symbol's original side: {milliseconds:.0f} ms a world, {ratio:.1f} times the Python tier's rate")
    print(f"twinrun show: {wall_time('show', 'select_enemy_group', '--seed', '1'):.2f} s")
    print(f"twinrun --help: {wall_time('--help'):.2f} s")


if __name__ == "__main__":
    main()
