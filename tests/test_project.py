"""Loading a project. No case vanishes, and one that cannot be set up does not stop the others."""

from xml.etree import ElementTree

import pytest

from harness.project import Project
from harness.support.errors import InputError

from .commands import HALVE, RIGHT, WRONG, halving, results, run
from .support import SAMPLES, refusal, sample_project

PRELUDE = """
from dataclasses import replace
class One(World):
    a = given(s32)
declare = case(GAME, One, Routine("halve", "a", returns=s32))
def made():
    @declare
    def halve(w, calls): return 0
    return halve
"""
ONE_CASE = "@declare\ndef halve(w, calls): return 0\n"


@pytest.mark.parametrize(
    "body",
    [
        ONE_CASE + ONE_CASE,
        "for _ in range(2):\n    @declare\n    def halve(w, calls): return 0\n",
        "first = made()\nsecond = made()\n",
        "halve = made()\nhalve = made()\n",
        "made()\nmade()\n",
        "both = [made(), made()]\n",
        ONE_CASE + "variants = [replace(halve, worlds=5)]\n",
    ],
)
def test_two_cases_of_one_name_are_refused(tmp_path, body):
    with pytest.raises(InputError, match=r"two cases are named halve, in cases/sample\.py: "):
        Project(sample_project(tmp_path, PRELUDE + body))


def test_a_name_is_refused_in_a_second_file_but_a_case_may_be_imported(tmp_path):
    sample_project(tmp_path, PRELUDE + ONE_CASE)
    for name in ("before", "then"):
        (tmp_path / f"cases/{name}.py").write_text("from cases.sample import halve, halve as alias, made\n")
    assert list(Project(tmp_path).cases) == ["halve"]
    (tmp_path / "cases/then.py").write_text("from cases.sample import made\nmade()\n")
    assert "two cases are named halve" in refusal(run(tmp_path, "diff"))


@pytest.mark.parametrize(
    "body", ["cases = [made()]\n", "made()\n", ONE_CASE + "halve = None\n", "class Group:\n    halve = made()\n"]
)
def test_a_case_that_no_variable_holds_is_still_there(tmp_path, body):
    assert list(Project(sample_project(tmp_path, PRELUDE + body)).cases) == ["halve"]


def test_a_copy_of_a_case_under_another_name_is_found_in_a_list(tmp_path):
    body = PRELUDE + ONE_CASE + "copies = [replace(halve, name='brief', worlds=5)]\n"
    assert list(Project(sample_project(tmp_path, body)).cases) == ["halve", "brief"]


def test_a_file_that_a_folder_hides_is_refused(tmp_path):
    halving(tmp_path)
    (tmp_path / "cases/sample").mkdir()
    (tmp_path / "cases/sample/__init__.py").touch()
    with pytest.raises(InputError, match=r"cases/sample\.py is hidden"):
        Project(tmp_path)


def with_a_broken_case(folder, trouble, body=RIGHT):
    halving(folder, body)
    broken = HALVE.format(body=RIGHT, options="").replace("def halve", "def broken").replace(*trouble)
    head = "from harness.api import *\nfrom cases.sample import GAME\n"
    (folder / "cases/broken.py").write_text(head + broken)
    return folder


UNKNOWN_ROUTINE = 'Routine("halve"', 'Routine("absent"'


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        (UNKNOWN_ROUTINE, "absent"),
        (("worlds=200", "assume={'x': lambda w: w.b}"), "AttributeError"),
        (('"a"', '"b"'), "has no field 'b'"),
        (("class One(World):", "class One(World)"), "SyntaxError"),
        (("@case(GAME", "@case(Game('other', 'Other', 'gba', Executable())"), "nothing to run against"),
    ],
)
def test_a_case_that_cannot_be_set_up_is_reported_and_the_others_run(tmp_path, trouble, message):
    done = run(with_a_broken_case(tmp_path, trouble), "diff", "-n", 5)
    assert message in refusal(done) and "1 equal (1 proved), 1 error." in done.stdout
    halve, broken = sorted(results(tmp_path)["cases"], key=lambda case: "broken" in case["name"])
    assert (halve["verdict"], broken["verdict"]) == ("equal", "inconclusive") and message in broken["error"]
    assert message in ElementTree.parse(tmp_path / "reports/junit.xml").find(".//testcase/error").get("message")


def test_a_mismatch_is_not_hidden_by_an_error(tmp_path):
    done = run(with_a_broken_case(tmp_path, UNKNOWN_ROUTINE, WRONG), "diff")
    assert done.returncode == 1 and "1 mismatch, 1 error." in done.stdout


def test_a_damaged_recording_does_not_stop_the_stand_in(tmp_path):
    run(halving(tmp_path), "record", "halve", "--original", SAMPLES / "gba.elf", "-n", 5)
    (tmp_path / "cases/recordings/halve.jsonl.xz").write_bytes(b"junk")
    done = run(tmp_path, "diff", "-n", 5)
    assert "halve.jsonl.xz" in refusal(done) and "1 equal (1 proved), 1 error." in done.stdout


def test_an_error_in_one_shard_stays_an_error_in_the_merge(tmp_path):
    halving(tmp_path, RIGHT, ", assume={'present': lambda w: __import__('os').stat('flag')}")
    assert run(tmp_path, "diff", "--shard", "2/2", "--reports", "s2").returncode == 2
    (tmp_path / "flag").touch()
    assert run(tmp_path, "diff", "--shard", "1/2", "--reports", "s1").returncode == 0
    assert "FileNotFoundError" in refusal(run(tmp_path, "merge", "s1", "s2"))
    assert results(tmp_path)["cases"][0]["verdict"] == "inconclusive"


def test_naming_a_case_whose_file_is_broken_gives_that_files_error(tmp_path):
    assert "has no field 'b'" in refusal(run(with_a_broken_case(tmp_path, ('"a"', '"b"')), "diff", "broken"))
