"""What the tests of tests/samples/callees.c share: its games and layouts, and ports of it in C."""

import shutil
import subprocess
from contextlib import closing

import pytest

from harness import Allocator, Executable, Free, Game, Struct, World, at, given, maybe, ptr, s32
from harness.check.checker import try_numbers
from harness.check.conclude import conclude
from harness.check.options import Options
from harness.sides.native import c, rust
from harness.sides.native.interface import Interface

from .ports import comparison_with
from .support import MACHINES, SAMPLES

HEAP = [Allocator("allocate"), Free("release")]
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-Wno-unused-parameter"]

_RUSTC = shutil.which("rustc") and subprocess.run(["rustc", "--version"], capture_output=True, text=True).stdout
needs_c = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler, cc")
needs_rust = pytest.mark.skipif(not _RUSTC or int(_RUSTC.split(".")[1]) < 85, reason="needs rustc 1.85 or later")


def on_every_machine(test):
    return pytest.mark.machines_take_turns(pytest.mark.parametrize("machine", MACHINES)(test))


def game_of(machine, source="callees"):
    return Game(source, f"{source}.c", machine, Executable(), stand_in=SAMPLES / f"{source}-{machine}.elf")


def wrong_build(machine):
    return SAMPLES / f"callees-{machine}-wrong.elf"


class Node(Struct):
    value = at(0, s32)
    spare = at(4, s32)
    next = at(8, ptr(lambda: Node), maybe(0))


class Listed(World):
    head = at("list", ptr(Node), maybe(0))
    value = given(s32)


def sample(w, calls):
    """Stand in for the Python port of a case whose port is a file."""
    raise NotImplementedError


def summary(result, verdict="mismatch"):
    """Return the first finding's summary, once the verdict is as expected."""
    assert result["verdict"] == verdict, result["findings"]
    return result["findings"][0]["summary"]


def checked_quickly(chosen, port, worlds=3):
    """Check a case with a file as its port. The first failure ends the check, and is not shrunk."""
    with closing(comparison_with(chosen, port)) as comparison:
        totals = try_numbers(comparison, range(worlds), True, keep=False)
        return conclude(comparison, totals, Options(worlds, fail_fast=True))[0]


def _new_library(folder):
    """Name a new file each time, since an earlier library may still be loaded."""
    return folder / f"port{len(list(folder.iterdir()))}.so"


def in_c(folder, chosen, source):
    """Build a library from C source that includes the case's header."""
    (folder / f"{chosen.name}.h").write_text(c.header(Interface(chosen), ""))
    (folder / "port.c").write_text(source)
    library = _new_library(folder)
    subprocess.run(["cc", "-std=c11", *STRICT, "-shared", "-fPIC", "port.c", "-o", library], cwd=folder, check=True)
    return library


def in_rust(folder, chosen, source):
    """Build a library from Rust source that declares the case's module."""
    (folder / f"{chosen.name}.rs").write_text(rust.header(Interface(chosen), ""))
    (folder / "port.rs").write_text(source)
    library = _new_library(folder)
    options = ["--edition=2021", "--crate-type=cdylib", "-Cpanic=abort", "-Dwarnings"]
    subprocess.run(["rustc", *options, "port.rs", "-o", library], cwd=folder, check=True)
    return library


def with_body(folder, chosen, body, result="int32_t", more_parameters=""):
    """Build a library whose entry point, for a case named `sample`, has this body."""
    includes = '#include <stdio.h>\n#include <stdlib.h>\n#include "sample.h"\n'
    head = f"{result} twinrun_sample(tw_World *w, const tw_Calls *calls{more_parameters})"
    return in_c(folder, chosen, f"{includes}{head} {{\n{body}\n}}\n")
