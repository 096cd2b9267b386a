"""`diff --changed` runs again whatever may no longer hold, and nothing else."""

import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from harness.run import keeping, ledger
from harness.run.surroundings import reads_unseen

from .commands import results, run
from .projects import GAME, HEAD, edit, halving_case, write
from .support import SAMPLES, refusal

QUICK = ["--effort", 0, "-n", 5]
PORT = """
import os
from functools import cache
from pathlib import Path
from . import maths

HERE = Path(__file__).parent
AT_IMPORT = int((HERE / "early.txt").read_text())

@cache
def late():
    extra = sum(int(file.read_text()) for file in (HERE / "extra").glob("*.txt"))
    return int((HERE / "late.txt").read_text()) + extra + (HERE / "flag").exists() + int(os.environ.get("BIAS", 0))

def halve(a):
    import beside
    return maths.half(a) + AT_IMPORT + late() + beside.ZERO
"""
TEXTS = {
    "port/halving.py": PORT,
    "port/maths.py": "DIVISOR = 2\ndef half(a):\n    return int(a / DIVISOR)\n",
    "port/early.txt": "0",
    "port/late.txt": "0",
    "port/extra/a.txt": "0",
    "beside.py": "ZERO = 0\n",
    "cases/one.py": HEAD + "from port import halving\n" + halving_case("one", "halving.halve(w.a)"),
    "cases/two.py": HEAD + "from port.halving import halve\n" + halving_case("two", "halve(w.a)"),
    "cases/unrelated.py": HEAD + halving_case("unrelated"),
}
ALL = {"one", "two", "unrelated"}


def ran(folder, *arguments, **variables):
    """Run `diff --changed`, and return the names of the cases that were not kept."""
    run(folder, "diff", "--changed", *QUICK, *arguments, **variables)
    return {case["name"] for case in results(folder)["cases"] if "kept" not in case}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("first"), TEXTS)
    assert run(folder, "diff", *QUICK).returncode == 0
    return folder


@pytest.fixture
def passed(first_run, tmp_path, monkeypatch):
    """A copy of a project whose cases have all passed. So each test also shows that a project can be moved."""
    monkeypatch.setattr("sys.path", [each for each in sys.path if each != str(first_run)])
    return shutil.copytree(first_run, tmp_path / "moved")


def test_nothing_runs_if_nothing_has_changed_but_plain_diff_runs_all(passed):
    done = run(passed, "diff", "--changed", *QUICK)
    assert done.returncode == 0 and done.stdout.startswith("3 equal; 3 unchanged, and not run again.")
    assert len(list(ElementTree.parse(passed / "reports/junit.xml").iter("testcase"))) == 3
    run(passed, "diff", *QUICK)
    assert not any("kept" in case for case in results(passed)["cases"])


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("port/maths.py", "def half(a):\n    return a\n"),
        ("port/maths/__init__.py", "def half(a):\n    return a\n"),
        ("port/early.txt", "1"),
        ("port/late.txt", "1"),
        ("port/extra/b.txt", "1"),
        ("port/flag", ""),
        ("beside.py", "ZERO = 1\n"),
        ("cases/patch.py", "from port import maths\nmaths.DIVISOR = 3\n"),
    ],
)
def test_each_way_to_break_a_port_is_noticed(passed, file, text):
    assert ran(write(passed, {file: text})) == {"one", "two"}
    assert [case["verdict"] for case in results(passed)["cases"]] == ["mismatch", "mismatch", "equal"]


def test_a_variable_is_noticed_and_a_failure_is_never_kept(passed):
    assert ran(passed, BIAS="1") == ran(passed, BIAS="1") == {"one", "two"}


def test_a_case_and_its_worlds_are_noticed(passed):
    edit(passed, "cases/one.py", "given(s32)", "given(s32, 4)")
    assert ran(passed) == {"one"}
    for name, folder in (("two", "cases"), ("unrelated", "reports")):
        (passed / folder / "worlds" / name).mkdir(parents=True)
        run(passed, "show", name, "--seed", 1, "--save", f"{folder}/worlds/{name}/mine.json")
    assert ran(passed) == {"two", "unrelated"}


@pytest.mark.parametrize("option", [["-n", 6], ["--seed", 1], ["--no-disassembly"]], ids=str)
def test_other_options_are_noticed(passed, option):
    assert ran(passed, "one", *option) == {"one"}


