"""`twinrun sweep` as a user meets it: its options, settings, baselines, shards and reports."""

import copy
import json
import re
import shlex
import shutil
import tomllib
from xml.etree import ElementTree

import pytest

from harness.declare.builds import Inputs, open_builds
from harness.report import ci, html, sweep_terminal, terminal, words
from harness.run.outcome import exit_status
from harness.support.errors import InputError
from harness.sweep.baseline import Baseline
from harness.sweep.plan import Plan
from harness.sweep.settings import Settings, read_settings
from harness.sweep.unchanged import EarlierResults

from .commands import report_files, results, run, start
from .support import ROOT, refusal
from .sweeps import BUILDS, QUICK, copy_of_builds, large_sweep, rename


def sweep(folder, *options, **variables):
    return run(folder, "sweep", *BUILDS, *QUICK, *options, **variables)


def verdicts(folder, reports="reports"):
    return {case["name"]: case["verdict"] for case in results(folder, reports)["cases"]}


def replayed(folder, done):
    (command,) = re.findall(r"Replay +(.*)", done.stdout)
    return run(folder, *shlex.split(command)[1:])


@pytest.fixture
def builds(tmp_path):
    return copy_of_builds(tmp_path)


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = copy_of_builds(tmp_path_factory.mktemp("swept"))
    return folder, sweep(folder)


def test_the_manuals_example(tmp_path):
    arguments = ["sweep", "standins/sweep/original.o", "standins/sweep/rebuilt.o"]
    done = run(ROOT, *arguments, "--reports", tmp_path, "-j", 2, workers=True)
    assert done.returncode == 1
    assert "2 equal (2 proved), 1 mismatch, 1 identical, 1 only in the original." in done.stdout
    assert "Port    standins/sweep/rebuilt.c:26  p->speed >>= 1;" in done.stdout
    assert "Identical: is_alive\nOnly in the original: level_up\n" in done.stdout


def test_results_account_for_every_function(swept):
    found = results(swept[0])
    assert verdicts(swept[0]) == {"brake": "mismatch", "buy": "equal", "heal": "equal"}
    assert {(case["unit"], case["size"] > 0) for case in found["cases"]} == {("original.o", True)}
    unrun = {each["name"]: each["state"] for each in found["sweep"]["passed_over"]}
    assert unrun == {"is_alive": "identical", "level_up": "only original"}
    tests = ElementTree.parse(swept[0] / "reports/junit.xml").iter("testcase")
    assert [(test.get("classname"), test.get("name")) for test in tests if test.find("failure") is not None] == [
        ("original.o", "brake")
    ]


def test_a_replay_shows_the_mismatch_and_leaves_the_reports(swept):
    folder, done = swept
    before = report_files(folder)
    again = replayed(folder, done)
    assert again.returncode == 1 and "p->speed differs" in again.stdout
    seed = results(folder)["cases"][0]["failing_seeds"][0]
    assert sweep(folder, "--only", "brake", "--seed", seed).returncode == 1
    assert sweep(folder, "--only", "heal", "--seed", seed).returncode == 0
    assert "--only" in refusal(sweep(folder, "--seed", 1))
    assert "name one" in refusal(sweep(folder, "--only", "b*", "--seed", 1))
    assert report_files(folder) == before


def test_only_and_all(builds):
    assert sweep(builds, "--only", "is_*").returncode == 0 and verdicts(builds) == {}
    assert sweep(builds, "--only", "is_*", "--all").returncode == 0 and verdicts(builds) == {"is_alive": "equal"}
    assert "did you mean brake" in refusal(sweep(builds, "--only", "break"))
    assert "nothing to compare" in refusal(sweep(builds, "--only", "level_up"))
    assert report_files(builds) == []


def test_objdiff_json_with_settings_beside_it(builds):
    unit = {"name": "main/player", "target_path": BUILDS[0], "base_path": BUILDS[1]}
    (builds / "objdiff.json").write_text(json.dumps({"units": [unit]}))
    (builds / "twinrun-sweep.toml").write_text('[[exempt]]\nfunction = ["b*", "gone"]\nskip = true\nwhy = "later"')
    done = run(builds.parent, "sweep", builds / "objdiff.json", *QUICK, "--reports", builds / "reports")
    assert done.returncode == 0 and "Exempt: brake (later), buy (later)" in done.stdout
    assert "is not used, since neither build has a function gone" in done.stdout
    assert [(case["name"], case["unit"]) for case in results(builds)["cases"]] == [("heal", "main/player")]


