"""What the tests share: sample games, changed copies of the examples, and the command."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import Call, Executable, Game, Rng, Struct, World, at, given, ptr, s32, u8, u16, u32
from harness.check.solve import budget
from harness.project import Project
from harness.support.rewriting import compile_changed
from harness.world.memory import WorldMemory

from .armeb import ARMEB

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests/samples"
MACHINES = [
    "gba",
    "ps2",
    "arm",
    "aarch64",
    "gamecube",
    ARMEB.name,
    "ps1",
    "x86",
    "n64",
]


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    """A module imports this to give the search a small budget."""
    monkeypatch.setattr(budget, "WORK", 150)


def sample_game(build):
    return Game(
        "samples", f"the samples ({build})", build.partition("-")[0], Executable(), stand_in=SAMPLES / f"{build}.elf"
    )


class Thing(Struct, size=16):
    kind = at(0, u16)
    small = at(2, u8)
    a = at(4, s32)
    b = at(8, s32)
    c = at(12, s32)


class WithThing(World):
    thing = given(ptr(Thing))


class Seeds(World):
    seed = at("seed", u32)


def draw(w):
    w.seed = (w.seed * 1103515245 + 12345) % 2**32
    return w.seed >> 16


DRAW = Rng("draw", returns=u32, port=draw)
NOTIFY = Call("notify", what=ptr(Thing), how=s32, returns=s32, answer=1)


def edited(text, edits):
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new)
    return text


def planted(case_name, file, *edits):
    """An example case, loaded with one file changed: old text, new text, and so on."""
    path = ROOT / file
    code = compile_changed(ast.parse(edited(path.read_text(), edits)), str(path))
    return Project(ROOT, {path: code}).cases[case_name]


def copy_of_examples(folder, file=None, *edits):
    for name in ("cases", "port", "standins"):
        shutil.copytree(ROOT / name, folder / name)
    if file:
        (folder / file).write_text(edited((folder / file).read_text(), edits))
    return folder


def environment(**more):
    kept = {name: value for name, value in os.environ.items() if name != "CI" and not name.startswith("GITHUB_")}
    return kept | {"PYTHONIOENCODING": "utf-8"} | more


def command(*arguments):
    return [sys.executable, "-m", "harness", *map(str, arguments)]


def twinrun(*arguments, cwd, stdin=None, **variables):
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 300}
    return subprocess.run(command(*arguments), cwd=cwd, env=environment(**variables), input=stdin, **options)


def refusal(done):
    """The one line of a run that was refused."""
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stdout + done.stderr
    return done.stderr


def sample_project(folder, body, build="gba"):
    """A project whose one module has this body, after GAME and the names of this module."""
    (folder / "cases").mkdir(exist_ok=True)
    head = f"from harness.api import *\nfrom tests.support import *\nGAME = sample_game({build!r})\n"
    (folder / "cases/sample.py").write_text(head + body, "utf-8")
    return folder


def opened(bound_world, space):
    """A world on a stage of its own, which outlasts the plan's next."""
    world_memory = WorldMemory(bound_world.outline)
    world_memory.load(space)
    return bound_world.on(world_memory)
