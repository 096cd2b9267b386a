"""Measures how much longer one case takes among 1,000 cases than among 5.

    python -m bench.large_project [CASES] [ROUNDS]

Each project is made afresh in a temporary folder. Each run is `twinrun diff CASE -j 1` in a process of its own, with
no reports from before. The time is that of the processor, for the command and its worker, in the quickest round.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent
FEW = 5

_GAME = f"""from harness import Executable, Game

GAME = Game("samples", "the samples", "gba", Executable(), stand_in={str(ROOT / "tests/samples/gba.elf")!r})
"""
_IMPORTS = """from harness import Calls, Routine, Struct, World, at, case, given, ptr, s32, skipped, u16
from port import {module}

from .game import GAME
"""
_CASE = '''

class Thing{n}(Struct, size=16):
    kind = at(0, u16)
    a = at(4, s32)


class World{n}(World):
    thing = given(ptr(Thing{n}))


class Calls{n}(Calls[World{n}]):
    @skipped("notify", what=ptr(Thing{n}), how=s32, returns=s32)
    def notify(self, what: Thing{n} | None, how: int) -> int:
        return 1


@case(GAME, World{n}, Routine("guard16", "thing", returns=s32), hooks=Calls{n})
def guard{n}(w: World{n}, calls: Calls{n}) -> int:
    """Tells of a thing of the third kind."""
    return {module}.guard{n}(w.thing, calls.notify)
'''
_PORT = '''

def guard{n}(thing, notify):
    """Tell of a thing of the third kind."""
    if thing.kind == 3:
        return notify(None, 1)
    return 0
'''


def write_project(folder: Path, cases: int, modules: int) -> Path:
    """Write a project that has so many cases in so many modules, each with a module of the port."""
    texts: defaultdict[str, str] = defaultdict(str, {"cases/game.py": _GAME})
    for n in range(cases):
        module = f"part{n % modules}"
        if f"cases/{module}.py" not in texts:
            texts[f"cases/{module}.py"] = _IMPORTS.format(module=module)
        texts[f"cases/{module}.py"] += _CASE.format(n=n, module=module)
        texts[f"port/{module}.py"] += _PORT.format(n=n)
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def seconds_for_one_case(folder: Path) -> float:
    """Run one case of a project that has no reports, and return the processor's time."""
    shutil.rmtree(folder / "reports", ignore_errors=True)
    before = os.times()
    command = [sys.executable, "-m", "harness", "diff", "guard3", "-j", "1"]
    subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True, capture_output=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def main(cases: int = 1000, rounds: int = 3) -> None:
    """Print the time among few cases, and among many for each way to spread them over modules."""
    shapes = [(FEW, FEW), (cases, cases), (cases, max(1, cases // 20)), (cases, max(1, cases // 100)), (cases, 1)]
    with tempfile.TemporaryDirectory() as top:
        folders = [write_project(Path(top, str(number)), *shape) for number, shape in enumerate(shapes)]
        # The rounds take the projects in turn, so that a busy moment does not fall on one of them alone.
        times = [[seconds_for_one_case(folder) for folder in folders] for _ in range(rounds)]
    least = [min(each) for each in zip(*times, strict=True)]
    for (count, modules), seconds in zip(shapes, least, strict=True):
        print(f"{count:>6,} cases in {modules:>5,} modules: {seconds:.2f} s, {seconds / least[0]:.2f} times as long")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
