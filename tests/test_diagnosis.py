"""The faulty line of a mismatch and its fix, for each kind of fault and each kind of port."""

import shutil
import subprocess

import pytest

from harness.check.diagnosis import budget
from harness.sides.native.lines import can_follow_here

from .callees import needs_c
from .commands import halving, results, run
from .linked import needs_compiler
from .scoring import LIMITS, PORT, diagnosed, line_of, native, scoring
from .support import SAMPLES, edited

NO_SEARCH = "--effort", 0
RARE = "    turn = 0\n", "    turn = 0\n    if level == 123_456:\n        total += 1\n"


@pytest.fixture(autouse=True)
def smaller_budget(monkeypatch):
    monkeypatch.setattr(budget, "WORK", 1_000_000)


def apply_fix(folder, finding):
    if not shutil.which("patch"):
        pytest.skip("needs patch")
    diff = "\n".join(finding["diagnosis"]["fix"]["diff"]) + "\n"
    subprocess.run(["patch", "-s", "-p0"], input=diff.encode(), cwd=folder, check=True)


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("kind & 1", "kind & 2", "if thing.kind & 2:"),
        ("thing.small +", "thing.kind +", "return thing.kind + BONUSES[1]"),
        ("(0, 7)", "(0, 43)", "BONUSES = (0, 43)"),
        ("mask=15", "mask=31", "def score(game, thing, level, calls, mask=31):"),
        ("counter + 1)\n", "counter + 1)\n    game.counter = s32(game.counter + 1)\n", "game.counter = s32("),
        ("    thing.c = total\n", "", ("game.counter =", "return total")),
        ("        turn += 1\n", "        turn += 0\n", "turn += 0"),
        ("s32(game.counter + 1)", "game.counter + 1", "game.counter = game.counter + 1"),
    ],
    ids=["helper", "field", "table", "default", "doubled", "missing", "hang", "raises"],
)
def test_the_line_is_named_and_the_fix_restores_the_port(tmp_path, old, new, line):
    finding, _ = diagnosed(scoring(tmp_path, old, new), *NO_SEARCH)
    assert line_of(tmp_path, finding).startswith(line)
    assert finding["count"] == results(tmp_path)["cases"][0]["failing"]
    assert (tmp_path / "port/score.py").read_text() + (tmp_path / "port/limits.py").read_text() != PORT + LIMITS
    apply_fix(tmp_path, finding)
    lines = [sorted((tmp_path / f"port/{name}.py").read_text().split("\n")) for name in ("score", "limits")]
    assert lines == [sorted(text.split("\n")) for text in (PORT, LIMITS)]


def test_a_fault_in_a_pattern(tmp_path):
    match = "match thing.kind % 2:\n      case 5:"
    finding, _ = diagnosed(scoring(tmp_path, "if thing.kind & 1:", match), *NO_SEARCH)
    assert finding["diagnosis"]["fix"]["change"] == "`5` to `1` on line 8"


def test_of_numbers_that_all_fit_the_originals_own_is_offered(tmp_path):
    finding, _ = diagnosed(scoring(tmp_path, "mask=15", "mask=18", "& mask", "& mask // 3 * 3 & 15"), *NO_SEARCH)
    assert finding["diagnosis"]["fix"]["change"] == "`18` to `15` on line 12"


def test_a_constant_is_mended_with_all_that_is_made_of_it(tmp_path):
    finding, printed = diagnosed(scoring(tmp_path, "HALF = 100", "HALF = 110"), *NO_SEARCH)
    assert "\nPort    port/limits.py:1  HALF = 110\n" in printed
    assert "\nFix     `110` to `100` on line 1 makes all 150 worlds agree.\n" in printed
    assert "\n-HALF = 110\n+HALF = 100\n" in printed
    assert ["LIMIT", "220"] in finding["diagnosis"]["values"] and "201 with 200" in finding["diagnosis"]["instruction"]
    assert "\nPort    port/limits.py:1  " in run(tmp_path, *finding["replay"].split()[1:]).stdout


def test_a_fix_brings_its_import_and_keeps_a_files_own_spelling(tmp_path):
    halving(tmp_path, "return port.halve(w.a)")
    case = tmp_path / "cases/sample.py"
    case.write_text("from port import half as port\n" + case.read_text())
    (tmp_path / "port").mkdir()
    (tmp_path / "port/half.py").write_text('"""半分."""\ndef halve(値):\n\treturn 値 // 2', "utf-8")
    finding, _ = diagnosed(tmp_path, *NO_SEARCH)
    apply_fix(tmp_path, finding)
    expected = '"""半分."""\nfrom harness.numbers import div\ndef halve(値):\n\treturn div(値, 2)'
    assert (tmp_path / "port/half.py").read_text("utf-8") == expected


