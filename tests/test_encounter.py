import json
from dataclasses import replace

import pytest

from bench.search import Plain
from harness.testing import check

from .support import copy_of_examples, planted, twinrun
from .wrong_encounters import MISTAKES


@pytest.mark.parametrize("mistake", MISTAKES)
def test_each_wrong_port_is_a_mismatch_on_a_seed(mistake):
    result = check(planted("select_enemy_group", "port/encounter.py", *MISTAKES[mistake]), fail_fast=True)
    assert result["verdict"] == "mismatch" and result["failing_seeds"]


@pytest.mark.parametrize("mistake", ["bias halved with >>", "division by zero gives 0"])
def test_the_search_needs_no_aiming(mistake):
    wrong = planted("select_enemy_group", "port/encounter.py", *MISTAKES[mistake])
    result = check(replace(wrong, world=Plain), worlds=20, fail_fast=True)
    assert result["verdict"] == "mismatch" and not result["failing_seeds"]


def test_show_gives_the_difference_that_diff_found_by_name(tmp_path):
    copy_of_examples(tmp_path, "port/encounter.py", *MISTAKES["bias halved with >>"])
    assert twinrun("diff", "select_enemy_group", "-n", 200, cwd=tmp_path).returncode == 1
    cases = json.loads((tmp_path / "reports/results.json").read_text())["cases"]
    assert {case["against"]: case["verdict"] for case in cases} == {"stand-in": "mismatch", "recording": "mismatch"}
    for seed in cases[0]["failing_seeds"][:1]:
        shown = twinrun("show", "select_enemy_group", "--seed", seed, cwd=tmp_path)
        assert shown.returncode == 1 and "work.bias" in shown.stdout
    for case in cases:
        shown = twinrun(*case["findings"][0]["replay"].split()[1:], cwd=tmp_path)
        assert shown.returncode == 1 and case["findings"][0]["summary"] in shown.stdout
    passing = min(set(range(200)) - set(cases[0]["failing_seeds"]))
    assert twinrun("show", "select_enemy_group", "--seed", passing, cwd=tmp_path).returncode == 0


def test_the_unset_r9_is_found_when_the_world_leaves_it_out():
    result = check(
        planted("select_enemy_group", "cases/golden_sun/encounter.py", '{"r9": "stale_row"}', "{}"), worlds=200
    )
    assert result["verdict"] == "inconclusive"
    assert "the register r9, which first matters at Encounter_SelectEnemyGroup+" in result["findings"][0]["summary"]
