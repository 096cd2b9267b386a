"""Twinrun's own linker gives two builds one address for each name, and their code still computes what it should."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

from harness.declare.builds import Builds, Inputs
from harness.machine.base import Setup
from harness.machine.create import create_machine
from harness.platforms.linking import Code
from harness.platforms.ps2 import PS2
from harness.support.junk import ZEROS
from tests.machines import JR_RA, ee, words
from tests.support import MACHINES

pytestmark = pytest.mark.machines_take_turns

COMPILER = shutil.which("arm-none-eabi-gcc")
needs_compiler = pytest.mark.skipif(COMPILER is None, reason="needs arm-none-eabi-gcc")

OBJECTS = Path(__file__).parent / "samples" / "objects"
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


def test_the_upper_half_of_an_address_is_followed_past_a_call_and_through_the_stack():
    code = words(
        ee("lui", rt=8, immediate=0x20),
        ee("jal", immediate=0x1000),
        0,
        ee("sw", rs=29, rt=8, immediate=16),
        ee("addiu", rs=0, rt=8, immediate=1),
        ee("lw", rs=8, rt=4, immediate=12),  # This is no use of it, as the register has another value by now.
        ee("lw", rs=29, rt=9, immediate=16),
        ee("lw", rs=9, rt=2, immediate=-4),
        JR_RA,
        0,
    )
    uses = PS2.linking.scan(Code(code, len(code), 0x100000, [(0, 0)], "little", is_linked=True)).uses
    assert sorted((use.offset, use.target) for use in uses) == [(0, 0x1FFFFC), (4, 0x4000), (28, 0x1FFFFC)]


def compiled(folder, *sources):
    """Return two builds for the GBA, each of one source."""
    paths = [folder / f"{number}.o" for number in range(len(sources))]
    for path, source in zip(paths, sources, strict=True):
        flags = ["-O2", "-mcpu=arm7tdmi", "-mthumb", "-xc", "-c"]
        subprocess.run([COMPILER, *flags, "-o", path, "-"], input=source, text=True, check=True)
    return Builds(Inputs(*paths))


@needs_compiler
def test_a_renamed_static_is_paired_by_its_use(tmp_path):
    both = compiled(
        tmp_path, *(f"static int {name}; int *get(void) {{ return &{name}; }}" for name in ("D_12", "gold"))
    )
    assert both.is_identical(*both.functions())
    pair = pair_of(both, "get")
    assert call(pair.original, [0]) == call(pair.rebuilt, [0])


@needs_compiler
def test_the_wrong_static_is_not_paired_by_its_use(tmp_path):
    source = "static int gold, gems; int *get(void) { return &%s; } int *other(void) { return &%s; }"
    both = compiled(tmp_path, source % ("gold", "gems"), source % ("gems", "gold"))
    assert not any(map(both.is_identical, both.functions()))
    pair = pair_of(both, "get")
    assert call(pair.original, [0]) != call(pair.rebuilt, [0])


@needs_compiler
def test_anchored_variables_in_different_orders_are_a_doubt(tmp_path):
    # GCC keeps the variables in the order in which it first uses them.
    source = """static int a = 1, b = 2, c = 3;
        void set(int n) { *(volatile int *)&a = n; *(volatile int *)&%s = n; *(volatile int *)&%s = n; }
        int add(int n) { a += n; b += a; c += b; return c; }"""
    both = compiled(tmp_path, source % ("b", "c"), source % ("c", "b"))
    assert not both.is_identical(*both.select(["set"]))
    assert "-fno-section-anchors" in pair_of(both, "add").doubts[0]


@needs_compiler
def test_a_changed_private_constant_is_never_just_the_same_pointer(tmp_path):
    source = """static const char first[] = "%s", second[] = "%s";
        const char *get(int n) { return n ? second + n : first; }"""
    both = compiled(tmp_path, source % ("one", "two"), source % ("one", "too"))
    assert not both.is_identical(*both.functions())
    pair = pair_of(both, "get")
    (ours,), (theirs,) = call(pair.original, [1])[0], call(pair.rebuilt, [1])[0]
    assert ours != theirs or pair.place(ours).differs
    assert pair.original.program.image.read(ours, 2) == b"wo"
    assert pair.rebuilt.program.image.read(theirs, 2) == b"oo"
