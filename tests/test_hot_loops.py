"""A hot loop runs with no call to Python, and yet gives the result, the edges and the count that it otherwise would."""

from contextlib import closing

import pytest

from harness.machine.base import Setup
from harness.machine.create import create_machine
from harness.machine.direct import machine as direct
from harness.platforms import registry
from harness.support.errors import Halt
from harness.support.junk import ZEROS

from .machines import halves, words

CODE = 0x401000
# Each loop adds its counter to a word in memory, steps its pointer, and skips an instruction in every other round.
LOOPS = {
    "x86": (bytes.fromhex("010b 01d3 f6c101 7401 40 49 75f3 c3"), False, ("ebx", "edx", "ecx", "eax")),
    "arm": (
        words(
            0xE5904000, 0xE0844002, 0xE5804000, 0xE0800001, 0xE3120001, 0x12833001, 0xE2522001, 0x1AFFFFF7, 0xE12FFF1E
        ),
        False,
        ("r0", "r1", "r2", "r3"),
    ),
    "thumb": (
        halves(0x6804, 0x18A4, 0x6004, 0x1840, 0x07D4, 0xD000, 0x3301, 0x3A01, 0xD1F6, 0x4770),
        True,
        ("r0", "r1", "r2", "r3"),
    ),
    "aarch64": (
        words(
            0xB9400004, 0x0B020084, 0xB9000004, 0x8B010000, 0x36000042, 0x11000463, 0x71000442, 0x54FFFF21, 0xD65F03C0
        ),
        False,
        ("x0", "x1", "x2", "x3"),
    ),
}


def outcomes(name, budget):
    """Run a loop to its end, then over the end of its memory, and then for longer than the budget allows."""
    code, thumb, registers = LOOPS[name]
    platform = registry.platform("arm" if thumb else name)
    arena, seen = platform.arena, []
    end = platform.region(arena.start).start + platform.region(arena.start).size
    setup = Setup([(CODE, code)], platform.convention, platform.stack, budget=budget)
    with closing(create_machine(platform, setup)) as machine:
        for start, step, rounds in [(arena.start, 4, 3000), (end - 8000, 4, 3000), (arena.start, 0, 9000)] * 2:
            machine.begin(ZEROS)
            values = zip(registers, (start, step, rounds, 0), strict=True)
            try:
                machine.call(CODE | thumb, [((register,), "long", value) for register, value in values])
                ending = [machine.get(each) for each in registers]
            except Halt as halt:
                ending = halt.cause, halt.address
            seen.append(
                (ending, machine.spent, set(machine.edges(machine.reached())), machine.memory.read(start, 8000))
            )
        return seen, machine._loop_runner is not None


@pytest.mark.parametrize("name", LOOPS)
def test_a_hot_loop_ends_as_it_would_under_watch(name, monkeypatch):
    budget = 30_003
    quick, has_run_unwatched = outcomes(name, budget)
    monkeypatch.setattr(direct, "_HOT", budget)
    assert (quick, not has_run_unwatched) == outcomes(name, budget)
    assert has_run_unwatched and quick[0][0][3] == 1500
    assert "no memory" in quick[1][0][0] and "budget" in quick[2][0][0]
