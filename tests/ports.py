"""Checking a case in this process, with a file as its port."""

from harness.check.checker import try_numbers
from harness.check.conclude import conclude
from harness.check.live import LiveComparison
from harness.check.options import Options
from harness.declare.program import open_program
from harness.sides.ports import port_maker


def comparison_with(case, port):
    program = open_program(case.game, case.game.stand_in)
    return LiveComparison(case, program, port_maker(port, program))


def checked(case, port, worlds=40):
    comparison = comparison_with(case, port)
    comparison.port_name = port.name
    return conclude(comparison, try_numbers(comparison, range(worlds), False, keep=False), Options(worlds))[0]


def mismatch(result):
    assert result["verdict"] == "mismatch"
    return result["findings"][0]
