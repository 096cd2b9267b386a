"""`make bench`: each of Twinrun's paths beside its baseline, in CPU time on one core."""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, TypeVar

import click

from harness.check.checker import try_numbers
from harness.check.conclude import conclude
from harness.check.live import LiveComparison
from harness.check.options import Options
from harness.check.totals import Totals
from harness.declare.builds import Inputs, open_builds
from harness.run.scout import Scouting
from harness.run.tasks import WORKER
from harness.sides.native import rust
from harness.sides.native.interface import Interface
from harness.sides.original import OriginalSide
from harness.sweep.comparison import FunctionComparison
from harness.sweep.subject import FunctionSubject

from . import baselines, loops
from .timing import ROOT, Costs, bundled_case, comparison_of, print_table, timed

World = TypeVar("World")

PARTS = ("generation", "original", "port")
_ENCOUNTERS = "select_enemy_group"
_WORLDS_FOR_THE_PARTS = 5000
_WORLDS_AT_ONCE = 250
_BATCH = 2500
"""About as many worlds as a worker is given at a time."""
_TURNS = 20
"""Two things that are compared take this many turns each, so that a change in the computer's load falls on both."""


class Run(NamedTuple):
    """What the command line asks for."""

    original: Path | None
    scale: float

    def count(self, usual: int) -> int:
        """Return how many worlds or rounds to time."""
        return max(1, round(usual * self.scale))


def batches(worlds: int, size: int) -> Iterator[range]:
    """Yield the first seeds in ranges of one size."""
    for first in range(0, worlds, size):
        yield range(first, min(first + size, worlds))


def _require_equal(name: str, totals: Totals) -> None:
    if totals.failing:
        raise click.ClickException(f"{name} is not equal")


# A Python port, beside the scripts that people write.


def part_by_part(generate: Callable[[int], World], parts: Mapping[str, Callable[[World], object]], run: Run) -> Costs:
    """Time the generating of worlds, and each of the other parts, in a pass of their own."""
    costs: Costs = {}
    worlds = min(run.count(_WORLDS_FOR_THE_PARTS), _WORLDS_FOR_THE_PARTS)
    for seeds in batches(worlds, _WORLDS_AT_ONCE):
        with timed(costs, "generation", worlds):
            made = [generate(seed) for seed in seeds]
        for part, play in parts.items():
            with timed(costs, part, worlds):
                for world in made:
                    play(world)
    return costs


class Script:
    """Times a baseline world by world, as a script runs."""

    def __init__(self, harness: baselines.Careful, worlds: int) -> None:
        self._harness = harness
        self.worlds = worlds
        self.costs: Costs = {}

    def take_turn(self, seeds: range) -> None:
        """Run some of the worlds."""
        with timed(self.costs, "all", self.worlds):
            for walk in map(baselines.generate, seeds):
                if self._harness.run(walk) != baselines.run_port(walk):
                    raise click.ClickException("a baseline finds the port unequal")

    def finish(self, run: Run) -> Costs:
        """Return the costs, with those of the parts."""
        parts = {"original": self._harness.run, "port": baselines.run_port}
        few = run._replace(scale=min(run.scale, self.worlds / _WORLDS_FOR_THE_PARTS))
        return self.costs | part_by_part(baselines.generate, parts, few)


class Diff:
    """Times the whole of `diff` for one case, with its search and its coverage."""

    def __init__(self, comparison: LiveComparison, worlds: int) -> None:
        self._comparison = comparison
        self._totals = Totals()
        self.worlds = worlds
        self.costs: Costs = {}

    def take_turn(self, seeds: range) -> None:
        """Run some of the worlds."""
        with timed(self.costs, "all", self.worlds):
            self._totals.add(try_numbers(self._comparison, seeds, fail_fast=False, keep=False))

    def finish(self, run: Run) -> Costs:
        """Conclude the case, and return the costs with those of the parts."""
        comparison = self._comparison
        with tempfile.TemporaryDirectory() as reports, timed(self.costs, "conclusion", self.worlds):
            result, _ = conclude(comparison, self._totals, Options(reports=Path(reports)))
        if result["verdict"] != "equal":
            raise click.ClickException(f"{comparison.case.name} is not equal")
        self.costs["all"] += self.costs["conclusion"]
        parts = {"original": comparison.original.observe, "port": comparison.port.observe}
        return self.costs | part_by_part(lambda seed: comparison.world(comparison.world_id(seed)), parts, run)


