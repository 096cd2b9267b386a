"""No guest program may crash or hang the process."""

from collections import Counter
from random import Random

import pytest

from harness.machine.ps2.decode import OPCODES
from harness.support.errors import Halt

from . import machines


def _ee_word(random):
    """Most random words are no instruction, so half are made from one."""
    return (
        random.getrandbits(32)
        if random.random() < 0.5
        else random.choice(list(OPCODES.values())) | random.getrandbits(21) & ~63
    )


@pytest.mark.parametrize("name", ["gba", "ps2"])
def test_random_words_end_in_a_result_or_a_named_cause(name):
    random, bench, outcomes = Random(name), getattr(machines, name)(budget=2000), Counter()
    pointers = (
        [machines.GBA_DATA, 0x03000000, 0x040000D4, 0x06000000, bench.address]
        if name == "gba"
        else [machines.EE_DATA, 0x70000000, bench.address]
    )
    for _ in range(10_000):
        thumb = name == "gba" and random.random() < 0.5
        code = machines.words(
            *(random.getrandbits(32) if name == "gba" else _ee_word(random) for _ in range(random.randrange(1, 6)))
        )
        code += (
            machines.words(machines.JR_RA, 0)
            if name == "ps2"
            else machines.halves(0x4770)
            if thumb
            else machines.words(machines.BX_LR)
        )
        registers = {
            register: random.choice([*pointers, random.getrandbits(32), 3]) for register in bench.machine.REGISTERS[:12]
        }
        try:
            bench.run(code, thumb=thumb, **registers)
            outcomes["returned"] += 1
        except Halt as halt:
            assert halt.cause and halt.address is not None
            outcomes["stopped"] += 1
    assert min(outcomes["returned"], outcomes["stopped"]) > 500
