"""What the tests of `twinrun init` and `twinrun new` share."""

from contextlib import closing
from dataclasses import replace

from harness.check.live import LiveComparison
from harness.check.world_id import WorldId
from harness.declare.program import open_program
from harness.draft.new import add_case
from harness.draft.scaffold import scaffold
from harness.project import Project
from harness.testing import check

from .machines import halves
from .support import SAMPLES


def project(folder, original=SAMPLES / "gba.elf", machine=None, base=None, symbols=()):
    """Run `init`, and return the project's folder."""
    scaffold(folder, original, machine, base, symbols)
    return folder


def thumb_project(folder, *halfwords):
    """Make a project for a Thumb routine at 0x08000001."""
    code = folder / "code.bin"
    code.write_bytes(halves(*halfwords))
    return project(folder / "p", code, "gba", 0x08000000)


def loaded(folder):
    """Return a project's case named "draft", and its original."""
    found = Project(folder)
    case = found.cases["draft"]
    return case, found.originals[case.game.name]


def drafted(folder, target):
    """Run `new`. Return the case's text, once it is known to declare all that the routine touches."""
    add_case(folder, target, "draft", None, None)
    case, original = loaded(folder)
    with closing(LiveComparison(case, open_program(case.game, original))) as comparison:
        for seed in range(12):
            world = comparison.world(WorldId(seed=seed))
            seen = comparison.original.observe(world, thorough=True)
            assert not seen.stop and not seen.frame(0).strays
        assert comparison.try_world(world).verdict == "mismatch"  # the port is empty
    return (folder / "cases/draft.py").read_text("utf-8")


def verdict(folder, port, confirmed=False):
    """Return the verdict on a port that has this source. `confirmed` deletes the case's guesses first."""
    imports = "from types import SimpleNamespace as Members\nfrom harness.numbers import *\n"
    (folder / "port/draft.py").write_text(imports + port)
    case, original = loaded(folder)
    return check(replace(case, guesses=[]) if confirmed else case, original, worlds=60, fail_fast=True)["verdict"]
