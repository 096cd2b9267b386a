"""A caller builds on its callee's case. `guard_in_tail_call` calls `guard32`, which calls `notify` for one number."""

import json
import subprocess
import sys

import pytest

from harness.check.callees.resting import rest_on_callees
from harness.project import Project
from harness.support.errors import InputError
from harness.testing import check

from .commands import results, run
from .projects import HEAD, edit, write
from .support import MACHINES, ROOT, SAMPLES, environment, short_search  # noqa: F401 (a fixture)

PORT = """
def guard(thing, calls):
    if thing.a == 0x5EED1234:
        return calls.notify(None, 1)
    return 0

def outer(thing, calls):
    return guard(thing, calls)
"""
CALLEE = """
from port import guards
NOTIFY = Call("notify", what=ref(u8), how=s32, returns=s32, answer=1)

class Thing(Struct, size=16):
    a = at(4, s32, one_of(0x5EED1234, ints(0, 99)))

class Guarding(World):
    thing = given(ptr(Thing))

@case(GAME, Guarding, Routine("guard32", "thing", returns=s32), hooks=[NOTIFY], worlds=30)
def guard(w, calls):
    return guards.guard(w.thing, calls)
"""
CALLER = """
from port import guards
from .callee import NOTIFY, guard

class Thing(Struct, size=16):
    kind = at(0, u16)
    a = at(4, s32, ints(0, 9))

class Calling(World):
    thing = given(ptr(Thing))

@case(GAME, Calling, Routine("guard_in_tail_call", "thing", returns=s32), hooks=[NOTIFY], worlds=30, builds_on=[guard])
def outer(w, calls):
    return guards.outer(w.thing, calls)
"""
BREAK_THE_CALLEE = "port/guards.py", "None, 1", "None, 2"
NO_SEARCH = "--effort", 0


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path, {"port/guards.py": PORT, "cases/callee.py": HEAD + CALLEE, "cases/caller.py": HEAD + CALLER})


def outer(folder, effort=0):
    return check(Project(folder).cases["outer"], effort=effort, fail_fast=True)


def verdicts(folder):
    return [(case["name"], case["verdict"]) for case in results(folder)["cases"]]


def test_the_callees_branches_count_and_the_result_names_it(folder):
    done = run(folder, "diff", "outer", *NO_SEARCH)
    assert verdicts(folder) == [("guard", "equal"), ("outer", "equal")]
    assert "2 of 2 branch directions (1 by its callees' cases), rests on guard" in done.stdout
    edit(folder, "cases/caller.py", ", builds_on=[guard]", "")
    assert outer(folder)["verdict"] == "inconclusive"


@pytest.mark.machines_take_turns
@pytest.mark.parametrize("machine", MACHINES)
def test_inputs_are_held_against_the_callees_ranges_on_each_machine(folder, machine):
    edit(folder, "cases/game.py", '"gba"', repr(machine))
    edit(folder, "cases/game.py", "gba.elf", f"{machine}.elf")
    assert outer(folder)["verdict"] == "equal"
    edit(folder, "cases/caller.py", "ints(0, 9)", "100")
    assert "it gets thing.a = 100 here" in outer(folder)["doubts"][0]


@pytest.mark.parametrize(
    ("change", "doubt"),
    [
        (BREAK_THE_CALLEE, "rests on the case guard, which is not equal"),
        (("cases/callee.py", "worlds=30", "worlds=30, guesses=['x']"), "rests on the case guard, which is not equal"),
        (("cases/callee.py", "worlds=30", "assume={'big': lambda w: w.thing.a > 5}"), "precondition 'big'"),
        (("cases/callee.py", "worlds=30", "exempt=[Ignore('notify', 'unclear')]"), "ignores notify"),
        (("cases/caller.py", "hooks=[NOTIFY], ", ""), "skips notify, which this one neither"),
        (("port/guards.py", "return guard(thing, calls)", "return 0"), "never calls the function"),
    ],
)
def test_a_callee_that_does_not_speak_for_the_caller_leaves_it_inconclusive(folder, change, doubt):
    edit(folder, *change)
    result = outer(folder)
    assert result["verdict"] == "inconclusive" and doubt in result["doubts"][0] and result["branches"]["missing"]


