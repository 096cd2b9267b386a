"""Measures how often Twinrun names the line of a planted fault, how often it offers a right fix, and what that costs.

Run it as `python -m bench.diagnosis [SET]...`. The faults are planted in copies of the ports. The sets `tuning` and
`tuning-slips` are those on which the diagnosis was tuned, and the others are for reporting.
"""

import ast
import importlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import chdir, closing
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from statistics import median
from types import FrameType
from typing import Any
from unittest import mock

import click

from harness.check.checker import try_numbers
from harness.check.conclude import conclude
from harness.check.diagnosis import diagnose
from harness.check.live import LiveComparison
from harness.check.options import Options
from harness.declare.case import Case
from harness.declare.program import open_program
from harness.project import Project
from harness.result import Finding
from harness.support.errors import InputError

from .faults import Fault, Planter, changed_lines
from .slips import ONE_TOKEN, TUNING, UNSEEN, Slip

ROOT = Path(__file__).parent.parent
WORLDS = 300
PATIENCE = 0.5
SHARE_OF_ONE_TOKEN = 0.6
TUNING_CASES = "select_enemy_group scene_zones update_effect_slots use_psynergy snapshot_actors set_food cc_rand"
TUNING_CASES += " entry_gimmick gim_symbol world_map_markers"
OTHER_CASES = "restore_actors init_effect_slot psynergy_targeted psynergy_expire world_map_zone run_scene cc_rand_s"
OTHER_CASES += " set_special_obj set_magic_circle eff_dungeon_entrance sead_draw sead_derived_forms game_scene_states"
OTHER_CASES += " ohr_range read_vli write_vli"


@dataclass(frozen=True)
class Target:
    """A case, and how to load it from the copy as that is at the moment."""

    name: str
    load: Callable[[], Case]
    folder: str
    """Where its port's files are in the copy."""


@dataclass
class Measured:
    """What came of one fault."""

    fault: Fault
    is_named: bool
    fix: str
    """Is "none", "same" if it restores the text, "equal" if the port is then equal in a whole run, or "wrong"."""
    seconds: float


def bundled(name: str) -> Target:
    """Return one of the bundled cases."""
    return Target(name, lambda: Project(Path.cwd()).cases[name], "port")


def held_out_catalogue() -> Any:
    """Import the copy of the held-out set afresh."""
    for module in [name for name in sys.modules if name.startswith("held_out")]:
        del sys.modules[module]
    return importlib.import_module("held_out.catalogue")


def held_out(name: str, machine: str) -> Target:
    """Return the case of one of the held-out routines."""

    def load() -> Case:
        entry = held_out_catalogue().ENTRIES[name]
        case: Case = entry.case(machine, entry.right)
        return case

    return Target(name, load, "held_out/ports")


def comparison_of(target: Target) -> LiveComparison:
    """Set a case up against its stand-in."""
    case = replace(target.load(), patience=PATIENCE)
    assert case.game.stand_in
    return LiveComparison(case, open_program(case.game, case.game.stand_in))


def lines_run(target: Target) -> dict[Path, set[int]]:
    """Return the lines of the port that some seeds run, and those of the constants that such lines name."""
    found: dict[Path, set[int]] = defaultdict(set)
    folder = str(Path.cwd() / target.folder)

    def trace(frame: FrameType, kind: str, argument: object) -> Any:
        if kind == "line":
            found[Path(frame.f_code.co_filename)].add(frame.f_lineno)
        return trace if frame.f_code.co_filename.startswith(folder) else None

    with closing(comparison_of(target)) as comparison, comparison.port.patience_of(None):
        worlds = [comparison.world(comparison.world_id(seed)) for seed in range(30)]
        sys.settrace(trace)
        for world in worlds:
            comparison.port.observe(world)
        sys.settrace(None)
    for file, lines in found.items():
        tree = ast.parse(file.read_text())
        names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node.lineno in lines}
        for node in tree.body:
            if isinstance(node, ast.Assign) and names & {getattr(each, "id", "") for each in ast.walk(node.targets[0])}:
                lines.update(range(node.lineno, (node.end_lineno or 0) + 1))
    return found


def random_faults(target: Target, seed: int) -> Iterator[tuple[Path, Fault]]:
    """Yield random faults in what a case runs. Of those that fail, about six in ten are of one token."""
    random = Random(f"{target.name} {seed}")
    planters = {file: Planter(file.read_text(), lines, random) for file, lines in sorted(lines_run(target).items())}
    seen = set()
    for _ in range(60):
        (file,) = random.choices(list(planters), [len(each.tokens) for each in planters.values()])
        fault = planters[file].fault(random.random() < SHARE_OF_ONE_TOKEN)
        if fault and fault.text not in seen:
            seen.add(fault.text)
            yield file, fault


