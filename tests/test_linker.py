"""Twinrun's own linker gives two builds one address for each name, and their code still computes what it should."""

from functools import cache
from pathlib import Path

import pytest

from harness.declare.builds import Builds, Inputs
from harness.machine.base import Setup
from harness.machine.create import create_machine
from harness.support.junk import ZEROS
from tests import armeb  # noqa: F401 (it registers its machine)

OBJECTS = Path(__file__).parent / "samples" / "objects"
MACHINES = ["gba", "ps2", "arm", "armeb", "aarch64"]
FORMS = [("O2.a", "O0.a"), ("O2.elf", "O0.elf"), ("O0.elf", "O2.elf"), ("O2.elf", "O0.a"), ("O0.a", "O2.elf")]
EVERYTHING = ["helper", "twice", "negate", "other_unit"]
RESULTS = {
    "plain": [100, 101, 102, 103],
    "statics": [23, 24, 25, 26],
    "counter": [3, 4, 5, 6],
    "other_counter": [40, 39, 38, 37],
    "own_table": [0, 2, 12, 36],
    "foreign_table": [2, 3, 5, 7],
    "letter": list(b"abcd"),
    "static_callee": [2, 5, 8, 11],
    "foreign_callee": [52, 53, 54, 55],
    "inlining": [106, 108, 110, 112],
    "through_table": [1, 0, 5, 0xFFFFFFFE],
    "far_field": [0, 1, 2, 3],
    "cases": [18, 3, 21, 58],
}
POINTERS = {
    "global_address": "shared",
    "common_address": "common_count",
    "static_address": "second",
    "undefined_address": "unknown",
    "function_address": "twice",
    "table_address": "cubes",
    "literal": b"north\0",
    "short_literal": b"r\0",
}


@cache
def builds(machine, original, rebuilt):
    return Builds(Inputs(OBJECTS / f"{machine}-{original}", OBJECTS / f"{machine}-{rebuilt}"))


def pair_of(both, name, run=()):
    (key,) = both.select([name])
    return both.open(key, run)


def call(version, numbers, kind="int"):
    """Return a side's result for each argument, and the callees that were skipped. Each of those returns 7."""
    image, platform = version.program.image, version.program.platform
    convention = platform.convention
    machine = create_machine(platform, Setup(image.segments, convention, platform.stack, image.registers))
    results, skipped = [], []

    def skip(name):
        skipped.append(name)
        machine.put(convention.results[:1], "int", 7)
        return True

    for address, callee in version.skipped.items():
        machine.hook(address, lambda name=callee.name: skip(name))
    for number in numbers:
        machine.begin(ZEROS)
        assert machine.call(version.entry, [(convention.slots(["int"])[0], "int", number)]) == []
        results.append(machine.take(convention.results[:1], kind))
    machine.close()
    return results, skipped


@pytest.mark.parametrize("forms", FORMS, ids="-".join)
@pytest.mark.parametrize("machine", MACHINES)
def test_both_sides_compute_what_the_source_says(machine, forms):
    both = builds(machine, *forms)
    assert both.platform.name == machine
    for name, expected in RESULTS.items():
        pair = pair_of(both, name, EVERYTHING)
        assert not pair.doubts, name
        assert call(pair.original, range(4)) == call(pair.rebuilt, range(4)) == (expected, []), name


@pytest.mark.parametrize("forms", FORMS, ids="-".join)
@pytest.mark.parametrize("machine", MACHINES)
def test_a_pointer_is_the_same_number_on_both_sides(machine, forms):
    for name, meaning in POINTERS.items():
        pair = pair_of(builds(machine, *forms), name)
        (ours,), (theirs,) = (call(side, [1], pair.platform.pointer_kind)[0] for side in (pair.original, pair.rebuilt))
        assert ours == theirs, name
        if isinstance(meaning, str):
            assert pair.place(ours).name == meaning
        else:
            assert pair.place(ours).kind == "constant"
            assert {side.program.image.read(ours, len(meaning)) for side in (pair.original, pair.rebuilt)} == {meaning}


@pytest.mark.parametrize("forms", FORMS, ids="-".join)
@pytest.mark.parametrize("machine", MACHINES)
def test_common_callees_are_skipped_and_an_inlined_one_runs(machine, forms):
    expected = {
        "static_callee": ([8], ["helper"]),
        "undefined_callee": ([8], ["nowhere"]),
        "through_table": ([8], ["negate"]),
        "inlining": ([18], ["other_unit"]),
    }
    for name, outcome in expected.items():
        pair = pair_of(builds(machine, *forms), name)
        assert call(pair.original, [1]) == call(pair.rebuilt, [1]) == outcome, name
    callees = {(each.name, each.runs) for side in (pair.original, pair.rebuilt) for each in side.calls}
    assert callees == {("inlined", True), ("other_unit", False)}


@pytest.mark.parametrize("original", ["O2.a", "O2.elf"])
@pytest.mark.parametrize("machine", MACHINES)
def test_code_is_identical_only_with_its_constants_and_static_callees(machine, original):
    both = builds(machine, original, "changed.a")
    paired = [key for key in both.functions() if key.in_original and key.in_rebuilt]
    differing = {key.name.replace(".c::", ".o::") for key in paired if not both.is_identical(key)}
    changed = {"main.o::helper", "literal", "own_table", "static_callee", "wrong_global"}
    assert differing >= changed
    if original == "O2.a":
        assert differing <= changed | {
            "table_address",
            "through_table",
            "cases",
        }  # They may reach the changed table too.
    assert not differing & {"plain", "twice", "foreign_callee", "undefined_callee", "other_unit"}
    assert [key.name for key in both.functions() if not key.in_original] == ["only_rebuilt"]
    assert "only_original" in [key.name for key in both.functions() if not key.in_rebuilt]


@pytest.mark.parametrize("original", ["O2.a", "O2.elf"])
@pytest.mark.parametrize("machine", MACHINES)
def test_each_side_keeps_its_own_constants(machine, original):
    both = builds(machine, original, "changed.a")
    table = pair_of(both, "own_table")
    assert (call(table.original, [3])[0], call(table.rebuilt, [3])[0]) == ([36], [35])
    text = pair_of(both, "literal")
    ours, theirs = (call(side, [0, 1], text.platform.pointer_kind)[0] for side in (text.original, text.rebuilt))
    assert ours[0] == theirs[0]
    assert ours[1] != theirs[1]
