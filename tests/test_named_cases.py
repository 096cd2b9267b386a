"""Naming a case loads only what it needs, and the case is then just what it is in the whole project."""

import sys

import pytest

from bench.large_project import write_project
from harness.project import Project
from harness.support.errors import InputError

from .commands import results, run
from .projects import HEAD, halving_case, write
from .support import refusal, short_search  # noqa: F401 (a fixture)

FILLER = "".join(halving_case(f"other{n}") for n in range(31))
"""Enough definitions for a module to be cut."""


def loaded():
    return {name for name in sys.modules if name.startswith(("cases.", "port."))}


def test_only_the_modules_of_a_named_case_are_loaded(tmp_path):
    project = Project(write_project(tmp_path, 6, 6), wanted=["guard3"])
    assert list(project.cases) == ["guard3"] and loaded() == {"cases.game", "cases.part3", "port.part3"}


def test_a_long_module_runs_only_in_part_and_its_case_is_still_proved(tmp_path):
    write_project(tmp_path, 70, 1)
    assert list(Project(tmp_path, wanted=["guard3"]).cases) == ["guard3"]
    port = sys.modules["port.part0"]
    assert "guard4" not in vars(port) and port.guard4.__code__.co_firstlineno == 3 + 4 * 7
    assert run(tmp_path, "diff", "guard3", "-n", 20).returncode == 0 and results(tmp_path)["cases"][0]["proved"]


@pytest.mark.parametrize(
    "later",
    [
        "TABLE['k'] = 1",
        "TABLE.update(k=1)",
        "_ = TABLE.update(k=1)",
        "x = TABLE['k'] = 1",
        "x = 0; TABLE['k'] = 1",
        "for key in 'k':\n    TABLE[key] = 1",
        "def note(f=None):\n    TABLE['k'] = 1\n@note\ndef unused(): pass",
        "def note():\n    TABLE['k'] = 1\nx = note()",
        "def note():\n    TABLE['k'] = 1\nx = f'{note()}'",
        "def note():\n    TABLE['k'] = 1\ndef unused(\n    x=note(),\n):\n    pass",
        "def note():\n    TABLE['k'] = 1\nx = [note][0]()",
        "def note(_):\n    TABLE['k'] = 1\nx = list(map(note, [0]))",
        "x = (lambda t: t.update(k=1))(TABLE)",
        "x = [t.update(k=1) for t in [TABLE]]",
        "class Unused:\n    TABLE['k'] = 1",
        "class Unused:\n    x = TABLE.update(k=1)",
        "class Unused:\n    t = TABLE\n    x = t.update(k=1)",
        "class Unused:\n    t = TABLE\n    t |= {'k': 1}",
        "class Base:\n    def __init_subclass__(cls):\n        TABLE['k'] = 1\nclass Unused(Base): pass",
        "from .helper import note\nx = note(TABLE)",
        "from .helper import Base\nTABLE = Base.TABLE\nclass Unused(Base): pass",
        "from .helper import note as at\nx = at(TABLE)\nfrom harness import at",
        "from .helper import note\nclass Unused:\n    at = note\n    x = at(TABLE)",
        "TABLE = {'k': 1}",
        "globals()['TABLE'] = {'k': 1}",
        'TEXT = """\ndef one(w, calls): pass\n"""\nTABLE = {\n"k": 1,\n}',
        "one_too = dict(\nk=1,\n)\nTABLE = one_too",
    ],
)
def test_what_a_later_statement_does_to_a_case_is_never_left_out(tmp_path, later):
    helper = "def note(table):\n    table['k'] = 1\n"
    if "Base" in later:
        helper += "class Base:\n    TABLE = {}\n    def __init_subclass__(cls):\n        cls.TABLE['k'] = 1\n"
    text = HEAD + "TABLE = {'k': 0}\n" + halving_case("one", "TABLE['k']") + FILLER + later + "\n"
    project = Project(write(tmp_path, {"cases/all.py": text, "cases/helper.py": helper}), wanted=["one"])
    assert project.cases["one"].port(None, None) == 1


def test_a_name_that_is_bound_again_and_again_means_what_it_did_there(tmp_path):
    cases = (halving_case(f"c{n}").replace(f"World_c{n}", "One").replace("s32)\n", f"s32, {n})\n") for n in range(40))
    project = Project(write(tmp_path, {"cases/all.py": HEAD + "".join(cases)}), wanted=["c7"])
    assert list(project.cases) == ["c7"] and project.cases["c7"].world._fields["a"].values == 7


@pytest.mark.parametrize("patcher", ["cases/z.py", "port/plugin.py"])
def test_a_module_that_changes_the_port_is_loaded_too(tmp_path, patcher):
    texts = {
        "port/limits.py": "MOST = 0\n",
        "cases/one.py": HEAD + "from port import limits\n" + halving_case("one", "limits.MOST"),
        "cases/z.py": "import port.plugin\n",
        patcher: "from port import limits\nlimits.MOST = 1\n",
    }
    assert Project(write(tmp_path, texts), wanted=["one"]).cases["one"].port(None, None) == 1


def test_a_case_with_a_computed_name_is_found_and_a_second_of_one_name_is_refused(tmp_path):
    copy = "from dataclasses import replace\nfrom .one import one\ncopies = [replace(one, name='br' + 'ief')]\n"
    write(tmp_path, {"cases/one.py": HEAD + halving_case("one"), "cases/copy.py": copy})
    assert "brief" in Project(tmp_path, wanted=["brief"]).cases
    for text in (halving_case("one"), FILLER + halving_case("one") + halving_case("one")):
        with pytest.raises(InputError, match="two cases are named one"):
            Project(write(tmp_path, {"cases/two.py": HEAD + text}), wanted=["one"])


@pytest.mark.parametrize("fault", ["def unused(:\n    pass\n", "import port.absent\n", "raise SystemExit(0)\n"])
def test_a_broken_module_stops_only_its_own_cases(tmp_path, fault):
    write(tmp_path, {"cases/good.py": HEAD + halving_case("good"), "cases/bad.py": HEAD + FILLER + fault})
    assert run(tmp_path, "diff", "good", "--effort", 0).returncode == 0
    assert "cases/bad.py" in refusal(run(tmp_path, "diff", "other3"))
    done = run(tmp_path, "diff", "other3", "good", "--effort", 0)
    assert "cases/bad.py" in refusal(done) and "1 equal, 1 error" in done.stdout
    listed = run(tmp_path, "list")
    assert "cases/bad.py" in refusal(listed) and "good" in listed.stdout


def test_a_misspelt_game_in_the_settings_is_refused_for_a_named_case_too(tmp_path):
    write(tmp_path, {"cases/one.py": HEAD + halving_case("one"), "twinrun.toml": "[originals]\nsample = 'x.gba'\n"})
    assert "sample must be a path" in refusal(run(tmp_path, "diff", "one"))
