"""Checks that the held-out set is sound: each wrong port differs from the real code where the right port agrees."""

import json

import pytest

from ..commands import run
from .catalogue import ENTRIES, WRONG_PORTS

EQUAL, MISMATCH = 0, 1
CASES = """
from tests.held_out.catalogue import ENTRIES, WRONG_PORTS

mistake = WRONG_PORTS[{index}]
entry = ENTRIES[mistake.right.__name__]
right = entry.case("{machine}", mistake.right)
wrong = entry.case("{machine}", mistake.port)
"""
WITNESSES = [
    pytest.param(machine, index, id=f"{machine}-{mistake.name}")
    for machine in ("gba", "ps2")
    for index, mistake in enumerate(WRONG_PORTS)
    if ENTRIES[mistake.right.__name__].runs_on(machine)
]


@pytest.mark.parametrize(("machine", "index"), WITNESSES)
def test_a_witness_tells_the_wrong_port_from_the_right_one(tmp_path, machine, index):
    mistake = WRONG_PORTS[index]
    (tmp_path / "cases").mkdir()
    (tmp_path / "cases/witnessed.py").write_text(CASES.format(machine=machine, index=index))
    for port, status in [(mistake.right, EQUAL), (mistake.port, MISMATCH)]:
        world = {"format": 1, "case": port.__name__, "values": mistake.witness}
        (tmp_path / "witness.json").write_text(json.dumps(world))
        shown = run(tmp_path, "show", port.__name__, "--world", "witness.json")
        assert shown.returncode == status, shown.stdout + shown.stderr