def test_another_twinrun_and_a_damaged_ledger_are_noticed(passed, monkeypatch):
    next((passed / "reports/status/data").glob("one-*.entry.json")).write_text('{"format": 1}')
    next((passed / "reports/status/data").glob("two-*.result.json")).write_text("[")
    assert ran(passed) == {"one", "two"}
    for module in (keeping, ledger):
        monkeypatch.setattr(module, "harness_digest", lambda: "another")
    assert ran(passed) == ALL


def test_the_original_its_symbols_a_header_and_a_recording_are_noticed(tmp_path):
    game = GAME.replace("Executable(),", "Executable(), symbol_files=['names.txt'],")
    game += "from harness import Header\nHEADER = Header('game.h', 'gba')\n"
    with_header = HEAD + "from .game import HEADER\nTWO = HEADER.constant('TWO')\n"
    texts = {"cases/game.py": game, "cases/game.h": '#include "two.h"\n', "cases/two.h": "#define TWO 2\n"}
    texts |= {f"cases/{name}.py": with_header + halving_case(name, "int(w.a / TWO)") for name in ("one", "two")}
    write(tmp_path, texts | {"names.txt": "spare = 0x02001000;\n", "twinrun.toml": "[originals]\nsamples = 'game.elf'"})
    original = (SAMPLES / "gba.elf").read_bytes().replace(b"STAND-IN", b"ORIGINAL")
    (tmp_path / "game.elf").write_bytes(original)

    def against():
        ran(tmp_path)
        return {case["against"] for case in results(tmp_path)["cases"] if "kept" not in case and case["name"] == "two"}

    assert against() == {"original", "stand-in"}
    (tmp_path / "game.elf").write_bytes(original.replace(b"ORIGINAL", b"MODIFIED"))
    assert against() == {"original"}
    run(tmp_path, "record", "two", "-n", 5)
    assert against() == {"recording"}
    edit(tmp_path, "names.txt", "1000", "2000")
    assert against() == {"original", "stand-in"}
    edit(tmp_path, "cases/two.h", "2", "3")  # only the module that asks first has made the header read its files
    assert against() == {"original", "stand-in", "recording"}


@pytest.mark.parametrize(
    "way",
    [
        "int(__import__('pkgutil').get_data('cases', '../tools/zero.py')[-1:])",
        "__import__('runpy').run_path('tools/zero.py')['ZERO']",
        "loaded_by_its_path('tools/zero.py').ZERO",
    ],
)
def test_a_file_that_is_read_by_pythons_own_importers_is_noticed(tmp_path, way):
    loader = """
from importlib.util import module_from_spec, spec_from_file_location
def loaded_by_its_path(path):
    spec = spec_from_file_location("zero", path)
    spec.loader.exec_module(module := module_from_spec(spec))
    return module
"""
    case = HEAD + loader + halving_case("one", f"int(w.a / 2) + {way}")
    write(tmp_path, {"cases/__init__.py": "", "cases/one.py": case, "tools/zero.py": "ZERO = 0"})
    assert (ran(tmp_path), ran(tmp_path), ran(write(tmp_path, {"tools/zero.py": "ZERO = 0 + 1"}))) == (
        {"one"},
        set(),
        {"one"},
    )


def test_a_port_that_runs_another_program_is_never_kept(tmp_path):
    body = "__import__('os').system('') * 0 + int(w.a / 2)"
    write(tmp_path, {"cases/one.py": HEAD + halving_case("one", body)})
    assert ran(tmp_path, "-n", 1) == ran(tmp_path, "-n", 1) == {"one"}
    assert results(tmp_path)["cases"][0]["verdict"] == "equal"


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs a C compiler that makes ELFs")
@pytest.mark.parametrize(("body", "reads"), [("return a / 2;", False), ('return !fopen("table.bin", "rb");', True)])
def test_a_native_port_is_kept_only_if_it_cannot_read_other_files(tmp_path, body, reads):
    (tmp_path / "port.c").write_text(f"#include <stdio.h>\nint halve(int a) {{ {body} }}\n")
    subprocess.run(["cc", "-shared", "-fPIC", "port.c", "-o", "port.so"], cwd=tmp_path, check=True)
    assert reads_unseen(tmp_path / "port.so", "") == reads


def test_a_broken_module_fails_the_run_although_the_rest_is_kept(passed):
    done = run(write(passed, {"cases/two.py": "def ("}), "diff", "--changed", *QUICK)
    assert "SyntaxError" in refusal(done) and "2 equal, 1 error; 2 unchanged" in done.stdout
    assert "not both" in refusal(run(passed, "diff", "--changed", "--shard", "1/2"))
