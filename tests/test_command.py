"""The command as a user meets it."""

import json
import lzma
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from harness.platforms.registry import PLATFORMS

from .commands import HALVE, RIGHT, WRONG, halving, results, run, start
from .machines import BX_LR, JR_RA, halves, words
from .support import (
    ROOT,
    SAMPLES,
    copy_of_examples,
    environment,
    refusal,
    sample_project,
    short_search,  # noqa: F401 (a fixture)
    twinrun,
)


def test_a_pass_is_one_line_and_the_fixed_keys(tmp_path):
    done = run(halving(tmp_path), "diff", "-n", 30, "--seed", 5)
    assert (done.returncode, done.stdout.split()[:4], "\033" in done.stdout) == (
        0,
        ["equal", "halve", "stand-in", "30"],
        False,
    )
    made = results(tmp_path)
    fixed = {"name": "halve", "against": "stand-in", "verdict": "equal", "worlds": 30, "failing_seeds": []}
    assert made["format"] == 1 and made["cases"][0] | fixed == made["cases"][0]
    assert {"reached", "total"} < set(made["cases"][0]["branches"])


def test_a_case_may_import_every_name():
    names = {}
    exec("from harness import *", names)
    assert {"Library", "case", "u32"} <= names.keys()


def test_list(tmp_path):
    listed = run(tmp_path, "list", "--examples").stdout
    assert "original, recording, stand-in" in next(line for line in listed.splitlines() if "select_enemy_group" in line)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["diff"], "no cases/ folder"),
        (["diff", "--examples", "set_fod"], "did you mean set_food"),
        (["diff", "--examples", "-n", "0"], "not in the range"),
        (["diff", "--examples", "--seed", "x"], "--seed"),
        (["diff", "--examples", "--shard", "0/2"], "I from 1 to N"),
        (["diff", "--examples", "--for", "soon"], "such as 30s"),
        (["show", "random16", "--examples"], "name one world"),
        (["show", "random16", "--examples", "--world", "absent.json"], "no such file"),
        (["show", "random16", "--examples", "--seed", "1", "--set", "rng.stat=1"], "did you mean state"),
        (["record", "random16", "--examples"], "--original"),
        (["call", SAMPLES / "gba.elf", "halv"], "did you mean halve"),
        (["call", SAMPLES / "gba.elf", "halve", "0x100000000"], "does not fit"),
        (["call", SAMPLES / "gba.elf", "halve", "--dump", "0x1000:4"], "outside"),
        (["call", SAMPLES / "gba.elf", "halve", "--jsno"], "No such option"),
        (["call", SAMPLES / "gba.elf", "halve", "--machine", "ps2"], "not for ps2"),
        (["call", SAMPLES / "samples.c", "0"], "--base"),
        (["call", SAMPLES / "samples.c", "0", "--machine", "gba", "--base", "0x100000"], "outside the gba's"),
        (["frobnicate"], "No such command"),
    ],
)
def test_bad_usage_gets_one_line(tmp_path, arguments, message):
    assert message in refusal(run(tmp_path, *arguments))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def broken(:", "cases/sample.py:4: SyntaxError"),
        ("import port.absent", "no module port"),
        ("", "no cases"),
        (HALVE.format(body=RIGHT, options="").replace("given(s32)", "given(s8, ints(0, 999))"), "does not fit s8"),
        (HALVE.format(body=RIGHT, options=', assume={"x": lambda w: w.b}'), "cases/sample.py:8: AttributeError"),
    ],
)
def test_a_faulty_case_gets_one_line(tmp_path, body, message):
    assert message in refusal(run(sample_project(tmp_path, body), "diff"))


@pytest.mark.parametrize("build", ["gba", "gba-arm", "ps2"])
def test_call_runs_an_elf(tmp_path, build):
    done = run(tmp_path, "call", SAMPLES / f"{build}.elf", "write_global", "-2", "--dump", "never_declared:4", "--json")
    assert done.returncode == 0
    assert {key: json.loads(done.stdout)[key] for key in ("outcome", "result", "dumps")} == {
        "outcome": "returned",
        "result": 1,
        "dumps": ["feffffff"],
    }


@pytest.mark.parametrize(
    ("code", "arguments", "expected"),
    [
        (halves(0x1A40, 0x4770), ["0x08000001", "1", "2", "--machine", "gba", "--base", "0x08000000"], 2**32 - 1),
        (words(0xE0800001, BX_LR), ["0x03000000", "40", "2", "--machine", "gba", "--base", "0x03000000"], 42),
        (words(0x00851018, JR_RA, 0), ["0x100000", "6", "7", "--machine", "ps2", "--base", "0x100000"], 42),
        (
            words(0x460D6000, JR_RA, 0x44020000),
            ["0x100000", "160.0", "0.8", "--machine", "ps2", "--base", "0x100000"],
            0x4320CCCC,
        ),
        (halves(0xE7FE), ["0x08000001", "--machine", "gba", "--base", "0x08000000"], None),
    ],
)
def test_call_runs_raw_code(tmp_path, code, arguments, expected):
    (tmp_path / "code.bin").write_bytes(code)
    done = run(tmp_path, "call", "code.bin", *arguments, "--json")
    assert (done.returncode, json.loads(done.stdout)["result"]) == (3 if expected is None else 0, expected)