def test_a_fault_that_only_the_solver_finds(tmp_path):
    finding, _ = diagnosed(scoring(tmp_path, *RARE))
    assert line_of(tmp_path, finding) in ("if level == 123_456:", "total += 1")
    assert finding["diagnosis"]["fix"]["searched"] > 0
    apply_fix(tmp_path, finding)
    assert run(tmp_path, "diff", "--effort", 0.1).returncode == 0


def test_no_fix_is_offered_while_a_searched_world_still_fails(tmp_path):
    finding, printed = diagnosed(scoring(tmp_path, "(0, 7)", "(0, 8)", *RARE))
    assert "fix" not in finding["diagnosis"] and "\nFix " not in printed
    assert line_of(tmp_path, finding) == "BONUSES = (0, 8)" and "is no whole fix" in printed


def test_a_fix_says_how_many_worlds_it_was_not_tried_on(tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "WORK", 200_000)
    finding, printed = diagnosed(scoring(tmp_path, "(0, 7)", "(0, 8)"), "-n", 1500, *NO_SEARCH)
    fix = finding["diagnosis"]["fix"]
    assert fix["untried"] > 0 and fix["worlds"] + fix["untried"] == 1500
    assert f"makes all {fix['worlds']:,} worlds that it was tried on agree, of 1,500." in printed


def test_a_fault_that_no_edit_undoes_is_found_by_its_evidence(tmp_path):
    finding, printed = diagnosed(scoring(tmp_path, "+ BONUSES[1]", "* 3 % 251 + thing.kind % 5"), *NO_SEARCH)
    assert finding["diagnosis"]["basis"] == "evidence" and line_of(tmp_path, finding).startswith("return thing.small")
    assert "a value that the original never has" in printed and "the difference surfaced at port/score.py" in printed


def test_trying_edits_leaves_nothing_behind_for_the_next_case(tmp_path):
    cached = "from functools import cache\n@cache\ndef bonus(kind):\n    print('asked')\n    return 8\ndef base("
    scoring(tmp_path, "def base(", cached, "BONUSES[1]", "bonus(1)")
    case = tmp_path / "cases/sample.py"
    case.write_text(
        case.read_text() + "\n@case" + case.read_text().partition("@case")[2].replace("def score", "def again")
    )
    printed = run(tmp_path, "diff", *NO_SEARCH).stdout
    first, second = results(tmp_path)["cases"]
    assert first["failing"] == second["failing"] > 0 and printed.count("asked") < 20
    assert first["findings"][0]["diagnosis"] == second["findings"][0]["diagnosis"]


def test_a_recording_gets_the_same_line_and_fix(tmp_path):
    assert run(scoring(tmp_path), "record", "score", "--original", SAMPLES / "gba.elf").returncode == 0
    diagnosed(scoring(tmp_path, "(0, 7)", "(0, 43)"), *NO_SEARCH)
    recorded = results(tmp_path)["cases"][1]
    assert recorded["against"] == "recording"
    assert recorded["findings"][0]["diagnosis"]["fix"]["change"] == "`43` to `7` on line 3"


@needs_c
@pytest.mark.skipif(not can_follow_here(), reason="native ports are followed only on Linux")
@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("small + 7", "small + 9", "total = thing->small + 9;"),
        ("total > 200", "total > 120", "if (total > 120)"),
        ("total = thing->small + 7", "total = *(volatile int *)8", "total = *(volatile int *)8;"),
    ],
    ids=["value", "decision", "crash"],
)
def test_a_native_ports_line(tmp_path, old, new, line):
    finding, _ = diagnosed(tmp_path, *native(tmp_path, old, new), "-n", 40, "--fail-fast")
    assert line_of(tmp_path, finding) == line and "source" in finding


@needs_c
def test_without_line_numbers_the_line_is_only_where_the_difference_surfaced(tmp_path):
    _, printed = diagnosed(tmp_path, *native(tmp_path, "thing, total", "thing, 1", flags=()), "--fail-fast")
    assert "\nPort    score.c:10  " in printed and "this is only where the difference surfaced" in printed


@needs_compiler
def test_a_rebuilt_programs_line(tmp_path):
    source = edited((SAMPLES / "samples.c").read_text(), ["total += draw() & 15", "total += draw() & 31"])
    (scoring(tmp_path) / "samples.c").write_text(source)
    flags = ["-g", "-O1", "-w", "-nostdlib", "-mcpu=arm7tdmi", "-mthumb", "-Wl,-Ttext=0x8000000,-Tdata=0x3000000"]
    command = ["arm-none-eabi-gcc", *flags, "samples.c", "-lgcc", "-o", "rebuilt.elf"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    finding, _ = diagnosed(tmp_path, "--port", "rebuilt.elf", *NO_SEARCH)
    assert line_of(tmp_path, finding) == "total += draw() & 31;"
