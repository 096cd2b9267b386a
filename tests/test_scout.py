"""A native port's seeds in a scout, which may save time and may change no outcome."""

import sys
from contextlib import closing
from dataclasses import replace

import pytest

from harness.check.checker import try_numbers
from harness.check.options import Options
from harness.check.totals import Totals
from harness.run import scout
from harness.run.scout import Scouting

from .callees import needs_c, with_body
from .ports import comparison_with
from .test_native import SCORE, SCORING

pytestmark = [needs_c, pytest.mark.skipif(sys.platform != "linux", reason="only Linux has scouts")]

BATCHES = range(20), range(20, 40)
LATE = "static int runs; if (++runs == 30) "
"""It starts a fault that neither batch would meet by itself."""


@pytest.fixture(autouse=True)
def scouts_start_at_once(monkeypatch):
    monkeypatch.setattr(scout, "SECONDS_BEFORE_A_SCOUT", 0)


def scouted(library, chosen=SCORE):
    """Return the totals of the batches, and whether the comparison's own port had to run."""
    totals = Totals()
    with closing(comparison_with(chosen, library)) as comparison, closing(Scouting.of(comparison)) as scouting:
        for batch in BATCHES:
            totals.add(scouting.try_numbers(batch, Options(), lambda number: None))
        return replace(totals, seconds=0), hasattr(comparison.port, "run")


def unscouted(library):
    totals = Totals()
    with closing(comparison_with(SCORE, library)) as comparison:
        for batch in BATCHES:
            totals.add(try_numbers(comparison, batch, fail_fast=False, keep=False))
    return replace(totals, seconds=0)


def test_a_right_port_runs_in_the_scout_alone_and_has_the_same_totals(tmp_path):
    library = with_body(tmp_path, SCORE, SCORING)
    totals, ran_outside = scouted(library)
    assert totals == unscouted(library) and totals.worlds == 40 and not totals.failing and not ran_outside


@pytest.mark.parametrize(
    "fault",
    [
        "w->counter++",
        "*(volatile int *)16 = 1",
        "((volatile char *)w)[-(100 << 20)] = 1",
        "exit(0)",
        "(&w->level)[1] = 0",
        "tw_call_notify(calls, &(tw_Thing){0}, 1)",
    ],
)
def test_a_fault_is_found_as_it_is_without_a_scout(tmp_path, fault):
    library = with_body(tmp_path, SCORE, f"if (w->seed % 13 == 5) {fault};\n{SCORING}")
    totals, _ = scouted(library)
    assert totals.mismatched and totals == unscouted(library)


def test_a_crash_that_needs_the_earlier_batches_is_not_lost(tmp_path):
    totals, _ = scouted(with_body(tmp_path, SCORE, f"{LATE} abort();\n{SCORING}"))
    assert totals.worlds == 40 and totals.failing_seeds
    assert [group.stop.cause for group in totals.groups.values()] == ["crashes (SIGABRT)"]


def test_a_hang_is_a_mismatch_with_its_seed(tmp_path):
    library = with_body(tmp_path, SCORE, f"while (w->seed % 13 == 5) {{}}\n{SCORING}")
    totals, _ = scouted(library, replace(SCORE, patience=0.5))
    assert totals.failing_seeds and [group.stop.cause for group in totals.groups.values()] == ["never ends"]


def test_what_a_port_prints_is_shown_once(tmp_path, capfd):
    totals, _ = scouted(with_body(tmp_path, SCORE, f'static int runs; if (!runs++) puts("first");\n{SCORING}'))
    assert not totals.failing and capfd.readouterr().err.count("first\n") == 1


def test_a_scout_whose_rounding_has_been_changed_is_not_believed(tmp_path):
    body = f"int fesetround(int); fesetround(0xC00); fesetround(0xC00000); /* x86's and ARM's */\n{SCORING}"
    totals, ran_outside = scouted(with_body(tmp_path, SCORE, body))
    assert ran_outside and not totals.failing
