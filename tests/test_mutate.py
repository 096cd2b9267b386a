"""`twinrun mutate`. A survivor is a planted fault that `diff` really passes."""

from .commands import HALVE, halving, results, run
from .support import (
    sample_project,
    short_search,  # noqa: F401 (a fixture)
)

HALVE_BY_PORT = "from port import mine\n    return mine.halve(w.a)"


def mutated(folder, port, *arguments, **options):
    (folder / "port").mkdir()
    (folder / "port/mine.py").write_text(port)
    done = run(folder, "mutate", *arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    (mutation,) = results(folder)["mutation"]
    assert mutation["total"] - mutation["caught"] == len(mutation["survivors"])
    return done, [survivor["change"].partition("  in  ")[0] for survivor in mutation["survivors"]]


def test_survivors_are_listed_and_no_file_is_touched(tmp_path):
    port = "def halve(a):\n    unused = 5\n    return int(a / 2)\ndef never_called():\n    return True\n"
    done, survivors = mutated(halving(tmp_path, HALVE_BY_PORT), port, "-n", 20)
    assert survivors == ["5  ->  6", "5  ->  4", "True  ->  False"] and "port/mine.py:2  5  ->  6" in done.stdout
    assert [file.read_text() for file in (tmp_path / "port").iterdir()] == [port]
    assert "caught" in (tmp_path / "reports/index.html").read_text("utf-8")


def test_a_fault_that_only_the_search_finds_is_caught(tmp_path):
    """Each mutant of the second line is wrong for one value in four billion, which the search reads off the port."""
    port = "def halve(a):\n    if a == 0x5EED1232: return 0x2F768919\n    return int(a / 2)\n"
    _, survivors = mutated(halving(tmp_path, HALVE_BY_PORT), port, "-n", 20)
    assert survivors == ["1592594994  ->  1592594995"]  # which is right too, as it has the same half


def test_a_constant_is_caught_by_a_case_that_calls_nothing_in_its_file(tmp_path):
    port = "DIVISOR = 2\ndef halve(a):\n    return int(a / 2)\n"
    body = HALVE.format(body=HALVE_BY_PORT, options="")
    reader = HALVE.format(body="from port import mine\n    return int(w.a / mine.DIVISOR)", options="")
    _, survivors = mutated(sample_project(tmp_path, body + reader.replace("def halve", "def reader")), port, "-n", 20)
    assert survivors == []


def test_a_mutant_that_ends_its_process_is_caught(tmp_path):
    port = "import os\ndef halve(a):\n    if False: os._exit(1)\n    return int(a / 2)\n"
    _, survivors = mutated(halving(tmp_path, HALVE_BY_PORT), port, "-n", 20, "-j", 1, workers=True)
    assert "False  ->  True" not in survivors and "1  ->  2" in survivors


def test_draws_are_dropped_doubled_and_moved(tmp_path):
    body = """
class Placing(Seeds):
    position = at("position", u32[2])

@case(GAME, Placing, Routine("place", returns=None), hooks=[DRAW])
def place(w, calls):
    from port import mine
    mine.place(w.position, calls.draw)
"""
    port = "def place(position, draw):\n    y = draw()\n    x = draw()\n    position[0] = x\n    position[1] = y\n"
    _, survivors = mutated(sample_project(tmp_path, body), port, "-n", 20)
    # Each draw is dropped and doubled, the first is moved, and each store is left out or given two other indexes.
    assert results(tmp_path)["mutation"][0]["total"] == 2 * 2 + 1 + 2 * 3
    assert survivors == []


def test_no_faults_are_planted_in_a_port_that_is_wrong_already(tmp_path):
    done = run(halving(tmp_path, "return 0"), "mutate", "-n", 5)
    assert done.returncode == 1 and "No faults were planted" in done.stdout
