"""The sweep's verdict on faults that leave no trace in a result or a plain store. See tests/samples/unnoticed.c."""

import pytest

from harness.declare.builds import Inputs, open_builds
from harness.sweep.subject import Exemption, FunctionSubject

from .test_sweep_verdicts import SAMPLES, check


def result_of(name, rebuilt="rebuilt.elf", **more):
    files = (SAMPLES / "verdicts" / f"unnoticed-{each}" for each in ("original.elf", rebuilt))
    inputs = Inputs(*files, machine="n64")
    (key,) = open_builds(inputs).select([name])
    return check(FunctionSubject(inputs, key, worlds=10, **more))


@pytest.mark.parametrize("name", ["second_read", "published_local", "wide_string"])
def test_the_fault_is_a_mismatch(name):
    assert result_of(name)["verdict"] == "mismatch"


@pytest.mark.parametrize("name", ["same_reads", "same_wide_string"])
def test_the_right_function_is_proved(name):
    assert result_of(name)["proved"]


def test_a_dropped_read_of_a_hardware_register_needs_a_reason():
    result = result_of("dropped_read")
    assert result["verdict"] == "inconclusive"
    assert result["findings"][0]["summary"] == "the number of reads of 0xa4400010 differs"
    exemption = Exemption("reading it has no effect", ignore="0xa4400010")
    assert result_of("dropped_read", exempt=(exemption,))["verdict"] == "equal"


@pytest.mark.parametrize(("rebuilt", "verdict"), [("rebuilt.elf", "inconclusive"), ("rebuilt.o", "mismatch")])
def test_a_table_that_starts_with_a_zero_is_not_taken_for_an_empty_string(rebuilt, verdict):
    assert result_of("table", rebuilt)["verdict"] == verdict