@pytest.mark.parametrize("build", ["arm", "aarch64"])
def test_call_shows_a_double(tmp_path, build):
    done = run(tmp_path, "call", SAMPLES / f"{build}.elf", "scale", 1, "0.25d", "0x600000000L", "--returns", "double")
    assert done.stdout.splitlines()[1:] == ["double result 2.5 (0x4004000000000000)"]


def test_failures_are_grouped_shrunk_saved_and_run_first(tmp_path):
    halving(tmp_path, WRONG)
    assert run(tmp_path, "diff").returncode == 1
    (case,) = results(tmp_path)["cases"]
    (finding,) = case["findings"]
    assert finding["count"] == case["failing"] == len(case["failing_seeds"]) > 20 and finding["world"] == {"a": -1}
    passing = min(set(range(200)) - set(case["failing_seeds"]))
    assert run(tmp_path, "diff", "-n", 1, "--seed", passing, "--fail-fast").returncode == 1
    assert results(tmp_path)["cases"][0]["saved"] == 1
    (saved,) = (tmp_path / "reports/worlds/halve").iterdir()
    saved.write_text(saved.read_text().replace('"a": -1', '"a": -2'))
    assert run(tmp_path, "show", "halve", "--world", saved).returncode == 0
    assert run(tmp_path, "show", "halve", "--world", saved, "--set", "a=-0x7").returncode == 1
    assert run(halving(tmp_path), "diff").returncode == 0
    assert '"a": -2' in saved.read_text()


def test_found_worlds_are_saved_and_dropped_once_outside_the_ranges(tmp_path):
    body = """
@case(GAME, WithThing, Routine("guard32", "thing", returns=s32), hooks=[NOTIFY], worlds=20)
def guard(w, calls):
    return calls.notify(None, 1) if w.thing.a == 0x5EED1234 else 0
"""
    assert run(sample_project(tmp_path, body), "diff").returncode == 0
    (found,) = (tmp_path / "reports/worlds/guard").iterdir()
    assert json.loads(found.read_text())["values"]["thing.a"] == 0x5EED1234
    assert run(tmp_path, "diff").returncode == 0 and results(tmp_path)["cases"][0]["saved"] == 1
    narrow = (
        "class Thing(Thing):\n    a = at(4, s32, ints(0, 9))\nclass WithThing(World):\n    thing = given(ptr(Thing))\n"
    )
    done = run(sample_project(tmp_path, narrow + body), "diff")
    assert done.returncode == 0 and "Not tested: guard32+" in done.stdout
    assert "no longer generates" in results(tmp_path)["cases"][0]["notes"][0]
    done = run(tmp_path, "diff", "--effort", "0")
    assert done.returncode == 3 and 'Unreached("guard32+' in done.stdout


def test_trace_and_pdb(tmp_path):
    halving(tmp_path, "half = w.a // 2\n    return half")
    traced = run(tmp_path, "show", "halve", "--seed", 0, "--set", "a=-7", "--trace")
    assert "r0=0xfffffffd" in traced.stdout and "> halve+" in traced.stdout
    arguments = ["show", "halve", "--seed", 0, "--set", "a=-7", "--pdb"]
    debugged = twinrun(*arguments, cwd=tmp_path, stdin="p half * 1111\nc\n", PYTHONPATH=str(ROOT))
    assert debugged.returncode == 1 and "-> return half" in debugged.stdout and "-4444" in debugged.stdout


def test_a_recording_is_made_whatever_the_verdict_and_checked_after(tmp_path):
    halving(tmp_path, WRONG)
    made = run(tmp_path, "record", "halve", "--original", SAMPLES / "gba.elf", "--source", "a test")
    assert made.returncode == 0 and "MISMATCH" in made.stdout
    assert run(halving(tmp_path), "diff").returncode == 0
    recorded = results(tmp_path)["cases"][1]
    assert (recorded["against"], recorded["listing"]) == ("recording", []) and recorded["worlds"] >= 200
    assert recorded["origin"].startswith("recorded from the stand-in") and recorded["origin"].endswith("a test")
    file = tmp_path / "cases/recordings/halve.jsonl.xz"
    whole = file.read_bytes()
    run(tmp_path, "record", "halve", "--original", SAMPLES / "gba.elf", "-n", 5)
    assert file.read_bytes() == whole and len(list(file.parent.iterdir())) == 2
    for damaged in (whole[:-40], lzma.compress(b"\n".join(lzma.decompress(whole).split(b"\n")[:100]))):
        file.write_bytes(damaged)
        assert "halve.jsonl.xz" in refusal(run(tmp_path, "diff"))


