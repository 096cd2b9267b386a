"""The sweep's verdict on pairs of functions, on every machine. tests/samples/verdicts.c has the pairs."""

import json
import pickle
import re
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from harness.check.checker import try_numbers
from harness.check.options import Options
from harness.check.world_id import WorldId
from harness.declare.builds import Inputs, open_builds
from harness.run.job import Job
from harness.run.pool import Pool
from harness.run.runner import run_jobs
from harness.signatures.builds import signatures_of
from harness.support.errors import InputError
from harness.sweep import judge, side
from harness.sweep.saved import folder_of, saved_worlds
from harness.sweep.subject import Exemption, FunctionSubject, show_world

from . import armeb  # noqa: F401 (it registers the big-endian machine)

SAMPLES = Path(__file__).parent / "samples"
SOURCE = (SAMPLES / "verdicts.c").read_text()
PAIRS = re.findall(r"^\w+ ((?:right|wrong)_\w+)\(", SOURCE, re.MULTILINE)
BUILDS = ["x86", "gamecube", "gba", "gba-stripped", "ps2", "arm", "armeb", "aarch64"]
SLOW_BUILDS = ["x86", "gamecube", "arm", "armeb", "aarch64"]
"""These run on one engine, so they share the pairs out between them."""


def subject_of(name, build="gba", **more):
    files = (SAMPLES / "verdicts" / f"{build}-{version}.o" for version in ("original", "rebuilt"))
    inputs = Inputs(*files, machine=build.partition("-")[0])
    (key,) = open_builds(inputs).select([name])
    return FunctionSubject(inputs, key, **{"worlds": 40, **more})


def check(subject, **options):
    with closing(subject.open()) as comparison:
        totals = try_numbers(comparison, range(subject.worlds), fail_fast=False, keep=False)
        return comparison.conclude(totals, Options(**options))


@cache
def result_of(name, build="gba"):
    return check(subject_of(name, build))


def line_of(text):
    (number,) = [number for number, line in enumerate(SOURCE.splitlines(), 1) if text in line]
    return number


@pytest.mark.parametrize("build", BUILDS)
def test_each_right_function_is_equal_and_each_wrong_one_a_mismatch(build):
    names = [name for name in PAIRS if "hardware" not in name or build.startswith(("gba", "ps2"))]
    assert len(names) > 40
    if build in SLOW_BUILDS:
        names = names[SLOW_BUILDS.index(build) :: len(SLOW_BUILDS)]
    expected = {name: "equal" if name.startswith("right") else "mismatch" for name in names}
    verdicts = {name: result_of(name, build)["verdict"] for name in names}
    if build == "gba-stripped":
        # Code alone does not tell that a byte is a bool, nor always that a function returns nothing.
        expected["right_bool"] = "mismatch"
        for name in re.findall(r"^void (right_\w+)", SOURCE, re.MULTILINE):
            findings = result_of(name, build)["findings"]
            if findings and all(each["summary"] == "the result differs" for each in findings):
                expected[name] = "inconclusive"
    assert verdicts == expected


@pytest.mark.parametrize("build", ["gba-depth", "gba-depth-stripped"])
def test_the_pairs_that_need_only_one_machine(build):
    names = re.findall(
        r"\b((?:right|wrong)_\w+)\(.*\)(?: \{|$)", (SAMPLES / "verdicts_depth.c").read_text(), re.MULTILINE
    )
    expected = {name: "equal" if name.startswith("right") else "mismatch" for name in names}
    assert len(expected) == 17
    if "stripped" in build:  # Code alone leaves it open whether these registers hold results.
        expected |= {"wrong_narrowed": "inconclusive", "wrong_ignored_result": "inconclusive"}
        del expected["wrong_behind_a_long_loop"], expected["right_typed_callback"]
    assert {name: result_of(name, build)["verdict"] for name in expected} == expected


@pytest.mark.parametrize(("ruled_out", "verdict"), [(3, "equal"), (1000, "inconclusive")])
def test_worlds_that_a_close_look_rules_out_hide_no_branch(monkeypatch, ruled_out, verdict):
    name = next(name for name in PAIRS if name.startswith("right") and result_of(name)["branches"]["total"])
    examine, examined = judge.Judge.examine, []

    def rule_out_the_first(self, world):
        examined.append(world)
        judgement = examine(self, world)
        return replace(judgement, dropped="ruled out") if len(examined) <= ruled_out else judgement

    monkeypatch.setattr(judge.Judge, "examine", rule_out_the_first)
    result = check(subject_of(name), effort=0)
    assert result["verdict"] == verdict
    assert verdict != "equal" or result["branches"]["reached"] == result_of(name)["branches"]["reached"]