def written_faults(name: str) -> Iterator[tuple[Path, Fault]]:
    """Yield the held-out set's own wrong ports of a routine, each put in the place of the right one."""
    for wrong in held_out_catalogue().WRONG_PORTS:
        if wrong.right.__name__ != name:
            continue
        file = Path(wrong.right.__code__.co_filename)
        right, theirs = file.read_text(), Path(wrong.port.__code__.co_filename).read_text()
        text = right.replace(_body_of(name, right), _body_of(wrong.name, theirs))
        # A wrong port may use a wrong table, which then takes the place of the right one.
        ours, used = _words(_body_of(name, right)), _words(_body_of(wrong.name, theirs))
        for table in _tables(theirs).keys() & used:
            (old,) = _tables(right).keys() & ours - used
            text = text.replace(_tables(right)[old], _tables(theirs)[table]).replace(table, old)
        imports = [line for line in theirs.split("\n") if line.startswith("from harness")]
        lines = changed_lines(right, text)
        yield file, Fault("written", "\n".join([text, *imports, ""]), lines, is_searched_for=True)


def planted(slip: Slip) -> tuple[Path, Fault]:
    """Return the file of a slip in the copy, and the fault that it is there."""
    file = Path(slip.file.removeprefix("tests/")).resolve()
    right = file.read_text()
    text = right.replace(slip.right, slip.wrong)
    lines = changed_lines(right, text)
    if sorted(slip.right.split("\n")) == sorted(slip.wrong.split("\n")):
        # Of statements that have changed places, either may be called the wrong one.
        pairs = zip(right.split("\n"), text.split("\n"), strict=True)
        lines = frozenset(number for number, (old, new) in enumerate(pairs, 1) if old != new)
    is_one_token = slip in ONE_TOKEN
    return file, Fault("small slip" if is_one_token else "larger slip", text, lines, is_one_token, is_searched_for=True)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _tables(text: str) -> dict[str, str]:
    nodes = [node for node in ast.parse(text).body if isinstance(node, ast.Assign) and isinstance(node.value, ast.List)]
    return {ast.unparse(node.targets[0]): ast.get_source_segment(text, node) or "" for node in nodes}


def _body_of(name: str, text: str) -> str:
    """Return a function's lines after its docstring."""
    node = next(node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef) and node.name == name)
    return "\n".join(text.split("\n")[node.body[0].end_lineno : node.end_lineno])


def first_finding(target: Target, searches: bool) -> tuple[Finding | None, float]:
    """Check a case. Return its first mismatch, and the CPU seconds that its diagnoses took."""
    seconds = 0.0
    real = diagnose.diagnose

    def timed(inquiry: diagnose.Inquiry) -> None:
        nonlocal seconds
        start = time.process_time()
        real(inquiry)
        seconds += time.process_time() - start

    with closing(comparison_of(target)) as comparison, mock.patch.object(diagnose, "diagnose", timed):
        totals = try_numbers(comparison, range(min(WORLDS, comparison.case.worlds)), fail_fast=False, keep=False)
        if not (totals.mismatched or searches):
            return None, 0
        result, _ = conclude(comparison, totals, Options())
    return next((each for each in result["findings"] if each["verdict"] == "mismatch"), None), seconds


def judge_fix(target: Target, finding: Finding, file: Path, right: str) -> str:
    """Apply a finding's diff with `patch`, and say what the port then is."""
    if "diagnosis" not in finding or "fix" not in finding["diagnosis"]:
        return "none"
    patched = Path(finding["port_line"].rpartition(":")[0])
    before = patched.read_text()
    diff = "\n".join(finding["diagnosis"]["fix"]["diff"]) + "\n"
    subprocess.run(["patch", "-s", "-p0"], input=diff, text=True, check=True)
    try:
        if patched.resolve() == file and ast.dump(ast.parse(file.read_text())) == ast.dump(ast.parse(right)):
            return "same"
        with closing(comparison_of(target)) as comparison:
            totals = try_numbers(comparison, range(10_000, 10_000 + WORLDS), fail_fast=True, keep=False)
            result, _ = conclude(comparison, totals, Options(fail_fast=True, diagnose=False))
        return "wrong" if result["verdict"] == "mismatch" else "equal"
    finally:
        patched.write_text(before)


