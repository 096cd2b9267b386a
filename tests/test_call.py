"""`twinrun call`, on every machine."""

import json

import pytest

from harness.platforms.registry import platform

from . import armeb  # noqa: F401 (it registers the machine)
from .commands import run
from .support import MACHINES, SAMPLES


def call(folder, build, *arguments):
    machine = build.partition("-")[0]
    return run(folder, "call", SAMPLES / f"{build}.elf", *arguments, "--machine", machine)


@pytest.mark.parametrize("build", MACHINES)
def test_a_dump_has_the_bytes_in_the_machines_order(tmp_path, build):
    done = call(tmp_path, build, "write_global", "0x01020304", "--dump", "never_declared:4")
    first, dump = done.stdout.splitlines()
    assert done.returncode == 0 and first.startswith("returned 1 (0x1) after ")
    assert dump == "never_declared:4  " + ("01020304" if platform(build).byte_order == "big" else "04030201")


@pytest.mark.parametrize("build", ["arm", "aarch64", "armeb", "armeb-O0"])
def test_doubles_and_longs_are_passed_and_read(tmp_path, build):
    done = call(tmp_path, build, "scale", "1", "2.5d", "0x300000000L", "--returns", "double")
    assert done.stdout.splitlines()[1] == "double result 8.5 (0x4021000000000000)"


def test_a_routine_that_stops_is_placed(tmp_path):
    done = call(tmp_path, "gba", "widen", "0", "--json")
    outcome = json.loads(done.stdout)
    assert (done.returncode, outcome["result"], outcome["where"][:5], outcome["address"] % 2) == (3, None, "widen", 0)
    assert "null pointer" in outcome["outcome"]