@pytest.mark.parametrize("name", ["wrong_handed_on", "wrong_patched"])
def test_the_stack_arguments_of_a_tail_call_are_compared(name):
    assert "stack_4 differs" in result_of(name, "x86-tail")["findings"][0]["summary"]


def test_two_nans_that_meet_are_no_finding():
    assert judge.TWO_NANS in check(subject_of("right_swapped_sum", "gba-depth-stripped", worlds=200))["excluded"]


def test_a_narrowed_argument_is_a_doubt_without_a_prototype_and_else_a_mismatch():
    result = result_of("doubtful_narrowing", "gba-depth-stripped")
    assert result["verdict"] == "inconclusive" and "only one side narrows r0" in result["findings"][0]["cause"]
    assert result_of("doubtful_narrowing", "gba-depth")["verdict"] == "mismatch"


def test_unlike_data_that_is_paired_by_its_use_does_not_pass():
    result = result_of("doubtful_data", "gba-depth")
    assert result["verdict"] == "inconclusive" and "starts with other bytes" in result["doubts"][0]


def test_a_short_pointer_leads_to_an_aligned_object():
    assert result_of("right_short_pointer", "gba-depth")["worlds"] == 40


def test_a_world_that_overruns_a_local_array_is_dropped():
    assert judge.STRAYS in result_of("right_local_array", "gba-depth")["excluded"]


def test_an_argument_is_found_behind_a_table_of_bytes():
    subject = subject_of("byte_table", "gba-depth-stripped")
    builds = open_builds(subject.inputs)
    original = builds.open(replace(subject.key, rebuilt=None))
    signature = signatures_of(builds).of_function(original)
    assert [(each.name, each.is_sure) for each in signature.parameters] == [("r0", True), ("r1", True)]
    assert not any("computed jump" in sentence for sentence in signature.unknown)


def test_an_overflow_of_narrow_fields_is_a_doubt():
    result = result_of("doubtful_overflow")
    assert result["verdict"] == "inconclusive" and "an overflow" in result["findings"][0]["cause"]


@pytest.mark.parametrize(("name", "callee"), [("right_kept_across_call", "roll"), ("right_inlined_once", "warn")])
def test_a_callee_that_a_mismatch_hangs_on_is_run_for_real(name, callee):
    assert f"if {callee} may do anything" in result_of(name)["notes"][0]


@pytest.mark.parametrize("name", ["right_fields", "right_magic", "right_callback", "right_traps", "right_index"])
def test_a_function_without_loops_is_proved(name):
    result = result_of(name)
    assert result["proved"] and any("overlaps no other" in each["what"] for each in result["search"]["premises"])


def test_a_list_of_any_length_is_not_proved():
    assert "proved" not in result_of("right_list")


def test_the_rebuilt_codes_own_branches_must_be_reached():
    result = check(subject_of("wrong_extra_branch"), effort=0)
    assert result["verdict"] != "equal"
    assert result["findings"] or all(row["where"].startswith("rebuilt ") for row in result["branches"]["missing"])


def test_directions_that_trap_or_are_dead_are_waived():
    assert check(subject_of("right_traps"), effort=0)["branches"]["waived"] >= 2
    assert check(subject_of("right_dead"), effort=0)["verdict"] == "inconclusive"
    assert result_of("right_dead")["branches"]["waived"] >= 2


def test_worlds_that_no_game_has_are_counted():
    assert side.TRAPS in result_of("right_traps")["excluded"]
    subject = subject_of("right_index")
    with closing(subject.open()) as comparison:
        (argument,) = comparison.sides[0].run(comparison.world(WorldId(seed=0))).inputs
        outside = comparison.world(WorldId(seed=0)).with_values({argument: 16})
        assert comparison.judge.examine(outside).dropped == judge.STRAYS


def test_a_mismatch_is_shrunk_and_named():
    (finding,) = result_of("wrong_far_field")["findings"]
    assert finding["world"] == {
        "u": "(an object)",
        "u->next": "(an object)",
        "u->next->next": "(an object)",
        "u->next->hp": "-12345",
    }
    assert finding["summary"] == "the result differs"
    assert finding["port_line"].endswith(f"verdicts.c:{line_of('int wrong_far_field')}")
    assert [line for line in finding["trace"] if line.startswith("In ")] == ["In the original:", "In the rebuilt code:"]


