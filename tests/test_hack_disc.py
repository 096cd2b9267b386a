"""A first run with the disc of .hack//Infection, rehearsed on the second stand-in. The cases are not changed for it."""

import re

import pytest

from harness.declare.program import open_program
from harness.image.image import STAND_IN_MARK
from harness.project import Project, examples
from harness.testing import check

from . import discs
from .commands import results, run
from .support import ROOT, copy_of_examples, short_search  # noqa: F401 (a fixture)

SECOND = ROOT / "standins/hack/second"
CASES = {name: case for name, case in Project(examples()).cases.items() if case.game.name == "hack-infection"}
GAME = CASES["set_food"].game
LITTLE_EFFORT = 0.05
"""Most of these cases lack branches, so a whole search would spend all of its budget on each."""


@pytest.fixture(scope="module")
def disc(tmp_path_factory):
    """A disc image of the second stand-in. Its mark is wiped, so that the cases treat it as they will the game."""
    executable = (SECOND / "stand-in.elf").read_bytes().replace(STAND_IN_MARK, bytes(len(STAND_IN_MARK)))
    files = discs.contents() | {"SLUS_202.67": executable, "DATA/GCMN.PRG": (SECOND / "GCMN.PRG").read_bytes()}
    path = tmp_path_factory.mktemp("disc") / "infection.iso"
    path.write_bytes(discs.iso(files))
    return path


def assert_short_of_branches_at_most(result):
    assert (result["failing"], result["findings"], result["doubts"]) == (0, [], [])
    assert result["verdict"] == ("inconclusive" if result["branches"]["missing"] else "equal")


@pytest.mark.parametrize("name", CASES)
def test_no_world_fails_on_the_disc(disc, name):
    result = check(CASES[name], disc, worlds=3 if name == "gim_symbol" else 40, effort=LITTLE_EFFORT)
    assert result["against"] == "original"
    assert_short_of_branches_at_most(result)


@pytest.mark.parametrize("name", ["whole_field", "gim_symbol"])
def test_as_a_stand_in_it_agrees_even_on_what_is_not_known(name):
    result = check(CASES[name], SECOND / "stand-in.elf", worlds=3, effort=LITTLE_EFFORT)
    assert result["against"] == "stand-in"
    assert_short_of_branches_at_most(result)


def test_the_printed_exemptions_make_a_case_equal_when_pasted(tmp_path, disc):
    command = ("diff", "set_magic_circle", "-n", 150, "--original", disc)
    first = run(copy_of_examples(tmp_path), *command)
    printed = re.findall(r"^\s*(Unreached\(.*\),?)$", first.stdout, re.MULTILINE)
    # No world gets to the limit of 100 tries.
    assert first.returncode == 3 and len(printed) == len(results(tmp_path)["cases"][0]["branches"]["missing"]) >= 1

    pasted = "".join(printed).replace('why=""', 'why="it cannot happen"')
    file = tmp_path / "cases/hack/setters.py"
    file.write_text(file.read_text().replace("exempt=FIELD_EXEMPTIONS", f"exempt=[*FIELD_EXEMPTIONS, {pasted}]"))
    assert run(tmp_path, *command).returncode == 0


def test_each_routine_of_a_case_has_other_code_than_in_the_first_stand_in():
    programs = [open_program(GAME, path) for path in (GAME.stand_in, SECOND / "stand-in.elf")]
    tested = {routine.where for case in CASES.values() for routine in case.routines}
    for name in tested:
        body = f"{GAME.addresses[name].link}_body"
        assert len({program.hash_at(program.address(body)) for program in programs}) == 2, name


def test_the_software_floats_run_through_the_helpers_that_the_game_has(disc):
    exemptions = check(CASES["cc_rand_f"], disc, worlds=10)["exemptions"]
    waived = {"fptodp", "litodp", "dpmul", "dpdiv", "dptofp", "mag01$*"}
    assert all(any(name in exemption["what"] for exemption in exemptions) for name in waived)
    symbols = open_program(GAME, disc).image.symbols
    helpers = ("__pack_d", "__unpack_d", "__pack_f", "__unpack_f", "__make_dp", "__make_fp", "__ieee754_sqrtf")
    assert all(map(symbols.named, helpers))
