"""The fix of a port that lacks a condition."""

import pytest

from harness.check.diagnosis import budget

from .scoring import PORT, diagnosed, line_of, scoring

NO_SEARCH = "--effort", 0
NOTIFY = "    if total > LIMIT:\n        calls.notify(thing, total)\n"


@pytest.fixture(autouse=True)
def smaller_budget(monkeypatch):
    monkeypatch.setattr(budget, "WORK", 1_000_000)


def added_lines(finding):
    return [line[1:] for line in finding["diagnosis"]["fix"]["diff"][2:] if line.startswith("+")]


@pytest.mark.parametrize(
    ("new", "line", "words"),
    [
        ("", "game.counter =", "adding `if total > LIMIT: calls.notify(thing, total)` before line 18"),
        ("    calls.notify(thing, total)\n", "calls.notify(", "putting `if total > LIMIT:` around line 18"),
    ],
    ids=["whole", "test"],
)
def test_a_lost_if_is_put_back(tmp_path, new, line, words):
    finding, _ = diagnosed(scoring(tmp_path, NOTIFY, new), *NO_SEARCH)
    assert line_of(tmp_path, finding).startswith(line)
    assert finding["diagnosis"]["fix"]["change"] == words
    assert added_lines(finding) == NOTIFY.splitlines()
    assert (tmp_path / "port/score.py").read_text() == PORT.replace(NOTIFY, new)


def test_no_condition_is_fitted_to_a_wrong_formula(tmp_path):
    wrong = "    total = base(thing) + (level % 7 == 3) * (thing.small % 3 + level % 5)\n"
    finding, _ = diagnosed(scoring(tmp_path, "    total = base(thing)\n", wrong, "(0, 7)", "(0, 9)"), *NO_SEARCH)
    assert "fix" not in finding["diagnosis"]
