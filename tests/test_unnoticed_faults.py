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


def result_of_objects(stem, name):
    inputs = Inputs(*(SAMPLES / "verdicts" / f"{stem}-{each}.o" for each in ("original", "rebuilt")))
    (key,) = open_builds(inputs).select([name])
    return check(FunctionSubject(inputs, key, worlds=5))


@pytest.mark.parametrize("name", ["second_read", "published_local", "wide_string", "far_output"])
def test_the_fault_is_a_mismatch(name):
    assert result_of(name)["verdict"] == "mismatch"


@pytest.mark.parametrize("name", ["same_reads", "same_wide_string", "same_on_one_object"])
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


def test_sides_that_differ_if_two_pointers_lead_to_one_object_need_a_reason():
    result = result_of("one_object")
    assert (result["verdict"], result.get("proved", False)) == ("inconclusive", False)
    assert result["doubts"][0].endswith('ignore = "a0=a1"')
    exemption = Exemption("the game never does that", ignore="a0=a1")
    assert result_of("one_object", exempt=(exemption,))["verdict"] == "equal"


@pytest.mark.parametrize(("name", "cause"), [("leaks_a_float", "2 numbers"), ("sets_the_direction", "direction flag")])
def test_a_right_result_does_not_excuse_a_cpu_that_is_left_in_disorder(name, cause):
    result = result_of_objects("disorder", name)
    assert result["verdict"] == "mismatch"
    assert cause in result["findings"][0]["summary"]


@pytest.mark.parametrize("machine", ["x86", "gamecube"])
@pytest.mark.parametrize("name", ["large_frame", "growing_frame"])
def test_arguments_on_the_stack_are_compared_however_the_stack_pointer_has_moved(machine, name):
    assert result_of_objects(f"frames-{machine}", name)["verdict"] == "mismatch"


@pytest.mark.parametrize("machine", ["x86", "gamecube"])
@pytest.mark.parametrize(
    ("name", "verdict"), [("far_argument", "mismatch"), ("late_vararg", "mismatch"), ("same_varargs", "equal")]
)
def test_what_a_function_reads_from_its_callers_stack_is_an_input(machine, name, verdict):
    assert result_of_objects(f"frames-{machine}", name)["verdict"] == verdict


def test_a_store_above_the_arguments_is_not_equal():
    result = result_of_objects("disorder", "writes_to_caller")
    assert (result["verdict"], result["findings"][0]["summary"]) == ("inconclusive", "stack_12 differs")
    assert result_of_objects("disorder", "reuses_argument")["proved"]


@pytest.mark.parametrize("name", ["short_text_with_zero", "long_text_with_zero"])
def test_a_nameless_string_may_go_on_after_a_zero(name):
    result = result_of(name)
    assert result["verdict"] == "inconclusive"
    assert "where this constant ends" in result["findings"][0]["cause"]


def test_a_string_is_not_blamed_for_the_one_that_follows_it():
    assert result_of("text_before_a_fault")["proved"]


def test_the_bit_that_tells_a_variadic_callee_of_floats_is_compared():
    result = result_of_objects("variadic-calls", "wrong_prototype")
    assert result["verdict"] == "inconclusive"
    assert result["findings"][0]["summary"].endswith("cr6 differs")
    assert not result_of_objects("variadic-calls", "right_prototype")["findings"]