def measure(target: Target, file: Path, fault: Fault, verbose: bool) -> Measured | None:
    """Plant one fault, and check the port. A fault that no world shows gives None."""
    right = file.read_text()
    file.write_text(fault.text)
    try:
        finding, seconds = first_finding(target, searches=fault.is_searched_for)
        if finding is None:
            return None
        named, _, line = finding.get("port_line", "").rpartition(":")
        is_named = bool(named) and Path(named).resolve() == file and int(line) in fault.lines
        measured = Measured(fault, is_named, judge_fix(target, finding, file, right), seconds)
    except (InputError, ImportError, NameError, TypeError, ValueError):  # The port no longer loads.
        return None
    finally:
        file.write_text(right)
    click.echo(
        f"{'ok  ' if is_named else 'MISS'} {target.name:20} {fault.kind:16} fix {measured.fix:5} {seconds:.1f} s"
    )
    if "ended early" in str(finding.get("diagnosis")):
        click.echo(f"   {finding['diagnosis']['reasons']}")
    if verbose and not (is_named and measured.fix in ("same", "equal")):
        new = fault.text.split("\n")
        click.echo("".join(f"   was   {each.strip()}\n" for each in right.split("\n") if each not in new), nl=False)
        click.echo("".join(f"   {each:<5} {new[each - 1].strip()}\n" for each in sorted(fault.lines)), nl=False)
        click.echo(f"   {finding['summary']:.90} -> {finding.get('port_line')} {finding.get('diagnosis', {})!s:.400}")
    return measured


def faults_of(name: str, count: int, seed: int) -> Iterator[tuple[Target, Iterator[tuple[Path, Fault]], int]]:
    """Yield each case of a set, with its faults and how many that fail are wanted."""
    if name in ("tuning", "bundled"):
        for case in (TUNING_CASES if name == "tuning" else OTHER_CASES).split():
            yield bundled(case), random_faults(bundled(case), seed), count
        return
    targets = {
        routine: held_out(routine, "gba" if number % 2 or entry.uses_floats else "ps2")
        for number, (routine, entry) in enumerate(held_out_catalogue().ENTRIES.items())
    }
    if name in ("tuning-slips", "slips"):
        for slip in TUNING if name == "tuning-slips" else UNSEEN:
            yield targets.get(slip.case) or bundled(slip.case), iter([planted(slip)]), 1
        return
    for routine, target in targets.items():
        if name == "written":
            yield target, written_faults(routine), count
        else:
            yield target, random_faults(target, seed), count


def print_figures(label: str, measured: list[Measured]) -> None:
    """Print one row of the figures."""
    if measured:
        fixes = [each.fix for each in measured]
        seconds = [each.seconds for each in measured]
        click.echo(
            f"{label:18} {len(measured):4} faults, line named {sum(each.is_named for each in measured):4}, "
            f"fix: same {fixes.count('same'):3}, equal {fixes.count('equal'):3}, wrong {fixes.count('wrong'):2}; "
            f"CPU seconds: median {median(seconds):.1f}, worst {max(seconds):.1f}"
        )


@click.command()
@click.argument(
    "sets", nargs=-1, type=click.Choice(["tuning", "bundled", "held-out", "written", "tuning-slips", "slips"])
)
@click.option("--count", default=3, help="How many failing faults each case gets.")
@click.option("--seed", default=0, help="Chooses the faults.")
@click.option("--only", multiple=True, help="Take only this case.")
@click.option("--verbose", is_flag=True, help="Show each fault that is missed or not mended.")
def main(sets: tuple[str, ...], count: int, seed: int, only: tuple[str, ...], verbose: bool) -> None:
    """Plant faults, and count the lines that are named and the fixes that are right."""
    sys.dont_write_bytecode = True
    measured: list[Measured] = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for source in ("cases", "port", "standins", "tests/held_out"):
            shutil.copytree(ROOT / source, Path(source).name, ignore=shutil.ignore_patterns("__pycache__"))
        sys.path.insert(0, os.getcwd())
        for name in sets or ("bundled", "held-out", "written", "slips"):
            for target, faults, wanted in faults_of(name, count, seed):
                if not only or target.name in only:
                    results = (measure(target, file, fault, verbose) for file, fault in faults)
                    measured += [each for _, each in zip(range(wanted), filter(None, results), strict=False)]
    for kind in sorted({each.fault.kind for each in measured}):
        print_figures(kind, [each for each in measured if each.fault.kind == kind])
    print_figures("one token", [each for each in measured if each.fault.is_one_token])
    print_figures("all", measured)


if __name__ == "__main__":
    main()
