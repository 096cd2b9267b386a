"""Breath of the Wild: the generator's known values, and plausible mistakes in both ports."""

import hashlib
from dataclasses import astuple, replace

import pytest

from harness.testing import check
from port import sead_random
from port.sead_random import Random

from .support import ROOT, planted, refusal, twinrun


@pytest.mark.parametrize(
    ("seed", "state", "draws"),
    [
        (0, (1, 0x6C078967, 0x714ACB41, 0x48077044), [0x4807714D, 0x181B859B, 0x3F2C551A]),
        (42, (0xB93C8A93, 0x71014437, 0xE87ACF51, 0xB4A4AD5E), [0xE991C14B, 0x92CA00B2, 0xACF455FD]),
    ],
)
def test_the_values_measured_on_the_decompiled_library(seed, state, draws):
    random = Random.seeded(seed)
    assert astuple(random) == state and [random() for _ in draws] == draws


def test_the_derived_values_measured_on_the_decompiled_library():
    random = Random.seeded(42)
    assert (sead_random.below(random, 100), sead_random.between(random, -5, 5)) == (91, 0)
    assert f"{sead_random.fraction(random):.9f}" == "0.675603151"


TITLE_BINDER = """    if scene.state == State.LUNCH_TITLE and scene.status == 0xA:
        systems.create_title_binder(hide_logo=True)
"""
AFTER_COMMON_RUN = "  # Choice: only NewSave's is one\n"
MISTAKES = {
    "stage type for binder type": ("generate_stage", "scene.binder in WORLDS", "scene.binder in (1, 2, 3, 4)"),
    "equals for starts-with": ("states", "name.startswith(WITH_PACK)", "name in WITH_PACK"),
    "equals for starts-with, in generation": ("generate_stage", ".startswith(WITH_BACKGROUND)", " in WITH_BACKGROUND"),
    "starts-with for equals": ("states", "name in QUIET", "name.startswith(QUIET)"),
    "the literal or": ("states", "or name in QUIET", "and name in QUIET"),
    "demo not overriding first launch": ("initialize", " and not is_demo(game)", ""),
    "a missing null check": ("initialize", "game.e3 is not None and ", ""),
    "= for |=": ("generate_stage", "flags |= 0x180", "flags = 0x180"),
    "the two bytes swapped": ("generate_stage", "byte_13a", "byte_?", "byte_139", "byte_13a", "byte_?", "byte_139"),
    "the title binder made late": (
        "states",
        TITLE_BINDER,
        "",
        AFTER_COMMON_RUN,
        "\n" + TITLE_BINDER.replace("A:", "B:"),
    ),
    "a wait skipped": ("generate_stage", "return systems.is_tera_loaded()", "systems.is_tera_loaded()"),
    "the demo asked for twice": ("generate_stage", " and not game.awakening_demo_played", ""),
    "enter before leave": ("enter_indoors", '("enter", map_name)):', '("enter", map_name))[::-1]:'),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_each_mistake_in_the_model_is_a_mismatch(mistake):
    name, *edits = MISTAKES[mistake]
    assert check(planted(f"game_scene_{name}", "port/game_scene.py", *edits), fail_fast=True)["verdict"] == "mismatch"


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("sead_draw", "t = u32(state.x ^ (state.x << 11))", "t = u32(state.x << 11)"),
        ("sead_seed", "(1, 2, 3, 4)", "(0, 1, 2, 3)"),
        ("sead_seed_words", "x or y or z or w", "x or y or z"),
        ("sead_derived_forms", "(draw() * limit) >> 32", "draw() % max(limit, 1)"),
        ("sead_derived_forms", "c_float(span * fraction(draw)).value", "span * fraction(draw)"),
    ],
)
def test_each_mistake_in_the_generator_is_a_mismatch(name, old, new):
    assert check(planted(name, "port/sead_random.py", old, new), fail_fast=True)["verdict"] == "mismatch"


def test_only_the_generator_takes_a_dump_and_only_the_known_one(tmp_path):
    """The stand-in without its mark plays the dump."""
    case, dump = planted("sead_draw", "port/sead_random.py"), tmp_path / "main"
    data = bytearray((ROOT / "standins/botw/stand-in.nso").read_bytes().replace(b"TWINRUN", b"ANOTHER"))
    data[0x0C] = 7  # compressed, with no hashes to check
    dump.write_bytes(data)
    assert "whose SHA-256 is 898dc199" in refusal(
        twinrun("diff", "--examples", "sead_draw", "--original", dump, cwd=tmp_path)
    )
    game = replace(case.game, release=replace(case.game.release, sha256=hashlib.sha256(data).hexdigest()))
    result = check(replace(case, game=game), dump, worlds=50)
    assert (result["verdict"], result["against"]) == ("equal", "original")
    assert planted("game_scene_states", "port/game_scene.py").stand_in_only and not case.stand_in_only
