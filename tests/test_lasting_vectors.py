"""The vector registers of the PS2's VU0 as lasting registers."""

from contextlib import closing

import pytest

from harness import Executable, Game, Routine, World, at, case, given, ptr, s32, u32
from harness.check.checker import try_numbers
from harness.check.options import Options
from harness.declare.builds import Inputs, open_builds
from harness.sweep.subject import FunctionSubject
from harness.testing import check

from .support import SAMPLES

GAME = Game("vectors", "the samples of VU0", "ps2", Executable(), stand_in=SAMPLES / "vectors.elf")


class Rows(World):
    rows = given(ptr(u32[8]))
    held = at("vu0.vf28", u32[8])


def set_rows(w, calls):
    w.held[:] = w.rows
    return 1


def set_rows_but_for_one_value(w, calls):
    w.held[:] = w.rows
    w.held[6] ^= w.rows[0] == 0x1234_5678
    return 1


def get_row(w, calls):
    w.rows[:4] = w.held[:4]


@pytest.mark.parametrize(
    ("name", "returns", "port", "verdict"),
    [
        ("set_rows", s32, set_rows, "equal"),
        ("set_rows", s32, set_rows_but_for_one_value, "mismatch"),
        ("get_row", None, get_row, "equal"),
    ],
)
def test_a_case_declares_and_compares_a_vector(name, returns, port, verdict):
    result = check(case(GAME, Rows, Routine(name, "rows", returns=returns), worlds=20)(port))
    assert (result["verdict"], result.get("proved", False)) == (verdict, verdict == "equal")


@pytest.mark.parametrize(("name", "verdict"), [("set_rows", "mismatch"), ("get_row", "equal")])
def test_a_sweep_compares_what_is_handed_on_and_not_the_scratch(name, verdict):
    inputs = Inputs(SAMPLES / "vectors.elf", SAMPLES / "vectors-changed.elf")
    (key,) = open_builds(inputs).select([name])
    with closing(FunctionSubject(inputs, key, worlds=20).open()) as comparison:
        totals = try_numbers(comparison, range(20), fail_fast=False, keep=False)
        result = comparison.conclude(totals, Options())
    assert result["verdict"] == verdict
    assert all("vu0.vf29" in each["summary"] for each in result["findings"])