@pytest.mark.parametrize(("symbol", "name"), [("_Z1fi", "f(int)"), ("<b>'$", "<b>'$"), ("-x ;y", "-x ;y")])
def test_any_name_is_shown_and_can_be_replayed(builds, symbol, name):
    rename(builds, "brake", symbol)
    done = sweep(builds, "--only", name)
    assert verdicts(builds) == {name: "mismatch"} and f"MISMATCH  {name} " in done.stdout
    assert replayed(builds, done).returncode == 1
    assert ElementTree.parse(builds / "reports/junit.xml").find(".//testcase").get("name") == name


def test_shards_merge_into_the_whole_sweep(swept):
    folder = swept[0]
    for number in (1, 2):
        sweep(folder, "--shard", f"{number}/2", "--reports", number)
    assert "shard 2 of 2 is missing" in refusal(run(folder, "merge", 1, "--reports", "merged"))
    assert "only one shard" in refusal(sweep(folder, "--baseline", 1, "--reports", "merged"))
    done = run(folder, "merge", 2, 1, "--reports", "merged")
    assert done.returncode == 1 and "MISMATCH  brake" in done.stdout
    assert "--world merged/worlds/brake/" in done.stdout and replayed(folder, done).returncode == 1
    assert list(verdicts(folder, "merged").items()) == list(verdicts(folder).items())
    assert results(folder, "merged")["sweep"] == results(folder)["sweep"]


def test_shards_of_different_builds_are_refused(builds):
    sweep(builds, "--only", "is_alive", "--shard", "1/2", "--reports", 1)
    rename(builds, "brake", "brook")
    sweep(builds, "--only", "is_alive", "--shard", "2/2", "--reports", 2)
    assert "different code" in refusal(run(builds, "merge", 1, 2))


def test_a_worker_refuses_builds_that_have_changed(builds):
    plan = Plan(Inputs(*(builds / name for name in BUILDS)), Settings(), [])
    subject = plan.subject(plan.pairs(["heal"])[0], None)
    shutil.copy(builds / BUILDS[0], builds / BUILDS[1])
    with pytest.raises(InputError, match="have changed"):
        subject.open()


def test_a_known_mismatch_passes_and_bad_input_keeps_the_baseline(swept, builds):
    shutil.copytree(swept[0] / "reports", builds / "reports")
    for mistake in (["--only", "nothing"], ["-j", "x"]):
        refusal(sweep(builds, "--baseline", "reports", *mistake))
        assert report_files(builds) == ["results.json"]
    done = sweep(builds, "--baseline", "reports/results.json", "--only", "brake", GITHUB_ACTIONS="true")
    assert done.returncode == 0 and "none is worse" in done.stdout and "::error" not in done.stdout
    assert ElementTree.parse(builds / "reports/junit.xml").find(".//skipped") is not None


def with_state(found, state):
    """Return results in which `brake` is the only function, and has this state."""
    found = copy.deepcopy(found)
    case, unrun = found["cases"][0], found["sweep"]["passed_over"][0] | {"name": "brake", "symbol": "brake"}
    has_verdict = state in ("equal", "mismatch", "inconclusive")
    found["cases"] = [case | {"verdict": state}] if has_verdict else []
    found["sweep"]["passed_over"] = [] if has_verdict or state == "absent" else [unrun | {"state": state}]
    return found


@pytest.mark.parametrize(
    ("was", "now", "status"),
    [
        *((was, "mismatch", 1) for was in ("identical", "equal", "inconclusive", "only original", "exempt", "absent")),
        *((was, now, 3) for was in ("identical", "equal") for now in ("inconclusive", "only original")),
        *((was, "inconclusive", 0) for was in ("mismatch", "inconclusive", "only original", "absent")),
        ("mismatch", "mismatch", 0),
        ("identical", "equal", 0),
        ("equal", "exempt", 0),
    ],
)
def test_only_what_got_worse_fails(swept, tmp_path, was, now, status):
    (tmp_path / "results.json").write_text(json.dumps(with_state(results(swept[0]), was)))
    found = with_state(results(swept[0]), now)
    Baseline(tmp_path).mark(found)
    assert exit_status(found) == status
    suite = ElementTree.fromstring(ci.junit(found))[0]
    assert int(suite.get("failures")) + int(suite.get("errors")) == ("1 worse" in words.summary(found)) == bool(status)
    assert "brake" in terminal.as_text(sweep_terminal.sweep_parts(found))


def test_a_function_that_cannot_be_run_is_inconclusive(builds):
    (builds / "reports/worlds/heal").mkdir(parents=True)
    (builds / "reports/worlds/heal/edited.json").write_text("{")
    done = sweep(builds, "--only", "heal", "--only", "buy")
    assert (done.returncode, done.stderr) == (3, "") and "edited.json" in done.stdout
    assert verdicts(builds) == {"buy": "equal", "heal": "inconclusive"}