def test_a_boundary_is_found_exactly():
    assert result_of("wrong_boundary")["findings"][0]["world"] == {"x": "0x11170"}


def test_memory_is_named_by_member_or_by_offset():
    for build, path in (("gba", "u->hp"), ("gba-stripped", "r0->+0x0")):
        (row,) = result_of("wrong_missing_store", build)["findings"][0]["frames"][0]["fields"]
        assert (row["path"], row["before"], row["original"], row["port"]) == (path, "1", "0", "1")
        assert row["original_site"].startswith("wrong_missing_store") and not row["port_site"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("wrong_kept_across_call", "keeps frame_count across the call of roll"),
        ("wrong_store_after_call", "a store on the other side of the call of notify"),
        ("wrong_stray", "the rebuilt code reaches outside prices"),
        ("wrong_callback", "calls (*u->on_hit), and the rebuilt code calls (*u->on_heal)"),
        ("wrong_never_ends", "did not return"),
    ],
)
def test_the_cause_is_told(name, words):
    finding = result_of(name)["findings"][0]
    assert words in f"{finding['summary']} {finding.get('cause')}"


@pytest.mark.parametrize("name", ["wrong_far_field", "wrong_kept_across_call", "wrong_output", "wrong_answer"])
def test_a_failing_world_is_saved_and_replays(name, tmp_path):
    subject = subject_of(name, replay_arguments=("a.o", "b.o"))
    finding = check(subject, reports=tmp_path)["findings"][0]
    file = Path(finding["replay"].split()[-1])
    assert finding["replay"] == f"twinrun sweep a.o b.o --only {name} --world {file}"
    assert file in saved_worlds(tmp_path, name)
    shown = show_world(subject, WorldId(file=file))
    assert (shown["verdict"], shown["world"], shown["summary"]) == ("mismatch", finding["world"], finding["summary"])


def write_world(folder, values):
    file = folder / "world.json"
    file.write_text(json.dumps({"format": 1, "values": values}))
    return WorldId(file=file)


def test_a_world_can_be_written_by_hand(tmp_path):
    subject = subject_of("wrong_boundary")
    verdicts = [show_world(subject, write_world(tmp_path, {"x": x}))["verdict"] for x in (69999, "0x11170", -1)]
    assert verdicts == ["equal", "mismatch", "equal"]
    for values, words in (({"y": 1}, "y is no argument"), ({"x": 1 << 40}, "4 bytes"), ({"x": "many"}, "an integer")):
        with pytest.raises(InputError, match=words):
            show_world(subject, write_world(tmp_path, values))


def test_a_name_never_leads_out_of_the_reports(tmp_path):
    folders = {folder_of(tmp_path, name) for name in ("..", "a/../../b", "operator/(int)", "operator*(int)")}
    assert len(folders) == 4 and all(folder.resolve().parent == tmp_path / "worlds" for folder in folders)


def test_an_exemption_hides_only_what_it_names():
    def verdict(name, **what):
        return check(subject_of(name, exempt=(Exemption("a reason", **what),)))["verdict"]

    assert verdict("wrong_argument", ignore="notify.what") == "equal"
    assert verdict("wrong_argument", ignore="warn*") == "mismatch"
    assert verdict("wrong_order_of_calls", ignore="warn") == "equal"
    result = check(subject_of("right_dead", exempt=(Exemption("a reason", unreached="*right_dead+*"),)), effort=0)
    assert result["verdict"] == "equal" and result["branches"]["exempted"] == len(result["exemptions"]) > 0


def test_a_pool_gives_the_same_results_as_one_process():
    subjects = [subject_of(name) for name in ("right_list", "wrong_answer", "right_stack_object")]
    assert all(len(pickle.dumps(each)) < 2000 and {each} == {pickle.loads(pickle.dumps(each))} for each in subjects)
    jobs = [Job(replace(subject, fingerprint=""), Options()) for subject in subjects]
    with Pool(2) as pool:
        assert run_jobs(jobs, pool, workers=2)
    for job in jobs:
        assert job.result | {"seconds": 0} == result_of(job.subject.name) | {"seconds": 0}
