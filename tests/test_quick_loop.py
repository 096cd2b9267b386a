"""What a run shows before it has finished, a search that is cut short, and a save in the middle of a run."""

from contextlib import closing
from itertools import count

import pytest

from harness.check import news
from harness.check.checker import try_numbers
from harness.check.conclude import conclude
from harness.check.live import LiveComparison
from harness.check.options import Options
from harness.check.solve import budget
from harness.project import Project

from .commands import results, run, start, wait_for
from .projects import HEAD, edit, halving_case, write
from .support import short_search  # noqa: F401 (a fixture)

GUARD = """
class Thing(Struct, size=16):
    a = at(4, s32, {values})

class Guarding(World):
    thing = given(ptr(Thing))

NOTIFY = Call("notify", what=ref(u8), how=s32, returns=s32, answer=1)

@case(GAME, Guarding, Routine("guard32", "thing", returns=s32), hooks=[NOTIFY])
def guard(w, calls):
    return calls.notify(None, {how}) if w.thing.a == 0x5EED1234 else 0
"""


def concluded(folder, options, values=None, how=1):
    project = Project(write(folder, {"cases/guard.py": HEAD + GUARD.format(values=values, how=how)}))
    case = project.cases["guard"]
    with closing(LiveComparison(case, project.program(case.game, case.game.stand_in))) as comparison:
        return conclude(comparison, try_numbers(comparison, range(10), False, False), options)[0]


def test_unreached_directions_are_told_before_the_search_and_its_mismatch_at_once(tmp_path):
    heard = []
    with news.heard_by(heard.append, heard.append):
        concluded(tmp_path, Options(fail_fast=True, diagnose=False), how=2)
    assert heard[0].missing[0]["where"].startswith("guard32+")
    assert heard[1].text.endswith("unreached directions 1") and any(getattr(each, "mismatched", 0) for each in heard)


@pytest.mark.parametrize(("values", "how", "whole"), [(None, 2, "mismatch"), ("ints(0, 9)", 1, "equal")])
def test_a_search_earns_nothing_wherever_it_is_cut_short(tmp_path, monkeypatch, values, how, whole):
    """One case has a fault that only the search finds. The other needs the search to waive a direction."""
    verdicts = []
    for steps in (0, 4, 8, 12, 16, 24, 32, 48, 10**9):
        looks = count()

        class Clock:
            def monotonic(looks=looks, steps=steps):
                return 0 if next(looks) <= steps else float("inf")

        monkeypatch.setattr(budget, "time", Clock)
        result = concluded(tmp_path, Options(search_seconds=1000, fail_fast=True, diagnose=False), values, how)
        was_cut = next(looks) > steps + 1
        assert result["verdict"] in ("inconclusive", whole) and not (was_cut and "proved" in result)
        verdicts.append(result["verdict"])
    assert (verdicts[0], verdicts[-1], result.get("proved", False)) == ("inconclusive", whole, whole == "equal")


def test_a_timed_run_with_no_time_for_the_search_says_so(tmp_path):
    done = run(write(tmp_path, {"cases/one.py": HEAD + halving_case("one")}), "diff", "--for", "0.001s")
    assert "not proved: --for cut the search short" in done.stdout and results(tmp_path)["cases"][0]["worlds"]


def test_a_save_ends_an_endless_run_and_its_first_failing_world_is_shown_before_any_result(tmp_path):
    texts = {
        "cases/endless.py": HEAD + halving_case("endless", "(open('started', 'w').close(), int(w.a / 2))[1]"),
        "cases/saved.py": HEAD + halving_case("saved"),
    }
    with start(write(tmp_path, texts), "diff", "--watch", "-n", 10**12, "-j", 1) as process:
        try:
            wait_for(tmp_path / "started", process)
            edit(tmp_path, "cases/saved.py", "int(w.a / 2)", "w.a + 1")
            assert "starts again" in process.stdout.readline()
            assert process.stdout.readline().startswith("failing  saved  seed ")
        finally:
            process.terminate()
