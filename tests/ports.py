"""Checking a case in this process, with a file as its port."""

from harness.check.conclude import Options, conclude
from harness.check.rig import LiveRig
from harness.check.tally import try_numbers
from harness.sides.ports import port_maker


def rig_with(case, port):
    program = case.game.open(case.game.stand_in)
    return LiveRig(case, program, port_maker(port, program))


def checked(case, port, worlds=40):
    rig = rig_with(case, port)
    rig.port_name = port.name
    return conclude(rig, try_numbers(rig, range(worlds), False, keep=False), Options(worlds))[0]


def mismatch(result):
    assert result["verdict"] == "mismatch"
    return result["findings"][0]
