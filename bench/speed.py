"""`make bench`: Twinrun beside two baselines and the port alone, in CPU time on one core."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import click

from harness.check.checker import try_numbers
from harness.check.conclude import conclude
from harness.check.live import LiveComparison
from harness.check.options import Options
from harness.declare.program import open_program
from harness.project import Project
from harness.sides.original import OriginalSide

from . import baselines

T = TypeVar("T")

ROOT = Path(__file__).parent.parent
PARTS = ("generation", "original", "port")
_SAMPLE, _AT_ONCE = 5000, 50
Costs = dict[str, float]
"""Seconds for one world: for each part, and for "all"."""


@contextmanager
def timed(costs: Counter[str], part: str, worlds: int) -> Iterator[None]:
    started = time.process_time()
    yield
    costs[part] += (time.process_time() - started) / worlds  # type: ignore[assignment]


def baseline(harness: baselines.Careful, worlds: int) -> Costs:
    """World by world, as a script runs; then its three parts again."""
    costs = Counter[str]()
    with timed(costs, "all", worlds):
        for walk in map(baselines.generate, range(worlds)):
            if harness.run(walk) != baselines.run_port(walk):
                raise click.ClickException("a baseline finds the port unequal")
    parts = {"original": harness.run, "port": baselines.run_port}
    return {**costs, **part_by_part(baselines.generate, parts, min(worlds, _SAMPLE))}


def part_by_part(generate: Callable[[int], T], parts: Mapping[str, Callable[[T], object]], worlds: int) -> Costs:
    costs = Counter[str]()
    for first in range(0, worlds, _AT_ONCE):
        with timed(costs, "generation", worlds):
            made = [generate(seed) for seed in range(first, first + _AT_ONCE)]
        for part, run in parts.items():
            with timed(costs, part, worlds):
                for world in made:
                    run(world)
    return dict(costs)


def twinrun(comparison: LiveComparison, worlds: int) -> Costs:
    """The whole of `diff` for one case, search and coverage included; then its three main parts again."""
    costs = Counter[str]()
    with tempfile.TemporaryDirectory() as reports, timed(costs, "all", worlds):
        result, _ = conclude(
            comparison, try_numbers(comparison, range(worlds), False, False), Options(reports=Path(reports))
        )
    if result["verdict"] != "equal":
        raise click.ClickException(f"{comparison.case.name} is not equal")
    parts = {"original": comparison.original.observe, "port": comparison.port.observe}
    return {**costs, **part_by_part(lambda seed: comparison.world(comparison.world_id(seed)), parts, _SAMPLE)}


def tiers(comparison: LiveComparison) -> Costs:
    """The case's own worlds, after others have had its code translated."""
    costs, count = Counter[str](), comparison.case.worlds
    worlds = [comparison.world(comparison.world_id(seed)) for seed in range(count + count // 4)]
    for tier in ("guest", "Python"):
        side = OriginalSide(comparison.case, comparison.program, comparison.bound_world, python_tier=tier == "Python")
        for part, some in (("warming up", worlds[count:]), (tier, worlds[:count])):
            with timed(costs, part, len(some)):
                for world in some:
                    side.observe(world)
    return dict(costs)


def elapsed(*arguments: str) -> float:
    """The least wall time of five runs of the command."""

    def once() -> float:
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "harness", *arguments], check=True, capture_output=True, cwd=ROOT)
        return time.perf_counter() - started

    return min(once() for _ in range(5))


def table(rows: dict[str, Costs]) -> None:
    naive, careful = rows["Naive harness"]["all"], rows["Careful script"]["all"]
    heads = (
        "",
        "Worlds a second",
        "Against naive",
        "Against careful",
        *(f"µs: {part}" for part in (*PARTS, "the rest")),
    )
    print("| " + " | ".join(heads) + " |\n|---" + "|--:" * (len(heads) - 1) + "|")
    for name, costs in rows.items():
        whole, parts = costs["all"], [costs.get(part, 0) for part in PARTS]
        cells = [f"{1 / whole:,.0f}", f"{naive / whole:,.1f}", f"{careful / whole:.2f}"]
        cells += [f"{max(0, cost) * 1e6:,.0f}" for cost in (*parts, whole - sum(parts))]
        print("| " + " | ".join([name, *cells]) + " |")


@click.command()
@click.option("--original", type=click.Path(exists=True, path_type=Path), help="Golden Sun [default: its stand-in].")
def main(original: Path | None) -> None:
    cases = Project(ROOT).cases

    def comparison(name: str, path: Path | None = None) -> LiveComparison:
        game = cases[name].game
        assert game.stand_in
        return LiveComparison(cases[name], open_program(game, path or game.stand_in))

    encounters = comparison("select_enemy_group", original)
    measures: dict[str, Callable[[], Costs]] = {
        "Naive harness": lambda: baseline(baselines.Naive(encounters.program), 500),
        "Careful script": lambda: baseline(baselines.Careful(encounters.program), 50_000),
        "Twinrun, `select_enemy_group`": lambda: twinrun(encounters, 1_000_000),
        "Twinrun, `set_food` (stand-in)": lambda: twinrun(comparison("set_food"), 100_000),
    }
    rows = {name: measure() for name, measure in measures.items()}
    rows["The port alone"] = dict.fromkeys(("port", "all"), rows["Careful script"]["port"])
    print(f"The encounter routine, against {encounters.origin}:\n")
    table(rows)
    guest, python = map(tiers(comparison("gim_symbol")).__getitem__, ("guest", "Python"))
    print(
        f"\ngim_symbol's original side: {guest * 1e3:.0f} ms a world, {python / guest:.1f} times the Python tier's rate"
    )
    print(
        f"twinrun show: {elapsed('show', 'select_enemy_group', '--seed', '1'):.2f} s; --help: {elapsed('--help'):.2f} s"
    )


if __name__ == "__main__":
    main()