def test_the_suggested_exemption_can_be_pasted(builds):
    assert sweep(builds, "--only", "heal", "-n", 1).returncode == 3
    pasted = "\n".join(words.exemptions(results(builds)["cases"][0]))
    (builds / "twinrun-sweep.toml").write_text(pasted)
    assert "needs a reason" in refusal(sweep(builds))
    (builds / "twinrun-sweep.toml").write_text(pasted.replace('why = ""', 'why = "it is rare"'))
    assert sweep(builds, "--only", "heal", "-n", 1).returncode == 0
    assert results(builds)["cases"][0]["exemptions"][0]["why"] == "it is rare"


def test_signatures_from_the_settings_reach_the_sweep_and_its_replay(builds):
    shutil.copy(ROOT / "standins/sweep/player.h", builds)
    (builds / "own.toml").write_text('headers = "player.h"\nsignatures = ["void brake(struct player *hero)"]')
    done = sweep(builds, "--only", "brake", "--settings", "own.toml")
    assert "hero->speed differs" in done.stdout and "hero->speed differs" in replayed(builds, done).stdout


def test_the_manuals_settings_are_valid(tmp_path):
    (text,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/sweep.md").read_text(), re.DOTALL)
    (tmp_path / "include").mkdir()
    (tmp_path / "include/global.h").touch()
    (tmp_path / "own.toml").write_text(text, "utf-8-sig", newline="\r\n")
    settings = read_settings(tmp_path / "own.toml")
    assert [rule.why for rule in settings.rules] == [each["why"] for each in tomllib.loads(text)["exempt"]]
    assert settings.declared.defines == (("NON_MATCHING", "1"),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("headers = [", "not valid TOML"),
        ("header = []", "did you mean headers?"),
        ("headers = 3", "headers must be a string"),
        ("headers = 'no.h'", "no.h does not exist"),
        ("defines = ['A']", "defines must be a table"),
        ("dialect = 'none'\nsignatures = 'void f(void)'", "none"),
        ("signatures = 'void brake('", "void brake("),
        ("[exempt]\nwhy = 'x'", "[[exempt]]"),
        ("[[exempt]]\nwhy = 'x'", "exemption 1: it needs either"),
        ("[[exempt]]\nskip = true\nwhy = 'x'", "must name its functions"),
        ("[[exempt]]\nfunction = []\nignore = 'a'\nwhy = 'x'", "must name its functions"),
        ("[[exempt]]\nignore = 'a'\nwhy = 'x'\nrun = 'f'", "run must come before"),
    ],
)
def test_bad_settings_get_one_line(builds, text, message):
    (builds / "twinrun-sweep.toml").write_text(text)
    line = refusal(sweep(builds))
    assert "twinrun-sweep.toml" in line and message in line


def test_reports_stay_short_with_thousands_of_functions(swept):
    found = large_sweep(results(swept[0]), 10_000)
    assert len(terminal.as_text(sweep_terminal.sweep_parts(found)).splitlines()) < 200
    assert len(ci.step_summary(found)) < 100_000 and len(list(ci.annotation_commands(found))) == 10
    assert len(html.sweep_index(found)) < 2_000_000


def test_watch_runs_again_after_a_build(builds):
    def next_run():
        return "".join(iter(lambda: process.stdout.readline().replace("Watching for changes. Ctrl-C stops.\n", ""), ""))

    with start(builds, "sweep", *BUILDS, *QUICK, "--only", "brake", "--watch", "-j", 1) as process:
        try:
            assert "1 mismatch" in next_run()
            shutil.copy(builds / BUILDS[0], builds / BUILDS[1])
            assert "1 identical" in next_run()
        finally:
            process.kill()


def test_watch_keeps_only_the_results_of_unchanged_code(builds):
    def plan():
        return Plan(Inputs(*(builds / name for name in BUILDS)), Settings(), ())

    earlier = EarlierResults()
    keys, kept = earlier.divide(plan(), plan().pairs(["buy", "heal", "brake"]))
    assert len(keys) == 3 and not kept
    verdicts = {"buy": "equal", "heal": "equal", "brake": "mismatch"}
    earlier.keep({"name": name, "verdict": verdict, "partial": False} for name, verdict in verdicts.items())

    rebuilt = builds / BUILDS[1]
    (heal,) = plan().pairs(["heal"])
    code = open_builds(plan().subject(heal, None).inputs)._function(heal.rebuilt).contents.data
    rebuilt.write_bytes(rebuilt.read_bytes().replace(code, code[2:4] + code[:2] + code[4:]))
    keys, kept = earlier.divide(plan(), plan().pairs(verdicts))
    assert {key.name for key in keys} == {"heal", "brake"} and [each["name"] for each in kept] == ["buy"]