def test_a_direction_that_the_callees_ranges_rule_out_is_not_lent(folder):
    edit(folder, "cases/callee.py", "one_of(0x5EED1234, ints(0, 99))", "ints(0, 99)")
    run(folder, "diff", "guard")
    (callee,) = results(folder)["cases"]
    assert callee["verdict"] == "equal" and callee["branches"]["dead"]
    caller = outer(folder)
    caller["doubts"] = []
    rest_on_callees(caller, [callee])
    assert caller["branches"]["missing"]


def test_the_search_still_finds_a_fault_beyond_the_callees_ranges(folder):
    edit(folder, "cases/caller.py", "ints(0, 9)", "ints(0, 10**9)")
    edit(folder, "port/guards.py", "    return 0", "    return int(thing.a == 123456789)")
    assert outer(folder, effort=1)["verdict"] == "mismatch"


def test_a_proof_follows_the_callee_and_goes_with_it(folder):
    assert outer(folder, effort=1)["proved"]
    edit(folder, *BREAK_THE_CALLEE)
    result = outer(folder, effort=1)
    assert result["verdict"] == "inconclusive" and "proved" not in result


@pytest.mark.parametrize(
    ("change", "expected"),
    [(None, "equal"), (BREAK_THE_CALLEE, "inconclusive"), (("cases/caller.py", "(0, 9)", "(-9, 9)"), "inconclusive")],
)
def test_the_merge_rests_the_caller_on_the_merged_callee(folder, change, expected):
    if change:
        edit(folder, *change)
    for number in (1, 2):
        run(folder, "diff", "outer", *NO_SEARCH, "--shard", f"{number}/2", "--reports", number)
    run(folder, "merge", 1, 2)
    assert verdicts(folder)[1] == ("outer", expected)
    (game,) = json.loads(run(folder, "status", "--json").stdout)["games"]
    assert {each["name"]: each["state"] for each in game["functions"]}["guard_in_tail_call"] == expected


def test_changed_and_status_drop_a_caller_whose_callee_has_failed_since(folder):
    edit(folder, "port/guards.py", "    return 0", "    return int(thing.a == 77)")
    edit(folder, "cases/callee.py", "worlds=30", "worlds=8")
    assert run(folder, "diff", *NO_SEARCH).returncode == 0
    assert run(folder, "diff", "guard", "--fail-fast").returncode == 1
    assert "rests on the case guard, which is no longer equal" in run(folder, "status", "--brief").stdout
    run(folder, "diff", "--changed", *NO_SEARCH)
    assert verdicts(folder) == [("guard", "mismatch"), ("outer", "inconclusive")]


def test_a_followed_callee_can_be_built_on_too(folder):
    hook = 'Call("guard32", thing=ptr(Thing), returns=s32, port=lambda w, calls, thing: guards.guard(thing, calls))'
    edit(folder, "cases/caller.py", "[NOTIFY]", f"[NOTIFY, {hook}]")
    edit(folder, "port/guards.py", "return guard(thing, calls)", "return calls.guard32(thing)")
    assert outer(folder)["verdict"] == "equal"


def test_pytest_runs_the_callee_of_a_caller_that_is_selected_alone(folder):
    edit(folder, *BREAK_THE_CALLEE)
    command = [sys.executable, "-m", "pytest", "--rootdir", ".", "--twinrun", "-k", "outer"]
    done = subprocess.run(command, cwd=folder, env=environment(PYTHONPATH=str(ROOT)), capture_output=True, text=True)
    assert "1 failed, 1 deselected" in done.stdout and "rests on the case guard, which is not equal" in done.stdout


def test_a_recording_rests_on_the_callees_recording(folder):
    made = run(folder, "record", "outer", "--original", SAMPLES / "gba.elf")
    assert made.stdout.count("equal ") == 2
    edit(folder, "cases/game.py", "stand_in=", "notes=[] and ")
    assert run(folder, "diff", "outer").returncode == 0
    (folder / "cases/recordings/guard.jsonl.xz").unlink()
    run(folder, "diff", "outer")
    assert verdicts(folder)[1] == ("outer", "inconclusive")


@pytest.mark.parametrize("wrong", ["['guard']", "guard"])
def test_builds_on_takes_cases(folder, wrong):
    edit(folder, "cases/caller.py", "[guard]", wrong)
    with pytest.raises(InputError, match="builds_on is a list of cases"):
        Project(folder)
