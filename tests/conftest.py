"""Keeps the tests short: it shares the slow ones out among the machines, and spends little on each mismatch."""

import hashlib
import re
from collections import defaultdict

import pytest

from harness.check.diagnosis import budget

from .support import MACHINES

MACHINES_FOR_A_SLOW_TEST = 2
BUILD = re.compile(rf"(?<=[\[-])({'|'.join(MACHINES)})(-(O0|Os|arm|thumb2?|exe))?(?=[\]-])")
"""A machine, or a build for one, among the parameters in a test's name."""
WORK_FOR_A_DIAGNOSIS = 100_000


@pytest.fixture(autouse=True)
def short_diagnosis(monkeypatch):
    """Spend little on the faulty line of a mismatch. The tests that are about it set a budget of their own."""
    monkeypatch.setattr(budget, "WORK", WORK_FOR_A_DIAGNOSIS)


def pytest_collection_modifyitems(config, items):
    """In a run of the whole suite, leave each test that is marked `machines_take_turns` only a few machines."""
    if config.args_source is pytest.Config.ArgsSource.ARGS or config.option.keyword:
        return
    on_other_machines = defaultdict(list)
    for item in items:
        if item.get_closest_marker("machines_take_turns") and BUILD.search(item.name):
            on_other_machines[item.path, BUILD.sub("", item.name)].append(item)
    passed_over = set()
    for same_test in on_other_machines.values():
        # A test's name chooses its machines, so they stay the same when other tests come and go.
        same_test.sort(key=lambda item: hashlib.sha256(item.name.encode()).digest())
        passed_over.update(same_test[MACHINES_FOR_A_SLOW_TEST:])
    config.hook.pytest_deselected(items=list(passed_over))
    items[:] = [item for item in items if item not in passed_over]
