"""`twinrun status`, and the latest results that it shows."""

import json
import random
from xml.etree import ElementTree

import pytest

from harness.declare.program import open_program
from harness.run.call_graph import add_calls, functions_of
from harness.run.porting_order import layers

from .commands import results, run
from .projects import HEAD, edit, halving_case, write
from .support import SAMPLES, refusal, sample_game
from .test_pages import browser, page  # noqa: F401 (fixtures)

QUICK = "--effort", 0, "-n", 10
DRAW = """
class Seeds(World):
    seed = at("seed", u32)

@case(GAME, Seeds, Routine("draw", returns=u32))
def draw(w, calls):
    w.seed = (w.seed * 1103515245 + 12345) % 2**32
    return w.seed >> 16
"""


def two_cases(folder, body="int(w.a / 2)"):
    return write(folder, {"cases/halve.py": HEAD + halving_case("halve", body), "cases/draw.py": HEAD + DRAW})


def game_in(done):
    (game,) = json.loads(done.stdout)["games"]
    return game | {"functions": {each["name"]: each for each in game["functions"]}}


def states(folder):
    functions = game_in(run(folder, "status", "--json"))["functions"]
    return [(functions[name]["state"], functions[name]["out_of_date"]) for name in ("halve", "draw", "greater")]


def test_a_run_of_one_case_leaves_the_others_in_the_status_and_out_of_its_own_results(tmp_path):
    two_cases(tmp_path, "w.a + 1")
    assert states(tmp_path) == [("not run", False), ("not run", False), ("no case", False)]
    assert run(tmp_path, "diff", "halve", *QUICK).returncode == 1
    assert run(tmp_path, "diff", "draw", *QUICK).returncode == 0
    assert [case["name"] for case in results(tmp_path)["cases"]] == ["draw"]
    assert len(list(ElementTree.parse(tmp_path / "reports/junit.xml").iter("testcase"))) == 1
    assert "latest results of 1 case" in (tmp_path / "reports/index.html").read_text("utf-8")
    (stored,) = (tmp_path / "reports/status").glob("halve-*.html")
    assert stored.name in (tmp_path / "reports/status/index.html").read_text("utf-8")
    assert states(tmp_path) == [("mismatch", False), ("equal", False), ("no case", False)]

    edit(tmp_path, "cases/draw.py", "12345", "12346")
    assert states(tmp_path)[:2] == [("mismatch", False), ("equal", True)]
    assert "out of date: cases/draw.py has changed" in run(tmp_path, "status").stdout
    edit(tmp_path, "cases/draw.py", "12346", "12346 +")
    done = run(tmp_path, "status", "--json")
    assert "SyntaxError" in refusal(done) and game_in(done)["functions"]["draw"]["state"] == "error"
    (tmp_path / "cases/draw.py").unlink()
    assert states(tmp_path)[1] == ("no case", False)


def test_callees_come_first_and_a_caller_is_next_once_they_are_equal(tmp_path):
    game = game_in(run(two_cases(tmp_path), "status", "--json"))
    order = list(game["functions"])
    assert game["next"][0] == "notify" and game["functions"]["place"]["waits_for"] == ["draw"]
    assert order.index("notify") < order.index("guard32") < order.index("guard_in_tail_call")
    assert game["functions"]["dispatch"]["waits_for"] == ["notify"]  # it calls only by way of a table
    assert "place" not in game["next"] and game["functions"]["guard_by_pointer"]["calls_pointers"]
    run(tmp_path, "diff", "draw", *QUICK)
    assert "place" in game_in(run(tmp_path, "status", "--json"))["next"]


@pytest.mark.parametrize("build", ["arm", "aarch64"])
def test_a_call_through_the_plt_counts_as_one_of_the_function(build):
    program = open_program(sample_game(build), SAMPLES / f"{build}.elf")
    functions = functions_of(program, [])
    add_calls(program, functions)
    assert next(each for each in functions if each["name"] == "place")["callees"] == ["draw"]


def test_the_page_of_a_first_named_run_admits_that_it_has_not_seen_every_case(tmp_path):
    run(two_cases(tmp_path), "diff", "draw", *QUICK)
    assert "may have a case that is not shown" in (tmp_path / "reports/status/index.html").read_text("utf-8")
    run(tmp_path, "status")
    run(tmp_path, "diff", "draw", *QUICK)
    assert "may have a case" not in (tmp_path / "reports/status/index.html").read_text("utf-8")


def test_a_run_without_disassembly_leaves_none_from_earlier_runs(tmp_path):
    def published():
        return "".join(file.read_text("utf-8") for file in (tmp_path / "reports").rglob("*.*"))

    (tmp_path / "game.elf").write_bytes((SAMPLES / "gba.elf").read_bytes().replace(b"STAND-IN", b"ORIGINAL"))
    run(two_cases(tmp_path), "diff", "halve", *QUICK, "--original", "game.elf")
    assert "asrs r0" in published()
    run(tmp_path, "diff", "draw", *QUICK, CI="true")
    assert "asrs r0" not in published() and states(tmp_path)[0] == ("equal", False)


def test_the_page_in_a_browser(page, tmp_path):  # noqa: F811
    hostile = "<img src=x onerror=alert(1)>"
    run(two_cases(tmp_path, f"int({hostile!r})"), "diff", *QUICK, "--fail-fast", "halve")
    run(tmp_path, "diff", *QUICK, "draw")
    page.goto((tmp_path / "reports/index.html").as_uri())
    page.get_by_role("link", name="The status of every function").click()
    assert page.locator("#functions tbody tr").count() > 40 and hostile in page.text_content("#functions")
    page.select_option("#state", "mismatch")
    assert page.locator("#functions tbody tr").count() == 1
    page.get_by_role("link", name="halve").click()
    assert "This is the result of" in page.text_content("main")


def test_each_function_lies_above_its_callees_unless_they_call_it_too():
    rng = random.Random(1)
    for _ in range(50):
        calls = {name: rng.sample("abcdefgz", rng.randint(0, 2)) for name in "abcdefg"}
        reach = {name: set(called) for name, called in calls.items()}
        for middle in calls:
            for name in calls:
                reach[name] |= reach[middle] if middle in reach[name] else set()
        layer = layers(calls)
        for name, callee in [(each, callee) for each in calls for callee in calls[each] if callee != "z"]:
            assert layer[callee] == layer[name] if name in reach[callee] else layer[callee] < layer[name]
    assert layers({str(n): [str(n + 1)] for n in range(3000)})["0"] == 2999
