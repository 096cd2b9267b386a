"""Cases with floats on the N64: which worlds count, and which ports are right."""

import subprocess
from contextlib import closing

import pytest

from harness import Executable, Game, Routine, Struct, World, at, case, f32, floats, given, ints, one_of, ptr, s32, u32
from harness.check.live import LiveComparison
from harness.check.options import Options
from harness.declare.program import open_program
from harness.numbers import Float32, N64Float
from harness.run.record import record
from harness.testing import check
from harness.world.free_floats import AVOIDED

from .machines import JR_RA
from .n64 import CODE, vr, words
from .support import ROOT, sample_project, short_search, twinrun  # noqa: F401 (a fixture)

AT, V0, A0, T6, T7 = 1, 2, 4, 14, 15
GAME = Game("raw", "Some words", "n64", Executable(base=CODE))
QUOTIENT = words(JR_RA, vr("div.s", rt=14, rd=12))
PRODUCT = words(JR_RA, vr("mul.s", rt=14, rd=12))
TO_UNSIGNED = words(
    *(vr("cfc1", rt=T6, rd=31), vr("addiu", 0, T7, immediate=1), vr("ctc1", rt=T7, rd=31), vr("cvt.w.s", rd=12, sa=4)),
    *(
        vr("cfc1", rt=T7, rd=31),
        vr("andi", T7, T7, immediate=0x78),
        vr("beq", T7, immediate=2),
        vr("mfc1", rt=V0, rd=4),
    ),
    *(vr("addiu", 0, V0, immediate=-1), vr("ctc1", rt=T6, rd=31), JR_RA, 0),
)
"""The start of IDO's conversion to an unsigned integer. It looks for an overflow, on which the console has trapped."""


class Free(World):
    a = given(f32)
    b = given(f32)


def ranged(first, second):
    class Ranged(World):
        a = given(f32, first)
        b = given(f32, second)

    return Ranged


def declared(world, port, returns=f32, worlds=200):
    return case(GAME, world, Routine(CODE, "a", "b", returns=returns), worlds=worlds)(lambda w, calls: port(w.a, w.b))


@pytest.fixture
def run(tmp_path):
    def run(code, *declaration, **options):
        (tmp_path / "code.bin").write_bytes(code)
        return check(declared(*declaration, **options), tmp_path / "code.bin")

    return run


@pytest.mark.parametrize("number", [Float32, N64Float])
def test_floats_with_no_range_keep_clear_of_traps(run, number):
    result = run(QUOTIENT, Free, lambda a, b: number(a) / b, worlds=600)
    assert result["verdict"] == "equal"
    assert 0 < result["excluded"][AVOIDED] < 60


def test_a_proof_names_the_worlds_that_it_leaves_out(run):
    result = run(QUOTIENT, Free, lambda a, b: Float32(a) / b)
    assert result["proved"] and AVOIDED in [premise["what"] for premise in result["search"]["premises"]]


@pytest.mark.parametrize(
    "port",
    [
        lambda a, b: Float32(a) * (1 / Float32(b)),
        lambda a, b: Float32(min(a, 1e30)) / b,
        lambda a, b: Float32(0 if 0 < a < 1e-30 else a) / b,
        lambda a, b: Float32(a) / (1 if b == 4711.25 else b),
    ],
)
def test_a_wrong_port_is_found_among_the_other_worlds(run, port):
    assert run(QUOTIENT, Free, port)["verdict"] == "mismatch"


@pytest.mark.parametrize(
    ("first", "second", "cause"), [(floats(-1, 1), floats(-1, 1), "0 / 0"), (one_of(1.0, 1e-40), 2.0, "denormal")]
)
def test_a_trap_within_declared_ranges_is_named(run, first, second, cause):
    result = run(QUOTIENT, ranged(first, second), lambda a, b: N64Float(a) / b)
    assert result["verdict"] == "inconclusive" and cause in result["findings"][0]["summary"]


def test_a_range_across_zero_has_no_denormals_but_has_small_numbers(run):
    world = ranged(floats(-100, 100), floats(-100, 100))
    assert run(PRODUCT, world, lambda a, b: Float32(a) * b)["verdict"] == "equal"
    assert run(PRODUCT, world, lambda a, b: Float32(0 if 0 < a < 1e-10 else a) * b)["verdict"] == "mismatch"


@pytest.mark.parametrize(("number", "verdict"), [(Float32, "mismatch"), (N64Float, "equal")])
def test_a_port_must_flush_where_the_ranges_underflow(run, number, verdict):
    world = ranged(floats(1e-22, 1e-18), floats(1e-22, 1e-18))
    assert run(PRODUCT, world, lambda a, b: number(a) * b)["verdict"] == verdict


def test_the_overflow_that_ido_looks_for_is_a_dead_direction(run):
    result = run(TO_UNSIGNED, ranged(floats(0, 1e9), 0.0), lambda a, b: int(a), returns=u32)
    assert (result["verdict"], result["branches"]["reached"], result["branches"]["total"]) == ("equal", 1, 2)


def test_a_float_with_no_range_is_found_behind_a_pointer(tmp_path):
    class Node(Struct, size=12):
        following = at(0, ptr(lambda: Node), None)
        lengths = at(4, f32[2])

    class Numbers(Struct, size=12):
        count = at(0, s32, ints(0, 3))
        lengths = at(4, f32[2], floats(0, 1))

    (tmp_path / "code.bin").write_bytes(QUOTIENT)
    program = open_program(GAME, tmp_path / "code.bin")
    for struct, avoids_traps in ((Node, True), (Numbers, False)):

        class Holder(World):
            a = given(ptr(struct))
            b = given(s32)

        with closing(LiveComparison(declared(Holder, max), program)) as comparison:
            assert comparison.bound_world.avoids_traps == avoids_traps


def test_a_recording_knows_which_seeds_trapped(tmp_path):
    (tmp_path / "code.bin").write_bytes(QUOTIENT)
    program, right = open_program(GAME, tmp_path / "code.bin"), declared(Free, lambda a, b: Float32(a) / b, worlds=600)
    result, _ = record(right, program, None, tmp_path, Options(effort=0), "")
    assert result["verdict"] == "equal" and result["worlds"] < 600


def test_a_port_in_c_is_equal_under_the_defaults(tmp_path):
    (tmp_path / "code.bin").write_bytes(QUOTIENT)
    body = "from tests.test_n64_floats import CODE, Free, GAME\n"
    body += "@case(GAME, Free, Routine(CODE, 'a', 'b', returns=f32))\n"
    body += "def quotient(w, calls):\n    raise NotImplementedError\n"
    sample_project(tmp_path, body)
    variables = {"cwd": tmp_path, "PYTHONPATH": str(ROOT)}
    assert twinrun("header", "quotient", "-o", "quotient.h", **variables).returncode == 0
    source = '#include "quotient.h"\nfloat twinrun_quotient(tw_World *w, const tw_Calls *calls) \n'
    source += "{ return tw_game_f32_get(w->a) / tw_game_f32_get(w->b); }"
    (tmp_path / "port.c").write_text(source)
    subprocess.run(["cc", "-shared", "-fPIC", "port.c", "-o", "port.so"], cwd=tmp_path, check=True)
    done = twinrun("diff", "quotient", "--port", "port.so", "--original", "code.bin", "-j", 1, "-n", 600, **variables)
    assert done.returncode == 0, done.stdout + done.stderr
