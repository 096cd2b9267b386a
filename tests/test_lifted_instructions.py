"""The lifter is held to each machine, on random instructions and random sequences of them."""

from collections import Counter
from random import Random

import pytest

from harness.machine.arm.trusted import TRUSTED32, TRUSTED64
from harness.machine.mips.flow import BRANCHES, JUMPS
from harness.machine.ps2.decode import OPCODES

from .lifted_code import SETS, check, rig

CHECKS_FOR_EACH_KIND = 1
ARM_JUMPS = {"b", "bl", "bx", "blx", "br", "blr", "ret", "cbz", "cbnz", "tbz", "tbnz", "tbb", "tbh"}
ON_THE_STACK = {"push", "pop"}
"""These and the jumps are checked in sequences, and in test_follower."""
PS2_HALTS = {"syscall", "break", "mfc0", "mtc0", "bc0", "bc2", "vcallms", "vcallmsr", "tne", "tnei"}
"""Each of these halts in nearly every world."""


def checked_kinds(name, draws, wanted=frozenset()):
    """Check a few instructions of each kind that is drawn. Count those whose terms were tried on other worlds."""
    kind, random = SETS[name], Random(name)
    bench = rig(kind.machine)
    tries, checked = Counter(), Counter()
    for draw in range(40 * draws):
        if draw >= draws and wanted <= set(checked):
            break
        code, found = kind.instruction(random)
        title = kind.name(found)
        is_enough = checked[title] >= CHECKS_FOR_EACH_KIND or (tries[title] >= 3 and title not in wanted)
        if is_enough or title.startswith("it"):
            continue
        tries[title] += 1
        bench.lifter.forget()
        is_refused = bench.lifter.meaning(found.pointer).refusal
        count, errors = check(kind, code, [found], random, worlds=4)
        assert not errors, f"{found.text} ({code.hex()})"
        if count > 1 and not is_refused:
            checked[title] += 1
    return set(checked)


@pytest.mark.parametrize(("name", "least"), [("gba-arm", 60), ("gba-thumb", 16), ("thumb", 25), ("armeb", 60)])
def test_the_terms_of_an_instruction_foretell_other_worlds(name, least):
    assert len(checked_kinds(name, 400)) >= least


@pytest.mark.parametrize(
    ("name", "trusted"),
    [
        ("arm", TRUSTED32 - {"orn", "orns", "addw", "subw", "adr"}),
        ("thumb2", TRUSTED32 - {"rsc", "rscs", "ldmib", "ldmda", "stmib", "stmda", "adr", "muls", "mlas"}),
        ("aarch64", TRUSTED64),
    ],
)
def test_each_instruction_that_is_taken_from_sleigh_is_checked(name, trusted):
    wanted = trusted - ARM_JUMPS - ON_THE_STACK
    if name == "thumb2":
        wanted -= {"umulls", "smulls", "umlals", "smlals"}
    assert not sorted(wanted - checked_kinds(name, 600, wanted))


@pytest.mark.parametrize("name", ["ps2", "ps2-truncate"])
def test_each_instruction_of_the_ps2_is_checked(name):
    wanted = OPCODES.keys() - BRANCHES.keys() - JUMPS - PS2_HALTS
    if name == "ps2-truncate":
        assert len(checked_kinds(name, 150)) > 80
    else:
        assert not sorted(wanted - checked_kinds(name, 600, wanted))


@pytest.mark.parametrize("name", SETS)
def test_the_terms_of_merged_branches_foretell_other_worlds(name):
    kind, random = SETS[name], Random(name)
    worlds = 0
    for _ in range(20):
        code, found = kind.sequence(random)
        count, errors = check(kind, code, found, random)
        assert not errors, code.hex()
        worlds += count
    assert worlds > 60