def test_a_recording_keeps_the_doubts_that_it_was_made_with(tmp_path):
    body = '@case(GAME, World, Routine("read_global", returns=s32), worlds=5)\ndef junk(w, calls):\n    return 1\n'
    run(sample_project(tmp_path, body), "record", "junk", "--original", SAMPLES / "gba.elf")
    assert run(tmp_path, "diff").returncode == 3
    assert [case["verdict"] for case in results(tmp_path)["cases"]] == ["inconclusive"] * 2


@pytest.mark.parametrize(
    ("ci", "flags", "shown"), [("", [], True), ("true", [], False), ("true", ["--disassembly"], True)]
)
def test_a_games_disassembly_stays_out_of_ci(tmp_path, ci, flags, shown):
    (tmp_path / "game.elf").write_bytes((SAMPLES / "gba.elf").read_bytes().replace(b"STAND-IN", b"ORIGINAL"))
    done = run(halving(tmp_path, WRONG), "diff", "--original", "game.elf", *flags, CI=ci)
    published = done.stdout + "".join(file.read_text("utf-8") for file in (tmp_path / "reports").glob("*.*"))
    assert done.returncode == 1 and ("asrs r0" in published) == shown


def test_junit_and_github(tmp_path):
    done = run(
        halving(tmp_path, WRONG),
        "diff",
        GITHUB_ACTIONS="true",
        GITHUB_STEP_SUMMARY=str(tmp_path / "summary.md"),
    )
    assert "::error file=cases/sample.py,line=10,title=halve%3A mismatch" in done.stdout
    assert "| mismatch | halve |" in (tmp_path / "summary.md").read_text()
    suite = ElementTree.parse(tmp_path / "reports/junit.xml").getroot()[0]
    assert (suite.get("failures"), suite.find("testcase/failure").get("message")) == ("1", "The result differs")


def test_the_pytest_plugin_collects_cases(tmp_path):
    def pytest_run(*arguments):
        options = {"cwd": tmp_path, "env": environment(PYTHONPATH=str(ROOT)), "capture_output": True, "text": True}
        return subprocess.run([sys.executable, "-m", "pytest", "--rootdir", ".", *arguments], **options).stdout

    halving(tmp_path)
    with (tmp_path / "cases/sample.py").open("a") as file:
        for name in ("floored", "other"):
            file.write(HALVE.format(body=WRONG, options="").replace("def halve", f"def {name}"))
    printed = pytest_run("--twinrun", "-k", "not other")
    assert "1 failed, 1 passed, 1 deselected" in printed and "floor against truncation" in printed
    assert "halve[stand-in]" in pytest_run("cases", "--collect-only", "-q")


def test_the_cases_in_the_working_folder_are_the_ones_that_run(tmp_path):
    copy_of_examples(tmp_path, "port/encounter.py", "0x3039", "0x3038")
    (tmp_path / "port/__init__.py").unlink()
    assert twinrun("diff", "random16", "--fail-fast", "-j", 1, cwd=tmp_path).returncode == 1
    assert twinrun("diff", "random16", "--examples", "-n", 20, "-j", 1, cwd=tmp_path).returncode == 0


def test_watch_runs_again_on_save(tmp_path):
    def next_run():
        lines = []
        while (line := process.stdout.readline()) not in ("Watching for changes. Ctrl-C stops.\n", ""):
            lines.append(line)
        return "".join(lines)

    with start(halving(tmp_path, WRONG), "diff", "--watch", "--fail-fast", "-j", 1) as process:
        try:
            assert "1 mismatch" in next_run()
            halving(tmp_path, "return w.a +")
            assert "SyntaxError" in next_run() and not (tmp_path / "reports/index.html").exists()
            halving(tmp_path, RIGHT)
            assert "1 equal" in next_run()
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("checkout", "workspace"), [("repo", None), ("repo", "repo"), ("repo", "."), (None, "repo")], ids=str
)
def test_annotations_name_files_from_the_top_of_the_repository(tmp_path, checkout, workspace):
    project = tmp_path / "repo/tools/twins"
    project.mkdir(parents=True)
    halving(project, WRONG)
    variables = {"GITHUB_ACTIONS": "true"}
    if checkout:
        (tmp_path / checkout / ".git").mkdir()
    if workspace:
        variables["GITHUB_WORKSPACE"] = str(tmp_path / workspace)
    for folder in (project, project.parent, project / "cases"):
        done = run(folder, "diff", "--fail-fast", "--project", project, **variables)
        assert "::error file=tools/twins/cases/sample.py,line=10," in done.stdout


def test_the_choices_come_from_the_platforms(tmp_path, monkeypatch):
    monkeypatch.setitem(PLATFORMS, "novel", PLATFORMS["gba"])
    printed = run(tmp_path, "call", "--help").stdout
    assert "|novel]" in printed and "console|truncate" in printed


def test_help_loads_no_emulator_and_no_reporter():
    code = "import sys; from harness.cli import run; run(['diff', '--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True).stdout.split()
    assert "click" in loaded and not {"unicorn", "capstone", "rich", "jinja2", "hypothesis"} & set(loaded)
