"""No guest program may crash or hang the process."""

from collections import Counter
from random import Random

import pytest

from harness.machine.ps2.decode import OPCODES
from harness.support.errors import Halt

from . import machines

POINTERS = {
    "gba": [machines.GBA_DATA, machines.GBA_CODE, 0x03000000, 0x040000D4, 0x06000000],
    "ps2": [machines.EE_DATA, machines.EE_CODE, 0x70000000],
}


def ee_word(random):
    """Most random words are no instruction, so half are made from one."""
    if random.random() < 0.5:
        return random.getrandbits(32)
    return random.choice(list(OPCODES.values())) | random.getrandbits(21) & ~63


def random_routine(name, random):
    """Return a few random words that end in a return, and whether they are Thumb code."""
    count = random.randrange(1, 6)
    if name == "ps2":
        return machines.words(*(ee_word(random) for _ in range(count)), machines.JR_RA, 0), False
    if random.random() < 0.5:
        return random.randbytes(4 * count) + machines.halves(machines.THUMB_BX_LR), True
    return random.randbytes(4 * count) + machines.words(machines.BX_LR), False


@pytest.mark.parametrize("name", POINTERS)
def test_random_words_end_in_a_result_or_a_named_cause(name):
    random = Random(name)
    bench = getattr(machines, name)(budget=2000)
    outcomes = Counter()
    for _ in range(10_000):
        code, thumb = random_routine(name, random)
        values = {
            each: random.choice([*POINTERS[name], random.getrandbits(32), 3]) for each in bench.machine.REGISTERS[:12]
        }
        try:
            bench.run(code, thumb=thumb, **values)
            outcomes["returned"] += 1
        except Halt as halt:
            assert halt.cause and halt.address is not None
            outcomes["stopped"] += 1
    assert min(outcomes["returned"], outcomes["stopped"]) > 500