def python_port(run: Run) -> None:
    """Time the encounter routine with its Python port, beside the two baselines and the port alone."""
    encounters = comparison_of(_ENCOUNTERS, run.original)
    rivals: dict[str, Script | Diff] = {
        "Naive harness": Script(baselines.Naive(encounters.program), run.count(500)),
        "Careful script": Script(baselines.Careful(encounters.program), run.count(100_000)),
        "Twinrun, `select_enemy_group`": Diff(encounters, run.count(1_000_000)),
        "Twinrun, `set_food` (stand-in)": Diff(comparison_of("set_food"), run.count(20_000)),
    }
    for turn in range(_TURNS):
        for each in rivals.values():
            each.take_turn(range(each.worlds * turn // _TURNS, each.worlds * (turn + 1) // _TURNS))
    rows = {name: each.finish(run) for name, each in rivals.items()}
    rows["The port alone"] = dict.fromkeys(("port", "all"), rows["Careful script"]["port"])

    def cells(name: str) -> list[str]:
        whole = rows[name]["all"]
        parts = [rows[name].get(part, 0) for part in (*PARTS, "conclusion")]
        ratios = [f"{rows[other]['all'] / whole:,.2f}" for other in ("Naive harness", "Careful script")]
        microseconds = [f"{max(0, cost) * 1e6:,.0f}" for cost in (*parts, whole - sum(parts))]
        return [name, f"{1 / whole:,.0f}", *ratios, *microseconds]

    heads = ["Worlds a second", "Against naive", "Against careful"]
    heads += [f"µs: {part}" for part in (*PARTS, "conclusion", "the rest")]
    print_table(f"The encounter routine, against {encounters.origin}:", heads, map(cells, rows))


# A native port, beside the Python one.


def _build_rust_port(folder: Path) -> Path:
    source, library = shutil.copy(ROOT / "port/native/encounter.rs", folder), folder / "encounter.so"
    (folder / f"{_ENCOUNTERS}.rs").write_text(rust.header(Interface(bundled_case(_ENCOUNTERS)), ""))
    options = ["--edition=2021", "--crate-type=cdylib", "-O", "-Cpanic=abort"]
    subprocess.run(["rustc", *options, source, "-o", library], check=True)
    return library


def _seeds_of(comparison: LiveComparison, worlds: int, may_scout: bool) -> None:
    """Try seeds as a worker does, and then end the comparison's processes, so that their time is counted."""
    scouting = Scouting.of(comparison) if may_scout else None
    with closing(comparison):
        for seeds in batches(worlds, _BATCH):
            if scouting:
                _require_equal(_ENCOUNTERS, scouting.try_numbers(seeds, Options(), WORKER.on_world))
            else:
                _require_equal(_ENCOUNTERS, try_numbers(comparison, seeds, fail_fast=False, keep=False))
        if scouting:
            scouting.close()


def native_port(run: Run) -> None:
    """Time the seeds of the encounter routine with its Rust port and with its Python port."""
    if not shutil.which("rustc"):
        print("The Rust port is not timed, since there is no rustc.\n")
        return
    costs: Costs = {}
    many, few = run.count(300_000), run.count(30_000)
    with tempfile.TemporaryDirectory() as folder:
        library = _build_rust_port(Path(folder))
        ways = [
            ("Python", None, many, False),
            ("Rust", library, many, True),
            ("Rust, with no scout", library, few, False),
        ]
        for name, port, worlds, may_scout in ways:
            comparison = comparison_of(_ENCOUNTERS, run.original, port)
            with timed(costs, name, worlds):
                _seeds_of(comparison, worlds, may_scout)
    rows = [[name, f"{cost * 1e6:.1f}", f"{cost / costs['Python']:.2f}"] for name, cost in costs.items()]
    print_table("The encounter routine's seeds, in all processes:", ["µs a world", "Time against Python"], rows)


# The other paths.


def hooks(run: Run) -> None:
    """Time the original's side of gim_symbol on each of the PS2's tiers, once its code has been translated."""
    costs: Costs = {}
    comparison = comparison_of("gim_symbol")
    count = run.count(comparison.case.worlds)
    worlds = [comparison.world(comparison.world_id(seed)) for seed in range(count + count // 4)]
    hooks_met = 0
    for tier in ("Guest tier", "Python tier"):
        on_python = tier == "Python tier"
        side = OriginalSide(comparison.case, comparison.program, comparison.bound_world, python_tier=on_python)
        with closing(side):
            for world in worlds[count:]:
                side.observe(world)
            hooks_met = 0
            with timed(costs, tier, count):
                for world in worlds[:count]:
                    side.observe(world)
                    hooks_met += side.machine.hooks_met
    rows = [[tier, f"{cost * 1e3:.1f}", f"{costs['Python tier'] / cost:.1f}"] for tier, cost in costs.items()]
    title = f"The original's side of gim_symbol, which meets {hooks_met // count:,} hooks in a world:"
    print_table(title, ["ms a world", "Against the Python tier"], rows)


def tight_loops(run: Run) -> None:
    """Time one loop on each machine of the direct engine, and on the GBA."""
    costs = {name: loops.cost_of_a_round(loop, run.count(2_000_000)) for name, loop in loops.LOOPS.items()}
    rows = [
        [name, f"{costs[name] * 1e9:.1f}", f"{costs[name] / costs[loop.baseline]:.2f}"]
        for name, loop in loops.LOOPS.items()
    ]
    print_table("A tight loop:", ["ns a round", "Time against `gba`"], rows)


def sweep(run: Run) -> None:
    """Time a sweep's random worlds for the right functions of the tests' samples, beside their bare runs."""
    samples = ROOT / "tests/samples/verdicts"
    inputs = Inputs(samples / "gba-original.o", samples / "gba-rebuilt.o", machine="gba")
    keys = open_builds(inputs).select(["right_*"])
    subjects = [FunctionSubject(inputs, key) for key in keys[: run.count(len(keys))]]
    costs: Costs = {}
    for subject in subjects:
        with timed(costs, "Linking and studying", len(subjects)):
            comparison = WORKER.comparison(subject)
        assert isinstance(comparison, FunctionComparison)
        with timed(costs, "The worlds", len(subjects)):
            totals = try_numbers(comparison, range(subject.worlds), fail_fast=False, keep=False)
        with timed(costs, "bare", len(subjects)):
            for seed in range(subject.worlds):
                comparison.run_original(comparison.world(comparison.world_id(seed)))
        with timed(costs, "Concluding and closing", len(subjects)):
            result = comparison.conclude(totals, Options(effort=0))
            WORKER.close(subject)
        if result["verdict"] == "mismatch":
            raise click.ClickException(f"{subject.name} is a mismatch")
    bare = costs.pop("bare")
    costs |= {"All": sum(costs.values()), "The original alone, unchecked": bare}
    rows = [[name, f"{cost * 1e3:.1f}", f"{1 / cost:.0f}"] for name, cost in costs.items()]
    title = f"A sweep of {len(subjects)} small functions, at {subjects[0].worlds} worlds each and with no solver:"
    print_table(title, ["ms a function", "Functions a second"], rows)


def commands(run: Run) -> None:
    """Print the least wall time of five runs of two short commands."""
    for arguments in (["show", _ENCOUNTERS, "--seed", "1"], ["--help"]):
        times = []
        for _ in range(run.count(5)):
            started = time.perf_counter()
            subprocess.run([sys.executable, "-m", "harness", *arguments], check=True, capture_output=True, cwd=ROOT)
            times.append(time.perf_counter() - started)
        print(f"twinrun {arguments[0]}: {min(times):.2f} s")


BENCHMARKS = {
    "python": python_port,
    "native": native_port,
    "hooks": hooks,
    "loops": tight_loops,
    "sweep": sweep,
    "commands": commands,
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option("--original", type=click.Path(exists=True, path_type=Path), help="Golden Sun [default: its stand-in].")
@click.option("--scale", type=click.FloatRange(0, min_open=True), default=1.0, help="Multiplies each count of worlds.")
def main(names: tuple[str, ...], original: Path | None, scale: float) -> None:
    """Run the benchmarks with these names, or all of them, which takes a few minutes."""
    for name in names or BENCHMARKS:
        BENCHMARKS[name](Run(original, scale))


if __name__ == "__main__":
    main()
