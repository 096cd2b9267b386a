import pytest

from harness.check.world_id import WorldId
from harness.testing import check

from .conformance.rows import Outcome, comparison
from .support import ROOT, planted
from .wrong_golden_sun import MISTAKES

WRONG_PORTS = [
    pytest.param(case, port, edits, id=f"{case}: {mistake}")
    for (case, port), mistakes in MISTAKES.items()
    for mistake, edits in mistakes.items()
]


@pytest.mark.parametrize(("case", "port", "edits"), WRONG_PORTS)
def test_each_wrong_port_is_a_mismatch_on_a_seed(case, port, edits):
    result = check(planted(case, f"port/{port}.py", *edits), fail_fast=True)
    assert result["verdict"] == "mismatch" and result["failing_seeds"]
    assert "raises" not in result["findings"][0]["summary"], "the edit broke the port"


def test_requests_that_cancel_wait_for_another():
    chosen = comparison("run_scene")
    world = chosen.world(WorldId(file=ROOT / "cases/golden_sun/worlds/run_scene/requests-cancel.json"))
    for side in (chosen.port, chosen.original):
        outcome = Outcome(chosen, world, side.observe(world))
        calls = [event.name for event in outcome.events]
        assert calls[: calls.index("message")].count("process_step") == 4  # they were raised by the first
        assert (outcome.result, outcome["work.requests.action"]) == (999, 1)
